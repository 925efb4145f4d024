"""Exact equity with a wide range, which is summed once a board in place of being dealt hand by hand.

On each board the other players' strengths cut the wide range into levels. Running sums of its weight, in all
and by card, then say how much of it a deal beats, ties and loses to, with the hands that it blocks taken out.

This is not the solver's sweep, which sorts two ranges and values every holding. Here any number of players
need only totals, and so nothing is sorted.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from poker_engine.cards.enumeration import HOLDING_CARDS, HOLDINGS
from poker_engine.cards.evaluator import card_set
from poker_engine.cards.showdowns import SHARE, SLICE, TIES, TRIALS, WINS, Holdings, joined, slices
from poker_engine.compiled.bits import i64, u32, u64
from poker_engine.compiled.intrinsics import pick, popcount
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.decks import WHOLE_POT
from poker_engine.rules.records import Array
from poker_engine.rules.strength import STRAIGHT_FLUSH, strengths, suit_ranks

#: Weights are summed as whole numbers of this unit, so that taking hands out again leaves no residue.
_UNIT = 2.0**-51
_ALL, _COLUMNS = 52, 56  # a row of sums has a column a card, and then one for all
_BY_SET = np.argsort(HOLDINGS)

# On a board, all that matters of a card is its rank, and whether it has the suit that could make a flush.
# So there are 13 or 26 kinds of card, and the 1,326 holdings fall into 91 or 351 classes, by pair of kinds.
_NO_SUIT, _KINDS = 4, 26
_CLASSES = _KINDS * (_KINDS + 1) // 2
_KIND_OF = np.array([[card // 4 + 13 * (card % 4 == suit) for card in range(52)] for suit in range(5)])
_KIND_CARDS = np.array(
    [[card_set(np.flatnonzero(kinds == kind).tolist()) for kind in range(_KINDS)] for kinds in _KIND_OF],
    np.uint64,
)


class _Sweep(NamedTuple):
    """The holdings of the other players come first, then the wide range, and last a holding of no weight."""

    sets: Array
    cards: Array  # [holding, 2]
    classes: Array  # [flush suit, holding]
    narrow: int  # how many are the other players'
    weights: Array  # of those
    units: Array  # the weights of the wide range
    wide_at: Array  # [card, card]: where that holding of the wide range is, or the last place


class _Work(NamedTuple):
    """What is worked out for one board."""

    examples: Array  # a holding of each class
    ranks: Array  # by class
    class_levels: Array
    levels: Array  # by holding: 0 for a clash with the board, even at a cut, odd between two cuts
    cuts: Array  # the strengths that the other players can have
    seen: Array  # by strength
    sums: Array  # [level, column]
    dealt: Array


@rule
def _lowest_card(cards: Any) -> Any:
    return cards & (u64(0) - cards)


@rule
def _rank_classes(work: _Work, board: Any) -> tuple[int, int]:
    """Fill `ranks`. Returns the suit that could make a flush, and the number of classes."""
    suit, count = _NO_SUIT, 0
    for other in range(4):
        suit = other if popcount(suit_ranks(board, other)) >= 3 else suit
    for high in range(13 if suit == _NO_SUIT else _KINDS):
        first = _lowest_card(_KIND_CARDS[suit, high] & ~board)
        for low in range(high + 1):
            work.examples[u64(count + low)] = first | _lowest_card(_KIND_CARDS[suit, low] & ~(board | first))
        count += high + 1
    strengths(work.examples[:count], board, work.ranks)
    return suit, count


@rule
def _level_classes(sweep: _Sweep, work: _Work, board: Any, classes: Array, size: int) -> int:
    """Fill `class_levels`, and return the highest level."""
    ranks, class_levels, count = work.ranks, work.class_levels, 0
    for i in range(sweep.narrow):
        rank = ranks[classes[i]]
        if not (work.seen[rank] | (sweep.sets[i] & board != 0)):
            work.seen[rank], work.cuts[count] = True, rank
            count += 1
    for i in range(size):
        class_levels[i] = 1
    for cut in work.cuts[:count]:
        work.seen[cut] = False
        for i in range(size):  # this vectorises, and for so few classes that beats sorting
            class_levels[i] = u32(class_levels[i] + u32(ranks[i] >= cut) + u32(ranks[i] > cut))
    return 2 * count + 1


@rule
def _sum_levels(sweep: _Sweep, work: _Work, board: Any, classes: Array, top: int) -> None:
    """Fill `levels`, and make `sums[level]` the weight of the wide range from level 1 up to that one."""
    sums = work.sums
    for level in range(top + 1):
        for column in range(_COLUMNS):
            sums[level, column] = 0
    for i in range(len(classes)):
        level = work.levels[i] = pick(sweep.sets[i] & board, u32(0), work.class_levels[classes[i]])
        units, high, low = sweep.units[i], sweep.cards[i, 0], sweep.cards[i, 1]
        sums[level, high] += units
        sums[level, low] += units
    for level in range(1, top + 1):
        row, below, twice = sums[level], sums[level - 1], 0
        for card in range(_ALL):
            row[card] += below[card] if level > 1 else 0
            twice += row[card]
        row[_ALL] = twice >> 1


@rule
def _split_wide(sweep: _Sweep, work: _Work, deal: Array, best: int, top: int) -> tuple[float, float, float]:
    """The weight of the wide range that a deal leaves below the level `best`, at it and above it."""
    dealt, lower, equal, whole = work.dealt, work.sums[best - 1], work.sums[best], work.sums[top]
    below, up_to, total = lower[_ALL], equal[_ALL], whole[_ALL]
    for i in range(2 * len(deal)):
        card = dealt[i] = sweep.cards[u64(deal[i >> 1]), i & 1]
        below, up_to, total = below - lower[card], up_to - equal[card], total - whole[card]
        for earlier in range(i):  # a hand of two dealt cards has been taken out twice
            both = sweep.wide_at[card, dealt[earlier]]
            level, units = i64(work.levels[both]), sweep.units[both]
            below += units * (level < best)
            up_to += units * (level <= best)
            total += units
    return below * _UNIT, (up_to - below) * _UNIT, (total - up_to) * _UNIT


@kernel
def _sweep(sweep: _Sweep, work: _Work, deals: Array, boards: Array, repeats: Array, totals: Array) -> None:
    """The last row of `totals` is the wide range's, and only it counts the trials."""
    wide = totals[len(totals) - 1]
    for number in range(len(boards)):
        board = boards[number]
        suit, size = _rank_classes(work, board)
        top = _level_classes(sweep, work, board, sweep.classes[suit], size)
        _sum_levels(sweep, work, board, sweep.classes[suit], top)
        for deal in deals:
            best, least, winners, weight = 0, top, 0, float(repeats[number])
            for holding in deal:
                level = i64(work.levels[u64(holding)])
                winners = (winners if level <= best else 0) + (level >= best)
                best, least = max(best, level), min(least, level)
                weight *= sweep.weights[u64(holding)]
            if not least:
                continue
            beaten, tied, ahead = _split_wide(sweep, work, deal, best, top)
            beaten, tied, ahead = beaten * weight, tied * weight, ahead * weight
            split = tied * (WHOLE_POT / (winners + 1))
            for player in range(len(deal)):
                if work.levels[u64(deal[player])] == best:
                    totals[player, SHARE] += beaten * (WHOLE_POT / winners) + split
                    totals[player, WINS if winners == 1 else TIES] += beaten
                    totals[player, TIES] += tied
            wide[SHARE] += ahead * WHOLE_POT + split
            wide[WINS] += ahead
            wide[TIES] += tied
            wide[TRIALS] += beaten + tied + ahead


def sweep_work(sizes: list[int], deals: int) -> int:
    """The time for one board, in hands compared, for ranges of these sizes with `deals` of the others."""
    cuts = min(sum(sizes) - max(sizes), 100)
    return 500 + sum(sizes) + 30 * cuts + deals * 3 * len(sizes) ** 2


def _lay_out(narrow: Holdings, wide: Holdings) -> _Sweep:
    # Neighbours that shared a card would each wait for the other's addition to the same sum.
    mixed = np.random.default_rng(0).permutation(len(wide.cards))
    sets = np.concatenate([narrow.cards, wide.cards[mixed], HOLDINGS[:1]])
    cards = HOLDING_CARDS[_BY_SET[np.searchsorted(HOLDINGS, sets, sorter=_BY_SET)]]
    high, low = _KIND_OF[:, cards].max(axis=2), _KIND_OF[:, cards].min(axis=2)
    classes = np.ascontiguousarray(high * (high + 1) // 2 + low, np.uint16)
    places = np.arange(len(narrow.cards), len(sets) - 1)
    units, wide_at = np.zeros(len(sets), np.int64), np.full((52, 52), len(sets) - 1, np.uint32)
    units[places] = np.ceil(wide.weights[mixed] / _UNIT)
    wide_at[cards[places, 0], cards[places, 1]] = wide_at[cards[places, 1], cards[places, 0]] = places
    return _Sweep(sets, cards, classes, len(narrow.cards), narrow.weights, units, wide_at)


def sweep_showdowns(
    ranges: list[Holdings], widest: int, used: int, deals: Array, boards: Array, repeats: Array, totals: Array
) -> Iterator[float]:
    """Play the range `widest` against each deal of the others on each board. `used` has the known cards."""
    others = [player for player in range(len(ranges)) if player != widest]
    cards, weights = ranges[widest].without(used)
    if not len(cards):
        return
    sweep = _lay_out(joined([ranges[player] for player in others]), Holdings(cards, weights / weights.max()))
    work = _Work(
        examples=np.empty(_CLASSES, np.uint64),
        ranks=np.empty(_CLASSES, np.uint32),
        class_levels=np.empty(_CLASSES, np.uint32),
        levels=np.empty(len(sweep.sets), np.uint32),
        cuts=np.empty(_CLASSES, np.uint32),
        seen=np.zeros((STRAIGHT_FLUSH + 1) << 20, np.bool_),
        sums=np.empty((2 * _CLASSES + 2, _COLUMNS), np.int64),
        dealt=np.empty(2 * len(others), np.uint8),
    )
    found = np.zeros_like(totals)
    most = SLICE * len(deals) // sweep_work([len(hands.cards) for hands in ranges], len(deals))
    for some, rows, share in slices(len(boards), len(deals), most, 1):
        _sweep(sweep, work, deals[rows], boards[some], repeats[some], found)
        yield share
    found[:, TRIALS] = found[-1, TRIALS]
    totals[[*others, widest]] = found * weights.max()
