"""The jobs that `release.py` times. They use only the first release's API, so that any release can run them.

Run as a program, this reads a job's name from each line of its input, and prints that job's rate.
"""

import copy
import sys
import tempfile
import time
import warnings

import poker_engine as pe
import poker_env
import workloads
from timing import Work, rate


def match(agent: str, hands: int) -> Work:
    return lambda: poker_env.match([agent, agent], hands, seed=1).hands


def exact_equity() -> int:
    return int(pe.equity(["AK", "random"], exact=True).exact)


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
    "BatchEnv with all_in_ev, 2 seats, decisions": lambda: workloads.batch_loop(2, all_in_ev=True),
    "BatchEnv with all_in_ev, 6 seats, decisions": lambda: workloads.batch_loop(6, all_in_ev=True),
    "BatchEnv.step, 2 seats, decisions": lambda: workloads.batch_step(2),
    "BatchEnv.step, 6 seats, decisions": lambda: workloads.batch_step(6),
    "simulate, 2 seats, hands": lambda: workloads.simulate(2, 500_000),
    "simulate, 6 seats, hands": lambda: workloads.simulate(6, 200_000),
    "AEC loop, 2 seats, decisions": lambda: workloads.our_aec(2),
    "AEC loop, 6 seats, decisions": lambda: workloads.our_aec(6),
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
