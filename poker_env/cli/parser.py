"""The list of commands."""

import argparse
from typing import Any, NoReturn

from poker_env import __version__
from poker_env.cli.flags import cards, match, play, replay, sim, train


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)  # an abbreviation would break when a flag is added

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {' '.join(message.split())}\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="poker", description="No-limit Texas hold'em for reinforcement learning.")
    parser.add_argument("--version", action="version", version=f"poker-env {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for flags in (play, cards, sim, replay, match, train):
        flags.add_commands(commands)
    return parser
