"""A sitting as plain lines, for pipes, scripts and simple terminals."""

import sys
import time

from poker_env.display.graph import in_ascii
from poker_env.display.screen import Frame
from poker_env.display.text import printable

_SECONDS_TO_READ = 0.4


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

    def show(self, frame: Frame, beats: float = 0) -> None:
        for line in frame.scene.lines[self._told :]:
            print(line.text if line.heading else f"  {line.text}")
        self._told = len(frame.scene.lines)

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
