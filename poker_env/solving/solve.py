"""`solve`: one game."""

import logging
import math
import numbers
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from poker_agents.solving.files import Solved
from poker_agents.solving.games import (
    depth_limit,
    game_from,
    menu_of,
    players_ranges,
    small_table,
    solvable_game,
    table_of,
    with_tree,
)
from poker_agents.solving.solution import Solution
from poker_agents.solving.value_networks import ValueNetworks, ValuesSpec, value_model
from poker_engine.branching import menu
from poker_engine.hand.state import State, legal_actions
from poker_engine.rules.records import MAX_BET_SIZES
from poker_engine.solver.bet_tree import BetTree
from poker_engine.solver.cfr import MOST_ITERATIONS, Solver
from poker_engine.solver.game import Game
from poker_engine.solver.leaves import LeafModel
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Street
from poker_engine.threads import thread_count
from poker_engine.validation import whole
from poker_env.solving.locks import apply_locks

#: Hears of a long solve before it starts, at the level INFO.
LOG = logging.getLogger("poker_env.solve")
_SHARE_OF_THE_POT, _SMALL_GAME_TARGET = 0.005, 0.001
_ENOUGH_ITERATIONS = 100_000  # without `iterations`; single precision gains little after that
_SECONDS_A_VALUE, _SECONDS_A_VISIT = 0.6e-9, 12e-6  # of one holding at one node; of one round on one board
_USUAL_ITERATIONS, _LONG = 100, 3  # to half a percent of the pot; seconds


class Goal:
    """When to stop: at an exploitability, after some iterations, or at whichever comes first."""

    def __init__(self, target: Any, iterations: Any) -> None:
        self.most = (
            _ENOUGH_ITERATIONS if iterations is None else whole("iterations", iterations, 1, MOST_ITERATIONS)
        )
        self._target = 0.0 if target is None and iterations is not None else target
        if target is None:
            return
        if isinstance(target, bool) or not isinstance(target, numbers.Real):
            raise TypeError(f"target must be a number, got {target!r}")
        if not 0 <= float(target) < math.inf:
            raise ValueError(
                f"target is an exploitability, so it must be finite and not negative, got {target!r}"
            )
        if target == 0 and iterations is None:
            raise ValueError(
                "no number of iterations reaches a target of 0: give a larger one, or iterations"
            )

    def chips(self, game: Game) -> float:
        """By default, half a percent of the pot, or in a small game 0.001 big blinds or antes."""
        root = game.state
        if self._target is None and root.config.rules.hole_cards == 2 and (root.street or game.limit):
            return _SHARE_OF_THE_POT * root.pot
        return float(_SMALL_GAME_TARGET if self._target is None else self._target) * root.config.big_blind


def leaf_model(
    table: TableOptions, until: Any, leaf_values: ValuesSpec | None, deal: bool | None
) -> tuple[LeafModel | None, bool]:
    """The model of a depth limit, and whether its leaves come after the deal."""
    if (until is None) != (leaf_values is None):
        raise ValueError("a depth limit needs both until and leaf_values")
    if leaf_values is None:
        if deal is not None:
            raise ValueError(
                "deal says where the leaves of a depth limit are, so it needs until and leaf_values"
            )
        return None, True
    table.require_zero_sum("a depth limit")
    model = value_model("leaf_values", leaf_values)
    if (ours := isinstance(model, ValueNetworks)) and table.variant != "no-limit":
        raise ValueError(f"the value networks know no-limit, and not {table.variant}")
    if ours and deal:
        raise ValueError("the value networks are for leaves before the deal: pass deal=False")
    return model, not ours if deal is None else deal


def _announce(game: Game, goal: Goal, threads: int) -> None:
    """The estimate is from the tree alone, and leaves out a model's time."""
    width, iteration = sum(held.width for held in game.ranges), 0.0
    for boards, betting in zip(game.boards, game.rounds, strict=True):
        iteration += len(boards) * (2 * _SECONDS_A_VISIT + _SECONDS_A_VALUE * width * betting.num_rows)
    share = goal.chips(game) / game.state.pot
    iterations = min(goal.most, _USUAL_ITERATIONS * (_SHARE_OF_THE_POT / share) ** 0.6 if share else math.inf)
    if (seconds := iteration * iterations / min(threads, len(game.boards[-1]))) >= _LONG:
        time = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
        size = f"{game.num_decisions:,} decisions, on {sum(map(len, game.boards)):,} distinct boards"
        LOG.info(f"the tree has {size}: expect roughly {time}")


def _with_every_size(table: TableOptions, game: Game) -> TableOptions:
    """The table with a menu that also has the raises that a tree gives as multiples, or as geometric."""
    sizes = tuple(table.bet_sizes)
    for decision in (decision for betting in game.rounds for decision in betting.decisions):
        state = decision.state
        for action in decision.menu.values():
            if len(sizes) < MAX_BET_SIZES and action not in menu(state, sizes).values():
                # A menu rounds its amounts down, so the share is half a chip more.
                share = (action.amount + 0.5 - state.current_bet) / (
                    state.pot + legal_actions(state).call_cost
                )
                sizes = tuple(sorted((*sizes, share)))
    return replace(table, bet_sizes=sizes)


def solve(
    *,
    state: State | None = None,
    ranges: Any = None,
    tree: BetTree | None = None,
    target: float | None = None,
    iterations: int | None = None,
    threads: int | None = None,
    progress: Callable[[int, float | None], object] | None = None,
    lock: Mapping[Any, Any] | None = None,
    until: str | Street | None = None,
    leaf_values: ValuesSpec | None = None,
    deal: bool | None = None,
    **options: Any,
) -> Solution:
    """Solve a flop, turn or river `spot`, a `state`, `push_fold=True`, or `variant="kuhn"` or `"leduc"`.

    - `state`, `ranges`: any decision with two players left, and a range for each seat, as text or weights.
      No hidden card is read. Without a state, `ranges` is `[2, cards]` for Kuhn or Leduc.
    - `tree`: a `BetTree`. Without one, every decision has all of `bet_sizes` and all-in, with no cap.
    - `target`, `iterations`: it stops at this exploitability, in big blinds or antes a hand, or after this
      many. With neither, the target is 0.5% of the pot, or 0.001 in push/fold, Kuhn and Leduc.
    - `threads`: every core by default. The result is the same at any number.
    - `progress`: called after each iteration, with their number and the latest exploitability, or None.
    - `lock`: decisions that are fixed. A line, or `(line, cards)`, maps to a strategy `[1326, actions]`, in
      which a row of NaN leaves that hand free. A player, 0 or 1, maps to an agent that plays all of that
      player's decisions.
    - `until`, `leaf_values`: stop where this street begins. Once an iteration, `leaf_values` is given the
      `Leaves` there, and returns `[m, 2, 1326]`, as `Node.values`. `"trained"` is the shipped
      `ValueNetworks`, and a path is your own.
    - `deal`: whether the leaves come after that street's cards. By default they do, but for those networks.

    Other keywords are those of `TableOptions`; in push/fold the default `stack` is 10 big blinds. Ctrl-C
    returns the solution so far.

    >>> round(solve(variant="kuhn", target=1e-4).values[0], 3)
    -0.056
    """
    goal, count = Goal(target, iterations), thread_count(threads)
    table = (
        small_table(with_tree(options, tree), "solving", ("kuhn", "leduc"))
        if state is None
        else table_of(state, options, tree)
    )
    model, deal = leaf_model(table, until, leaf_values, deal)
    symmetric, unit = not lock and until is None, table.big_blind  # a lock or a model may tell suits apart
    if state is None:
        game = solvable_game(table, tree, ranges, until, deal, symmetric=symmetric)
    else:
        weights, limit = players_ranges(state, ranges), depth_limit(state, until, deal)
        if limit and not state.street and isinstance(model, ValueNetworks):
            limit = limit._replace(all_ins=True)  # they know those equities, which take seconds to work out
        game = game_from(state.copy(), weights, menu_of(table, tree), limit, symmetric=symmetric)
    _announce(game, goal, count)
    if tree and not (tree.fits_a_menu or table.config.rules.fixed_limit):
        table = _with_every_size(table, game)
    solver = Solver(game, count, model)
    if lock is not None:
        apply_locks(solver, table, lock)

    latest, interrupted = None, False
    try:
        for gap in solver.run(goal.chips(game), goal.most, 1 if progress else goal.most):
            latest = latest if gap is None else gap / unit
            if progress:
                progress(solver.iterations, latest)
    except KeyboardInterrupt:
        if not solver.iterations:
            raise
        interrupted = True
    exploitability = solver.exploitability(precise=True) / unit if interrupted or latest is None else latest
    if interrupted or (iterations is None and exploitability > goal.chips(game) / unit):
        reason = "was interrupted" if interrupted else "gave up on its target"
        reached = f"after {solver.iterations:,} iterations, at an exploitability of {exploitability:.3g}"
        warnings.warn(f"solve {reason} {reached}", RuntimeWarning, stacklevel=2)
    profile = solver.profile()
    first, second = profile.payoffs()
    figures = (first / unit, second / unit), exploitability, solver.iterations, interrupted, bool(lock)
    return Solution(Solved(table, profile, tree, state is not None, *figures))
