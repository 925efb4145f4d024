"""From what a seat sees back to a table, for built-in agents that are called directly and not seated."""

import functools
from dataclasses import replace

import numpy as np

from poker_engine.compiled.bits import first, i64
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import kernel, quick_kernel
from poker_engine.hand.recording import opened_state
from poker_engine.hand.state import State
from poker_engine.observations import flat
from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.dealing import post_forced_bets
from poker_engine.rules.menu import menu_for
from poker_engine.rules.records import (
    MAX_SEATS,
    NO_CARD,
    Array,
    hand_in,
    history_slot,
    join_action,
    pack_action,
    seat_of,
    settings_in,
    table_at,
)
from poker_engine.rules.variants import VARIANTS
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import MAX_TABLE_CHIPS, LegalActions, Street, TableConfig, risen_blinds
from poker_engine.validation import choice, instance, seating, whole

_MOST_CHIPS = 2.0**50  # in a table that is read from floats
_plain_table = functools.cache(TableOptions)


@functools.lru_cache(maxsize=64)
def _config(variant: str, first_street: Street, small_blind: int, big_blind: int) -> TableConfig:
    return risen_blinds(TableConfig(variant=variant, first_street=first_street), small_blind, big_blind)


@quick_kernel
def _post(record: bytearray, ante: int, big_blind_ante: int, straddle: int) -> None:
    post_forced_bets(hand_in(record), ante, big_blind_ante, straddle, None)


def _state(player: PlayerData, public: SimulationData) -> State:
    """The hand as far as the views show it. Its forced bets are taken to be those of the table."""
    instance("player_data", player, PlayerData)
    instance("simulation_data", public, SimulationData)
    choice("variant", public.variant, *VARIANTS)
    game, deal, street = public.game_data, public.round_data, public.bet_round_data
    rules = VARIANTS[public.variant]
    n, last_street = whole("num_players", public.num_players, 2, rules.most_seats), len(rules.board_sizes) - 1
    if whole("the seat of player_data", player.seat, 0, n - 1) != street.to_act:
        raise ValueError(f"it is not the turn of seat {player.seat}")

    def mask(flags: tuple[bool, ...]) -> int:
        return sum(bool(value) << seat for seat, value in enumerate(flags[:n]))

    def cards(name: str, values: tuple[int, ...], count: int) -> list[int]:
        checked = [whole("a card", card, 0, 51) for card in values]
        if len(checked) != count or not all(card in rules.deck for card in checked):
            raise ValueError(f"{name} must be {count} cards of the deck of {rules.name}, got {values!r}")
        return checked

    chips = [whole("a seat's chips", count, 0, MAX_TABLE_CHIPS) for count in (*game.chips, *deal.total_bets)]
    stacks, button = seating(np.add(chips[:n], chips[n:]), deal.dealer, 2 * MAX_TABLE_CHIPS)
    first_street = whole("first_street", deal.first_street, 0, last_street)
    big_blind = whole("big_blind", deal.big_blind, 1, 4 * MAX_TABLE_CHIPS)
    state = opened_state(_config(rules.name, first_street, deal.small_blind, big_blind), stacks, button)
    _post(state._record, deal.ante, deal.big_blind_ante, deal.straddle)
    history = [
        join_action(
            whole("a seat in the history", acted.seat, 0, n - 1), acted.kind, acted.street, acted.amount
        )
        for acted in deal.history
    ]
    state._record = state._record + np.array(history, np.int64).tobytes()
    hand, seats = state._header, state._seats
    hand["to_act"], hand["actions_played"] = street.to_act, len(history)
    hand["street"] = whole("bet_round", deal.bet_round, 0, last_street)
    hand["small_blind_seat"] = whole("small_blind_seat", deal.small_blind_seat, 0, n - 1)
    hand["big_blind_seat"] = whole("big_blind_seat", deal.big_blind_seat, 0, n - 1)
    hand["pot"], hand["current_bet"], hand["min_raise"] = deal.pot, street.current_bet, street.min_raise
    hand["live"] = live = int(hand["seated"]) & ~mask(game.out) & ~mask(deal.folded)
    hand["active"] = live & ~mask(deal.all_in)
    if not live >> player.seat & 1:
        raise ValueError(f"seat {player.seat} is not in the hand")
    seats["stack"], seats["bet"], seats["committed"] = game.chips, street.bets, deal.total_bets
    seats["hole"][player.seat] = cards("hole_cards", player.hole_cards, rules.hole_cards)
    board = cards("community_cards", deal.community_cards, rules.board_sizes[deal.bet_round])
    hand["board"] = board + [NO_CARD] * (5 - len(board))
    return state


@quick_kernel
def _set_menu(tables: Array, settings: Array, cost: int, low: int, high: int) -> None:
    table_at(tables, 0).menu = menu_for(table_at(tables, 0).hand, settings_in(settings), cost, low, high)


@functools.lru_cache(maxsize=64)
def _as_push_fold(options: TableOptions) -> TableOptions:
    return replace(options, push_fold=True)


def tables_from_views(
    player: PlayerData, public: SimulationData, legal: LegalActions, options: TableOptions
) -> Tables:
    """One table that holds just what the seat to act can see, with the menu of `options`."""
    instance("legal_actions", legal, LegalActions)
    must_push = not (legal.can_check or legal.can_call)
    tables = Tables.holding([_state(player, public)], _as_push_fold(options) if must_push else options)
    tables.call(_set_menu, legal.call_cost, legal.min_raise_to, legal.max_raise_to)
    return tables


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

    It serves the functions that users call with flat vectors. Only the ratios of the chips are real.
    """
    tables = Tables(len(observations), _plain_table(layout.num_players))
    tables.widen(layout.history_length - 1)
    tables.hands["num_seats"], tables.hands["last_slot"] = layout.num_players, tables.format.slots - 1
    tables.call(_read_flat, observations)
    return tables
