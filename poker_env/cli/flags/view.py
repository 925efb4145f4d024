"""The flags of `poker view`."""

from argparse import ArgumentParser

from poker_env.cli.flags.common import AGENTS, Commands, add_command, whole_number
from poker_env.cli.flags.replay import HANDS


def add_server(sub: ArgumentParser) -> None:
    sub.add_argument("--port", type=whole_number, metavar="N", help="on 127.0.0.1 (default: a free one)")
    sub.add_argument("--no-open", action="store_true", help="print the address, but open no browser")


def add_commands(commands: Commands) -> None:
    sub = add_command(
        commands, "view", "view", "replay hands or explore a solution, in a browser", json=False
    )
    sub.add_argument("files", nargs="+", metavar="FILE", help=f"{HANDS}; or a solution")
    sub.add_argument("--out", metavar="PAGE.html", help="write one file that needs no server")
    sub.add_argument("--agent", help=f"show its chances, its range and the grade of each decision: {AGENTS}")
    sub.add_argument("--player", metavar="NAME", help="only this player's hands")
    sub.add_argument(
        "--worst",
        type=whole_number,
        metavar="N",
        help="only the N largest losses, or with --agent the N dearest hands",
    )
    add_server(sub)
