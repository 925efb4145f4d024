"""A strategy as the 13x13 grid of starting hands, in the terminal or as a picture.

Pairs lie on the diagonal, suited hands above it and offsuit hands below.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.text import Text

from poker_engine.cards.text import RANKS
from poker_engine.rules.holdings import HOLE_PAIRS
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.rules.records import Array
from poker_env.display.plots import check_plot_path

_SIDE = len(RANKS)
_CELL = 5  # characters, so that the grid fits 80 columns
_FOLD, _CALL, _EMPTY = "#3b6ea5", "#3d8b57", "#3a3a3a"
_SMALLEST_RAISE, _LARGEST_RAISE = np.array([217, 130, 43]), np.array([122, 16, 40])


def _cells() -> Array:
    """The cell of each holding, counted along the rows."""
    places = _SIDE - 1 - HOLE_PAIRS.astype(np.int64) // 4
    high, low = places.min(axis=1), places.max(axis=1)
    suited = HOLE_PAIRS[:, 0] % 4 == HOLE_PAIRS[:, 1] % 4
    cells: Array = np.where(suited, high * _SIDE + low, low * _SIDE + high)
    return cells


def hand_label(row: int, column: int) -> str:
    """The name of a cell, such as `AKs`."""
    ranks = RANKS[-1 - min(row, column)] + RANKS[-1 - max(row, column)]
    return ranks + ("" if row == column else "s" if row < column else "o")


class Grid:
    """`strategy` is `[1326, actions]` in the order of `HOLE_PAIRS`, with zeros for an impossible hand.

    `names` has one name an action, in menu order: fold, check or call, and then the raises. `weights` is the
    range that reaches this decision, if not every hand does. Actions that no hand takes are left out.
    """

    def __init__(self, strategy: Array, names: Sequence[str], weights: Array | None = None) -> None:
        if strategy.shape != (len(HOLE_PAIRS), len(names)):
            raise ValueError(f"a strategy for this grid has shape (1326, {len(names)}), got {strategy.shape}")
        played = strategy if weights is None else strategy * weights[:, None]
        totals = np.zeros((_SIDE * _SIDE, len(names)))
        np.add.at(totals, _cells(), played)
        held = totals.sum(axis=1, keepdims=True)
        self.names = list(names)
        #: `[row, column, action]` is how often a cell's hands take the action; zeros if none of them is held.
        self.cells = (totals / np.where(held > 0, held, 1)).reshape(_SIDE, _SIDE, -1)
        #: Each action's share of the whole range.
        self.shares = totals.sum(axis=0) / (held.sum() or 1)
        taken = np.flatnonzero(self.shares).tolist()
        raises = [action for action in taken if action >= FIRST_RAISE]
        ramp = np.linspace(_LARGEST_RAISE, _SMALLEST_RAISE, len(raises)).astype(int)[::-1]
        colours = {action: "#" + bytes(rgb).hex() for action, rgb in zip(raises, ramp.tolist(), strict=True)}
        self._colours = {action: colours.get(action, _CALL if action else _FOLD) for action in taken}

    def _coloured_cell(self, row: int, column: int) -> Text:
        label, shares = hand_label(row, column).center(_CELL), self.cells[row, column]
        if not shares.any():
            return Text(label, f"#808080 on {_EMPTY}")
        actions = np.searchsorted(np.cumsum(shares), (np.arange(_CELL) + 0.5) / _CELL).tolist()
        styles = (f"white on {self._colours[action]}" for action in actions)
        return Text.assemble(*zip(label, styles, strict=True))

    def _plain_cell(self, row: int, column: int) -> Text:
        shares = self.cells[row, column]
        return Text(
            (f"{hand_label(row, column)}:{shares.argmax():x}" if shares.any() else "  .").ljust(_CELL)
        )

    def text(self, colour: bool = True) -> Text:
        """The grid over a legend. Without colour, a cell gives the number of its likeliest action."""
        cell = self._coloured_cell if colour else self._plain_cell
        lines = [Text(" ").join(cell(row, column) for column in range(_SIDE)) for row in range(_SIDE)]
        lines.append(Text())
        for action, shade in self._colours.items():
            key = Text("  ", f"on {shade}") if colour else Text(f"{action:2x}")
            lines.append(Text.assemble(key, f" {self.shares[action]:6.1%}  {self.names[action]}"))
        return Text("\n").join(lines)

    def show(self) -> None:
        """Print the grid, in colour if the output takes it."""
        console = Console(soft_wrap=True)
        console.print(self.text(console.color_system is not None and not console.no_color))

    def plot(self, path: str | os.PathLike[str], title: str = "") -> None:
        """Save the grid as a picture, in the format that the file's suffix names."""
        check_plot_path(Path(path))
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 8), layout="constrained")
        axes = figure.subplots()
        rows, columns = np.divmod(np.arange(_SIDE * _SIDE), _SIDE)
        left, width = columns - 0.47, 0.94
        axes.barh(rows, width, width, left, color="#d8d8d8")
        for action, shade in self._colours.items():
            part = width * self.cells[rows, columns, action]
            axes.barh(
                rows, part, width, left, color=shade, label=f"{self.names[action]}  {self.shares[action]:.1%}"
            )
            left = left + part
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            shade = "white" if self.cells[row, column].any() else "#909090"
            axes.text(column, row, hand_label(row, column), ha="center", va="center", color=shade, fontsize=9)
        axes.set(xlim=(-0.5, _SIDE - 0.5), ylim=(_SIDE - 0.5, -0.5), aspect="equal")
        axes.set_title(title, fontsize=11, parse_math=False)
        axes.set_axis_off()
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
        figure.savefig(path, dpi=110)
