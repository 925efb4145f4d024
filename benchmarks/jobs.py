"""The jobs that `release.py` times. A release that has no tokens gives its flat vector in their place.

Run as a program, this reads a job's name from each line of its input, and prints that job's rate.
"""

import copy
import functools
import sys
import tempfile
import time
import warnings

import poker_engine as pe
import poker_env
import trees
import workloads
from timing import Work, rate

TOKENS = {"observation": "tokens"} if hasattr(pe, "Tokens") else {}


def match(agent: str, hands: int) -> Work:
    return lambda: poker_env.match([agent, agent], hands, seed=1, threads=1).hands


def exact_equity() -> int:
    return int(pe.equity(["AK", "random"], exact=True).exact)


def best_response() -> int:
    return poker_env.local_best_response(workloads.FIRST_AGENT, 16, seed=1, threads=1).hands


def solve_river() -> int:
    spot = pe.Spot(board="Ks9d5c2h7s", ranges=("random", "random"), pot=200, stack=900)
    poker_env.solve(spot=spot, bet_sizes=(0.5, 1.0), iterations=100, threads=1)
    return 1


def copy_env() -> Work:
    env = poker_env.env()
    env.reset(seed=1)
    return lambda: len([copy.deepcopy(env) for _ in range(20)])


def train() -> float:
    """Decisions a second by the clock, with every core, after the first updates."""
    reports = []
    config = poker_env.training.TrainConfig(steps=16 * 2048 * 16, eval_hands=0)
    with tempfile.TemporaryDirectory() as folder:
        poker_env.training.train(
            folder, config, on_report=lambda r: reports.append((r.steps, time.perf_counter()))
        )
    (first, start), (last, end) = reports[3], reports[-2]
    return (last - first) / (end - start)


#: For each job, a function that sets it up. Rates are for a CPU second.
JOBS = {
    "match, tight against tight, hands": lambda: match("tight", 100_000),
    "match, a network against itself, hands": lambda: match(workloads.FIRST_AGENT, 8192),
    **{
        f"{name}, {seats} seats": functools.partial(job, seats)
        for name, job in {
            "BatchEnv.step with tokens, decisions": lambda seats: workloads.batch_step(seats, **TOKENS),
            "BatchEnv.step with the flat vector, decisions": workloads.batch_step,
            "BatchEnv with all_in_ev, decisions": lambda seats: workloads.batch_loop(seats, all_in_ev=True),
            "expand with tokens and masks, nodes": lambda seats: trees.hands(seats, *TOKENS.values()),
            "simulate, hands": lambda seats: workloads.simulate(seats, 10**6 // seats),
            "AEC loop, decisions": workloads.our_aec,
        }.items()
        for seats in (2, 6)
    },
    "State walk, nodes": trees.states,
    "local best response, hands": lambda: best_response,
    "solver, rivers": lambda: solve_river,
    "copies of the AEC env": copy_env,
    "exact equity of AK against random": lambda: exact_equity,
}
TRAINING = "poker train, two cores, decisions"

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    ready: dict[str, Work] = {}
    for name in map(str.strip, sys.stdin):
        if name != TRAINING and name not in ready:
            ready[name] = JOBS[name]()
        print(train() if name == TRAINING else rate(ready[name], 0.2, time.process_time), flush=True)
