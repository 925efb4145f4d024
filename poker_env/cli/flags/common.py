"""What the commands' flags share."""

import argparse
import re
from decimal import Decimal
from typing import Any, TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[Any]"

AGENTS = (
    "random, call, fold, maniac, tight, equity, trained, a checkpoint's path, module:factory@PATH, "
    "module:Class with any (LITERAL, ARGUMENTS), or NAME+search"
)
STREETS = ("preflop", "flop", "turn", "river")


def whole_number(text: str) -> int:
    """A whole number as people write them: 100000, 100,000, 100_000 or 1e5."""
    if re.fullmatch(r"-?(\d{1,30}|\d{1,3}([,_]\d{3})+|\d+(\.\d+)?e\d\d?)", text.lower()):
        number = Decimal(text.replace(",", ""))
        if number == int(number):
            return int(number)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")


# The keywords of flags that several commands have.
COUNT: dict[str, Any] = {"type": whole_number, "metavar": "N"}
THREADS: dict[str, Any] = COUNT | {"help": "default: every core"}
HISTORY: dict[str, Any] = {"metavar": "FILE.phhs", "help": "append every finished hand to this file"}
RAY: dict[str, Any] = {
    "nargs": "?",
    "const": True,
    "metavar": "ADDRESS",
    "help": "run on the Ray cluster at ADDRESS, or on a new local one",
}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_command(
    commands: Commands, name: str, module: str, text: str, json: bool = True, seed: bool = False
) -> argparse.ArgumentParser:
    """A command that `run_<name>` in `poker_env.cli.<module>` carries out."""
    sub: argparse.ArgumentParser = commands.add_parser(name, help=text, description=text.capitalize() + ".")
    sub.set_defaults(run=(module, f"run_{name.replace('-', '_')}"))
    if json:
        sub.add_argument("--json", action="store_true", help="print the result as JSON")
    if seed:
        sub.add_argument("--seed", type=whole_number, help="makes the run repeatable")
    return sub
