"""The flags of `poker sim`."""

from poker_env.cli.flags.common import AGENTS, HISTORY, RAY, Commands, add_command, whole_number
from poker_env.cli.flags.table import add_table


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "sim", "sim", "simulate many hands, as a soak test", seed=True)
    sub.add_argument("agents", nargs="*", metavar="AGENT", help=f"{AGENTS}; the last fills the table")
    sub.add_argument("--hands", type=whole_number, default=100_000, metavar="N", help="default: 100,000")
    sub.add_argument("--threads", type=whole_number, metavar="N", help="default: every core")
    sub.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="default: cpu")
    sub.add_argument("--check", action="store_true", help="verify the invariants after every action")
    sub.add_argument("--history", **HISTORY)
    sub.add_argument("--ray", **RAY)
    add_table(sub, "one for each agent, or 6")
