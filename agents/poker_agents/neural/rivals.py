"""How a hand stands against every holding that an opponent could have, counted by classes of holding.

Suits matter only if the board has three of one. So the cards fall into kinds: one for each rank, and one
for each card of that suit. Holdings made of the same two kinds are equally strong, which leaves 91 to 276
classes to rank in place of 1,326 holdings.
"""

from typing import Any

import numpy as np

from poker_engine.compiled.bits import i64, u64
from poker_engine.compiled.intrinsics import leading_zeros, pick, popcount
from poker_engine.compiled.jit import rule
from poker_engine.rules.records import Array
from poker_engine.rules.strength import strengths, suit_ranks

_MOST_KINDS = 26
_MOST_CLASSES = _MOST_KINDS * (_MOST_KINDS + 1) // 2
_DEUCES, _ONE_SUIT = u64(0x0001_0001_0001_0001), u64(0x1FFF)


def room_for_rivals() -> tuple[Array, Array, Array, Array]:
    """Working space: each kind's cards and how many are free, and each class's example and strength."""
    return (
        np.empty(_MOST_KINDS, np.uint64),
        np.empty(_MOST_KINDS, np.int64),
        np.empty(_MOST_CLASSES, np.uint64),
        np.empty(_MOST_CLASSES, np.uint32),
    )


@rule
def rank_rivals(board: Any, room: Any) -> int:
    """Rank one holding of each class on this board. Returns the number of kinds."""
    kinds, _, examples, ranked = room
    flush = u64(0)
    for suit in range(4):
        flush = pick(popcount(suit_ranks(board, suit)) >= 3, _ONE_SUIT << u64(16 * suit), flush)
    num_kinds = 0
    for rank in range(13):
        cards = _DEUCES << u64(rank) & ~board
        for kind in (cards & ~flush, cards & flush):
            kinds[u64(num_kinds)] = kind
            num_kinds += kind != 0
    num_classes = 0
    for one in range(num_kinds):
        highest = u64(1) << (u64(63) - leading_zeros(kinds[u64(one)]))
        for other in range(one + 1):
            kind = kinds[u64(other)]
            examples[u64(num_classes + other)] = highest | kind & ~(kind - u64(1))
        num_classes += one + 1
    strengths(examples[:num_classes], board, ranked)
    return num_kinds


@rule
def count_rivals(hole: Any, mine: Any, num_kinds: int, room: Any) -> tuple[int, int, int]:
    """Of the holdings on the board last ranked: how many are possible, weaker than `mine`, and as strong."""
    kinds, free, _, ranked = room
    cards = beaten = not_above = start = 0
    for one in range(num_kinds):
        count = free[u64(one)] = i64(popcount(kinds[u64(one)] & ~hole))
        below = up_to = 0
        for other in range(one):
            rival = ranked[u64(start + other)]
            below += pick(rival < mine, free[u64(other)], 0)
            up_to += pick(rival <= mine, free[u64(other)], 0)
        pairs, rival = count * (count - 1) >> 1, ranked[u64(start + one)]
        beaten += count * below + pairs * (rival < mine)
        not_above += count * up_to + pairs * (rival <= mine)
        cards += count
        start += one + 1
    return cards * (cards - 1) >> 1, beaten, not_above - beaten
