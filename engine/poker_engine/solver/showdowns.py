"""What every holding wins against a whole range, for eight ranges at a time.

With holdings sorted by strength, a showdown is one sweep. The weight of the weaker holdings is a running
sum, and a running sum for each card takes out those that share a card with the holding being valued. The
solver sweeps the ends of a betting round, and `Runouts` sweeps the boards of a hand that is checked down.
"""

from collections.abc import Sequence
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np

from poker_engine.compiled.bits import clear, u64
from poker_engine.compiled.jit import kernel, routine, rule
from poker_engine.rules.records import Array
from poker_engine.rules.variants import VARIANTS
from poker_engine.solver.boards import BLOCKED, CARD_ROWS, Deck, card_sets, deck_of, rank_holdings
from poker_engine.solver.lanes import (
    LANES,
    aligned_zeros,
    load,
    load_square,
    splat,
    store,
    store_square,
    transpose,
)
from poker_engine.solver.tree import Endings

#: The rows of a block of payoffs. A value is `WIN_OVER_TIE` times the weight that a holding beats, plus
#: `TIE_OVER_LOSS` times the weight that it beats or ties, plus `LOSS` times all that it can meet.
WIN_OVER_TIE, TIE_OVER_LOSS, LOSS = range(3)


class Cards(NamedTuple):
    """Both ranges on one board, as the walking player sees them."""

    mine: Array  #: `RANKED`, from the weakest up
    theirs: Array
    twins: Array  #: for each of the player's columns, the opponent's column with the same cards
    possible: Array  #: for each of the opponent's columns, 1 if the board leaves it


@rule
def _count(holding: Any, weights: Array, by_card: Array) -> Any:
    weight, high, low = load(weights, holding.column, 0), holding.high, holding.low
    store(by_card, high, 0, load(by_card, high, 0) + weight)
    store(by_card, low, 0, load(by_card, low, 0) + weight)
    return weight


@rule
def _unblocked_by(holding: Any, total: Any, by_card: Array) -> Any:
    """The weight counted so far that shares no card with `holding`. Its own twin is taken out twice."""
    return total - load(by_card, holding.high, 0) - load(by_card, holding.low, 0)


@rule
def _sweep(
    mine: Array,
    theirs: Array,
    win_over_tie: Any,
    tie_over_loss: Any,
    weights: Array,
    by_card: Array,
    out: Array,
    showdown: bool,
    adds: bool,
) -> Any:
    """Count all of `theirs` into `by_card`, and return their total weight.

    At a showdown, each of `mine` gets its first two terms on the way: written to `out`, or added to it.
    """
    total, i, j, one = splat(weights, 0), u64(0), u64(0), u64(1)
    for card in range(CARD_ROWS):
        store(by_card, card, 0, total)
    while showdown and mine[i].strength != BLOCKED:
        strength, first = mine[i].strength, i
        while theirs[j].strength < strength:
            total += _count(theirs[j], weights, by_card)
            j += one
        while mine[i].strength == strength:
            holding = mine[i]
            value = win_over_tie * _unblocked_by(holding, total, by_card)
            store(out, holding.column, 0, load(out, holding.column, 0) + value if adds else value)
            i += one
        while theirs[j].strength == strength:
            total += _count(theirs[j], weights, by_card)
            j += one
        for tied in range(first, i):
            holding = mine[tied]
            value = tie_over_loss * _unblocked_by(holding, total, by_card)
            store(out, holding.column, 0, load(out, holding.column, 0) + value)
    while theirs[j].strength != BLOCKED:
        total += _count(theirs[j], weights, by_card)
        j += one
    return total


@rule
def _from(start: int) -> Any:
    return start, start + 1, start + 2, start + 3, start + 4, start + 5, start + 6, start + 7


@rule
def _rows(rows: Array) -> Any:
    return rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7]


@routine
def value_endings(
    endings: Endings, cards: Cards, reach: Array, values: Array, scratch: Array, start: int, stop: int
) -> None:
    """Write the values at the blocks of `endings` from `start` to `stop`."""
    reach_rows, value_rows, payoffs, num_showdown_blocks = endings
    mine, theirs, twins, _ = cards
    my_width, their_width = values.shape[1], reach.shape[1]
    by_card, out = scratch[:CARD_ROWS], scratch[CARD_ROWS : CARD_ROWS + my_width]
    weights, zero = scratch[CARD_ROWS + my_width :], splat(scratch, 0)
    store(weights, their_width, 0, zero)  # the twin of a holding that is not in the other range
    for column in range(my_width):
        store(out, column, 0, zero)
    for block in range(start, stop):
        rows = _rows(reach_rows[block])
        for at in range(0, their_width, LANES):
            store_square(weights, _from(at), 0, transpose(load_square(reach, rows, at)))
        win_over_tie = load(payoffs, 3 * block + WIN_OVER_TIE, 0)
        tie_over_loss = load(payoffs, 3 * block + TIE_OVER_LOSS, 0)
        loss, showdown = load(payoffs, 3 * block + LOSS, 0), block < num_showdown_blocks

        total = _sweep(mine, theirs, win_over_tie, tie_over_loss, weights, by_card, out, showdown, False)
        for holding in mine:
            if holding.strength == BLOCKED:
                break
            twin = (tie_over_loss + loss) * load(weights, twins[holding.column], 0)
            value = loss * _unblocked_by(holding, total, by_card) + twin
            store(out, holding.column, 0, value + load(out, holding.column, 0) if showdown else value)

        rows = _rows(value_rows[block])
        for at in range(0, my_width, LANES):
            store_square(values, rows, at, transpose(load_square(out, _from(at), 0)))


@kernel
def _sum_margins(boards: Array, weights: Array, by_card: Array, out: Array) -> None:
    """Add up showdowns that pay 1 for a win, 0 for a tie and -1 for a loss."""
    one = splat(weights, 1)
    for board in range(len(boards)):
        ranked = boards[board]
        total = _sweep(ranked, ranked, one, one, weights, by_card, out, True, True)
        for holding in ranked:
            if holding.strength == BLOCKED:
                break
            store(
                out, holding.column, 0, load(out, holding.column, 0) - _unblocked_by(holding, total, by_card)
            )


@kernel
def _sum_unblocked(ranges: Array, by_card: Array, out: Array) -> None:
    """In `HOLE_PAIRS`, the hands with one lower card follow each other, so these loops are over slices."""
    for row in range(len(ranges)):
        weights, left, start, total = ranges[row], out[row], u64(0), 0.0
        clear(by_card)
        for low in range(51):
            higher, of_low = by_card[low + 1 :], 0.0
            for step in range(u64(len(higher))):
                higher[step] += weights[start + step]
            for step in range(u64(len(higher))):
                of_low += weights[start + step]
            by_card[low] += of_low
            start, total = start + u64(len(higher)), total + of_low
        start = u64(0)
        for low in range(51):
            higher, others = by_card[low + 1 :], total - by_card[low]
            for step in range(u64(len(higher))):
                weight = others - higher[step] + weights[start + step]
                left[start + step] = (
                    weight if weight > 1e-14 * total else 0
                )  # any less is an error of rounding
            start += u64(len(higher))


def unblocked(deck: Deck, ranges: Array) -> Array:
    """For ranges `[..., holdings]`: the weight of each that can be dealt beside each holding."""
    rows, out = np.ascontiguousarray(ranges, np.float64).reshape(-1, len(deck.sets)), np.empty(ranges.shape)
    if deck.holdings.shape[1] == 1:
        return (rows @ (1 - np.eye(len(deck.sets)))).reshape(out.shape)
    _sum_unblocked(rows, np.empty(52), out.reshape(rows.shape))
    return out


class Runouts:
    """The ways to finish a board: all of them if there are at most `most`, or else about that many, drawn.

    Ranges are the rows of an array, with a weight for each holding. Results have the same shape.
    """

    def __init__(
        self, variant: str, board: Sequence[int], most: int = 0, generator: np.random.Generator | None = None
    ) -> None:
        rules, deck = VARIANTS[variant], deck_of(variant)
        left, missing = [card for card in rules.deck if card not in board], rules.board_sizes[-1] - len(board)
        if generator is None or comb(len(left), missing) <= most:
            to_come = np.array(list(combinations(left, missing)), np.int64)
        else:
            # Shuffles that are cut up give fair draws, in which each card also comes about equally often.
            each = len(left) // missing
            shuffles = generator.permuted(np.tile(left, (-(-most // each), 1)), axis=1)
            to_come = shuffles[:, : each * missing].reshape(-1, missing)
        boards = card_sets(to_come) | card_sets(np.array(board, np.int64))
        self._deck, self._ranked = deck, rank_holdings(deck.sets, deck.card_rows, boards)
        #: Which holdings the board leaves.
        self.possible = deck.possible(board)
        # How many of the runouts two holdings leave, on average. Dividing by this keeps a sample unbiased.
        self._open = len(to_come) * comb(len(left) - 2 * rules.hole_cards, missing) / comb(len(left), missing)

    def unblocked(self, ranges: Array) -> Array:
        """For each holding, the weight of each range that can be dealt beside it."""
        weights: Array = unblocked(self._deck, ranges * self.possible) * self.possible
        return weights

    def margins(self, ranges: Array) -> Array:
        """For each holding, the weight of each range that it beats less that which beats it, on average."""
        results = np.empty(ranges.shape)
        for start in range(0, len(ranges), LANES):
            some = ranges[start : start + LANES]
            weights, out = aligned_zeros((2, len(self.possible), LANES), np.float64)
            weights[:, : len(some)] = some.T
            _sum_margins(self._ranked, weights, aligned_zeros((CARD_ROWS, LANES), np.float64), out)
            results[start : start + LANES] = out.T[: len(some)]
        return results / self._open
