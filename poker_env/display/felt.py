"""The table as rows of styled text, in the largest of three sizes that there is room for.

A style is a string of prompt_toolkit's, such as "bold ansigreen".
"""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import poker_engine as pe
from poker_engine.cards.text import RANKS, SUIT_SYMBOLS
from poker_env.display.scene import Scene, Seat, percent

Piece: TypeAlias = tuple[str, str]  # a style and its text
Row: TypeAlias = list[Piece]

_SUIT_COLOURS = ("ansigreen", "ansibrightblue", "ansibrightred", "ansidefault")
_CARD = re.compile(r"\b([2-9TJQKA][cdhs])\b")


def card_face(card: int, style: str = "") -> Piece:
    return f"bold {style} {_SUIT_COLOURS[card & 3]}", RANKS[card >> 2] + SUIT_SYMBOLS[card & 3]


def with_suits(text: str, style: str = "") -> Row:
    """Text in which each card, such as `Ah`, has its symbol and its colour."""
    return [
        card_face(pe.parse_card(part), style) if place % 2 else (style, part)
        for place, part in enumerate(_CARD.split(text))
    ]


def length(row: Row) -> int:
    return sum(len(text) for _, text in row)


class Canvas:
    """A grid of cells, a character each. What is put outside it is left out."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self._cells = [[("", " ")] * width for _ in range(height)]

    def put(self, y: int, x: int, row: Row) -> None:
        cells = [(style, letter) for style, text in row for letter in text]
        for column, cell in enumerate(cells, x):
            if 0 <= y < self.height and 0 <= column < self.width:
                self._cells[y][column] = cell

    def centre(self, y: int, x: int, row: Row) -> None:
        self.put(y, max(min(x - length(row) // 2, self.width - length(row)), 0), row)

    def paste(self, y: int, x: int, rows: list[Row]) -> None:
        for place, row in enumerate(rows):
            self.put(y + place, x, row)

    def rows(self) -> list[Row]:
        return [
            [(style, "".join(map(itemgetter(1), run))) for style, run in groupby(cells, itemgetter(0))]
            for cells in self._cells
        ]


class Size(NamedTuple):
    """In rows, apart from the widths."""

    least_width: int
    most_width: int
    margin: int  # the columns for a seat at either end
    seat: int
    felt: int
    card: int  # of the board

    @property
    def height(self) -> int:
        return 2 * self.seat + self.felt


SMALL = Size(least_width=79, most_width=100, margin=14, seat=2, felt=9, card=3)
LARGE = Size(least_width=104, most_width=136, margin=18, seat=5, felt=17, card=5)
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
_BACK = "ansiblue"


def _short(chips: int) -> str:
    """At most six characters."""
    if chips < 100_000:
        return f"{chips:,}"
    units = ((10**12, "T"), (10**9, "G"), (10**6, "M"), (10**3, "k"))
    size, letter = next(unit for unit in units if chips >= unit[0])
    return f"{chips / size:.4g}{letter}"


def _inline(cards: Sequence[int | None], style: str = "") -> Row:
    faces = [(_BACK, "▒▒") if card is None else card_face(card, style) for card in cards]
    return [piece for face in faces for piece in (("", " "), face)][1:]


def _boxed(cards: Sequence[int | None], height: int, places: int = 0, style: str = "") -> list[Row]:
    """Cards side by side, three or five rows high, followed by empty places up to `places`."""
    inner, rows = 2 if height == 3 else 6, [Row() for _ in range(height)]
    for place in range(max(places, len(cards))):
        edge, insides = style, [[("", " " * inner)] for _ in range(height - 2)]
        if place >= len(cards):
            edge = "dim ansigreen"
        elif (card := cards[place]) is None:
            edge, insides = _BACK, [[(_BACK, "▒" * inner)]] * (height - 2)
        else:
            face, gap = card_face(card, style), ("", " " * (inner - 2))
            insides[0], insides[-1] = [face, gap], [gap, face]
        box = [
            [(edge, f"┌{'─' * inner}┐")],
            *([(edge, "│"), *inside, (edge, "│")] for inside in insides),
            [(edge, f"└{'─' * inner}┘")],
        ]
        for row, part in zip(rows, box, strict=True):
            row += [("", " " * bool(place)), *part]
    return rows


def _name(seat: Seat, room: int) -> Row:
    name = seat.name if len(seat.name) <= room else f"{seat.name[: room - 3]}…{seat.name[-2:]}"
    style = "bold reverse" if seat.acting else "dim" if seat.away else "bold"
    return [(style, name), ("bold ansimagenta", "(D)" * seat.button)]


def _note(seat: Seat) -> Row:
    if seat.equity is not None:
        return [("bold ansicyan", percent(seat.equity))]
    if seat.gain > 0:
        return [("bold ansigreen", f"+{_short(seat.gain)}")]
    if seat.bet:
        return [("ansiyellow", f"{'all-in' if seat.all_in else '●'} {_short(seat.bet)}")]
    return [("ansiyellow", "all-in")] if seat.all_in else [("dim", "check" * seat.checked)]


def _holdings(seat: Seat) -> Row:
    """The cards and the chips, in one row."""
    style = "dim" if seat.away else ""
    return [*([(style, seat.away)] if seat.away else _inline(seat.cards)), (style, f" {_short(seat.chips)}")]


def _seat_rows(seat: Seat, size: Size, room: int) -> list[Row]:
    if size is SMALL:
        return [_name(seat, room), _holdings(seat)]
    style = "dim" if seat.away else ""
    mucked = seat.away and (None in seat.cards or not seat.cards)
    cards = [[], [(style, seat.away)], []] if mucked else _boxed(seat.cards, 3, style=style)
    return [*cards, _name(seat, room), [(style, _short(seat.chips))]]


def _side_pots(scene: Scene, room: int) -> Row:
    if len(scene.pots) < 2:
        return []
    text = f"main {_short(scene.pots[0])}, side {', '.join(map(_short, scene.pots[1:]))}"
    return [("ansiyellow", text if len(text) <= room else text[: room - 1] + "…")]


def _positions(seats: int, width: int, size: Size) -> list[tuple[int, int, int, int]]:
    """For each seat, clockwise from the bottom: its first row and its middle column, and its bet's."""
    left, ends, top, right = _PLACES[seats]
    span, foot, middle = width - 2 * size.margin, size.seat + size.felt, size.seat + size.felt // 2

    def spread(count: int) -> list[int]:
        return [size.margin + span * (2 * place + 1) // (2 * count) for place in range(count)]

    bottom = [(foot, x, foot - 2, x) for x in spread(left + 1 + right)]
    beside, inside = size.margin // 2, size.margin + 7
    return [
        *bottom[left::-1],
        *[(middle - size.seat // 2, beside, middle, inside)] * ends,
        *[(0, x, size.seat + 1, x) for x in spread(top)],
        *[(middle - size.seat // 2, width - beside, middle, width - 1 - inside)] * ends,
        *bottom[:left:-1],
    ]


def draw_felt(scene: Scene, width: int, size: Size) -> list[Row]:
    canvas, inner = Canvas(width, size.height), width - 2 * size.margin - 2
    edges = [f"╭{'─' * inner}╮", *[f"│{' ' * inner}│"] * (size.felt - 2), f"╰{'─' * inner}╯"]
    canvas.paste(size.seat, size.margin, [[("ansigreen", edge)] for edge in edges])
    middle = [
        *_boxed(scene.board, size.card, scene.board_places),
        [("bold ansiyellow", f"Pot {_short(scene.pot)}")],
        _side_pots(scene, inner - 2),
    ]
    for y, row in enumerate(middle, size.seat + (size.felt - len(middle)) // 2):
        canvas.centre(y, width // 2, row)
    # A name shares its place with the button's mark, and a row with as many as three other names.
    _, ends, top, _ = _PLACES[len(scene.seats)]
    room = min(inner // top, size.margin - 1 if ends else inner) - 3
    places = _positions(len(scene.seats), width, size)
    for seat, (y, x, bet_y, bet_x) in zip(scene.seats, places, strict=True):
        for place, row in enumerate(_seat_rows(seat, size, room)):
            canvas.centre(y + place, x, row)
        if seat.position:  # on the table's rim, or over a seat at either end
            canvas.centre(y - 1 if y else size.seat, x, [("ansimagenta", f" {seat.position} ")])
        canvas.centre(bet_y, bet_x, _note(seat))
    return canvas.rows()


def list_seats(scene: Scene) -> list[Row]:
    """The table for a window that is too small for the felt. The viewer comes last, to be cut last."""
    seats = [*(seat for seat in scene.seats[1:] if not seat.away), scene.seats[0]]
    rows = [
        [("dim", f" {s.position:5} "), *_name(s, 12), ("", "  "), *_holdings(s), ("", "  "), *_note(s)]
        for s in seats
    ]
    pot = ("bold ansiyellow", f" Pot {_short(scene.pot)}  ")
    return [*rows, [pot, *_inline(scene.board)]]
