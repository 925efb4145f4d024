"""One walk over a game for one player: the opponent's reach goes down, and the player's values come up."""

from collections.abc import Callable
from functools import cached_property, partial
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from poker_engine.rules.records import Array
from poker_engine.solver.boards import BOARDS_KEPT, CARD_ROWS, Board
from poker_engine.solver.game import Game
from poker_engine.solver.lanes import LANES, aligned_zeros
from poker_engine.solver.passes import DOWN, ENDINGS, FOLLOW, RESPOND, UP, collect, learn, visit
from poker_engine.threads import run_split

#: `strategy(player, board, reach)` gives the player's weights in that board's round, `[edges, columns]`.
#: It may leave out the holdings that the board blocks, or that have no `reach` at an entry.
Strategy = Callable[[int, Board, Array], Array]

_WORTH_A_THREAD = 200_000  # nodes times holdings: about half a millisecond of work
_WORK_A_CALL = 10_000_000  # the same, in one call of a kernel, so that Ctrl-C is heard
_BOARDS_A_THREAD = 24  # at a time, as their values wait to be summed in order


class Task(NamedTuple):
    """What to walk for. In LEARN mode the strategy is the regrets, and `sums` to `dither` count."""

    player: int
    mode: int
    strategy: Strategy
    sums: Strategy | None = None
    share: float = 0.0  #: of the opponent's present strategy, to add to its sums
    keep: float = 0.0  #: of the player's positive regrets
    dither: int = 0  #: for rounding packed floats
    leaves: Array | None = None  #: with a depth limit, the chips at `[board, leaf, player, holding]`
    failed: Event | None = None  #: set once another thread of this walk has raised


class Walker:
    """Walks one game. Its results are the same to the last bit at any number of threads."""

    def __init__(self, game: Game, dtype: type, threads: int = 1) -> None:
        self.game, self.dtype, self.threads = game, dtype, threads
        self._ranges: list[Array] = [held.weights[None].astype(dtype, copy=False) for held in game.ranges]
        self._endings: list[list[tuple[Any, ...]]] = [
            [
                (*each[:2], each.payoffs.astype(dtype, copy=False), each.num_showdown_blocks)
                for each in betting.endings
            ]
            for betting in game.rounds
        ]
        #: For each player's columns, the opponent's column with the same cards.
        self._twins = [game.ranges[1 - player].columns[game.ranges[player].places] for player in (0, 1)]
        self._known: list[dict[Board, tuple[Any, Any, Array]]] = [{}, {}]
        self._spare_rows: list[list[list[tuple[Array, Array, Array]]]] = [[[], []] for _ in game.rounds]

    @cached_property
    def iterations_a_call(self) -> int:
        """How many `learn` may be given. It is 0 if the game has later rounds, or is worth more threads."""
        betting = self.game.rounds[0]
        work = betting.num_rows * max(held.width for held in self.game.ranges)
        if betting.exits or betting.all_in_rows or min(self.threads, work // _WORTH_A_THREAD) > 1:
            return 0
        return min(_WORK_A_CALL // work, 1000)

    def values(self, task: Task, reach: Array | None = None) -> Array:
        """Each holding's value at the root, against `reach` or else the opponent's range."""
        entering = self._ranges[1 - task.player]
        if reach is not None:
            entering = reach.astype(self.dtype).reshape(entering.shape)
        values: Array = self.entry_values(task, self.game.root, entering, self.threads)[0]
        return values

    def value(self, player: int, mode: int, strategy: Strategy, leaves: Array | None = None) -> float:
        """The chips that `player` wins a hand."""
        values = self.values(Task(player, mode, strategy, leaves=leaves))
        return float(values @ self.game.ranges[player].weights) / self.game.total_weight

    def decision_values(self, task: Task) -> Array:
        """Each holding's value at each decision of the first round."""
        entering = self._ranges[1 - task.player]
        values = self.entry_values(task, self.game.root, entering, self.threads, every_row=True)
        at_decisions: Array = values[self.game.rounds[0].nodes["value_row"]]
        return at_decisions

    def learn(self, task: Task, rates: Array) -> None:
        """An iteration for each row of `rates`, a share and a keep, without taking Python's lock."""
        sides = [
            self._arguments(task._replace(player=player), self.game.root, self._ranges[1 - player])[1:]
            for player in (0, 1)
        ]
        learn(tuple(sides), rates)
        for spare, side in zip(self._spare_rows[0], sides, strict=True):
            spare.append(side[-1])

    def reach_at_exits(self, player: int, strategy: Strategy, depth: int) -> list[Array]:
        """For each board of a round, the player's reach as `[exit, column]`."""
        entering = [self._ranges[player]]
        for betting, boards in zip(self.game.rounds[: depth + 1], self.game.boards, strict=False):
            leaving = []
            for board, reach in zip(boards, entering, strict=True):
                arguments = self._arguments(Task(1 - player, FOLLOW, strategy), board, reach)
                visit(*arguments, DOWN, 0, 1)
                leaving.append(arguments[-1][0].take(betting.exit_reach_rows[player], axis=0))
                self._spare_rows[board.depth][1 - player].append(arguments[-1])
            entering = [reach for board, reach in zip(boards, leaving, strict=True) for _ in board.following]
        return leaving

    def _new_rows(self, depth: int, player: int) -> tuple[Array, Array, Array]:
        """Scratch space for one board's reach, values and sweeps. Each thread borrows its own."""
        betting = self.game.rounds[depth]
        mine, theirs = self.game.ranges[player].width, self.game.ranges[1 - player].width
        return (
            aligned_zeros((betting.num_entries + betting.num_edges[1 - player], theirs), self.dtype),
            aligned_zeros((betting.num_rows, mine), self.dtype),
            aligned_zeros((self.threads, CARD_ROWS + mine + theirs + 1, LANES), self.dtype),
        )

    def _fixed(self, player: int, board: Board) -> tuple[Any, Any, Array]:
        """The betting and the cards that `visit` takes, and the player's possible columns."""
        game, depth = self.game, board.depth
        mine, theirs = game.ranges[player].on(board), game.ranges[1 - player].on(board)
        fixed = (
            (game.locked.get(board, game.rounds[depth].nodes), self._endings[depth][player]),
            ((mine.ranked, theirs.ranked, self._twins[player]), theirs.possible),
            mine.possible,
        )
        if len(self._known[player]) < BOARDS_KEPT:
            self._known[player][board] = fixed
        return fixed

    def _arguments(self, task: Task, board: Board, entering: Array) -> tuple[Any, Any, Any, Any, Any]:
        """What `visit` takes. The last is scratch space, which may go back to `_spare_rows`."""
        player, mode, strategy, sums, share, keep, dither, _, _ = task
        try:
            rows = self._spare_rows[board.depth][player].pop()
        except IndexError:
            rows = self._new_rows(board.depth, player)
        betting, cards, possible = self._known[player].get(board) or self._fixed(player, board)
        theirs = strategy(1 - player, board, entering)
        mine = (
            theirs if mode == RESPOND and board not in self.game.locked else strategy(player, board, possible)
        )
        weights = entering, theirs, sums(1 - player, board, entering) if sums else theirs, mine
        return (player, mode, (share, keep, dither)), betting, cards, weights, rows

    def entry_values(
        self, task: Task, board: Board, entering: Array, threads: int, every_row: bool = False
    ) -> Array:
        """The values at the entries of one round on one board, or at `every_row`, given the reach there."""
        player, betting = task.player, self.game.rounds[board.depth]
        arguments = self._arguments(task, board, entering)
        rows: tuple[Array, Array, Array] = arguments[-1]
        reach, values, scratch = rows
        parts = 1 if threads == 1 else min(threads, len(scratch), values.size // _WORTH_A_THREAD)
        if betting.exits or betting.all_in_rows:
            _take_steps(arguments, DOWN | ENDINGS, parts)
            if betting.exits:
                leaving = reach.take(betting.exit_reach_rows[1 - player], axis=0)
                values[betting.exit_rows] = self.deal(task, board, leaving, threads)
            for row in betting.all_in_rows:
                state, _, reach_rows = betting.rows[row]
                matrix, theirs = self.game.all_in_values(state), reach[reach_rows[1 - player]]
                values[row] = -theirs @ matrix if player else matrix @ theirs
            _take_steps(arguments, UP, parts)
        elif parts > 1:
            _take_steps(arguments, DOWN | ENDINGS | UP, parts)
        else:
            visit(*arguments, DOWN | ENDINGS | UP, 0, 1)
        if task.leaves is not None and len(betting.leaf_rows):
            held = self.game.ranges[player]
            values[betting.leaf_rows, : held.size] *= task.leaves[board.number, :, player][:, held.places]
        if every_row:
            return values
        result: Array = values[: betting.num_entries].copy()
        self._spare_rows[board.depth][player].append(rows)
        return result

    def deal(self, task: Task, board: Board, reach: Array, threads: int) -> Array:
        """The values at a round's exits: the mean over the cards that can come."""
        game, player = self.game, task.player
        betting, held = game.rounds[board.depth + 1], game.ranges[player]
        total: Array = np.zeros((len(reach), held.width), self.dtype)
        ways = (
            1 if threads == 1 else min(threads, self._rows_after(board.depth) * held.width // _WORTH_A_THREAD)
        )
        step = _BOARDS_A_THREAD * ways if ways > 1 else 1
        for first in range(0, len(board.following), step):
            if task.failed and task.failed.is_set():
                break  # the values will not be used
            boards = board.following[first : first + step]
            found = self._visit_all(task, boards, reach, ways) if ways > 1 else None
            for number, later in enumerate(boards):
                values = found[number] if found else self.entry_values(task, later, reach, 1)
                collect(values, held.on(later).possible, held.moved(later.mirrors), total)
        total *= game.chance(len(board.cards), betting.board_size - len(board.cards))
        return total

    def _rows_after(self, depth: int) -> int:
        """About how many nodes follow one board of a round."""
        boards, rounds = self.game.boards, self.game.rounds
        rows = sum(len(boards[later]) * rounds[later].num_rows for later in range(depth + 1, len(boards)))
        return rows // len(boards[depth])

    def _visit_all(self, task: Task, boards: list[Board], reach: Array, threads: int) -> list[Array]:
        results, failed = [reach] * len(boards), Event()
        task = task._replace(failed=failed)

        def visit_some(start: int, stop: int) -> None:
            try:
                if not failed.is_set():
                    results[start:stop] = [
                        self.entry_values(task, each, reach, 1) for each in boards[start:stop]
                    ]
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
