"""OpenEnv brings gradio and much else, so `make openenv` runs these in an environment of its own."""

import asyncio
import json
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.request import urlopen

import gymnasium
import psutil
import pytest

import poker_engine as pe

pytest.importorskip("openenv", reason="OpenEnv is not installed here: `make openenv` runs these tests")

from openenv import GenericEnvClient
from starlette.testclient import TestClient
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from poker_env.openenv import HoldemAction, HoldemClient, HoldemEnvironment, create_app

REPLIES = ("Action: call", "Action: bet pot", "Poker is a game of skill.", "Action: call", None)
CALL = HoldemAction(reply="Action: call")
# The server ends at once if it looks up a host or opens a connection, as telemetry would.
SERVER = """
import os, sys
from poker_env.cli import main
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(3))
sys.exit(main(["openenv", "--port", "0", *sys.argv[1:]]))
"""


@pytest.fixture(scope="module")
def server():
    command = [sys.executable, "-c", SERVER, "--opponents", "random", "call", "--stack", "500"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.address = re.search(r"http://[\d.:]+\d", process.stdout.readline())[0]
            yield process
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "interrupted\n")


def served_table():
    options = {"opponents": ["random", "call"], "num_players": 3, "stack": 500}
    return gymnasium.make("poker_env:Holdem-v0", observation="text", **options)


def test_a_client_plays_the_hands_of_the_text_env(server):
    env, refusals, rewards = served_table(), set(), set()
    with HoldemClient(server.address).sync() as client:
        for seed in range(20):
            result = client.reset(seed=seed, episode_id=f"hand {seed}")
            assert (result.observation.text, result.done) == (env.reset(seed=seed)[0], False)
            steps = 0
            while not result.done:
                reply, steps = REPLIES[(seed + steps) % len(REPLIES)], steps + 1
                result, (text, reward, done, _, info) = client.step(reply), env.step(reply or "")
                seen = result.observation
                assert (seen.text, result.reward, result.done) == (text, reward, done)
                assert (seen.refused, seen.reply_error) == (info["masked_action"], info["reply_error"])
                refusals.add(seen.refused)
                rewards.add(reward)
            assert client.state().model_dump() == {"episode_id": f"hand {seed}", "step_count": steps}
    assert refusals == {False, True} and min(rewards) < 0 < max(rewards)


def test_clients_at_once_have_tables_of_their_own(server):
    async def play(seed):
        async with GenericEnvClient(server.address) as client:
            results = [await client.reset(seed=seed)]
            while not results[-1].done:
                results.append(await client.step({"reply": "call"}))
            return [result.observation["text"] for result in results]

    async def group():
        return await asyncio.gather(*map(play, [1, 2] * 8))

    hands = asyncio.run(group())
    assert hands == hands[:2] * 8 and hands[0] != hands[1]


def test_bad_input_is_told_to_the_client_and_changes_nothing(server):
    with GenericEnvClient(server.address).sync() as client:
        with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
            client.step({"reply": "call"})
        client.reset(seed=1, episode_id="kept")
        for bad, cause in [({"seed": -1}, "seed"), ({"sed": 1}, "'sed'"), ({"episode_id": 1}, "VALIDATION")]:
            with pytest.raises(RuntimeError, match=cause):
                client.reset(**bad)
        for bad in ({}, {"reply": 1}, {"action": "call"}):
            with pytest.raises(RuntimeError, match="VALIDATION"):
                client.step(bad)
        assert client.state() == {"episode_id": "kept", "step_count": 0}
        env = served_table()
        env.reset(seed=1)
        assert client.step({"reply": "call"}).observation["text"] == env.step("call")[0]


def test_the_server_listens_on_loopback_alone(server):
    listening = [each.laddr.ip for each in server.net_connections() if each.status == psutil.CONN_LISTEN]
    assert listening == ["127.0.0.1"]


def test_a_web_page_cannot_play(server):
    with pytest.raises(InvalidStatus, match="403"):
        connect(server.address.replace("http", "ws") + "/ws", origin=server.address, proxy=None)


def test_the_server_describes_its_actions(server):
    with urlopen(f"{server.address}/schema") as response:
        assert json.load(response)["action"]["required"] == ["reply"]
    with urlopen(f"{server.address}/metadata") as response:
        assert json.load(response)["name"] == "poker"


@pytest.mark.parametrize("table", [{}, {"num_players": 6}, {"episode": "game", "max_hands": 3}], ids=str)
def test_no_hidden_card_reaches_the_learner_during_a_hand(table):
    env, turns = HoldemEnvironment("call", **table), 0
    for seed in range(30):
        seen = env.reset(seed=seed, episode_id="")
        while not seen.done:
            state = env._env._learner.tables.state(0)
            if state.to_act >= 0:
                sent, turns = seen.model_dump_json() + env.state.model_dump_json(), turns + 1
                shown = pe.cards_str([*pe.player_data(state, state.to_act).hole_cards, *state.board])
                assert set(re.findall(r"\b[2-9TJQKA][cdhs]\b", sent)) == set(re.findall(r"\w\w", shown))
            seen = env.step(CALL)
    assert turns > 100


def test_a_hand_that_ends_before_the_learners_turn_is_still_paid():
    env = HoldemEnvironment("fold")
    first = next(seen for seed in range(20) if "your turn" not in (seen := env.reset(seed=seed)).text)
    last = env.step(HoldemAction(reply="not read"))
    assert (first.done, last.done, last.reward, last.refused) == (False, True, 0.5, False)


def test_a_game_that_is_cut_short_is_truncated():
    env = HoldemEnvironment("call", episode="game", max_hands=2)
    seen = env.reset(seed=1)
    while not seen.done:
        assert not seen.truncated
        seen = env.step(CALL)
    assert seen.truncated


class Tiring:
    """It raises the first time that it is asked, and folds from then on."""

    asked = False

    def act(self, player_data, simulation_data, legal_actions):
        asked, self.asked = self.asked, True
        return pe.Action(pe.Kind.FOLD) if asked else pe.Action(pe.Kind.RAISE, 70)


def test_clients_do_not_share_an_opponents_memory():
    @contextmanager
    def first_turn(http):
        with http.websocket_connect("/ws") as client:
            client.send_json({"type": "reset", "data": {"seed": seed}})
            yield client.receive_json()["data"]["observation"]["text"]

    seed = next(seed for seed in range(20) if "raises to 70" in HoldemEnvironment(Tiring()).reset(seed).text)
    with TestClient(create_app(Tiring())) as http, first_turn(http) as one, first_turn(http) as other:
        assert one == other and "raises to 70" in one


def test_the_command_refuses_bad_input_before_it_serves(poker):
    assert "nobody" in poker("openenv", "--port", 0, "--opponents", "nobody", status=2)
    assert "max_clients" in poker("openenv", "--port", 0, "--max-clients", 0, status=2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in poker("openenv", "--port", taken.getsockname()[1], status=2)
