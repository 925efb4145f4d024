"""The built-in bots, playing on for as long as they can without leaving compiled code."""

from typing import Any

from poker_agents.bots.agents import NOT_COMPILED
from poker_agents.bots.strategies import bot_action
from poker_engine.compiled.bits import first
from poker_engine.compiled.intrinsics import each, pick
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.records import PLAYING, Array, Records, Settings, Table, ring_is_full
from poker_engine.rules.settling import settle
from poker_engine.rules.table import play_index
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

    It stops for any other agent. If Python has `watched` set, it also stops at a full ring and at a hand's
    end.
    """
    same = _common_bot(settings, seating, bots)
    while moves > 0:
        while table.status == PLAYING:
            bot = bot_to_act(table, seating, bots) if same == NOT_COMPILED else same
            if bot == NOT_COMPILED:
                return moves
            play_index(table, settings, bot_action(bot, table, settings))
            if styles is not None:
                count_action(table, styles)
            moves -= 1
            if not moves or (watched and ring_is_full(table.hand)):
                return moves
        if watched or not table.unsettled:
            break
        settle(table, settings, chips, True, all_in_ev)
    return moves


@kernel
def play_bots(
    tables: Records[Table],
    settings: Records[Settings],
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
        most, table = min(moves, most_a_table), tables[row]
        if styles is None:
            left = play_table(
                table, settings[0], seating[row], bots, chips[row], None, all_in_ev, watched, most
            )
        else:
            left = play_table(
                table, settings[0], seating[row], bots, chips[row], styles[row], all_in_ev, watched, most
            )
        moves -= most - left


@kernel
def choose_for_bots(
    tables: Records[Table], settings: Records[Settings], rows: Array, seating: Array, bots: Array, out: Array
) -> None:
    for i in range(len(rows)):
        table = tables[rows[i]]
        bot = bot_to_act(table, seating[rows[i]], bots) if table.status == PLAYING else NOT_COMPILED
        if bot != NOT_COMPILED:
            out[i] = bot_action(bot, table, settings[0])
