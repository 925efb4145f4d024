"""The flags that set up a table."""

import argparse
import re

from poker_env.cli.flags.common import whole_number


def _stakes(text: str) -> tuple[int, int]:
    if not re.fullmatch(r"[\d,_]+/[\d,_]+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not two blinds in whole chips, such as 25/50")
    small, big = map(whole_number, text.split("/"))
    return small, big


def add_table(command: argparse.ArgumentParser, players: str | None, games: bool = True) -> None:
    add = command.add_argument_group("table").add_argument
    if players:
        add("--players", type=whole_number, metavar="N", help=f"seats, 2 to 10 (default: {players})")
    add("--variant", choices=("no-limit", "limit", "flop", "leduc", "kuhn"), help="default: no-limit")
    add("--stakes", type=_stakes, metavar="SB/BB", help="the blinds (default: 5/10)")
    add("--stack", type=whole_number, metavar="CHIPS", help="default: 100 big blinds, or 10 with --push-fold")
    add(
        "--stack-range", type=whole_number, nargs=2, metavar=("LOW", "HIGH"), help="draw each stack at random"
    )
    add("--ante", type=whole_number, metavar="CHIPS", help="paid by every seat")
    add("--big-blind-ante", type=whole_number, metavar="CHIPS", help="paid by the big blind alone")
    add("--straddle", type=whole_number, metavar="CHIPS", help="posted by the seat after the big blind")
    add("--bet-sizes", type=float, nargs="*", metavar="F", help="the menu's raises, as shares of the pot")
    add("--push-fold", action="store_true", help="heads-up, where the small blind must jam or fold")
    add(
        "--board",
        metavar="CARDS",
        help="a spot: heads-up from this flop, turn or river, with --pot and --stack behind",
    )
    add("--pot", type=whole_number, metavar="CHIPS", help="in a spot, the pot so far")
    add(
        "--ranges",
        nargs=2,
        metavar=("FIRST", "BUTTON"),
        help="in a spot, each player's hands (default: random)",
    )
    if games:
        add(
            "--session",
            action="store_true",
            help="sessions of --max-hands hands, with stacks reset for each hand",
        )
        add(
            "--rebuy", action="store_true", help="cash play: stacks carry over, and a short one buys in again"
        )
        add("--game", action="store_true", help="freezeout games: stacks carry over and players bust")
        add(
            "--add-blind",
            type=whole_number,
            metavar="CHIPS",
            help="in a game, the small blind's rise each orbit",
        )
        add(
            "--max-hands",
            type=whole_number,
            metavar="N",
            help="end a game or a session after this many hands",
        )
