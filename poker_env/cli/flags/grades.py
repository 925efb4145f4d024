"""The flags of `poker leaks` and `poker decisions`."""

from poker_env.cli.flags.common import AGENTS, COUNT, STREETS, THREADS, Commands, add_command
from poker_env.cli.flags.table import add_table


def add_commands(commands: Commands) -> None:
    leaks = add_command(commands, "leaks", "grades", "street by street, where an agent loses", seed=True)
    add = leaks.add_argument
    add("agent", metavar="AGENT", help=AGENTS)
    add("--spots", **COUNT, default=200, help="on each street (default: 200)")
    add("--streets", nargs="+", choices=STREETS, help="default: the flop, turn and river")
    add("--deals", **COUNT, help="in each seat of a spot (default: 8, or 1 if sampled)")
    add("--no-exploitability", action="store_true", help="leave out what a best response wins")
    add("--plot", metavar="FILE", help="save a picture of the result")

    text = "write graded decisions, to train or test a language model"
    decisions = add_command(commands, "decisions", "grades", text, json=False, seed=True)
    add = decisions.add_argument
    add("count", nargs="?", **COUNT, default=1000, help="how many (default: 1,000)")
    add("--out", required=True, metavar="FILE.jsonl", help="a row on each line")
    add("--street", choices=STREETS, help="default: each in turn")
    add("--split", choices=("train", "test"), help="no decision is in both")
    add("--per-solve", **COUNT, default=50, help="rows from one solve (default: 50)")

    for sub in (leaks, decisions):
        add = sub.add_argument
        add("--policy", default="trained", metavar="AGENT", help="gives the ranges (default: trained)")
        add("--threads", **THREADS)
        add_table(sub, "2", games=False)
