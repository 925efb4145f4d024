"""The flags of `poker match`."""

from poker_env.cli.flags.common import AGENTS, RAY, Commands, add_command, whole_number
from poker_env.cli.flags.table import add_table


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "match", "match", "measure agents against each other", seed=True)
    sub.add_argument("agents", nargs="+", metavar="AGENT", help=f"{AGENTS}; the last fills the table")
    sub.add_argument("--hands", type=whole_number, metavar="N", help="default: 100,000, or 2,000 with --lbr")
    sub.add_argument("--no-duplicate", action="store_true", help="play each deal once, in fixed seats")
    sub.add_argument("--no-all-in-ev", action="store_true", help="pay all-ins as the cards fall")
    mode = sub.add_mutually_exclusive_group().add_argument
    mode("--round-robin", action="store_true", help="a heads-up match between every pair")
    mode("--lbr", action="store_true", help="play local best response against each agent")
    mode("--exploitability", action="store_true", help="each agent's exact exploitability in push/fold")
    sub.add_argument("--plot", metavar="FILE", help="save a picture of the round robin")
    streets = ("preflop", "flop", "turn", "river")
    sub.add_argument(
        "--lbr-from", choices=streets, help="LBR checks and calls before this street (default: turn)"
    )
    sub.add_argument("--ray", **RAY)
    add_table(sub, "one for each agent")
