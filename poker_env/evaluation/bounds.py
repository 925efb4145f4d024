"""A best response that is fitted to samples wins too much on those samples, and too little on others.

*Bounds* are an array of what it wins: first on the samples that it was fitted to, and then on each of some
independent groups that were held out. The truth lies between the first and the mean of the rest.
"""

import numpy as np

from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board
from poker_engine.solver.game import Game
from poker_engine.solver.passes import FOLLOW, RESPOND
from poker_engine.solver.walk import Strategy, Task, Walker
from poker_env.running.intervals import t_975

_GROUPS = 8


def middle(bounds: Array) -> float:
    return float(bounds[0] + bounds[1:].mean()) / 2


def half_width(bounds: Array) -> float:
    """Of an interval that reaches past both bounds by the 95% sampling error."""
    high, lows = bounds[0], bounds[1:]
    return float(abs(high - lows.mean()) / 2 + t_975(len(lows) - 1) * lows.std(ddof=1) / len(lows) ** 0.5)


class ResponseWalker(Walker):
    """Finds a best response. With `keep`, it can then play that response against another strategy."""

    def __init__(self, game: Game, threads: int, keep: bool) -> None:
        super().__init__(game, np.float64, threads)
        self._keep = keep
        self._choices: dict[Board, list[Array]] = {}  # each holding's action, at each of its decisions

    def bounds(self, player: int, strategy: Strategy) -> Array:
        """In chips. Nothing was sampled here, so all are equal."""
        return np.full(1 + _GROUPS, self.value(player, RESPOND, strategy))

    def entry_values(
        self, task: Task, board: Board, entering: Array, threads: int, every_row: bool = False
    ) -> Array:
        if not (self._keep and task.mode == RESPOND):
            return super().entry_values(task, board, entering, threads, every_row)
        values = super().entry_values(task, board, entering, threads, every_row=True)
        betting = self.game.rounds[board.depth]
        self._choices[board] = [
            values[each.first_child : each.first_child + len(each.menu)].argmax(axis=0).astype(np.uint8)
            for each in betting.decisions
            if each.player == task.player
        ]
        return values if every_row else values[: betting.num_entries].copy()

    def replay(self, player: int, strategy: Strategy) -> float:
        """The chips that the response of `bounds` wins from another strategy."""

        def either(who: int, board: Board, reach: Array) -> Array:
            if who != player:
                return strategy(who, board, reach)
            betting, width = self.game.rounds[board.depth], self.game.ranges[player].width
            weights = np.zeros((betting.num_edges[player], width))
            decisions = (each for each in betting.decisions if each.player == player)
            for decision, choices in zip(decisions, self._choices[board], strict=True):
                weights[decision.edges][choices, np.arange(width)] = 1
            return weights

        return self.value(player, FOLLOW, either)
