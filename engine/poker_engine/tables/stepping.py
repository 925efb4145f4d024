"""A whole step in compiled code: of a batch, on the CPU or a GPU, and of the AEC env's one table."""

import functools
from typing import Any

import numpy as np

from poker_engine.compiled.bits import clear, f32, first, i64, u64
from poker_engine.compiled.intrinsics import each, prefetch
from poker_engine.compiled.jit import DirectKernel, kernel, quick_kernel, routine, rule
from poker_engine.compiled.known import Known, fixing
from poker_engine.observations.flat import write_flat
from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.observers import Observer, arrays_of
from poker_engine.rules.games import write_standings
from poker_engine.rules.menu import write_mask
from poker_engine.rules.records import (
    EPISODE_OVER,
    PLAYING,
    SEAT_BYTES,
    SLOT_BYTES,
    TABLE,
    TALLY_BYTES,
    TRUNCATED,
    Array,
    Settings,
    Table,
    settings_in,
    table_at,
)
from poker_engine.rules.stages import GROUP, play_together
from poker_engine.rules.table import next_hand, play_index, settle_all
from poker_engine.tables.options import TableOptions
from poker_engine.tables.settings import settings_of, shape_of
from poker_engine.threads import run_split

#: The rows of a batch's array of flags.
DONE, HAND_DONE, IS_TRUNCATED, MASKED, NUM_FLAGS = range(5)
#: Where the observation's arrays start, in `output_fields`.
OBSERVATION = 6
#: What a step of one table returns: the next player, with these bits above it.
PLAYER, WAS_MASKED, HAND_ENDED = 15, 16, 32


_TABLE_BYTES = TABLE.itemsize
_WORTH_FIXING = 512  # tables; in a smaller batch, a kernel for its shape would not repay its compile
_TABLES_A_THREAD = 4096  # below this, waking a thread costs more than it saves


def status_flags(status: Any) -> tuple[Any, Any, Any]:
    """DONE, HAND_DONE and IS_TRUNCATED, from the highest status of the hands that a step settled."""
    return status >= EPISODE_OVER, status != PLAYING, status == TRUNCATED


_status_flags = rule(status_flags)


@rule
def _pay_out(table: Table, settings: Settings, rewards: Any, flags: Any, all_in_ev: bool | None) -> None:
    """Settle until somebody has a decision. `rewards` must be zeros."""
    status = settle_all(table, settings, rewards, False, all_in_ev)
    flags[DONE], flags[HAND_DONE], flags[IS_TRUNCATED] = _status_flags(status)
    for seat in each(first(settings.num_players)):
        rewards[seat] /= f32(settings.reward_unit)


@rule
def step_table(table: Table, settings: Settings, action: int, rewards: Any, flags: Any) -> None:
    """A GPU thread's step: play an action, and then settle until somebody has a decision."""
    flags[MASKED] = table.status == PLAYING and play_index(table, settings, action)
    for seat in each(first(settings.num_players)):
        rewards[seat] = 0
    _pay_out(table, settings, rewards, flags, None)


@routine
def _pay_out_at(
    tables: Array, settings: Settings, rows: int, rewards: Array, flags: Array, all_in_ev: bool | None
) -> None:
    for row in each(rows):
        _pay_out(table_at(tables, row), settings, rewards[u64(row)], flags[:, u64(row)], all_in_ev)


def output_fields(options: TableOptions, observer: Observer, count: int) -> list[tuple[tuple[int, ...], Any]]:
    """The shape and type of each array that a step writes."""
    standings = (count, options.num_players if options.episode == "game" else 0)
    return [
        ((count, options.num_actions), np.int8),  # the masks
        ((count,), np.int64),  # the seats to act
        ((count, options.num_players), np.float32),  # the rewards
        ((NUM_FLAGS, count), np.bool_),
        (standings, np.int64),  # the stacks
        (standings, np.int8),  # the places
        *(((count, *field.shape), field.dtype) for field in arrays_of(observer.fields(options.layout))),
    ]


@functools.cache
def _step_kernel(writer: Any, shape: Known) -> Any:
    """The kernel of a batch's step, around an observer's writer."""
    fix_shape = fixing(shape)

    @routine
    def show_turns(tables: Array, settings: Settings, start: int, stop: int, outputs: Any) -> None:
        (masks, seats, _, flags, stacks, places), observations = outputs[:OBSERVATION], outputs[OBSERVATION:]
        history_at = _TABLE_BYTES + SEAT_BYTES * settings.num_players
        slots = i64(table_at(tables, start).hand.last_slot) + 1
        places_at = history_at + SLOT_BYTES * slots + TALLY_BYTES * settings.num_players
        for row in range(u64(start), u64(stop)):
            prefetch(tables, i64(row) + GROUP, 0, history_at + 8 * SLOT_BYTES)
            if settings.game:
                prefetch(tables, i64(row) + GROUP, places_at, places_at + 1)
            table = table_at(tables, row)
            seats[row] = seat = i64(table.hand.to_act) & 15
            write_mask(table, settings, seat, masks[row])
            writer(table, settings, seat, observations, row)
            if settings.game:
                write_standings(table, settings, flags[DONE, row], stacks[row], places[row])

    def step_tables(
        tables: Array,
        options: Array,
        actions: Array,
        outputs: Any,
        all_in_ev: bool | None,
        start: int,
        stop: int,
    ) -> bool:
        fix_shape()
        (rewards, flags), settings, any_masked = outputs[2:4], settings_in(options), False
        clear(rewards[start:stop])
        for flag in range(NUM_FLAGS):
            clear(flags[flag][start:stop])
        for low in range(start, stop, GROUP):
            high = min(low + GROUP, stop)
            going_on, masked = play_together(tables[low:high], settings, actions[low:high])
            over = first(high - low) ^ going_on
            _pay_out_at(tables[low:high], settings, over, rewards[low:high], flags[:, low:high], all_in_ev)
            for row in each(masked):
                flags[MASKED, low + row] = any_masked = True
            show_turns(tables, settings, low, high, outputs)
        return any_masked

    return kernel(step_tables)


def fixed_shape(count: int, layout: ObservationLayout, settings: Array, observer: Observer) -> Known:
    """What a kernel for a batch may take as constants: nothing, if the batch is small."""
    return (*shape_of(settings), ("width", observer.width(layout))) if count >= _WORTH_FIXING else ()


class Stepper:
    """Steps `count` tables, and writes the arrays of `output_fields`."""

    def __init__(self, count: int, options: TableOptions, observer: Observer, all_in_ev: bool | None) -> None:
        self._settings, self._all_in_ev = settings_of(options, rewards=True), all_in_ev
        shape = fixed_shape(count, options.layout, self._settings, observer)
        self._kernel = DirectKernel(_step_kernel(observer.writer(options.layout), shape))

    def step(self, data: Array, indices: Array, outputs: tuple[Array, ...], threads: int) -> bool:
        """Play what `as_indices` returned at the rows of `data`. Returns whether any action was masked."""
        step, count = self._kernel.call, len(indices)
        arguments = data, self._settings, indices, outputs, self._all_in_ev
        if threads == 1 or count < 2 * _TABLES_A_THREAD:
            return bool(step(*arguments, 0, count))
        return any(run_split(functools.partial(step, *arguments), count, threads, _TABLES_A_THREAD))


# At one decision a call, the call is most of the cost. So the rest keep the GIL, and take few arguments.


@rule
def _next_player(table: Table) -> int:
    player: int = i64(table.player[table.hand.to_act]) if table.status == PLAYING else HAND_ENDED
    return player


@quick_kernel
def next_player(tables: Array) -> int:
    return _next_player(table_at(tables, 0))


@DirectKernel
def start_one(tables: Array, settings: Array) -> int:
    table = table_at(tables, 0)
    table.status = EPISODE_OVER
    next_hand(table, settings_in(settings))
    return _next_player(table)


@DirectKernel
def step_one(tables: Array, settings: Array, index: int) -> int:
    table = table_at(tables, 0)
    masked = table.status == PLAYING and play_index(table, settings_in(settings), index)
    return _next_player(table) | masked * WAS_MASKED


@quick_kernel
def settle_one(tables: Array, settings: Array, chips: Array, all_in_ev: bool | None) -> int:
    return settle_all(table_at(tables, 0), settings_in(settings), chips[0], True, all_in_ev)


@DirectKernel
def observe_one(tables: Array, settings: Array, seat: int, observation: Array, mask: Array) -> None:
    write_flat(table_at(tables, 0), settings_in(settings), seat, observation)
    write_mask(table_at(tables, 0), settings_in(settings), seat, mask)
