"""The flags of `poker eval` and `poker equity`."""

from poker_env.cli.flags.common import Commands, add_command, whole_number


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "eval", "cards", "name a hand and its best five cards")
    sub.add_argument("cards", nargs="+", help='5 to 7 cards, such as "AhKd 7c8c9h"')

    sub = add_command(commands, "equity", "cards", "the all-in equity of hands or ranges", seed=True)
    sub.add_argument(
        "hands", nargs="+", metavar="HAND", help='2 to 10, such as AdAc, "QQ+, AKs:0.5", 15%% or random'
    )
    sub.add_argument("--board", nargs="+", default=[], metavar="CARDS", help="0, 3, 4 or 5 cards")
    sub.add_argument("--dead", nargs="+", default=[], metavar="CARDS", help="cards that are out of play")
    sub.add_argument("--exact", action="store_true", default=None, help="enumerate even if that is slow")
    sub.add_argument(
        "--samples", type=whole_number, metavar="N", help="use Monte Carlo, with this many trials"
    )
