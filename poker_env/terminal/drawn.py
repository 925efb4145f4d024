"""A sitting on the drawn table."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from poker_engine.compiled.jit import on_compile
from poker_env.display.canvas import Row
from poker_env.display.screen import Frame, draw_page, draw_screen, wrap
from poker_env.terminal.warm_up import in_words
from poker_env.terminal.window import Painter, Window

_SECONDS_TO_SEE_CARDS = 0.7  # longer than a held key takes to start repeating
_HANDS_IN_LOG = 12


class DrawnTable:
    def __init__(self, window: Window, delay: float) -> None:
        self._window, self._delay = window, delay
        self._earlier: deque[Frame] = deque(maxlen=_HANDS_IN_LOG)
        self._frame: Frame | None = None
        self._dealt_at, self._news = 0.0, ""

    def _table(self, *prompt: tuple[str, str]) -> Painter:
        """The table as it now stands, over a prompt that is given as styles and their texts."""
        assert self._frame is not None
        frame, earlier = self._frame, tuple(self._earlier)

        def paint(width: int, height: int, scroll: int) -> tuple[list[Row], int]:
            rows = [row for style, text in prompt for row in wrap(text, width, style)]
            return draw_screen(frame, earlier, width, height, rows, scroll)

        return paint

    def _read(self, prompt: list[tuple[str, str]], tip: str, answer: str) -> str:
        """An answer of several lines takes the table's place, and there Enter only brings the table back."""
        if "\n" in answer:
            line = self._window.read_line(
                lambda *room: draw_page(answer, *room), "Enter returns to the table."
            )
            if line.strip():
                return line
        elif answer:
            prompt = [*prompt[:1], ("ansicyan", answer)]
        return self._window.read_line(self._table(*prompt), tip, self._dealt_at + _SECONDS_TO_SEE_CARDS)

    def start_hand(self, opening: str) -> None:
        if self._frame:
            self._earlier.append(self._frame)
        self._dealt_at = time.monotonic()

    def show(self, frame: Frame, beats: float = 0) -> None:
        self._frame, self._window.status = frame, ""
        self._window.show(self._table(), beats * self._delay)

    def ask(self, situation: str, problem: str, answer: str) -> str:
        assert self._frame is not None
        _, *prices, options = situation.splitlines()
        holding = f"    You have {name}." if (name := self._frame.scene.holding) else ""
        below = ("bold ansired", problem) if problem else ("", "".join(prices) or " ")
        enter = "Enter checks; " if "check" in options else "Enter calls; " if "call" in options else ""
        tip = f"{enter}type hint, help or quit."
        return self._read([("bold", options + holding), below], tip, answer)

    def end_hand(self, news: str) -> None:
        self._news = " ".join(news.splitlines())

    def ask_to_go_on(self, more: bool, answer: str) -> str:
        tip = f"Enter goes on{'' if more else ' to the totals'}; type last, stats, save FILE or quit."
        return self._read([("bold", self._news)], tip, answer)


@contextmanager
def drawn_table(delay: float) -> Iterator[DrawnTable]:
    window = Window()

    def compiling(function: str) -> None:
        window.status = f"Compiling for this machine, this once: {in_words(function)}"
        window.refresh()

    with window.opened(), on_compile(compiling):
        yield DrawnTable(window, delay)
