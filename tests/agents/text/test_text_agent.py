import copy
import itertools
import json
import pickle
import runpy
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import poker_engine as pe
import poker_env
from poker_agents import TextAgent
from support import CHECK, FOLD, ROOT, hand, raise_to

pytestmark = pytest.mark.filterwarnings("ignore::poker_env.FewLargePotsWarning")


def views(state):
    return pe.player_data(state, state.to_act), pe.simulation_data(state), pe.legal_actions(state)


def scripted(*replies):
    prompts, left = [], list(replies)
    return prompts, lambda prompt: prompts.append(prompt) or left.pop(0)


def test_a_bad_reply_is_asked_again_with_the_reason():
    prompts, ask = scripted("raise 12", None, "Action: raise 40")
    agent = TextAgent(ask)
    assert agent.act(*views(hand([1000, 1000]))) == raise_to(40) and agent.failures == 0
    assert (
        prompts[1].startswith(prompts[0]) and "'raise 12'" in prompts[1] and "12 is too small" in prompts[1]
    )
    assert "empty" in prompts[2] and "too small" not in prompts[2]


@pytest.mark.parametrize(("played", "instead"), [((), FOLD), (("call",), CHECK)])
@pytest.mark.parametrize("retries", [0, 2])
def test_with_no_usable_reply_it_checks_or_folds_and_counts_that(played, instead, retries):
    prompts, ask = scripted(*["call or raise"] * 3)
    agent = TextAgent(ask, retries)
    assert agent.act(*views(hand([1000, 1000], *played))) == instead
    assert (len(prompts), agent.failures) == (retries + 1, 1)


def test_a_match_leaves_the_whole_count_on_the_agent_passed_in():
    prompts = []
    agent = TextAgent(lambda prompt: prompts.append(prompt) or "", retries=0)
    assert poker_env.match([agent, "call"], hands=20, seed=1).failures == [50, 0]
    assert agent.failures == len(prompts) == 10 * 1 + 10 * 4  # it folds the button, and checks down the blind


def test_a_match_keeps_several_requests_in_flight():
    together, calls = threading.Barrier(3), itertools.count()

    def ask(prompt):
        if next(calls) < 3:
            together.wait(timeout=20)
        return "fold"

    agent = TextAgent(ask, concurrency=3)
    assert poker_env.match([agent, "call"], hands=40, seed=1).bb_per_100[0] == -75 and agent.failures == 0


def test_copies_share_the_count_and_the_limit_on_requests():
    busy, peak, lock = 0, 0, threading.Lock()

    def ask(prompt):
        nonlocal busy, peak
        with lock:
            busy += 1
            peak = max(peak, busy)
        time.sleep(0.002)
        with lock:
            busy -= 1
        return "hmm"

    agent, turn = TextAgent(ask, retries=0, concurrency=3), views(hand([1000, 1000]))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: copy.deepcopy(agent).act(*turn), range(120)))
    assert agent.failures == 120 and 1 < peak <= 3


def test_an_agent_can_be_sent_to_another_process():
    agent = pickle.loads(pickle.dumps(TextAgent(str.upper, 1, 4)))
    assert (agent.ask, agent.retries, agent.concurrency, agent.failures) == (str.upper, 1, 4, 0)


def test_at_a_push_fold_table_only_legal_actions_are_offered_and_played():
    prompts, ask = scripted("call", "raise 30", "shove")
    env = poker_env.env(push_fold=True, stack=100)
    env.reset(seed=1)
    assert TextAgent(ask).act(env.player_data(), env.simulation_data(), env.legal_actions()) == raise_to(100)
    assert "Legal actions:\n- fold\n- all-in (raise to 100)\n\n" in prompts[0] and "cannot call" in prompts[1]


def test_errors_are_not_taken_for_bad_replies():
    def broken(prompt):
        raise ValueError("no such model")

    with pytest.raises(ValueError, match="no such model"):
        TextAgent(broken).act(*views(hand([100, 100])))
    with pytest.raises(TypeError, match="str, got dict"):
        TextAgent(lambda prompt: {"action": "call"}).act(*views(hand([100, 100])))
    for arguments, cause in (("gpt",), "ask"), ((str, -1), "retries"), ((str, 2, 0), "concurrency"):
        with pytest.raises((TypeError, ValueError), match=cause):
            TextAgent(*arguments)


CALLS = "The price is good.\n\n**Action:** call"


class Endpoint(BaseHTTPRequestHandler):
    """Goes through the troubles of `server.script`, one a request, and from then on calls."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        trouble = next(self.server.script, None)
        if trouble == "dropped":
            return
        parts = [{"type": "thinking", "thinking": "Action: fold"}, {"type": "text", "text": CALLS}]
        content = {"refusal": None, "cut off": "Action: fold", "parts": parts}.get(trouble, CALLS)
        choice = {
            "message": {"content": content},
            "finish_reason": "length" if trouble == "cut off" else "stop",
        }
        self.send_response({"busy": 429, "gone": 404}.get(trouble, 200))
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After", "0.01")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def example(monkeypatch):
    """Runs the example against an endpoint on loopback, and returns the requests that it made."""
    pytest.importorskip("openai")
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

        def run(script, flags):
            server.requests, server.script = [], iter(script)
            url = f"http://127.0.0.1:{server.server_port}/v1/"
            monkeypatch.setattr("sys.argv", f"x --url {url} --model tiny --against call {flags}".split())
            runpy.run_path(str(ROOT / "examples" / "language_model.py"), run_name="__main__")
            return server.requests

        yield run
        server.shutdown()


@pytest.mark.slow
def test_the_example_plays_on_through_an_endpoints_troubles(example, capsys):
    requests = example(["busy", "dropped", "refusal", "cut off", "parts"], "--hands 8 --concurrency 1")
    assert capsys.readouterr().out.endswith("no usable reply: 0\n")
    assert len(requests) == 8 * 4 + 4  # it never folded
    assert {request[:2] for request in requests} == {("/v1/chat/completions", "Bearer not-a-real-key")}
    assert all("Legal actions" in body["messages"][0]["content"] for *_, body in requests)


@pytest.mark.slow
@pytest.mark.parametrize("concurrency", [1, 4])
def test_the_example_loses_no_finished_deal_when_the_endpoint_fails(example, capsys, tmp_path, concurrency):
    flags = f"--hands 40 --concurrency {concurrency} --journal {tmp_path / 'journal'}"
    with pytest.raises(SystemExit, match="404"):
        example(itertools.chain([None] * 120, itertools.repeat("gone")), flags)
    finished = int(capsys.readouterr().out.partition(" hands")[0])
    assert 15 <= finished <= 30
    assert len(example([], flags)) <= (40 - finished) * 4 + concurrency  # some were still in flight
    assert capsys.readouterr().out.startswith("40 hands")


def test_a_model_that_keeps_its_chat_is_not_dealt_the_same_cards_again():
    class Chat:
        def __init__(self):
            self.boards = []

        def ask(self, prompt):
            if "River" in prompt:
                self.boards.append(prompt.partition("Board: ")[2][:14])
            return "call"

    chat = Chat()
    poker_env.match([TextAgent(chat.ask), "call"], 20, seed=1)
    assert len(set(chat.boards)) == len(chat.boards) == 20
    assert poker_env.match([TextAgent(lambda prompt: "call"), "call"], 20, seed=1, duplicate=True).ci95 == [
        0,
        0,
    ]
