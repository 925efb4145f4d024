"""`poker train` and `poker plot`."""

import ast
import secrets
import shlex
import sys
import time
import traceback
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from poker_agents import Checkpoint
from poker_agents.neural.architectures import ARCHITECTURES
from poker_engine import TableOptions
from poker_env import Pool, training
from poker_env.cli.common import given, print_json, progress_bar, seated_table
from poker_env.cli.flags.common import flag_of, whole_number
from poker_env.cli.flags.train import algorithm_settings
from poker_env.display.plots import check_plot_path
from poker_env.display.text import printable, unit_in_words
from poker_env.training.algorithms import settings_class
from poker_env.training.config import RUN_SETTINGS
from poker_env.training.curves import methods_of
from poker_env.training.settings import type_of
from poker_env.training.stored import POLICY_FILE, RESUME_FILE

_PASSED_TO_RESUME = ("algorithm", "network", "device", "threads")
_ALLOWED_WITH_RESUME = ("command", "run", "resume", "json", "plot", "against", "against_weights")


def _measurements(report: "training.Report", options: TableOptions) -> str | None:
    if report.exploitability is not None:
        return f"exploitable for {report.exploitability:.4f} {unit_in_words(options.variant)} a hand"
    rates = [f"{name} {rate:+.0f}±{error:.0f}" for name, (rate, error) in report.matches.items()]
    return ("ROI in % against " if options.prizes else "bb/100 from ") + ", ".join(rates) if rates else None


def _play_flags(options: TableOptions) -> str:
    """A table that has all that the policy reads."""
    flags = f" --variant {options.variant}" * (options.variant != "no-limit")
    flags += " --push-fold" if options.push_fold else f" --bots {options.num_players - 1}"
    if options.episode != "hand":
        flags += f" --{options.episode}"
    if options.prizes:
        flags += " --prizes " + " ".join(f"{prize:g}" for prize in options.prizes)
    if options.levels:
        levels = " ".join("/".join(map(str, level)) for level in options.levels)
        flags += f" --stack {options.smallest_stacks[0]} --levels {levels}"
        flags += f" --level-hands {options.level_hands}"
    return flags


def _opponent(args: Namespace) -> str | Pool | None:
    if args.against is None:
        if args.against_weights is not None:
            raise ValueError("--against-weights needs --against")
        return None
    is_one = len(args.against) == 1 and args.against_weights is None
    return str(args.against[0]) if is_one else Pool(args.against, args.against_weights)


def _resume_command(args: Namespace, folder: Path) -> str:
    """It repeats what names the user's own code, which resuming does not take from the file."""
    words = ["poker", "train", "--resume", str(folder)]
    for flag in ("algorithm", "network"):
        words += [f"--{flag}", name] if ":" in (name := getattr(args, flag) or "") else []
    if any(":" in name for name in args.against or ()):
        words += ["--against", *args.against]
        words += ["--against-weights", *map(str, args.against_weights)] if args.against_weights else []
    return printable(shlex.join(words))


def _read_setting(owner: type, text: str) -> tuple[str, Any]:
    """`NAME=VALUE`, where the value is a literal, or else text. It is never run."""
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--set takes NAME=VALUE, got {text!r}")
    name = name.replace("-", "_")
    is_known = any(each.name == name for each in fields(owner))
    kind, many, _ = type_of(owner, name) if is_known else (None, False, True)
    if kind is int and not many:
        with suppress(ArgumentTypeError):
            return name, whole_number(value)
    if kind is not str or many or value == "None":
        with suppress(MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
            literal = ast.literal_eval(value.capitalize() if kind is bool else value)
            return name, (literal,) if many and not isinstance(literal, tuple | list | None) else literal
    return name, value


def _trainer(args: Namespace, folder: Path) -> Callable[..., Path]:
    """`train` or `resume`, with all that the flags give."""
    flags = {name: value for name, value in vars(args).items() if value is not None and value is not False}
    if args.resume:
        if others := flags.keys() - {*_ALLOWED_WITH_RESUME, *_PASSED_TO_RESUME}:
            flag = flag_of(min(others))
            raise ValueError(f"--resume keeps the run's own settings, so {flag} cannot be given")
        return partial(training.resume, folder, against=_opponent(args), **given(args, *_PASSED_TO_RESUME))
    owner = settings_class(args.algorithm or training.TrainConfig.algorithm)
    settings = dict(_read_setting(owner, text) for text in args.set or ())
    names = [*(each.name for each in RUN_SETTINGS), *algorithm_settings()]
    if twice := settings.keys() & flags.keys() & algorithm_settings().keys():
        raise ValueError(f"{twice.pop()} was given both as a flag and with --set")
    config = training.TrainConfig(settings=settings, **{name: flags[name] for name in names if name in flags})
    options, against = seated_table(args), _opponent(args)
    return partial(training.train, folder, config, start_from=args.start_from, against=against, **options)


def run_train(args: Namespace) -> int | None:
    """Under torchrun only the first process has the folder, so the others never look at it."""
    folder = Path(args.resume or args.out or time.strftime(f"runs/%Y%m%d-%H%M%S-{secrets.token_hex(3)}"))
    trainer, last = _trainer(args, folder), training.Report()
    if args.plot:
        with suppress(FileNotFoundError):  # its folder is made in the end
            check_plot_path(args.plot)
    from poker_env.training.parallel import launched_as  # by now, torch is known to be installed

    speaks = launched_as().first
    table = cache(lambda: Checkpoint.load(folder / POLICY_FILE).options)

    with progress_bar(1, "training") as advance:

        def on_report(report: training.Report) -> None:
            nonlocal last
            advance(report.progress - last.progress)
            last = replace(report)
            if measured := _measurements(report, table()):
                line = f"{report.seconds:.0f} s, {report.steps:,} steps; {measured}"
                print(printable(line), file=sys.stderr if args.json else sys.stdout, flush=True)

        try:
            policy = trainer(on_report=on_report)
        except KeyboardInterrupt:
            if speaks and (folder / RESUME_FILE).exists():
                print(f"To go on from the last checkpoint: {_resume_command(args, folder)}", file=sys.stderr)
            raise
        except (TypeError, ValueError) as error:  # a bug in the user's algorithm needs its traceback
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            if ":" not in (args.algorithm or "") or frame.f_globals.get("__name__", "").startswith("poker_"):
                raise
            traceback.print_exception(error)
            return 1
    if not speaks:
        return None
    agent = f"{args.network}@{policy}" if args.network not in (None, *ARCHITECTURES) else str(policy)
    if args.json:
        print_json(last, policy=str(policy), agent=agent)
    else:
        print(printable(f"Saved {policy}"))
        if table().spot is None:
            command = f"poker play{_play_flags(table())} --opponents {shlex.quote(agent)}"
            print(printable(f"Play against it: {command}"))
    if args.plot:
        training.plot_curves(policy, args.plot)
    return None


def run_plot(args: Namespace) -> None:
    labelled = [run.split("=", 1) for run in args.runs if "=" in run and not Path(run).exists()]
    methods = methods_of([run for run in args.runs if "=" not in run or Path(run).exists()])
    for label, run in labelled:
        methods.setdefault(label, []).append(run)
    training.plot_curves(methods, args.out, x=args.x, measure=args.measure)
    print(printable(f"Saved {args.out}"))
