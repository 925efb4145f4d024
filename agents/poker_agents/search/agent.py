"""`Search`: an agent that plays a policy until the turn or the river, and there solves the hand."""

import threading
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, adapt, agent_name
from poker_agents.menu_agent import RangePolicy
from poker_agents.names import AgentSpec, make_policy
from poker_agents.ranges import Line, action_chances, nearest, reach
from poker_agents.search.plan import Plan, nearest_menu
from poker_engine.hand.line import public_key
from poker_engine.hand.state import State
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.records import Array
from poker_engine.rules.variants import VARIANTS
from poker_engine.solver.bet_tree import ALL_IN, BetTree
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action, Street
from poker_engine.validation import choice, instance, ordered, whole

TURN_TREE = BetTree(
    bets={"turn": [0.5, 1], "river": [0.75]}, raises={"turn": [[1], [ALL_IN]], "river": [1]}, cap={"river": 2}
)
RIVER_TREE = BetTree(
    bets=[0.33, 0.5, 0.75, 1, 1.5, 2, ALL_IN], raises=[[0.5, 1, ALL_IN], [1, ALL_IN], [ALL_IN]]
)
# The opponent need not play as the policy would. So no action rules a holding out, and a share of its
# range is any two cards: a plan has no good answer to a holding that it thinks impossible.
_SURPRISE, _ANY_TWO = 0.02, 0.1
_PLANS_KEPT = _TABLES_KEPT = 8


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
                choices = plan.choices(state.history)
                guesses.append(choices[nearest(action, {i: each for i, (each, _) in choices.items()})][1])
            if state.to_act == other or not guesses:  # the opponent may play like either
                guesses.append(action_chances(self.policy, state, action))
            mean: Array = np.mean(guesses, axis=0) + _SURPRISE * (state.to_act == other)
            return mean

        # A hand that was set up with cards from outside a spot's range can leave nothing of that range.
        mine, theirs = (reach(self.policy, line, each, chances, never_empty=True) for each in (seat, other))
        dealt = reach(self.policy, Line([line.now], []), other, never_empty=True)
        return mine, (1 - _ANY_TWO) * theirs / theirs.sum() + _ANY_TWO * dealt / dealt.sum()


class Search(RangePolicy):
    """Solves each of `streets` whenever two players are left in the hand, and otherwise plays `policy`.

    The policy must state its probabilities, as both ranges are worked out from them. The budget is in
    iterations of CFR for each solve, not in time, so a seed repeats the play. `seed` drives `act`; a table
    supplies its own randomness.

    `turn_tree` is what it solves on the turn, with the river as seen from there, and `river_tree` what it
    solves on the river. For each of their sizes it takes the nearest on the policy's menu.
    """

    stateless = False

    def __init__(
        self,
        policy: AgentSpec = "trained",
        streets: Sequence[str] = ("turn", "river"),
        *,
        river_iterations: int = 200,
        turn_iterations: int = 50,
        seed: int | None = None,
        turn_tree: BetTree = TURN_TREE,
        river_tree: BetTree = RIVER_TREE,
    ) -> None:
        super().__init__(seed)
        self.policy: Any = make_policy(policy)
        self.name = f"{agent_name(policy)}+search"
        adapter = adapt(self.policy, TableOptions())
        if not adapter.states_strategy:
            raise TypeError(
                f"search needs an agent with action_probabilities, and {agent_name(policy)} has none"
            )
        budgets = {
            "turn": (turn_tree, whole("turn_iterations", turn_iterations, 1)),
            "river": (river_tree, whole("river_iterations", river_iterations, 1)),
        }
        for street, (tree, _) in budgets.items():
            instance(f"{street}_tree", tree, BetTree)
            tree.require_bets(Street[street.upper()])
        self.streets = tuple(ordered("streets", streets))
        for street in self.streets:
            choice("a street to search", street, *budgets)
        #: The policy's own menu, or None if it uses the table's.
        self.bet_sizes = adapter.own_sizes
        #: What the policy was trained for, as a tuple of `TrainedFor`.
        self.trained_for = adapter.trained_for
        if type(self) is Search:  # a subclass may have added a memory, so it must promise for itself
            self.stateless = adapter.stateless
        self._budgets = {Street[street.upper()]: budgets[street] for street in self.streets}
        self._trackers: dict[TableOptions, Tracker] = {}

    def __fingerprint__(self) -> dict[str, object]:
        parts: dict[str, object] = {"policy": self.policy}
        for street, (tree, iterations) in self._budgets.items():
            name = street.name.lower()
            parts |= {f"{name}_tree": tree.as_dict(), f"{name}_iterations": iterations}
        return parts

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_trackers": {}}

    def check_table(self, options: TableOptions) -> None:
        """Refuse a game without a turn or a river."""
        options.require_zero_sum(self.name)
        if len(VARIANTS[options.variant].board_sizes) <= Street.RIVER:
            raise ValueError(
                f"{self.name} searches the turn and the river, which {options.variant} does not have"
            )
        adapt(self.policy, options).check_table()

    def _tracker(self, options: TableOptions) -> Tracker:
        if (tracker := self._trackers.get(options)) is None:
            if len(self._trackers) >= _TABLES_KEPT:
                self._trackers = {}
            tracker = self._trackers[options] = Tracker(adapt(self.policy, options), self._budgets)
        return tracker

    def _strategy_at(self, state: State, table: TableOptions) -> Array:
        tracker = self._tracker(table)
        return tracker.strategy(Line.of(state)) if tracker.searches(state) else tracker.policy.strategy(state)

    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        tracker = self._tracker(tables.options)
        if any(map(tracker.searches, map(tables.state, rows.tolist()))):
            return super()._probabilities_at(tables, rows)
        return tracker.policy.probabilities(tables, rows)
