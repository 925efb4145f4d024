"""`poker leaks` and `poker decisions`."""

import json
from argparse import Namespace
from contextlib import closing
from dataclasses import asdict
from itertools import chain

from poker_agents.files import check_output
from poker_engine.validation import seed_or_entropy
from poker_env.cli.common import given, print_json, print_table, progress_bar, seated_table
from poker_env.display.plots import check_plot_path
from poker_env.display.text import counted, printable
from poker_env.grading.decisions import each_decision
from poker_env.grading.leaks import leaks


def run_leaks(args: Namespace) -> None:
    if args.plot:
        check_plot_path(args.plot)
    settings = seated_table(args) | given(args, "seed", "streets", "deals", "policy", "threads")
    settings["exploitability"] = not args.no_exploitability
    with progress_bar(1, "grading") as advance:
        report = leaks(args.agent, args.spots, progress=advance, **settings)
    if args.json:
        print_json(report, cost=asdict(report.cost))
    else:
        columns = report.columns()
        print_table(list(columns), list(zip(*columns.values(), strict=True)))
        print(f"\nWith 95% intervals, from {report.spots:,} spots on each street. Seed: {report.seed}.")
    if args.plot:
        report.plot(args.plot)


def run_decisions(args: Namespace) -> None:
    """Rows are written as they come, so Ctrl-C leaves a shorter data set."""
    check_output(args.out, "data set")
    seed, written = seed_or_entropy(args.seed), 0
    arguments = args.count, seed, args.street, args.split, args.per_solve, args.policy, args.threads
    rows = each_decision(*arguments, seated_table(args))
    with closing(rows), progress_bar(args.count, "grading") as advance:
        first = next(rows)  # bad input must not empty the file
        try:
            with open(args.out, "w", encoding="utf-8", newline="\n") as file:
                for row in chain([first], rows):
                    file.write(json.dumps(row) + "\n")
                    written += 1
                    advance(1)
        finally:
            print(printable(f"Wrote {counted(written, 'decision')} to {args.out}. Seed: {seed}."))
