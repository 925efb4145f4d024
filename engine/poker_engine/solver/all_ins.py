"""All-ins whose boards are too many to walk in each iteration: how often each holding beats each other."""

import functools
from itertools import combinations, permutations
from math import comb

import numpy as np

from poker_engine.cards.enumeration import HOLDINGS, distinct_runouts, rank_on_boards, suit_symmetries
from poker_engine.compiled.bits import u32
from poker_engine.compiled.jit import kernel
from poker_engine.rules.records import Array
from poker_engine.solver.boards import Range, card_sets
from poker_engine.solver.tree import Payoffs
from poker_engine.threads import run_split, thread_count

_BLOCK = 512
_BOARDS_A_THREAD = 4 * _BLOCK  # at a time, so that Ctrl-C is heard


@kernel
def _count_wins(
    holdings: Array, boards: Array, weight: int, ranks: Array, limits: Array, wins: Array
) -> None:
    for start in range(0, len(boards), _BLOCK):
        block = boards[start : start + _BLOCK]
        rank_on_boards(holdings, block, ranks)
        # A holding that clashes with a board neither wins nor loses on it.
        for holding in range(len(holdings)):
            for i in range(len(block)):
                limits[holding, i] = ranks[holding, i] if ranks[holding, i] else u32(0xFFFFFFFF)
        for tile in range(0, len(holdings), 8):  # eight rows of `ranks` stay in the first-level cache
            for theirs in range(len(holdings)):
                limit = limits[theirs]
                for mine in range(tile, min(tile + 8, len(holdings))):
                    rank, count = ranks[mine], u32(0)
                    for i in range(len(block)):
                        count = u32(count + (rank[i] > limit[i]))
                    wins[mine, theirs] += weight * count


@functools.cache
def win_chances() -> Array:
    """`[a, b]` is the chance that holding a beats holding b outright, over every board. It takes seconds."""
    boards, weights = distinct_runouts(0, 5, suit_symmetries([]))
    threads = min(thread_count(None), 8)
    counts = np.zeros((threads, len(HOLDINGS), len(HOLDINGS)), np.int64)
    scratch = np.empty((threads, 2, len(HOLDINGS), _BLOCK), np.uint32)

    def count(batch: Array, weight: int, thread: int, _: int) -> None:
        ranks, limits = scratch[thread]
        _count_wins(HOLDINGS, np.array_split(batch, threads)[thread], weight, ranks, limits, counts[thread])

    for weight in np.unique(weights).tolist():
        alike = boards[weights == weight]
        for first in range(0, len(alike), threads * _BOARDS_A_THREAD):
            batch = alike[first : first + threads * _BOARDS_A_THREAD]
            run_split(functools.partial(count, batch, weight), threads, threads, pieces=1)

    # Each board stood for all of its suit permutations, so the counts are averaged over those.
    lanes, order = HOLDINGS.astype("<u8").view("<u2").reshape(-1, 4), np.argsort(HOLDINGS)
    wins = counts.sum(axis=0)
    total = np.zeros_like(wins)
    for suits in permutations(range(4)):
        moved = np.ascontiguousarray(lanes[:, suits]).view("<u8").ravel()
        index = order[np.searchsorted(HOLDINGS, moved, sorter=order)]
        total += wins[np.ix_(index, index)]
    chances: Array = total * (HOLDINGS[:, None] & HOLDINGS == 0) / (24 * comb(48, 5))
    return chances


@functools.lru_cache(maxsize=2)
def _win_chances_on(board: tuple[int, ...]) -> Array:
    later = np.array(list(combinations([card for card in range(52) if card not in board], 5 - len(board))))
    wins, scratch = np.zeros((len(HOLDINGS),) * 2, np.int64), np.empty((2, len(HOLDINGS), _BLOCK), np.uint32)
    _count_wins(HOLDINGS, card_sets(later) | card_sets(np.array(board)), 1, scratch[0], scratch[1], wins)
    chances: Array = wins * (HOLDINGS[:, None] & HOLDINGS == 0) / comb(48 - len(board), 5 - len(board))
    return chances


def all_in_values(board: tuple[int, ...], mine: Range, theirs: Range, payoffs: Payoffs) -> Array:
    """`[b, a]` is what my column a wins from their column b, or 0 if the two share a card."""
    chances, values = _win_chances_on(board) if board else win_chances(), np.zeros((theirs.width, mine.width))
    pairs, dealt = np.ix_(theirs.places, mine.places), theirs.sets[:, None] & mine.sets == 0
    win, tie, loss = payoffs
    values[: theirs.size, : mine.size] = (
        tie * dealt + (win - tie) * chances.T[pairs] + (loss - tie) * chances[pairs]
    )
    return values
