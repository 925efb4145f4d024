"""What the commands share: table flags, seating, progress and result tables."""

import dataclasses
import json
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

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
from poker_env.display.text import printable

_PLAIN_FLAGS = (
    "variant",
    "stack",
    "stack_range",
    "ante",
    "big_blind_ante",
    "straddle",
    "bet_sizes",
    "add_blind",
    "max_hands",
    "prizes",
    "levels",
    "level_hands",
    "reward",
    "rake",
    "rake_cap",
)
_SECONDS_BETWEEN_LINES = 5


def table_options(args: Namespace) -> dict[str, Any]:
    """The table options that the flags give, apart from the number of players."""
    options = {name: value for name in _PLAIN_FLAGS if (value := getattr(args, name, None)) is not None}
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
        big_blind = (
            options["levels"][0][1]
            if "levels" in options
            else options.get("big_blind", TableOptions.big_blind)
        )
        options = {"stack": max(big_blind, 1) * (10 if args.push_fold else 100), **options}
    if args.board or args.pot or args.ranges:
        if args.board is None or args.pot is None:
            raise ValueError("a spot needs --board and --pot")
        options["spot"] = Spot(
            args.board, args.ranges or ("random", "random"), args.pot, options.pop("stack", 1)
        )
    return options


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


@contextmanager
def progress_bar(total: float | None, label: str) -> Iterator[Callable[[float], None]]:
    """A function that advances a bar on stderr; where that is no terminal, it prints a line now and then."""
    if sys.stderr.isatty():
        with Progress(
            console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            task = bar.add_task(label, total=total)
            yield lambda amount: bar.advance(task, amount)
        return
    done, printed = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, printed
        done += amount
        if time.monotonic() - printed >= _SECONDS_BETWEEN_LINES:
            printed = time.monotonic()
            so_far = f"{done:,.0f}" if total is None else f"{min(done / total, 1):.0%}"
            print(f"{label}: {so_far}", file=sys.stderr, flush=True)

    yield advance


def print_json(result: Any, **more: Any) -> None:
    print(json.dumps({**(result if isinstance(result, dict) else dataclasses.asdict(result)), **more}))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, heading in enumerate(headings):
        table.add_column(Text(printable(heading)), justify="right" if column else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)
