"""The built-in bots, playing on for as long as they can without leaving compiled code."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from poker_agents.adapter import Adapter
from poker_agents.adapter.base import NOT_COMPILED
from poker_agents.bots.agents import moves_a_call
from poker_agents.bots.habits import HABITS, styled_action
from poker_agents.bots.strategies import STYLED, bot_action
from poker_engine.compiled.bits import first, u64
from poker_engine.compiled.intrinsics import each, popcount, scratch_array
from poker_engine.compiled.jit import kernel, routine, rule
from poker_engine.compiled.known import Known, fixable, fixing
from poker_engine.rules.records import PLAYING, Array, Settings, Table, history_is_full, settings_in, table_at
from poker_engine.rules.stages import GROUP, play_together
from poker_engine.rules.table import play_index, settle
from poker_engine.tables.settings import shape_of
from poker_engine.tables.tables import Tables
from poker_env.running.style import count_action

MANY_HANDS = 100_000
_only_bot = fixable("bot")  # where one bot has every seat
_group_indices = scratch_array("i8", GROUP)


class Bots(NamedTuple):
    """Some agents as compiled code sees them."""

    strategies: Array  #: NOT_COMPILED for any other agent, and at -1 for none
    habits: Array | None  #: None if no bot has any, which spares compiling their strategy

    @classmethod
    def of(cls, agents: Sequence[Adapter]) -> "Bots":
        strategies, none = np.array([*(agent.bot for agent in agents), NOT_COMPILED]), np.zeros(1, HABITS)
        if STYLED not in strategies:
            return cls(strategies, None)
        return cls(strategies, np.concatenate([none if a.habits is None else a.habits for a in agents]))


@rule
def _agent_to_act(table: Table, seating: Any) -> Any:
    return seating[table.player[table.hand.to_act & 15]]


@rule
def _action(table: Table, settings: Settings, agent: int, bots: Any, habits: Any) -> int:
    if habits is not None:  # noqa: SIM102 (numba drops the branch only if this test stands alone)
        if bots[agent] == STYLED:
            return styled_action(table, settings, habits[agent])
    return bot_action(_only_bot(bots[agent]), table, settings)


@kernel
def _play_watched(
    tables: Array,
    settings: Array,
    rows: Array,
    seating: Array,
    bots: Array,
    habits: Array | None,
    styles: Array | None,
    moves: int,
    most_a_table: int,
) -> None:
    """Each table stops for any other agent, at a full history and at the end of its hand."""
    for row in rows:
        table = table_at(tables, row)
        for _ in range(min(moves, most_a_table)):
            if table.status != PLAYING or history_is_full(table.hand):
                break
            agent = _agent_to_act(table, seating[row])
            if bots[agent] == NOT_COMPILED:
                break
            play_index(
                table, settings_in(settings), _action(table, settings_in(settings), agent, bots, habits)
            )
            if styles is not None:
                count_action(table, styles[row])
            moves -= 1


@routine
def _choose_at(
    tables: Array, settings: Settings, rows: int, seating: Array, bots: Array, habits: Any, indices: Array
) -> None:
    for row in each(rows):
        table = table_at(tables, row)
        indices[row] = _action(table, settings, _agent_to_act(table, seating[u64(row)]), bots, habits)


@routine
def _settle_at(tables: Array, settings: Settings, rows: int, chips: Array, all_in_ev: bool | None) -> int:
    """Returns those of the tables that play on."""
    playing = 0
    for row in each(rows):
        table = table_at(tables, row)
        while table.unsettled:
            hand = max(chips.shape[1] - table.hands_left, 0) if chips.shape[1] > 1 else 0
            settle(table, settings, chips[u64(row), u64(hand)], True, all_in_ev)
        playing |= (table.status == PLAYING) << row
    return playing


@functools.cache
def _unwatched_kernel(shape: Known) -> Any:
    fix_shape = fixing(shape)

    def play_unwatched(
        tables: Array,
        options: Array,
        seating: Array,
        bots: Array,
        habits: Array | None,
        chips: Array,
        styles: Array | None,
        all_in_ev: bool | None,
        moves: int,
    ) -> None:
        fix_shape()
        settings, indices = settings_in(options), _group_indices()
        for low in range(0, len(tables), GROUP):
            group = tables[low : low + GROUP]
            going_on, playing = 0, first(len(group))
            while True:
                playing = going_on | _settle_at(group, settings, playing ^ going_on, chips[low:], all_in_ev)
                if not playing or moves <= 0:
                    break
                _choose_at(group, settings, playing, seating[low:], bots, habits, indices)
                going_on = play_together(group, settings, indices)[0]
                if styles is not None:
                    for row in each(playing):
                        count_action(table_at(group, row), styles[low + row])
                moves -= popcount(playing)

    return kernel(play_unwatched)


@kernel
def _choose_for_bots(
    tables: Array, settings: Array, rows: Array, seating: Array, bots: Array, habits: Array | None, out: Array
) -> None:
    for i in range(len(rows)):
        table = table_at(tables, rows[i])
        agent = _agent_to_act(table, seating[rows[i]]) if table.status == PLAYING else -1
        if bots[agent] != NOT_COMPILED:
            out[i] = _action(table, settings_in(settings), agent, bots, habits)


def expect_hands(tables: Tables, hands: int, bots: Sequence[int] = ()) -> None:
    """Where bots alone will play many hands, give them a kernel for their shape of table, and for one bot."""
    if hands >= MANY_HANDS:
        tables.shape = shape_of(tables.settings) + ((("bot", bots[0]),) if len(set(bots)) == 1 else ())


def play_bots(
    tables: Tables,
    rows: Array,
    seating: Array,
    bots: Bots,
    chips: Array,
    styles: Array | None,
    all_in_ev: bool | None,
    watched: bool,
) -> None:
    """Let the bots play for a tenth of a second or so. `seating[row, player]` is a place in `bots`.

    Unless they are `watched`, they play at every table and not just `rows`, and settle their own hands into
    `chips`: `[tables, players]` for totals, or `[tables, hands, players]` for each hand that was seeded.
    """
    moves = moves_a_call(bots.strategies.tolist())
    if watched:
        most_a_table = 1 if tables.options.check_invariants else moves
        tables.play(_play_watched, rows, seating, *bots, styles, moves, most_a_table)
    else:
        by_hand = chips.reshape(len(chips), -1, chips.shape[-1])
        tables.call(_unwatched_kernel(tables.shape), seating, *bots, by_hand, styles, all_in_ev, moves)
    tables.forget_room()


def choose_for_bots(tables: Tables, rows: Array, seating: Array, bots: Bots) -> Array:
    """The menu action of the bot to act at each of these tables, and 0 where another agent is to act."""
    indices, step = np.zeros(len(rows), np.int64), moves_a_call(bots.strategies.tolist())
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        tables.call(_choose_for_bots, rows[part], seating, *bots, indices[part])
    return indices
