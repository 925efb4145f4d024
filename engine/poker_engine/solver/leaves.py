"""A depth limit: the solver stops where a street begins, and a model says what each hand is worth there.

This is CFR-D (Burch, Johanson and Bowling, 2014), on which DeepStack and ReBeL are built. The model is asked
about each iteration's ranges, and its answers are averaged with the same weights as the strategies.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from poker_engine.rules.records import Array
from poker_engine.solver.showdowns import unblocked
from poker_engine.solver.walk import Strategy, Walker

_TRACE = 1e-12  # of the starting range stays at every leaf, so that no range is empty
_LARGEST = 1e15  # more than any pot, and a little more would overflow single precision


@dataclass(frozen=True, slots=True)
class Leaves:
    """Many situations at the start of one street, a row each. In Leduc, the last axis has the 6 cards.

    - `boards`: uint8 `[m, cards]`, with the new card last.
    - `pots`, `stacks`: int64 `[m]`, in chips. A stack is what each player has left to bet.
    - `ranges`: float64 `[m, 2, 1326]`, in the order of `HOLE_PAIRS`. Player 0 is the first to act. Each range
      sums to 1, and has zeros for the hands that the board blocks.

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

    def __len__(self) -> int:
        return len(self.boards)


#: From `Leaves` to float `[m, 2, 1326]`: what each player expects with each hand, in big blinds.
LeafModel = Callable[[Leaves], Any]


def _checked(answer: Any, shape: tuple[int, ...]) -> Array:
    try:
        values = np.array(answer, np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(f"leaf_values must return an array of shape {shape}: {error}") from None
    if values.shape != shape:
        raise ValueError(f"leaf_values must return an array of shape {shape}, got {values.shape}")
    if not -_LARGEST < values.min() <= values.max() < _LARGEST:
        leaf, player, hand = np.argwhere(~(np.abs(values) < _LARGEST))[0].tolist()
        raise ValueError(
            f"leaf_values must return finite numbers of big blinds, got {values[leaf, player, hand]} "
            f"for leaf {leaf}, player {player}, hand {hand}"
        )
    return values


def _make_zero_sum(values: Array, held: Array) -> None:
    """Shift each leaf's values so that one player loses what the other wins. `held` weighs the hands."""
    total = held[:, 0].sum(axis=1)
    excess = np.einsum("ijk,ijk->i", values, held) / np.where(total > 0, total, 1)
    values -= excess[:, None, None] / 2


class DepthLimit:
    """Asks a model about the leaves of a game. Values here are `[board, leaf, player, holding]`, in chips."""

    def __init__(self, walker: Walker, model: LeafModel) -> None:
        game = walker.game
        self._walker, self._model, self._deck = walker, model, game.deck
        self._depth = next(depth for depth, betting in enumerate(game.rounds) if len(betting.leaf_rows))
        betting, boards = game.rounds[self._depth], game.boards[self._depth]
        self._shape = game.leaf_shape
        possible = np.array([game.deck.possible(board.cards) for board in boards])
        starts = game.weights * possible[:, None]
        #: The boards on which the two ranges can be dealt together. The model hears of no others.
        self._dealt = np.flatnonzero((starts[:, 0] * unblocked(game.deck, starts[:, 1])).any(axis=1))
        self._possible = possible[self._dealt, None, None].astype(np.float64)

        states = [betting.rows[row].state for row in betting.leaf_rows]
        self._boards = np.array([boards[i].cards for i in self._dealt], np.uint8).repeat(len(states), axis=0)
        self._pots = np.tile([state.pot for state in states], len(self._dealt))
        self._stacks = np.tile([min(state.stacks) for state in states], len(self._dealt))
        lines = (", ".join(str(acted.action) for acted in state.history) for state in states)
        self._lines = tuple(lines) * len(self._dealt)
        self._unit = states[0].config.big_blind
        self._weighted, self._weights = np.zeros((2, len(self._boards), *self._shape[2:]))

    def _reach(self, strategy: Strategy) -> Array:
        """`[leaf on a dealt board, player, holding]`: its weight times its chance of getting there."""
        game, rows = self._walker.game, self._walker.game.rounds[self._depth].leaf_rows
        parents = game.boards[self._depth - 1]
        reach = np.zeros((len(parents), *self._shape[1:]))
        for player, held in enumerate(game.ranges):
            for parent, leaving in enumerate(self._walker.reach_at_exits(player, strategy, self._depth - 1)):
                reach[parent, :, player][:, held.places] = leaving[rows, : held.size]
        reach += _TRACE * game.weights
        by_board: Array = reach[self._dealt // len(parents[0].following)]
        by_board *= self._possible
        return by_board.reshape(self._weights.shape)

    def _by_board(self, values: Array) -> Array:
        if len(self._dealt) == self._shape[0]:
            return values.reshape(self._shape)
        spread = np.zeros(self._shape)
        spread[self._dealt] = values.reshape(-1, *self._shape[1:])
        return spread

    def ask(self, strategy: Strategy, share: float) -> Array:
        """The values when both play `strategy`. They count towards the average with the weight `share`."""
        reach = self._reach(strategy)
        facing = unblocked(self._deck, reach)[:, ::-1]
        held = reach * facing
        totals = reach.sum(axis=2)
        reach /= totals[:, :, None]
        leaves = Leaves(
            self._boards.copy(), self._pots.copy(), self._stacks.copy(), reach, self._lines, totals
        )
        values = _checked(self._model(leaves), reach.shape)
        values *= self._unit
        _make_zero_sum(values, held)
        facing *= share
        self._weights += facing
        facing *= values
        self._weighted += facing
        return self._by_board(values)

    def average(self, strategy: Strategy | None = None) -> Array:
        """The mean of the answers so far. Given the average `strategy`, they are made zero-sum under it."""
        values = self._weighted / np.where(self._weights > 0, self._weights, 1)
        if strategy:
            reach = self._reach(strategy)
            _make_zero_sum(values, reach * unblocked(self._deck, reach)[:, ::-1])
        return self._by_board(values)
