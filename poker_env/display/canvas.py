"""Rows of styled text. A style is a string of prompt_toolkit's, such as "bold ansigreen"."""

import re
from itertools import groupby
from operator import itemgetter
from typing import TypeAlias

import poker_engine as pe
from poker_engine.cards.text import RANKS, SUIT_SYMBOLS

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
