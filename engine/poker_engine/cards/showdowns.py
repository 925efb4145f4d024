"""The compiled loops behind `equity`. They work on blocks of showdowns, so that they vectorise."""

from typing import Any, NamedTuple

import numpy as np

from poker_engine.cards.enumeration import rank_on_boards
from poker_engine.compiled.bits import f32, i64, u32, u64
from poker_engine.compiled.generator import draw
from poker_engine.compiled.intrinsics import each, popcount
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.records import Array
from poker_engine.rules.sampling import WHOLE_POT, draw_cards
from poker_engine.rules.strength import strengths

#: The columns of the totals, which have a row a player.
SHARE, WINS, TIES, SQUARES, NUM_TOTALS = range(5)
_BLOCK = 256  # so few that the squares of their shares fit 32 bits
_MOST_REDEALS = 20_000_000


@rule
def _tally(ranks: Array, deal: Array, weight: Array, scratch: Array, totals: Array, spread: bool) -> Any:
    """Add a block of showdowns between the rows `deal` of `ranks`. Returns how many were possible."""
    best, winners, counts, size = scratch[0], scratch[1], scratch[2], len(weight)
    for i in range(size):
        best[i], winners[i], counts[i] = 0, 0, weight[i]
    for holding in deal:
        rank = ranks[holding]
        for i in range(size):
            tied = u32(winners[i] + (rank[i] == best[i]))
            winners[i] = u32(1) if rank[i] > best[i] else tied
            best[i] = max(best[i], rank[i])
            counts[i] = counts[i] if rank[i] else u32(0)
    valid = u32(0)
    for player in range(len(deal)):
        rank = ranks[deal[player]]
        shares = squares = wins = tops = valid = u32(0)
        for i in range(size):
            top = counts[i] if rank[i] == best[i] else u32(0)
            share = u32(top * np.int32(f32(WHOLE_POT) / f32(np.int32(winners[i]))))
            shares, squares = u32(shares + share), u32(squares + share * share)
            wins = u32(wins + (top if winners[i] == 1 else u32(0)))
            tops, valid = u32(tops + top), u32(valid + counts[i])
        totals[player, SHARE] += shares
        totals[player, SQUARES] += squares if spread else u32(0)
        totals[player, WINS] += wins
        totals[player, TIES] += tops - wins
    return valid


@kernel
def _enumerate(
    holdings: Array, deals: Array, boards: Array, weights: Array, ranks: Array, scratch: Array, totals: Array
) -> int:
    trials = 0
    for start in range(0, len(boards), _BLOCK):
        rank_on_boards(holdings, boards[start : start + _BLOCK], ranks)
        for deal in deals:
            trials += _tally(ranks, deal, weights[start : start + _BLOCK], scratch, totals, False)
    return trials


def enumerate_showdowns(holdings: Array, deals: Array, boards: Array, weights: Array, totals: Array) -> int:
    """Play each deal, a row of indices into `holdings`, on each board. Returns the number of trials."""
    ranks, scratch = np.empty((len(holdings), _BLOCK), np.uint32), np.empty((3, _BLOCK), np.uint32)
    return _enumerate(holdings, deals, boards, weights, ranks, scratch, totals)


class _Deal(NamedTuple):
    """What is left to chance. Cards are card sets, and players are bit masks."""

    board: Any
    taken: Any  # the board, the dead cards and the known hands
    ranged: int
    any_two: int
    holdings: Array  # the ranges, joined
    ends: Array


@rule
def _deal_ranges(deal: _Deal, state: Any, holes: Array, i: int) -> tuple[Any, Any, bool]:
    """Fill column `i` of `holes`. Returns the cards now in use, and whether the ranges could be dealt."""
    used = deal.taken
    for _ in range(_MOST_REDEALS):
        # A clash starts the whole deal again: redrawing only the later hand would favour the earlier.
        used, clash = deal.taken, u64(0)
        for player in each(deal.ranged):
            state, choice = draw(state, deal.ends[player + 1] - deal.ends[player])
            cards = holes[player, i] = deal.holdings[u64(deal.ends[player] + choice)]
            clash, used = used & cards, used | cards
            if clash:
                break
        if not clash:
            return state, used, True
    return state, used, False


@kernel
def _sample(
    deal: _Deal, state: Any, samples: int, holes: Array, sets: Array, work: tuple[Array, ...], totals: Array
) -> bool:
    used, runouts, unseen = sets[0], sets[1], sets[2]
    ranks, players, ones, scratch = work
    missing = 5 - i64(popcount(deal.board))
    for start in range(0, samples, _BLOCK):
        size = min(samples - start, _BLOCK)
        for i in range(size):
            state, used[i], possible = _deal_ranges(deal, state, holes, i)
            if not possible:
                return False
        for player in each(deal.any_two):
            for i in range(size):
                state, holes[player, i] = draw_cards(state, used[i], 2)
                used[i] |= holes[player, i]
        for i in range(size):
            state, runouts[i] = draw_cards(state, used[i], missing)
        for player in players:
            for i in range(size):
                unseen[i] = holes[player, i] | runouts[i]
            strengths(unseen[:size], deal.board, ranks[player])
        _tally(ranks, players, ones[:size], scratch, totals, True)
    return True


def sample_showdowns(
    ranges: list[Array], any_two: list[bool], board: int, taken: int, samples: int, seed: int, totals: Array
) -> int:
    """Returns the number of trials, or 0 if the ranges cannot be dealt together.

    `taken` holds the board, the dead cards and every range that is a single hand.
    """
    players, unknown = len(ranges), [player for player, cards in enumerate(ranges) if len(cards) > 1]
    ranges = [cards[cards & np.uint64(taken) == 0] if len(cards) > 1 else cards for cards in ranges]
    if not all(map(len, ranges)):
        return 0
    # Drawing from a range is the faster way, unless it can clash with another.
    loose = sum(any_two[player] << player for player in unknown) if len(unknown) > 1 else 0
    ranged = sum(1 << player for player in unknown) & ~loose
    ends = np.cumsum([0, *map(len, ranges)])
    deal = _Deal(np.uint64(board), np.uint64(taken), ranged, loose, np.concatenate(ranges), ends)
    holes = np.array([np.full(_BLOCK, cards[0]) for cards in ranges])
    ranks, scratch = np.empty((players, _BLOCK), np.uint32), np.empty((3, _BLOCK), np.uint32)
    work = ranks, np.arange(players), np.ones(_BLOCK, np.uint32), scratch
    sets = np.empty((3, _BLOCK), np.uint64)
    return samples if _sample(deal, np.uint64(seed), samples, holes, sets, work, totals) else 0
