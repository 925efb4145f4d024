"""Discounted counterfactual regret minimisation (Brown and Sandholm, 2019), with alternating updates."""

from collections.abc import Iterator

import numpy as np

from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board
from poker_engine.solver.game import Game
from poker_engine.solver.lanes import PACKED, aligned_zeros, packed
from poker_engine.solver.leaves import DepthLimit, LeafModel
from poker_engine.solver.passes import LEARN, RESPOND
from poker_engine.solver.profile import Profile
from poker_engine.solver.tree import Decision
from poker_engine.solver.walk import Strategy, Task, Walker

_ALPHA, _GAMMA = 1.5, 3  # the paper's names; its beta is 0, which halves a negative regret
_FIRST_CHECK = 16
_GOLDEN_STEP = 40_503  # 2**16 over the golden ratio: its multiples spread evenly over 16 bits


def _rates(iteration: int) -> tuple[float, float]:
    """The weight of an iteration's strategy in the average, and how much of a positive regret is kept."""
    grown = iteration**_ALPHA
    return float(iteration + 1) ** _GAMMA, grown / (grown + 1)


class _Weights:
    """A matrix for each player and board, in the form of a `Strategy`."""

    def __init__(self, game: Game) -> None:
        #: By round and player, `[board, action, column]`.
        self.matrices = [
            [
                aligned_zeros((len(boards), edges, held.width), game.storage(depth))
                for edges, held in zip(game.rounds[depth].num_edges, game.ranges, strict=True)
            ]
            for depth, boards in enumerate(game.boards)
        ]

    def __call__(self, player: int, board: Board, reach: Array | None = None) -> Array:
        matrix: Array = self.matrices[board.depth][player][board.number]
        return matrix


class Solver:
    """Approaches an equilibrium of a game. What it has found is the average of its iterations.

    A game with a depth limit needs a `model` of its leaves, which is asked once an iteration.
    """

    def __init__(self, game: Game, threads: int = 1, model: LeafModel | None = None) -> None:
        self.game, self.iterations = game, 0
        self.walker = Walker(game, game.precision, threads)
        self._regrets, self._sums = _Weights(game), _Weights(game)
        self._limit = None if model is None else DepthLimit(self.walker, model)

    def lock(self, board: Board, decision: Decision, chances: Array) -> None:
        """Fix a decision on one board at `chances[action, column]`. The game must have no symmetries."""
        regrets = self._regrets(decision.player, board)  # they are played as they are, and no longer change
        regrets[decision.edges, : chances.shape[1]] = packed(chances) if regrets.dtype == PACKED else chances
        self.game.lock(board, decision)

    def _task(self, player: int, leaves: Array | None = None) -> Task:
        dither = self.iterations * _GOLDEN_STEP & 0xFFFF
        return Task(player, LEARN, self._regrets, self._sums, *_rates(self.iterations), dither, leaves)

    def update(self, player: int, reach: Array | None = None, leaves: Array | None = None) -> Array:
        """Half an iteration, against `reach` or else the other's range. Returns the values at the root."""
        values = self.walker.values(self._task(player, leaves), reach)
        self.iterations += player
        return values

    def iterate(self, most: int = 1) -> None:
        """Run one iteration, or up to `most` where that many fit one short call of a kernel."""
        if (count := min(most, self.walker.iterations_a_call)) > 0:
            rates = np.array([_rates(self.iterations + step) for step in range(count)])
            self.walker.learn(self._task(0), rates)
            self.iterations += count
            return
        # One answer serves both updates, though the second meets ranges that are one step further on. For as
        # many questions, that converges faster than updating at the same time or asking before each update.
        leaves = self._limit.ask(self._regrets, _rates(self.iterations)[0]) if self._limit else None
        self.update(0, leaves=leaves)
        self.update(1, leaves=leaves)

    def run(self, target: float, most: int, step: int = 1) -> Iterator[float | None]:
        """Iterate until the exploitability is at most `target` chips, or `most` times in all.

        At least every `step` iterations it yields the exploitability, or None, as measuring costs as much as
        iterating. The last figure is measured in double precision.
        """
        check = _FIRST_CHECK
        while self.iterations < most:
            self.iterate(min(step, check - self.iterations, most - self.iterations))
            if self.iterations < min(check, most):
                yield None
                continue
            last = self.iterations == most
            gap = self.exploitability(precise=last)
            if gap <= target and not last:
                gap = self.exploitability(precise=True)
            yield gap
            if gap <= target:
                return
            # The gap shrinks no faster than about the square of the iterations.
            growth = min((gap / target) ** 0.5, 2) if target else 2
            check = max(int(check * growth), check + 2 + check // 16)

    @property
    def average(self) -> _Weights:
        """The average strategy, as weights."""
        game = self.game
        # Boards stand for their mirror images only if the play before them is symmetric to the last bit.
        for board in (board for boards in game.boards[:-1] for board in boards if len(board.symmetries) > 1):
            for player, held in enumerate(game.ranges):
                sums = self._sums(player, board)
                sums[:] = sums[:, held.moved(board.symmetries).min(axis=0)]
        for board, nodes in game.locked.items():
            for number in np.flatnonzero(nodes["locked"]).tolist():
                decision = game.rounds[board.depth].decisions[number]
                locked = self._regrets(decision.player, board)[decision.edges]
                self._sums(decision.player, board)[decision.edges] = locked
        return self._sums

    def profile(self) -> Profile:
        """The average strategy. It shares the solver's memory, so further iterations would change it."""
        average, sizes = self.average, [held.size for held in self.game.ranges]
        weights = [[pair[player][:, :, : sizes[player]] for player in (0, 1)] for pair in average.matrices]
        leaves = self._limit.average(average) if self._limit else None
        return Profile(self.game, weights, leaves, self.walker.threads)

    def exploitability(self, precise: bool = False) -> float:
        """What a best response to the average strategy wins a hand, in chips, as the mean of both seats.

        It keeps to the locks, and takes the mean of the model's answers at the leaves.
        """
        walker = Walker(self.game, np.float64, self.walker.threads) if precise else self.walker
        average: Strategy = self.profile() if precise else self.average
        leaves = self._limit.average() if self._limit else None
        return max(sum(walker.value(player, RESPOND, average, leaves) for player in (0, 1)) / 2, 0.0)
