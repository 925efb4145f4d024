"""One walk over a game for one player: the opponent's reach goes down, and the player's values come up."""

from collections.abc import Callable
from functools import partial
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from poker_engine.rules.records import Array
from poker_engine.solver.boards import CARD_ROWS, Board
from poker_engine.solver.game import Game
from poker_engine.solver.lanes import LANES, aligned_zeros
from poker_engine.solver.passes import DOWN, ENDINGS, RESPOND, UP, collect, visit
from poker_engine.threads import run_split

#: `strategy(player, board, reach)` gives the player's weights in that board's round, `[edges, columns]`.
#: It may leave out the holdings that the board blocks, or that have no `reach` at an entry.
Strategy = Callable[[int, Board, Array], Array]

_WORTH_A_THREAD = 200_000  # nodes times holdings: about half a millisecond of work
_BOARDS_A_THREAD = 24  # at a time, as their values wait to be summed in order


class Task(NamedTuple):
    """What to walk for. In LEARN mode the strategy is the regrets, and `sums` to `keep` count."""

    player: int
    mode: int
    strategy: Strategy
    sums: Strategy | None = None
    share: float = 0.0  #: of the opponent's present strategy, to add to its sums
    keep: float = 0.0  #: of the player's positive regrets
    failed: Event | None = None  #: set once another thread of this walk has raised


class Walker:
    """Walks one game. Its results are the same to the last bit at any number of threads."""

    def __init__(self, game: Game, dtype: type, threads: int = 1) -> None:
        self.game, self.dtype, self.threads = game, dtype, threads
        self._betting = [
            [
                (betting.nodes, tuple(endings._replace(payoffs=endings.payoffs.astype(dtype))))
                for endings in betting.endings
            ]
            for betting in game.rounds
        ]
        self._ranges: list[Array] = [held.weights[None].astype(dtype) for held in game.ranges]
        #: For each player's columns, the opponent's column with the same cards.
        self._twins = [game.ranges[1 - player].columns[game.ranges[player].places] for player in (0, 1)]
        self._spare_rows: list[list[list[tuple[Array, Array, Array]]]] = [[[], []] for _ in game.rounds]

    def values(self, task: Task, reach: Array | None = None) -> Array:
        """Each holding's value at the root, against `reach` or else the opponent's range."""
        entering = self._ranges[1 - task.player]
        if reach is not None:
            entering = reach.astype(self.dtype).reshape(entering.shape)
        values: Array = self.entry_values(task, self.game.root, entering, self.threads)[0]
        return values

    def value(self, player: int, mode: int, strategy: Strategy) -> float:
        """The chips that `player` wins a hand."""
        values = self.values(Task(player, mode, strategy))
        return float(values @ self.game.ranges[player].weights) / self.game.total_weight

    def decision_values(self, task: Task) -> Array:
        """Each holding's value at each decision of the first round."""
        self.values(task)
        _, values, _ = self._spare_rows[0][task.player][-1]
        at_decisions: Array = values[self.game.rounds[0].nodes["value_row"]]
        return at_decisions

    def _new_rows(self, depth: int, player: int) -> tuple[Array, Array, Array]:
        """Scratch space for one board's reach, values and sweeps. Each thread borrows its own."""
        betting = self.game.rounds[depth]
        mine, theirs = self.game.ranges[player].width, self.game.ranges[1 - player].width
        return (
            aligned_zeros((betting.num_entries + betting.num_edges[1 - player], theirs), self.dtype),
            aligned_zeros((betting.num_rows, mine), self.dtype),
            aligned_zeros((self.threads, CARD_ROWS + mine + theirs + 1, LANES), self.dtype),
        )

    def entry_values(self, task: Task, board: Board, entering: Array, threads: int) -> Array:
        """The values at the entries of one round on one board, given the opponent's reach there."""
        player, mode, strategy, sums, share, keep, _ = task
        other, depth = 1 - player, board.depth
        betting, spare = self.game.rounds[depth], self._spare_rows[depth][player]
        try:
            rows = spare.pop()
        except IndexError:
            rows = self._new_rows(depth, player)
        my_cards, their_cards = self.game.ranges[player].on(board), self.game.ranges[other].on(board)
        theirs = strategy(other, board, entering)
        mine = theirs if mode == RESPOND else strategy(player, board, my_cards.possible)
        arguments = (
            (player, mode, share, keep),
            self._betting[depth][player],
            ((my_cards.ranked, their_cards.ranked, self._twins[player]), their_cards.possible),
            (entering, theirs, sums(other, board, entering) if sums else theirs, mine),
            rows,
        )
        reach, values, _ = rows
        parts = min(threads, values.size // _WORTH_A_THREAD)
        if betting.exits:
            _take_steps(arguments, DOWN | ENDINGS, parts)
            leaving = reach.take(betting.exit_reach_rows[other], axis=0)
            values[betting.exit_rows] = self.deal(task, board, leaving, threads)
            _take_steps(arguments, UP, parts)
        else:
            _take_steps(arguments, DOWN | ENDINGS | UP, parts)
        result = values[: betting.num_entries].copy()
        spare.append(rows)
        return result

    def deal(self, task: Task, board: Board, reach: Array, threads: int) -> Array:
        """The values at a round's exits: the mean over the cards that can come."""
        game, player = self.game, task.player
        if game.ends_before_the_flop:
            pairs = zip(reach, game.all_ins, strict=True)
            return np.array([-row @ matrix if player else matrix @ row for row, matrix in pairs])
        betting, held = game.rounds[board.depth + 1], game.ranges[player]
        total: Array = np.zeros((len(reach), held.width), self.dtype)
        ways = min(threads, len(board.following) * betting.num_rows * total.shape[1] // _WORTH_A_THREAD)
        step = _BOARDS_A_THREAD * ways if ways > 1 else 1
        for first in range(0, len(board.following), step):
            if task.failed and task.failed.is_set():
                break  # the values will not be used
            boards = board.following[first : first + step]
            for later, values in zip(boards, self._visit_all(task, boards, reach, ways), strict=True):
                collect(values, held.on(later).possible, held.moved(later.mirrors), total)
        total *= game.chance(len(board.cards), betting.board_size - len(board.cards))
        return total

    def _visit_all(self, task: Task, boards: list[Board], reach: Array, threads: int) -> list[Array]:
        if threads < 2:
            return [self.entry_values(task, board, reach, 1) for board in boards]
        results, failed = [reach] * len(boards), Event()
        task = task._replace(failed=failed)

        def visit_some(start: int, stop: int) -> None:
            try:
                if not failed.is_set():
                    results[start:stop] = self._visit_all(task, boards[start:stop], reach, 1)
            except BaseException:  # only one thread hears Ctrl-C, and it must not wait for the other boards
                failed.set()
                raise

        run_split(visit_some, len(boards), threads, pieces=len(boards))
        return results


def _take_steps(arguments: tuple[Any, Any, Any, Any, Any], steps: int, parts: int) -> None:
    if parts < 2:
        visit(*arguments, steps, 0, 1)
        return

    def take(step: int, start: int, stop: int) -> None:
        for part in range(start, stop):
            visit(*arguments, step, part, parts)

    for step in (DOWN, ENDINGS, UP):
        if steps & step:
            run_split(partial(take, step), parts, parts, pieces=1)
