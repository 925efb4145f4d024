"""`solve`: an equilibrium of a small game."""

import math
import numbers
import warnings
from collections.abc import Callable
from typing import Any

from poker_agents.solving.games import small_table, solvable_game
from poker_agents.solving.solution import Solution
from poker_engine.solver.cfr import Solver
from poker_engine.tables.options import TableOptions
from poker_engine.threads import thread_count
from poker_engine.validation import whole

_SHARE_OF_THE_POT, _SMALL_GAME_TARGET = 0.005, 0.001
_MOST_ITERATIONS = 100_000  # without `iterations`; single precision gains little after that


def default_target(options: TableOptions) -> float:
    """Half a percent of a spot's pot, and otherwise a thousandth of a big blind or an ante."""
    return _SHARE_OF_THE_POT * options.spot.pot / options.big_blind if options.spot else _SMALL_GAME_TARGET


def _checked_target(target: Any) -> float:
    if isinstance(target, bool) or not isinstance(target, numbers.Real):
        raise TypeError(f"target must be a number, got {target!r}")
    if not 0 <= float(target) < math.inf:
        raise ValueError(
            f"target is an exploitability, so it must be finite and not negative, got {target!r}"
        )
    return float(target)


def solve(
    *,
    target: float | None = None,
    iterations: int | None = None,
    threads: int | None = None,
    progress: Callable[[int, float | None], object] | None = None,
    **options: Any,
) -> Solution:
    """Solve `variant="kuhn"` or `"leduc"`, `push_fold=True`, or a turn or river `spot`, by discounted CFR.

    It stops at an exploitability of `target`, in big blinds or antes a hand, or after `iterations`; with
    neither, at `default_target`. After each iteration, `progress` is given their number and the latest
    exploitability measured. Ctrl-C returns the solution so far. Other keywords are those of `TableOptions`,
    and in push/fold the default `stack` is 10 big blinds.

    >>> round(solve(variant="kuhn", target=1e-4).values[0], 3)
    -0.056
    """
    table = small_table(options, "solving", ("kuhn", "leduc"))
    most = _MOST_ITERATIONS if iterations is None else whole("iterations", iterations, 1, 10**8)
    if target is None:
        target = default_target(table) if iterations is None else 0.0
    elif _checked_target(target) == 0 and iterations is None:
        raise ValueError("no number of iterations reaches a target of 0: give a larger one, or iterations")
    count, unit = thread_count(threads), table.big_blind
    solver = Solver(solvable_game(table), count)

    latest, interrupted = None, False
    try:
        for gap in solver.run(float(target) * unit, most):
            latest = latest if gap is None else gap / unit
            if progress:
                progress(solver.iterations, latest)
    except KeyboardInterrupt:
        if not solver.iterations:
            raise
        interrupted = True
    exploitability = solver.exploitability() / unit if interrupted or latest is None else latest
    if interrupted or (iterations is None and exploitability > target):
        reason = "was interrupted" if interrupted else "gave up on its target"
        reached = f"after {solver.iterations:,} iterations, at an exploitability of {exploitability:.3g}"
        warnings.warn(f"solve {reason} {reached}", RuntimeWarning, stacklevel=2)
    return Solution(
        table,
        solver.game,
        solver.weights_by_board(),
        exploitability=exploitability,
        value=solver.value() / unit,
        iterations=solver.iterations,
        interrupted=interrupted,
    )
