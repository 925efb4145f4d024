"""Discounted counterfactual regret minimisation (Brown and Sandholm, 2019), with alternating updates."""

from collections.abc import Iterator

import numpy as np

from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board
from poker_engine.solver.game import Game
from poker_engine.solver.lanes import aligned_zeros
from poker_engine.solver.passes import FOLLOW, LEARN, RESPOND
from poker_engine.solver.walk import Task, Walker

_ALPHA, _GAMMA = 1.5, 3  # the paper's names; its beta is 0, which halves a negative regret
_FIRST_CHECK = 16


class _Weights:
    """A matrix for each player and board, in the form of a `Strategy`."""

    def __init__(self, game: Game) -> None:
        self.matrices = [
            [
                list(aligned_zeros((len(boards), betting.num_edges[player], held.width), np.float32))
                for betting, boards in zip(game.rounds, game.boards, strict=False)
            ]
            for player, held in enumerate(game.ranges)
        ]

    def __call__(self, player: int, board: Board, reach: Array | None = None) -> Array:
        matrix: Array = self.matrices[player][board.depth][board.number]
        return matrix


class Solver:
    """Approaches an equilibrium of a game. What it has found is the average of its iterations."""

    def __init__(self, game: Game, threads: int = 1) -> None:
        self.game, self.iterations = game, 0
        self.walker = Walker(game, np.float32, threads)
        self._regrets, self._sums = _Weights(game), _Weights(game)

    def update(self, player: int, reach: Array | None = None) -> Array:
        """Half an iteration, against `reach` or else the other's range. Returns the values at the root."""
        grown = self.iterations**_ALPHA
        share, keep = float(self.iterations + 1) ** _GAMMA, grown / (grown + 1)
        values = self.walker.values(Task(player, LEARN, self._regrets, self._sums, share, keep), reach)
        self.iterations += player
        return values

    def iterate(self) -> None:
        self.update(0)
        self.update(1)

    def run(self, target: float, most: int) -> Iterator[float | None]:
        """Iterate until the exploitability is at most `target` chips, or `most` times in all.

        After each iteration it yields the exploitability, or None: measuring costs as much as iterating.
        """
        check = _FIRST_CHECK
        while self.iterations < most:
            self.iterate()
            if self.iterations < min(check, most):
                yield None
                continue
            gap = self.exploitability()
            yield gap
            if gap <= target:
                return
            # The gap shrinks no faster than about the square of the iterations.
            growth = min((gap / target) ** 0.5, 2) if target else 2
            check = max(int(check * growth), check + 2 + check // 16)

    @property
    def average(self) -> _Weights:
        """The average strategy, as weights."""
        # Boards stand for their mirror images only if the first round's play is symmetric to the last bit.
        if len((root := self.game.root).symmetries) > 1:
            for player, held in enumerate(self.game.ranges):
                sums = self._sums(player, root)
                sums[:] = sums[:, held.moved(root.symmetries).min(axis=0)]
        return self._sums

    def exploitability(self) -> float:
        """What a best response to the average strategy wins a hand, in chips, as the mean of both seats."""
        average = self.average
        return max(sum(self.walker.value(player, RESPOND, average) for player in (0, 1)) / 2, 0.0)

    def value(self) -> float:
        """The chips that player 0 wins a hand when both play the average strategy."""
        return self.walker.value(0, FOLLOW, self.average)

    def weights_by_board(self) -> list[list[Array]]:
        """The average strategy of a game of one or two rounds, as `[round][player][board, action, holding]`.

        Every board has its own, in the order of the cards.
        """
        average, game = self.average, self.game
        later = [[card] for card in game.deck.cards if card not in game.root.cards]
        rounds = []
        for depth in range(len(game.boards)):
            images = [game.root.find(cards) for cards in (later if depth else [[]])]
            rounds.append(
                [
                    np.array(
                        [
                            average(player, board)[:, np.argsort(held.moved((order,))[0])[: held.size]]
                            for board, order in images
                        ]
                    )
                    for player, held in enumerate(game.ranges)
                ]
            )
        return rounds
