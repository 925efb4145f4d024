"""The cards of a game: its holdings, each player's range, the boards that can come, and their mirror images.

An *order* is one of the 24 permutations of the suits. Where one changes neither the board nor the ranges,
the cards that it exchanges are played alike, so only one of them is walked.
"""

import functools
from collections.abc import Sequence
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from poker_engine.cards.evaluator import card_set
from poker_engine.compiled.bits import u32, u64
from poker_engine.compiled.jit import kernel
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.records import Array
from poker_engine.rules.strength import strengths
from poker_engine.rules.variants import VARIANTS
from poker_engine.solver.lanes import padded

#: A holding on one board, as a sweep reads it. As a 64-bit number, it sorts by strength.
RANKED = np.dtype([("high", "u1"), ("low", "u1"), ("column", "u2"), ("strength", "u4")])
#: The strength of a holding that shares a card with the board.
BLOCKED = 2**32 - 1
#: The values that `high` and `low` take. A one-card holding has `card + 52` as its second card.
CARD_ROWS = 104
#: How many boards' arrays are kept between walks: enough for every turn and river of a flop.
BOARDS_KEPT = 2500

_ORDERS = list(permutations(range(4)))
#: `[outer][inner]` is the order that does what `inner` and then `outer` do.
_COMPOSED = [[_ORDERS.index(tuple(outer[suit] for suit in inner)) for inner in _ORDERS] for outer in _ORDERS]
#: `[order][card]` is the card that it becomes when the suits are put in that order. Order 0 changes nothing.
_MOVES = [[card - card % 4 + suits[card % 4] for card in range(52)] for suits in _ORDERS]
_CARD_SETS = np.array([card_set([card]) for card in range(52)], np.uint64)


def all_holdings(deck: Sequence[int], hole_cards: int) -> Array:
    """Every holding of a game, as `[holdings, hole cards]`: the order of a range's weights."""
    return HOLE_PAIRS if hole_cards == 2 else np.array(sorted(deck), np.uint8)[:, None]


def card_sets(cards: Array) -> Array:
    """Each row of cards as a set of bits."""
    sets: Array = np.bitwise_or.reduce(_CARD_SETS[cards], axis=-1)
    return sets


def keeps(order: int, cards: Sequence[int]) -> bool:
    """Whether an order of the suits maps these cards onto themselves."""
    return {_MOVES[order][card] for card in cards} == set(cards)


class Deck:
    """A variant's cards, and the holdings that can be dealt from them. A holding's *place* is its row."""

    def __init__(self, variant: str) -> None:
        rules = VARIANTS[variant]
        self.cards, self.holdings = sorted(rules.deck), all_holdings(rules.deck, rules.hole_cards)
        self.sets = card_sets(self.holdings)
        high, low = self.holdings[:, 0], self.holdings[:, -1]
        #: `[place, 2]`: the `high` and `low` of each holding.
        self.card_rows = np.column_stack([high, low if rules.hole_cards == 2 else low + CARD_ROWS // 2])
        #: `[card, card]` is the place of that holding. A single card is both.
        self.places = np.zeros((52, 52), np.int64)
        self.places[high, low] = self.places[low, high] = np.arange(len(high))
        #: `[order, place]` is the place that a holding moves to.
        self.moved = self.places[np.take(_MOVES, high, axis=1), np.take(_MOVES, low, axis=1)]

    def possible(self, board: Sequence[int]) -> Array:
        """bool `[holdings]`: which share no card with the board."""
        free: Array = self.sets & np.uint64(card_set(board)) == 0
        return free

    def symmetries(self, board: Sequence[int], weights: Array) -> list[int]:
        """The orders that change neither the board nor any row of `weights`."""
        orders = (order for order in range(len(_ORDERS)) if keeps(order, board))
        return [
            order
            for order in orders
            if keeps(order, self.cards) and np.array_equal(weights[:, self.moved[order]], weights)
        ]


deck_of = functools.cache(Deck)


@kernel
def _write_ranked(sets: Array, cards: Array, boards: Array, ranks: Array, ranked: Array) -> None:
    for board in range(len(boards)):
        strengths(sets, boards[board], ranks)
        for column in range(len(sets)):
            strength = u32(ranks[column] - u32(1))  # a clash has the rank 0, which becomes BLOCKED
            ranked[board, column] = u64(strength) << u64(32) | u64(column << 16) | u64(cards[column])
        ranked[board, len(sets)] = u64(BLOCKED) << u64(32)


def rank_holdings(sets: Array, card_rows: Array, boards: Array) -> Array:
    """`RANKED[board, holding]`, from the weakest up. Each row ends in at least one that is `BLOCKED`."""
    ranked = np.empty((len(boards), len(sets) + 1), np.uint64)
    _write_ranked(sets, card_rows.view("<u2").ravel(), boards, np.empty(len(sets), np.uint32), ranked)
    ranked.sort()
    return ranked.view(RANKED)


class RangeOnBoard(NamedTuple):
    ranked: Array
    possible: Array  #: for each column, 1 if the board leaves it and 0 if not


class Range:
    """The holdings that one player can have. Their columns are followed by empty ones, up to whole lanes."""

    def __init__(self, deck: Deck, weights: Array) -> None:
        #: The place of each column's holding.
        self.places = weights.nonzero()[0]
        self.sets, self._card_rows = deck.sets[self.places], deck.card_rows.take(self.places, axis=0)
        self.size, self.width = len(self.places), padded(len(self.places))
        self.weights = np.zeros(self.width)
        self.weights[: self.size] = weights[self.places] / weights.max()
        #: The column of each place, or `width` if that holding is not in the range.
        self.columns = np.full(len(weights), self.width)
        self.columns[self.places] = np.arange(self.size)
        self._deck = deck
        self._on_board: dict[int, RangeOnBoard] = {}
        self._moved: dict[tuple[int, ...], Array] = {}

    @property
    def cards(self) -> Array:
        """The cards of each column's holding."""
        cards: Array = self._deck.holdings[self.places]
        return cards

    def on(self, board: "Board") -> RangeOnBoard:
        if (known := self._on_board.get(board.set)) is None:
            cards, possible = np.array([board.set], np.uint64), np.zeros(self.width, np.float32)
            possible[: self.size] = self.sets & cards == 0
            ranked = rank_holdings(self.sets, self._card_rows, cards)[0]
            known = RangeOnBoard(ranked, possible)
            if len(self._on_board) < BOARDS_KEPT:
                self._on_board[board.set] = known
        return known

    def moved(self, orders: tuple[int, ...]) -> Array:
        """`[order, column]`: where each column goes under some orders that keep the range as it is."""
        if (columns := self._moved.get(orders)) is None:
            columns = np.tile(np.arange(self.width, dtype=np.uint16), (len(orders), 1))
            columns[:, : self.size] = self.columns[self._deck.moved[list(orders)][:, self.places]]
            self._moved[orders] = columns
        return columns


class Board:
    """One board in one round. It stands for its mirror images too."""

    __slots__ = ("cards", "depth", "following", "mirrors", "number", "set", "symmetries")

    def __init__(
        self,
        cards: tuple[int, ...],
        symmetries: Sequence[int],
        depth: int = 0,
        number: int = 0,
        mirrors: tuple[int, ...] = (),
    ) -> None:
        self.cards, self.set = cards, card_set(cards)
        #: The orders that change nothing here, with 0 first.
        self.symmetries = tuple(symmetries)
        #: Its round, counted from the root, and its place among the distinct boards of that round.
        self.depth, self.number = depth, number
        #: An order for each other board that it stands for, which turns its last cards into that one's.
        self.mirrors = mirrors
        self.following: list[Board] = []

    def deal(self, deck: Deck, count: int, first_number: int) -> list["Board"]:
        """Fill in `following`, with the distinct boards that have `count` more cards."""
        seen = set[tuple[int, ...]]()
        for cards in combinations([card for card in deck.cards if card not in self.cards], count):
            if cards not in seen:
                images: dict[tuple[int, ...], list[int]] = {}
                for order in self.symmetries:
                    images.setdefault(tuple(sorted(_MOVES[order][card] for card in cards)), []).append(order)
                seen.update(images)
                kept, number = images.pop(cards), first_number + len(self.following)
                mirrors = tuple(orders[0] for orders in images.values())
                self.following.append(Board(self.cards + cards, kept, self.depth + 1, number, mirrors))
        return self.following

    def find(self, later: Sequence[int], order: int = 0) -> tuple["Board", int]:
        """The board that stands for this one with some `later` cards, and the order that turns it into that.

        `order` is the one that turned this board into the one that they follow.
        """
        if not len(later):
            return self, order
        for board in self.following:
            dealt = board.cards[len(self.cards) :]
            for mirror in (0, *board.mirrors):
                both = _COMPOSED[order][mirror]
                if {_MOVES[both][card] for card in dealt} == set(later[: len(dealt)]):
                    return board.find(later[len(dealt) :], both)
        raise ValueError("those cards cannot follow this board")
