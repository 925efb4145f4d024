"""`Game`: a betting tree, the boards that it is played on and two ranges, if they will fit in memory."""

import copy
import random
from collections.abc import Sequence
from itertools import pairwise
from math import comb, inf
from typing import NamedTuple

import numpy as np

from poker_engine.hand.state import State
from poker_engine.memory import TooLargeError, free_memory, require_memory
from poker_engine.rules.records import Array
from poker_engine.solver.all_ins import all_in_values
from poker_engine.solver.boards import Board, Range, deck_of
from poker_engine.solver.lanes import PACKED
from poker_engine.solver.showdowns import unblocked
from poker_engine.solver.tree import (
    ALL_LOCKED,
    Decision,
    Limit,
    Menu,
    Payoffs,
    Players,
    Round,
    board_sizes,
    build_tree,
)
from poker_engine.terms import STREETS

_WALK_BYTES = 24  # for an action and a holding on one board: reach, value and strategy in double precision
_LEAF_BYTES = 2 * 8 * 8  # for a holding at a leaf: both players, in the arrays that a depth limit works with
_MOSTLY_BLOCKED = 1e-3  # if fewer of the pairs of holdings can be dealt, single precision loses them
_SAMPLE = 60
_SURE_TO_BE_QUICK = 10_000  # actions
_SURE_TO_FIT = 1 << 26  # bytes
_BYTES_A_STATE = 1800
_LONGEST_LINE = 1000  # actions
_BEYOND_COUNTING = 1e15  # decisions


def estimate_tree(root: State, menu: Menu, rounds: int) -> tuple[list[float], list[float]]:
    """About how many decisions and actions each round has on one board.

    It goes down the tree a level at a time, and lets a sample of each level stand for the whole. The count
    stops at `_BEYOND_COUNTING`.
    """
    decisions, actions = [0.0] * rounds, [0.0] * rounds
    level, stands_for, generator = [root], 1.0, random.Random(0)
    for _ in range(_LONGEST_LINE):
        children = []
        for state in level:
            offered = menu(state).values()
            decisions[state.street - root.street] += stands_for
            actions[state.street - root.street] += stands_for * len(offered)
            children += [
                child
                for child in map(state.child, offered)
                if child.to_act >= 0 and child.street - root.street < rounds
            ]
        level = generator.sample(children, min(len(children), _SAMPLE))
        stands_for *= len(children) / max(len(level), 1)
        if not level or sum(decisions) > _BEYOND_COUNTING:
            return decisions, actions
    raise TooLargeError(
        f"the betting can go on for over {_LONGEST_LINE:,} actions: use larger bet sizes or a smaller stack"
    )


class Budget:
    """Watches a tree grow, and stops it as soon as it is clear that it will not fit.

    In each round there are `boards` boards, and an action takes `costs` bytes for all of them together.
    """

    def __init__(self, root: State, menu: Menu, boards: Sequence[int], costs: Sequence[int]) -> None:
        self._root, self._menu, self._boards = root, menu, boards
        self._costs = [cost + _BYTES_A_STATE for cost in costs]
        self._actions = self._used = 0
        self._limit: float | None = None

    def __call__(self, depth: int, actions: int) -> None:
        self._actions += actions
        self._used += actions * self._costs[depth]
        if self._limit is None:
            if self._actions > _SURE_TO_BE_QUICK or self._used > _SURE_TO_FIT:
                self._check()
        elif self._used > self._limit:  # the estimate was too low
            self._check()

    def _check(self) -> None:
        decisions, actions = estimate_tree(self._root, self._menu, len(self._costs))
        nodes = sum(count * boards for count, boards in zip(decisions, self._boards, strict=True))
        bytes_by_round = [count * cost for count, cost in zip(actions, self._costs, strict=True)]
        size = f"{'over' if sum(decisions) > _BEYOND_COUNTING else 'about'} {float(f'{nodes:.2g}'):,.0f}"
        try:
            require_memory(max(sum(bytes_by_round), self._used), f"a tree of {size} decisions")
        except TooLargeError as error:
            street = STREETS[self._root.street + int(np.argmax(bytes_by_round))].name.lower()
            raise TooLargeError(
                f"{error}. Most of it is the {street}: use fewer bet sizes or raises there, with a BetTree "
                "(--bets, --raises, --cap), or a smaller stack or narrower ranges"
            ) from None
        self._limit = free_memory() or inf


class Locks(NamedTuple):
    """The locks of one round on one board."""

    nodes: Array  #: the round's, with `locked` filled in
    free: list[Array]  #: the rows of `Betting.free`, after a first that is not used


class Game:
    """The rest of a heads-up hand from `root`, whose hidden cards are ignored. Player 0 is the seat to act.

    `weights` has each player's range over `all_holdings`, or is None for any holding. A game is `symmetric`
    if both players treat the suits alike wherever the ranges and the board do. It is refused if it will not
    fit in memory, and with `solving` that includes a strategy for every board. Its betting stops at the
    `limit`.
    """

    def __init__(
        self,
        root: State,
        weights: Array | None,
        menu: Menu,
        *,
        symmetric: bool = True,
        solving: bool = True,
        limit: Limit | None = None,
    ) -> None:
        self.deck, self.players, self.limit = deck_of(root.config.variant), Players(root), limit
        #: The hand where the game starts. Its board is not that of a copy `with_cards`.
        self.state = root
        self._sizes = sizes = board_sizes(root)
        depth = len(sizes) if limit is None else limit.street - root.street
        # Other games deal their boards only once they are known to need them.
        deals = sizes[-1] - sizes[0] < 5 and not (limit and depth == 1 and not limit.deal)
        self._set_cards(root.board, weights, symmetric)
        counts = [1]
        for shown, more in pairwise(sizes):
            counts.append(counts[-1] * comb(len(self.deck.cards) - shown, more - shown))
        self._deal(len(sizes) if deals else 1)
        distinct = list(map(len, self.boards)) if deals else counts
        budget = Budget(root, menu, counts[:depth], self._costs(distinct, depth, solving))
        self.rounds: list[Round] = build_tree(root, menu, budget, limit)
        #: The decision nodes of the public tree, on every board that can come.
        self.num_decisions = sum(
            len(each.decisions) * count for each, count in zip(self.rounds, counts, strict=False)
        )
        self._deal(len(self.rounds))
        totals = set().union(*(each.totals for each in self.rounds))
        #: What the two players win together, such as dead money, or None if rake makes that vary.
        self.total = totals.pop() if len(totals) == 1 else None

    def _set_cards(self, board: Sequence[int], weights: Array | None, symmetric: bool) -> None:
        weights = (np.ones((2, 1)) if weights is None else weights) * self.deck.possible(board)
        if not weights.any(axis=1).all():
            raise ValueError("a range has no holding that the board leaves possible")
        #: `[player, holding]`, scaled so that each player's largest is 1.
        self.weights = weights = weights / weights.max(axis=1, keepdims=True)
        self.ranges = [Range(self.deck, row) for row in weights]
        #: The weight of all deals together, which turns summed values into chips a hand.
        self.total_weight = float(weights[0] @ unblocked(self.deck, weights[1]))
        if not self.total_weight > 0:
            raise ValueError("the two ranges cannot be dealt together: every pair of holdings shares a card")
        #: The type of the numbers that a solver works in.
        self.precision: type = np.float32
        if self.total_weight < _MOSTLY_BLOCKED * weights[0].sum() * weights[1].sum():
            self.precision = np.float64
        symmetries = self.deck.symmetries(board, weights) if symmetric and len(self._sizes) > 1 else [0]
        self.root = Board(tuple(board), symmetries)
        #: The distinct boards of each round.
        self.boards = [[self.root]]
        self.locked: dict[Board, Locks] = {}
        self._all_ins: dict[tuple[int, Payoffs, type], Array] = {}

    def _deal(self, rounds: int) -> None:
        del self.boards[rounds:]
        for size in self._sizes[len(self.boards) : rounds]:
            boards: list[Board] = []
            for parent in self.boards[-1]:
                boards += parent.deal(self.deck, size - len(parent.cards), len(boards))
            self.boards.append(boards)

    def storage(self, depth: int) -> type:
        """The type of a round's regrets and sums. A flop's rivers are packed, to halve the memory."""
        return PACKED if depth == 2 and self.precision is np.float32 else self.precision

    def _costs(self, boards: Sequence[int], rounds: int, solving: bool) -> list[int]:
        """The bytes that an action takes in each of the first `rounds`, on all of its `boards`."""
        width = sum(held.width for held in self.ranges) // 2
        costs = [
            width * (_WALK_BYTES + solving * 2 * np.dtype(self.storage(depth)).itemsize * boards[depth])
            for depth in range(rounds)
        ]
        if self.limit:  # about one action in three leads to a leaf
            leaves = boards[rounds - 1 + self.limit.deal]
            costs[-1] += solving * _LEAF_BYTES * len(self.deck.holdings) * leaves // 3
        return costs

    def with_cards(self, board: Sequence[int], weights: Array, symmetric: bool = True) -> "Game":
        """The same betting, with another board and other ranges. The tree's states keep their own board."""
        game = copy.copy(self)
        game._set_cards(board, weights, symmetric)
        game._deal(len(self.boards))
        return game

    def with_range(self, player: int, weights: Array) -> "Game":
        """The same game for a walk in which `player` has other holdings, with the same symmetries."""
        game = copy.copy(self)
        game.ranges, game.locked, game._all_ins = self.ranges.copy(), {}, {}
        game.ranges[player] = Range(self.deck, weights)
        return game

    @property
    def leaf_shape(self) -> tuple[int, ...]:
        """The numbers of boards, leaves on each, players and holdings. It is empty if there are no leaves."""
        for boards, betting in zip(self.boards, self.rounds, strict=True):
            if len(betting.leaf_rows):
                return len(boards), len(betting.leaf_rows), 2, len(self.deck.holdings)
        return ()

    def lock(self, board: Board, decision: Decision, free: Array) -> None:
        """From now on every walk follows the strategy at this decision, except in the `free` columns."""
        if board not in self.locked:
            self.locked[board] = Locks(self.rounds[board.depth].nodes.copy(), [free[:0]])
        nodes, rows = self.locked[board]
        nodes["locked"][nodes["value_row"] == decision.row] = len(rows) if free.any() else ALL_LOCKED
        rows += [free] * bool(free.any())

    def all_in_values(self, player: int, payoffs: Payoffs, dtype: type) -> Array:
        """`[b, a]`: what the player's column a wins from the other's column b, in some `all_in_rows`."""
        if (key := (player, payoffs, dtype)) not in self._all_ins:
            values = all_in_values(self.root.cards, self.ranges[player], self.ranges[1 - player], payoffs)
            self._all_ins[key] = values.astype(dtype, copy=False)
        return self._all_ins[key]

    def chance(self, shown: int, more: int) -> float:
        """The chance of any one set of `more` cards after `shown`, given both holdings."""
        return 1 / comb(len(self.deck.cards) - shown - 2 * self.deck.holdings.shape[1], more)
