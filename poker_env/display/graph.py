"""A running total as a small line graph in text."""

from collections.abc import Sequence
from itertools import pairwise

_ASCII = str.maketrans("─│╭╮╰╯┤┈", "-|++++|.")


def line_graph(values: Sequence[float], width: int, height: int) -> list[str]:
    """Rows that show two or more values from left to right, with zero, the extremes and the last marked."""
    low, high = min(*values, 0), max(*values, 0)

    def row_of(value: float) -> int:
        return round((high - value) / (high - low) * (height - 1)) if high > low else 0

    columns = min(width, 4 * len(values))
    levels = [row_of(values[round(i * (len(values) - 1) / columns)]) for i in range(columns + 1)]
    cells = [["┈" if row == row_of(0) else " "] * columns for row in range(row_of(low) + 1)]
    for column, (before, after) in enumerate(pairwise(levels)):
        for row in range(min(before, after), max(before, after)):
            cells[row][column] = "│"
        corners = "──" if before == after else "╯╭" if after < before else "╮╰"
        cells[before][column], cells[after][column] = corners[0], corners[1]
    labels = {row_of(value): f"{value:+,.0f}" if value else "0" for value in (values[-1], 0, low, high)}
    margin = max(map(len, labels.values()))
    return [f"{labels.get(row, ''):>{margin}} ┤{''.join(line)}".rstrip() for row, line in enumerate(cells)]


def in_ascii(text: str) -> str:
    """The same text for an output that lacks the graph's characters."""
    return text.translate(_ASCII)
