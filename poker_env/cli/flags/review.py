"""The flags of `poker review`."""

from poker_env.cli.flags.common import AGENTS, COUNT, THREADS, Commands, add_command
from poker_env.cli.flags.replay import HANDS


def add_commands(commands: Commands) -> None:
    sub = add_command(
        commands, "review", "review", "one player's results and style, and what their decisions cost"
    )
    sub.add_argument("file", help=HANDS)
    sub.add_argument("--player", metavar="NAME", help="default: the one whom the site wrote the hands for")
    sub.add_argument("--agent", default="trained", help=f"{AGENTS} (default: trained)")
    sub.add_argument("--decisions", **COUNT, default=10, help="how many to show (default: 10)")
    sub.add_argument("--no-grades", action="store_true", help="leave out the costs, which take the most time")
    sub.add_argument("--journal", metavar="FILE", help="keep each grade here (default: in your cache folder)")
    sub.add_argument("--threads", **THREADS)
