"""Kernels for an array of just one table. At one decision a call, the call is most of the cost."""

from poker_engine.compiled.jit import quick_kernel, rule
from poker_engine.observations import flat
from poker_engine.rules.records import EPISODE_OVER, PLAYING, Array, Records, Settings, Table, ring_is_full
from poker_engine.rules.settling import settle_all
from poker_engine.rules.table import next_hand, play_index

#: A result is the next player, with these bits above it.
PLAYER, MASKED, HAND_ENDED, FULL_RING = 15, 16, 32, 64


@rule
def _next_player(table: Table) -> int:
    return int(table.player[table.hand.to_act]) if table.status == PLAYING else HAND_ENDED


@quick_kernel
def turn(tables: Records[Table]) -> int:
    return _next_player(tables[0])


@quick_kernel
def start_episode(tables: Records[Table], settings: Records[Settings]) -> int:
    tables[0].status = EPISODE_OVER
    next_hand(tables[0], settings[0])
    return _next_player(tables[0])


@quick_kernel
def step(tables: Records[Table], settings: Records[Settings], index: int) -> int:
    table = tables[0]
    masked = table.status == PLAYING and play_index(table, settings[0], index)  # see `kernels.play_indices`
    return _next_player(table) | masked * MASKED | ring_is_full(table.hand) * FULL_RING


@quick_kernel
def settle(tables: Records[Table], settings: Records[Settings], chips: Array, all_in_ev: bool | None) -> int:
    return settle_all(tables[0], settings[0], chips[0], True, all_in_ev)


@quick_kernel
def observe(
    tables: Records[Table], settings: Records[Settings], seat: int, observation: Array, mask: Array
) -> None:
    flat.observe(tables[0], settings[0], seat, observation)
    flat.write_mask(tables[0], seat, mask)
