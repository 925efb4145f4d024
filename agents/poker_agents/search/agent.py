"""`Search`: an agent that solves a street whenever two players are left, and otherwise plays a policy."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from poker_agents.adapter import adapt, agent_name
from poker_agents.menu_agent import RangePolicy
from poker_agents.names import AgentSpec, make_policy
from poker_agents.search.street import Method, nearest_menu
from poker_agents.search.tracker import Tracker
from poker_agents.solving.value_networks import ValueNetworks, ValuesSpec, value_model
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.bet_tree import ALL_IN, BetTree
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import STREETS, Street
from poker_engine.validation import choice, instance, ordered, real, whole

PREFLOP_TREE = BetTree(raises={"preflop": [[0.75], [1.5], [0.75, ALL_IN], [ALL_IN]]})
#: The later streets of these two count only where the solve goes to the end of the hand.
FLOP_TREE = BetTree({"flop": [0.33, 0.75], "turn": [0.75], "river": [0.75]}, {"flop": [0.75]}, cap=2)
TURN_TREE = BetTree(bets={"turn": [0.5, 1], "river": [0.75]}, raises={"turn": [0.75], "river": [1]}, cap=2)
#: A bet of five pots is all-in unless the stacks are deep. There a first shove is rare, and slow to converge.
RIVER_TREE = BetTree(bets=[0.33, 0.75, 2, 5], raises=[[0.75, ALL_IN], [1, ALL_IN], [ALL_IN]])
_MOST_ITERATIONS = 100_000  # a decision would take minutes
_TABLES_KEPT = 8


class Search(RangePolicy):
    """Solves each of `streets` whenever two players are left in the hand, and otherwise plays `policy`.

    - `policy`: it must state its probabilities, as the ranges are worked out from them.
    - `streets`: by default from the flop on, and preflop after a raise that the policy rarely makes. With
      other `values` than the shipped ones, the default is from the turn.
    - `values`: what the hands are worth where a street ends. `"trained"` is the shipped `ValueNetworks`, a
      path is your own, and a function is asked about `Leaves` before the deal. With None, every solve goes to
      the end of the hand, which is slow on the turn and far slower on the flop.
    - `STREET_tree`: the `BetTree` of that street. For each size, it takes the nearest on the policy's menu.
    - `target`: a solve stops once its exploitability is this share of the pot.
    - `STREET_iterations`: the most for one solve. The budget is not in time, so a seed repeats the play.
    - `seed`: drives `act`. A table supplies its own randomness.

    Value networks know only no-limit, so in limit it solves only the turn and the river, each whole.
    """

    stateless = False

    def __init__(
        self,
        policy: AgentSpec = "trained",
        streets: Sequence[str] | None = None,
        *,
        values: ValuesSpec | None = "trained",
        target: float = 0.007,
        preflop_iterations: int = 100,
        flop_iterations: int = 48,
        turn_iterations: int = 80,
        river_iterations: int = 200,
        preflop_tree: BetTree = PREFLOP_TREE,
        flop_tree: BetTree = FLOP_TREE,
        turn_tree: BetTree = TURN_TREE,
        river_tree: BetTree = RIVER_TREE,
        seed: int | None = None,
    ) -> None:
        super().__init__(seed)
        self.policy: Any = make_policy(policy)
        self.name = f"{agent_name(policy)}+search"
        adapter = adapt(self.policy, TableOptions())
        if not adapter.states_strategy:
            raise TypeError(
                f"search needs an agent with action_probabilities, and {agent_name(policy)} has none"
            )
        names = [street.name.lower() for street in STREETS]
        trees = preflop_tree, flop_tree, turn_tree, river_tree
        iterations = preflop_iterations, flop_iterations, turn_iterations, river_iterations
        shipped = isinstance(values, str) and values == "trained"
        usual = names[Street.FLOP if shipped else Street.TURN :]
        self.streets = tuple(ordered("streets", usual if streets is None else streets))
        for name in self.streets:
            choice("a street to search", name, *names)
        self._target = real("target", target, 0, 1)
        self._budgets: dict[Street, tuple[BetTree, int]] = {}
        for street, name, tree, most in zip(STREETS, names, trees, iterations, strict=True):
            instance(f"{name}_tree", tree, BetTree)
            tree.require_bets(street)
            self._budgets[street] = tree, whole(f"{name}_iterations", most, 1, _MOST_ITERATIONS)
        self._streets = {street for street, name in zip(STREETS, names, strict=True) if name in self.streets}
        #: The streets on which it may solve: `streets`, and any on which it answers only rare raises.
        self.solves = set(STREETS) if shipped and streets is None else self._streets
        if values is None and "preflop" in self.streets:
            raise ValueError("there are too many flops to solve, so searching preflop needs values")
        self._values = None if values is None else value_model("values", values)
        if isinstance(self._values, ValueNetworks):
            for street in self._streets:
                self._values.require(street)
        #: The policy's own menu, or None if it uses the table's.
        self.bet_sizes = adapter.own_sizes
        #: What the policy was trained for, as a tuple of `TrainedFor`.
        self.trained_for = adapter.trained_for
        if type(self) is Search:  # a subclass may have added a memory, so it must promise for itself
            self.stateless = adapter.stateless
        self.tracker = functools.lru_cache(_TABLES_KEPT)(self._new_tracker)

    def __fingerprint__(self) -> dict[str, object]:
        parts: dict[str, object] = {
            "policy": self.policy,
            "values": self._values,
            "streets": sorted(self.streets),
            "target": self._target,
        }
        for street, (tree, iterations) in self._budgets.items():
            if street in self.solves:
                name = street.name.lower()
                parts |= {f"{name}_tree": tree.as_dict(), f"{name}_iterations": iterations}
        return parts

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "tracker": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, tracker=functools.lru_cache(_TABLES_KEPT)(self._new_tracker))

    def check_table(self, options: TableOptions) -> None:
        """Refuse a game without a turn or a river, or with rake or prizes."""
        options.require_zero_sum(self.name)
        if len(options.config.rules.board_sizes) <= Street.RIVER:
            raise ValueError(
                f"{self.name} searches hold'em up to the river, which {options.variant} does not have"
            )
        adapt(self.policy, options).check_table()

    def _new_tracker(self, table: TableOptions) -> Tracker:
        policy, values, first = adapt(self.policy, table), self._values, Street.PREFLOP
        if isinstance(values, ValueNetworks) and table.variant != "no-limit":
            values, first = None, Street.TURN
        methods = {
            street: Method(nearest_menu(tree, policy.menu), iterations, self._target, values)
            for street, (tree, iterations) in self._budgets.items()
            if street >= first and street in self.solves
        }
        return Tracker(policy, methods, self._streets)

    def _strategy_at(self, state: State, table: TableOptions) -> Array:
        if not (tracker := self.tracker(table)).searches(state):
            return tracker.policy.strategy(state)
        street = tracker.solved(state)
        strategy = np.zeros((len(tracker.policy.holdings), tracker.policy.options.num_actions))
        strategy[:, list(street.menu(state))] = street.strategy(state)
        return strategy

    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        tracker = self.tracker(tables.options)
        searched = np.array([tracker.searches(tables.state(row)) for row in rows.tolist()], bool)
        probabilities = np.empty((len(rows), tables.options.num_actions))
        for some, ask in ((searched, super()._probabilities_at), (~searched, tracker.policy.probabilities)):
            if some.any():
                probabilities[some] = ask(tables, rows[some])
        return probabilities
