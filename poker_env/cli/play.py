"""`poker play`: a person in seat 0, against any agents."""

import contextlib
import os
import re
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from poker_agents.adapter import agent_name
from poker_agents.loading import AgentSpec, make_agent, seat, seat_all
from poker_agents.names import split_names
from poker_agents.neural.sb3_policy import SB3Agent
from poker_engine.rules.records import MAX_SEATS
from poker_engine.tables.options import TableOptions
from poker_engine.validation import seed_or_entropy, whole
from poker_env.browser.table import BrowserTable
from poker_env.cli.common import count_flag, fill_seats, is_heads_up, seat_count, table_options
from poker_env.cli.view import open_server, serve
from poker_env.display.narration import YOU
from poker_env.display.text import printable
from poker_env.histories.writer import HistoryWriter
from poker_env.sitting.advice import SOLVED_VARIANTS, Equilibrium
from poker_env.sitting.sitting import Sitting
from poker_env.terminal.driving import play_in_terminal
from poker_env.terminal.front import open_front, say
from poker_env.terminal.warm_up import warm_up, working_meanwhile


def _seats(args: Namespace, named: int, default: int) -> int:
    """`--players` counts the person, and `--bots` does not."""
    if args.bots is not None:
        default = whole("--bots", args.bots, 1, MAX_SEATS - 1) + 1
    seats = seat_count(args, default)
    if args.bots is not None and seats != default:
        raise ValueError(f"--players {seats} seats you and {seats - 1} more, but --bots is {args.bots}")
    if args.players is not None and named >= seats:
        raise ValueError(
            f"{named} opponents were given, but --players {seats} seats you and {seats - 1} more"
        )
    return seats


def _default_opponent(options: TableOptions) -> AgentSpec:
    """The strongest that needs no training."""
    if options.variant in SOLVED_VARIANTS:
        return Equilibrium(options.variant)
    if options.variant != "no-limit":
        return "equity"
    try:
        seat("trained+search", options)
    except ValueError:  # it takes no rake or prizes
        return "trained"
    return "trained" if options.push_fold else "trained+search"


def _table(args: Namespace) -> tuple[Sequence[AgentSpec], TableOptions]:
    """The opponents and the options. An SB3 model fits one table only, so that table is the default."""
    specs = [part for spec in args.opponents or () for part in split_names(spec)]
    keywords: dict[str, Any] = table_options(args)
    seats = len(specs) + 1 if len(specs) > 1 else 2 if is_heads_up(args) else 6
    for agent in map(make_agent, set(specs)):
        if isinstance(agent, SB3Agent):
            seats = agent.options.num_players
            keywords = {"bet_sizes": agent.options.bet_sizes, "episode": agent.options.episode, **keywords}
    options = TableOptions.from_keywords({**keywords, "num_players": _seats(args, len(specs), seats)})
    bots = options.num_players - 1
    return fill_seats(specs, bots, "--bots") if specs else [_default_opponent(options)] * bots, options


def _names(specs: Sequence[AgentSpec]) -> list[str]:
    """They are kept to ASCII, so that each letter takes one column."""
    names = [re.sub(r"(?<=\w)\(.*\)", "", agent_name(spec)) for spec in specs]  # without their arguments
    stems = [printable(Path(name).stem.rpartition(":")[2]) for name in names]
    stems = [stem.encode("ascii", "replace").decode() for stem in stems]
    return [YOU, *(f"{stem} {number}" for number, stem in enumerate(stems, 1))]


@contextlib.contextmanager
def _sitting(args: Namespace) -> Iterator[Sitting]:
    specs, options = _table(args)
    hands = count_flag(args, "hands", None)
    if not 0 <= args.delay <= 60:
        raise ValueError(f"--delay must be from 0 to 60 seconds, got {args.delay}")
    seed, opponents = seed_or_entropy(args.seed), seat_all(specs, options)
    warm_up(options, specs)
    own_file = _new_history(options) if args.browser and args.history is None else None
    in_person = args.browser or sys.stdin.isatty()  # a script has no time between its turns
    with working_meanwhile(options) if in_person else contextlib.nullcontext(None) as judge_ahead:
        history = own_file or args.history
        sitting = Sitting(options, opponents, _names(specs), seed, history, hands, judge_ahead)
        with _telling_results(sitting, own_file), contextlib.suppress(EOFError, KeyboardInterrupt):
            yield sitting


@contextlib.contextmanager
def _telling_results(sitting: Sitting, own_file: str | None) -> Iterator[None]:
    """However the sitting ends, even by an opponent's error."""
    try:
        yield
    finally:
        farewell = sitting.leave()
        if own_file and sitting.ledger.hands:
            farewell.append(f"Your hands are in {own_file}.")
        elif own_file:
            Path(own_file).unlink(missing_ok=True)
        say("\n".join(["", *sitting.ledger.report(), "", *farewell]))


def _new_history(options: TableOptions) -> str | None:
    """A new file in `runs`, if a history can hold this game."""
    try:
        HistoryWriter.check_table(options)
    except ValueError:
        return None
    Path("runs").mkdir(exist_ok=True)
    descriptor, path = tempfile.mkstemp(".phhs", time.strftime("play-%Y%m%d-%H%M%S-"), "runs")
    os.close(descriptor)
    return os.path.relpath(path)


def run_play(args: Namespace) -> None:
    if args.browser:
        with open_server(args, "--browser") as server, _sitting(args) as sitting:
            table = BrowserTable(sitting, args.delay, server.stop)
            serve(server, args, table.html, table.routes)
    elif args.port is not None or args.no_open:
        raise ValueError("--port and --no-open are for --browser")
    else:
        with _sitting(args) as sitting, open_front(args.delay) as front:
            play_in_terminal(sitting, front, confirm_folds=sys.stdin.isatty())
