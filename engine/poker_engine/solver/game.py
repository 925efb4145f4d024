"""`Game`: a betting tree, the boards that it is played on and two ranges, if they will fit in memory."""

import random
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import comb, inf

import numpy as np

from poker_engine.hand.state import State
from poker_engine.memory import TooLargeError, free_memory, require_memory
from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board, Range, deck_of
from poker_engine.solver.preflop import all_in_values
from poker_engine.solver.showdowns import unblocked
from poker_engine.solver.tree import Menu, Players, board_sizes, build_tree

_WALK_BYTES = 24  # for an action and a holding on one board: reach, value and strategy in double precision
_SOLVE_BYTES = 12  # the same on every board: regret, sum and result in single precision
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
            children += [child for child in map(state.child, offered) if child.to_act >= 0]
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
        needed = sum(count * cost for count, cost in zip(actions, self._costs, strict=True))
        size = f"{'over' if sum(decisions) > _BEYOND_COUNTING else 'about'} {float(f'{nodes:.2g}'):,.0f}"
        try:
            require_memory(max(needed, self._used), f"a tree of {size} decisions")
        except TooLargeError as error:
            raise TooLargeError(f"{error}: use fewer bet sizes, a smaller stack or a later street") from None
        self._limit = free_memory() or inf


class Game:
    """The rest of a heads-up hand from `root`, whose hidden cards are ignored. Player 0 is the seat to act.

    `weights` has each player's range over `all_holdings`, or is None for any holding. A game is `symmetric`
    if both players treat the suits alike wherever the ranges and the board do. It is refused if it will not
    fit in memory, and with `solving` that includes a strategy for every board.
    """

    def __init__(
        self, root: State, weights: Array | None, menu: Menu, *, symmetric: bool = True, solving: bool = True
    ) -> None:
        self.deck, self.players, sizes = deck_of(root.config.variant), Players(root), board_sizes(root)
        weights = (np.ones((2, 1)) if weights is None else weights) * self.deck.possible(root.board)
        if not weights.any(axis=1).all():
            raise ValueError("a range has no holding that the board leaves possible")
        weights /= weights.max(axis=1, keepdims=True)
        self.ranges = [Range(self.deck, row) for row in weights]
        #: The weight of all deals together, which turns summed values into chips a hand.
        self.total_weight = float(weights[0] @ unblocked(self.deck, weights[1]))
        if not self.total_weight > 0:
            raise ValueError("the two ranges cannot be dealt together: every pair of holdings shares a card")

        counts, width = [1], max(held.width for held in self.ranges)
        for shown, more in pairwise(sizes):
            counts.append(counts[-1] * comb(len(self.deck.cards) - shown, more - shown))
        costs = [width * (_WALK_BYTES + solving * _SOLVE_BYTES * count) for count in counts]
        self.rounds = build_tree(root, menu, Budget(root, menu, counts, costs))
        #: The decision nodes of the public tree, on every board that can come.
        self.num_decisions = sum(
            len(each.decisions) * counts[depth] for depth, each in enumerate(self.rounds)
        )

        symmetries = self.deck.symmetries(root.board, weights) if symmetric and len(sizes) > 1 else [0]
        self.root = Board(self.ranges, tuple(root.board), symmetries)
        #: The distinct boards of each round.
        self.boards = [[self.root]]
        #: Whether all bets come before the flop, with a whole board to follow them, as in push/fold.
        self.ends_before_the_flop = sizes[-1] - sizes[0] == 5 and not any(
            each.decisions for each in self.rounds[1:]
        )
        if not self.ends_before_the_flop:
            for betting in self.rounds[1:]:
                boards: list[Board] = []
                for parent in self.boards[-1]:
                    boards += parent.deal(self.deck, betting.board_size - len(parent.cards), len(boards))
                self.boards.append(boards)

    @cached_property
    def all_ins(self) -> list[Array]:
        """If the game ends before the flop: for each exit, what player 0's holdings win from player 1's."""
        payoffs = map(self.players.payoffs, self.rounds[0].exits)
        return [all_in_values(self.ranges[0], self.ranges[1], *each) for each in payoffs]

    def chance(self, shown: int, more: int) -> float:
        """The chance of any one set of `more` cards after `shown`, given both holdings."""
        return 1 / comb(len(self.deck.cards) - shown - 2 * self.deck.holdings.shape[1], more)
