"""How a sitting meets the person: a drawn table in a terminal, and a plain transcript anywhere else."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from poker_env.display.screen import Frame
from poker_env.terminal.transcript import Transcript, writes_unicode


class Front(Protocol):
    def start_hand(self, opening: str) -> None:
        """`opening` tells the button, the stacks and the person's cards."""

    def show(self, frame: Frame, beats: float = 0) -> None:
        """Show the hand as it now stands, for `beats` times an opponent's pause."""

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
    from poker_env.terminal.drawn import drawn_table

    return drawn_table(delay)
