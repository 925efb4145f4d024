"""From flat observations back to tables, for the functions that users call with flat vectors."""

import functools

from poker_engine.compiled.bits import first, i64
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import kernel
from poker_engine.observations import flat
from poker_engine.observations.layout import ObservationLayout
from poker_engine.rules.records import (
    MAX_SEATS,
    Array,
    history_slot,
    pack_action,
    seat_of,
    settings_in,
    table_at,
)
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables

_MOST_CHIPS = 2.0**50  # in a table that is read from floats
_plain_table = functools.cache(TableOptions)


@kernel
def _read_flat(tables: Array, settings: Array, observations: Array) -> None:
    """Any finite values that are not negative give a record that is safe to read."""
    players = settings_in(settings).num_players
    history_at = flat.SEATS + flat.NUM_SEAT_FIELDS * players
    for row in range(len(tables)):
        hand, seen = table_at(tables, row).hand, observations[row]
        largest = 1.0
        for value in seen[flat.POT : history_at + flat.NUM_COLUMNS * flat.history_rows(players)]:
            largest = max(largest, value)
        hand.big_blind = max(i64(_MOST_CHIPS / flat.UNIT_BIG_BLINDS / largest), 1)
        unit = min(hand.big_blind * flat.UNIT_BIG_BLINDS, _MOST_CHIPS / largest)
        hand.pot, hand.current_bet = round(seen[flat.POT] * unit), round(seen[flat.CURRENT_BET] * unit)
        hand.seated = 1
        for seat in each(first(players)):
            values, mine = seen[flat.SEATS + seat :: players], seat_of(hand, seat)
            mine.stack, mine.bet = round(values[flat.CHIPS] * unit), round(values[flat.BETS] * unit)
            mine.committed = round(values[flat.TOTAL_BETS] * unit)
            hand.seated |= (mine.stack + mine.committed > 0) << seat
            hand.live |= (values[flat.IN_HAND] > 0) << seat
            hand.active |= (values[flat.IN_HAND] > 0 and values[flat.ALL_IN] == 0) << seat
            hand.button = seat if values[flat.DEALER] else hand.button
        for street in range(4):
            hand.street = street if seen[flat.BET_ROUND + street] else hand.street
        hole, shown = seat_of(hand, 0).hole, 0
        for card in range(52):
            if seen[flat.HOLE_CARDS + card]:
                hole[0], hole[1] = hole[1], card
            if seen[flat.COMMUNITY_CARDS + card] and shown < 5:
                hand.board[shown] = card
                shown += 1
        hand.structure.board[hand.street] = shown
        for age in range(flat.history_rows(players) - 1, -1, -1):
            acted = seen[history_at + flat.NUM_COLUMNS * age :]
            seat = round(min(acted[flat.ACTOR], 1.0) * MAX_SEATS) - 1
            if seat >= 0:
                kind, street = round(min(acted[flat.KIND], 1.0) * 3), round(min(acted[flat.STREET], 1.0) * 3)
                entry = pack_action(seat, kind, street, round(acted[flat.AMOUNT] * unit))
                history_slot(hand, hand.actions_played).entry = entry
                hand.actions_played += 1


def tables_from_flat(observations: Array, layout: ObservationLayout) -> Tables:
    """What flat hold'em observations hold, as tables at which seat 0 is to act. They cannot be played.

    Only the ratios of the chips are real.
    """
    tables = Tables(len(observations), _plain_table(layout.num_players))
    tables.widen(layout.history_length - 1)
    tables.hands["num_seats"], tables.hands["last_slot"] = layout.num_players, tables.format.slots - 1
    tables.call(_read_flat, observations)
    return tables
