"""Solving, cards and text."""

import functools
import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np

import poker_agents
import poker_engine as pe
import poker_env
from catalogue.common import JOBS, RIVER, TREE, TURN, Setup, call, job, measure, on_file, solved_turn, views
from timing import Work


def save_solution() -> Work:
    return call(functools.partial(poker_agents.make_agent(solved_turn()).save, "copy.safetensors"))()


def evaluate(hands: int) -> Work:
    cards = np.random.default_rng(0).random((hands, 52)).argsort(axis=1)[:, :7].astype(np.uint8)
    return lambda: len(pe.evaluate_batch(cards))


job("solve, Leduc, calls", measure("solve", variant="leduc", threads=1), headline=True)
job(
    "solve, a river, calls", measure("solve", spot=RIVER, tree=TREE, iterations=100, threads=1), headline=True
)
job("solve, a turn, calls", measure("solve", spot=TURN, tree=TREE, iterations=50, threads=1), headline=True)
job(
    "spot_values, 16 rivers, spots",
    measure("spot_values", [RIVER] * 16, tree=TREE, iterations=100, threads=1, units=16),
    ("solve", JOBS["solve, a river, calls"].setup),
)
flop = pe.Spot(board="Td9d6h", ranges=("22+, ATs+, KQs, AJo+", "55+, A8s+, KTs+, AJo+"), pot=200, stack=900)
limited = {"until": "turn", "deal": False, "leaf_values": "trained"}
job(
    "solve, a flop on the value network, calls",
    measure("solve", spot=flop, tree=TREE, iterations=50, threads=1, **limited),
)
job("Solution.save, a turn, calls", save_solution)
job(
    "make_agent, a turn's solution, calls",
    on_file(solved_turn, poker_agents.make_agent),
    ("reading the file", on_file(solved_turn, Path.read_bytes)),
)
job("make_agent, trained, calls", call(lambda: poker_agents.make_agent("trained")))
job("evaluate, hands", call(lambda: pe.evaluate("AhKd7c8c9h")))
job("evaluate_batch, hands", lambda: evaluate(100_000))
job("equity, two hands on a flop, calls", call(lambda: pe.equity(["AdAc", "KhKs"], board="2c7d9h")))
job("equity, AK against any two cards, exact, calls", call(lambda: pe.equity(["AK", "random"], exact=True)))
job(
    "equity, sampled, hands",
    call(lambda: pe.equity(["AdKc", "TT+, AQs+"], samples=500_000), 10**6),
    ("evaluate_batch", lambda: evaluate(100_000)),
)
job("describe, calls", lambda: call(functools.partial(pe.describe, *views()))())
for length, reply in {
    "a line": "Action: call",
    "5,000 characters": "The pot odds are good here. " * 180 + "I call.",
}.items():
    job(
        f"parse_action, {length}, calls",
        lambda reply=reply: call(functools.partial(poker_agents.parse_action, reply, *views()[1:]))(),
    )


job("state_from, calls", lambda: call(functools.partial(pe.state_from, *views()[:2]))())
job("icm, 9 players, calls", call(lambda: pe.icm(range(100, 1000, 100), [50, 30, 20])))
job(
    "icm, 9 players, rows of a batch",
    call(lambda: pe.icm(np.tile(range(100, 1000, 100), (1000, 1)), [50, 30, 20]), 1000),
)


def grade(checks: int) -> Work:
    """A new deal for each call, as a solve is remembered."""
    seeds = itertools.count()

    def work() -> int:
        state = pe.TableOptions().new_hand(0, pe.shuffled_deck(next(seeds))).child(pe.Action(pe.Kind.CALL))
        for _ in range(checks):
            state = state.child(pe.Action(pe.Kind.CHECK))
        poker_env.grade(state)
        return 1

    return work


def new_seeds(function: Callable[[int], object], units: int) -> Setup:
    seeds = itertools.count()
    return call(lambda: function(next(seeds)), units)


def decisions(street: str | None) -> Setup:
    return new_seeds(lambda seed: poker_env.decisions(1000, seed=seed, street=street, threads=1), 1000)


def reply_cost() -> Work:
    rows = poker_env.decisions(50, seed=1, street="river")
    return lambda: len([poker_env.reply_cost(row, row["best"]) for row in rows])


for street, checks in {"flop": 1, "turn": 3, "river": 5}.items():
    job(f"grade, {street}, calls", functools.partial(grade, checks))
job("leaks, spots", new_seeds(lambda seed: poker_env.leaks("tight", spots=2, seed=seed, threads=1), 6))
job("decisions, every street, rows", decisions(None))
job("decisions, rivers, rows", decisions("river"))
job("reply_cost, calls", reply_cost, ("parse_action", JOBS["parse_action, a line, calls"].setup))
