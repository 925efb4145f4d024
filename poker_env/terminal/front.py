"""How a sitting meets the person: a drawn table in a terminal, and a plain transcript anywhere else."""

import os
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Protocol

from poker_engine.compiled.jit import on_compile
from poker_env.display.felt import Row
from poker_env.display.screen import Frame, draw_page, draw_screen, in_ascii, wrap
from poker_env.display.text import printable

if TYPE_CHECKING:  # prompt_toolkit is slow to import, and a transcript does not need it
    from poker_env.terminal.window import Painter, Window

_SECONDS_TO_READ = 0.4
_SECONDS_TO_SEE_CARDS = 0.7  # longer than a held key takes to start repeating
_HANDS_IN_LOG = 12
_COMPILING = "Compiling for this machine, this once"


class Front(Protocol):
    def start_hand(self, opening: str) -> None:
        """`opening` tells the button, the stacks and the person's cards."""

    def show(self, frame: Frame, pause: float = 0) -> None:
        """Show the hand as it now stands, for `pause` times an opponent's pause."""

    def thinking(self, name: str, seconds: int) -> None:
        """Called each second, from another thread, while an opponent has not yet acted."""

    def ask(self, situation: str, problem: str, answer: str) -> str:
        """A line typed at the person's turn. The last line had `problem`, or asked for `answer`."""

    def end_hand(self, news: str) -> None: ...

    def ask_to_go_on(self, more: bool, answer: str) -> str:
        """A line typed after a hand. `more` says whether another follows."""


def open_front(delay: float) -> AbstractContextManager[Front]:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return nullcontext(Transcript())
    if os.environ.get("TERM", "").lower() in ("dumb", "unknown") or not writes_unicode():
        print("The drawn table needs a terminal with UTF-8 and cursor movement, so this is plain text.")
        return nullcontext(Transcript())
    return drawn_table(delay)


def writes_unicode() -> bool:
    return (sys.stdout.encoding or "utf-8").lower().startswith("utf")


def say(text: str) -> None:
    print(text if writes_unicode() else in_ascii(text))


def _drop_early_keys() -> None:
    """Give a person a moment to read, and then forget whatever they have typed so far."""
    sys.stdout.flush()
    time.sleep(_SECONDS_TO_READ)
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


class Transcript:
    """It reads a line only at the person's turn, so a script needs one line a decision."""

    def __init__(self) -> None:
        self._told = 0

    def start_hand(self, opening: str) -> None:
        self._told = 0
        print(f"\n{opening}")

    def show(self, frame: Frame, pause: float = 0) -> None:
        for line in frame.scene.lines[self._told :]:
            print(line.indented)
        self._told = len(frame.scene.lines)

    def thinking(self, name: str, seconds: int) -> None:
        if seconds == 1 and sys.stdout.isatty():  # a script's output must not depend on the clock
            print(f"  {name} is thinking...", flush=True)

    def ask(self, situation: str, problem: str, answer: str) -> str:
        say(answer or problem or situation)
        if sys.stdin.isatty():
            _drop_early_keys()
        line = input("> ")
        if not (sys.stdin.isatty() and sys.stdout.isatty()):  # no terminal has echoed it
            print(printable(line))
        return line

    def end_hand(self, news: str) -> None:
        print(news)

    def ask_to_go_on(self, more: bool, answer: str) -> str:
        return ""


class DrawnTable:
    def __init__(self, window: "Window", delay: float) -> None:
        self._window, self._delay = window, delay
        self._earlier: deque[Frame] = deque(maxlen=_HANDS_IN_LOG)
        self._frame: Frame | None = None
        self._dealt_at, self._news = 0.0, ""

    def _table(self, *prompt: tuple[str, str]) -> "Painter":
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
            line = self._window.read_line(partial(draw_page, answer), "Enter returns to the table.")
            if line.strip():
                return line
        elif answer:
            prompt = [*prompt[:1], ("ansicyan", answer)]
        return self._window.read_line(self._table(*prompt), tip, self._dealt_at + _SECONDS_TO_SEE_CARDS)

    def start_hand(self, opening: str) -> None:
        if self._frame:
            self._earlier.append(self._frame)
        self._dealt_at = time.monotonic()

    def show(self, frame: Frame, pause: float = 0) -> None:
        self._frame, self._window.status = frame, ""
        self._window.show(self._table(), pause * self._delay)

    def thinking(self, name: str, seconds: int) -> None:
        if not self._window.status.startswith(_COMPILING):
            self._window.status = f"{name} is thinking... {seconds} s"
            self._window.refresh()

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
        tip = f"Enter goes on{'' if more else ' to the totals'}; type last, stats, rebuy, save or quit."
        return self._read([("bold", self._news)], tip, answer)


def in_words(function: str) -> str:
    """A compiled function's name, for people."""
    return function.strip("_").replace("_", " ")


@contextmanager
def drawn_table(delay: float) -> Iterator[DrawnTable]:
    from poker_env.terminal.window import Window

    window = Window()

    def compiling(function: str) -> None:
        window.status = f"{_COMPILING}: {in_words(function)}"
        window.refresh()

    with window.opened(), on_compile(compiling):
        yield DrawnTable(window, delay)
