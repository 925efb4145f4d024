"""What the commands share: table flags, seating, progress and result tables."""

import dataclasses
import json
import math
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from poker_engine.rules.records import MAX_SEATS
from poker_engine.rules.variants import VARIANTS
from poker_engine.tables.options import TableOptions
from poker_engine.tables.spot import Spot
from poker_engine.validation import whole
from poker_env.cli.flags.common import flag_of
from poker_env.display.text import printable

Default = TypeVar("Default")
_STAKES_FLAGS = ("stack", "stack_range", "ante", "big_blind_ante", "straddle", "rake", "rake_cap")
_GAME_FLAGS = ("add_blind", "max_hands", "prizes", "levels", "level_hands", "reward")
_SECONDS_BETWEEN_LINES = 5


def given(args: Namespace, *names: str) -> dict[str, Any]:
    """Those of these flags that have a value."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def count_flag(args: Namespace, name: str, default: Default, low: int = 1) -> int | Default:
    value = getattr(args, name)
    return default if value is None else whole(flag_of(name), value, low)


def table_options(args: Namespace) -> dict[str, Any]:
    """The table options that the flags give, apart from the number of players."""
    options = given(args, "variant", "bet_sizes", *_STAKES_FLAGS, *_GAME_FLAGS)
    if args.stakes:
        options["small_blind"], options["big_blind"] = args.stakes
    options |= {name: True for name in ("push_fold", "rebuy") if getattr(args, name, False)}
    episodes = [name for name in ("game", "session") if getattr(args, name, False)]
    if len(episodes) > 1:
        raise ValueError("give --game or --session, not both")
    if episodes:
        options["episode"] = episodes[0]
    elif options.keys() & {"add_blind", "max_hands", "prizes", "levels"}:
        raise ValueError(
            "--prizes, --levels, --add-blind and --max-hands need --game (or, for the last, --session)"
        )
    if VARIANTS[options.get("variant", "no-limit")].stakes is None:
        big_blind = options.get("big_blind", TableOptions.big_blind)
        if "levels" in options:
            big_blind = options["levels"][0][1]
        options = {"stack": max(big_blind, 1) * (10 if args.push_fold else 100), **options}
    if args.board or args.pot or args.ranges:
        if args.board is None or args.pot is None:
            raise ValueError("a spot needs --board and --pot")
        ranges = args.ranges or ("random", "random")
        options["spot"] = Spot(args.board, ranges, args.pot, options.pop("stack", 1))
    return options


def seated_table(args: Namespace) -> dict[str, Any]:
    """The table options with the number of players, which is two by default."""
    return table_options(args) | {"num_players": seat_count(args, 2)}


def is_heads_up(args: Namespace) -> bool:
    """Whether the flags give a table that has only two seats."""
    return bool(args.push_fold or args.board or VARIANTS[args.variant or "no-limit"].most_seats == 2)


def fill_seats(agents: Sequence[str], seats: int, flag: str = "--players") -> list[str]:
    """The agents, with the last repeated until the seats are full."""
    if len(agents) > seats:
        raise ValueError(f"{len(agents)} agents were given, but {flag} is {seats}")
    return [*agents, *[agents[-1]] * (seats - len(agents))]


def seat_count(args: Namespace, default: int) -> int:
    return default if args.players is None else whole("--players", args.players, 2, MAX_SEATS)


def occasional_printer() -> Callable[[str], None]:
    """A function that prints its line on stderr, if some seconds have passed since it last did."""
    printed = time.monotonic()

    def tell(line: str) -> None:
        nonlocal printed
        if time.monotonic() - printed >= _SECONDS_BETWEEN_LINES:
            printed = time.monotonic()
            print(line, file=sys.stderr, flush=True)

    return tell


@contextmanager
def progress_bar(total: float | None, label: str) -> Iterator[Callable[[float], None]]:
    """A function that advances a bar on stderr; where that is no terminal, it prints a line now and then."""
    if sys.stderr.isatty():
        console = Console(stderr=True)
        with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            yield partial(bar.advance, bar.add_task(label, total=total))
        return
    done, tell = 0.0, occasional_printer()

    def advance(amount: float) -> None:
        nonlocal done
        done += amount
        tell(f"{label}: {min(done / total, 1):.0%}" if total else f"{label}: {done:,.0f}")

    yield advance


def print_json(result: Any, **more: Any) -> None:
    """JSON has no NaN or infinity, so those are null."""
    fields = {**(result if isinstance(result, dict) else dataclasses.asdict(result)), **more}
    print(json.dumps(json.loads(json.dumps(fields), parse_constant=lambda _: None)))


def rate_cells(bb_per_100: float, ci95: float) -> list[str]:
    """A win rate and its interval, if it has one, for a row of `print_table`."""
    return [f"{bb_per_100:+z,.1f}", "" if math.isnan(ci95) else f"± {ci95:,.1f}"]


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, heading in enumerate(headings):
        table.add_column(Text(printable(heading)), justify="right" if column else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)
