"""What every holding wins against a whole range where a hand ends, for eight endings at a time.

With holdings sorted by strength, a showdown is one sweep. The reach of the weaker holdings is a running
sum, and a running sum for each card takes out those that share a card with the holding being valued.
"""

from typing import Any

from poker_engine.compiled.bits import u64
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.records import Array
from poker_engine.solver.lanes import LANES, load, load_square, splat, store, store_square, transpose

#: The rows of a block of payoffs. With `weaker` and `no_stronger` the reach of such holdings, and `all` that
#: of any, a value is `WIN_OVER_TIE * weaker + TIE_OVER_LOSS * no_stronger + LOSS * all`.
WIN_OVER_TIE, TIE_OVER_LOSS, LOSS = range(3)
#: A one-card holding has `card + 52` as its second card, which only the same holding shares.
CARD_ROWS = 104


@rule
def _from(start: int) -> Any:
    return start, start + 1, start + 2, start + 3, start + 4, start + 5, start + 6, start + 7


@rule
def _rows(rows: Array) -> Any:
    return rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7]


@rule
def _count(holding: Any, reach: Array, by_card: Array) -> Any:
    weight, high, low = load(reach, holding.column, 0), holding.high, holding.low
    store(by_card, high, 0, load(by_card, high, 0) + weight)
    store(by_card, low, 0, load(by_card, low, 0) + weight)
    return weight


@rule
def _unblocked(holding: Any, total: Any, by_card: Array) -> Any:
    """The reach counted so far that shares no card with `holding`. Its twin is taken out twice."""
    return total - load(by_card, holding.high, 0) - load(by_card, holding.low, 0)


@routine
def settle(
    endings: Any, ranking: Any, reach: Array, values: Array, work: Array, start: int, stop: int
) -> None:
    """Write the values at the blocks of `endings` from `start` to `stop`. `work` is scratch space."""
    reach_rows, value_rows, payoffs, num_showdown_blocks = endings
    mine, theirs, ties = ranking
    by_card, out = work[:CARD_ROWS], work[CARD_ROWS : CARD_ROWS + len(mine)]
    weights = work[CARD_ROWS + len(mine) :]
    zero = splat(work, 0)
    store(weights, len(theirs), 0, zero)  # the twin of a holding that is not in the other range
    for block in range(start, stop):
        rows = _rows(reach_rows[block])
        for at in range(0, len(theirs), LANES):
            store_square(weights, _from(at), 0, transpose(load_square(reach, rows, at)))
        for card in range(CARD_ROWS):
            store(by_card, card, 0, zero)
        win_over_tie = load(payoffs, 3 * block + WIN_OVER_TIE, 0)
        tie_over_loss = load(payoffs, 3 * block + TIE_OVER_LOSS, 0)
        loss = load(payoffs, 3 * block + LOSS, 0)

        total = zero
        showdown = block < num_showdown_blocks
        if showdown:
            for tie in range(1, len(ties)):
                for place in range(ties[tie - 1, 0], ties[tie, 0]):
                    holding = mine[u64(place)]
                    store(out, holding.column, 0, win_over_tie * _unblocked(holding, total, by_card))
                for place in range(ties[tie - 1, 1], ties[tie, 1]):
                    total += _count(theirs[u64(place)], weights, by_card)
                for place in range(ties[tie - 1, 0], ties[tie, 0]):
                    holding = mine[u64(place)]
                    value = load(out, holding.column, 0) + tie_over_loss * _unblocked(holding, total, by_card)
                    store(out, holding.column, 0, value)
        else:
            for holding in theirs:
                total += _count(holding, weights, by_card)
        for holding in mine:
            twin = (tie_over_loss + loss) * load(weights, holding.twin, 0)
            value = loss * _unblocked(holding, total, by_card) + twin
            store(out, holding.column, 0, value + load(out, holding.column, 0) if showdown else value)

        rows = _rows(value_rows[block])
        for at in range(0, len(mine), LANES):
            store_square(values, rows, at, transpose(load_square(out, _from(at), 0)))
