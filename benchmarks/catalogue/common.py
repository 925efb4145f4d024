"""What a job is, and what the jobs work on."""

import functools
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import poker_agents
import poker_engine as pe
import poker_env
from timing import Work
from workloads import batch_loop

Setup = Callable[[], Work]
RIVER = pe.Spot(board="Ks9d5c2h7s", ranges=("random", "random"), pot=200, stack=900)
TURN = pe.Spot(
    board="Td9d6hTc", ranges=("22+, A2s+, K9s+, 76s, ATo+", "55+, A8s+, KTs+, AJo+"), pot=200, stack=900
)
TREE = pe.BetTree(bets=[0.5, 1], raises=["all-in"])
TOKENS = {"observation": "tokens"}


class Job(NamedTuple):
    setup: Setup
    floor: tuple[str, Setup] | None
    headline: bool  # whether every release is held to it
    earlier: Setup | None  # what stands for it in a release that lacks it


JOBS: dict[str, Job] = {}


def job(name: str, setup: Setup, floor=None, *, headline: bool = False, earlier: Setup | None = None) -> None:
    JOBS[name] = Job(setup, floor, headline, earlier)


def chosen(words: list[str]) -> list[str]:
    """The jobs whose names have any of these words. The word "headline" stands for the headline jobs."""
    return [
        name
        for name, found in JOBS.items()
        if not words or any(word in name or (word == "headline" and found.headline) for word in words)
    ]


def call(function: Callable[[], object], units: int = 1) -> Setup:
    """A job that needs no setting up."""

    def work() -> int:
        function()
        return units

    return lambda: work


def new_path(name: str) -> Path:
    return Path(tempfile.mkdtemp(dir="."), name)


@functools.cache
def history(hands: int) -> Path:
    poker_env.simulate(["tight"] * 6, hands, seed=1, history=(path := new_path("hands.phhs")))
    return path


@functools.cache
def run() -> Path:
    config = poker_env.training.TrainConfig(steps=1, tables=64, eval_hands=0, threads=1)
    return poker_env.training.train(new_path("run"), config)


def networks(count: int) -> list:
    """Perceptrons of the trainer's default size, each with weights of its own."""
    first, rng = poker_agents.Checkpoint.load(run()), np.random.default_rng(1)

    def moved() -> dict:
        return {k: x + rng.normal(0, 0.01, x.shape).astype(x.dtype) for k, x in first.tensors.items()}

    return [poker_agents.TrainedAgent(replace(first, tensors=moved())) for _ in range(count)]


@functools.cache
def solved_turn() -> Path:
    poker_env.solve(spot=TURN, tree=TREE, threads=1).save(path := new_path("turn.safetensors"))
    return path


class Caller:
    """The cheapest agent that a user can write."""

    def act(self, player_data, simulation_data, legal_actions):
        return pe.Action(pe.Kind.CALL if legal_actions.can_call else pe.Kind.CHECK)


def views() -> tuple:
    state = pe.TableOptions().new_hand().child(pe.Action(pe.Kind.RAISE, 30))
    return pe.player_data(state, state.to_act), pe.simulation_data(state), pe.legal_actions(state)


def measure(name: str, *arguments, units: int = 1, **settings) -> Setup:
    """A call of one of `poker_env`'s functions."""
    return call(lambda: getattr(poker_env, name)(*arguments, **settings), units)


def on_file(path: Callable[[], Path], use: Callable[[Path], object], units: int = 1) -> Setup:
    return lambda: call(functools.partial(use, path()), units)()


def bare_loop(tables: int) -> tuple[str, Setup]:
    return "a BatchEnv loop", lambda: batch_loop(2, tables, **TOKENS)
