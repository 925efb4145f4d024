"""The flags of `poker train` and `poker plot`."""

import argparse
from dataclasses import Field, fields
from typing import Any

from poker_env.cli.flags.common import Commands, add_command, flag_of, whole_number
from poker_env.cli.flags.table import add_table
from poker_env.training.algorithms import BUILT_IN, settings_class
from poker_env.training.config import RUN_SETTINGS, TrainConfig
from poker_env.training.settings import type_of


def _help(setting: "Field[Any]") -> str:
    default = setting.default
    shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
    text: str = setting.metadata["help"]
    return text if default is None or default is False else f"{text} (default: {shown})"


def _add_flag(group: Any, owner: type, name: str, text: str) -> None:
    kind, many, _ = type_of(owner, name)
    if kind is bool:
        group.add_argument(flag_of(name), action="store_true", default=None, help=text)
    else:
        reader = whole_number if kind is int else kind or str
        group.add_argument(flag_of(name), type=reader, nargs="+" if many else None, metavar="X", help=text)


def algorithm_settings() -> dict[str, dict[str, str]]:
    """The settings of our algorithms, each with its help by algorithm."""
    helps: dict[str, dict[str, str]] = {}
    for algorithm in BUILT_IN:
        for setting in fields(settings_class(algorithm)):
            helps.setdefault(setting.name, {})[algorithm] = _help(setting)
    return helps


def _add_training(command: argparse.ArgumentParser) -> None:
    groups = {"training": command.add_argument_group("training")}
    for setting in RUN_SETTINGS:
        _add_flag(groups["training"], TrainConfig, setting.name, _help(setting))
    own = "a setting of the algorithm, such as your own"
    groups["training"].add_argument("--set", action="extend", nargs="+", metavar="NAME=VALUE", help=own)
    for name, helps in algorithm_settings().items():
        if (title := f"for {', '.join(helps)}") not in groups:
            groups[title] = command.add_argument_group(title)
        owners = {text: ", ".join(each for each in helps if helps[each] == text) for text in helps.values()}
        texts = [f"In {owners[text]}: {text}" for text in owners] if len(owners) > 1 else list(owners)
        _add_flag(groups[title], settings_class(next(iter(helps))), name, ". ".join(texts))


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "train", "train", "train an agent, by one of our algorithms or yours")
    add = sub.add_argument
    add("--out", metavar="FOLDER", help="for checkpoints and logs (default: a new folder in runs/)")
    add("--resume", metavar="FOLDER", help="go on with the run in this folder, as it was set up")
    add("--start-from", metavar="PATH", help="begin with the networks of this run or policy, or of trained")
    against = "learn a best response to this agent, or to a pool of several, among which may be self"
    add("--against", nargs="+", metavar="AGENT", help=against)
    add("--against-weights", type=float, nargs="+", metavar="W", help="that pool's weights (default: equal)")
    add("--plot", metavar="FILE", help="at the end, save a picture of what the run measured")
    add_table(sub, "2")
    _add_training(sub)

    add = add_command(commands, "plot", "train", "plot the curves of training runs", json=False).add_argument
    runs = "a run's folder, or LABEL=FOLDER; runs that differ only in their seeds are drawn as one method"
    add("runs", nargs="+", metavar="RUN", help=runs)
    add("--out", default="curves.png", metavar="FILE", help=".png, .pdf or .svg (default: curves.png)")
    add("--x", choices=("steps", "cpu"), default="steps", help="decisions (default), or CPU time")
    add("--measure", metavar="NAME", help="exploitability, or bb_per_100/BOT (default: all)")
