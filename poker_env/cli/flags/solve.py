"""The flags of `poker solve` and `poker train-values`."""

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
    sub.add_argument(
        "--until", metavar="STREET", help="stop where the turn or the river begins, at value networks"
    )
    sub.add_argument("--values", metavar="FILE", help="those networks (default: the shipped ones)")
    add = sub.add_argument_group(
        "a spot's tree, in place of --bet-sizes",
        "Each value holds everywhere, or is for one street (turn=0.5,1) or one player on it (turn:0=0.5). "
        "Player 0 is the first to act.",
    ).add_argument
    add(
        "--bets",
        nargs="+",
        metavar="SIZE",
        help="such as 0.5, 33%%, e for geometric, or all-in (default: 0.5)",
    )
    add("--raises", nargs="*", metavar="SIZE", help="the same, or a multiple such as 2.5x (default: all-in)")
    add(
        "--donks",
        nargs="*",
        metavar="SIZE",
        help="for leading into the last street's bettor (default: --bets)",
    )
    add("--cap", nargs="+", metavar="N", help="the most bets and raises on a street (default: no limit)")
    add_table(sub, None, games=False)

    sub = add_command(
        commands, "train-values", "solve", "train value networks for search", json=False, seed=True
    )
    add = sub.add_argument
    add(
        "--out",
        metavar="FOLDER",
        default="runs/values",
        help="the same folder carries on (default: runs/values)",
    )
    add(
        "--boards",
        nargs=3,
        type=whole_number,
        metavar=("TURN", "FLOP", "PREFLOP"),
        help="how many to learn from (default: as for the shipped networks)",
    )
    add("--epochs", type=whole_number, metavar="N", help="passes over them")
    add("--threads", type=whole_number, metavar="N", help="default: every core")
