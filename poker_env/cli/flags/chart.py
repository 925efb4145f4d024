"""The flags of `poker chart`."""

from poker_env.cli.flags.common import AGENTS, Commands, add_command
from poker_env.cli.flags.table import add_table


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "chart", "chart", "show what an agent does with each starting hand")
    add = sub.add_argument
    add("agent", metavar="AGENT", help=AGENTS)
    add(
        "--line",
        default="",
        metavar="ACTIONS",
        help='the actions so far, as in poker play: "raise 2.5bb, call, check, bet 1/2"; '
        "--board without --pot gives the cards that it deals",
    )
    seats = "utg, utg+1, ..., lj, hj, co, btn, sb or bb; after the line, the others check or fold to it"
    add("--seat", metavar="POSITION", help=seats)
    add("--runout", metavar="CARDS", default="", help="in a spot, the cards after its board")
    add(
        "--show",
        choices=("strategy", "range", "ev", "equity"),
        default="strategy",
        help="what to draw for each hand (default: strategy); ev needs a solution",
    )
    add("--range", action="store_true", help="print the seat's range as text that --ranges reads")
    add("--plot", metavar="FILE", help="save the chart as a picture")
    add_table(sub, "2", games=False)
