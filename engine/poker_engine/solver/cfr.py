"""Discounted counterfactual regret minimisation (Brown and Sandholm, 2019), with alternating updates."""

from collections.abc import Iterator

import numpy as np

from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board
from poker_engine.solver.gadget import Gadget
from poker_engine.solver.game import Game
from poker_engine.solver.lanes import PACKED, aligned_zeros, packed
from poker_engine.solver.leaves import DepthLimit, LeafModel
from poker_engine.solver.passes import FOLLOW, LEARN, RESPOND, Rates
from poker_engine.solver.profile import Profile
from poker_engine.solver.tree import ALL_LOCKED, Decision
from poker_engine.solver.walk import Strategy, Task, Walker

_ALPHA, _GAMMA = 1.5, 3  # the paper's names; its beta is 0, which halves a negative regret
_ALPHA_WITH_LEAVES = 2  # a model answers a change of range at once, so forgetting as fast would oscillate
MOST_ITERATIONS = 10**8
_FIRST_CHECK = 16
_GOLDEN_STEP = 40_503  # 2**16 over the golden ratio: its multiples spread evenly over 16 bits


def _rates(iteration: int, alpha: float = _ALPHA) -> Rates:
    grown = iteration**alpha
    return Rates(float(iteration + 1) ** _GAMMA, grown / (grown + 1), iteration * _GOLDEN_STEP & 0xFFFF)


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

    A game with a depth limit needs a `model` of its leaves, which is asked once an iteration. With a
    `gadget`, one player's holdings choose whether to enter the game at all.
    """

    def __init__(
        self, game: Game, threads: int = 1, model: LeafModel | None = None, gadget: Gadget | None = None
    ) -> None:
        self.game, self.iterations, self._gadget = game, 0, gadget
        self.walker = Walker(game, game.precision, threads)
        self._regrets, self._sums = _Weights(game), _Weights(game)
        # Where every line ends before the limit, there is nothing to ask.
        self._limit = DepthLimit(self.walker, model) if model is not None and game.leaf_shape else None

    def lock(self, board: Board, decision: Decision, chances: Array) -> None:
        """Fix a decision on one board at `chances[action, column]`. A column of NaN stays free.

        The game must have no symmetries.
        """
        free, chances = np.isnan(chances[0]), np.nan_to_num(chances)
        regrets = self._regrets(decision.player, board)  # they are played as they are, and no longer change
        regrets[decision.edges, : chances.shape[1]] = packed(chances) if regrets.dtype == PACKED else chances
        self.game.lock(board, decision, free)

    def iterate(self, most: int = 1) -> None:
        """Run one iteration, or up to `most` where that many fit one short call of a kernel."""
        walker, gadget = self.walker, self._gadget
        if not gadget and (count := min(most, walker.iterations_a_call)) > 0:
            steps = np.array([_rates(self.iterations + step) for step in range(count)])
            walker.learn(Task(0, LEARN, self._regrets, self._sums), steps)
            self.iterations += count
            return
        rates = _rates(self.iterations, _ALPHA_WITH_LEAVES if self._limit else _ALPHA)
        ranges = walker.ranges.copy()
        if gadget:
            ranges[gadget.player] = gadget.entering
        # One answer serves both updates, though the second meets ranges that are one step further on. For as
        # many questions, that converges faster than updating at the same time or asking before each update.
        leaves = self._limit.ask(self._regrets, ranges, rates.share) if self._limit else None
        for player in (0, 1):
            places = self._limit.places[player] if self._limit else None
            task = Task(player, LEARN, self._regrets, self._sums, rates, leaves, places)
            values = walker.values(task, ranges[1 - player])
            if gadget and player == gadget.player:
                gadget.learn(values, rates)
        self.iterations += 1

    @property
    def ranges(self) -> list[Array]:
        """Each player's reach at the root, as one row: its range, or the part that enters by the gadget."""
        ranges = self.walker.ranges.copy()
        if self._gadget:
            ranges[self._gadget.player] = ranges[self._gadget.player] * self._gadget.chances
        return ranges

    def leaves(self) -> Array | None:
        """The mean of the model's answers, made to add up under the average strategy."""
        return self._limit.average(self.average, self.ranges) if self._limit else None

    def run(self, target: float, most: int, step: int = 1, measured: bool = True) -> Iterator[float | None]:
        """Iterate until the exploitability is at most `target` chips, or `most` times in all.

        At least every `step` iterations it yields the exploitability, or None, as measuring costs as much as
        iterating. If the result is to be `measured`, the last figure is in double precision. If not, it is
        measured only to see whether to stop.
        """
        check = _FIRST_CHECK if measured or target else most
        while self.iterations < most:
            self.iterate(min(step, check - self.iterations, most - self.iterations))
            last = self.iterations == most
            if (not measured) if last else self.iterations < check:
                yield None
                continue
            gap = self.exploitability(precise=last)
            if gap <= target and measured and not last:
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
        for board, (nodes, free) in game.locked.items():
            for decision, row in zip(
                game.rounds[board.depth].decisions, nodes["locked"].tolist(), strict=True
            ):
                if row:
                    locked = decision.edges, slice(None) if row == ALL_LOCKED else np.flatnonzero(~free[row])
                    self._sums(decision.player, board)[locked] = self._regrets(decision.player, board)[locked]
        return self._sums

    def profile(self) -> Profile:
        """The average strategy. It shares the solver's memory, so further iterations would change it."""
        average, sizes = self.average, [held.size for held in self.game.ranges]
        weights = [[pair[player][:, :, : sizes[player]] for player in (0, 1)] for pair in average.matrices]
        return Profile(self.game, weights, self.leaves(), self.walker.threads)

    def exploitability(self, precise: bool = False) -> float:
        """What a best response gains on the average strategy a hand, in chips, as the mean of both seats.

        It keeps to the locks, and takes the mean of the model's answers at the leaves.
        """
        walker = Walker(self.game, np.float64, self.walker.threads) if precise else self.walker
        average: Strategy = self.profile() if precise else self.average
        leaves = self._limit.average() if self._limit else None

        def both(mode: int) -> float:
            return sum(walker.value(player, mode, average, leaves) for player in (0, 1))

        total = both(FOLLOW) if self.game.total is None else self.game.total
        return max((both(RESPOND) - total) / 2, 0.0)
