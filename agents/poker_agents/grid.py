"""The 13x13 grid of starting hands, which every picture of a range or a strategy is drawn on.

Pairs lie on the diagonal, suited hands above it and offsuit hands below. Cells are counted along the rows.
In a game with one hole card, each card is a cell.
"""

from collections.abc import Sequence

import numpy as np

from poker_engine.cards.text import RANKS, card_str
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.records import Array
from poker_engine.terms import Kind

SIDE = len(RANKS)
# After Okabe and Ito's palette, whose colours the colour-blind can tell apart.
_FOLD, _CALL, _SMALLEST_RAISE, _LARGEST_RAISE = "#0072b2", "#009e73", (230, 159, 0), (160, 24, 60)

_PLACES = SIDE - 1 - HOLE_PAIRS.astype(np.int64) // 4
_HIGH, _LOW = _PLACES.min(axis=1), _PLACES.max(axis=1)
_CELLS = np.where(HOLE_PAIRS[:, 0] % 4 == HOLE_PAIRS[:, 1] % 4, _HIGH * SIDE + _LOW, _LOW * SIDE + _HIGH)


def cells_of(holdings: int) -> Array:
    """The cell of each holding, in a game that has this many."""
    return _CELLS if holdings == len(HOLE_PAIRS) else np.arange(holdings)


def hand_label(row: int, column: int) -> str:
    """The name of a cell, such as `AKs`."""
    ranks = RANKS[-1 - min(row, column)] + RANKS[-1 - max(row, column)]
    return ranks + ("" if row == column else "s" if row < column else "o")


def cell_labels(holdings: Array) -> list[str]:
    if holdings.shape[1] == 1:
        return [card_str(card) for card in holdings[:, 0].tolist()]
    return [hand_label(*cell) for cell in np.ndindex(SIDE, SIDE)]


def cell_means(values: Array, weights: Array) -> Array:
    """`[cell, ...]`: the weighted mean of each cell's holdings, or 0 if they have no weight."""
    cells = cells_of(len(weights))
    totals = np.bincount(cells, weights)
    shares = weights / np.where(totals > 0, totals, 1)[cells]
    means = [np.bincount(cells, shares * column) for column in values.reshape(len(cells), -1).T]
    return np.transpose(means).reshape(len(totals), *values.shape[1:])


def cell_fills(reach: Array, possible: Array) -> Array:
    """`[cell]`: how much of it a range holds, as a share of the fullest. The board leaves `possible`."""
    held = cell_means(reach, possible)
    fills: Array = held / (held.max() or 1)
    return fills


def between(first: Sequence[int], last: Sequence[int], share: float) -> str:
    """The colour that lies a share of the way from one to another."""
    return "#" + bytes(round(a + share * (b - a)) for a, b in zip(first, last, strict=True)).hex()


def action_colours(kinds: Sequence[Kind]) -> list[str]:
    """A colour for each action of a menu. The larger a raise, the darker."""
    shares = iter(np.linspace(1, 0, kinds.count(Kind.RAISE)) if kinds.count(Kind.RAISE) > 1 else [0.6])
    passive = {Kind.FOLD: _FOLD, Kind.CHECK: _CALL, Kind.CALL: _CALL}
    return [passive.get(kind) or between(_LARGEST_RAISE, _SMALLEST_RAISE, next(shares)) for kind in kinds]
