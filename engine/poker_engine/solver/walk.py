"""One walk over a game for one player: the opponent's reach goes down, and the player's values come up."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from poker_engine.compiled.jit import DirectKernel
from poker_engine.rules.records import Array
from poker_engine.solver.boards import BOARDS_KEPT, CARD_ROWS, Board
from poker_engine.solver.game import Game
from poker_engine.solver.lanes import LANES, aligned_zeros
from poker_engine.solver.passes import (
    DOWN,
    ENDINGS,
    LEARN,
    RESPOND,
    UP,
    Betting,
    Rates,
    Rows,
    Visit,
    Weights,
    collect,
    learn,
    visit,
    weigh_leaves,
)
from poker_engine.solver.showdowns import Cards
from poker_engine.threads import run_split

#: `strategy(player, board, reach)` gives the player's weights in that board's round, `[edges, columns]`.
#: It may leave out the holdings that the board blocks, or that have no `reach` at an entry.
Strategy = Callable[[int, Board, Array], Array]

_WORTH_A_THREAD = 200_000  # nodes times holdings: about half a millisecond of work
_WORK_A_CALL = 10_000_000  # the same, in one call of a kernel, so that Ctrl-C is heard
_BOARDS_A_THREAD = 24  # at a time, as their values wait to be summed in order


class Task(NamedTuple):
    """What to walk for. In LEARN mode the strategy is the regrets, and `sums` and `rates` count."""

    player: int
    mode: int
    strategy: Strategy
    sums: Strategy | None = None
    rates: Rates = Rates()
    leaves: Array | None = None  #: with a depth limit, the chips at `[board, leaf, player, holding]`
    places: Array | None = None  #: where the player's columns are in `leaves`, if that is not by holding
    failed: Event | None = None  #: set once another thread of this walk has raised


class _OnBoard(NamedTuple):
    """What is the same in each of a player's visits to a board."""

    betting: Betting
    cards: Cards
    possible: Array  #: the player's own columns


@cache
def _direct(kernel: Any, *dtypes: Any) -> DirectKernel:
    """For C-ordered arrays of these types. Working out a `Visit`'s types takes as long as a short one."""
    return DirectKernel(kernel)


class Walker:
    """Walks one game. Its results are the same to the last bit at any number of threads."""

    def __init__(self, game: Game, dtype: type, threads: int = 1) -> None:
        self.game, self.dtype, self.threads = game, dtype, threads
        #: Each player's reach at the root, as one row.
        self.ranges: list[Array] = [held.weights[None].astype(dtype, copy=False) for held in game.ranges]
        none_free: Array = np.zeros((0, LANES), dtype)
        self._betting = [
            [
                Betting(each.nodes, none_free, ends._replace(payoffs=ends.payoffs.astype(dtype)))
                for ends in each.endings
            ]
            for each in game.rounds
        ]
        self._learning = [_direct(visit, dtype, game.storage(depth)) for depth in range(len(game.rounds))]
        self._twins = [game.ranges[1 - player].columns[game.ranges[player].places] for player in (0, 1)]
        self._on_board: list[dict[Board, _OnBoard]] = [{}, {}]
        self._spare_rows: list[list[list[Rows]]] = [[[], []] for _ in game.rounds]

    @cached_property
    def iterations_a_call(self) -> int:
        """How many `learn` may be given. It is 0 if the game has later rounds, or is worth more threads."""
        betting = self.game.rounds[0]
        work = betting.num_rows * max(held.width for held in self.game.ranges)
        if (
            betting.exits
            or betting.all_in_rows
            or self.game.limit
            or min(self.threads, work // _WORTH_A_THREAD) > 1
        ):
            return 0
        return min(_WORK_A_CALL // work, 1000)

    def _entering(self, task: Task, reach: Array | None) -> Array:
        return self.ranges[1 - task.player] if reach is None else reach.astype(self.dtype, copy=False)

    def values(self, task: Task, reach: Array | None = None) -> Array:
        """Each holding's value at the root, against the opponent's range or else the one row of `reach`."""
        values: Array = self.entry_values(task, self.game.root, self._entering(task, reach), self.threads)[0]
        return values

    def rows(self, task: Task, reach: Array | None = None) -> Rows:
        """As `values`, with the opponent's reach and the player's values at each row of the first round."""
        return self._walk(task, self.game.root, self._entering(task, reach), self.threads)

    def value(self, player: int, mode: int, strategy: Strategy, leaves: Array | None = None) -> float:
        """The chips that `player` wins a hand."""
        values = self.values(Task(player, mode, strategy, leaves=leaves))
        return float(values @ self.game.ranges[player].weights) / self.game.total_weight

    def learn(self, task: Task, rates: Array) -> None:
        """An iteration for each row of `rates`, a share and a keep, without taking Python's lock."""
        first, second = (
            self._visit_to(task._replace(player=player), self.game.root, self.ranges[1 - player])
            for player in (0, 1)
        )
        _direct(learn, self.dtype).call((first, second), rates)
        for on in (first, second):
            self._spare_rows[0][on.player].append(on.rows)

    def reach_at(
        self, player: int, strategy: Strategy, depth: int, rows: Array, at_root: Array
    ) -> list[Array]:
        """For each board of a round, the player's reach at some of its rows, as `[row, column]`.

        The strategy is a solver's regrets or sums.
        """
        task = Task(1 - player, LEARN, strategy)
        entering: list[Array] = [at_root.astype(self.dtype, copy=False)]
        for betting, boards in zip(self.game.rounds[: depth + 1], self.game.boards, strict=False):
            leaving, wanted = [], rows if boards[0].depth == depth else betting.exit_rows
            for board, reach in zip(boards, entering, strict=True):
                on = self._visit_to(task, board, reach)
                self._take_steps(on, board.depth, DOWN, 1)
                leaving.append(on.rows.reach.take(betting.reach_rows[player].take(wanted), axis=0))
                self._spare_rows[board.depth][1 - player].append(on.rows)
            entering = [reach for board, reach in zip(boards, leaving, strict=True) for _ in board.following]
        return leaving

    def _new_rows(self, depth: int, player: int) -> Rows:
        betting = self.game.rounds[depth]
        mine, theirs = self.game.ranges[player].width, self.game.ranges[1 - player].width
        return Rows(
            aligned_zeros((betting.num_entries + betting.num_edges[1 - player], theirs), self.dtype),
            aligned_zeros((betting.num_rows, mine), self.dtype),
            aligned_zeros((self.threads, CARD_ROWS + mine + theirs + 1, LANES), self.dtype),
        )

    def _first_visit(self, player: int, board: Board) -> _OnBoard:
        game, betting = self.game, self._betting[board.depth][player]
        if locks := game.locked.get(board):
            free: Array = np.zeros((len(locks.free), max(held.width for held in game.ranges)), self.dtype)
            for row, columns in zip(free, locks.free, strict=True):
                row[: len(columns)] = columns
            betting = Betting(locks.nodes, free, betting.endings)
        mine, theirs = game.ranges[player].on(board), game.ranges[1 - player].on(board)
        cards = Cards(mine.ranked, theirs.ranked, self._twins[player], theirs.possible)
        found = _OnBoard(betting, cards, mine.possible)
        if len(self._on_board[player]) < BOARDS_KEPT:
            self._on_board[player][board] = found
        return found

    def _visit_to(self, task: Task, board: Board, entering: Array) -> Visit:
        """Its `rows` may go back to `_spare_rows` afterwards."""
        player, mode, strategy, sums, rates = task[:5]
        try:
            rows = self._spare_rows[board.depth][player].pop()
        except IndexError:
            rows = self._new_rows(board.depth, player)
        betting, cards, possible = self._on_board[player].get(board) or self._first_visit(player, board)
        theirs = strategy(1 - player, board, entering)
        mine = (
            theirs if mode == RESPOND and board not in self.game.locked else strategy(player, board, possible)
        )
        weights = Weights(entering, theirs, sums(1 - player, board, entering) if sums else theirs, mine)
        return Visit(player, mode, rates, betting, cards, weights, rows)

    def _take_steps(self, on: Visit, depth: int, steps: int, parts: int) -> None:
        if on.mode == LEARN:  # a solver has made every array
            visit_part = self._learning[depth].call
        elif all(each.flags.carray and each.ndim == 2 for each in on.weights):
            visit_part = _direct(visit, self.dtype, *(each.dtype for each in on.weights)).call
        else:
            visit_part = visit
        if parts < 2:
            visit_part(on, steps, 0, 1)
            return

        def take(step: int, start: int, stop: int) -> None:
            for part in range(start, stop):
                visit_part(on, step, part, parts)

        for step in (DOWN, ENDINGS, UP):
            if steps & step:
                run_split(partial(take, step), parts, parts, pieces=1)

    def entry_values(
        self, task: Task, board: Board, entering: Array, threads: int, every_row: bool = False
    ) -> Array:
        """The values at the entries of one round on one board, or at `every_row`, given the reach there."""
        rows = self._walk(task, board, entering, threads)
        if every_row:
            return rows.values
        result: Array = rows.values[: len(entering)].copy()
        self._spare_rows[board.depth][task.player].append(rows)
        return result

    def _walk(self, task: Task, board: Board, entering: Array, threads: int) -> Rows:
        player, depth = task.player, board.depth
        betting, on = self.game.rounds[depth], self._visit_to(task, board, entering)
        reach, values, sweeps = on.rows
        parts = 1 if threads == 1 else min(threads, len(sweeps), values.size // _WORTH_A_THREAD)
        if betting.exits or betting.all_in_rows or len(betting.leaf_rows):
            self._take_steps(on, depth, DOWN | ENDINGS, parts)
            reach_rows = betting.reach_rows[1 - player]
            if betting.exits:
                leaving = reach.take(reach_rows.take(betting.exit_rows), axis=0)
                values[betting.exit_rows] = self.deal(task, board, leaving, threads)
            for payoffs, rows in betting.all_in_rows.items():
                values[rows] = reach[reach_rows[rows]] @ self.game.all_in_values(
                    player, payoffs[player], self.dtype
                )
            if task.leaves is not None and len(betting.leaf_rows):
                places = self.game.ranges[player].places if task.places is None else task.places
                weigh_leaves(betting.leaf_rows, task.leaves[board.number], player, places, values)
            self._take_steps(on, depth, UP, parts)
        else:
            self._take_steps(on, depth, DOWN | ENDINGS | UP, parts)
        return on.rows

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
