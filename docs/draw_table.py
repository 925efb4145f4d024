"""Make table.png: play `poker play` in a pseudo-terminal, and paint what is on the screen.

Usage: python docs/draw_table.py (it needs the dev extra and the DejaVu Sans Mono fonts)
"""

import os
import sys
from pathlib import Path

import pexpect
import pyte
from PIL import Image, ImageDraw, ImageFont

FLAGS, TYPED = ["--seed", "9", "--delay", "0"], ["call"]
COLUMNS, ROWS, CELL, MARGIN = 80, 24, (12, 23), 12
PAPER, INK = "#17181c", "#e4e4e7"
COLOURS = {
    "green": "#34c77b",
    "brown": "#e8c547",
    "blue": "#3b6fd4",
    "magenta": "#d36ad3",
    "cyan": "#3cc3dd",
    "brightblue": "#6aa5ff",
    "brightred": "#ff6159",
}


def capture() -> pyte.Screen:
    pyte.graphics.TEXT[2] = "+italics"  # pyte has no faint text, and the table has no italics
    screen = pyte.Screen(COLUMNS, ROWS)
    stream, env = pyte.Stream(screen), {**os.environ, "TERM": "xterm", "PYTHONUTF8": "1", "NO_COLOR": ""}
    command = ["-m", "poker_env.play", *FLAGS]
    child = pexpect.spawn(sys.executable, command, env=env, dimensions=(ROWS, COLUMNS), encoding="utf-8")

    def wait_for_prompt() -> None:
        while True:
            try:
                stream.feed(child.read_nonblocking(1 << 16, timeout=2))
            except pexpect.TIMEOUT:
                if screen.display[-1].startswith(" >"):
                    return

    wait_for_prompt()
    for line in TYPED:
        child.send(line + "\r")
        wait_for_prompt()
    child.close(force=True)
    return screen


def paint(screen: pyte.Screen) -> Image.Image:
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 20) for weight in ("", "-Bold")]
    image = Image.new("RGB", (COLUMNS * CELL[0] + 2 * MARGIN, ROWS * CELL[1] + 2 * MARGIN), PAPER)
    pen = ImageDraw.Draw(image, "RGBA")
    for row in range(ROWS):
        for column in range(COLUMNS):
            cell, x, y = screen.buffer[row][column], MARGIN + column * CELL[0], MARGIN + row * CELL[1]
            box, ink = (x, y, x + CELL[0] - 1, y + CELL[1] - 1), COLOURS.get(cell.fg, INK)
            if cell.reverse:
                pen.rectangle(box, ink)
            pen.text((x, y), cell.data, PAPER if cell.reverse else ink, fonts[cell.bold])
            if cell.italics:
                pen.rectangle(box, PAPER + "70")
    return image


if __name__ == "__main__":
    paint(capture()).save(Path(__file__).with_name("table.png"), optimize=True)
