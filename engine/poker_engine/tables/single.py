"""Kernels for just one table.

At one decision a call, the call is most of the cost, so the table and its settings come as plain bytes.
"""

from poker_engine.compiled.jit import quick_kernel, rule
from poker_engine.observations import flat
from poker_engine.rules.records import (
    EPISODE_OVER,
    PLAYING,
    Array,
    Table,
    ring_is_full,
    settings_in,
    table_in,
)
from poker_engine.rules.settling import settle_all
from poker_engine.rules.table import next_hand, play_index

#: A result is the next player, with these bits above it.
PLAYER, MASKED, HAND_ENDED, FULL_RING = 15, 16, 32, 64


@rule
def _next_player(table: Table) -> int:
    return int(table.player[table.hand.to_act]) if table.status == PLAYING else HAND_ENDED


@quick_kernel
def turn(record: Array) -> int:
    return _next_player(table_in(record))


@quick_kernel
def start_episode(record: Array, settings: Array) -> int:
    table_in(record).status = EPISODE_OVER
    next_hand(table_in(record), settings_in(settings))
    return _next_player(table_in(record))


@quick_kernel
def step(record: Array, settings: Array, index: int) -> int:
    table = table_in(record)
    masked = table.status == PLAYING and play_index(
        table, settings_in(settings), index
    )  # see `kernels.play_indices`
    return _next_player(table) | masked * MASKED | ring_is_full(table.hand) * FULL_RING


@quick_kernel
def settle(record: Array, settings: Array, chips: Array, all_in_ev: bool | None) -> int:
    return settle_all(table_in(record), settings_in(settings), chips[0], True, all_in_ev)


@quick_kernel
def observe(record: Array, settings: Array, seat: int, observation: Array, mask: Array) -> None:
    flat.observe(table_in(record), settings_in(settings), seat, observation)
    flat.write_mask(table_in(record), seat, mask)
