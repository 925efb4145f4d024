"""`solve_spots` and `spot_values`: many games, one on each core at a time."""

import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from threading import Event
from typing import Any, NamedTuple, TypeVar

import numpy as np

from poker_agents.solving.games import (
    checked_weights,
    depth_limit,
    menu_of,
    street_start,
    table_game,
    with_tree,
)
from poker_agents.solving.nodes import Node, equities
from poker_agents.solving.value_networks import ValueNetworks, ValuesSpec
from poker_engine.cards.text import as_cards
from poker_engine.rules.records import MAX_CHIPS, Array
from poker_engine.solver.bet_tree import BetTree
from poker_engine.solver.boards import deck_of
from poker_engine.solver.cfr import Solver
from poker_engine.solver.game import Game
from poker_engine.solver.leaves import Leaves
from poker_engine.solver.showdowns import unblocked
from poker_engine.tables.options import TableOptions
from poker_engine.tables.spot import Spot
from poker_engine.terms import STREETS
from poker_engine.threads import thread_count
from poker_engine.validation import chips, instance, ordered, seed_or_entropy, whole
from poker_env.solving.solve import Goal, leaf_model

T = TypeVar("T")


class Situation(NamedTuple):
    """A `Spot` or a leaf, unchecked."""

    board: tuple[int, ...]
    ranges: Array
    pot: int
    stack: int


def dealt_with(board: Sequence[int], ranges: Array, variant: str = "no-limit") -> tuple[Array, Array]:
    """What a board leaves of both ranges `[..., 2, holdings]`, and how much of the other a holding meets."""
    deck = deck_of(variant)
    ranges = ranges * (possible := deck.possible(board))
    return ranges, unblocked(deck, ranges)[..., ::-1, :] * possible


def _situations(spots: Sequence[Spot] | Leaves, variant: str) -> list[Situation]:
    if not isinstance(spots, Leaves):
        for number, spot in enumerate(spots := ordered("spots", spots)):
            instance(f"spot {number}", spot, Spot)
        return [Situation(spot.board, spot.weights, spot.pot, spot.stack) for spot in spots]
    shape = len(spots), 2, len(deck_of(variant).holdings)
    ranges = checked_weights("ranges", spots.ranges, shape, f"both players' in each spot of {variant}")
    pots, stacks = ordered("pots", spots.pots), ordered("stacks", spots.stacks)
    if not len(pots) == len(stacks) == len(spots):
        raise ValueError(f"pots and stacks must have a value for each of the {len(spots)} boards")
    boards = [tuple(as_cards("a board", board)) for board in spots.boards]
    return list(map(Situation, boards, ranges, pots, stacks))


@functools.cache
def _leduc_rounds() -> dict[int, Game]:
    """The second round, for each pot that it can start with."""
    table = TableOptions(variant="leduc")
    return {root.pot: Game(root, None, menu_of(table, None)) for root in table_game(table).rounds[0].exits}


@functools.lru_cache(maxsize=64)
def _betting(
    cards: int, pot: int, stack: int, table: TableOptions, tree: BetTree | None, stops: bool, rough: bool
) -> Game:
    """One street, or a street up to its leaves, has the same betting on any board. So it is built once."""
    root = street_start(range(cards), pot, stack, table.config)
    limit = depth_limit(root, STREETS[root.street + 1] if stops else None, False)
    return Game(
        root, None, menu_of(table, tree), symmetric=False, limit=limit and limit._replace(all_ins=rough)
    )


class SpotSolver:
    """Solves the starts of streets, all in one way. With `leaf_values`, each stops where the next begins.

    A `rough` one leaves the all-ins of a flop or a turn to `ValueNetworks` too, which is far quicker.
    """

    def __init__(
        self,
        goal: Goal,
        tree: BetTree | None,
        leaf_values: ValuesSpec | None,
        options: dict[str, Any],
        rough: bool = False,
    ) -> None:
        table = TableOptions.from_keywords(options)
        if table.variant not in ("no-limit", "leduc") or table.spot:
            raise ValueError("the spots come as the first argument, and their variant is no-limit or leduc")
        with_tree({**options, "spot": table.variant == "no-limit" or None}, tree)
        self.table, self._goal, self._tree, self._rough = table, goal, tree, rough
        self._model, _ = leaf_model(table, None if leaf_values is None else "next", leaf_values, None)
        self.threads, self.stopped = 1, Event()

    def _game(self, spot: Situation) -> Game:
        board, pot = spot.board, chips("pot", spot.pot, 2)
        stack = whole("stack", spot.stack, 1, MAX_CHIPS - (pot + 1) // 2)
        if self.table.variant == "leduc":
            if len(board) != 1 or board[0] not in deck_of("leduc").cards or pot not in _leduc_rounds():
                raise ValueError("Leduc's second round has one card of its deck, and a pot of 2, 6 or 10")
            return _leduc_rounds()[pot].with_cards(board, spot.ranges)
        if not 3 <= len(board) <= 5:
            raise ValueError(f"a spot's board has 3, 4 or 5 cards, got {len(board)}")
        if self._tree:
            self._tree.require_bets(STREETS[len(board) - 2])
        if len(board) < 5 and self._model is None:
            return Game(
                street_start(board, pot, stack, self.table.config),
                spot.ranges,
                menu_of(self.table, self._tree),
            )
        betting = _betting(len(board), pot, stack, self.table, self._tree, len(board) < 5, self._rough)
        return betting.with_cards(board, spot.ranges, symmetric=False)

    def root(self, spot: Situation) -> Node:
        solver = Solver(game := self._game(spot), self.threads, self._model)
        for _ in solver.run(self._goal.chips(game), self._goal.most, self._goal.most, measured=False):
            if self.stopped.is_set():
                raise InterruptedError
        return Node(solver.profile())

    def next_boards(
        self, board: tuple[int, ...], cards: int | None, generator: np.random.Generator
    ) -> Iterator[tuple[int, ...]]:
        rules = self.table.config.rules
        if len(board) not in rules.board_sizes[:-1]:
            raise ValueError(f"no street follows a board of {len(board)} cards")
        count = rules.board_sizes[rules.board_sizes.index(len(board)) + 1] - len(board)
        every = _combinations(tuple(card for card in rules.deck if card not in board), count)
        if cards is not None and cards < len(every):
            every = every[generator.choice(len(every), cards, replace=False)]
        return ((*board, *more) for more in every.tolist())

    def _equities(self, board: tuple[int, ...], ranges: Array) -> Array:
        if self._rough and len(board) < 5 and isinstance(self._model, ValueNetworks):
            buckets = self._model.buckets(board)
            return buckets.equities(buckets.sums(ranges)).take(buckets.of, axis=1)
        return equities(self.table.variant, board, ranges)

    def betting_gains(self, leaf: Situation, board: tuple[int, ...]) -> tuple[Array, Array]:
        """For a leaf before the deal: what each hand wins beyond a check-down, in pots, on the next `board`.

        That has far less of the cards' luck in it than the value has. Both results are `[2, holdings]`. The
        second is the weight of the opponent's holdings that are met, which the first is multiplied by.
        """
        ranges, facing = dealt_with(board, leaf.ranges, self.table.variant)
        if not (ranges * facing).any():
            return 0 * facing, 0 * facing
        root = self.root(leaf._replace(board=board, ranges=ranges))
        paid = np.array([root.state.committed[root.state.to_act ^ player] for player in (0, 1)])
        share = (root.values * self.table.big_blind + paid[:, None]) / leaf.pot
        return facing * (share - self._equities(board, ranges)), facing

    def values_before_the_deal(
        self, leaf: Situation, cards: int | None, generator: np.random.Generator
    ) -> Array:
        ranges, facing = dealt_with(leaf.board, leaf.ranges, self.table.variant)
        if not (ranges * facing).any():
            raise ValueError("the two ranges cannot be dealt together on that board")
        gains, met = totals = np.zeros((2, *ranges.shape))
        for board in self.next_boards(leaf.board, cards, generator):
            totals += self.betting_gains(leaf, board)
        shares = self._equities(leaf.board, ranges) - 0.5 + gains / np.where(met > 0, met, 1)
        values: Array = (facing > 0) * shares * leaf.pot / self.table.big_blind
        return values

    def each(
        self,
        work: Callable[[int], T],
        count: int,
        threads: int | None,
        progress: Callable[[int], object] | None,
    ) -> list[T]:
        """`work(number)` for each spot, on some threads."""

        def named(number: int) -> T:
            try:
                return work(number)
            except (TypeError, ValueError) as error:
                raise type(error)(f"in spot {number}, {error}") from None

        results, threads = [], thread_count(threads)
        self.threads = max(threads // max(count, 1), 1)
        with ThreadPoolExecutor(threads, "poker-env") as pool:
            try:
                for result in (pool.map if threads > 1 else map)(named, range(count)):
                    results.append(result)
                    if progress:
                        progress(1)
            finally:
                self.stopped.set()
                pool.shutdown(cancel_futures=True)
        return results


@functools.lru_cache(maxsize=4)
def _combinations(cards: tuple[int, ...], count: int) -> Array:
    return np.array(list(combinations(cards, count)))


def _table_options(spots: Sequence[Spot] | Leaves, options: dict[str, Any]) -> dict[str, Any]:
    """A solver's leaves know their big blind."""
    if isinstance(spots, Leaves) and spots.big_blind and options.get("variant", "no-limit") == "no-limit":
        return {"small_blind": 0, "big_blind": spots.big_blind} | options
    return options


def solve_spots(
    spots: Sequence[Spot] | Leaves,
    *,
    tree: BetTree | None = None,
    target: float | None = None,
    iterations: int | None = None,
    leaf_values: ValuesSpec | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> list[Node]:
    """Solve many spots, one on each core at a time, and return the root `Node` of each.

    `spots` is a list of `Spot`s, or `Leaves` after the deal. With `variant="leduc"`, those are starts of its
    second round. With `leaf_values`, a flop or a turn stops before the next card. `progress` is given 1 after
    each spot. The other arguments are those of `solve`.
    """
    if isinstance(spots, Leaves) and not spots.deal:
        raise ValueError("a leaf before the deal has a strategy for each card: spot_values takes such leaves")
    solver = SpotSolver(Goal(target, iterations), tree, leaf_values, _table_options(spots, options))
    rows = _situations(spots, solver.table.variant)
    return solver.each(lambda number: solver.root(rows[number]), len(rows), threads, progress)


def spot_values(
    spots: Sequence[Spot] | Leaves,
    *,
    tree: BetTree | None = None,
    target: float | None = None,
    iterations: int | None = None,
    leaf_values: ValuesSpec | None = None,
    cards: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> Array:
    """`solve_spots`, keeping only each root's `values`: float64 `[m, 2, 1326]`, in big blinds.

    This is the training data of a value network. Given `Leaves`, it is itself an exact `leaf_values`.

    `Leaves` with `deal=False` get the mean over the cards that can come, or over as many as `cards`, drawn by
    `seed`. Only what the betting adds is sampled: the value of checking down is always exact.
    """
    solver = SpotSolver(Goal(target, iterations), tree, leaf_values, _table_options(spots, options))
    rows, before = _situations(spots, solver.table.variant), isinstance(spots, Leaves) and not spots.deal
    if cards is not None and not before:
        raise ValueError("cards samples the deal, so it needs Leaves with deal=False")
    cards, seed = None if cards is None else whole("cards", cards, 1), seed_or_entropy(seed)

    def values(number: int) -> Array:
        if before:
            return solver.values_before_the_deal(rows[number], cards, np.random.default_rng([seed, number]))
        return solver.root(rows[number]).values

    found = solver.each(values, len(rows), threads, progress)
    return np.array(found).reshape(-1, 2, len(deck_of(solver.table.variant).holdings))
