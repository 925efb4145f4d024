"""The flags that set up a table."""

import argparse
import re
from typing import Any

from poker_env.cli.flags.common import COUNT, whole_number

_CHIPS: dict[str, Any] = {"type": whole_number, "metavar": "CHIPS"}
_TURBO = (10, 20, 0), (15, 30, 0), (25, 50, 0), (50, 100, 10), (75, 150, 15), (100, 200, 20), (200, 400, 40)
#: The flags that each preset stands for. The prizes are in buy-ins.
TOURNAMENTS: dict[str, dict[str, Any]] = {
    "spin": {"players": 3, "stack": 500, "prizes": (3,), "levels": _TURBO, "level_hands": 6},
    "sit-and-go": {"players": 6, "stack": 1500, "prizes": (3.9, 2.1), "levels": _TURBO, "level_hands": 10},
}


class _Tournament(argparse.Action):
    """Fills in the flags of a preset, but for those that are given."""

    def __call__(self, parser: Any, args: argparse.Namespace, name: Any, flag: Any = None) -> None:
        args.tournament, args.game = name, True
        for key, value in TOURNAMENTS[name].items():
            if getattr(args, key, None) is None:
                setattr(args, key, value)


def _stakes(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[\d,_]+/[\d,_]+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not two blinds in whole chips, such as 25/50")
    return tuple(map(whole_number, text.split("/")))


def _level(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[\d,_]+(/[\d,_]+){1,2}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not two blinds and any ante, such as 25/50 or 25/50/5")
    return tuple(map(whole_number, text.split("/")))


def _share(text: str) -> float:
    try:
        return float(text[:-1] + "e-2" if text.endswith("%") else text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share, such as 0.05 or 5%") from None


def add_table(command: argparse.ArgumentParser, players: str | None, games: bool = True) -> None:
    add = command.add_argument_group("table").add_argument
    if players:
        add("--players", **COUNT, help=f"seats, 2 to 10 (default: {players})")
    add("--variant", choices=("no-limit", "limit", "flop", "leduc", "kuhn"), help="default: no-limit")
    add("--stakes", type=_stakes, metavar="SB/BB", help="the blinds (default: 5/10)")
    add("--stack", **_CHIPS, help="default: 100 big blinds, or 10 with --push-fold")
    add(
        "--stack-range", type=whole_number, nargs=2, metavar=("LOW", "HIGH"), help="draw each stack at random"
    )
    add("--ante", **_CHIPS, help="paid by every seat")
    add("--big-blind-ante", **_CHIPS, help="paid by the big blind alone")
    add("--straddle", **_CHIPS, help="posted by the seat after the big blind")
    rake = "the house's share of a pot that sees a flop, such as 5%%"
    add("--rake", type=_share, metavar="SHARE", help=rake)
    add("--rake-cap", **_CHIPS, help="the most rake that a hand pays")
    add("--bet-sizes", type=float, nargs="*", metavar="F", help="the menu's raises, as shares of the pot")
    add("--push-fold", action="store_true", help="heads-up, where the small blind must jam or fold")
    spot = "a spot: heads-up from this flop, turn or river, with --pot and --stack behind"
    add("--board", metavar="CARDS", help=spot)
    add("--pot", **_CHIPS, help="in a spot, the pot so far")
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
        add("--add-blind", **_CHIPS, help="in a game, the small blind's rise each orbit")
        add("--max-hands", **COUNT, help="end a game or a session after this many hands")
        _add_tournament(command)


def _add_tournament(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("tournament").add_argument
    presets = "three seats, and the winner takes all; or six, with two paid. Other flags override it"
    add("--tournament", choices=TOURNAMENTS, action=_Tournament, help=presets)
    add("--prizes", type=float, nargs="+", metavar="PRIZE", help="with --game: from first place down")
    add("--levels", type=_level, nargs="+", metavar="SB/BB[/ANTE]", help="with --game: the rising stakes")
    add("--level-hands", **COUNT, help="the hands at each level (default: 10)")
    reward = "what a learner is paid (default with prizes: icm)"
    add("--reward", choices=("icm", "prize", "chips"), help=reward)
