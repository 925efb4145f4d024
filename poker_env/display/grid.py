"""The 13x13 grid of starting hands, in a terminal or a picture: a strategy, or a number for each hand."""

import os
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.text import Text

from poker_agents.grid import SIDE, action_colours, between, cell_fills, cell_means, cells_of, hand_label
from poker_engine.cards.text import RANKS, card_str
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.rules.records import Array
from poker_engine.terms import Kind
from poker_env.display.plots import plotting

WIDTH = 80
_CELL = 5  # characters, so that the grid fits the width
_TITLE_WIDTH = 70  # characters, in a picture
_FAINTEST = 0.02  # a cell that is emptier than this is left blank in the terminal
_MIXES = 0.1  # without colour, a cell also names a second action that it takes this often
_EMPTY, _LOWEST, _HIGHEST = "#3a3a3a", (170, 75, 0), (0, 114, 178)


def range_text(weights: Array, possible: Array) -> str:
    """A range as `range_weights` reads it, scaled to a largest weight of 1 and rounded to four decimals.

    A cell whose `possible` hands all have one weight is written as one term.
    """
    rounded, cells, terms = np.round(weights / weights.max(), 4), cells_of(len(weights)), []
    for cell in range(SIDE * SIDE):
        hands = np.flatnonzero((cells == cell) & possible)[::-1]
        named = {"".join(map(card_str, HOLE_PAIRS[hand].tolist())): rounded[hand] for hand in hands}
        if len(set(named.values())) == 1:
            named = {hand_label(*divmod(cell, SIDE)): rounded[hands[0]]}
        terms += [name if weight == 1 else f"{name}:{weight:g}" for name, weight in named.items() if weight]
    return ", ".join(terms)


class _Chart(ABC):
    """`reach` is the range that is held, and `possible` has the hands that the board leaves."""

    def __init__(self, reach: Array, possible: Array) -> None:
        #: `[row, column]` is how much of a cell is held, as a share of the fullest cell.
        self.fills = cell_fills(reach, possible).reshape(SIDE, SIDE)

    @abstractmethod
    def text(self, colour: bool = True) -> Text: ...

    @abstractmethod
    def _draw(self, axes: Any) -> None:
        """Fill and label the cells of a picture, each of which is a unit square around `(column, row)`."""

    def show(self) -> None:
        """Print the grid, in colour if the output takes it."""
        console = Console(soft_wrap=True)
        console.print(self.text(console.color_system is not None and not console.no_color))

    def _bars(self, axes: Any, starts: Any, widths: Any, **style: Any) -> None:
        """Part of each cell's width, filled from the bottom as far as the cell is held."""
        (rows, columns), heights = np.divmod(np.arange(SIDE * SIDE), SIDE), 0.94 * self.fills.ravel()
        axes.bar(columns - 0.47 + 0.94 * starts, -heights, 0.94 * widths, rows + 0.47, align="edge", **style)

    def _label(self, axes: Any, row: int, column: int, text: str) -> None:
        shade = "white" if self.fills[row, column] >= _FAINTEST else "#808080"
        axes.text(column, row, text, ha="center", va="center", color=shade, fontsize=8.5)

    def plot(self, path: str | os.PathLike[str], title: str = "") -> None:
        """Save the grid as a picture, in the format that the file's suffix names."""
        with plotting(path, (7, 8), bbox_inches="tight") as figure:
            axes = figure.subplots()
            rows, columns = np.divmod(np.arange(SIDE * SIDE), SIDE)
            axes.bar(columns, 0.94, 0.94, rows - 0.47, color=_EMPTY)
            self._draw(axes)
            axes.set(xlim=(-0.5, SIDE - 0.5), ylim=(SIDE - 0.5, -0.5), aspect="equal")
            lines = [textwrap.fill(line, _TITLE_WIDTH) for line in title.splitlines()]
            axes.set_title("\n".join(lines), fontsize=11)
            axes.set_axis_off()


class Grid(_Chart):
    """`strategy` is `[1326, actions]` in the order of `HOLE_PAIRS`, with zeros for an impossible hand.

    `names` has one name an action, in menu order: fold, check or call, and then the raises. Hands count by
    `weights`, which is how often each is held. Cells are filled by `reach`, which is the same before the
    other players' cards are counted. Actions that no hand takes are left out.
    """

    def __init__(
        self, strategy: Array, names: Sequence[str], weights: Array | None = None, reach: Array | None = None
    ) -> None:
        if strategy.shape != (len(HOLE_PAIRS), len(names)):
            raise ValueError(f"a strategy for this grid has shape (1326, {len(names)}), got {strategy.shape}")
        possible: Array = strategy.sum(axis=1) > 0
        held: Array = possible * (np.ones(1) if weights is None else weights)
        super().__init__(held if reach is None else reach * (held > 0), possible)
        self.names = list(names)
        #: `[row, column, action]` is how often a cell's hands take the action; zeros if none of them is held.
        self.cells = cell_means(strategy, held).reshape(SIDE, SIDE, -1)
        #: Each action's share of the whole range.
        self.shares = held @ strategy / (held.sum() or 1)
        taken = np.flatnonzero(self.shares).tolist()
        kinds = [Kind.RAISE if each >= FIRST_RAISE else Kind.CALL if each else Kind.FOLD for each in taken]
        self._colours = dict(zip(taken, action_colours(kinds), strict=True))

    def _coloured_cell(self, row: int, column: int) -> Text:
        label, fill = hand_label(row, column).center(_CELL), self.fills[row, column]
        if fill < _FAINTEST:
            return Text(label, f"#808080 on {_EMPTY}")
        filled = max(round(fill * _CELL), 1)
        actions = np.searchsorted(np.cumsum(self.cells[row, column]), (np.arange(filled) + 0.5) / filled)
        shades = [self._colours[action] for action in actions.tolist()] + [_EMPTY] * (_CELL - filled)
        return Text.assemble(*zip(label, (f"white on {shade}" for shade in shades), strict=True))

    def _plain_cell(self, row: int, column: int) -> Text:
        if self.fills[row, column] < _FAINTEST:
            return Text("  .".ljust(_CELL))
        label, shares = hand_label(row, column), self.cells[row, column]
        first, second = np.argsort(-shares, kind="stable")[:2]
        keys = np.base_repr(first, 36) + (np.base_repr(second, 36) if shares[second] >= _MIXES else "")
        return Text((label + ":" * (len(label + keys) < _CELL) + keys).ljust(_CELL))

    def text(self, colour: bool = True) -> Text:
        """The grid over a legend. Without colour, a cell gives the numbers of its likeliest actions."""
        cell = self._coloured_cell if colour else self._plain_cell
        lines = [Text(" ").join(cell(row, column) for column in range(SIDE)) for row in range(SIDE)]
        longest = max((len(self.names[action]) for action in self._colours), default=0)
        keys = [
            Text.assemble(
                Text("  ", f"on {shade}") if colour else f"{np.base_repr(action, 36):>2}",
                f" {self.shares[action]:6.1%}  {self.names[action]:{longest}}",
            )
            for action, shade in self._colours.items()
        ]
        across = max((WIDTH + 2) // (longest + 13), 1)
        lines += [Text(), *(Text("  ").join(keys[i : i + across]) for i in range(0, len(keys), across))]
        mixes = np.sort(self.cells)[:, :, -2] >= _MIXES
        if not colour and (mixes & (self.fills >= _FAINTEST)).any():
            lines.append(Text("A cell with two numbers mixes those actions, and has the likelier first."))
        for line in lines:
            line.rstrip()
        return Text("\n").join(lines)

    def _draw(self, axes: Any) -> None:
        starts = np.zeros(SIDE * SIDE)
        for action, shade in self._colours.items():
            widths = self.cells[:, :, action].ravel()
            label = f"{self.names[action]}  {self.shares[action]:.1%}"
            self._bars(axes, starts, widths, color=shade, label=label)
            starts = starts + widths
        for row, column in np.ndindex(SIDE, SIDE):
            self._label(axes, row, column, hand_label(row, column))
        axes.figure.legend(loc="outside lower center", ncols=3, frameon=False)


class Heatmap(_Chart):
    """A number for each hand, `[1326]`. A cell shows the mean of its hands, which count by `weights`.

    Cells that `reach` leaves all but empty are blank. `possible` has the hands that the board leaves.
    """

    def __init__(self, values: Array, weights: Array, reach: Array, possible: Array) -> None:
        super().__init__(reach * (weights > 0), possible)
        #: `[row, column]`
        self.cells = cell_means(values, weights).reshape(SIDE, SIDE)
        shown = self.cells[self.fills >= _FAINTEST]
        self._heat = ((self.cells - shown.min()) / (np.ptp(shown) or 1)).clip(0, 1)

    def _number(self, row: int, column: int) -> str:
        value = self.cells[row, column]
        forms = (f"{value:z.1f}", f"{value:.0f}", f"{value / 1e3:.0f}k", f"{value:.0e}".replace("+0", ""))
        return next((form for form in forms if len(form) <= _CELL), forms[-1])

    def _shade(self, row: int, column: int) -> str:
        return between(_LOWEST, _HIGHEST, self._heat[row, column])

    def text(self, colour: bool = True) -> Text:
        """The numbers, between the ranks of their rows and columns."""

        def cell(row: int, column: int) -> Text:
            if self.fills[row, column] < _FAINTEST:
                return Text(".".rjust(_CELL), f"#808080 on {_EMPTY}" if colour else "")
            style = f"white on {self._shade(row, column)}" if colour else ""
            return Text(self._number(row, column).rjust(_CELL), style)

        lines = [Text(" " + "".join(rank.rjust(_CELL + 1) for rank in RANKS[::-1]))]
        for row, rank in enumerate(RANKS[::-1]):
            lines.append(Text(" ").join([Text(rank), *(cell(row, column) for column in range(SIDE))]))
        return Text("\n").join([*lines, Text(), Text("Suited hands are above the diagonal.")])

    def _draw(self, axes: Any) -> None:
        self._bars(axes, 0, 1, color=[self._shade(*cell) for cell in np.ndindex(SIDE, SIDE)])
        for row, column in np.ndindex(SIDE, SIDE):
            number = f"\n{self._number(row, column)}" if self.fills[row, column] >= _FAINTEST else ""
            self._label(axes, row, column, hand_label(row, column) + number)
