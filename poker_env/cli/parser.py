"""The list of commands."""

import argparse
from typing import Any, NoReturn

from poker_env import __version__
from poker_env.cli.flags import (
    adaptation,
    cards,
    chart,
    grades,
    match,
    openenv,
    play,
    remote,
    replay,
    review,
    sim,
    solve,
    train,
    view,
)
from poker_env.display.text import printable

_LONGEST_MESSAGE = 800


def one_line(message: str) -> str:
    """A message may quote a file's name or contents, which must not be able to command the terminal."""
    line = " ".join(message.split())
    if len(line) > _LONGEST_MESSAGE:  # the cause may be at either end of a long quotation
        line = f"{line[: _LONGEST_MESSAGE // 2]} ... {line[-_LONGEST_MESSAGE // 2 :]}"
    return printable(line)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)  # an abbreviation would break when a flag is added

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {one_line(message)}\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="poker", description="No-limit Texas hold'em for reinforcement learning.")
    parser.add_argument("--version", action="version", version=f"poker-env {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    measures = match, adaptation, grades, remote
    for flags in (play, view, *measures, train, openenv, solve, chart, sim, cards, replay, review):
        flags.add_commands(commands)
    return parser
