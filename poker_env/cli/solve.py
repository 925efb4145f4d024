"""`poker solve`."""

import sys
import time
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rich.console import Console

from poker_agents.search.asking import Asker
from poker_agents.solving.solution import Solution
from poker_agents.solving.solve import solve
from poker_engine.cards.text import card_str, cards_str
from poker_engine.rules.variants import VARIANTS
from poker_engine.tables.options import TableOptions
from poker_env.cli.common import print_json, print_table, table_options
from poker_env.display.grid import Grid
from poker_env.display.plots import check_plot_path

_SECONDS_BETWEEN_LINES = 5
_INTERRUPTED = 130


@contextmanager
def _progress() -> Iterator[Callable[[int, float | None], None]]:
    """A status line on stderr; where that is no terminal, a line now and then."""

    def describe(iterations: int, gap: float | None) -> str:
        return f"solving: {iterations:,} iterations" + ("" if gap is None else f", exploitability {gap:.4g}")

    if sys.stderr.isatty():
        with Console(stderr=True).status("solving") as status:
            yield lambda iterations, gap: status.update(describe(iterations, gap))
        return
    printed = time.monotonic()

    def report(iterations: int, gap: float | None) -> None:
        nonlocal printed
        if time.monotonic() - printed >= _SECONDS_BETWEEN_LINES:
            printed = time.monotonic()
            print(describe(iterations, gap), file=sys.stderr, flush=True)

    yield report


def _check_files(args: Namespace) -> None:
    """A name that cannot be written should not wait for the solver."""
    if args.plot:
        if VARIANTS[args.variant or "no-limit"].hole_cards != 2:
            raise ValueError(f"--plot draws the grid of two-card hands, which {args.variant} does not have")
        check_plot_path(Path(args.plot))
    if args.out and (Path(args.out).is_dir() or not Path(args.out).parent.is_dir()):
        raise ValueError(f"--out must name a file in a folder that exists, got {args.out}")


def _title(table: TableOptions) -> str:
    if table.spot:
        return (
            f"First to act on {cards_str(table.spot.board)}, pot {table.spot.pot}, {table.spot.stack} behind"
        )
    if table.push_fold:
        return f"The small blind, with {table.smallest_stacks[0] / table.big_blind:g} big blinds"
    return f"The first decision of {table.variant}"


def _summary(solution: Solution) -> str:
    table, (first, second) = solution.options, solution.values
    unit = "big blinds" if table.config.rules.blinds else "antes"
    of_pot = (
        f" ({solution.exploitability * table.big_blind / table.spot.pot:.2%} of the pot)"
        if table.spot
        else ""
    )
    return (
        f"exploitability  {solution.exploitability:.4g} {unit} a hand{of_pot}\n"
        f"values          {first:+.4f} to the first to act, {second:+.4f} to the other\n"
        f"iterations      {solution.iterations:,}, over {solution.decision_nodes:,} decision nodes"
    )


def _show(args: Namespace, solution: Solution) -> None:
    """The result, and the strategy at the first decision."""
    table = solution.options
    asker, root = Asker(solution, table), table.new_hand()
    menu, strategy = asker.menu(root), asker.probabilities(root)
    held = table.spot.first_chances if table.spot else np.ones(len(strategy))
    shares = {str(action): float(held @ strategy[:, i] / held.sum()) for i, action in menu.items()}
    names = [str(menu.get(index, "")) for index in range(table.num_actions)]
    grid = Grid(strategy, names, held) if table.config.rules.hole_cards == 2 else None
    if grid and args.plot:
        grid.plot(args.plot, _title(table))
    if args.json:
        fields = ("exploitability", "values", "iterations", "decision_nodes", "interrupted")
        print_json({name: getattr(solution, name) for name in fields}, shares=shares)
        return
    print(f"{_summary(solution)}\n\n{_title(table)}:\n")
    if grid:
        grid.show()
        return
    rows = [
        [card_str(card), *(f"{chances[index]:.1%}" for index in menu)]
        for card, chances in zip(asker.holdings[:, 0].tolist(), strategy, strict=True)
    ]
    print_table(["card", *shares], [*rows, ["all", *(f"{share:.1%}" for share in shares.values())]])


def run_solve(args: Namespace) -> int:
    options = table_options(args)
    if not (args.board or args.push_fold or args.variant):
        raise ValueError("give a spot with --board and --pot, or --push-fold, or --variant kuhn or leduc")
    _check_files(args)
    with warnings.catch_warnings(record=True) as caught, _progress() as progress:
        warnings.simplefilter("always", RuntimeWarning)
        solution = solve(
            target=args.target, iterations=args.iterations, threads=args.threads, progress=progress, **options
        )
    for warning in caught:
        print(warning.message, file=sys.stderr)
    if args.out:
        solution.save(args.out)
    _show(args, solution)
    return _INTERRUPTED if solution.interrupted else 0
