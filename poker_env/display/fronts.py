"""The two faces of `poker play`: a drawn table in a terminal, and a plain transcript anywhere else."""

import contextlib
import sys
import time
from typing import Protocol

from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

import poker_engine as pe
from poker_agents.human import Quit
from poker_env.display.narration import Narrator, printable
from poker_env.display.screen import HEIGHT, WIDTH, Scene


class Front(Protocol):
    def show(self, scene: Scene) -> None:
        """Called when a hand is dealt, and after each action."""

    def ask(self, situation: str, problem: str) -> str: ...

    def end_hand(self, news: list[str]) -> None: ...


class Transcript:
    def __init__(self) -> None:
        self._told = 0

    def show(self, scene: Scene) -> None:
        state, narrator = scene.state, Narrator(scene.names)
        if not self._told:
            stacks = zip(scene.names, state.starting_stacks, strict=True)
            print(f"\n{scene.title}, button: {scene.names[state.button]}")
            print("Stacks: " + ", ".join(f"{name} {chips:,}" for name, chips in stacks if chips))
            print(f"Your cards: {narrator.cards(state.hole(0))}")
        lines = [*narrator.betting(state), *(narrator.result(state) if pe.is_terminal(state) else ())]
        for line in lines[self._told :]:
            print(line.text if line.heading else f"  {line.text}")
        self._told = len(lines)

    def ask(self, situation: str, problem: str) -> str:
        print(problem or situation)
        line = input("> ")
        if not (sys.stdin.isatty() and sys.stdout.isatty()):  # no terminal has echoed it
            print(printable(line))
        return line

    def end_hand(self, news: list[str]) -> None:
        self._told = 0
        for line in news:
            print(line)


class Terminal:
    def __init__(self, console: Console, delay: float) -> None:
        self.console, self.delay = console, delay
        self._scene: Scene | None = None
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401  (once it is imported, `input` has line editing)
        console.clear()

    def _draw(self, *footer: Text) -> None:
        """Write over the last frame, which flickers less than clearing it."""
        assert self._scene is not None
        rows = [*self._scene.draw().split(allow_blank=True), *footer, Text(), Text()][: HEIGHT - 2]
        with self.console:
            self.console.control(Control.home())
            for row in [*rows, Text()]:
                self.console.control(Control((ControlType.ERASE_IN_LINE, 2)))
                self.console.print(row, no_wrap=True, overflow="ellipsis", width=WIDTH - 1)
            self.console.control(Control((ControlType.ERASE_IN_LINE, 2)), Control.move_to(0, len(rows)))

    def show(self, scene: Scene) -> None:
        self._scene = scene
        if scene.state.to_act > 0:
            self._draw()
            time.sleep(self.delay / (4 if scene.state.folded[0] else 1))

    def ask(self, situation: str, problem: str) -> str:
        assert self._scene is not None
        state, options = self._scene.state, Text(" " + situation.splitlines()[-1], "bold")
        if "\n" in problem:  # the help takes both rows
            self._draw(*(Text(" " + line, "cyan") for line in problem.splitlines()))
        elif problem:
            self._draw(options, Text(" " + printable(problem), "bold red"))
        else:
            cards = state.hole(0) + state.board
            holding = f"You have {pe.describe_strength(pe.evaluate(cards))}. " if state.board else ""
            enter = "calls" if pe.legal_actions(state).can_call else "checks"
            self._draw(options, Text(f" {holding}Enter {enter}; type help or quit.", "dim"))
        return input(" > ")

    def end_hand(self, news: list[str]) -> None:
        self._draw(Text(" " + " ".join(news), "bold"), Text(" Enter goes on; quit leaves.", "dim"))
        if input(" > ").strip().lower() in ("q", "quit", "exit"):
            raise Quit


def choose_front(delay: float) -> Front:
    console = Console(highlight=False)
    interactive = sys.stdin.isatty() and sys.stdout.isatty() and not console.is_dumb_terminal
    fits = console.width >= WIDTH and console.height >= HEIGHT and console.encoding.startswith("utf")
    if interactive and not fits:
        print(f"The table needs a UTF-8 terminal of {WIDTH}x{HEIGHT}, so this is plain text.")
    return Terminal(console, delay) if interactive and fits else Transcript()
