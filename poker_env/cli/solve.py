"""`poker solve` and `poker train-values`."""

import logging
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from poker_agents.files import check_output
from poker_agents.loading import seat
from poker_agents.solving.nodes import action_name
from poker_agents.solving.solution import Solution
from poker_engine.cards.text import card_str, cards_str
from poker_engine.rules.variants import VARIANTS
from poker_engine.solver.bet_tree import BetTree, checked_sizes
from poker_engine.tables.options import TableOptions
from poker_env.cli.common import (
    given,
    occasional_printer,
    print_json,
    print_table,
    progress_bar,
    table_options,
)
from poker_env.display.grid import Grid
from poker_env.display.plots import check_plot_path
from poker_env.display.text import printable, unit_in_words
from poker_env.solving.solve import LOG, solve

_INTERRUPTED = 130


@contextmanager
def _progress() -> Iterator[Callable[[int, float | None], None]]:
    """A status line on stderr; where that is no terminal, a line now and then."""

    def describe(iterations: int, gap: float | None) -> str:
        return f"solving: {iterations:,} iterations" + ("" if gap is None else f", exploitability {gap:.4g}")

    if sys.stderr.isatty():
        with Console(stderr=True).status("solving") as status:
            yield lambda iterations, gap: status.update(describe(iterations, gap))
    else:
        tell = occasional_printer()
        yield lambda iterations, gap: tell(describe(iterations, gap))


@contextmanager
def _announcing() -> Iterator[None]:
    """Before a long solve, its size and its time go to stderr."""
    handler, level = logging.StreamHandler(sys.stderr), LOG.level
    LOG.addHandler(handler)
    LOG.setLevel(logging.INFO)
    try:
        yield
    finally:
        LOG.removeHandler(handler)
        LOG.setLevel(level)


def _sizes(words: list[str]) -> list[float | str]:
    def size(word: str) -> float | str:
        try:
            return float(word)
        except ValueError:
            return word

    return list(map(size, words))


def _cap(words: list[str]) -> int:
    (word,) = words
    return int(word)


def _by_street(flag: str, values: list[str]) -> Any:
    """From values such as `0.5 river=1,2 turn:1=` to a setting of a `BetTree`."""
    read = _cap if flag == "cap" else _sizes
    words: dict[str, list[str]] = {}
    for value in values:
        place, _, text = value.lower().rpartition("=")
        words.setdefault(place, []).extend(filter(None, text.split(",")))
    setting: dict[Any, Any] = {}
    try:
        if not words.keys() - {""}:
            return read(words.get("", []))
        for place in sorted(words):
            street, _, player = place.partition(":")
            keys = [(street, int(player))] if player else [street] if street else ["flop", "turn", "river"]
            setting |= dict.fromkeys(keys, read(words[place]))
    except ValueError:
        example = "2 river=3 turn:1=0" if flag == "cap" else "0.5 75% all-in river=1,2 turn:1=0.33"
        raise ValueError(f"cannot read --{flag} {' '.join(values)}: write values such as {example}") from None
    return setting


def _tree(args: Namespace) -> BetTree | None:
    flags = given(args, "bets", "raises", "donks", "cap")
    if flags and args.bet_sizes is not None:
        raise ValueError("give --bet-sizes, or --bets, --raises, --donks and --cap, not both")
    if args.bet_sizes:
        checked_sizes("--bet-sizes", args.bet_sizes)
    return BetTree(**{flag: _by_street(flag, values) for flag, values in flags.items()}) if flags else None


def _check_files(args: Namespace) -> None:
    """A name that cannot be written should not wait for the solver."""
    if args.plot:
        if VARIANTS[args.variant or "no-limit"].hole_cards != 2:
            raise ValueError(f"--plot draws the grid of two-card hands, which {args.variant} does not have")
        check_plot_path(args.plot)
    if args.out:
        check_output(args.out, "solution")


def _title(table: TableOptions) -> str:
    if spot := table.spot:
        return f"First to act on {cards_str(spot.board)}, pot {spot.pot}, {spot.stack} behind"
    if table.push_fold:
        return f"The small blind, with {table.smallest_stacks[0] / table.big_blind:g} big blinds"
    return f"The first decision of {table.variant}"


def _summary(solution: Solution) -> str:
    table, (first, second) = solution.options, solution.values
    gap = solution.exploitability
    of_pot = f" ({gap * table.big_blind / table.spot.pot:.2%} of the pot)" if table.spot else ""
    return (
        f"exploitability  {gap:.4g} {unit_in_words(table.variant)} a hand{of_pot}\n"
        f"values          {first:+.4f} to the first to act, {second:+.4f} to the other\n"
        f"iterations      {solution.iterations:,}, over {solution.decision_nodes:,} decision nodes"
    )


def _show(args: Namespace, solution: Solution) -> None:
    """The result, and the strategy at the first decision."""
    table, node = solution.options, solution.at()
    agent, root = seat(solution, table), table.new_hand()
    menu = {index: action for index, action in agent.menu(root).items() if action in node.actions}
    strategy, held = node.strategy @ np.eye(table.num_actions)[list(menu)], node.weights[0]
    shares = {str(action): float(held @ strategy[:, index]) for index, action in menu.items()}
    names = [action_name(menu[index], root) if index in menu else "" for index in range(table.num_actions)]
    grid = Grid(strategy, names, held, node.ranges[0]) if table.config.rules.hole_cards == 2 else None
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
        for card, chances in zip(agent.holdings[:, 0].tolist(), strategy, strict=True)
    ]
    rows.append(["all", *(f"{share:.1%}" for share in shares.values())])
    print_table(["card", *filter(None, names)], rows)


def run_solve(args: Namespace) -> int:
    options = table_options(args)
    if not (args.board or args.push_fold or args.variant):
        raise ValueError("give a spot with --board and --pot, or --push-fold, or --variant kuhn or leduc")
    _check_files(args)
    options |= {"target": args.target, "iterations": args.iterations, "threads": args.threads}
    options |= {"until": args.until, "leaf_values": args.values or (args.until and "trained")}
    if args.values and not args.until:
        raise ValueError("--values needs --until")
    with warnings.catch_warnings(record=True) as caught, _announcing(), _progress() as progress:
        warnings.simplefilter("always", RuntimeWarning)
        solution = solve(tree=_tree(args), progress=progress, **options)
    for warning in caught:
        print(warning.message, file=sys.stderr)
    if args.out:
        solution.save(args.out)
    _show(args, solution)
    return _INTERRUPTED if solution.interrupted else 0


def run_train_values(args: Namespace) -> None:
    from poker_env.solving.value_training import train_values

    settings = given(args, "boards", "epochs", "seed", "threads", "device")
    with ExitStack() as bar:
        shown: dict[str, Any] = {}

        def progress(stage: str, done: int, total: int) -> None:
            if shown.get("stage") != stage:
                bar.close()
                shown.update(stage=stage, done=0, advance=bar.enter_context(progress_bar(total, stage)))
            shown["advance"](done - shown["done"])
            shown["done"] = done

        train_values(args.out, progress=progress, **settings)
    print(f"Saved {printable(str(Path(args.out, 'values.safetensors')))}")
