"""`poker remote`."""

import getpass
import math
import os
import sys
from argparse import Namespace
from dataclasses import asdict
from functools import partial
from typing import Any

from poker_engine.validation import whole
from poker_env.cli.common import print_json, print_table, progress_bar
from poker_env.cli.parser import one_line
from poker_env.cli.results import print_doubts, show_partial, showing_partial
from poker_env.display.text import printable
from poker_env.remote.acpc import play_acpc
from poker_env.remote.hands import RemoteError
from poker_env.remote.journals import Scratch
from poker_env.remote.matches import RemoteResult
from poker_env.remote.slumbot import play_slumbot
from poker_env.running.intervals import quiet_intervals

_SLUMBOT_HANDS = 1000
_ONLY_WITH = {"game": "acpc", "pause": "slumbot", "username": "slumbot"}


def _show(args: Namespace, result: RemoteResult, **more: bool) -> None:
    if args.json:  # which has no NaN
        fields = asdict(result).items()
        undefined = {name: None for name, value in fields if isinstance(value, float) and math.isnan(value)}
        print_json(result, **undefined, **more)
        return
    figures = [("winnings", result.raw_bb_per_100, result.raw_ci95)]
    if args.aivat:
        figures.append(
            ("with AIVAT" if args.slumbot else "less visible luck", result.bb_per_100, result.ci95)
        )
    if result.baseline_bb_per_100 is not None and result.baseline_ci95 is not None:
        figures.append(("Slumbot's baseline", result.baseline_bb_per_100, result.baseline_ci95))
    if result.hands:
        rows = [
            [name, f"{rate:+z,.1f}", "" if math.isnan(ci) else f"± {ci:,.1f}"] for name, rate, ci in figures
        ]
        print_table([result.agent, "bb/100", "95%"], rows)
        print()
    resumed = f" ({result.resumed:,} from earlier runs)" if result.resumed else ""
    print(f"{result.hands:,} hands{resumed} against {printable(result.opponent)}, from {result.started}")
    if result.dropped:
        print(f"Dropped: {result.dropped:,} more began and never finished. They are in no figure above.")
    print_doubts(["the agent"], [result.failures], result.warning)


def _password() -> str:
    if password := os.environ.get("SLUMBOT_PASSWORD"):
        return password
    if not sys.stdin.isatty():
        raise ValueError("--username needs a password: set SLUMBOT_PASSWORD, or run this in a terminal")
    return getpass.getpass("Password for Slumbot: ")


def _play(args: Namespace) -> RemoteResult:
    hands = whole("--hands", args.hands, 1) if args.hands is not None else None
    hands = hands or (_SLUMBOT_HANDS if args.slumbot is not None else None)
    given = ("history", "aivat", "seed", "bet_sizes", "timeout", "pause", "username", "game")
    settings: dict[str, Any] = {name: value for name in given if (value := getattr(args, name)) is not None}
    if args.username is not None:
        settings["password"] = _password()
    journal = Scratch("poker-remote") if args.journal is None and args.history is None else args.journal
    with (
        quiet_intervals(),
        progress_bar(hands, "playing") as advance,
    ):
        settings |= {"hands": hands, "journal": journal, "progress": advance}
        if args.acpc:
            return play_acpc(args.agent, *args.acpc, **settings)
        return play_slumbot(args.agent, args.slumbot, **settings)


def run_remote(args: Namespace) -> int:
    for name, protocol in _ONLY_WITH.items():
        if getattr(args, name) is not None and getattr(args, protocol) is None:
            raise ValueError(f"--{name} needs --{protocol}")
    try:
        with showing_partial(args, partial(_show, args)):
            result = _play(args)
    except RemoteError as error:
        print(f"poker remote: {one_line(str(error))}", file=sys.stderr)
        return 1
    if result.cut_short:
        show_partial(args, partial(_show, args), result)
    else:
        _show(args, result)
    return 0
