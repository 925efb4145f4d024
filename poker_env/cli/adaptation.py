"""`poker adaptation`."""

from argparse import Namespace
from dataclasses import asdict
from functools import partial
from typing import Any

from poker_agents import population
from poker_env.cli.common import print_json, print_table, progress_bar, seat_count, table_options
from poker_env.cli.results import print_doubts, showing_partial
from poker_env.display.plots import check_plot_path
from poker_env.evaluation.adapting import Adaptation, WinRate, adaptation
from poker_env.running.intervals import quiet_intervals

_ROWS = 10  # that a session is cut into


def _row(label: str, rate: WinRate) -> list[str]:
    return [label, f"{rate.bb_per_100:+z,.1f}", f"± {rate.ci95:,.1f}"]


def _show(args: Namespace, result: Adaptation, **more: bool) -> None:
    if args.json:
        print_json(
            {name: x for name, x in asdict(result).items() if name not in ("results", "weights")}, **more
        )
        return
    stretches = result.stretches(_ROWS).items()
    rows = [
        _row(f"{first} to {last}" if last > first else str(first), rate) for (first, last), rate in stretches
    ]
    print_table(["hands", "bb/100", "95%"], [*rows, _row("all", result.overall)])
    print()
    print_table(["opponent", "bb/100", "95%"], [_row(*each) for each in result.by_opponent.items()])
    if (hands := len(result.by_hand)) > 1:
        early, late = (1, max(hands // _ROWS, 1)), (hands // 2 + 1, hands)
        gain = " ".join(_row("", result.gain(early, late))[1:])
        print(f"\nIn hands {late[0]} to {hands} it wins {gain} bb/100 more than in hands 1 to {early[1]}.")
    print(f"{result.sessions:,} sessions, with seed {result.seed}")
    print_doubts([], [], result.warning)


def run_adaptation(args: Namespace) -> None:
    if args.opponents and (args.population, args.population_seed, args.split) != (None, None, None):
        raise ValueError("give opponents, or the flags of a population, not both")
    if args.plot:
        check_plot_path(args.plot)
    size = 20 if args.population is None else args.population
    opponents = args.opponents or population(size, seed=args.population_seed or 0, split=args.split or "test")
    settings: dict[str, Any] = table_options(args)
    settings |= {"num_players": seat_count(args, 2), "all_in_ev": not args.no_all_in_ev}
    settings |= {"sessions": args.sessions, "seed": args.seed, "threads": args.threads}
    with (
        quiet_intervals(),
        showing_partial(args, partial(_show, args)),
        progress_bar(max(args.sessions, 2 * len(opponents)) * args.max_hands, "playing") as advance,
    ):
        result = adaptation(args.agent, opponents, progress=advance, **settings)
    _show(args, result)
    if args.plot:
        result.plot(args.plot)
