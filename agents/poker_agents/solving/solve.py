"""`solve` for one game, and `solve_spots` and `spot_values` for many."""

import functools
import math
import numbers
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any, TypeVar

import numpy as np

from poker_agents.solving.games import (
    checked_weights,
    menu_of,
    small_table,
    solvable_game,
    table_game,
    with_tree,
)
from poker_agents.solving.locks import apply_locks
from poker_agents.solving.nodes import Node
from poker_agents.solving.solution import Solution
from poker_engine.cards.text import as_cards
from poker_engine.rules.records import Array
from poker_engine.solver.bet_tree import BetTree
from poker_engine.solver.boards import deck_of
from poker_engine.solver.cfr import Solver
from poker_engine.solver.game import Game
from poker_engine.solver.leaves import LeafModel, Leaves
from poker_engine.tables.options import TableOptions
from poker_engine.tables.spot import Spot
from poker_engine.terms import Street
from poker_engine.threads import thread_count
from poker_engine.validation import instance, ordered, whole

T = TypeVar("T")
_SHARE_OF_THE_POT, _SMALL_GAME_TARGET = 0.005, 0.001
_MOST_ITERATIONS = 100_000  # without `iterations`; single precision gains little after that


class _Goal:
    """When to stop: at an exploitability, after some iterations, or at whichever comes first."""

    def __init__(self, target: Any, iterations: Any) -> None:
        self.most = _MOST_ITERATIONS if iterations is None else whole("iterations", iterations, 1, 10**8)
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
        """By default, half a percent of a spot's pot, or else a thousandth of a big blind or an ante."""
        root = game.rounds[0].rows[0].state
        if self._target is None and root.config.first_street is not Street.PREFLOP:
            return _SHARE_OF_THE_POT * root.pot
        return float(_SMALL_GAME_TARGET if self._target is None else self._target) * root.config.big_blind


def solve(
    *,
    target: float | None = None,
    iterations: int | None = None,
    threads: int | None = None,
    progress: Callable[[int, float | None], object] | None = None,
    tree: BetTree | None = None,
    lock: Mapping[Any, Any] | None = None,
    until: str | Street | None = None,
    leaf_values: LeafModel | None = None,
    ranges: Any = None,
    **options: Any,
) -> Solution:
    """Solve a flop, turn or river `spot`, `push_fold=True`, or `variant="kuhn"` or `"leduc"`, by CFR.

    - `target`, `iterations`: it stops at this exploitability, in big blinds or antes a hand, or after this
      many. With neither, the target is 0.5% of a spot's pot, and 0.001 in the other games.
    - `progress`: called after each iteration, with their number and the latest exploitability measured.
    - `tree`: a spot's `BetTree`. Without one, every decision has all of `bet_sizes` and all-in.
    - `lock`: decisions that are fixed. A line, or `(line, cards)`, maps to a strategy `[1326, actions]`. A
      player, 0 or 1, maps to an agent that plays all of that player's decisions.
    - `until`, `leaf_values`: stop where this street begins. Once an iteration, `leaf_values` is given the
      `Leaves` there, and returns `[m, 2, 1326]`, as `Node.values`.
    - `ranges`: in Kuhn and Leduc, `[2, cards]`, each player's weight for each card.

    Other keywords are those of `TableOptions`; in push/fold the default `stack` is 10 big blinds. Ctrl-C
    returns the solution so far.

    >>> round(solve(variant="kuhn", target=1e-4).values[0], 3)
    -0.056
    """
    table = small_table(with_tree(options, tree), "solving", ("kuhn", "leduc"))
    goal, count, unit = _Goal(target, iterations), thread_count(threads), table.big_blind
    if (until is None) != (leaf_values is None):
        raise ValueError("a depth limit needs both until and leaf_values")
    if leaf_values is not None and not callable(leaf_values):
        raise TypeError(f"leaf_values must be a function of the leaves, got {leaf_values!r}")
    # A lock or a model need not treat the suits alike.
    game = solvable_game(table, tree, ranges, until, symmetric=not lock and until is None)
    solver = Solver(game, count, leaf_values)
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
    return Solution(
        table,
        game,
        profile.weights,
        exploitability=exploitability,
        value=profile.value() / unit,
        iterations=solver.iterations,
        interrupted=interrupted,
        tree=tree,
        leaves=profile.leaves,
        threads=count,
    )


def _as_leaves(spots: Sequence[Spot] | Leaves, variant: str) -> list[tuple[Sequence[int], Array, int, int]]:
    """The board, ranges, pot and stack of each."""
    if not isinstance(spots, Leaves):
        for number, spot in enumerate(spots := ordered("spots", spots)):
            instance(f"spot {number}", spot, Spot)
        return [(spot.board, spot.weights, spot.pot, spot.stack) for spot in spots]
    shape = len(spots), 2, len(deck_of(variant).holdings)
    ranges = checked_weights("ranges", spots.ranges, shape, f"both players' in each spot of {variant}")
    pots, stacks = ordered("pots", spots.pots), ordered("stacks", spots.stacks)
    if not len(pots) == len(stacks) == len(spots):
        raise ValueError(f"pots and stacks must have a value for each of the {len(spots)} boards")
    boards = [as_cards("a board", board) for board in spots.boards]
    return list(zip(boards, ranges, pots, stacks, strict=True))


def _spot_table(
    board: Sequence[int], pot: int, stack: int, tree: BetTree | None, options: Any
) -> TableOptions:
    """A table with this betting. Its ranges are one hand each, as wide ones take long to check."""
    free = [card for card in range(len(board) + 4) if card not in board]
    spot = Spot(board, (free[:2], free[2:4]), pot, stack)
    return small_table(with_tree({**options, "spot": spot}, tree), "solving", ())


@functools.lru_cache(maxsize=64)
def _river(pot: int, stack: int, tree: BetTree | None, options: tuple[tuple[str, Any], ...]) -> Game:
    """Rivers with the same pot and stack have the same betting, so it is built once."""
    table = _spot_table(range(5), pot, stack, tree, dict(options))
    return Game(table.new_hand(), None, menu_of(table, tree))


@functools.cache
def _leduc_rounds() -> dict[int, Game]:
    """The second round, for each pot that it can start with."""
    table = TableOptions(variant="leduc")
    return {root.pot: Game(root, None, menu_of(table, None)) for root in table_game(table).rounds[0].exits}


def _game_of(
    board: Sequence[int], ranges: Array, pot: Any, stack: Any, tree: BetTree | None, options: dict[str, Any]
) -> Game:
    pot, stack = whole("pot", pot, 2), whole("stack", stack, 1)
    if options.get("variant") == "leduc":
        if len(board) != 1 or board[0] not in deck_of("leduc").cards or pot not in _leduc_rounds():
            raise ValueError("Leduc's second round has one card of its deck, and a pot of 2, 6 or 10")
        return _leduc_rounds()[pot].with_cards(board, ranges)
    if len(board) == 5:
        return _river(pot, stack, tree, tuple(options.items())).with_cards(board, ranges)
    table = _spot_table(board, pot, stack, tree, options)
    return Game(table.new_hand(), ranges, menu_of(table, tree))


def _solve_each(
    read: Callable[[Node], T],
    spots: Sequence[Spot] | Leaves,
    goal: _Goal,
    threads: int | None,
    progress: Callable[[int], object] | None,
    tree: BetTree | None,
    options: dict[str, Any],
) -> list[T]:
    table = TableOptions.from_keywords(options)
    table.require_zero_sum("solving")
    if table.variant not in ("no-limit", "leduc") or table.spot:
        raise ValueError("the spots come as the first argument, and their variant is no-limit or leduc")
    if table.variant == "leduc":
        with_tree(options, tree)
    options = {name: getattr(table, name) for name in options}  # in forms that can be hashed
    rows, count, stopped = _as_leaves(spots, table.variant), thread_count(threads), Event()

    def solve_one(number: int) -> T:
        try:
            game = _game_of(*rows[number], tree, options)
        except (TypeError, ValueError) as error:
            raise type(error)(f"in spot {number}, {error}") from None
        solver = Solver(game, max(count // len(rows), 1))
        for _ in solver.run(goal.chips(game), goal.most, goal.most):
            if stopped.is_set():
                raise InterruptedError
        return read(Node(solver.profile()))

    results = []
    with ThreadPoolExecutor(count, "poker-env") as pool:
        try:
            for result in (pool.map if count > 1 else map)(solve_one, range(len(rows))):
                results.append(result)
                if progress:
                    progress(1)
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
    return results


def solve_spots(
    spots: Sequence[Spot] | Leaves,
    *,
    tree: BetTree | None = None,
    target: float | None = None,
    iterations: int | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> list[Node]:
    """Solve many spots, one on each core at a time, and return the root `Node` of each.

    `spots` is a list of `Spot`s, or `Leaves`. With `variant="leduc"`, those are starts of its second round.
    `progress` is given 1 after each spot. The other arguments are those of `solve`.
    """
    return _solve_each(lambda root: root, spots, _Goal(target, iterations), threads, progress, tree, options)


def spot_values(
    spots: Sequence[Spot] | Leaves,
    *,
    tree: BetTree | None = None,
    target: float | None = None,
    iterations: int | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> Array:
    """`solve_spots`, keeping only each root's `values`: float64 `[m, 2, 1326]`, in big blinds.

    This is the training data of a value network. Given `Leaves`, it is itself an exact `leaf_values`.
    """
    goal = _Goal(target, iterations)
    values = _solve_each(lambda root: root.values, spots, goal, threads, progress, tree, options)
    return np.array(values).reshape(-1, 2, len(deck_of(options.get("variant", "no-limit")).holdings))
