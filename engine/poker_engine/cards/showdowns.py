"""The compiled loops behind `equity`. They work on blocks of showdowns, so that they vectorise.

Python cannot interrupt a kernel, so each job is a generator of short calls that yields its share of the work.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from poker_engine.cards.enumeration import rank_on_boards
from poker_engine.compiled.bits import f32, has, i64, u32, u64
from poker_engine.compiled.generator import draw, draw_fraction
from poker_engine.compiled.intrinsics import each, pick, popcount
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.decks import WHOLE_POT, draw_cards
from poker_engine.rules.records import Array
from poker_engine.rules.strength import strengths

#: The columns of the totals, which are floats with a row a player. `SHARE` is in units of `WHOLE_POT`.
SHARE, WINS, TIES, SQUARES, TRIALS, NUM_TOTALS = range(6)
#: The work of one call, in hands compared: under a tenth of a second.
SLICE = 20_000_000
_BLOCK = 256  # so few that the squares of their shares fit 32 bits
_DEALS_A_SLICE = 250_000
_MOST_REDEALS = 20_000_000


class Holdings(NamedTuple):
    """A player's range, as card sets and their weights. The largest weight is 1."""

    cards: Array
    weights: Array

    @property
    def weighted(self) -> bool:
        return bool(self.weights.min() < 1)

    def without(self, cards: int) -> "Holdings":
        free = self.cards & np.uint64(cards) == 0
        return Holdings(self.cards[free], self.weights[free])


def joined(ranges: list[Holdings]) -> Holdings:
    return Holdings(*map(np.concatenate, zip(*ranges, strict=True)))


def slices(boards: int, deals: int, most: int, least_boards: int) -> Iterator[tuple[slice, slice, float]]:
    """Boards by deals, cut into parts of about `most` pairs, each with its share of the whole."""
    deal_step = max(min(most // least_boards, deals), 1)
    board_step = max(most // deal_step // least_boards, 1) * least_boards
    for board in range(0, boards, board_step):
        for deal in range(0, deals, deal_step):
            pairs = min(board_step, boards - board) * min(deal_step, deals - deal)
            yield slice(board, board + board_step), slice(deal, deal + deal_step), pairs / (boards * deals)


@rule
def _tally(
    ranks: Array, deal: Array, weight: float, repeats: Array, scratch: Array, totals: Array, spread: bool
) -> None:
    """Add a block of showdowns between the rows `deal` of `ranks`, each as often as `repeats` says."""
    best, winners, counts, size = scratch[0], scratch[1], scratch[2], len(repeats)
    for i in range(size):
        best[i], winners[i], counts[i] = 0, 0, repeats[i]
    for holding in deal:
        rank = ranks[holding]
        for i in range(size):
            tied = u32(winners[i] + (rank[i] == best[i]))
            winners[i] = u32(1) if rank[i] > best[i] else tied
            best[i] = max(best[i], rank[i])
            counts[i] = counts[i] if rank[i] else u32(0)
    for player in range(len(deal)):
        rank = ranks[deal[player]]
        shares = squares = wins = tops = valid = u32(0)
        for i in range(size):
            top = counts[i] if rank[i] == best[i] else u32(0)
            share = u32(top * np.int32(f32(WHOLE_POT) / f32(np.int32(winners[i]))))
            shares, squares = u32(shares + share), u32(squares + share * share)
            wins = u32(wins + (top if winners[i] == 1 else u32(0)))
            tops, valid = u32(tops + top), u32(valid + counts[i])
        totals[player, SHARE] += weight * shares
        totals[player, SQUARES] += squares if spread else u32(0)
        totals[player, WINS] += weight * wins
        totals[player, TIES] += weight * (tops - wins)
        totals[player, TRIALS] += weight * valid


@kernel
def _enumerate(
    holdings: Holdings,
    deals: Array,
    boards: Array,
    repeats: Array,
    ranks: Array,
    scratch: Array,
    totals: Array,
) -> None:
    for start in range(0, len(boards), _BLOCK):
        rank_on_boards(holdings.cards, boards[start : start + _BLOCK], ranks)
        for deal in deals:
            weight = 1.0
            for holding in deal:
                weight *= holdings.weights[holding]
            _tally(ranks, deal, weight, repeats[start : start + _BLOCK], scratch, totals, False)


def enumerate_showdowns(
    ranges: list[Holdings], deals: Array, boards: Array, repeats: Array, totals: Array
) -> Iterator[float]:
    """Play each deal, a row of indices into the joined ranges, on each board."""
    holdings = joined(ranges)
    ranks, scratch = np.empty((len(holdings.cards), _BLOCK), np.uint32), np.empty((3, _BLOCK), np.uint32)
    for some, rows, share in slices(len(boards), len(deals), SLICE // len(ranges), _BLOCK):
        _enumerate(holdings, deals[rows], boards[some], repeats[some], ranks, scratch, totals)
        yield share


class _Deal(NamedTuple):
    """What is left to chance. Cards are card sets, and players are bit masks."""

    board: Any
    taken: Any  # the board, the dead cards and the known hands
    ranged: int
    weighted: int
    any_two: int
    holdings: Array  # the ranges, joined
    shares: Array  # for each holding, the share of its range's weight up to and including it
    ends: Array


@rule
def _draw_holding(deal: _Deal, state: Any, player: int) -> tuple[Any, Any]:
    low, count = deal.ends[player], deal.ends[player + 1] - deal.ends[player]
    if not has(deal.weighted, player):
        state, choice = draw(state, count)
        return state, deal.holdings[u64(low + choice)]
    state, point = draw_fraction(state)
    while count > 1:
        half = count >> 1
        low += pick(deal.shares[u64(low + half - 1)] <= point, half, 0)
        count -= half
    return state, deal.holdings[u64(low)]


@rule
def _deal_ranges(deal: _Deal, state: Any, holes: Array, i: int) -> tuple[Any, Any, Any]:
    """Try to fill column `i` of `holes`. Returns the cards now in use, and any that were dealt twice."""
    used, clash = deal.taken, u64(0)
    for player in each(deal.ranged):
        state, cards = _draw_holding(deal, state, player)
        holes[player, i] = cards
        clash, used = used & cards, used | cards
        if clash:
            break
    return state, used, clash


@kernel
def _sample(
    deal: _Deal, state: Any, left: int, dealt: int, holes: Array, work: tuple[Array, ...], totals: Array
) -> tuple[Any, int, int]:
    """One slice of `left` samples, of which `dealt` have their ranges dealt. Returns where it got to."""
    used, runouts, unseen, ranks, players, ones, scratch = work
    missing, tries = 5 - i64(popcount(deal.board)), 0
    while left:
        size = min(left, _BLOCK)
        while dealt < size:
            if tries == _DEALS_A_SLICE:
                return state, left, dealt
            # A clash starts the whole deal again: redrawing only the later hand would favour the earlier.
            state, used[dealt], clash = _deal_ranges(deal, state, holes, dealt)
            dealt, tries = dealt + (clash == 0), tries + 1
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
        _tally(ranks, players, 1.0, ones[:size], scratch, totals, True)
        left, dealt = left - size, 0
    return state, left, dealt


def sample_showdowns(
    ranges: list[Holdings],
    any_two: list[bool],
    board: int,
    taken: int,
    samples: int,
    seed: int,
    totals: Array,
) -> Iterator[float]:
    """Play random deals. It ends with no trials in `totals` if the ranges cannot be dealt together.

    `taken` holds the board, the dead cards and every range that is a single hand.
    """
    players, unknown = len(ranges), [player for player, hands in enumerate(ranges) if len(hands.cards) > 1]
    ranges = [hands.without(taken) if player in unknown else hands for player, hands in enumerate(ranges)]
    if not all(len(hands.cards) for hands in ranges):
        return
    # Drawing from a range is the faster way, unless it can clash with another.
    loose = sum(any_two[player] << player for player in unknown) if len(unknown) > 1 else 0
    deal = _Deal(
        board=np.uint64(board),
        taken=np.uint64(taken),
        ranged=sum(1 << player for player in unknown) & ~loose,
        weighted=sum(ranges[player].weighted << player for player in unknown),
        any_two=loose,
        holdings=joined(ranges).cards,
        shares=np.concatenate([np.cumsum(hands.weights) / hands.weights.sum() for hands in ranges]),
        ends=np.cumsum([0, *(len(hands.cards) for hands in ranges)]),
    )
    holes = np.array([np.full(_BLOCK, hands.cards[0]) for hands in ranges])
    ranks, scratch = np.empty((players, _BLOCK), np.uint32), np.empty((3, _BLOCK), np.uint32)
    work = *np.empty((3, _BLOCK), np.uint64), ranks, np.arange(players), np.ones(_BLOCK, np.uint32), scratch
    state, left, dealt, misses = seed, samples, 0, 0
    while left:
        before = left - dealt
        state, left, dealt = _sample(deal, np.uint64(state), left, dealt, holes, work, totals)
        misses = misses + _DEALS_A_SLICE if left - dealt == before else 0
        if misses >= _MOST_REDEALS:
            totals[:] = 0
            return
        yield (before - left + dealt) / samples
