"""The flags of `poker train` and `poker plot`."""

import argparse
from dataclasses import fields
from typing import Any

from poker_env.cli.flags.common import Commands, add_command, whole_number
from poker_env.cli.flags.table import add_table
from poker_env.training.config import ALGORITHMS, TrainConfig, takes_many, value_type


def _add_training(command: argparse.ArgumentParser) -> None:
    groups: dict[str, Any] = {}
    for setting in fields(TrainConfig):
        algorithms = setting.metadata["algorithms"]
        title = "training" if algorithms == ALGORITHMS else f"only for {' and '.join(algorithms)}"
        if title not in groups:
            groups[title] = command.add_argument_group(title)
        add = groups[title].add_argument
        kind, name, default = value_type(setting.type), "--" + setting.name.replace("_", "-"), setting.default
        text = setting.metadata["help"]
        if kind is bool:
            add(name, action="store_true", default=None, help=text)
            continue
        many = takes_many(setting.type)
        shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
        text += "" if default is None else f" (default: {shown})"
        add(
            name,
            type=whole_number if kind is int else kind,
            nargs="+" if many else None,
            metavar="X",
            help=text,
        )


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "train", "train", "train an agent by self-play")
    sub.add_argument(
        "--out", metavar="FOLDER", help="for checkpoints and logs (default: a new folder in runs/)"
    )
    sub.add_argument("--resume", metavar="FOLDER", help="go on with the run in this folder, as it was set up")
    sub.add_argument("--start-from", metavar="PATH", help="begin with the networks of this run or policy")
    sub.add_argument(
        "--against",
        nargs="+",
        metavar="AGENT",
        help="learn a best response to this agent, or to a pool of several, among which may be self",
    )
    sub.add_argument(
        "--against-weights", type=float, nargs="+", metavar="W", help="that pool's weights (default: equal)"
    )
    sub.add_argument("--plot", metavar="FILE", help="at the end, save a picture of what the run measured")
    add_table(sub, "2", games=False)
    _add_training(sub)

    sub = add_command(commands, "plot", "train", "plot the curves of training runs", json=False)
    sub.add_argument(
        "runs",
        nargs="+",
        metavar="RUN",
        help="a run's folder, or LABEL=FOLDER; runs that differ only in their seeds are drawn as one method",
    )
    sub.add_argument(
        "--out", default="curves.png", metavar="FILE", help=".png, .pdf or .svg (default: curves.png)"
    )
    sub.add_argument(
        "--x", choices=("steps", "cpu"), default="steps", help="decisions (default), or CPU time"
    )
    sub.add_argument("--measure", metavar="NAME", help="exploitability, or bb_per_100/BOT (default: all)")
