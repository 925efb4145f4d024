"""`Game`: a betting tree, the boards that it is played on, and two ranges."""

from functools import cached_property
from itertools import pairwise
from math import comb

import numpy as np

from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board, Cards, all_holdings
from poker_engine.solver.preflop import all_in_values
from poker_engine.solver.sizing import Budget
from poker_engine.solver.tree import Menu, Players, board_sizes, build_tree

_WALK_BYTES = 24  # for an action and a holding on one board: reach, value and strategy in double precision
_SOLVE_BYTES = 12  # the same on every board: regret, sum and result in single precision


class Game:
    """The rest of a heads-up hand from `root`, whose hidden cards are ignored. Player 0 is the seat to act.

    `weights` has each player's range over `all_holdings`, or is None for any holding. A game is `symmetric`
    if both players treat the suits alike wherever the ranges and the board do. It is refused if it will not
    fit in memory, and with `solving` that includes a strategy for every board.
    """

    def __init__(
        self, root: State, weights: Array | None, menu: Menu, *, symmetric: bool = True, solving: bool = True
    ) -> None:
        variant, sizes = root.config.rules, board_sizes(root)
        if weights is None:
            weights = np.ones((2, len(all_holdings(variant.deck, variant.hole_cards))))
        self.players = Players(root)
        self.cards = Cards(
            variant.deck, variant.hole_cards, root.board, weights, symmetric and len(sizes) > 1
        )
        self.ranges = self.cards.ranges
        #: The weight of all deals together, which turns summed values into chips a hand.
        self.total_weight = self.cards.total_weight()
        if not self.total_weight > 0:
            raise ValueError("the two ranges cannot be dealt together: every pair of holdings shares a card")

        counts, width = [1], max(held.width for held in self.ranges)
        for shown, more in pairwise(sizes):
            counts.append(counts[-1] * comb(len(variant.deck) - shown, more - shown))
        costs = [width * (_WALK_BYTES + solving * _SOLVE_BYTES * count) for count in counts]
        self.rounds = build_tree(root, menu, Budget(root, menu, counts, costs))
        #: The decision nodes of the public tree, on every board that can come.
        self.num_decisions = sum(
            len(each.decisions) * counts[depth] for depth, each in enumerate(self.rounds)
        )

        self.root = Board(self.cards, self.cards.board, 0, 0, {(): 0})
        #: The distinct boards of each round.
        self.boards = [[self.root]]
        #: Whether all bets come before the flop, with a whole board to follow them, as in push/fold.
        self.ends_before_the_flop = sizes[-1] - sizes[0] == 5 and not any(
            each.decisions for each in self.rounds[1:]
        )
        if not self.ends_before_the_flop:
            for depth, betting in enumerate(self.rounds[1:], 1):
                self.boards.append(self._deal(depth, betting.board_size))

    @cached_property
    def all_ins(self) -> list[Array]:
        """If the game ends before the flop: for each exit, what player 0's holdings win from player 1's."""
        payoffs = map(self.players.payoffs, self.rounds[0].exits)
        return [all_in_values(self.ranges[0], self.ranges[1], *each) for each in payoffs]

    def _deal(self, depth: int, size: int) -> list[Board]:
        boards: list[Board] = []
        for parent in self.boards[depth - 1]:
            for cards, orders in self.cards.runouts(parent.cards, size - len(parent.cards)).items():
                boards.append(Board(self.cards, parent.cards + cards, depth, len(boards), orders))
                parent.following.append(boards[-1])
        return boards
