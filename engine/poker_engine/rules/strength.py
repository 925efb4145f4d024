"""The fast evaluator. It has no tables and no branches, so LLVM vectorises loops over it.

A card set is a uint64 with one 16-bit lane a suit, and one bit a rank within the lane.
"""

from typing import Any

import numpy as np

from poker_engine.compiled.bits import u32, u64
from poker_engine.compiled.intrinsics import float_bits, leading_zeros, pick, popcount
from poker_engine.compiled.jit import rule
from poker_engine.rules.records import Array

HIGH_CARD, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH = range(9)


@rule
def card_bit(card: int) -> Any:
    return u64(1) << u64(((card & 3) << 4 | card >> 2) & 63)


@rule
def suit_ranks(cards: Any, suit: int) -> Any:
    return u32(u32(cards >> u64(16 * suit)) & 0xFFFF)


@rule
def top_rank(ranks: int) -> Any:
    """The highest rank of a set, or 0 if it is empty."""
    return u32(leading_zeros(u32(ranks | 1)) ^ 31)


@rule
def _top_rank_by_exponent(ranks: int) -> Any:
    """`top_rank` for vectors: AVX2 cannot count leading zeros, but it converts to floats."""
    return u32((float_bits(u32(ranks | 1)) >> 23) - 127)


@rule
def _without(ranks: int, rank: int) -> Any:
    return u32(ranks & ~u32(1 << (rank & 31)))


@rule
def _upper(word: int) -> Any:
    return u32(u32(word) >> 16)


@rule
def straight_runs(ranks: int) -> Any:
    """Bit i is set if the ranks hold the straight whose top rank is i + 3."""
    ace_low = u32(ranks << 1 | ranks >> 12)
    two = u32(ace_low & ace_low >> 1)
    return u32(two & two >> 2 & ace_low >> 4)


@rule
def _flush_ranks(low: Any, high: Any) -> Any:
    """The ranks of a suit that has five cards or more, or 0."""
    in_low, in_high = popcount(low), popcount(high)
    suits = pick(in_low > in_high, low, high)
    one = u32(suits & 0xFFFF)
    in_other = u32(max(in_low, in_high) - popcount(one))
    return pick(popcount(one) >= 5, one, pick(in_other >= 5, _upper(suits), u32(0)))


@rule
def _shape(category: int, ranks: int) -> Any:
    """A category, with a mask of the places of the ranks that decide it."""
    return u32(category << 20 | 0xFFFFF & -1 << 20 - 4 * ranks)


@rule
def _strength(low: Any, high: Any, top_rank: Any) -> Any:
    """`low` and `high` are the halves of a card set, with two suits each."""
    # Seven cards cannot hold both a flush and a full house or quads, so a flush hides the other suits.
    flush = _flush_ranks(low, high)
    either, both = pick(flush, flush, u32(low | high)), pick(flush, u32(0), u32(low & high))
    ranks = u32(either & 0xFFFF | _upper(either))
    twice = u32(both & 0xFFFF | _upper(both) | either & _upper(either))
    thrice = u32(both & _upper(either) | either & _upper(both))
    quads = u32(both & _upper(both))

    # Five ranks in falling significance: the largest group, a second pair if it plays, then kickers.
    group = pick(twice, twice, ranks)
    group = pick(thrice, thrice, group)
    first = top_rank(pick(quads, quads, group))
    rest = _without(ranks, first)
    second_pair = pick(quads, u32(0), _without(twice, first))
    second = top_rank(pick(second_pair, second_pair, rest))
    rest = _without(rest, second)
    third = top_rank(rest)
    rest = _without(rest, third)
    fourth = top_rank(rest)
    order = u32(first << 16 | second << 12 | third << 8 | fourth << 4 | top_rank(_without(rest, fourth)))

    shape = pick(twice, _shape(PAIR, 4), pick(flush, _shape(FLUSH, 5), _shape(HIGH_CARD, 5)))
    shape = pick(thrice, _shape(TRIPS, 3), shape)
    shape = pick(second_pair, pick(thrice, _shape(FULL_HOUSE, 2), _shape(TWO_PAIR, 3)), shape)
    shape = pick(quads, _shape(QUADS, 2), shape)

    runs = straight_runs(ranks)
    category = pick(flush, u32(STRAIGHT_FLUSH << 20), u32(STRAIGHT << 20))
    return pick(runs, u32(category | u32(top_rank(runs) + 3) << 16), u32((order | 0xF00000) & shape))


@rule
def strength(cards: Any) -> Any:
    """The strength of the best five of at most seven cards. Missing kickers count as deuces."""
    return _strength(u32(cards), u32(cards >> u64(32)), top_rank)


@rule
def strengths(sets: Array, extra: Any, out: Array) -> None:
    """The strength of each card set with the cards `extra`, or 0 where the two share a card."""
    halves = sets.view(np.uint32)  # with nothing wider in the loop, a vector holds twice as many hands
    extra_low, extra_high = u32(extra), u32(extra >> u64(32))
    for i in range(len(sets)):
        low, high = halves[u64(2 * i)], halves[u64(2 * i + 1)]
        value = _strength(u32(low | extra_low), u32(high | extra_high), _top_rank_by_exponent)
        out[i] = pick(u32(low & extra_low | high & extra_high), u32(0), value)
