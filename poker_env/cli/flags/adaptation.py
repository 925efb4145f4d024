"""The flags of `poker adaptation`."""

from poker_env.cli.flags.common import AGENTS, COUNT, THREADS, Commands, add_command, whole_number
from poker_env.cli.flags.table import add_table


def add_commands(commands: Commands) -> None:
    text = "measure whether an agent wins more as a session goes on"
    sub = add_command(commands, "adaptation", "adaptation", text, seed=True)
    add = sub.add_argument
    add("agent", metavar="AGENT", help=AGENTS)
    add("opponents", nargs="*", metavar="OPPONENT", help="agents (default: a population)")
    add("--sessions", **COUNT, default=200, help="over all opponents (default: 200)")
    add("--max-hands", **COUNT, default=100, help="in a session (default: 100)")
    add("--no-all-in-ev", action="store_true", help="pay all-ins as the cards fall")
    add("--threads", **THREADS)
    add("--plot", metavar="FILE", help="save a picture of the win rates")
    add = sub.add_argument_group("without opponents").add_argument
    add("--population", **COUNT, help="how many to draw (default: 20)")
    add("--population-seed", type=whole_number, metavar="SEED", help="default: 0")
    add("--split", choices=("train", "test"), help="default: test")
    add_table(sub, "2", games=False)
    sub.set_defaults(session=True)
