"""The flags of `poker play`."""

from poker_env.cli.flags.common import AGENTS, HISTORY, Commands, add_command, whole_number
from poker_env.cli.flags.table import add_table
from poker_env.cli.flags.view import add_server


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "play", "play", "play against trained agents or bots", json=False, seed=True)
    sub.add_argument("--bots", type=whole_number, metavar="N", help="opponents, 1 to 9 (default: 5)")
    sub.add_argument(
        "--opponents",
        nargs="+",
        metavar="AGENT",
        help=f"{AGENTS} (default: trained+search)",
    )
    sub.add_argument("--hands", type=whole_number, metavar="N", help="leave after this many hands")
    sub.add_argument("--delay", type=float, default=0.6, metavar="SECONDS", help="an opponent's pause")
    sub.add_argument("--history", **HISTORY)
    sub.add_argument("--browser", action="store_true", help="play in a browser, not in this terminal")
    add_server(sub)
    add_table(sub, "6, you included")
