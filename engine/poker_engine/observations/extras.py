"""What only some tables add to an observation: the fixed-limit variants, sessions and tournaments."""

from itertools import accumulate
from typing import Any

from poker_engine.compiled.bits import f32, first, has, i64, place_from, u64
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.betting import call_cost
from poker_engine.rules.decks import place_of, shown_down
from poker_engine.rules.games import level_of
from poker_engine.rules.records import (
    CONTINUES,
    FOLD,
    RAISE,
    SHOWDOWN,
    Hand,
    Settings,
    Table,
    cards_on_board,
    history_entry,
    last_hand_of,
    seat_of,
)

#: Kuhn and Leduc have these after `hole_cards` and `community_cards`, which are as long as their decks.
SMALL_FIELDS = {
    "bet_round": 2,
    "pot": 1,
    "call_cost": 1,
    "total_bets": 2,
    "in_hand": 2,
    "dealer": 2,
    "to_act": 2,
}
_ROUND, _POT, _CALL_COST, _TOTAL_BETS, _IN_HAND, _DEALER, _TO_ACT, _ = accumulate(
    SMALL_FIELDS.values(), initial=0
)

SESSION_FIELDS = {"session_progress": 1, "last_outcome": 2, "last_streets": 3, "last_board": 10}
_PROGRESS, _OUTCOME, _STREETS, _BOARD, _LAST_SEATS = accumulate(SESSION_FIELDS.values(), initial=0)
SESSION_SEAT_FIELDS = {
    "last_total_bets": 1,
    "last_payouts": 1,
    "last_in_hand": 1,
    "last_shown": 1,
    "last_category": 1,
    "last_cards": 4,
}
_BETS, _PAYOUTS, _STAYED, _SHOWN, _CATEGORY, _CARDS, _ = accumulate(SESSION_SEAT_FIELDS.values(), initial=0)

#: A tournament has these after its `prizes`, of which there is one for each seat.
LEVEL_FIELDS = ("level", "level_left", "ante", "next_big_blind", "next_ante")


@routine
def write_small_game(hand: Hand, observer: int, unit: Any, out: Any) -> None:
    deck = i64(hand.structure.deck_size)
    out[place_of(hand.structure, seat_of(hand, observer).hole[0])] = 1
    if cards_on_board(hand):
        out[deck + place_of(hand.structure, hand.board[0])] = 1
    at = 2 * deck
    out[at + _ROUND + hand.street] = 1
    out[at + _POT] = f32(hand.pot) * unit
    out[at + _CALL_COST] = f32(call_cost(hand) if hand.to_act >= 0 else 0) * unit
    for seat in each(hand.seated):
        place = at + place_from(observer, seat, 2)
        out[place + _TOTAL_BETS] = f32(seat_of(hand, seat).committed) * unit
        out[place + _IN_HAND] = has(hand.live, seat)
        out[place + _DEALER], out[place + _TO_ACT] = seat == hand.button, seat == hand.to_act


@routine
def write_limit(hand: Hand, observer: int, at: int, out: Any) -> None:
    """The order of the board, and every turn of every seat. With these, nothing is forgotten."""
    structure, players = hand.structure, i64(hand.num_seats)
    for i in each(first(i64(structure.board[structure.last_street])) & ~first(3)):
        if i < cards_on_board(hand):  # a table that was rebuilt from views has NO_CARD beyond those
            out[at + hand.board[i]] = 1
        at += 52
    slots = i64(structure.cap[structure.last_street]) + 1
    turns = counted_street = 0  # six bits a seat count its turns on a street
    for number in range(i64(hand.actions_played)):
        seat, kind, street, _ = history_entry(hand, number)
        turns, counted_street = turns * (street == counted_street), street
        if kind != FOLD:
            turn = turns >> 6 * seat & 63
            turns += 1 << 6 * seat
            slot = (street * players + place_from(observer, seat, players)) * slots + min(turn, slots - 1)
            # Only short all-ins can give a seat more turns than slots. They share the last, by halves.
            out[at + 2 * slot + (kind == RAISE)] += 1 / (1 << max(turn - slots + 1, 0))


@rule
def _write_card(card: int, at: int, out: Any) -> None:
    out[u64(at)], out[u64(at + 1)] = f32((card >> 2) + 1) * f32(1 / 13), f32((card & 3) + 1) * f32(1 / 4)


@rule
def write_session(table: Table, settings: Settings, observer: int, unit: Any, out: Any) -> None:
    last, players, at = last_hand_of(table), settings.num_players, settings.session_at
    out[u64(at + _PROGRESS)] = f32(table.episode_hands) / f32(settings.max_hands)
    if last.outcome == CONTINUES:
        return
    out[u64(at + _OUTCOME + (last.outcome == SHOWDOWN))] = 1
    for street in range(3):
        out[u64(at + _STREETS + street)] = street < last.street
    for i in each(first(cards_on_board(last))):
        _write_card(last.board[i], at + _BOARD + 2 * i, out)
    at += _LAST_SEATS
    for seat in each(first(players)):
        place = place_from(observer, seat, players)
        out[u64(at + _BETS * players + place)] = f32(seat_of(last, seat).committed) * unit
        out[u64(at + _PAYOUTS * players + place)] = f32(seat_of(last, seat).payout) * unit
        out[u64(at + _STAYED * players + place)] = has(last.live, seat)
    for seat in each(shown_down(last)):
        place = place_from(observer, seat, players)
        out[u64(at + _SHOWN * players + place)] = 1
        out[u64(at + _CATEGORY * players + place)] = f32(seat_of(last, seat).strength >> 20) * f32(1 / 8)
        one, other = seat_of(last, seat).hole[0], seat_of(last, seat).hole[1]
        _write_card(max(one, other), at + _CARDS * players + 4 * place, out)
        _write_card(min(one, other), at + _CARDS * players + 4 * place + 2, out)


@rule
def write_prizes(settings: Settings, at: int, out: Any) -> None:
    for place in each(first(settings.num_players)):
        out[u64(at + place)] = settings.prizes[place] / settings.prize_pool


@rule
def write_level(table: Table, settings: Settings, unit: Any, at: int, out: Any) -> None:
    """The values of LEVEL_FIELDS. Where the stakes will not change, the next ones are the present ones."""
    hand, (level, hands_left) = table.hand, level_of(table, settings)
    big_blind, ante = hand.big_blind, hand.ante
    if hands_left:
        big_blind, ante = settings.levels[level + 1, 1], settings.levels[level + 1, 2]
    out[u64(at)], out[u64(at + 1)] = level / max(settings.last_level, 1), hands_left / settings.level_hands
    out[u64(at + 2)], out[u64(at + 3)], out[u64(at + 4)] = hand.ante * unit, big_blind * unit, ante * unit
