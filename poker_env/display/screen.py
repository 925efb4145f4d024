"""A whole window of any size: the table, the log under it, and the sitting's results beside them."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from poker_env.display.felt import LARGE, SMALL, Canvas, Row, draw_felt, list_seats, with_suits
from poker_env.display.narration import RESULT, Line
from poker_env.display.scene import Scene

REPORT_WIDTH = 56
_STAGE_WIDTH = 10
_BETWEEN = " · "
#: The fewest rows under each size of table, for the log and the prompt.
_ROWS_BELOW = {LARGE: 14, SMALL: 7}
_ROWS_FOR_EARLIER_HANDS = 14


@dataclass(frozen=True)
class Frame:
    """One moment of a sitting."""

    title: str
    scene: Scene
    total: str = ""
    report: Sequence[str] = ()  # the sitting so far, for a window with room for it


def wrap(text: str, width: int, style: str = "") -> list[Row]:
    """Rows with a margin of one column. A line that fits keeps its spaces."""
    room = max(width - 1, 8)
    parts = [
        part
        for line in text.splitlines()
        for part in ([line] if len(line) <= room else textwrap.wrap(line, room, subsequent_indent="  "))
    ]
    return [[(style, f" {part}")] for part in parts]


def _pack(items: Iterable[str], width: int) -> list[str]:
    """Rows of whole items. Only an item that is longer than a row is broken."""
    rows: list[str] = []
    for item in items:
        if rows and len(rows[-1] + _BETWEEN + item) <= width:
            rows[-1] += _BETWEEN + item
        else:
            rows += textwrap.wrap(item, width)
    return rows


def _log(lines: Sequence[Line], width: int, past: bool) -> list[Row]:
    rows, tone = [], "dim" if past else ""
    for stage, group in groupby((line for line in lines if line.brief), lambda line: line.stage):
        style = f"{tone} bold ansigreen" if stage == RESULT and not past else tone
        for place, text in enumerate(_pack((line.brief for line in group), max(width - _STAGE_WIDTH, 10))):
            label = f" {'' if place else stage}".ljust(_STAGE_WIDTH)
            rows.append([(f"{tone} ansicyan", label), *with_suits(text, style)])
    return rows


def _scrolled(rows: list[Row], height: int, first: int, above: int) -> tuple[list[Row], int]:
    """`height` rows from `first` on, and where they really start. The rows before `above` are not missed."""
    first = max(min(first, len(rows) - height), 0)
    shown = rows[first : first + height]
    if height >= 3 and first > above:
        shown[0] = [("dim", f" ↑ {first - above + 1} more rows: Up scrolls")]
    if height >= 3 and (below := len(rows) - first - height) > 0:
        shown[-1] = [("dim", f" ↓ {below + 1} more rows: Down scrolls")]
    return shown, first


def draw_page(text: str, width: int, height: int, scroll: int) -> tuple[list[Row], int]:
    """A long answer in place of the table, `scroll` rows down. Returns how far it could be scrolled."""
    rows = [with_suits(row[0][1]) for row in wrap(text, width)]
    return _scrolled(rows, height, scroll, 0)


def draw_screen(
    frame: Frame, earlier: Sequence[Frame], width: int, height: int, prompt: list[Row], scroll: int = 0
) -> tuple[list[Row], int]:
    """All but the line that is being typed, with `prompt` last and the log `-scroll` rows back.

    `earlier` has the last frames of earlier hands. Returns how far the log could be scrolled.
    """
    fitting = (s for s in (LARGE, SMALL) if width >= s.least_width and height >= s.height + _ROWS_BELOW[s])
    size = next(fitting, None)
    beside = size is not None and width >= size.least_width + REPORT_WIDTH + 3
    left = width - REPORT_WIDTH - 3 if beside else width
    canvas, room = Canvas(width, height), max(height - (len(prompt) or 2), 0)

    table = draw_felt(frame.scene, min(left, size.most_width), size) if size else list_seats(frame.scene)
    table = table[max(len(table) - room + 1, 0) :]
    canvas.put(0, left - 1 - len(frame.total), [("", frame.total)])
    canvas.put(0, 1, [("bold", f"{frame.title}  ")])
    canvas.paste(1, max(left - size.most_width, 0) // 2 if size else 0, table)

    top, log = len(table) + 1 + (size is LARGE), list[Row]()
    earlier = earlier if height - top >= _ROWS_FOR_EARLIER_HANDS else ()
    for past in earlier:
        log += [[("dim bold", f" {past.title}")], *_log(past.scene.lines, left, True), []]
    start = len(log)
    log += [*([[("bold", f" {frame.title}")]] if earlier else []), *_log(frame.scene.lines, left, False)]
    rows = max(room - top, 0)
    last = max(len(log) - rows, 0)
    shown, first = _scrolled(log, rows, last + scroll, start + bool(earlier))
    canvas.paste(top, 0, shown)

    if beside:
        report = wrap("\n".join(frame.report), REPORT_WIDTH + 1)
        canvas.paste(0, left + 1, [[("dim", "│")]] * room)
        canvas.paste(0, left + 2, report[:room])
    return [*canvas.rows()[: max(height - len(prompt), 0)], *prompt][-height:], first - last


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
