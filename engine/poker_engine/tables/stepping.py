"""A whole step in compiled code: of a batch, on the CPU or a GPU, and of the AEC env's one table."""

from typing import Any

from poker_engine.compiled.bits import first, i64, u64
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import kernel, quick_kernel, rule
from poker_engine.observations.flat import write_flat
from poker_engine.rules.menu import write_mask
from poker_engine.rules.records import (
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
from poker_engine.rules.table import next_hand, play_index

#: The rows of a batch's array of flags.
DONE, HAND_DONE, IS_TRUNCATED, MASKED, NUM_FLAGS = range(5)
#: What a step of one table returns: the next player, with these bits above it.
PLAYER, WAS_MASKED, HAND_ENDED = 15, 16, 32


def status_flags(status: Any) -> tuple[Any, Any, Any]:
    """DONE, HAND_DONE and IS_TRUNCATED, from the highest status of the hands that a step settled."""
    return status >= EPISODE_OVER, status != PLAYING, status == TRUNCATED


_status_flags = rule(status_flags)


@rule
def step_table(
    table: Table, settings: Settings, action: int, rewards: Any, flags: Any, all_in_ev: bool | None
) -> None:
    """Play an action, and then settle until somebody has a decision."""
    # A step that was interrupted can have left a finished hand, which must not reach the rules.
    flags[MASKED] = table.status == PLAYING and play_index(table, settings, action)
    for seat in each(first(len(rewards))):
        rewards[seat] = 0
    status = settle_all(table, settings, rewards, False, all_in_ev)
    flags[DONE], flags[HAND_DONE], flags[IS_TRUNCATED] = _status_flags(status)
    for seat in each(first(len(rewards)) if status != PLAYING else 0):
        rewards[seat] /= settings.big_blind


@kernel
def step_tables(
    tables: Array,
    settings: Array,
    actions: Array,
    masks: Array,
    seats: Array,
    rewards: Array,
    flags: Array,
    all_in_ev: bool | None,
    start: int,
    stop: int,
) -> bool:
    """Returns whether any action was masked."""
    any_masked = False
    for row in range(u64(start), u64(stop)):
        table = table_at(tables, row)
        step_table(table, settings_in(settings), actions[row], rewards[row], flags[:, row], all_in_ev)
        seats[row] = table.hand.to_act
        write_mask(table, table.hand.to_act, masks[row])
        any_masked |= flags[MASKED, row]
    return any_masked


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
