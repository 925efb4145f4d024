"""A name may carry literal arguments, which are never run."""

import json
import sys

import pytest

from poker_agents import Pool, Search, make_agent
from poker_agents.names import split_names
from poker_env.cli import main

MODULE = """
class Agent:
    def __init__(self, *values, **keywords):
        self.given = values, keywords

    def action_probabilities(self, observations, masks):
        return masks

class Needy(Agent):
    def __init__(self, path):
        pass
"""


@pytest.fixture(autouse=True)
def mynets(tmp_path, monkeypatch):
    (tmp_path / "mynets.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("mynets", None)


def test_a_class_gets_its_literal_arguments_and_search_goes_on_top():
    agent = make_agent("mynets:Agent(-1.5, [2], path='a.pt', greedy=True, more={'k': None})+search")
    assert type(agent) is Search
    assert agent.policy.given == ((-1.5, [2]), {"path": "a.pt", "greedy": True, "more": {"k": None}})


@pytest.mark.parametrize("text", ["a+search", "a)+search(b", "m:f@x", "(", "a,b"])
def test_a_string_may_hold_anything_that_a_name_does(text):
    assert make_agent(name := f"mynets:Agent({text!r})").given == ((text,), {})
    assert split_names(f"call, {name}+search,fold") == ["call", f"{name}+search", "fold"]


def test_built_in_agents_and_search_take_arguments_too():
    agent = make_agent("trained(seed=3)+search(streets=['river'], river_iterations=5)")
    assert (agent.streets, agent.policy.name) == (("river",), "trained")
    one, other = (make_agent(name, seed=9)._rng.random() for name in ("random(seed=3)", "random(3)"))
    assert one == other != make_agent("random", seed=9)._rng.random()


@pytest.mark.parametrize(
    "arguments",
    [
        "(open('ran', 'w'))",
        "(path=a.pt)",
        "(x=1)(y=2)",
        "(1) or (2)",
        "(**{})",
        "(*[1])",
        "(x=1, x=2)",
        "(1,,)",
    ],
)
def test_arguments_that_are_not_literals_are_refused_before_anything_is_imported(arguments, tmp_path):
    with pytest.raises(ValueError, match="must be literals"):
        make_agent(f"mynets:Agent{arguments}")
    assert "mynets" not in sys.modules and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mynets:Needy", "cannot make a Needy without arguments"),
        ("mynets:Needy(file='a')", "with those arguments.*'file'"),
        ("tight(loose=True)", "with those arguments.*'loose'"),
        ("mynets:Agent(1", "unknown agent"),
        ("nobody(1)", "unknown agent"),
        ("mynets:Agent@missing.safetensors", "missing.safetensors, which is no file"),
        ("self", r"only in train\(against=\)"),
    ],
)
def test_a_wrong_name_is_refused_with_its_cause(name, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make_agent(name)


def test_commas_and_brackets_survive_the_command_line(capsys):
    names = ["mynets:Agent(path='a,b.pt', greedy=True)", "poker_agents:Pool(['fold', 'call'], [1, 3])"]
    assert main(["match", *names, "--hands", "4", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["agents"] == names


def nested(times, copies):
    pool = "call"
    for _ in range(times):
        pool = Pool([pool] * copies)
    return pool


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: nested(18, 2), "at most 10,000 members"),
        (lambda: nested(2000, 1), "at most 50 deep"),
        (lambda: make_agent("trained" + "+search()" * 5000), "cannot be a search itself"),
        (lambda: make_agent("x" * 400_000), "at most 65,536 characters"),
        (lambda: split_names("x," * 200_000), "at most 65,536 characters"),
        (lambda: make_agent("x" * 60_000), "unknown agent"),
        (lambda: make_agent("x" * 60_000 + ":Agent"), "cannot import"),
        (lambda: make_agent("mynets:" + "x" * 60_000), "has no agent class"),
        (lambda: make_agent("mynets:Agent@" + "x" * 60_000), "no file"),
        (lambda: make_agent("call(" + "[" * 30_000 + ")"), "must be literals"),
    ],
)
def test_what_is_past_a_limit_gets_a_short_refusal(make, limit):
    with pytest.raises(ValueError, match=limit) as caught:
        make()
    assert len(str(caught.value)) < 600


def test_a_pool_may_hold_a_search_and_a_search_a_pool():
    pool = make_agent("poker_agents:Pool(['call', 'random+search'])")
    assert type(pool.agents[1]) is Search
    assert type(Search(nested(3, 2)).policy.agents[0].agents[1].agents[0]).__name__ == "CallBot"
