"""A depth limit: the solver stops where a street begins, and a model says what each hand is worth there.

This is CFR-D (Burch, Johanson and Bowling, 2014), on which DeepStack and ReBeL are built. The model is asked
about each iteration's ranges, and its answers are averaged with the same weights as the strategies.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from poker_engine.compiled.bits import u64
from poker_engine.compiled.jit import kernel
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.records import Array
from poker_engine.solver.buckets import Buckets
from poker_engine.solver.showdowns import unblocked
from poker_engine.solver.walk import Strategy, Walker

_TRACE = 1e-12  # of the starting range stays at every leaf, so that no range is empty


@dataclass(frozen=True, slots=True)
class Leaves:
    """Many situations between two streets, a row each. In Leduc, the last axis has the 6 cards.

    - `boards`: uint8 `[m, cards]`. If the next street's cards have been dealt, they come last.
    - `pots`, `stacks`: int64 `[m]`, in chips. A stack is what the shorter of the two has left to bet.
    - `ranges`: float64 `[m, 2, 1326]`, in the order of `HOLE_PAIRS`. Player 0 is the first to act on the next
      street. Each range sums to 1, and has zeros for the hands that the board blocks.
    - `deal`: whether those cards have been dealt.
    - `big_blind`: in chips. Values are given in big blinds.

    The solver also says how each leaf is reached. Leaves that you make yourself need not.

    - `lines`: `[m]`, the actions that lead there, as text that `Solution.at` reads.
    - `reach`: float64 `[m, 2]`. Times `ranges`, it gives each hand's starting weight (the largest being 1)
      times its chance of playing the line.
    """

    boards: Array
    pots: Array
    stacks: Array
    ranges: Array
    lines: Sequence[str] | None = None
    reach: Array | None = None
    deal: bool = True
    big_blind: int | None = None

    def __len__(self) -> int:
        return len(self.boards)


#: From `Leaves` to float `[m, 2, 1326]`: what each player expects with each hand, in big blinds.
LeafModel = Callable[[Leaves], Any]


class BucketModel(NamedTuple):
    """What a `LeafModel` may give from `by_bucket(board, stacks / pots)`, to be asked several times as fast.

    `answer` is like `Buckets.check_down`, but its shares of the pot include what the betting wins.
    """

    buckets: Buckets
    answer: Callable[[Array], tuple[Array, Array]]


def _checked(answer: Any, shape: tuple[int, ...], possible: Array, stakes: Array, pots: Array) -> Array:
    """`stakes` is the most that can be won at each leaf. An estimate may miss that, but not by a pot."""
    try:
        values = np.asarray(answer, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"leaf_values must return an array of shape {shape}: {error}") from None
    if values.shape != shape:
        raise ValueError(f"leaf_values must return an array of shape {shape}, got {values.shape}")
    largest = np.maximum(values.max(axis=(1, 2)), -values.min(axis=(1, 2)))
    if (largest <= stakes).all():
        return np.ascontiguousarray(values)
    wrong = ~np.isfinite(values) | (np.abs(values) > (stakes + pots)[:, None, None]) & (possible > 0)[:, None]
    if wrong.any():
        leaf, player, hand = np.argwhere(wrong)[0].tolist()
        raise ValueError(
            f"leaf_values must return finite numbers of big blinds, got {values[leaf, player, hand]} for "
            f"leaf {leaf}, player {player}, hand {hand}, where at most {stakes[leaf]:g} can be won or lost"
        )
    return np.ascontiguousarray(values.clip(-stakes[:, None, None], stakes[:, None, None]))


@kernel
def _write_ranges(
    reach: Array,
    rows: Array,
    places: Array,
    start: Array,
    possible: Array,
    slot: int,
    out: Array,
    totals: Array,
) -> None:
    """From one player's columns to a range for each leaf, and what that summed to."""
    for leaf in range(len(rows)):
        columns, allowed, weights, total = reach[rows[leaf]], possible[leaf], out[leaf, slot], 0.0
        for column in range(len(places)):
            weights[u64(places[column])] += columns[column] + _TRACE * start[column]
        for place in range(len(weights)):
            weights[place] *= allowed[place]
            total += weights[place]
        totals[leaf, slot], scale = total, 1 / total
        for place in range(len(weights)):
            weights[place] *= scale


@kernel
def _write_chips(values: Array, shifts: Array, units: Array, first: int, out: Array) -> None:
    for leaf in range(len(out)):
        unit = units[leaf]
        for player in range(2):
            given, chips, shift = values[leaf, player ^ first], out[leaf, player], shifts[leaf, player]
            for place in range(len(chips)):
                chips[place] = given[place] * unit + shift


@kernel
def _add_answer(chips: Array, facing: Array, shares: Array, first: int, sums: Array, weights: Array) -> None:
    for leaf in range(len(chips)):
        for player in range(2):
            other, summed, weighed = 1 - player ^ first, sums[leaf, player], weights[leaf, player]
            won, met, share = chips[leaf, player], facing[leaf, other], shares[leaf, other]
            for place in range(len(won)):
                summed[place] += share * met[place] * won[place]
                weighed[place] += share * met[place]


@kernel
def _write_excess(values: Array, ranges: Array, facing: Array, out: Array) -> None:
    for leaf in range(len(out)):
        first, second, deals = 0.0, 0.0, 0.0
        for place in range(u64(values.shape[2])):
            held = ranges[leaf, 0, place] * facing[leaf, 1, place]
            first += values[leaf, 0, place] * held
            second += values[leaf, 1, place] * ranges[leaf, 1, place] * facing[leaf, 0, place]
            deals += held
        out[leaf] = (first + second) / deals if deals else 0


def _excess(values: Array, ranges: Array, facing: Array) -> Array:
    """What the two players win together at each leaf. `facing` is `unblocked(ranges)`."""
    _write_excess(values, np.ascontiguousarray(ranges), facing, excess := np.empty(len(values)))
    return excess


class DepthLimit:
    """Asks a model about the leaves of a game.

    It returns the chips at `[board, leaf, player, place]`, where a place is a holding or else a bucket. The
    model hears of the players in the order in which they act on the next street, and counts as if each had
    paid half of the pot.
    """

    def __init__(self, walker: Walker, model: LeafModel) -> None:
        game = walker.game
        assert game.limit
        self._walker, self._model, self._deal, self._shape = walker, model, game.limit.deal, game.leaf_shape
        depth = next(depth for depth, betting in enumerate(game.rounds) if len(betting.leaf_rows))
        betting, boards = game.rounds[depth], game.boards[depth]
        possible = np.array([game.deck.possible(board.cards) for board in boards])
        starts = game.weights * possible[:, None]
        #: The boards on which the two ranges can be dealt together. The model hears of no others.
        self._dealt = np.flatnonzero((starts[:, 0] * unblocked(game.deck, starts[:, 1])).any(axis=1))
        count, rows, parents = len(betting.leaf_rows), betting.leaf_rows, self._dealt
        self._possible = possible[self._dealt].astype(np.float32).repeat(count, axis=0)
        if self._deal:  # the reach is the same after any card, so it is read before the deal
            rows, parents = (
                game.rounds[depth - 1].exit_rows[rows],
                parents // len(game.boards[depth - 1][0].following),
            )
        self._depth, self._rows = depth - self._deal, rows
        self._sources = (parents[:, None] * count + np.arange(count)).ravel()

        states = [betting.rows[row].state for row in betting.leaf_rows]
        self._boards = np.array([boards[i].cards for i in self._dealt], np.uint8).repeat(count, axis=0)
        payoffs = np.tile([game.players.payoffs(state) for state in states], (len(self._dealt), 1, 1))
        self._pots = payoffs[:, 0, 0] - payoffs[:, 0, 2]
        #: `[leaf, player]`: what it wins with half of the pot.
        self._halves = (payoffs[:, :, 0] + payoffs[:, :, 2]) / 2
        stacks = [min(state.stacks[seat] for seat in game.players.seats) for state in states]
        self._stacks = np.tile(stacks, len(self._dealt))
        played = len(game.state.history)
        lines = (", ".join(str(acted.action) for acted in state.history[played:]) for state in states)
        self._lines = tuple(lines) * len(self._dealt)
        self._bucketed: BucketModel | None = None
        if not depth and len(game.deck.holdings) == len(HOLE_PAIRS) and hasattr(model, "by_bucket"):
            self._bucketed = model.by_bucket(game.root.cards, self._stacks / self._pots)
        buckets, holdings = self._bucketed and self._bucketed.buckets, len(game.deck.holdings)
        self._of = buckets.of if buckets else np.arange(holdings)
        #: For each player, the place of each column.
        self.places = [self._of[held.places] for held in game.ranges]
        self._sums, self._weights = np.zeros((2, len(self._boards), 2, len(buckets) if buckets else holdings))
        self._allowed = np.ones(self._sums.shape[::2], np.float32) if buckets else self._possible

    def _ranges(
        self, strategy: Strategy, at_root: Sequence[Array], places: Sequence[Array], allowed: Array
    ) -> tuple[Array, Array]:
        """The `ranges` and the `reach` of the leaves."""
        game = self._walker.game
        ranges, totals = np.zeros((len(allowed), 2, allowed.shape[1])), np.empty((len(allowed), 2))
        for player, held in enumerate(game.ranges):
            boards = self._walker.reach_at(player, strategy, self._depth, self._rows, at_root[player])
            reach = boards[0] if len(boards) == 1 else np.concatenate(boards)
            slot = player ^ game.players.first
            _write_ranges(reach, self._sources, places[player], held.weights, allowed, slot, ranges, totals)
        return ranges, totals

    def _by_board(self, values: Array) -> Array:
        by_board = values.reshape(len(self._dealt), self._shape[1], 2, -1)
        if len(self._dealt) == self._shape[0]:
            return by_board
        spread = np.zeros(self._shape)
        spread[self._dealt] = by_board
        return spread

    def _answer(self, ranges: Array, totals: Array) -> tuple[Array, Array, Array]:
        """The model's values, the chips in their unit at each leaf, and `unblocked(ranges)`."""
        if self._bucketed:
            shares, facing = self._bucketed.answer(ranges.astype(np.float32))
            return (
                np.subtract(shares, 0.5, dtype=np.float64),
                self._pots.astype(np.float64),
                facing.astype(np.float64),
            )
        game = self._walker.game
        unit = game.state.config.big_blind
        boards, pots, stacks = self._boards.copy(), self._pots.copy(), self._stacks.copy()
        leaves = Leaves(boards, pots, stacks, ranges.copy(), self._lines, totals.copy(), self._deal, unit)
        stakes = (self._pots / 2 + self._stacks) / unit
        values = _checked(self._model(leaves), ranges.shape, self._possible, stakes, self._pots / unit)
        return values, np.full(len(values), float(unit)), unblocked(game.deck, ranges)

    def ask(self, strategy: Strategy, at_root: Sequence[Array], share: float) -> Array:
        """The values when both play `strategy`. They count towards the average with the weight `share`."""
        ranges, totals = self._ranges(strategy, at_root, self.places, self._allowed)
        (values, units, facing), first = self._answer(ranges, totals), self._walker.game.players.first
        # One player must lose what the other wins.
        shifts = self._halves - (_excess(values, ranges, facing) * units / 2)[:, None]
        _write_chips(values, shifts, units, first, chips := np.empty_like(ranges))
        _add_answer(chips, facing, totals * share, first, self._sums, self._weights)
        return self._by_board(chips)

    def average(self, strategy: Strategy | None = None, at_root: Sequence[Array] = ()) -> Array:
        """The mean answer so far for each holding. Given the average `strategy`, they add up under it."""
        chips = (self._sums / np.where(self._weights > 0, self._weights, 1)).take(self._of, axis=2)
        if strategy:
            game = self._walker.game
            ranges, _ = self._ranges(strategy, at_root, [held.places for held in game.ranges], self._possible)
            ranges = ranges[:, ::-1] if game.players.first else ranges
            excess = _excess(chips - self._halves[:, :, None], ranges, unblocked(game.deck, ranges))
            chips -= excess[:, None, None] / 2
        return self._by_board(chips)
