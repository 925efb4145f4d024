"""`poker train`."""

import sys
import time
from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from poker_agents import Checkpoint
from poker_engine import TableOptions
from poker_env import training
from poker_env.cli.common import print_json, progress_bar, seat_count, table_options
from poker_env.training.curves import RESUME_FILE, check_picture, unit_of

_ALLOWED_WITH_RESUME = {"command", "run", "resume", "json", "plot"}


def _measurements(report: "training.Report", unit: str) -> str | None:
    if report.exploitability is not None:
        return f"exploitable for {report.exploitability:.4f} {unit} a hand"
    rates = [f"{name} {rate:+.0f}±{error:.0f}" for name, (rate, error) in report.matches.items()]
    return f"bb/100 from {', '.join(rates)}" if rates else None


def _play_flags(options: TableOptions) -> str:
    if options.variant != "no-limit":
        return f" --variant {options.variant}" + " --bots 1" * (options.num_players == 2)
    return " --push-fold" if options.push_fold else " --bots 1" * (options.num_players == 2)


def run_train(args: Namespace) -> None:
    flags = {name: value for name, value in vars(args).items() if value is not None and value is not False}
    if args.resume and (others := sorted(flags.keys() - _ALLOWED_WITH_RESUME)):
        raise ValueError(
            f"--resume keeps the run's own settings, so --{others[0].replace('_', '-')} cannot be given"
        )
    names = {setting.name for setting in fields(training.TrainConfig)}
    config = training.TrainConfig(**{name: flags[name] for name in names & flags.keys()})
    folder = Path(args.resume or args.out or time.strftime("runs/%Y%m%d-%H%M%S"))
    keywords: dict[str, Any] = table_options(args) | {"num_players": seat_count(args, 2)}
    options = (
        Checkpoint.load(folder / RESUME_FILE).options if args.resume else TableOptions.from_keywords(keywords)
    )
    if args.plot:
        check_picture(args.plot)
    last = training.Report()
    from poker_env.training.parallel import launched_as  # by now, torch is known to be installed

    speaks = launched_as().first

    with progress_bar(1, "training") as advance:

        def on_report(report: training.Report) -> None:
            nonlocal last
            advance(report.progress - last.progress)
            last = replace(report)
            if measured := _measurements(report, unit_of(options.variant)):
                line = f"{report.seconds:.0f} s, {report.steps:,} steps; {measured}"
                print(line, file=sys.stderr if args.json else sys.stdout, flush=True)

        try:
            if args.resume:
                policy = training.resume(folder, on_report=on_report)
            else:
                policy = training.train(
                    folder,
                    config,
                    start_from=args.start_from,
                    on_report=on_report,
                    against=args.against,
                    **keywords,
                )
        except KeyboardInterrupt:
            if speaks and (folder / RESUME_FILE).exists():
                print(f"To go on from the last checkpoint: poker train --resume {folder}", file=sys.stderr)
            raise
    if not speaks:
        return
    if args.json:
        print_json(last, policy=str(policy))
    else:
        print(f"Saved {policy}")
        if options.spot is None:
            print(f"Play against it: poker play{_play_flags(options)} --opponents {policy}")
    if args.plot:
        training.plot_curves(policy, args.plot)
