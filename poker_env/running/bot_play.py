"""The built-in bots, playing on for as long as they can without leaving compiled code."""

from typing import Any

import numpy as np

from poker_agents.bots.agents import NOT_COMPILED, moves_a_call
from poker_agents.bots.strategies import bot_action
from poker_engine.compiled.bits import first
from poker_engine.compiled.intrinsics import each, pick
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.records import PLAYING, Array, Settings, Table, history_is_full, settings_in, table_at
from poker_engine.rules.settling import settle
from poker_engine.rules.table import play_index
from poker_engine.tables.tables import Tables
from poker_env.running.style import count_action


@rule
def bot_to_act(table: Table, seating: Any, bots: Any) -> Any:
    return bots[seating[table.player[table.hand.to_act & 15]]]


@rule
def _common_bot(settings: Settings, seating: Any, bots: Any) -> Any:
    """The bot that has every seat, or NOT_COMPILED."""
    bot = bots[seating[0]]
    for player in each(first(settings.num_players)):
        bot = pick(bots[seating[player]] == bot, bot, NOT_COMPILED)
    return bot


@rule
def play_table(
    table: Table,
    settings: Settings,
    seating: Any,
    bots: Any,
    chips: Any,
    styles: Any,
    all_in_ev: bool | None,
    watched: bool,
    moves: int,
) -> int:
    """Make up to `moves` moves at one table, and return how many are left.

    It stops for any other agent. If Python has `watched` set, it also stops at a full history and at a hand's
    end.
    """
    same = _common_bot(settings, seating, bots)
    while True:
        while table.status == PLAYING:
            bot = bot_to_act(table, seating, bots) if same == NOT_COMPILED else same
            if bot == NOT_COMPILED or moves <= 0 or (watched and history_is_full(table.hand)):
                return moves
            play_index(table, settings, bot_action(bot, table, settings))
            if styles is not None:
                count_action(table, styles)
            moves -= 1
        if watched or not table.unsettled:
            return moves
        settle(
            table, settings, chips[max(len(chips) - table.hands_left, 0) * (len(chips) > 1)], True, all_in_ev
        )


@kernel
def _play_bots(
    tables: Array,
    settings: Array,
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
    """`moves` is for all the tables together, so that Python soon has a chance to see Ctrl-C."""
    for row in rows:
        most, table = min(moves, most_a_table), table_at(tables, row)
        if styles is None:
            left = play_table(
                table, settings_in(settings), seating[row], bots, chips[row], None, all_in_ev, watched, most
            )
        else:
            left = play_table(
                table,
                settings_in(settings),
                seating[row],
                bots,
                chips[row],
                styles[row],
                all_in_ev,
                watched,
                most,
            )
        moves -= most - left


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
