"""One step of one table of a batch, as the CPU and the GPU both run it."""

from typing import Any

from poker_engine.compiled.bits import first, i64
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import rule
from poker_engine.observations.flat import observe, write_mask
from poker_engine.rules.pots import net_chips
from poker_engine.rules.records import EPISODE_OVER, PLAYING, TRUNCATED, Settings, Table
from poker_engine.rules.table import next_hand, play_index

#: The rows of a batch's array of flags.
DONE, HAND_DONE, IS_TRUNCATED, MASKED, NUM_FLAGS = range(5)


@rule
def show_turn(table: Table, settings: Settings, observation: Any, mask: Any) -> Any:
    seat = i64(table.hand.to_act) & 15
    observe(table, settings, seat, observation)
    write_mask(table, seat, mask)
    return seat


@rule
def step_table(table: Table, settings: Settings, action: int, rewards: Any, flags: Any) -> None:
    """Play an action, and then deal until somebody has a decision."""
    flags[MASKED] = play_index(table, settings, action)
    flags[HAND_DONE] = table.status != PLAYING
    done = truncated = False
    for seat in each(first(len(rewards))):
        rewards[seat] = 0
    while table.status != PLAYING:
        for seat in each(first(len(rewards))):
            rewards[seat] += net_chips(table.hand, seat) / settings.big_blind
        done |= table.status >= EPISODE_OVER
        truncated |= table.status == TRUNCATED
        next_hand(table, settings)
    flags[DONE], flags[IS_TRUNCATED] = done, truncated
