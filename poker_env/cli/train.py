"""`poker train`."""

import sys
import time
from argparse import Namespace
from dataclasses import asdict, fields
from pathlib import Path

from poker_env import training
from poker_env.cli.common import print_json, progress_bar, seat_count, table_options


def run_train(args: Namespace) -> None:
    flags = {name: value for name, value in vars(args).items() if value is not None and value is not False}
    if args.resume and (others := sorted(flags.keys() - {"command", "run", "resume", "json"})):
        raise ValueError(
            f"--resume keeps the run's own settings, so --{others[0].replace('_', '-')} cannot be given"
        )
    names = {setting.name for setting in fields(training.TrainConfig)}
    config = training.TrainConfig(**{name: flags[name] for name in names & flags.keys()})
    options = table_options(args) | {"num_players": seat_count(args, 2)}
    folder = Path(args.resume or args.out or time.strftime("runs/%Y%m%d-%H%M%S"))
    last = training.Report()

    with progress_bar(1, "training") as advance:

        def on_report(report: training.Report) -> None:
            nonlocal last
            advance(report.progress - last.progress)
            last = training.Report(**asdict(report))
            if report.matches:
                rates = ", ".join(
                    f"{bot} {rate:+.0f}±{error:.0f}" for bot, (rate, error) in report.matches.items()
                )
                line = f"{report.seconds:.0f} s, {report.steps:,} steps; bb/100 from {rates}"
                print(line, file=sys.stderr if args.json else sys.stdout, flush=True)

        try:
            if args.resume:
                policy = training.resume(folder, on_report=on_report)
            else:
                policy = training.train(
                    folder, config, start_from=args.start_from, on_report=on_report, **options
                )
        except KeyboardInterrupt:
            if last.steps:
                print(f"To go on from the last checkpoint: poker train --resume {folder}", file=sys.stderr)
            raise
    if args.json:
        print_json(last, policy=str(policy))
    else:
        heads_up = " --push-fold" if args.push_fold else " --bots 1" if options["num_players"] == 2 else ""
        print(f"Saved {policy}")
        print(f"Play against it: poker play{'' if args.resume else heads_up} --opponents {policy}")
