"""The cards of a game: both ranges, the boards that can come, and who beats whom on each."""

from collections.abc import Sequence
from itertools import combinations, permutations
from math import comb

import numpy as np

from poker_engine.cards.enumeration import HOLDINGS
from poker_engine.cards.evaluator import card_set
from poker_engine.compiled.jit import kernel
from poker_engine.rules.holdings import HOLE_PAIRS
from poker_engine.rules.records import Array
from poker_engine.rules.strength import strength
from poker_engine.solver.lanes import padded
from poker_engine.solver.showdowns import CARD_ROWS

#: A holding, as a sweep reads it. Its twin is the column of the same cards in the other range.
HOLDING = np.dtype([("column", "u2"), ("twin", "u2"), ("high", "u2"), ("low", "u2")])
_SUIT_ORDERS = np.array(list(permutations(range(4))))
#: `[order, card]` is the card that it becomes when the suits are put in that order. Order 0 changes nothing.
_MOVED_CARDS = np.arange(52) // 4 * 4 + _SUIT_ORDERS[:, np.arange(52) % 4]
_CARD_SETS = np.array([card_set([card]) for card in range(52)], np.uint64)


def all_holdings(deck: Sequence[int], hole_cards: int) -> Array:
    """Every holding of a game, as `[holdings, hole cards]`: the order of a range's weights."""
    return HOLE_PAIRS if hole_cards == 2 else np.array(sorted(deck), np.uint8)[:, None]


def card_sets(cards: Array) -> Array:
    """Each row of cards as a set of bits."""
    sets: Array = np.bitwise_or.reduce(_CARD_SETS[cards], axis=-1)
    return sets


@kernel
def _rank(sets: Array, board: Array, out: Array) -> None:
    for i in range(len(sets)):
        out[i] = 0 if sets[i] & board[0] else strength(sets[i] | board[0])


class Range:
    """The holdings that one player can have. Their columns are followed by empty ones, up to whole lanes."""

    def __init__(self, holdings: Array, weights: Array) -> None:
        #: Where each column's holding is in `holdings`.
        self.places = np.flatnonzero(weights)
        self.cards = holdings[self.places]
        self.sets = card_sets(self.cards)
        self.size, self.width = len(self.places), padded(len(self.places))
        self.weights = np.zeros(self.width)
        self.weights[: self.size] = weights[self.places] / weights.max()
        #: The column of each of `holdings`, or `width` if it is not in the range.
        self.columns = np.full(len(holdings), self.width)
        self.columns[self.places] = np.arange(self.size)

    def records(self, other: "Range") -> Array:
        records = np.zeros(self.width, HOLDING)
        records["column"], records["twin"] = np.arange(self.width), other.width
        held = records[: self.size]
        held["twin"], held["high"] = other.columns[self.places], self.cards[:, 0]
        held["low"] = self.cards[:, 1] if self.cards.shape[1] == 2 else self.cards[:, 0] + CARD_ROWS // 2
        return records

    def moved(self, order: int) -> Array | None:
        """Where each column goes under an order of the suits, or None if that changes the range."""
        sets, by_set = card_sets(_MOVED_CARDS[order][self.cards]), np.argsort(self.sets)
        columns = np.arange(self.width, dtype=np.uint16)
        columns[: self.size] = by_set[np.searchsorted(self.sets, sets, sorter=by_set) % self.size]
        same = np.array_equal(self.sets[columns[: self.size]], sets)
        return columns if same and np.array_equal(self.weights[columns], self.weights) else None


class Cards:
    """A deck and two ranges. With `symmetric`, boards that are mirror images in the suits count as one."""

    def __init__(
        self, deck: Sequence[int], hole_cards: int, board: Sequence[int], weights: Array, symmetric: bool
    ) -> None:
        self.deck, self.hole_cards, self.board = sorted(deck), hole_cards, tuple(board)
        self.holdings = all_holdings(deck, hole_cards)
        sets = HOLDINGS if hole_cards == 2 else card_sets(self.holdings)
        possible = sets & np.uint64(card_set(board)) == 0
        if not (weights * possible).any(axis=1).all():
            raise ValueError("a range has no holding that the board leaves possible")
        self.ranges = [Range(self.holdings, row * possible) for row in weights]
        self.records = [self.ranges[player].records(self.ranges[1 - player]) for player in (0, 1)]
        #: The orders of the suits that change nothing at the root, and how they move each player's columns.
        self.symmetries = {0: [np.arange(each.width, dtype=np.uint16) for each in self.ranges]}
        for order in range(1, len(_SUIT_ORDERS)) if symmetric else ():
            if keeps(order, self.deck) and keeps(order, self.board):
                moves = [move for each in self.ranges if (move := each.moved(order)) is not None]
                if len(moves) == 2:
                    self.symmetries[order] = moves

    def total_weight(self) -> float:
        """The sum, over the pairs of holdings that share no card, of the product of their weights."""
        (mine, theirs), (first, second) = self.records, (each.weights for each in self.ranges)
        by_card = sum(np.bincount(theirs[card], second, CARD_ROWS) for card in ("high", "low"))
        unblocked = second.sum() - np.take(by_card, mine["high"]) - np.take(by_card, mine["low"])
        return float(first @ (unblocked + np.append(second, 0)[mine["twin"]]))

    def chance(self, shown: int, more: int) -> float:
        """The chance of any one set of `more` cards after `shown`, given both holdings."""
        return 1 / comb(len(self.deck) - shown - 2 * self.hole_cards, more)

    def runouts(self, board: tuple[int, ...], more: int) -> dict[tuple[int, ...], dict[tuple[int, ...], int]]:
        """The distinct sets of cards that can follow `board`, each with its images and their orders."""
        dealt = board[len(self.board) :]
        orders = [order for order in self.symmetries if all(keeps(order, [card]) for card in dealt)]
        moved = [(order, _MOVED_CARDS[order].tolist()) for order in reversed(orders)]
        runouts, seen = {}, set[tuple[int, ...]]()
        for cards in combinations([card for card in self.deck if card not in board], more):
            if cards not in seen:
                runouts[cards] = {tuple(sorted(move[card] for card in cards)): order for order, move in moved}
                seen.update(runouts[cards])
        return runouts


def keeps(order: int, cards: Sequence[int]) -> bool:
    """Whether an order of the suits maps these cards onto themselves."""
    return set(_MOVED_CARDS[order][list(cards)].tolist()) == set(cards)


class Board:
    """One board in one round, with what a walk needs to know about it."""

    def __init__(
        self, game: Cards, cards: tuple[int, ...], depth: int, number: int, orders: dict[tuple[int, ...], int]
    ) -> None:
        self.cards, self.depth = cards, depth
        #: Its place among the distinct boards of its round.
        self.number = number
        #: The last cards of each board that this one stands for, and the order of suits that gives them.
        self.orders = orders
        self.following: list[Board] = []
        board = np.array([card_set(cards)], np.uint64)
        self.possible, self.images, ordered, strengths = [], [], [], []
        for player, held in enumerate(game.ranges):
            possible, ranks = np.zeros(held.width, np.float32), np.zeros(held.width, np.int64)
            possible[: held.size] = held.sets & board == 0
            _rank(held.sets, board, ranks)
            by_strength = np.argsort(ranks, kind="stable")
            self.possible.append(possible)
            images = [game.symmetries[order][player] for order in orders.values() if order]
            self.images.append(np.array(images, np.uint16).reshape(-1, held.width))
            ordered.append(game.records[player][by_strength])
            strengths.append(ranks[by_strength])
        merged = np.sort(np.concatenate([[-1], *strengths]))
        levels = merged[np.append(merged[1:] != merged[:-1], True)]
        ties = np.stack([np.searchsorted(each, levels, "right") for each in strengths], axis=1)
        #: For each player: its holdings from the weakest up, the other's, and where each tie ends in both.
        self.rankings = (ordered[0], ordered[1], ties), (ordered[1], ordered[0], ties[:, ::-1].copy())
