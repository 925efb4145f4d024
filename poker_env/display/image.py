"""The table as a picture, for `render_mode="rgb_array"`."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import poker_engine as pe
from poker_engine.cards.text import RANKS
from poker_engine.rules.records import Array

WIDTH, HEIGHT = 800, 512  # multiples of 16, which video encoders want
_SUIT_COLOURS = ("#15803d", "#1d4ed8", "#dc2626", "#111827")
_GOLD = "#fcd34d"


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def _write(pen: ImageDraw.ImageDraw, x: float, y: float, text: str, size: int, colour: str = "white") -> None:
    pen.text((x, y), text, fill=colour, font=_font(size), anchor="mm")


def _draw_suit(pen: ImageDraw.ImageDraw, x: float, y: float, suit: int) -> None:
    """Pillow's own font has no suit symbols, so they are made of discs and polygons."""
    discs = ([(-4, 2), (4, 2), (0, -4)], [], [(-4, -3), (4, -3)], [(-4, 2), (4, 2)])[suit]
    stem = [(0, 0), (-3, 9), (3, 9)]
    shapes: Any = (
        [stem],
        [[(0, -9), (7, 0), (0, 9), (-7, 0)]],
        [[(-7.5, -1), (7.5, -1), (0, 8)]],
        [stem, [(-7.5, 0), (7.5, 0), (0, -9)]],
    )[suit]
    for dx, dy in discs:
        pen.ellipse((x + dx - 4, y + dy - 4, x + dx + 4, y + dy + 4), _SUIT_COLOURS[suit])
    for shape in shapes:
        pen.polygon([(x + dx, y + dy) for dx, dy in shape], _SUIT_COLOURS[suit])


def _draw_cards(
    pen: ImageDraw.ImageDraw, x: float, y: float, cards: Sequence[int], places: int, face: str
) -> None:
    for place, card in enumerate(cards):
        middle = x + 38 * (place - (places - 1) / 2)
        pen.rounded_rectangle((middle - 17, y - 24, middle + 17, y + 24), 4, face)
        _write(pen, middle, y - 11, RANKS[card >> 2], 20, _SUIT_COLOURS[card & 3])
        _draw_suit(pen, middle, y + 11, card & 3)


def draw_table(state: pe.State, names: Sequence[str]) -> Array:
    """uint8 `[HEIGHT, WIDTH, 3]`, with seat 0 at the bottom and every hand face up."""
    image = Image.new("RGB", (WIDTH, HEIGHT), "#111827")
    pen, x0, y0 = ImageDraw.Draw(image), WIDTH / 2, HEIGHT / 2
    pen.ellipse((70, 66, WIDTH - 70, HEIGHT - 66), "#166534", "#713f12", 10)
    _draw_cards(pen, x0, y0 - 14, state.board, state.config.rules.board_sizes[-1], "white")
    _write(pen, x0, y0 + 30, f"Pot {state.pot:,}", 18, _GOLD)

    paid = pe.payouts(state) if pe.is_terminal(state) else [0] * state.num_seats
    for seat, name in enumerate(names):
        angle = math.pi / 2 + 2 * math.pi * seat / state.num_seats
        x, y = x0 + 335 * math.cos(angle), y0 + 200 * math.sin(angle)
        away = state.folded[seat] or state.out[seat]
        face = "#6b7280" if away else "white"
        _draw_cards(pen, x, y - 22, state.hole(seat), state.config.rules.hole_cards, face)
        border = _GOLD if seat == state.to_act else "#4b5563"
        pen.rounded_rectangle((x - 52, y + 5, x + 52, y + 45), 6, "#1f2937", border, 2)
        _write(pen, x, y + 16, name, 13, "#9ca3af" if away else "white")
        chips = state.stacks[seat] + paid[seat]
        _write(pen, x, y + 33, f"{chips:,}" if chips or away or pe.is_terminal(state) else "all-in", 14)
        if seat == state.button:
            pen.ellipse((x + 41, y - 19, x + 61, y + 1), "white")
            _write(pen, x + 51, y - 9, "D", 13, "black")
        gain = paid[seat] - state.committed[seat]
        note = f"+{gain:,}" if gain > 0 else f"{state.bets[seat]:,}" if state.bets[seat] else ""
        _write(pen, x0 + 215 * math.cos(angle), y0 + 112 * math.sin(angle), note, 16, _GOLD)
    return np.array(image)
