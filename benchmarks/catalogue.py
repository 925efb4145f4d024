"""Every public job, small and large, through Python and through its command. Each runs on one thread.

A job is a function that sets it up in an empty folder and returns its `Work`. Its floor is the part of that
work which it cannot do without, counted in the same unit. Jobs use only what the manual shows, so that
`release.py` can run them on the latest release too.
"""

import copy
import functools
import json
import os
import shlex
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np

import poker_agents
import poker_engine as pe
import poker_env
import trees
import workloads
from timing import Work
from workloads import TABLE, batch_loop, batch_step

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


# What the jobs work on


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


# Environments


def rules(seats: int = 2) -> tuple[str, Setup]:
    def work() -> int:
        return poker_env.simulate(["random"] * seats, 200_000, threads=1, **TABLE).decisions

    return "the rules alone", lambda: work


def state_loop() -> Work:
    options, rng = pe.TableOptions(**TABLE), np.random.default_rng(1)

    def work() -> int:
        state, decisions = options.new_hand(), 0
        while not pe.is_terminal(state):
            pe.observe(state)
            actions = list(pe.menu(state, TABLE["bet_sizes"]).values())
            pe.apply(state, actions[int(rng.random() * len(actions))])
            decisions += 1
        return decisions

    return work


def gym_loop(**more) -> Work:
    env = gymnasium.make("poker_env:Holdem-v0", opponents="tight", **more)
    env.reset(seed=1)

    def work() -> int:
        for _ in range(100):
            if any(env.step("Action: call" if more else 1)[2:4]):
                env.reset()
        return 100

    return work


def vector_loop(tables: int, opponents) -> Work:
    envs = gymnasium.make_vec("poker_env:Holdem-v0", tables, opponents=opponents, autoreset_mode="same-step")
    envs.reset(seed=1)
    calls = np.ones(tables, int)
    return lambda: sum(len(envs.step(calls)[1]) for _ in range(10))


def sb3_loop() -> Work:
    env = poker_env.sb3.HoldemVecEnv(256, opponents="tight", seed=1)
    env.reset()
    return lambda: len(env.step(np.ones(256, int))[1])


def text_batch() -> Work:
    batch = poker_env.BatchEnv(64, observation="text", seed=1)
    batch.reset()
    return lambda: len(batch.step(["The price is good.\nAction: call"] * 64).seat)


def rollouts(tables: int) -> Work:
    source = poker_env.Rollouts(tables, seed=1, **TOKENS, **TABLE)
    return lambda: len(source.collect(lambda _, masks: masks, steps=32).actions)


def jax_scan(tables: int) -> Work:
    import jax

    env = poker_env.jax.make(tables, **TOKENS, **TABLE)

    def advance(carry, chances):
        """A random unmasked action. JAX's generator takes longer than a step, so it draws beforehand."""
        state, step = carry
        return env.step(state, (chances * step.action_mask).argmax(axis=1)), None

    drawn = jax.random.uniform(jax.random.key(1), (200, tables, env.num_actions), minval=1, maxval=2)
    play = jax.jit(lambda start, drawn: jax.lax.scan(advance, start, drawn)[0])
    return call(lambda: jax.block_until_ready(play(env.reset(1), drawn)), 200 * tables)()


def copy_env() -> Work:
    env = poker_env.env()
    env.reset(seed=1)
    return call(lambda: copy.deepcopy(env))()


def bare_loop(tables: int) -> tuple[str, Setup]:
    return "a BatchEnv loop", lambda: batch_loop(2, tables, **TOKENS)


for seats in (2, 6):
    tokens, at = functools.partial(batch_step, seats, **TOKENS), f"1,024 tables of {seats}, decisions"
    job(f"BatchEnv.step, tokens, {at}", tokens, rules(seats), headline=True)
    overwriting = functools.partial(tokens, copy=False)
    job(f"BatchEnv.step, tokens, copy=False, {at}", overwriting, rules(seats), headline=True, earlier=tokens)
    job(f"BatchEnv.step, flat, {at}", functools.partial(batch_step, seats), rules(seats))
    job(f"BatchEnv with all_in_ev, {at}", functools.partial(batch_loop, seats, all_in_ev=True), rules(seats))
    aec = functools.partial(workloads.our_aec, seats)
    job(
        f"AEC loop, {seats} seats, decisions",
        aec,
        ("a batch of one", functools.partial(batch_step, seats, 1)),
        headline=True,
    )
    simulated = functools.partial(workloads.simulate, seats, 10**6 // seats)
    job(f"simulate, {seats} seats, hands", simulated, headline=seats == 2)
    job(f"Hands.expand, {seats} seats, nodes", functools.partial(trees.hands, seats, "tokens"), rules(seats))
for tables in (16, 65_536):
    job(
        f"BatchEnv.step, tokens, {tables:,} tables, decisions",
        functools.partial(batch_step, 2, tables, **TOKENS),
        rules(),
    )
for tables in (16, 1024):
    for name, setup in {"Rollouts.collect": rollouts, "JAX step under scan": jax_scan}.items():
        floor, at = bare_loop(tables), f"{name}, {tables:,} tables, decisions"
        job(at, functools.partial(setup, tables), floor, headline=tables == 1024, earlier=floor[1])
job(
    "BatchEnv.step, text, 64 tables, decisions",
    text_batch,
    ("describe", lambda: call(functools.partial(pe.describe, *views()))()),
)
job("Gymnasium env, steps", gym_loop, ("the AEC loop", lambda: workloads.our_aec(2)))
job("Gymnasium env, text, steps", lambda: gym_loop(observation="text"), ("the flat env", gym_loop))
for tables in (8, 4096):
    job(
        f"vector env, {tables:,} tables against tight, steps",
        functools.partial(vector_loop, tables, "tight"),
        bare_loop(tables),
    )
job(
    "vector env, 256 tables against a pool of 100 networks, steps",
    lambda: vector_loop(256, poker_env.Pool(networks(100))),
    ("one network", lambda: vector_loop(256, networks(1)[0])),
    headline=True,
)
job("SB3 vector env, 256 tables, steps", sb3_loop, ("Gymnasium's", lambda: vector_loop(256, "tight")))
job("State loop, decisions", state_loop)
job("State walk, nodes", trees.states)
job("copy of the AEC env", copy_env)
job("simulate, 100 hands, calls", call(lambda: poker_env.simulate(["tight", "call"], 100, seed=1)))


# Matches and measures


def match(agents: Callable[[], list], hands: int, *files: str, **more) -> Setup:
    def setup() -> Work:
        seated = agents()

        def work() -> int:
            with tempfile.TemporaryDirectory(dir=".") as folder:
                paths = {kind: Path(folder, f"{kind}.phhs") for kind in files}
                return poker_env.match(seated, hands, seed=1, threads=1, **paths, **more).hands

        return work

    return setup


def bots() -> list:
    return ["tight", "tight"]


def pool(*members, weights=None) -> Callable[[], list]:
    return lambda: [poker_env.Pool(["tight", "call", *members], weights), "tight"]


def measure(name: str, *arguments, units: int = 1, **settings) -> Setup:
    """A call of one of `poker_env`'s functions."""
    return call(lambda: getattr(poker_env, name)(*arguments, **settings), units)


alone, one = ("the match alone", match(bots, 200_000)), {"seed": 1, "threads": 1}
job("match, bots, 100 hands", match(bots, 100))
job(
    "match, bots, hands",
    alone[1],
    ("simulate", measure("simulate", bots(), 200_000, units=200_000, **one)),
    headline=True,
)
job("match, bots with a history, hands", match(bots, 20_000, "history"), alone, headline=True)
job(
    "simulate, bots with a history, hands",
    call(lambda: poker_env.simulate(bots(), 20_000, history=new_path("hands.phhs"), **one), 20_000),
    alone,
)
job("match, bots with a journal, hands", match(bots, 200_000, "journal"), alone)
job("match, bots with a journal and a history, hands", match(bots, 20_000, "journal", "history"), alone)
job(
    "match, a pool of bots with 1% of an act agent, hands",
    match(pool(Caller(), weights=[50, 49, 1]), 20_000),
    ("the bots alone", match(pool(), 200_000)),
    headline=True,
)
job("match, an act agent, hands", match(lambda: [Caller(), "tight"], 500), headline=True)
job("match, a network, hands", match(lambda: networks(2), 8192), headline=True)
job("match, trained, hands", match(lambda: ["trained", "tight"], 8192))
job("match, trained with AIVAT, hands", match(lambda: ["trained", "tight"], 16, aivat=True))
job("match, trained with search, hands", match(lambda: ["trained+search", "call"], 4))
job(
    "round_robin, 5 bots, hands",
    measure("round_robin", ["tight", "call", "fold", "maniac", "random"], 20_000, units=200_000, **one),
    alone,
)
job("local_best_response, trained, hands", measure("local_best_response", "trained", 16, units=16, **one))
job("exploitability, Leduc, calls", measure("exploitability", "random", variant="leduc"))
job("exploitability, trained on a river, calls", measure("exploitability", "trained", spot=RIVER, tree=TREE))
job(
    "exploitability, flop hold'em, flops",
    measure("exploitability", "tight", variant="flop", flops=34, units=34, seed=1),
)
job("push_fold_exploitability, calls", measure("push_fold_exploitability", "trained"))
job("river_exploitability, spots", measure("river_exploitability", "trained", spots=4, units=4, seed=1))
job(
    "search_gain, spots",
    measure("search_gain", "trained+search(streets=['river'])", spots=2, units=2, seed=1),
)
opened = pe.TableOptions().new_hand().child(pe.Action(pe.Kind.RAISE, 30))
job("strategy, calls", measure("strategy", "trained", opened))
job("ranges, calls", measure("ranges", "trained", opened))


# Solving, cards and text


def on_file(path: Callable[[], Path], use: Callable[[Path], object], units: int = 1) -> Setup:
    return lambda: call(functools.partial(use, path()), units)()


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


# Hand histories and training


def train(steps: int, *, variant: str = "no-limit", **settings) -> Setup:
    def work() -> int:
        reports = []
        config = poker_env.training.TrainConfig(
            steps=steps, eval_hands=0, exact_points=0, threads=1, **settings
        )
        with tempfile.TemporaryDirectory(dir=".") as folder:
            poker_env.training.train(folder, config, on_report=reports.append, variant=variant)
        return reports[-1].steps

    return lambda: work


def gradient_steps() -> Work:
    """The default policy and critic: forward as they play, and forward and backward as they learn."""
    import torch
    from torch import nn

    torch.set_num_threads(1)
    rows = torch.rand(2048, 128)
    nets = [
        nn.Sequential(
            nn.Linear(128, wide), nn.ReLU(), nn.Linear(wide, narrow), nn.ReLU(), nn.Linear(narrow, 9)
        )
        for wide, narrow in ((256, 128), (128, 64))
    ]

    def work() -> int:
        for net in nets:
            with torch.no_grad():
                net(rows)
            net(rows).sum().backward()
        return len(rows)

    return work


for hands in (10, 2000):
    file, of = functools.partial(history, hands), f"{hands:,} hands"
    toml = "parsing the TOML", on_file(file, lambda path: tomllib.loads(path.read_text()), hands)
    job(f"read_hands, {of}", on_file(file, lambda path: list(poker_env.read_hands(path)), hands), toml)
    job(f"load_dataset, {of}", on_file(file, lambda path: poker_env.load_dataset(path), hands), toml)
    job(f"review, {of}", on_file(file, lambda path: poker_env.review(path, "tight", "trained"), hands), toml)
job(
    "collect, bots with tokens, decisions",
    lambda: lambda: len(poker_env.collect(["random"] * 2, 50_000, seed=1, **TOKENS, **TABLE)),
    bare_loop(1024),
)
job("train, PPO, decisions", train(300_000), ("its networks alone", gradient_steps), headline=True)
job("train, PPO on Leduc, decisions", train(300_000, variant="leduc"))
job("train, PPO with the sequence network, decisions", train(100_000, network="sequence"))
job("train, NFSP on Leduc, decisions", train(100_000, variant="leduc", algorithm="nfsp"))
job("train, Deep CFR on Leduc, decisions", train(100_000, variant="leduc", algorithm="deep-cfr"))
job("train, the range gradient, decisions", train(20_000, algorithm="range-gradient"))


def openspiel_cfr(ours: bool) -> Work:
    import open_spiel.python.games.kuhn_poker  # noqa: F401
    import pyspiel

    game = poker_env.openspiel.load(variant="kuhn") if ours else pyspiel.load_game("python_kuhn_poker")
    return call(pyspiel.CFRSolver(game).evaluate_and_update_policy)()


job(
    "OpenSpiel's CFR on our Kuhn, iterations",
    lambda: openspiel_cfr(True),
    ("its own in Python", lambda: openspiel_cfr(False)),
)


# Commands. Each is a new process, which has its kernels in the cache unless it is a cold start.


def python(*arguments: object, units: int = 1, cold: bool = False) -> Work:
    def work() -> int:
        with tempfile.TemporaryDirectory(dir=".") as folder:
            env = os.environ | ({"NUMBA_CACHE_DIR": str(Path(folder).resolve())} if cold else {})
            line = [sys.executable, *map(str, arguments)]
            done = subprocess.run(line, input="\n" * 50, env=env, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        return units

    return work


def poker(line: str, path: Callable[[], Path] | None = None, **settings) -> Setup:
    """`path` gives the file for a `{}` in the line."""
    return lambda: python(
        "-m", "poker_env", *shlex.split(line.format(path and json.dumps(str(path().resolve())))), **settings
    )


def curves() -> Path:
    config = poker_env.training.TrainConfig(steps=2000, tables=64, threads=1)
    return poker_env.training.train(new_path("run"), config, variant="kuhn").parent


start = "importing numba", lambda: python("-c", "import numba")
with_torch = "importing torch too", lambda: python("-c", "import numba, torch")
job("poker --help, runs", poker("--help"), ("starting Python", lambda: python("-c", "")))
for line in (
    "eval AhKd7c8c9h",
    "equity AdAc KhKs",
    "sim --hands 100",
    "match tight call --hands 100",
    "match trained tight --hands 100",
    "match trained --lbr --hands 4",
    "match random --exploitability --variant leduc",
    "solve --variant leduc",
    "chart trained",
    "play --seed 1 --hands 1",
):
    job(f"poker {line}, runs", poker(line), start)
for line in ("replay {}", "review {} --player tight"):
    job(f"poker {line.split()[0]}, 10 hands, runs", poker(line, lambda: history(10)), start)
job("poker chart, a turn's solution, runs", poker("chart {}", solved_turn), start)
job(
    "poker train, one update, runs", poker("train --steps 1 --eval-hands 0 --threads 1 --out run"), with_torch
)
job("poker plot, runs", poker("plot {} --out figure.png", curves), start)


def large(name: str, flags: str, units: int, same: str, path: Callable[[], Path] | None = None) -> None:
    job(f"poker {name}, large", poker(f"{name} {flags}", path, units=units), ("in Python", JOBS[same].setup))


table = "--stakes 1/2 --stack 200 --bet-sizes 0.5 1"
large("sim", f"random random {table} --threads 1 --hands 20000000", 2 * 10**7, "simulate, 2 seats, hands")
large("match", "tight tight --threads 1 --hands 10000000", 10**7, "match, bots, hands")
large("match --history", "h.phhs tight tight --hands 50000", 50_000, "match, bots with a history, hands")
large("replay", "{} --json", 20_000, "read_hands, 2,000 hands", lambda: history(20_000))
large("review", "{} --player tight", 5000, "review, 2,000 hands", lambda: history(5000))
large("train", "--steps 1000000 --eval-hands 0 --threads 1 --out run", 10**6, "train, PPO, decisions")

first_step = (
    "import poker_env; b = poker_env.BatchEnv(1024, observation='tokens'); b.reset(); b.step([1] * 1024)"
)
job("cold start, BatchEnv, runs", lambda: python("-c", first_step, cold=True), headline=True)
job("cold start, poker sim, runs", poker("sim --hands 1000000", cold=True), headline=True)
job("cold start, poker solve, runs", poker("solve --variant leduc", cold=True))
job("cold start, poker play, runs", poker("play --seed 1 --hands 1", cold=True))
