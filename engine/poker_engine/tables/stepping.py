"""A whole step in compiled code: of a batch, on the CPU or a GPU, and of the AEC env's one table."""

import functools
from collections.abc import Sequence
from typing import Any

from poker_engine.compiled.bits import f32, first, has, i64, u64
from poker_engine.compiled.intrinsics import each, prefetch, scratch_array
from poker_engine.compiled.jit import DirectKernel, kernel, quick_kernel, rule
from poker_engine.observations.flat import write_flat
from poker_engine.observations.observers import Observer, arrays_of
from poker_engine.rules.betting import act, close_betting
from poker_engine.rules.menu import open_menu, write_mask
from poker_engine.rules.records import (
    CONTINUES,
    EPISODE_OVER,
    PLAYING,
    TRUNCATED,
    Array,
    Settings,
    Table,
    settings_in,
    table_at,
)
from poker_engine.rules.settling import settle_all
from poker_engine.rules.table import action_at, close_hand, next_hand, play_index
from poker_engine.tables.tables import Tables
from poker_engine.threads import run_split

#: The rows of a batch's array of flags.
DONE, HAND_DONE, IS_TRUNCATED, MASKED, NUM_FLAGS = range(5)
#: What a step of one table returns: the next player, with these bits above it.
PLAYER, WAS_MASKED, HAND_ENDED = 15, 16, 32


#: How many tables take each stage of a step together. Their records fit the first-level cache.
GROUP = 64
_FRONT_BYTES = 320  # of a row: all that a heads-up step reads
_TABLES_A_THREAD = 4096  # below this, waking a thread costs more than it saves
group_list = scratch_array("i8", GROUP + 1)


@rule
def _clear(array: Array) -> None:
    for i in range(array.size):
        array.flat[i] = 0


def status_flags(status: Any) -> tuple[Any, Any, Any]:
    """DONE, HAND_DONE and IS_TRUNCATED, from the highest status of the hands that a step settled."""
    return status >= EPISODE_OVER, status != PLAYING, status == TRUNCATED


_status_flags = rule(status_flags)


@rule
def _pay_out(table: Table, settings: Settings, rewards: Any, flags: Any, all_in_ev: bool | None) -> None:
    """Settle until somebody has a decision. `rewards` must be zeros."""
    status = settle_all(table, settings, rewards, False, all_in_ev)
    flags[DONE], flags[HAND_DONE], flags[IS_TRUNCATED] = _status_flags(status)
    for seat in each(first(len(rewards))):
        rewards[seat] /= f32(settings.big_blind)


@rule
def step_table(table: Table, settings: Settings, action: int, rewards: Any, flags: Any) -> None:
    """A GPU thread's step: play an action, and then settle until somebody has a decision."""
    flags[MASKED] = table.status == PLAYING and play_index(table, settings, action)
    for seat in each(first(len(rewards))):
        rewards[seat] = 0
    _pay_out(table, settings, rewards, flags, None)


@rule
def _append(rows: Array, count: int, row: int, wanted: bool) -> int:
    """Add a row to a list if it is wanted, with no branch. Returns the list's new length."""
    rows[u64(count)] = row
    return count + wanted


@rule
def play_together(tables: Array, settings: Settings, rows: Array, indices: Array, over: Array) -> int:
    """`play_index` at up to GROUP tables. Fills `over` with those whose hands ended, and returns how many.

    Whether a street or a hand ends is a coin flip, and a CPU that guesses wrong throws its work away. So the
    tables take each stage together, and are sorted into lists between the stages.
    """
    closing, going_on, num_closing, num_going_on, num_over = group_list(), group_list(), 0, 0, 0
    for i in range(len(rows)):
        row = rows[i]
        table = table_at(tables, row)
        if table.status != PLAYING:  # a step that was interrupted can have left a finished hand
            num_over = _append(over, num_over, row, table.unsettled)
            continue
        kind, raise_to = action_at(table, settings, indices[i])
        goes_on = act(table.hand, kind, raise_to)
        num_going_on = _append(going_on, num_going_on, row, goes_on)
        num_closing = _append(closing, num_closing, row, not goes_on)
    first_over = num_over
    for row in closing[:num_closing]:
        hand = table_at(tables, row).hand
        close_betting(hand)
        num_going_on = _append(going_on, num_going_on, row, hand.outcome == CONTINUES)
        num_over = _append(over, num_over, row, hand.outcome != CONTINUES)
    for row in going_on[:num_going_on]:
        table_at(tables, row).menu = open_menu(table_at(tables, row).hand, settings)
    for row in over[first_over:num_over]:
        close_hand(table_at(tables, row), settings)
    return num_over


@functools.cache
def _step_kernel(writer: Any) -> Any:
    """The kernel of a batch's step, around an observer's writer."""

    def step_tables(
        tables: Array,
        options: Array,
        actions: Array,
        outputs: Any,
        all_in_ev: bool | None,
        start: int,
        stop: int,
    ) -> bool:
        (observations, masks, seats, rewards, flags), settings = outputs, settings_in(options)
        group, over, any_masked = group_list(), group_list(), False
        for at in range(start, stop, GROUP):
            low, high = u64(at), u64(min(at + GROUP, stop))
            for row in range(low, high):
                group[row - low] = row
                flags[MASKED, row] = masked = has(table_at(tables, row).menu, actions[row]) == 0
                any_masked |= masked
            _clear(rewards[low:high])
            for flag in range(MASKED):
                _clear(flags[flag][low:high])
            for row in over[: play_together(tables, settings, group[: high - low], actions[low:high], over)]:
                _pay_out(table_at(tables, row), settings, rewards[u64(row)], flags[:, u64(row)], all_in_ev)
            for row in range(low, high):
                prefetch(tables, row + u64(GROUP), 0, _FRONT_BYTES)
                table = table_at(tables, row)
                seats[row] = seat = i64(table.hand.to_act)
                write_mask(table, seat, masks[row])
                writer(table, settings, seat, observations, row)
        return any_masked

    return kernel(step_tables)


class Stepper:
    """Steps all of some tables, and writes `outputs`: observations, masks, seats, rewards and flags."""

    def __init__(
        self, tables: Tables, observer: Observer, outputs: Sequence[Any], all_in_ev: bool | None
    ) -> None:
        self._tables, self._all_in_ev = tables, all_in_ev
        self._kernel = DirectKernel(_step_kernel(observer.writer))
        self._outputs = arrays_of(outputs[0]), *outputs[1:]

    def step(self, indices: Array, threads: int) -> bool:
        """Play what `as_indices` returned. Returns whether any action was masked."""
        tables, step, outputs, all_in_ev = self._tables, self._kernel.call, self._outputs, self._all_in_ev
        with tables.lock:
            tables.make_room()
            work = functools.partial(step, tables.data, tables.settings, indices, outputs, all_in_ev)
            if threads == 1 or len(indices) < 2 * _TABLES_A_THREAD:
                return bool(work(0, len(indices)))
            return any(run_split(work, len(indices), threads, _TABLES_A_THREAD))


# At one decision a call, the call is most of the cost. So the rest keep the GIL, and take few arguments.


@rule
def _next_player(table: Table) -> int:
    player: int = i64(table.player[table.hand.to_act]) if table.status == PLAYING else HAND_ENDED
    return player


@quick_kernel
def next_player(tables: Array) -> int:
    return _next_player(table_at(tables, 0))


@quick_kernel
def start_one(tables: Array, settings: Array) -> int:
    table = table_at(tables, 0)
    table.status = EPISODE_OVER
    next_hand(table, settings_in(settings))
    return _next_player(table)


@quick_kernel
def step_one(tables: Array, settings: Array, index: int) -> int:
    table = table_at(tables, 0)
    masked = table.status == PLAYING and play_index(table, settings_in(settings), index)
    return _next_player(table) | masked * WAS_MASKED


@quick_kernel
def settle_one(tables: Array, settings: Array, chips: Array, all_in_ev: bool | None) -> int:
    return settle_all(table_at(tables, 0), settings_in(settings), chips[0], True, all_in_ev)


@quick_kernel
def observe_one(tables: Array, settings: Array, seat: int, observation: Array, mask: Array) -> None:
    write_flat(table_at(tables, 0), settings_in(settings), seat, observation)
    write_mask(table_at(tables, 0), seat, mask)
