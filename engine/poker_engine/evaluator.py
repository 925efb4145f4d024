"""Hand strengths: the fast evaluator, a plain reference for it, and names for people."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from poker_engine.cards import as_cards
from poker_engine.jit import kernel, rule
from poker_engine.rules.bits import u64
from poker_engine.rules.intrinsics import popcount
from poker_engine.rules.records import Array
from poker_engine.rules.strength import (
    FLUSH,
    FULL_HOUSE,
    HIGH_CARD,
    PAIR,
    QUADS,
    STRAIGHT,
    STRAIGHT_FLUSH,
    TRIPS,
    TWO_PAIR,
    card_bit,
    strength,
)
from poker_engine.validation import whole

_CATEGORIES = (
    ("high card", "{0} high"),
    ("pair", "a pair of {0_}"),
    ("two pair", "two pair, {0_} and {1_}"),
    ("three of a kind", "three of a kind, {0_}"),
    ("straight", "a straight, {0} high"),
    ("flush", "a flush, {0} high"),
    ("full house", "a full house, {0_} full of {1_}"),
    ("four of a kind", "four of a kind, {0_}"),
    ("straight flush", "a straight flush, {0} high"),
)
_RANK_NAMES = (
    "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen", "king", "ace",
)  # fmt: skip
_CATEGORY_OF_GROUPS = {
    (4, 1): QUADS,
    (3, 2): FULL_HOUSE,
    (3, 1, 1): TRIPS,
    (2, 2, 1): TWO_PAIR,
    (2, 1, 1, 1): PAIR,
    (1, 1, 1, 1, 1): HIGH_CARD,
}


def card_set(cards: Sequence[int]) -> int:
    """Valid cards in the form that the compiled evaluator reads."""
    return sum(1 << (card & 3) * 16 + (card >> 2) for card in cards)


@kernel
def strength_of_set(cards: int) -> Any:
    return strength(u64(cards))


def _five_to_seven(cards: Any) -> list[int]:
    hand = as_cards("the hand", cards)
    if not 5 <= len(hand) <= 7:
        raise ValueError(f"a hand has 5 to 7 cards, got {len(hand)}")
    return hand


def evaluate(cards: Sequence[int] | Array | str) -> int:
    """The strength of the best five of 5 to 7 cards. The greater strength wins.

    >>> hex(evaluate("Ah2d3c4c5h"))
    '0x430000'
    """
    return int(strength_of_set(card_set(_five_to_seven(cards))))


def classify_five(cards: Sequence[int]) -> int:
    counts = Counter(card >> 2 for card in cards)
    ranks = sorted(counts, key=lambda rank: (counts[rank], rank), reverse=True)
    category = _CATEGORY_OF_GROUPS[tuple(counts[rank] for rank in ranks)]
    flush = len({card & 3 for card in cards}) == 1
    wheel = ranks == [12, 3, 2, 1, 0]
    if wheel or (len(ranks) == 5 and ranks[0] - ranks[4] == 4):
        category, ranks = STRAIGHT_FLUSH if flush else STRAIGHT, [3 if wheel else ranks[0]]
    elif flush:
        category = FLUSH
    return category << 20 | sum(rank << 16 - 4 * place for place, rank in enumerate(ranks))


def evaluate_reference(cards: Sequence[int] | Array | str) -> int:
    """`evaluate`, the slow and obvious way: classify every five-card subset and keep the best."""
    return max(map(classify_five, combinations(_five_to_seven(cards), 5)))


@rule
def _evaluate_rows(cards: Array, width: int, out: Array) -> bool:
    faulty = False
    for row in range(len(out)):
        hand, highest = u64(0), np.uint8(0)
        for column in range(width):
            card = cards[u64(row * width + column)]
            hand |= card_bit(card)
            highest = max(highest, card)
        faulty |= (highest > 51) | (popcount(hand) != width)
        out[row] = strength(hand)
    return faulty


@kernel
def _evaluate_batch(cards: Array, width: int, out: Array) -> bool:
    """Returns whether any row was faulty. No card is used as an index, so a faulty row does no harm."""
    # Each call has a constant width, which lets LLVM vectorise across rows.
    if width == 7:
        return _evaluate_rows(cards, 7, out)
    if width == 6:
        return _evaluate_rows(cards, 6, out)
    return _evaluate_rows(cards, 5, out)


def evaluate_batch(cards: Array) -> Array:
    """`evaluate` for each row of a uint8 array of shape `[n, 5..7]`. Returns uint32 `[n]`."""
    if not isinstance(cards, np.ndarray) or cards.dtype != np.uint8:
        got = cards.dtype if isinstance(cards, np.ndarray) else type(cards).__name__
        raise TypeError(f"cards must be a numpy array of dtype uint8, got {got}")
    if cards.ndim != 2 or not 5 <= cards.shape[1] <= 7:
        raise ValueError(f"cards must have shape [n, 5..7], got {cards.shape}")
    out = np.empty(len(cards), np.uint32)
    if _evaluate_batch(np.ascontiguousarray(cards).reshape(-1), cards.shape[1], out):
        in_order = np.sort(cards, axis=1)
        row = int(np.argmax((in_order[:, -1] > 51) | (np.diff(in_order, axis=1) == 0).any(axis=1)))
        as_cards(f"row {row}", cards[row])
    return out


def _strength_value(value: Any) -> int:
    return whole("a strength", value, 0, STRAIGHT_FLUSH << 20 | 0xC0000)


def category_name(strength: int) -> str:
    """The category of a strength, such as `full house`."""
    return _CATEGORIES[_strength_value(strength) >> 20][0]


def describe_strength(strength: int) -> str:
    """A strength as a dealer would announce it.

    >>> describe_strength(evaluate("KhKd6c6s6h"))
    'a full house, sixes full of kings'
    """
    strength = _strength_value(strength)
    if strength == STRAIGHT_FLUSH << 20 | 0xC0000:
        return "a royal flush"
    names = [_RANK_NAMES[whole("a rank of a strength", strength >> at & 15, 0, 12)] for at in (16, 12)]
    plurals = {f"{i}_": name + ("es" if name == "six" else "s") for i, name in enumerate(names)}
    return _CATEGORIES[strength >> 20][1].format(*names, **plurals)


def best_five(cards: Sequence[int] | Array | str) -> list[int]:
    """The five cards that play, in falling significance."""
    best = max(combinations(_five_to_seven(cards), 5), key=classify_five)
    counts = Counter(card >> 2 for card in best)
    five = sorted(best, key=lambda card: (counts[card >> 2], card), reverse=True)
    wheel = [card >> 2 for card in five] == [12, 3, 2, 1, 0]
    return five[1:] + five[:1] if wheel else five
