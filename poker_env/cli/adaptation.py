"""`poker adaptation`."""

from argparse import Namespace
from dataclasses import asdict

from poker_agents import population
from poker_env.cli.common import given, print_json, print_table, rate_cells, seated_table
from poker_env.cli.results import playing, print_doubts
from poker_env.display.plots import check_plot_path
from poker_env.evaluation.adapting import Adaptation, WinRate, adaptation

_ROWS = 10  # that a session is cut into


def _row(label: str, rate: WinRate) -> list[str]:
    return [label, *rate_cells(rate.bb_per_100, rate.ci95)]


def _show(args: Namespace, result: Adaptation, **more: bool) -> None:
    if args.json:
        summary = {name: x for name, x in asdict(result).items() if name not in ("results", "weights")}
        print_json(summary, **more)
        return
    rows = []
    for (first, last), rate in result.stretches(_ROWS).items():
        rows.append(_row(f"{first} to {last}" if last > first else str(first), rate))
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
    settings = seated_table(args) | given(args, "sessions", "seed", "threads")
    settings["all_in_ev"] = not args.no_all_in_ev
    with playing(args, _show, max(args.sessions, 2 * len(opponents)) * args.max_hands) as advance:
        result = adaptation(args.agent, opponents, progress=advance, **settings)
    _show(args, result)
    if args.plot:
        result.plot(args.plot)
