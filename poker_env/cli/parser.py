"""The commands and their flags."""

import argparse
import re
from dataclasses import fields
from decimal import Decimal
from typing import Any, NoReturn

from poker_env import __version__
from poker_env.training.config import TrainConfig, value_type

_AGENTS = "random, call, fold, maniac, tight, equity, trained, a checkpoint's path, or module:Class"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)  # an abbreviation would break when a flag is added

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {' '.join(message.split())}\n")


def _whole(text: str) -> int:
    """A whole number as people write them: 100000, 100,000, 100_000 or 1e5."""
    if not re.fullmatch(r"-?(\d{1,30}|\d{1,3}([,_]\d{3})+|\d+(\.\d+)?e\d\d?)", text.lower()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    number = Decimal(text.replace(",", ""))
    if number != int(number):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(number)


def _stakes(text: str) -> tuple[int, int]:
    if not re.fullmatch(r"[\d,_]+/[\d,_]+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not two blinds in whole chips, such as 25/50")
    small, big = map(_whole, text.split("/"))
    return small, big


def _add_table(command: argparse.ArgumentParser, players: str | None, games: bool = True) -> None:
    add = command.add_argument_group("table").add_argument
    if players:
        add("--players", type=_whole, metavar="N", help=f"seats, 2 to 10 (default: {players})")
    add("--stakes", type=_stakes, metavar="SB/BB", help="the blinds (default: 5/10)")
    add("--stack", type=_whole, metavar="CHIPS", help="default: 100 big blinds, or 10 with --push-fold")
    add("--stack-range", type=_whole, nargs=2, metavar=("LOW", "HIGH"), help="draw each stack at random")
    add("--ante", type=_whole, metavar="CHIPS", help="paid by every seat")
    add("--big-blind-ante", type=_whole, metavar="CHIPS", help="paid by the big blind alone")
    add("--bet-sizes", type=float, nargs="*", metavar="F", help="the menu's raises, as shares of the pot")
    add("--push-fold", action="store_true", help="heads-up, where the small blind must jam or fold")
    if games:
        add("--game", action="store_true", help="freezeout games: stacks carry over and players bust")
        add("--add-blind", type=_whole, metavar="CHIPS", help="in a game, the small blind's rise each orbit")
        add("--max-hands", type=_whole, metavar="N", help="end a game after this many hands")


def _add_training(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("training").add_argument
    for setting in fields(TrainConfig):
        kind, name, default = value_type(setting.type), "--" + setting.name.replace("_", "-"), setting.default
        text = setting.metadata["help"]
        if kind is bool:
            add(name, action="store_true", default=None, help=text)
            continue
        many = isinstance(default, tuple)
        shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
        text += "" if default is None else f" (default: {shown})"
        add(name, type=_whole if kind is int else kind, nargs="+" if many else None, metavar="X", help=text)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="poker", description="No-limit Texas hold'em for reinforcement learning.")
    parser.add_argument("--version", action="version", version=f"poker-env {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(
        name: str, module: str, text: str, json: bool = True, seed: bool = False
    ) -> argparse.ArgumentParser:
        sub: argparse.ArgumentParser = commands.add_parser(
            name, help=text, description=text.capitalize() + "."
        )
        sub.set_defaults(run=(module, f"run_{name}"))
        if json:
            sub.add_argument("--json", action="store_true", help="print the result as JSON")
        if seed:
            sub.add_argument("--seed", type=_whole, help="makes the run repeatable")
        return sub

    ray: dict[str, Any] = {"nargs": "?", "const": True, "metavar": "ADDRESS"}
    ray["help"] = "run on the Ray cluster at ADDRESS, or on a new local one"
    history: dict[str, Any] = {"metavar": "FILE.phhs", "help": "append every finished hand to this file"}

    sub = command("play", "play", "play against trained agents or bots", json=False, seed=True)
    sub.add_argument("--bots", type=_whole, metavar="N", help="opponents, 1 to 9 (default: 5)")
    sub.add_argument("--opponents", nargs="+", metavar="AGENT", help=f"{_AGENTS} (default: trained)")
    sub.add_argument("--hands", type=_whole, metavar="N", help="leave after this many hands")
    sub.add_argument("--delay", type=float, default=0.6, metavar="SECONDS", help="an opponent's pause")
    sub.add_argument("--history", **history)
    _add_table(sub, None)

    sub = command("eval", "cards", "name a hand and its best five cards")
    sub.add_argument("cards", nargs="+", help='5 to 7 cards, such as "AhKd 7c8c9h"')

    sub = command("equity", "cards", "the all-in equity of hands or ranges", seed=True)
    sub.add_argument("hands", nargs="+", metavar="HAND", help='2 to 10, such as AdAc, "QQ+, AKs" or random')
    sub.add_argument("--board", nargs="+", default=[], metavar="CARDS", help="0, 3, 4 or 5 cards")
    sub.add_argument("--dead", nargs="+", default=[], metavar="CARDS", help="cards that are out of play")
    sub.add_argument("--exact", action="store_true", default=None, help="enumerate even if that is slow")
    sub.add_argument("--samples", type=_whole, metavar="N", help="use Monte Carlo, with this many trials")

    sub = command("sim", "sim", "simulate many hands, as a soak test", seed=True)
    sub.add_argument("agents", nargs="*", metavar="AGENT", help=f"{_AGENTS}; the last fills the table")
    sub.add_argument("--hands", type=_whole, default=100_000, metavar="N", help="default: 100,000")
    sub.add_argument("--threads", type=_whole, metavar="N", help="default: every core")
    sub.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="default: cpu")
    sub.add_argument("--check", action="store_true", help="verify the invariants after every action")
    sub.add_argument("--history", **history)
    sub.add_argument("--ray", **ray)
    _add_table(sub, "one for each agent, or 6")

    sub = command("replay", "replay", "replay a .phh or .phhs file, and compare it with its recorded results")
    sub.add_argument("file")
    sub.add_argument("--hand", metavar="N", help="only the hand headed [N]")

    sub = command("match", "match", "measure agents against each other", seed=True)
    sub.add_argument("agents", nargs="+", metavar="AGENT", help=f"{_AGENTS}; the last fills the table")
    sub.add_argument("--hands", type=_whole, metavar="N", help="default: 100,000, or 2,000 with --lbr")
    sub.add_argument("--no-duplicate", action="store_true", help="play each deal once, in fixed seats")
    sub.add_argument("--no-all-in-ev", action="store_true", help="pay all-ins as the cards fall")
    mode = sub.add_mutually_exclusive_group().add_argument
    mode("--round-robin", action="store_true", help="a heads-up match between every pair")
    mode("--lbr", action="store_true", help="play local best response against each agent")
    mode("--exploitability", action="store_true", help="each agent's exact exploitability in push/fold")
    sub.add_argument("--plot", metavar="FILE", help="save a picture of the round robin")
    streets = ("preflop", "flop", "turn", "river")
    sub.add_argument(
        "--lbr-from", choices=streets, help="LBR checks and calls before this street (default: turn)"
    )
    sub.add_argument("--ray", **ray)
    _add_table(sub, "one for each agent")

    sub = command("train", "train", "train an agent by self-play")
    sub.add_argument(
        "--out", metavar="FOLDER", help="for checkpoints and logs (default: a new folder in runs/)"
    )
    sub.add_argument("--resume", metavar="FOLDER", help="go on with the run in this folder, as it was set up")
    sub.add_argument(
        "--start-from", metavar="FOLDER", help="begin with the networks of the run in this folder"
    )
    _add_table(sub, "2", games=False)
    _add_training(sub)
    return parser
