"""Rules of thumb about a hand, for the bots and for the trained agents' inputs."""

from typing import Any

from poker_engine.compiled.bits import i64, u32
from poker_engine.compiled.intrinsics import popcount
from poker_engine.compiled.jit import rule
from poker_engine.rules.strength import straight_runs, suit_ranks


@rule
def rank_set(cards: Any) -> Any:
    return u32(suit_ranks(cards, 0) | suit_ranks(cards, 1) | suit_ranks(cards, 2) | suit_ranks(cards, 3))


@rule
def chen_score(high: int, low: int, suited: bool) -> float:
    """Bill Chen's score of a starting hand, unrounded: -1.5 for 72o up to 20 for aces."""
    score = 10.0 if high == 12 else high - 3.0 if high >= 9 else (high + 2) / 2
    if high == low:
        return max(2 * score, 5.0)
    gap = high - low - 1
    return score + 2 * suited - (gap if gap < 3 else min(gap + 1, 5)) + (gap < 2 and high < 10)


@rule
def straight_outs(hole: Any, board: Any) -> int:
    """How many ranks would make a straight that is better than the board's own."""
    mine, shared = rank_set(hole | board), rank_set(board)
    outs = 0
    for rank in range(13):
        outs += straight_runs(mine | 1 << rank) > straight_runs(shared | 1 << rank)
    return 0 if straight_runs(mine) else outs


@rule
def longest_suit(hole: Any, board: Any) -> tuple[int, int]:
    """The most cards of one suit that the hole cards are part of, and that suit."""
    most, longest = 0, 0
    for suit in range(4):
        count = i64(popcount(suit_ranks(hole | board, suit)))
        if suit_ranks(hole, suit) and count > most:
            most, longest = count, suit
    return most, longest
