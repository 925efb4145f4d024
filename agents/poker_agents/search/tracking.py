"""A search's reasoning about one hand: both ranges through the streets, and the plan for each street."""

import threading
from collections.abc import Hashable, Mapping

import numpy as np

from poker_agents.adapter import Adapter, public_key
from poker_agents.ranges import Line, action_chances, closest, reach
from poker_agents.search.plan import Plan, nearest_menu
from poker_engine.hand.state import State
from poker_engine.rules.holdings import HOLE_PAIRS
from poker_engine.rules.records import Array
from poker_engine.solver.bet_tree import BetTree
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


class Tracker:
    """Works out a strategy from a line alone. It keeps its latest plans, but only to save time.

    `streets` are those to search, each with its tree and its number of iterations.
    """

    def __init__(self, policy: Adapter, streets: Mapping[Street, tuple[BetTree, int]]) -> None:
        self.policy, self._streets = policy, streets
        self._latest = _LatestPlans()

    def searches(self, state: State) -> bool:
        return state.street in self._streets and len(_players(state)) == 2

    def strategy(self, line: Line) -> Array:
        """`[holding, menu index]` for the seat to act at the end of the line."""
        if not self.searches(line.now):
            return self.policy.strategy(line.now)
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
        key = seat, public_key(root)
        plans = self._latest.plans
        plan = plans.pop(key, None)
        if plan is None:
            tree, iterations = self._streets[street]
            menu = nearest_menu(tree, self.policy.menu, self.policy.options.bet_sizes)
            plan = Plan(root, seat, *self._ranges(line.until(start), seat), menu, iterations)
        plans[key] = plan
        if len(plans) > _PLANS_KEPT:
            del plans[next(iter(plans))]
        return plan.following(line.states[start:-1], line.actions[start:])

    def _ranges(self, line: Line, seat: int) -> tuple[Array, Array]:
        """The range that `seat` really has at the end of the line, and the one that it gives its opponent."""
        other = sum(_players(line.now)) - seat

        def chances(state: State, action: Action) -> Array:
            """How likely each holding was to take one of the line's actions, as `seat` sees it."""
            guesses = []
            if self.searches(state):
                plan = self._plan(line.until(len(state.history)), seat)
                planned = dict(plan.choices(state.history).values())
                guesses.append(planned[closest(action, planned)])
            if state.to_act == other or not guesses:  # the opponent may play like either
                guesses.append(action_chances(self.policy, state, action))
            mean: Array = np.mean(guesses, axis=0) + _SURPRISE * (state.to_act == other)
            return mean

        # A hand that was set up with cards from outside a spot's range can leave nothing of that range.
        mine, theirs = (reach(self.policy, line, each, chances, never_empty=True) for each in (seat, other))
        dealt = reach(self.policy, Line([line.now], []), other, never_empty=True)
        return mine, (1 - _ANY_TWO) * theirs / theirs.sum() + _ANY_TWO * dealt / dealt.sum()
