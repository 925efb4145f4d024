"""The table, drawn for an 80x24 terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text

import poker_engine as pe
from poker_engine.cards.text import RANKS, SUIT_SYMBOLS
from poker_env.display.narration import Narrator

WIDTH, HEIGHT = 80, 24
_TABLE_ROWS, _LOG_ROWS = 14, 6
_FELT_LEFT, _FELT_RIGHT, _FELT_TOP, _FELT_BOTTOM = 14, 64, 3, 11
_CENTRE = (_FELT_LEFT + _FELT_RIGHT + 1) // 2
_SUIT_COLOURS = ("green", "bright_blue", "bright_red", "default")
#: By the number of seats: how many sit to the left of seat 0, at each end, along the top, and to its right.
_PLACES = {
    2: (0, 0, 1, 0),
    3: (0, 0, 2, 0),
    4: (0, 1, 1, 0),
    5: (0, 1, 2, 0),
    6: (0, 1, 3, 0),
    7: (1, 1, 2, 1),
    8: (1, 1, 3, 1),
    9: (1, 1, 4, 1),
    10: (2, 1, 4, 1),
}


def _short(chips: int) -> str:
    """At most six characters."""
    if chips < 100_000:
        return f"{chips:,}"
    size, letter = next(
        unit for unit in ((10**12, "T"), (10**9, "G"), (10**6, "M"), (10**3, "k")) if chips >= unit[0]
    )
    return f"{chips / size:.4g}{letter}"


def _card(card: int) -> Text:
    return Text(RANKS[card >> 2] + SUIT_SYMBOLS[card & 3], f"bold {_SUIT_COLOURS[card & 3]}")


def _positions(seats: int) -> list[tuple[int, int, int, int]]:
    """For each seat, clockwise from the bottom: the row and column of its name, and those of its bet."""
    left, ends, top, right = _PLACES[seats]

    def spread(count: int) -> list[int]:
        gap = 13 if count == 4 else 17 if count == 3 else 24
        return [_CENTRE + gap * (2 * place - count + 1) // 2 for place in range(count)]

    bottom = [(12, column, 10, column) for column in spread(left + 1 + right)]
    return [
        *bottom[left::-1],
        *[(6, 7, 7, 21)] * ends,
        *[(1, column, 4, column) for column in spread(top)],
        *[(6, 72, 7, 57)] * ends,
        *bottom[:left:-1],
    ]


def _pack(items: Sequence[str], width: int) -> list[str]:
    """Rows of whole items, with commas between."""
    rows: list[str] = []
    for item in items:
        if rows and len(rows[-1]) + len(item) + 2 <= width:
            rows[-1] += ", " + item
        else:
            rows.append(item)
    return rows


class _Canvas:
    def __init__(self) -> None:
        self.rows = [Text(" " * (WIDTH - 1)) for _ in range(_TABLE_ROWS)]

    def put(self, row: int, column: int, text: Text) -> None:
        line = self.rows[row]
        self.rows[row] = line[:column] + text + line[column + len(text) :]

    def centre(self, row: int, column: int, text: Text) -> None:
        self.put(row, max(column - len(text) // 2, 0), text)


@dataclass
class Scene:
    """Everything on the screen but the prompt. Seat 0 is the viewer's."""

    state: pe.State
    names: Sequence[str]
    title: str
    totals: str

    def _draw_felt(self, canvas: _Canvas) -> None:
        inner = _FELT_RIGHT - _FELT_LEFT - 1
        for row in range(_FELT_TOP, _FELT_BOTTOM + 1):
            edge = {_FELT_TOP: "╭─╮", _FELT_BOTTOM: "╰─╯"}.get(row, "│ │")
            canvas.put(row, _FELT_LEFT, Text(edge[0] + edge[1] * inner + edge[2], "green"))
        board = self.state.board
        for place in range(5):
            column, style = _CENTRE - 12 + 5 * place, "" if place < len(board) else "dim green"
            face = _card(board[place]) if place < len(board) else Text("  ")
            canvas.put(5, column, Text("┌──┐", style))
            canvas.put(6, column, Text.assemble(("│", style), face, ("│", style)))
            canvas.put(7, column, Text("└──┘", style))
        canvas.centre(8, _CENTRE, Text(f"Pot {_short(self.state.pot)}", "bold yellow"))
        pots = [_short(pot.amount) for pot in pe.pots(self.state) if len(pot.contenders) > 1]
        if len(pots) > 1:
            text = Text(f"main {pots[0]}, side {', '.join(pots[1:])}", "yellow")
            text.truncate(inner - 2, overflow="ellipsis")
            canvas.centre(9, _CENTRE, text)

    def _status(self, seat: int) -> Text:
        state = self.state
        if pe.is_terminal(state) and (gain := pe.payouts(state)[seat] - state.committed[seat]) > 0:
            return Text(f"+{_short(gain)}", "bold green")
        if state.bets[seat]:
            return Text(f"{'all-in' if state.all_in[seat] else '●'} {_short(state.bets[seat])}", "yellow")
        if state.all_in[seat]:
            return Text("all-in", "yellow")
        checked = (
            state.to_act not in (seat, -1) and pe.Acted(seat, pe.Kind.CHECK, 0, state.street) in state.history
        )
        return Text("check" if checked and not state.folded[seat] else "", "dim")

    def _draw_seat(self, canvas: _Canvas, seat: int, place: tuple[int, int, int, int]) -> None:
        state, (row, column, bet_row, bet_column) = self.state, place
        away = state.folded[seat] or state.out[seat]
        style = "bold reverse" if seat == state.to_act else "dim" if away else "bold"
        name = self.names[seat]
        label = Text.assemble((name if len(name) <= 9 else f"{name[:6]}…{name[-2:]}", style))
        canvas.centre(row, column, label + Text("(D)" if seat == state.button else "", "bold magenta"))
        if away:
            cards = Text("out" if state.out[seat] else "fold", "dim")
        elif seat == 0 or state.outcome is pe.Outcome.SHOWDOWN:
            cards = Text(" ").join(map(_card, state.hole(seat)))
        else:
            cards = Text("▒▒ ▒▒", "blue")
        chips = state.stacks[seat] + (pe.payouts(state)[seat] if pe.is_terminal(state) else 0)
        canvas.centre(row + 1, column, Text.assemble(cards, " ", (_short(chips), "dim" if away else "")))
        canvas.centre(bet_row, bet_column, self._status(seat))

    def _log(self) -> list[Text]:
        narrator = Narrator(self.names)
        streets: list[tuple[str, list[str]]] = [("Preflop", [])]
        for line in narrator.betting(self.state):
            if line.heading:
                streets.append((line.brief, []))
            elif line.brief:
                streets[-1][1].append(line.brief)
        if pe.is_terminal(self.state):
            streets += [("", [line.brief]) for line in narrator.result(self.state) if line.brief]
        rows = []
        for street, news in streets:
            for number, words in enumerate(_pack(news, WIDTH - 11)):
                label = f" {'' if number else street:9}"
                rows.append(Text.assemble((label, "cyan"), (words, "" if street else "bold green")))
        return (rows + [Text()] * _LOG_ROWS)[max(len(rows) - _LOG_ROWS, 0) :][:_LOG_ROWS]

    def draw(self) -> Text:
        canvas = _Canvas()
        canvas.put(0, 1, Text(self.title, "bold"))
        canvas.put(0, WIDTH - 2 - len(self.totals), Text(self.totals))
        self._draw_felt(canvas)
        for seat, place in enumerate(_positions(self.state.num_seats)):
            self._draw_seat(canvas, seat, place)
        return Text("\n").join(canvas.rows + self._log())
