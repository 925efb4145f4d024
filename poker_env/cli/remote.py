"""`poker remote`."""

import getpass
import math
import os
import sys
import warnings
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from poker_engine.validation import whole
from poker_env.cli.common import print_json, print_table, progress_bar
from poker_env.cli.parser import one_line
from poker_env.display.text import printable
from poker_env.remote.acpc import play_acpc
from poker_env.remote.hands import RemoteError
from poker_env.remote.matches import RemoteResult, journal_beside
from poker_env.remote.slumbot import play_slumbot
from poker_env.running.intervals import FewLargePotsWarning

_SLUMBOT_HANDS = 1000
_ONLY_WITH = {"game": "acpc", "pause": "slumbot", "username": "slumbot"}
_SAME_MATCH = ("agent", "acpc", "slumbot", "game", "aivat", "seed", "bet_sizes")


def _show(args: Namespace, result: RemoteResult, partial: bool = False) -> None:
    if args.json:  # which has no NaN
        fields = asdict(result).items()
        undefined = {name: None for name, value in fields if isinstance(value, float) and math.isnan(value)}
        print_json(result, **undefined, **({"partial": True} if partial else {}))
        return
    if partial:
        print("Stopped early. These are the results so far.\n")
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
        print_table([printable(result.agent), "bb/100", "95%"], rows)
        print()
    resumed = f" ({result.resumed:,} from earlier runs)" if result.resumed else ""
    print(f"{result.hands:,} hands{resumed} against {printable(result.opponent)}, from {result.started}")
    if result.dropped:
        print(f"Dropped: {result.dropped:,} more began and never finished. They are in no figure above.")
    if result.failures:
        print(f"Failures: the agent gave no usable reply at {result.failures:,} of its decisions.")
    if result.warning:
        print(f"Warning: {result.warning}")


def _password() -> str:
    if password := os.environ.get("SLUMBOT_PASSWORD"):
        return password
    if not sys.stdin.isatty():
        raise ValueError("--username needs a password: set SLUMBOT_PASSWORD, or run this in a terminal")
    return getpass.getpass("Password for Slumbot: ")


def _play(args: Namespace, journal: str | Path | None) -> RemoteResult:
    hands = whole("--hands", args.hands, 1) if args.hands is not None else None
    hands = hands or (_SLUMBOT_HANDS if args.slumbot is not None else None)
    given = ("history", "aivat", "seed", "bet_sizes", "timeout", "pause", "username", "game")
    settings: dict[str, Any] = {name: value for name in given if (value := getattr(args, name)) is not None}
    if args.username is not None:
        settings["password"] = _password()
    with (
        warnings.catch_warnings(action="ignore", category=FewLargePotsWarning),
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
    # With neither file named, the journal is our own, and is kept only while there is something to resume.
    own = None
    if args.journal is None and args.history is None:
        own = journal_beside("poker-remote", [getattr(args, name) for name in _SAME_MATCH])
    try:
        result = _play(args, own or args.journal)
    except BaseException as error:
        if (partial := vars(error).get("partial_result")) is not None:
            _show(args, partial, partial=True)
            print("The same command carries on from here.", file=sys.stderr)
        elif own and "partial_result" in vars(error):
            own.unlink()
        if not isinstance(error, RemoteError):
            raise
        print(f"poker remote: {one_line(str(error))}", file=sys.stderr)
        return 1
    _show(args, result, partial=result.cut_short)
    if own and not result.cut_short:
        own.unlink()
    return 0
