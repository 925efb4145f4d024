"""The flags of `poker solve`."""

from poker_env.cli.flags.common import Commands, add_command, whole_number
from poker_env.cli.flags.table import add_table


def add_commands(commands: Commands) -> None:
    sub = add_command(
        commands, "solve", "solve", "solve a flop, turn or river, push/fold, or a small variant"
    )
    sub.add_argument(
        "--target",
        type=float,
        metavar="X",
        help="stop at this exploitability, in big blinds a hand (default: 0.5%% of a spot's pot, or 0.001)",
    )
    sub.add_argument("--iterations", type=whole_number, metavar="N", help="stop after this many")
    sub.add_argument("--threads", type=whole_number, metavar="N", help="default: every core")
    sub.add_argument("--out", metavar="FILE", help="save the solution, which can then play as an agent")
    sub.add_argument("--plot", metavar="FILE", help="save a picture of the first decision's grid")
    add = sub.add_argument_group(
        "a spot's tree, in place of --bet-sizes",
        "Each value holds everywhere, or is for one street (turn=0.5,1) or one player on it (turn:0=0.5). "
        "Player 0 is the first to act.",
    ).add_argument
    add("--bets", nargs="+", metavar="SIZE", help="shares of the pot, or all-in (default: 0.5)")
    add("--raises", nargs="*", metavar="SIZE", help="shares of the pot after calling (default: all-in)")
    add("--cap", nargs="+", metavar="N", help="the most bets and raises on a street (default: no limit)")
    add_table(sub, None, games=False)
