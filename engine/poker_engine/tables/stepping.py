"""A whole step of a batch in compiled code. The CPU and the GPU run the same rules for each table."""

from typing import Any

from poker_engine.compiled.bits import first, i64, u64
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import kernel, rule
from poker_engine.observations.flat import observe, write_mask
from poker_engine.rules.records import (
    EPISODE_OVER,
    PLAYING,
    TRUNCATED,
    Array,
    Records,
    Settings,
    Table,
    ring_is_full,
)
from poker_engine.rules.settling import settle_all
from poker_engine.rules.table import play_index
from poker_engine.tables.ahead import AHEAD, fetch_hand, fetch_results, fetch_row

#: The rows of a batch's array of flags.
DONE, HAND_DONE, IS_TRUNCATED, MASKED, NUM_FLAGS = range(5)
#: What a step leaves for Python to do, a bit each.
ANY_MASKED, ANY_FULL_RING = 1, 2


def status_flags(status: Any) -> tuple[Any, Any, Any]:
    """DONE, HAND_DONE and IS_TRUNCATED, from the highest status of the hands that a step settled."""
    return status >= EPISODE_OVER, status != PLAYING, status == TRUNCATED


_status_flags = rule(status_flags)


@rule
def show_turn(table: Table, settings: Settings, observation: Any, mask: Any) -> Any:
    seat = i64(table.hand.to_act) & 15
    observe(table, settings, seat, observation)
    write_mask(table, seat, mask)
    return seat


@rule
def step_table(
    table: Table, settings: Settings, action: int, rewards: Any, flags: Any, all_in_ev: bool | None
) -> None:
    """Play an action, and then settle until somebody has a decision."""
    flags[MASKED] = table.status == PLAYING and play_index(table, settings, action)
    for seat in each(first(len(rewards))):
        rewards[seat] = 0
    status = settle_all(table, settings, rewards, False, all_in_ev)
    flags[DONE], flags[HAND_DONE], flags[IS_TRUNCATED] = _status_flags(status)
    for seat in each(first(len(rewards)) if status != PLAYING else 0):
        rewards[seat] /= settings.big_blind


@kernel
def step_tables(
    tables: Records[Table],
    settings: Records[Settings],
    actions: Array,
    observations: Array,
    masks: Array,
    seats: Array,
    rewards: Array,
    flags: Array,
    all_in_ev: bool | None,
    start: int,
    stop: int,
) -> int:
    notices = 0
    for row in range(u64(start), u64(stop)):
        table, coming = tables[row], i64(row) + AHEAD
        fetch_hand(tables, coming)
        fetch_results(tables, coming, settings[0].session)
        step_table(table, settings[0], actions[row], rewards[row], flags[:, row], all_in_ev)
        fetch_row(observations, coming)
        seats[row] = show_turn(table, settings[0], observations[row], masks[row])
        notices |= flags[MASKED, row] * ANY_MASKED | ring_is_full(table.hand) * ANY_FULL_RING
    return notices
