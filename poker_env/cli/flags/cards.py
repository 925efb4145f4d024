"""The flags of `poker eval` and `poker equity`."""

from poker_env.cli.flags.common import COUNT, Commands, add_command


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "eval", "cards", "name a hand and its best five cards")
    sub.add_argument("cards", nargs="+", help='5 to 7 cards, such as "AhKd 7c8c9h"')

    sub = add_command(commands, "equity", "cards", "the all-in equity of hands or ranges", seed=True)
    add = sub.add_argument
    add("hands", nargs="+", metavar="HAND", help='2 to 10, such as AdAc, "QQ+, AKs:0.5", 15%% or random')
    add("--board", nargs="+", default=[], metavar="CARDS", help="0, 3, 4 or 5 cards")
    add("--dead", nargs="+", default=[], metavar="CARDS", help="cards that are out of play")
    add("--exact", action="store_true", default=None, help="enumerate even if that is slow")
    add("--samples", **COUNT, help="use Monte Carlo, with this many trials")
