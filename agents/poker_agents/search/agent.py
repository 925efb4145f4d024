"""`Search`: an agent that plays a policy until the turn or the river, and there solves the hand."""

import threading
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, agent_name, public_key
from poker_agents.menu_agent import MenuAgent, sample_rows
from poker_agents.names import AgentSpec, load
from poker_agents.pool import adapt
from poker_agents.protocol import SEATED_AT
from poker_agents.ranges import Line, action_chances, closest, reach
from poker_agents.search.plan import Plan, nearest_menu
from poker_engine.hand.state import State
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.records import Array
from poker_engine.rules.variants import VARIANTS
from poker_engine.solver.bet_tree import ALL_IN, BetTree
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import FIRST_ROW, Tables
from poker_engine.terms import Action, LegalActions, Street
from poker_engine.validation import choice, instance, ordered, seed_value, whole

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


class _Decision(MenuAgent):
    """One decision of a search. `MenuAgent.act` checks the views, and turns the choice into an action."""

    def __init__(self, tracker: Tracker, public: SimulationData, uniform: float) -> None:
        self._tracker, self._public, self._uniform = tracker, public, uniform

    def _own_table(self, public: SimulationData, bet_sizes: tuple[float, ...]) -> TableOptions:
        return self._tracker.policy.options

    def _choose(self, tables: Tables) -> int:
        tracker, seen = self._tracker, tables.state(0)
        if tracker.searches(seen) and (line := Line.of_view(self._public)):
            chances = tracker.strategy(line)[[tracker.policy.place_of(seen.hole(seen.to_act))]]
        else:
            chances = tracker.policy.probabilities(tables, FIRST_ROW)
        return int(sample_rows(chances, np.array([self._uniform]))[0])


@MenuAgent.register  # it keeps to a menu, which may be its policy's own
class Search:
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
        self.policy: Any = load(policy, None, Search)
        self.name = f"{agent_name(policy)}+search"
        adapter = adapt(self.policy, TableOptions())
        if not adapter.stated:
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
        self._rng = np.random.default_rng(None if seed is None else seed_value(seed))
        self._last_checked = TableOptions()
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
        """Refuse a game without a turn or a river.

        A view does not show a spot's ranges. When you call `act` yourself, it uses those of the table that
        was last given here. Play at a table does not depend on this.
        """
        if len(VARIANTS[options.variant].board_sizes) <= Street.RIVER:
            raise ValueError(
                f"{self.name} searches the turn and the river, which {options.variant} does not have"
            )
        adapt(self.policy, options).check_table()
        self._last_checked = options

    def _tracker(self, options: TableOptions) -> Tracker:
        if (tracker := self._trackers.get(options)) is None:
            if len(self._trackers) >= _TABLES_KEPT:
                self._trackers = {}
            tracker = self._trackers[options] = Tracker(adapt(self.policy, options), self._budgets)
        return tracker

    def _table_of(self, public: SimulationData, push_fold: bool) -> TableOptions:
        """The table that is asking, or was last checked, if this hand can be from there; else a plain one."""
        seen = {"num_players": public.num_players, "variant": public.variant, "bet_sizes": public.bet_sizes}
        table, deal = SEATED_AT.get() or self._last_checked, public.round_data
        board = table.spot.board if table.spot else ()
        if (
            all(getattr(table, name) == value for name, value in seen.items())
            and table.push_fold >= push_fold
            and table.config.first_street == deal.first_street
            and deal.community_cards[: len(board)] == board
        ):
            return table
        return TableOptions.from_keywords({**seen, "push_fold": push_fold})

    def range_probabilities(self, state: State, options: TableOptions) -> Array:
        """`[holding, menu index]` for the seat to act at such a table. No hidden card of `state` is read."""
        tracker = self._tracker(options)
        if tracker.searches(state) and (line := Line.of_state(state)):
            return tracker.strategy(line)
        return tracker.policy.strategy(state)

    def act(
        self, player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions
    ) -> Action:
        return self.act_drawing(player_data, simulation_data, legal_actions, self._rng.random())

    def act_drawing(
        self,
        player_data: PlayerData,
        simulation_data: SimulationData,
        legal_actions: LegalActions,
        uniform: float,
    ) -> Action:
        """`act`, with the random number given."""
        instance("simulation_data", simulation_data, SimulationData)
        instance("legal_actions", legal_actions, LegalActions)
        push_fold = not (legal_actions.can_check or legal_actions.can_call)
        tracker = self._tracker(self._table_of(simulation_data, push_fold))
        return _Decision(tracker, simulation_data, uniform).act(player_data, simulation_data, legal_actions)
