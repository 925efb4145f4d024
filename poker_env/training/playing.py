"""The tables that the learners play at, and their decisions in the form that the learners take."""

from collections.abc import Sequence
from dataclasses import replace
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
import torch

from poker_engine import Hands, TableOptions, Tokens
from poker_engine.tables.hands import tables_of
from poker_env import BatchEnv
from poker_env.training.drawn_tables import drawn_table
from poker_env.training.learner import Setup
from poker_env.training.networks import Array, Network

_FEWEST_TOKENS = Tokens(1)  # the cheapest observation that has the pot and the stacks
_DRAWN_ENVS, _DRAWN_FOR = 16, 512  # kinds of table at a time, and the steps that each is played for
_POT, _STACK = map(Tokens.figures.index, ("pot", "stack"))


class Decisions(NamedTuple):
    """One decision a row. Amounts are in the unit of the rewards."""

    observations: Array  # float32 `[n, width]`
    masks: Array  # bool `[n, actions]`
    seats: Array
    # The pot plus one big blind. Values are learned in this unit, so that small pots get as much care as
    # large ones. Scaling all the actions of one decision alike does not move the equilibrium.
    pots: Array
    invested: Array  # what the seat has already put in


def decisions_in(setup: Setup, hands: Hands) -> Decisions:
    """The decision that each of some unfinished hands waits for, in new arrays."""
    rows, tokens = np.arange(len(hands)), hands.observation(_FEWEST_TOKENS)
    figures, stacks = tokens["figures"], tokens["stacks"][rows, tokens["position"][:, 0]]
    observations, masks = setup.inputs.rows_at(tables_of(hands), rows), hands.action_mask().view(bool)
    return Decisions(observations, masks, hands.seat, figures[:, _POT] + 1, stacks - figures[:, _STACK])


def _joined(arrays: Sequence[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _table_groups(setup: Setup, tables: int, rng: np.random.Generator) -> list[tuple[int, TableOptions]]:
    """How many of these tables have which options. Drawn evenly from a wide range, short stacks are rare."""
    options = setup.options
    if setup.config.draw_tables:
        parts = np.array_split(np.arange(tables), min(_DRAWN_ENVS, tables))
        return [(len(part), drawn_table(options, rng)) for part in parts]
    if options.stack_range is None:
        return [(tables, options)]
    short, (low, high) = round(setup.config.short_share * tables), options.stack_range
    groups = [(tables - short, options), (short, replace(options, stack_range=(low, isqrt(low * high))))]
    return [(count, table) for count, table in groups if count]


class TrainingBatch:
    """Tables that are stepped as one, though they may be several `BatchEnv`s with different options.

    All-ins pay their expected value, which takes that luck out of the rewards.
    """

    def __init__(self, setup: Setup, tables: int) -> None:
        self.setup, self.rng, self.rows = setup, setup.rng.spawn(1)[0], np.arange(tables)
        self.envs = [
            self._new_env(count, options) for count, options in _table_groups(setup, tables, self.rng)
        ]
        ends = np.cumsum([env.num_tables for env in self.envs]).tolist()
        self._parts = list(map(slice, [0, *ends], ends))
        self._steps = self._redraws = 0

    def _new_env(self, count: int, options: TableOptions) -> BatchEnv:
        seed, keywords = int(self.rng.integers(2**63)), options.as_dict()
        env = BatchEnv(count, seed=seed, threads=1, all_in_ev=True, observation=_FEWEST_TOKENS, **keywords)
        env.reset()
        if self.setup.opponent is not None:  # so that it refuses the table before a run writes anything
            self._opponent_actions(env)
        return env

    def redraw(self) -> list[slice]:
        """With `draw_tables`, replace the envs that are due. Returns the rows whose hands were dropped."""
        dropped = []
        while self.setup.config.draw_tables and self._redraws < self._steps * len(self.envs) // _DRAWN_FOR:
            number, self._redraws = self._redraws % len(self.envs), self._redraws + 1
            table = drawn_table(self.setup.options, self.rng)
            self.envs[number] = self._new_env(self.envs[number].num_tables, table)
            dropped.append(self._parts[number])
        return dropped

    def hands(self) -> list[Hands]:
        """Copies of the hands of each env."""
        return [env.hands() for env in self.envs]

    def decisions(self, hands: list[Hands]) -> Decisions:
        """The decision that each table waits for, given `hands()`."""
        return Decisions(*map(_joined, zip(*(decisions_in(self.setup, some) for some in hands), strict=True)))

    def _opponent_actions(self, env: BatchEnv) -> Array:
        # Seat 0's answer is thrown away, so the cheapest bot gives it.
        lineup: list[Any] = ["call", *[self.setup.opponent] * (env.num_players - 1)]
        actions: Array = env.actions(lineup)
        return actions

    def opponent_actions(self) -> Array:
        """What the run's opponent would play, at the tables where a seat other than 0 is to act."""
        return _joined([self._opponent_actions(env) for env in self.envs])

    def step(self, actions: Array) -> tuple[Array, Array]:
        """Play an action at every table. Returns the rewards `[n, seats]`, and which hands ended."""
        rewards = np.zeros((len(actions), self.setup.options.num_players), np.float32)
        done = np.empty(len(actions), bool)
        for env, part in zip(self.envs, self._parts, strict=True):
            step = env.step(actions[part])
            rewards[part, : env.num_players], done[part] = step.rewards, step.done
        self._steps += 1
        return rewards, done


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
