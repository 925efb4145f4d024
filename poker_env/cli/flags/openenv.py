"""The flags of `poker openenv`."""

from poker_env.cli.flags.common import AGENTS, COUNT, Commands, add_command
from poker_env.cli.flags.table import add_table


def add_commands(commands: Commands) -> None:
    text = "serve whole hands in text, for a language model to train on"
    sub = add_command(commands, "openenv", "openenv", text, json=False)
    add = sub.add_argument
    each = "one for every other seat, or one a seat (default: random)"
    add("--opponents", nargs="+", default=["random"], metavar="AGENT", help=f"{each}: {AGENTS}")
    add("--port", **COUNT, default=8000, help="on 127.0.0.1 (default: 8000; 0 is any)")
    add("--max-clients", **COUNT, default=256, help="at once (default: 256)")
    add("--all-in-ev", action="store_true", help="the reward of an all-in is its expected value")
    add_table(sub, "one more than the opponents")
