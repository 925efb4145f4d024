"""The flags of `poker view`."""

from argparse import ArgumentParser

from poker_env.cli.flags.common import AGENTS, COUNT, Commands, add_command
from poker_env.cli.flags.replay import HANDS


def add_server(sub: ArgumentParser) -> None:
    sub.add_argument("--port", **COUNT, help="on 127.0.0.1 (default: a free one)")
    sub.add_argument("--no-open", action="store_true", help="print the address, but open no browser")


def add_commands(commands: Commands) -> None:
    text = "replay hands or explore a solution, in a browser"
    sub = add_command(commands, "view", "view", text, json=False)
    add = sub.add_argument
    add("files", nargs="+", metavar="FILE", help=f"{HANDS}; or a solution")
    add("--out", metavar="PAGE.html", help="write one file that needs no server")
    add("--agent", help=f"show its chances, its range and the grade of each decision: {AGENTS}")
    add("--player", metavar="NAME", help="only this player's hands")
    add("--worst", **COUNT, help="only the N largest losses, or with --agent the N dearest hands")
    add_server(sub)
