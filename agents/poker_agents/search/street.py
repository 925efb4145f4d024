"""`SolvedStreet`: every hand's strategy and action values, from one decision to the end of its street."""

import threading
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from poker_agents.ranges import nearest
from poker_agents.solving.games import game_from
from poker_agents.solving.value_networks import ValueNetworks
from poker_engine.hand.line import betting_key
from poker_engine.hand.state import State
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.rules.records import Array
from poker_engine.solver.bet_tree import BetTree
from poker_engine.solver.boards import deck_of
from poker_engine.solver.cfr import Solver
from poker_engine.solver.gadget import Gadget
from poker_engine.solver.game import Game
from poker_engine.solver.leaves import LeafModel
from poker_engine.solver.passes import RESPOND, shares
from poker_engine.solver.showdowns import unblocked
from poker_engine.solver.tree import Decision, Limit, Menu, Players
from poker_engine.solver.walk import Task
from poker_engine.terms import STREETS, Action, Kind, Street

_FLOOR = 1e-4  # of the likeliest holding, so that every holding has a strategy
#: Of each holding, and of those that make the nearest bet in the tree, these shares are taken to make a
#: surprising bet whatever it is worth. The answer then also suits an opponent who does not bet well.
_ANY_BETS, _NEAREST_BETS = 0.01, 0.05
_HUGE, _BEST, _BEST_BETS = 20, 0.996, 0.1  # in pots; a quantile of the holdings; the share of those that bets
_RARE = 0.01  # a bet that less of the range makes has hardly been answered
_TREES_KEPT, _SMALL_TREE = 256, 500  # the second in nodes; the default trees take about 40 MB


class Method(NamedTuple):
    """How a street is solved."""

    menu: Menu
    iterations: int  #: at the most
    target: float  #: it stops at this exploitability, as a share of the pot
    values: LeafModel | None  #: at the end of the street, or None to solve to the end of the hand

    def limit(self, root: State) -> Limit | None:
        if self.values is None or root.street is Street.RIVER:
            return None
        return Limit(STREETS[root.street + 1], False, isinstance(self.values, ValueNetworks))


class Choice(NamedTuple):
    """The choice that a seat had, in place of the bet that led to a solve. Arrays are by holding."""

    seat: int
    declining: Array  #: the chips that it expected without that bet
    forced: Array  #: the share that makes the bet whatever it is worth


def nearest_menu(tree: BetTree, menu: Menu) -> Menu:
    """Of the raises on a policy's `menu`, those that are nearest to a tree's."""

    def narrowed(state: State) -> dict[int, Action]:
        offered = menu(state)
        raises = {index: action for index, action in offered.items() if index >= FIRST_RAISE}
        kept = {nearest(action, raises) for action in tree.raises_at(state)} if raises else set()
        return {index: action for index, action in offered.items() if index < FIRST_RAISE or index in kept}

    return narrowed


_games: LRUCache[Hashable, Game] = LRUCache(_TREES_KEPT)
_games_lock = threading.Lock()


def _game(root: State, weights: Array, method: Method) -> Game:
    """Lines repeat from hand to hand, so a tree of one street is kept for other boards and ranges."""
    limit = method.limit(root)
    with _games_lock:
        game = _games.get(key := (method.menu, limit, betting_key(root)))
    if game is None:
        game = game_from(root, weights, method.menu, limit, symmetric=not limit)
        if len(game.rounds) > 1 or game.rounds[0].num_rows > _SMALL_TREE:
            return game
        with _games_lock:
            _games[key] = game
    return game.with_cards(root.board, weights, symmetric=not limit)


class SolvedStreet:
    """A street from `root`, where two players are left and `ranges` is `[seats, holdings]`.

    Its methods take any later `state` of that street that is in its tree, and read no hidden card. Every
    holding has a strategy and values, even one that its range lacks. With a `choice` the solve is safe, as
    it limits what any holding of that seat gains. One without trusts the ranges.
    """

    def __init__(self, root: State, ranges: Array, method: Method, choice: Choice | None = None) -> None:
        self._method, self._deck = method, deck_of(root.config.variant)
        seats = self._seats = Players(root).seats
        self._at_root = ranges * self._deck.possible(root.board)
        weights = self._at_root[list(seats)]
        weights = np.maximum(weights / weights.max(axis=1, keepdims=True), _FLOOR)
        # Rounding hides the last bits, in which a network's answers for mirrored suits may differ.
        game = _game(root, weights.astype(np.float16).astype(np.float64), method)
        gadget = choice and Gadget(game, seats.index(choice.seat), choice.declining, choice.forced)
        solver = Solver(game, 1, method.values, gadget)
        for _ in solver.run(
            0 if gadget else method.target * root.pot, method.iterations, method.iterations, measured=False
        ):
            pass

        # Only the first round is kept, so that a solve takes little memory.
        average, leaves, at_root = solver.average, solver.leaves(), solver.ranges
        self._betting, self._places = game.rounds[0], [held.places for held in game.ranges]
        self._decisions = {decision.state.history: decision for decision in self._betting.decisions}
        self._sums = [average(player, game.root).copy() for player in (0, 1)]
        tasks = [Task(player, RESPOND, average, leaves=leaves) for player in (0, 1)]
        self._rows = [solver.walker.rows(task, at_root[1 - task.player])[:2] for task in tasks]
        #: With a `choice`, the share of each holding that makes the bet.
        self.entering = None if gadget is None else self._by_holding(gadget.player, gadget.chances)[0]

    def _by_holding(self, player: int, columns: Array) -> Array:
        places, by_holding = self._places[player], np.zeros((len(columns), len(self._deck.holdings)))
        by_holding[:, places] = columns[:, : len(places)]
        return by_holding

    def _decision(self, state: State) -> Decision:
        return self._decisions[state.history]

    def menu(self, state: State) -> dict[int, Action]:
        """The actions in the tree, by menu index, in the order of the columns of the other results."""
        return dict(self._decision(state).menu)

    def strategy(self, state: State) -> Array:
        """`[holding, action]`: each action's chance. A holding that the board blocks has zeros."""
        decision = self._decision(state)
        return self._by_holding(decision.player, shares(self._sums[decision.player][decision.edges])).T

    def ranges(self, state: State) -> Array:
        """`[seats, holdings]`: what the solve itself brings to a decision."""
        ranges, row = np.zeros((state.num_seats, len(self._deck.holdings))), self._decision(state).row
        for player, seat in enumerate(self._seats):
            reach = self._rows[1 - player][0][None, self._betting.reach_rows[player, row]]
            ranges[seat] = self._by_holding(player, reach)[0] if reach.any() else 1
        return ranges

    def _values(self, player: int, row: int, rows: slice) -> Array:
        """`[holding, row]`, for some rows at which the other's range is as it is at `row`."""
        reach, values = self._rows[player]
        facing = unblocked(
            self._deck, self._by_holding(1 - player, reach[None, self._betting.reach_rows[1 - player, row]])
        )
        chips: Array = self._by_holding(player, values[rows]) / np.where(facing > 0, facing, np.inf)
        return chips.T

    def action_values(self, state: State) -> Array:
        """`[holding, action]`: the chips that the seat to act wins in the hand, playing on at its best."""
        decision = self._decision(state)
        children = slice(decision.first_child, decision.first_child + len(decision.menu))
        return self._values(decision.player, decision.row, children)

    def _nearest(self, state: State, action: Action) -> int:
        menu = self.menu(state)
        return list(menu).index(nearest(action, menu))

    def after(
        self, state: State, action: Action, ranges: Array, own: bool = False
    ) -> tuple["SolvedStreet", Array]:
        """The solve that goes on after any legal action, and each holding's chance of taking that action.

        After a bet that the tree lacks, or that hardly any holding makes, that is a new and safe one. A rare
        bet of one's `own` is no surprise. Both players' `ranges` are those from before the action.
        """
        chances, held = self.strategy(state)[:, self._nearest(state, action)], ranges[state.to_act]
        expected = action in self.menu(state).values() and (own or held @ chances >= _RARE * held.sum())
        if expected or action.kind is not Kind.RAISE:
            return self, chances
        declining = self.action_values(state).max(axis=1)
        earlier = None if own else self._at_root[state.to_act]
        return solved_after_a_bet(state, action, ranges, self._method, declining, chances, earlier)

    def bet_values(self) -> Array:
        """`[holding]`: in a solve that came `after` a bet, the chips that the bettor wins by it."""
        return self._values(1, 0, slice(0, 1))[:, 0]


def solved_after_a_bet(
    state: State,
    bet: Action,
    ranges: Array,
    method: Method,
    declining: Array,
    nearest_chances: Array,
    earlier: Array | None = None,
) -> tuple[SolvedStreet, Array]:
    """`SolvedStreet.after` for a surprising bet, given the chips that each holding expected without it.

    The bettor may also hold its `earlier` range, from before the actions that this bet puts in doubt. A
    holding that `ranges` has too little of then gets a chance above 1.
    """
    # Trusting those shares gives chips away in proportion to the bet, so they shrink beyond the pot.
    trust = min(state.pot / (bet.amount - state.current_bet), 1)
    forced = trust * (_ANY_BETS + _NEAREST_BETS * nearest_chances)
    if trust < 1 / _HUGE:
        # Many answers to a huge bet are safe. Expecting the best hands picks one that calls no more than it
        # must. The game that is left is small, and errors in it are dear, so it gets more iterations.
        best = declining >= np.quantile(declining[ranges[state.to_act] > 0], _BEST)
        forced, method = forced + _BEST_BETS * best, method._replace(iterations=3 * method.iterations)
    held, growth = ranges[state.to_act], np.ones(len(forced))
    if earlier is not None:
        wider = np.maximum(held, earlier * held.sum() / earlier.sum())
        ranges, growth = ranges.copy(), np.divide(wider, held, out=growth, where=held > 0)
        ranges[state.to_act] = wider
    street = SolvedStreet(state.child(bet), ranges, method, Choice(state.to_act, declining, forced / growth))
    assert street.entering is not None
    return street, street.entering * growth
