"""`poker train` and `poker plot`."""

import shlex
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from poker_agents import Checkpoint
from poker_agents.neural.architectures import ARCHITECTURES
from poker_engine import TableOptions
from poker_env import Pool, training
from poker_env.cli.common import print_json, progress_bar, seat_count, table_options
from poker_env.training.curves import POLICY_FILE, RESUME_FILE, check_picture, methods_of, unit_of

_ALLOWED_WITH_RESUME = {"command", "run", "resume", "json", "plot", "network", "against", "against_weights"}


def _measurements(report: "training.Report", unit: str) -> str | None:
    if report.exploitability is not None:
        return f"exploitable for {report.exploitability:.4f} {unit} a hand"
    rates = [f"{name} {rate:+.0f}±{error:.0f}" for name, (rate, error) in report.matches.items()]
    return f"bb/100 from {', '.join(rates)}" if rates else None


def _play_flags(options: TableOptions) -> str:
    if options.variant != "no-limit":
        return f" --variant {options.variant} --bots {options.num_players - 1}"
    return " --push-fold" if options.push_fold else f" --bots {options.num_players - 1}"


def _opponent(args: Namespace) -> str | Pool | None:
    if args.against is None and args.against_weights is not None:
        raise ValueError("--against-weights needs --against")
    if args.against is None or (len(args.against) == 1 and args.against_weights is None):
        return None if args.against is None else str(args.against[0])
    return Pool(args.against, args.against_weights)


def _resume_command(args: Namespace, folder: Path) -> str:
    """It repeats what names the user's own code, which resuming does not take from the file."""
    words = ["poker", "train", "--resume", str(folder)]
    words += ["--network", args.network] if ":" in (args.network or "") else []
    if any(":" in name for name in args.against or ()):
        words += ["--against", *args.against]
        words += ["--against-weights", *map(str, args.against_weights)] if args.against_weights else []
    return shlex.join(words)


def _trainer(args: Namespace, folder: Path) -> Callable[..., Path]:
    """`train` or `resume`, with all that the flags give."""
    flags = {name: value for name, value in vars(args).items() if value is not None and value is not False}
    if args.resume:
        if others := sorted(flags.keys() - _ALLOWED_WITH_RESUME):
            flag = "--" + others[0].replace("_", "-")
            raise ValueError(f"--resume keeps the run's own settings, so {flag} cannot be given")
        return partial(training.resume, folder, against=_opponent(args), network=args.network)
    settings = {each.name: flags[each.name] for each in fields(training.TrainConfig) if each.name in flags}
    config = training.TrainConfig(**settings)
    config.require_settings(settings)
    options: dict[str, Any] = table_options(args) | {"num_players": seat_count(args, 2)}
    return partial(
        training.train, folder, config, start_from=args.start_from, against=_opponent(args), **options
    )


def run_train(args: Namespace) -> None:
    """Under torchrun only the first process has the folder, so the others never look at it."""
    folder = Path(args.resume or args.out or time.strftime("runs/%Y%m%d-%H%M%S"))
    trainer, last = _trainer(args, folder), training.Report()
    if args.plot:
        check_picture(args.plot)
    from poker_env.training.parallel import launched_as  # by now, torch is known to be installed

    speaks = launched_as().first
    table = cache(lambda: Checkpoint.load(folder / POLICY_FILE).options)

    with progress_bar(1, "training") as advance:

        def on_report(report: training.Report) -> None:
            nonlocal last
            advance(report.progress - last.progress)
            last = replace(report)
            if measured := _measurements(report, unit_of(table().variant)):
                line = f"{report.seconds:.0f} s, {report.steps:,} steps; {measured}"
                print(line, file=sys.stderr if args.json else sys.stdout, flush=True)

        try:
            policy = trainer(on_report=on_report)
        except KeyboardInterrupt:
            if speaks and (folder / RESUME_FILE).exists():
                print(f"To go on from the last checkpoint: {_resume_command(args, folder)}", file=sys.stderr)
            raise
    if not speaks:
        return
    agent = f"{args.network}@{policy}" if args.network not in (None, *ARCHITECTURES) else str(policy)
    if args.json:
        print_json(last, policy=str(policy), agent=agent)
    else:
        print(f"Saved {policy}")
        if table().spot is None:
            print(f"Play against it: poker play{_play_flags(table())} --opponents {agent}")
    if args.plot:
        training.plot_curves(policy, args.plot)


def run_plot(args: Namespace) -> None:
    labelled = [run.split("=", 1) for run in args.runs if "=" in run and not Path(run).exists()]
    methods = methods_of([run for run in args.runs if "=" not in run or Path(run).exists()])
    for label, run in labelled:
        methods.setdefault(label, []).append(run)
    training.plot_curves(methods, args.out, x=args.x, measure=args.measure)
    print(f"Saved {args.out}")
