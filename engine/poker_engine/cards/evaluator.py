"""Hand strengths: the fast evaluator, a plain reference for it, and names for people."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from poker_engine.cards.text import as_cards
from poker_engine.compiled.bits import first, u64
from poker_engine.compiled.intrinsics import load_word
from poker_engine.compiled.jit import kernel, rule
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
    strength,
    strengths,
)
from poker_engine.validation import whole

_BLOCK = 512
_BYTES = 0x0101010101010101  # 1 in each byte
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
def _read_sets(cards: Array, width: int, sets: Array) -> bool:
    faults = u64(0)
    for row in range(len(sets)):
        word = load_word(cards, row * width) & u64(first(8 * width))
        places = (word & u64(3 * _BYTES)) << u64(4) | word >> u64(2) & u64(15 * _BYTES)  # as in `card_bit`
        union = total = u64(0)
        for column in range(width):
            bit = u64(1) << (places >> u64(8 * column) & u64(63))
            union, total = union | bit, total + bit
        sets[row] = union
        # A repeated card carries in the sum, and a byte above 51 reaches 128 when 76 is added.
        faults |= union ^ total | (word | word + u64(76 * _BYTES)) & u64(128 * _BYTES)
    return bool(faults)


@kernel
def _evaluate_batch(cards: Array, width: int, sets: Array, out: Array) -> bool:
    """Returns whether any row was faulty. No card is used as an index, so a faulty row does no harm.

    Each row is read as eight bytes, so `cards` must go on past the last one.
    """
    faulty = False
    for start in range(0, len(out), len(sets)):
        rows, block = cards[start * width :], sets[: len(out) - start]
        # Each call has a constant width, which lets LLVM vectorise across rows.
        if width == 7:
            faulty |= _read_sets(rows, 7, block)
        elif width == 6:
            faulty |= _read_sets(rows, 6, block)
        else:
            faulty |= _read_sets(rows, 5, block)
        strengths(block, u64(0), out[start:])
    return faulty


def evaluate_batch(cards: Array) -> Array:
    """`evaluate` for each row of a uint8 array of shape `[n, 5..7]`. Returns uint32 `[n]`."""
    if not isinstance(cards, np.ndarray) or cards.dtype != np.uint8:
        got = cards.dtype if isinstance(cards, np.ndarray) else type(cards).__name__
        raise TypeError(f"cards must be a numpy array of dtype uint8, got {got}")
    if cards.ndim != 2 or not 5 <= cards.shape[1] <= 7:
        raise ValueError(f"cards must have shape [n, 5..7], got {cards.shape}")
    out = np.empty(len(cards), np.uint32)
    flat, width, sets = np.ascontiguousarray(cards).reshape(-1), cards.shape[1], np.empty(_BLOCK, np.uint64)
    last = np.concatenate([flat[-width:], np.zeros(8, np.uint8)])
    if _evaluate_batch(flat, width, sets, out[:-1]) or _evaluate_batch(last, width, sets, out[-1:]):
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
