"""One walk over a game for one player: the opponent's reach goes down, and the player's values come up."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board
from poker_engine.solver.game import Game
from poker_engine.solver.lanes import LANES, aligned_zeros
from poker_engine.solver.passes import RESPOND, ascend, collect, descend
from poker_engine.solver.showdowns import CARD_ROWS, settle
from poker_engine.threads import run_split

#: `strategy(player, board, reach)` gives the player's weights in that board's round, `[edges, columns]`.
#: It may leave out the holdings that have no `reach` at an entry.
Strategy = Callable[[int, Board, Array], Array]

_WORTH_A_THREAD = 200_000  # nodes times holdings: about half a millisecond of work
_BOARDS_A_THREAD = 24


class Learning(NamedTuple):
    """What a walk in LEARN mode needs beside the regrets, which are its strategy."""

    sums: Strategy
    share: float  #: of the opponent's present strategy, to add to its sums
    keep: float  #: of the player's positive regrets


class _Task(NamedTuple):
    player: int
    mode: int
    strategy: Strategy
    learning: Learning


class Walker:
    """Walks one game. Its results are the same to the last bit at any number of threads."""

    def __init__(self, game: Game, dtype: type, threads: int = 1) -> None:
        self.game, self.dtype, self.threads = game, dtype, threads
        self._endings = [
            [endings._replace(payoffs=endings.payoffs.astype(dtype)) for endings in betting.endings]
            for betting in game.rounds
        ]
        self._spare_rows: list[list[list[tuple[Array, Array]]]] = [[[], []] for _ in game.rounds]
        self._spare_work: list[Array] = []

    def values(
        self,
        player: int,
        mode: int,
        strategy: Strategy,
        learning: Learning | None = None,
        reach: Array | None = None,
    ) -> Array:
        """Each holding's value at the root, against `reach` or else the opponent's range."""
        task = _Task(player, mode, strategy, learning or Learning(strategy, 0.0, 0.0))
        reach = self.game.ranges[1 - player].weights if reach is None else reach
        values: Array = self._visit(task, self.game.root, reach, self.threads)[0]
        return values

    def value(self, player: int, mode: int, strategy: Strategy) -> float:
        """The chips that `player` wins a hand."""
        return (
            float(self.values(player, mode, strategy) @ self.game.ranges[player].weights)
            / self.game.total_weight
        )

    def decision_values(self, player: int, mode: int, strategy: Strategy) -> Array:
        """Each holding's value at each decision of the first round."""
        self.values(player, mode, strategy)
        _, values = self._spare_rows[0][player][-1]
        at_decisions: Array = values[self.game.rounds[0].nodes["value_row"]]
        return at_decisions

    def _rows(self, depth: int, player: int) -> tuple[Array, Array]:
        """Room for one board's reach and values. Each thread takes its own, and hands it back."""
        try:
            return self._spare_rows[depth][player].pop()
        except IndexError:
            betting, mine, theirs = (
                self.game.rounds[depth],
                self.game.ranges[player],
                self.game.ranges[1 - player],
            )
            reach = aligned_zeros(
                (betting.num_entries + betting.num_edges[1 - player], theirs.width), self.dtype
            )
            return reach, aligned_zeros((betting.num_rows, mine.width), self.dtype)

    def _work(self) -> Array:
        try:
            return self._spare_work.pop()
        except IndexError:
            return aligned_zeros(
                (CARD_ROWS + sum(each.width for each in self.game.ranges) + 1, LANES), self.dtype
            )

    def _visit(self, task: _Task, board: Board, entering: Array, threads: int) -> Array:
        """The values at the entries of one round on one board, given the opponent's reach there."""
        player, mode, strategy, (sums, share, keep) = task
        other, depth = 1 - player, board.depth
        betting, endings = self.game.rounds[depth], self._endings[depth][player]
        rows = reach, values = self._rows(depth, player)
        entries = np.multiply(entering, board.possible[other], out=reach[: betting.num_entries])
        theirs = strategy(other, board, entries)
        their_sums = sums(other, board, entries) if share else theirs
        mine = theirs if mode == RESPOND else strategy(player, board, board.possible[player])

        def go_down(start: int, stop: int) -> None:
            descend(betting.nodes, other, (theirs, reach, their_sums), share, start * LANES, stop * LANES)

        def finish(start: int, stop: int) -> None:
            work = self._work()
            settle(endings, board.rankings[player], reach, values, work, start, stop)
            self._spare_work.append(work)

        def go_up(start: int, stop: int) -> None:
            ascend(betting.nodes, player, (mine, values), mode, keep, start * LANES, stop * LANES)

        ways = min(threads, values.size // _WORTH_A_THREAD)
        _share_out(go_down, reach.shape[1] // LANES, ways)
        _share_out(finish, len(endings.value_rows), ways)
        if len(betting.exit_rows):
            values[betting.exit_rows] = self._deal(
                task, board, reach[betting.exit_reach_rows[other]], threads
            )
        _share_out(go_up, values.shape[1] // LANES, ways)
        result = values[: betting.num_entries].copy()
        self._spare_rows[depth][player].append(rows)
        return result

    def _deal(self, task: _Task, board: Board, reach: Array, threads: int) -> Array:
        """The values at a round's exits: the mean over the cards that can come."""
        game, player = self.game, task.player
        if game.ends_before_the_flop:
            pairs = zip(reach, game.all_ins, strict=True)
            return np.array([-row @ matrix if player else matrix @ row for row, matrix in pairs])
        betting = game.rounds[board.depth + 1]
        total: Array = np.zeros((len(reach), game.ranges[player].width), self.dtype)
        ways = min(threads, len(board.following) * betting.num_rows * total.shape[1] // _WORTH_A_THREAD)
        step = _BOARDS_A_THREAD * ways if ways > 1 else 1
        for first in range(0, len(board.following), step):
            boards = board.following[first : first + step]
            for later, values in zip(boards, self._visit_all(task, boards, reach, ways), strict=True):
                collect(values, later.possible[player], later.images[player], total)
        total *= game.cards.chance(len(board.cards), betting.board_size - len(board.cards))
        return total

    def _visit_all(self, task: _Task, boards: list[Board], reach: Array, threads: int) -> list[Array]:
        results = [reach] * len(boards)

        def visit(start: int, stop: int) -> None:
            for i in range(start, stop):
                results[i] = self._visit(task, boards[i], reach, 1)

        if threads > 1:
            run_split(visit, len(boards), threads, pieces=len(boards))
        else:
            visit(0, len(boards))
        return results


def _share_out(work: Callable[[int, int], None], count: int, threads: int) -> None:
    if threads > 1:
        run_split(work, count, threads, pieces=1)
    else:
        work(0, count)
