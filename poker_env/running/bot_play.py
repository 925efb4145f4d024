"""The built-in bots, playing on for as long as they can without leaving compiled code."""

from typing import Any

import numpy as np

from poker_agents.bots.agents import NOT_COMPILED, moves_a_call
from poker_agents.bots.strategies import bot_action
from poker_engine.compiled.bits import u64
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.records import PLAYING, Array, Table, history_is_full, settings_in, table_at
from poker_engine.rules.settling import settle
from poker_engine.tables.stepping import GROUP, group_list, play_together
from poker_engine.tables.tables import Tables
from poker_env.running.style import count_action


@rule
def bot_to_act(table: Table, seating: Any, bots: Any) -> Any:
    return bots[seating[table.player[u64(table.hand.to_act)]]]


@kernel
def _play_bots(
    tables: Array,
    options: Array,
    rows: Array,
    seating: Array,
    bots: Array,
    chips: Array,
    styles: Array | None,
    all_in_ev: bool | None,
    watched: bool,
    moves: int,
    most_a_table: int,
) -> None:
    """`moves` is for all the tables together, so that Python soon has a chance to see Ctrl-C.

    A table stops for any other agent. If Python has `watched` set, it also stops at a full history and at the
    end of a hand.
    """
    settings, playing, indices, over = settings_in(options), group_list(), group_list(), group_list()
    for at in range(0, len(rows), GROUP):
        count = num_over = 0
        for row in rows[at : at + GROUP]:
            playing[count], over[num_over] = row, row
            count, num_over = count + 1, num_over + table_at(tables, row).unsettled
        turns = 0
        while count:
            for row in over[: 0 if watched else num_over]:
                table = table_at(tables, row)
                while table.unsettled:
                    hand = max(chips.shape[1] - table.hands_left, 0) if chips.shape[1] > 1 else 0
                    settle(table, settings, chips[u64(row), u64(hand)], True, all_in_ev)
            before, count = count if moves > 0 and turns < most_a_table else 0, 0
            for row in playing[:before]:
                table = table_at(tables, row)
                if table.status == PLAYING and not (watched and history_is_full(table.hand)):
                    bot = bot_to_act(table, seating[u64(row)], bots)
                    if bot != NOT_COMPILED:
                        playing[u64(count)], indices[u64(count)] = row, bot_action(bot, table, settings)
                        count += 1
            num_over = play_together(tables, settings, playing[:count], indices, over)
            if styles is not None:
                for row in playing[:count]:
                    count_action(table_at(tables, row), styles[row])
            moves, turns = moves - count, turns + 1


@kernel
def _choose_for_bots(
    tables: Array, settings: Array, rows: Array, seating: Array, bots: Array, out: Array
) -> None:
    for i in range(len(rows)):
        table = table_at(tables, rows[i])
        bot = bot_to_act(table, seating[rows[i]], bots) if table.status == PLAYING else NOT_COMPILED
        if bot != NOT_COMPILED:
            out[i] = bot_action(bot, table, settings_in(settings))


def play_bots(
    tables: Tables,
    rows: Array,
    seating: Array,
    bots: Array,
    chips: Array,
    styles: Array | None,
    all_in_ev: bool | None,
    watched: bool,
) -> None:
    """Let the bots play for a tenth of a second or so. `bots[seating[row, player]]` is a player's strategy.

    Unless they are `watched`, they settle their own hands into `chips`: `[tables, players]` for totals, or
    `[tables, hands, players]` for each of the hands that the tables were seeded with.
    """
    moves, by_hand = moves_a_call(bots.tolist()), chips.reshape(len(chips), -1, chips.shape[-1])
    most_a_table = 1 if tables.options.check_invariants else moves
    run = tables.play if watched else tables.call
    run(_play_bots, rows, seating, bots, by_hand, styles, all_in_ev, watched, moves, most_a_table)
    tables.forget_room()


def choose_for_bots(tables: Tables, rows: Array, seating: Array, bots: Array) -> Array:
    """The menu action of the bot to act at each of these tables, and 0 where another agent is to act."""
    indices, step = np.zeros(len(rows), np.int64), moves_a_call(bots.tolist())
    for start in range(0, len(rows), step):
        tables.call(
            _choose_for_bots, rows[start : start + step], seating, bots, indices[start : start + step]
        )
    return indices
