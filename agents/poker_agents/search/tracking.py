"""A search's reasoning about one hand: both ranges through the streets, and the plan for each street."""

import threading
from collections.abc import Hashable, Mapping

import numpy as np

from poker_agents.search.asking import Asker
from poker_agents.search.line import Line
from poker_agents.search.plan import Plan
from poker_agents.search.sizes import Sizes
from poker_engine.hand.state import State
from poker_engine.rules.holdings import HOLE_PAIRS
from poker_engine.rules.records import Array
from poker_engine.terms import Action, Street

# The opponent need not play as the policy would. So no action rules a holding out, and a share of its
# range is any two cards: a plan has no good answer to a holding that it thinks impossible.
_SURPRISE, _ANY_TWO = 0.02, 0.1
_PLANS_KEPT = 8


class _LatestPlans(threading.local):
    """Each thread follows its own hand, so each has its own, with the latest used last."""

    def __init__(self) -> None:
        self.plans: dict[Hashable, Plan] = {}


def _players(state: State) -> list[int]:
    return np.flatnonzero(~np.logical_or(state.folded, state.out)).tolist()


def _distance(one: Action, other: Action) -> tuple[int, int]:
    return abs(one.kind - other.kind), abs(one.amount - other.amount)


class Tracker:
    """Works out a strategy from a line alone. It keeps its latest plans, but only to save time.

    `iterations` has the streets to search, each with its budget.
    """

    def __init__(self, policy: Asker, iterations: Mapping[Street, int]) -> None:
        self.policy, self._iterations = policy, iterations
        self._latest = _LatestPlans()

    def searches(self, state: State) -> bool:
        return state.street in self._iterations and len(_players(state)) == 2

    def strategy(self, line: Line) -> Array:
        """`[holding, menu index]` for the seat to act at the end of the line."""
        if not self.searches(line.now):
            return self.policy.probabilities(line.now)
        strategy = np.zeros((len(HOLE_PAIRS), self.policy.options.num_actions))
        for index, (_, chances) in self._plan(line, line.now.to_act).choices(line.now.history).items():
            strategy[:, index] = chances
        return strategy

    def _plan(self, line: Line, seat: int) -> Plan:
        """The plan of `seat` that holds the end of the line."""
        street = line.now.street
        start = next(
            i for i, state in enumerate(line.states) if state.street is street and self.searches(state)
        )
        root = line.states[start]
        key = seat, root.config, root.button, *map(tuple, (root.starting_stacks, root.board)), root.history
        plans = self._latest.plans
        plan = plans.pop(key, None)
        if plan is None:
            sizes = Sizes(self.policy.menu, self.policy.options.bet_sizes, street)
            plan = Plan(root, seat, *self._ranges(line.until(start), seat), sizes, self._iterations[street])
        plans[key] = plan
        if len(plans) > _PLANS_KEPT:
            del plans[next(iter(plans))]
        return plan.following(line.states[start:-1], line.actions[start:])

    def _ranges(self, line: Line, seat: int) -> tuple[Array, Array]:
        """The range that `seat` really has at the end of the line, and the one that it gives its opponent."""
        other = sum(_players(line.now)) - seat
        possible = ~np.isin(HOLE_PAIRS, line.now.board).any(axis=1)
        starts = (self.policy.starting_range(line.states[0], each) * possible for each in (seat, other))
        # A hand that was set up with cards from outside a spot's range can leave nothing of that range.
        mine, theirs = (start if start.any() else possible.astype(float) for start in starts)
        dealt = theirs / theirs.sum()
        for count, state in enumerate(line.states[:-1]):
            if state.to_act == other:
                theirs = theirs * (self._chances(line, count, seat) + _SURPRISE)
            elif state.to_act == seat and (narrower := mine * self._chances(line, count, seat)).any():
                mine = narrower / narrower.max()
        return mine, (1 - _ANY_TWO) * theirs / theirs.sum() + _ANY_TWO * dealt

    def _chances(self, line: Line, count: int, seat: int) -> Array:
        """How likely each holding was to take one of the line's actions, as `seat` sees it."""
        state, action = line.states[count], line.actions[count]
        guesses = []
        if self.searches(state):
            choices = self._plan(line.until(count), seat).choices(state.history)
            guesses.append(min(choices.values(), key=lambda choice: _distance(choice[0], action))[1])
        if state.to_act != seat or not guesses:  # the opponent may play like the plan, or like the policy
            guesses.append(self.policy.probabilities(state)[:, self.policy.nearest(state, action)])
        chances: Array = np.mean(guesses, axis=0)
        return chances
