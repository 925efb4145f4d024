"""`poker remote`."""

import getpass
import os
import sys
from argparse import Namespace

from poker_env.cli.common import count_flag, given, print_json, print_table, rate_cells
from poker_env.cli.parser import one_line
from poker_env.cli.results import playing, print_doubts, show_partial
from poker_env.display.text import printable
from poker_env.remote.acpc import play_acpc
from poker_env.remote.hands import RemoteError
from poker_env.remote.journals import Scratch
from poker_env.remote.matches import RemoteResult
from poker_env.remote.slumbot import play_slumbot

_SLUMBOT_HANDS = 1000
_ONLY_WITH = {"game": "acpc", "pause": "slumbot", "username": "slumbot"}


def _show(args: Namespace, result: RemoteResult, **more: bool) -> None:
    if args.json:
        print_json(result, **more)
        return
    rows = [["winnings", *rate_cells(result.raw_bb_per_100, result.raw_ci95)]]
    if args.aivat:
        name = "with AIVAT" if args.slumbot else "less visible luck"
        rows.append([name, *rate_cells(result.bb_per_100, result.ci95)])
    if result.baseline_bb_per_100 is not None and result.baseline_ci95 is not None:
        rows.append(["Slumbot's baseline", *rate_cells(result.baseline_bb_per_100, result.baseline_ci95)])
    if result.hands:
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
    hands = count_flag(args, "hands", None if args.acpc else _SLUMBOT_HANDS)
    settings = given(args, "history", "aivat", "seed", "bet_sizes", "timeout", *_ONLY_WITH)
    if args.username is not None:
        settings["password"] = _password()
    journal = Scratch("poker-remote") if args.journal is None and args.history is None else args.journal
    with playing(args, _show, hands) as advance:
        settings |= {"hands": hands, "journal": journal, "progress": advance}
        if args.acpc:
            return play_acpc(args.agent, *args.acpc, **settings)
        return play_slumbot(args.agent, args.slumbot, **settings)


def run_remote(args: Namespace) -> int:
    for name, protocol in _ONLY_WITH.items():
        if getattr(args, name) is not None and getattr(args, protocol) is None:
            raise ValueError(f"--{name} needs --{protocol}")
    try:
        result = _play(args)
    except RemoteError as error:
        print(f"poker remote: {one_line(str(error))}", file=sys.stderr)
        return 1
    if result.cut_short:
        show_partial(args, _show, result)
    else:
        _show(args, result)
    return 0
