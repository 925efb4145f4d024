"""Decisions a second from `Rollouts.collect` with a uniform policy, beside a bare `BatchEnv` loop.

Neither loop keeps anything. One asks the same policy and draws from it, and the other asks the compiled bot.
"""

import time

import numpy as np

import poker_env
from poker_agents.adapter import sample_rows
from timing import Work, rate, report, summarise

STEPS = 32


def uniform(observations: object, masks: np.ndarray) -> np.ndarray:
    return masks  # `collect` and `sample_rows` both scale a row to sum to 1


def collecting(tables: int, **options: object) -> Work:
    rollouts = poker_env.Rollouts(tables, seed=1, **options)
    return lambda: len(rollouts.collect(uniform, STEPS))


def bare_loop(tables: int, bot: bool, **options: object) -> Work:
    batch, rng = poker_env.BatchEnv(tables, seed=1, threads=1, **options), np.random.default_rng(1)
    step = batch.reset()

    def work() -> int:
        nonlocal step
        for _ in range(STEPS):
            if bot:
                step = batch.step(batch.actions("random"))
            else:
                step = batch.step(
                    sample_rows(uniform(step.observation, step.action_mask), rng.random(tables))
                )
        return STEPS * tables

    return work


if __name__ == "__main__":
    print(f"{'Decisions a CPU second':56} {'collect':>14} {'BatchEnv':>13}")
    for tables, seats, observation in [
        (1024, 2, "tokens"),
        (1024, 2, "flat"),
        (64, 2, "tokens"),
        (8192, 6, "tokens"),
    ]:
        for bot in (False, True):
            options = {"num_players": seats, "observation": observation}
            pair = collecting(tables, **options), bare_loop(tables, bot, **options)
            rates = [tuple(rate(work, 0.05, time.process_time) for work in pair) for _ in range(10)][1:]
            report(
                f"{tables} tables of {seats}, {observation}, {'bot' if bot else 'policy'} in the loop",
                summarise(rates),
            )
