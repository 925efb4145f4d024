"""The fast evaluator. It has no tables and no branches, so LLVM vectorises loops over it.

A card set is a uint64 with one 16-bit lane a suit, and one bit a rank within the lane.
"""

from typing import Any

from poker_engine.jit import rule
from poker_engine.rules.bits import u32, u64
from poker_engine.rules.intrinsics import leading_zeros, pick, popcount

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
def _without(ranks: int, rank: int) -> Any:
    return u32(ranks & ~u32(u32(1) << rank))


@rule
def straight_runs(ranks: int) -> Any:
    """Bit i is set if the ranks hold the straight whose top rank is i + 3."""
    ace_low = u32(ranks << 1 | ranks >> 12)
    two = u32(ace_low & ace_low >> 1)
    return u32(two & two >> 2 & ace_low >> 4)


@rule
def strength(cards: Any) -> Any:
    """The strength of the best five of at most seven cards. Missing kickers count as deuces."""
    c, d, h, s = suit_ranks(cards, 0), suit_ranks(cards, 1), suit_ranks(cards, 2), suit_ranks(cards, 3)
    flush = u32(0)
    flush = pick(popcount(c) >= 5, c, flush)
    flush = pick(popcount(d) >= 5, d, flush)
    flush = pick(popcount(h) >= 5, h, flush)
    flush = pick(popcount(s) >= 5, s, flush)

    # Seven cards cannot hold both a flush and a full house or quads, so a flush hides the other suits.
    ranks = pick(flush, flush, u32(c | d | h | s))
    twice = pick(flush, u32(0), u32((c & d) | (h & s) | ((c | d) & (h | s))))
    thrice = pick(flush, u32(0), u32((c & d & (h | s)) | (h & s & (c | d))))
    quads = u32(c & d & h & s)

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

    value = pick(twice, u32(PAIR << 20 | order & 0xFFFF0), order)
    value = pick(second_pair, u32(TWO_PAIR << 20 | order & 0xFFF00), value)
    value = pick(thrice, u32(TRIPS << 20 | order & 0xFFF00), value)
    value = pick(flush, u32(FLUSH << 20 | order), value)
    value = pick((thrice != 0) & (second_pair != 0), u32(FULL_HOUSE << 20 | order & 0xFF000), value)
    value = pick(quads, u32(QUADS << 20 | order & 0xFF000), value)

    runs = straight_runs(ranks)
    category = pick(flush, u32(STRAIGHT_FLUSH << 20), u32(STRAIGHT << 20))
    return pick(runs, u32(category | u32(top_rank(runs) + 3) << 16), value)
