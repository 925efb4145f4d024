"""The flags of `poker match`."""

from poker_env.cli.flags.common import AGENTS, COUNT, HISTORY, RAY, STREETS, THREADS, Commands, add_command
from poker_env.cli.flags.table import add_table


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "match", "match", "measure agents against each other", seed=True)
    add = sub.add_argument
    add("agents", nargs="+", metavar="AGENT", help=f"{AGENTS}; the last fills the table")
    add("--hands", **COUNT, help="default: 100,000, or 2,000 with --lbr or --aivat")
    add("--games", **COUNT, help="play whole games instead (default with prizes: 2,400)")
    deals = sub.add_mutually_exclusive_group().add_argument
    deals("--duplicate", action="store_true", help="repeat the cards even for agents that are not stateless")
    deals("--no-duplicate", action="store_true", help="play each deal once, in fixed seats")
    add("--no-all-in-ev", action="store_true", help="pay all-ins as the cards fall")
    luck = sub.add_mutually_exclusive_group().add_argument
    luck("--aivat", action="store_true", help="heads-up, take luck out of the results; for slow agents")
    luck("--no-aivat", action="store_true", help="leave the luck in the results of --lbr")
    add("--threads", **THREADS)
    add("--history", **HISTORY)
    add("--journal", metavar="FILE", help="keep each finished deal here; the same command carries on")
    add("--ray", **RAY)

    others = sub.add_argument_group("other measures")
    mode, add = others.add_mutually_exclusive_group().add_argument, others.add_argument
    mode("--round-robin", action="store_true", help="a heads-up match between every pair")
    mode("--lbr", action="store_true", help="play local best response against each agent")
    mode(
        "--river", action="store_true", help="the exact best response on the rivers of each agent's own play"
    )
    gain = "what each search wins from its own policy, with both ranges"
    mode("--search-gain", action="store_true", help=gain)
    exact = "each agent's exact exploitability in a --variant or a spot; without either, in push/fold"
    mode("--exploitability", action="store_true", help=exact)
    add("--plot", metavar="FILE", help="save a picture of the round robin")
    add("--lbr-from", choices=STREETS, help="LBR checks and calls before this street (default: turn)")
    sizes = "LBR's own raises besides all-in, as shares of the pot (default: the table's)"
    add("--lbr-sizes", type=float, nargs="*", metavar="F", help=sizes)
    add("--spots", **COUNT, help="for --river (default: 200) or --search-gain (100)")
    add("--flops", **COUNT, help="estimate --exploitability in flop from N flops")
    add_table(sub, "one for each agent")
