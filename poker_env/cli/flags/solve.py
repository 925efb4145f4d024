"""The flags of `poker solve` and `poker train-values`."""

from poker_env.cli.flags.common import COUNT, THREADS, Commands, add_command, whole_number
from poker_env.cli.flags.table import add_table


def add_commands(commands: Commands) -> None:
    text = "solve a flop, turn or river, push/fold, or a small variant"
    sub = add_command(commands, "solve", "solve", text)
    add = sub.add_argument
    target = "stop at this exploitability, in big blinds a hand (default: 0.5%% of a spot's pot, or 0.001)"
    add("--target", type=float, metavar="X", help=target)
    add("--iterations", **COUNT, help="stop after this many")
    add("--threads", **THREADS)
    add("--out", metavar="FILE", help="save the solution, which can then play as an agent")
    add("--plot", metavar="FILE", help="save a picture of the first decision's grid")
    add("--until", metavar="STREET", help="stop where the turn or the river begins, at value networks")
    add("--values", metavar="FILE", help="those networks (default: the shipped ones)")
    add = sub.add_argument_group(
        "a spot's tree, in place of --bet-sizes",
        "Each value holds everywhere, or is for one street (turn=0.5,1) or one player on it (turn:0=0.5). "
        "Player 0 is the first to act.",
    ).add_argument
    sizes = "such as 0.5, 33%%, e for geometric, or all-in (default: 0.5)"
    add("--bets", nargs="+", metavar="SIZE", help=sizes)
    add("--raises", nargs="*", metavar="SIZE", help="the same, or a multiple such as 2.5x (default: all-in)")
    donks = "for leading into the last street's bettor (default: --bets)"
    add("--donks", nargs="*", metavar="SIZE", help=donks)
    add("--cap", nargs="+", metavar="N", help="the most bets and raises on a street (default: no limit)")
    add_table(sub, None, games=False)

    text = "train value networks for search"
    add = add_command(commands, "train-values", "solve", text, json=False, seed=True).add_argument
    out = "the same folder carries on (default: runs/values)"
    add("--out", metavar="FOLDER", default="runs/values", help=out)
    boards = "how many to learn from (default: as for the shipped networks)"
    add("--boards", nargs=3, type=whole_number, metavar=("TURN", "FLOP", "PREFLOP"), help=boards)
    add("--epochs", **COUNT, help="passes over them")
    add("--device", choices=("cpu", "cuda"), help="where the networks are fitted (default: cpu)")
    add("--threads", **THREADS)
