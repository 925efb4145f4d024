"""The flags of `poker play`."""

from poker_env.cli.flags.common import AGENTS, COUNT, HISTORY, Commands, add_command
from poker_env.cli.flags.table import add_table
from poker_env.cli.flags.view import add_server


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "play", "play", "play against trained agents or bots", json=False, seed=True)
    add = sub.add_argument
    add("--bots", **COUNT, help="opponents, 1 to 9 (default: 5)")
    add("--opponents", nargs="+", metavar="AGENT", help=f"{AGENTS} (default: trained+search)")
    add("--hands", **COUNT, help="leave after this many hands")
    add("--delay", type=float, default=0.6, metavar="SECONDS", help="an opponent's pause")
    add("--history", **HISTORY)
    add("--browser", action="store_true", help="play in a browser, not in this terminal")
    add_server(sub)
    add_table(sub, "6, you included")
