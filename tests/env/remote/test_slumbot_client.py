import json
import os
import re
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from truststore import SSLContext
from urllib3.exceptions import SSLError

import poker_engine as pe
from poker_agents import Pool, TextAgent
from poker_env import RemoteError, play_slumbot, read_hands
from poker_env.histories.acpc import HEADS_UP
from poker_env.remote.slumbot import _Session, read_reply
from stand_ins import CALL, Slumbot

pytest.importorskip("pyspiel")

# Recorded from the real server: client_pos, action, our cards, its cards, the board, winnings.
RECORDED = [
    (0, "b200c/kk/b100c/b100c", "Kh 7c", "Ts 8c", "9d 9c 4h Tc 4d", -400),
    (0, "b200b20000f", "8c 2d", "Jc 3d", "", 200),
    (0, "f", "9s 8d", "3c 2d", "", 50),
    (1, "f", "5c 4h", "Td 8d", "", -50),
    (1, "cb300c/kk/kk/kk", "8c 3d", "Qd Js", "8h 4d 2c 5c Ad", 300),
    (1, "cb300c/b300b600c/b900f", "Ks Tc", "Qs 6s", "Qh Jc 4s Th", -900),
    (0, "b200c/kb200b19800f", "8d 2h", "Td 8s", "Jh Jd 9c", 400),
    (1, "ck/kk/b100b19900c/", "Qd 6d", "7s 5c", "Ac 9s 8s 6h Kd", -20000),
]


def reply_of(position, action, ours, theirs, board, winnings):
    cards = {"hole_cards": ours.split(), "bot_hole_cards": theirs.split(), "board": board.split()}
    return {"client_pos": position, "action": action, "winnings": winnings, **cards}


def once(path, change, after=3):
    """Changes the first reply to `path` that comes once this many hands are finished."""
    changed = []

    def garble(server, asked, reply):
        if asked != path or changed or len(server.results) < after or "winnings" in reply:
            return reply
        changed.append(len(server.requests))
        return change(reply)

    garble.changed = changed
    return garble


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr("poker_env.remote.slumbot.sleep", (waits := []).append)
    return waits


@pytest.mark.parametrize("hand", RECORDED, ids=lambda hand: hand[1])
def test_each_recorded_hand_gives_its_recorded_result(hand):
    assert HEADS_UP.results(read_reply(reply_of(*hand)).state)[hand[0]] == hand[-1]


def test_the_recorded_opening_has_its_recorded_bounds():
    legal = pe.legal_actions(read_reply(reply_of(0, "b200", "Kh 7c", "", "", None)).state)
    assert (legal.call_cost, legal.min_raise_to, legal.max_raise_to) == (100, 300, 20000)


@pytest.mark.parametrize("action", ["b20000c", "b20000c///"])
def test_the_slashes_after_an_all_in_may_be_left_out(action):
    assert read_reply(reply_of(1, action, "Qd 6d", "7s 5c", "Ac 9s 8s 6h Kd", -20000)).is_over


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"winnings": 400}, "winnings of 400, and our rules give -400"),
        ({"winnings": None}, "winnings is missing"),
        ({"bot_hole_cards": None}, "cards of position 1 are missing"),
        ({"bot_hole_cards": ["Kh", "2c"]}, "duplicate card Kh"),
        ({"client_pos": "0"}, "client_pos is of the wrong type"),
        ({"board": ["9d", "9c", "4h"]}, "should have 5 cards"),
        ({"action": "b200c/cc/b100c/b100c"}, "cannot call"),
        ({"action": "b200ckk/b100c/b100c"}, "'k' is out of place"),
        ({"action": "b200c/kk/b100c/b100b300"}, "the hand is not over"),
        ({"action": "b200c/kk/b100c/b100", "winnings": None}, "where Slumbot is to act"),
    ],
)
def test_a_reply_that_contradicts_our_rules_is_an_error(change, cause):
    with pytest.raises(RemoteError, match=cause):
        read_reply(reply_of(*RECORDED[0]) | change)


@pytest.mark.slow
def test_results_equal_the_servers_hand_for_hand_while_its_token_changes():
    with Slumbot(new_tokens=7) as server:
        result = play_slumbot("random", server.url, 300, seed=1)
    assert (result.hands, result.dropped, result.winnings) == (300, 0, server.results)
    assert result.bb_per_100 == result.raw_bb_per_100 == pytest.approx(np.mean(server.results))
    assert result.baseline_bb_per_100 == pytest.approx(np.mean(server.baselines))
    assert len(server.tokens) > 50


@pytest.mark.slow
def test_aivat_narrows_the_interval_and_leaves_the_raw_winnings():
    with Slumbot(strategy=lambda *_: CALL) as server:
        result = play_slumbot("random", server.url, 60, aivat=True, seed=1)
    assert result.raw_bb_per_100 == pytest.approx(np.mean(server.results))
    assert abs(result.bb_per_100) < 1.5 * result.ci95  # neither player ever folds, so the game is fair
    assert result.ci95 < 0.6 * result.raw_ci95


@pytest.mark.slow
def test_a_search_plays():
    with Slumbot(strategy=lambda *_: CALL) as server:
        assert play_slumbot("trained+search", server.url, 1, seed=1).winnings == server.results


def test_an_agent_sees_no_folded_card_but_the_history_has_them(tmp_path):
    class Watcher:
        ends = []  # noqa: RUF012

        def act(self, own, public, legal):
            assert not any(public.round_data.shown_cards)
            return pe.Action(pe.Kind.CALL if legal.can_call else pe.Kind.CHECK)

        def end_hand(self, own, public, reward):
            self.ends.append((any(public.round_data.shown_cards), 100 * reward))

    with Slumbot() as server:
        play_slumbot(Watcher(), server.url, 30, history=tmp_path / "h.phhs")
    hands = list(read_hands(tmp_path / "h.phhs"))
    showdowns = [hand.state.outcome is pe.Outcome.SHOWDOWN for hand in hands]
    assert Watcher.ends == list(zip(showdowns, map(pytest.approx, server.results), strict=True))
    assert not all(showdowns) and "?" not in (tmp_path / "h.phhs").read_text()


@pytest.mark.parametrize(
    ("path", "fault", "dropped"),
    [
        ("act", None, 1),
        ("act", (200, b"<html>"), 1),
        ("act", (200, b" " * 100_000), 1),
        ("act", (400, b""), 1),
        ("act", (503, b""), 1),
        ("act", (307, b"", ("Location", "/api/act")), 1),
        ("new_hand", None, 1),
        ("new_hand", (503, b""), 0),
    ],
)
def test_after_a_lost_reply_the_hand_is_dropped_and_nothing_is_sent_again(path, fault, dropped, caplog):
    with Slumbot(garble=once(path, lambda _: fault)) as server:
        result = play_slumbot("call", server.url, 8)
    assert (result.hands, result.dropped, result.winnings) == (8, dropped, server.results)
    assert server.requests[server.garble.changed[0]][0] == "new_hand"
    assert caplog.text.count("Dropped a hand") == dropped


def test_a_slow_reply_times_out():
    with Slumbot(garble=once("act", lambda reply: time.sleep(1.5))) as server:
        assert play_slumbot("call", server.url, 5, timeout=0.5).dropped >= 1


def test_it_pauses_between_hands_and_for_as_long_as_the_server_asks(waits):
    with Slumbot(garble=once("new_hand", lambda _: (429, b"", ("Retry-After", "7")), after=2)) as server:
        play_slumbot("call", server.url, 4, pause=0.25, seed=1)
    assert sorted(waits) == [0.25, 0.25, 0.25, 7]


def test_it_stops_after_five_failures_in_a_row(waits):
    with (
        socket.socket() as unlistening,
        pytest.raises(RemoteError, match=r"5 failures.*no connection") as caught,
    ):
        unlistening.bind(("127.0.0.1", 0))
        play_slumbot("call", f"http://127.0.0.1:{unlistening.getsockname()[1]}", 5, pause=0.25)
    assert (waits, caught.value.partial_result) == ([1, 2, 4, 8], None)


def test_an_untrusted_certificate_drops_no_hand(monkeypatch):
    def refuse(*_, **__):
        raise SSLError(ssl.SSLCertVerificationError("self-signed"))

    monkeypatch.setattr("urllib3.HTTPConnectionPool.urlopen", refuse)
    with pytest.raises(RemoteError, match="is not trusted") as caught:
        play_slumbot("call", "https://127.0.0.1/api", 5)
    assert caught.value.partial_result is None


def test_a_refused_move_is_an_error_and_no_other_is_tried():
    refuse = once("act", lambda _: {"old_action": "b200", "error_msg": "Bet size too small"})
    with Slumbot(garble=refuse) as server, pytest.raises(RemoteError, match="Bet size too small") as caught:
        play_slumbot("call", server.url, 8)
    assert len(server.requests) == refuse.changed[0]
    assert (caught.value.partial_result.winnings, caught.value.partial_result.dropped) == (server.results, 1)


def test_an_expired_token_logs_in_again_and_no_secret_is_shown(poker, tmp_path, monkeypatch, caplog):
    def expire(reply):
        server.token = "another"
        return reply

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLUMBOT_PASSWORD", "sesame")
    with Slumbot(garble=once("new_hand", expire)) as server:
        command = "remote", "call", "--slumbot", server.url, "--hands", 6, "--username", "me"
        shown = poker(*command, "--history", "h.phhs")
        assert [path for path, _ in server.requests].count("login") == 2
        with pytest.raises(RemoteError, match=r"refused the login: 'Wrong password \.\.\.'"):
            play_slumbot("call", server.url, 1, username="me", password="barley")
    assert shown.index("winnings") < shown.index("baseline") and "Dropped: 1 more" in shown
    everything = shown + caplog.text + "".join(path.read_text() for path in tmp_path.iterdir())
    assert "Unknown token" in everything
    assert not any(secret in everything for secret in ("sesame", *server.tokens))


@pytest.mark.parametrize(
    ("url", "more", "cause"),
    [
        ("127.0.0.1/api", {}, "must start with https://"),
        ("http://me:sesame@127.0.0.1/api", {}, "no user, password or query"),
        ("http://127.0.0.1/api", {"username": "me"}, "both a username and a password"),
        ("http://127.0.0.1/api", {"pause": -1}, "pause in seconds must be from 0 to"),
        ("http://127.0.0.1/api", {"timeout": 10**400}, "timeout in seconds must be from 0.001 to"),
    ],
)
def test_bad_input_is_refused_before_any_request(url, more, cause, monkeypatch):
    monkeypatch.setattr("urllib3.HTTPConnectionPool.urlopen", lambda *_, **__: pytest.fail("it connected"))
    with pytest.raises(ValueError, match=cause) as caught:
        play_slumbot("call", url, 1, **more)
    assert "sesame" not in str(caught.value)


def test_a_password_goes_to_another_machine_only_over_https(monkeypatch):
    monkeypatch.setattr("poker_env.remote.slumbot._THIS_MACHINE", re.compile("no host"))
    with Slumbot() as server, pytest.raises(ValueError, match="only over https"):
        play_slumbot("call", server.url, 1, username="me", password="sesame")
    assert not server.requests


class Stopping:
    """Raises Ctrl-C as `progress`, once this many hands are finished."""

    def __init__(self, hands):
        self.left = hands

    def __call__(self, hands):
        self.left -= hands
        if not self.left:
            raise KeyboardInterrupt


def test_an_unfinished_match_carries_on_by_itself_and_a_finished_one_does_not(tmp_path):
    history = tmp_path / "h.phhs"
    with Slumbot() as server:
        with pytest.raises(KeyboardInterrupt):
            play_slumbot("call", server.url, 6, history=history, progress=Stopping(3))
        history.write_bytes(history.read_bytes()[:400])  # as after a power cut
        result = play_slumbot("call", server.url, 6, history=history)
        assert (result.winnings, result.resumed, result.dropped) == (server.results, 3, 0)
        again = play_slumbot("call", server.url, 6, history=history)
    assert (again.winnings, again.resumed) == (server.results[6:], 0)
    assert [hand.net[hand.players.index("call")] for hand in read_hands(history)] == server.results


def test_another_agent_or_one_that_cannot_be_fingerprinted_starts_its_own_match(tmp_path):
    client = threading.Thread()
    unknown = TextAgent(lambda prompt: client and "Action: call")
    with Slumbot() as server:
        for first, second in [
            (Pool(["call", "fold"], [1, 0]), Pool(["call", "fold"], [0, 1])),
            (unknown,) * 2,
        ]:
            with pytest.raises(KeyboardInterrupt):
                play_slumbot(first, server.url, 4, history=tmp_path / "h.phhs", progress=Stopping(2))
            assert play_slumbot(second, server.url, 4, history=tmp_path / "h.phhs").resumed == 0
        play_slumbot(unknown, server.url, 2, journal=tmp_path / "j")
        assert play_slumbot(unknown, server.url, 4, journal=tmp_path / "j").resumed == 2


@pytest.mark.parametrize("name", ["winnings", "baseline_winnings", "client_pos"])
def test_a_huge_amount_gets_a_short_refusal(name):
    with (
        Slumbot(garble=lambda _, __, reply: reply | {name: 10**400}) as server,
        pytest.raises(RemoteError) as caught,
    ):
        play_slumbot("call", server.url, 2)
    assert name in str(caught.value) and len(str(caught.value)) < 350


def test_https_trusts_the_systems_certificates():
    assert isinstance(_Session("https://127.0.0.1", 1, None, None).pool.conn_kw["ssl_context"], SSLContext)


def test_luck_that_a_crash_left_out_is_found_when_the_match_carries_on(tmp_path):
    files = {"journal": tmp_path / "a.journal", "aivat": True}
    with Slumbot() as server:
        whole = play_slumbot("random", server.url, 3, **files)
        files["journal"].write_text("".join(files["journal"].read_text().splitlines(True)[:-1]))
        assert play_slumbot("random", server.url, 3, **files).bb_per_100 == whole.bb_per_100


@pytest.mark.slow
def test_the_same_command_carries_on_after_a_kill(poker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Slumbot(garble=once("act", lambda _: os.kill(first.pid, signal.SIGKILL), after=20)) as server:
        command = ["remote", "random", "--slumbot", server.url, "--hands", "50", "--json"]
        first = subprocess.Popen([sys.executable, "-m", "poker_env", *command])
        assert first.wait(300) == -signal.SIGKILL
        result = json.loads(poker(*command))
    assert (result["hands"], result["dropped"], result["winnings"]) == (50, 1, server.results)
    assert result["resumed"] >= 20 and not list(tmp_path.iterdir())
