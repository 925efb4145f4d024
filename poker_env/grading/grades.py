"""`grade`: what each action is worth at one decision, by the solve that `Search` would make there."""

import functools
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from poker_agents.adapter import Adapter
from poker_agents.loading import AgentSpec, make_agent, seat
from poker_agents.names import BUILT_IN_AGENTS
from poker_agents.ranges import Line, table_menu
from poker_agents.search.agent import FLOP_TREE, PREFLOP_TREE, RIVER_TREE, TURN_TREE
from poker_agents.search.street import Method, SolvedStreet
from poker_agents.search.tracker import Tracker
from poker_agents.solving.games import players_ranges
from poker_agents.solving.solution import Solution
from poker_agents.solving.value_networks import value_model
from poker_engine.hand.state import State, legal_actions, refusal
from poker_engine.rules.records import Array
from poker_engine.solver.bet_tree import BetTree
from poker_engine.solver.boards import deck_of
from poker_engine.solver.tree import Players, live_seats
from poker_engine.tables.options import TableOptions
from poker_engine.terms import DEFAULT_BET_SIZES, STREETS, Action, Kind, Street
from poker_engine.validation import instance, ordered
from poker_env.evaluation.spots import ranges_after
from poker_env.evaluation.strategy import solved_table
from poker_env.solving.solve import solve

_TREES = PREFLOP_TREE, FLOP_TREE, TURN_TREE, RIVER_TREE
_ITERATIONS, _TO_THE_END = (100, 48, 48), 200  # with the value networks, by street; and without them
_TARGET = 0.002  # of the pot
_SMALL_GAME_TARGET = 1e-4  # antes a hand


class NotGraded(ValueError):
    """A decision that the solver cannot price, such as one with three players in the hand."""


class Prices(NamedTuple):
    """One decision, for every holding. Values are in big blinds."""

    actions: list[Action]
    chances: Array  #: `[holdings, actions]`
    values: Array  #: `[holdings, actions]`
    value_of: Callable[[Action], Array]  #: `[holdings]`, for a raise that is not among `actions`


@dataclass(frozen=True, eq=False)
class Grade:
    """What the actions of one decision are worth to the seat to act, with its own cards.

    Values are the big blinds that it wins in the whole hand, or antes in Kuhn and Leduc, if it plays on at
    its best against an equilibrium. So a fold is worth minus what it has put in.
    """

    actions: list[Action]  #: those of the tree
    chances: Array  #: how often the equilibrium takes each
    values: Array  #: what each is worth
    _state: State = field(repr=False)
    _value_of: Callable[[Action], float] = field(repr=False)

    @classmethod
    def of(cls, state: State, prices: Prices) -> "Grade":
        hole = state.hole(state.to_act)
        place = deck_of(state.config.variant).places[hole[0], hole[-1]]
        rows = prices.chances[place].copy(), prices.values[place].copy()
        return cls(list(prices.actions), *rows, state.copy(), lambda bet: float(prices.value_of(bet)[place]))

    @property
    def best(self) -> Action:
        """The action that is worth the most."""
        return self.actions[int(self.values.argmax())]

    def value(self, action: Action) -> float:
        """What any legal action is worth. An amount that the tree lacks takes another solve."""
        instance("action", action, Action)
        state = self._state
        if action in self.actions:
            return float(self.values[self.actions.index(action)])
        if not (legal := legal_actions(state)).allows(action):
            raise refusal(action, state.to_act, legal)
        if action.kind is Kind.FOLD:
            return -state.committed[state.to_act] / state.config.big_blind
        return self._value_of(action)

    def cost(self, action: Action) -> float:
        """What any legal action gives up beside the best one, in big blinds. It is never negative."""
        return max(float(self.values.max()) - self.value(action), 0.0)


@functools.cache
def equilibrium(variant: str) -> Solution:
    """Of Kuhn or Leduc."""
    solution = solve(variant=variant, target=_SMALL_GAME_TARGET, threads=1)
    if solution.interrupted:
        raise KeyboardInterrupt
    return solution


def graded_streets(table: TableOptions) -> tuple[Street, ...]:
    """The value networks know only no-limit with no rake. Elsewhere a solve has to reach the hand's end."""
    rules = table.config.rules
    streets = STREETS[table.config.first_street : 1 if table.push_fold else len(rules.board_sizes)]
    if table.rake and not table.push_fold:
        return (Street.RIVER,) * (Street.RIVER in streets)
    if rules.fixed_limit and rules.hole_cards == 2:
        return tuple(street for street in streets[-2:] if street is not Street.PREFLOP)
    return tuple(streets)


class Grader:
    """Prices the decisions at one kind of table, and keeps its latest solves. Threads may share it.

    A street is solved from its start, with the ranges that `policy` brings there.
    """

    def __init__(
        self, table: TableOptions, policy: AgentSpec = "trained", tree: BetTree | None = None
    ) -> None:
        self.table, self.streets, self._spec, self._tree = table, graded_streets(table), policy, tree
        self._is_solved_whole = table.config.rules.hole_cards == 1
        self._tracker = functools.cache(lambda street: Tracker(self.policy, {street: self.method(street)}))

    @functools.cached_property
    def policy(self) -> Adapter:
        """In Kuhn and Leduc, an equilibrium."""
        if self._is_solved_whole:
            return seat(equilibrium(self.table.variant), self.table)
        try:
            policy = seat(self._spec, self.table)
        except ValueError as error:
            raise NotGraded(f"a grade takes its ranges from a policy, and {error}") from error
        if not policy.states_strategy:
            raise TypeError(f"the policy of a grade needs action_probabilities, and {policy.name} has none")
        return policy

    def method(self, street: Street) -> Method:
        """How a street is solved."""
        table = self.table
        if table.push_fold or table.config.rules.fixed_limit:
            return Method(table_menu(table), _TO_THE_END, _TARGET, None)
        menu = (self._tree or _TREES[street]).menu
        if street is Street.RIVER:
            return Method(menu, _TO_THE_END, _TARGET, None)
        return Method(menu, _ITERATIONS[street], _TARGET, value_model("values", "trained"))

    def check(self, state: State) -> None:
        """Raise unless this decision can be graded."""
        if state.to_act < 0:
            raise ValueError("the hand is over, so there is no decision to grade")
        if len(live_seats(state)) > 2:
            raise NotGraded("three or more players are in the hand")
        if state.street not in self.streets:
            game = "a raked table" if self.table.rake else self.table.variant
            raise NotGraded(f"no value network knows the {state.street.name.lower()} round of {game}")

    def prices(self, state: State, ranges: Any = None, seat: int | None = None) -> Prices:
        """No hole card is read. The solve starts at `state` with `ranges`, or else is that of `seat`."""
        self.check(state)
        if ranges is not None:
            by_seat = np.zeros((state.num_seats, len(deck_of(self.table.variant).holdings)))
            by_seat[list(Players(state).seats)] = players_ranges(state, ranges)
            if not (by_seat * deck_of(self.table.variant).possible(state.board)).any(axis=1).sum() == 2:
                raise ValueError("each of the two players' ranges needs a hand that the board leaves")
            return _priced(SolvedStreet(state, by_seat, self.method(state.street)), state)
        if self._is_solved_whole:
            node = equilibrium(self.table.variant).at([each.action for each in state.history], state.board)
            return Prices(list(node.actions), node.strategy, node.action_values, _no_other_raise)
        tracker = self._tracker(state.street)
        if not tracker.searches(state):  # the policy is a solution, which would play its own strategy
            return _priced(SolvedStreet(state, tracker.ranges(state), self.method(state.street)), state)
        return _priced(tracker.solved(state, seat), state)

    def ranges(self, line: Line, seat: int) -> Array:
        """`[seats, holdings]`: what the two players bring to the start of a street, as `seat` solves it."""
        if self._is_solved_whole:
            return ranges_after(self.policy, line)
        return self._tracker(line.now.street).ranges(line.now, seat)

    def grade(self, state: State, ranges: Any = None) -> Grade:
        return Grade.of(state, self.prices(state, ranges))


def _no_other_raise(action: Action) -> Array:
    raise ValueError(f"this table does not offer to {action}")


@cached(LRUCache(64), lambda street, state, bet: (street, state.history, bet), threading.Lock())
def _bet_values(street: SolvedStreet, state: State, bet: Action) -> Array:
    """Against the very range that the tree's own actions are valued against, so that the two compare."""
    return street.after(state, bet, street.ranges(state))[0].bet_values()


def _priced(street: SolvedStreet, state: State) -> Prices:
    big_blind, state = state.config.big_blind, state.copy()

    def value_of(action: Action) -> Array:
        if action.kind is not Kind.RAISE:  # a call at a push/fold table
            return _no_other_raise(action)
        values: Array = _bet_values(street, state, action) / big_blind
        return values

    values = street.action_values(state) / big_blind
    return Prices(list(street.menu(state).values()), street.strategy(state), values, value_of)


_built_in_grader = functools.lru_cache(maxsize=16)(Grader)
_plain_table = functools.lru_cache(maxsize=64)(TableOptions)


def table_of(state: State, options: Mapping[str, Any]) -> TableOptions:
    """A table for hands like this one, at any stakes."""
    if others := options.keys() - {"bet_sizes", "push_fold"}:
        raise TypeError(f"a state brings its own table, so {min(others)} does not apply")
    sizes = tuple(ordered("bet_sizes", options.get("bet_sizes", DEFAULT_BET_SIZES)))
    known = {name: getattr(state.config, name) for name in ("variant", "spot", "rake", "rake_cap")}
    return _plain_table(state.num_seats, bet_sizes=sizes, push_fold=options.get("push_fold", False), **known)


def grader_for(
    state: State, policy: AgentSpec = "trained", tree: BetTree | None = None, options: Mapping[str, Any] = {}
) -> Grader:
    """Those of built-in policies are kept, with their solves."""
    if tree is not None:
        instance("tree", tree, BetTree)
    if isinstance(policy, str) and policy in BUILT_IN_AGENTS:
        return _built_in_grader(table_of(state, options), policy, tree)
    agent = make_agent(policy)
    return Grader(
        TableOptions(**own) if (own := solved_table(agent)) else table_of(state, options), agent, tree
    )


def grade(
    state: State,
    *,
    ranges: Any = None,
    tree: BetTree | None = None,
    policy: AgentSpec = "trained",
    **options: Any,
) -> Grade:
    """Price the decision of the seat to act, with two players left. Only its cards and the board are read.

    - `policy`: both players are taken to have played the earlier streets as it does. Kuhn and Leduc are
      solved whole instead.
    - `ranges`: `[seats, 1326]`, what each seat holds at this very decision, in place of that.
    - `tree`: the bets that are solved. By default, those of `Search`.
    - `push_fold`, and `bet_sizes` for a policy with no menu of its own: the table options that a state lacks.

    It raises `NotGraded` with three or more players in the hand, before the turn in limit hold'em, before
    the flop in flop hold'em, and before the river with rake.

    >>> import poker_engine as pe
    >>> table = pe.TableOptions(variant="kuhn")
    >>> hand = table.new_hand(0, pe.make_deck(["Ks", "Js"], variant="kuhn"))
    >>> facing_a_bet = hand.child(pe.menu(hand)[2])
    >>> round(grade(facing_a_bet).cost(pe.Action(pe.Kind.FOLD)), 2)
    3.0
    """
    instance("state", state, State)
    return grader_for(state, policy, tree, options).grade(state, ranges)
