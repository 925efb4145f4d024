"""The flags of `poker review`."""

from poker_env.cli.flags.common import AGENTS, COUNT, THREADS, Commands, add_command
from poker_env.cli.flags.replay import HANDS


def add_commands(commands: Commands) -> None:
    text = "one player's results and style, and what their decisions cost"
    add = add_command(commands, "review", "review", text).add_argument
    add("file", help=HANDS)
    add("--player", metavar="NAME", help="default: the one whom the site wrote the hands for")
    add("--agent", default="trained", help=f"{AGENTS} (default: trained)")
    add("--decisions", **COUNT, default=10, help="how many to show (default: 10)")
    add("--no-grades", action="store_true", help="leave out the costs, which take the most time")
    add("--journal", metavar="FILE", help="keep each grade here (default: in your cache folder)")
    add("--threads", **THREADS)
