"""The tables that the learners play at, and their decisions in the form that the learners take."""

from dataclasses import replace
from math import isqrt
from typing import NamedTuple

import numpy as np
import torch

from poker_agents import features
from poker_engine import Hands, TableOptions
from poker_env import BatchEnv
from poker_env.training.learner import Setup
from poker_env.training.networks import Array, Network


class Decisions(NamedTuple):
    """One decision a row. Amounts are in the unit of the rewards."""

    observations: Array  # float32 `[n, width]`
    masks: Array  # bool `[n, actions]`
    seats: Array
    # The pot plus one big blind. Values are learned in this unit, so that small pots get as much care as
    # large ones. Scaling all the actions of one decision alike does not move the equilibrium.
    pots: Array
    invested: Array  # what the seat has already put in


def _decisions(options: TableOptions, flat: Array, masks: Array, seats: Array) -> Decisions:
    layout = options.layout
    pots, invested = (flat[:, layout[name].start] * layout.unit for name in ("pot", "total_bets"))
    return Decisions(features(flat), masks.astype(bool), seats.copy(), pots + 1, invested)


def decisions_in(setup: Setup, hands: Hands) -> Decisions:
    """The decision that each of some unfinished hands waits for."""
    return _decisions(hands.options, hands.observation(), hands.action_mask(), hands.seat)


class TrainingBatch:
    """A `BatchEnv` whose all-ins pay their expected value, which takes that luck out of the rewards."""

    def __init__(self, setup: Setup, tables: int, options: TableOptions) -> None:
        self.setup, self.rng, self.rows = setup, setup.rng.spawn(1)[0], np.arange(tables)
        seed = int(self.rng.integers(2**63))
        self.env = BatchEnv(tables, seed=seed, threads=1, all_in_ev=True, **options.as_dict())
        self.step = self.env.reset()

    def decisions(self) -> Decisions:
        """The decision that each table waits for, in new arrays."""
        step = self.step
        return _decisions(self.env.options, step.observation, step.action_mask, step.seat)


def table_groups(setup: Setup, tables: int) -> list[tuple[int, TableOptions]]:
    """How many of these tables have which options. Drawn evenly from a wide range, short stacks are rare."""
    options = setup.options
    if options.stack_range is None:
        return [(tables, options)]
    short, (low, high) = round(setup.config.short_share * tables), options.stack_range
    groups = [(tables - short, options), (short, replace(options, stack_range=(low, isqrt(low * high))))]
    return [(count, table) for count, table in groups if count]


@torch.no_grad()
def log_probabilities(policy: Network, observations: Array, masks: Array) -> Array:
    """`policy.log_policy`, for playing."""
    return policy.log_policy(observations, masks).cpu().numpy()


def draw(weights: Array, rng: np.random.Generator) -> Array:
    """An action for each row of `[n, actions]`, in proportion to its weight."""
    cumulative = np.ascontiguousarray(weights.T).cumsum(
        axis=0, dtype=np.float64
    )  # numpy is slow on short rows
    actions: Array = (cumulative <= rng.random(len(weights)) * cumulative[-1]).sum(axis=0)
    return actions
