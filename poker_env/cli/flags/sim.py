"""The flags of `poker sim`."""

from poker_env.cli.flags.common import AGENTS, COUNT, HISTORY, RAY, THREADS, Commands, add_command
from poker_env.cli.flags.table import add_table


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "sim", "sim", "simulate many hands, as a soak test", seed=True)
    add = sub.add_argument
    add("agents", nargs="*", metavar="AGENT", help=f"{AGENTS}; the last fills the table")
    add("--hands", **COUNT, default=100_000, help="default: 100,000")
    add("--threads", **THREADS)
    add("--device", choices=("cpu", "cuda"), default="cpu", help="default: cpu")
    add("--check", action="store_true", help="verify the invariants after every action")
    add("--history", **HISTORY)
    add("--ray", **RAY)
    add_table(sub, "one for each agent, or 6")
