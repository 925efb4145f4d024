"""The features of hold'em's betting: the money, the seat's position, and each street's actions.

A *place* counts seats to the left of the seat to act.
"""

from math import log1p
from typing import Any

from poker_agents.neural.card_features import NUM_CARD_FEATURES
from poker_engine.compiled.bits import first, has, i64, place_from
from poker_engine.compiled.intrinsics import each, popcount
from poker_engine.compiled.jit import kernel, rule
from poker_engine.observations.flat import history_rows
from poker_engine.rules.betting import call_cost
from poker_engine.rules.dealing import blind_seats
from poker_engine.rules.records import (
    CALL,
    CHECK,
    RAISE,
    Array,
    Hand,
    history_entry,
    history_slot,
    seat_of,
    table_at,
)

_MONEY, _POSITION, _STREET_ACTIONS, NUM_FEATURES = NUM_CARD_FEATURES, 84, 95, 128

_DEEPEST = 250.0  # in big blinds; a deeper stack looks like this one


@rule
def opponents_of(hand: Hand) -> int:
    return hand.live & ~(1 << hand.to_act)


@rule
def remembered(hand: Hand) -> int:
    """How many of the latest actions the features use: those that the flat observation is sure to hold."""
    return min(i64(hand.actions_played), history_rows(i64(popcount(hand.seated))))


@rule
def _places(hand: Hand, seats: int) -> int:
    """A set of seats, as a set of places."""
    return (seats | seats << hand.num_seats) >> hand.to_act & first(hand.num_seats)


@rule
def _describe_money(hand: Hand, out: Any) -> None:
    mine, unit = seat_of(hand, hand.to_act), 1 / hand.big_blind
    reach, winnable = 0, hand.pot
    for seat in each(opponents_of(hand)):
        theirs = seat_of(hand, seat)
        reach = max(reach, theirs.stack + theirs.bet - mine.bet)
        winnable -= max(theirs.bet - mine.bet - mine.stack, 0)  # what this seat cannot match
    effective = min(min(mine.stack, reach) * unit, _DEEPEST)
    cost, pot = max(call_cost(hand), 0) * unit, max(winnable * unit, 0.5)
    out[hand.street] = 1
    out[4], out[5] = log1p(min(pot, 2 * _DEEPEST)) / 2, log1p(min(cost, _DEEPEST)) / 2
    out[6] = 4 * cost / (pot + cost)
    out[7], out[8] = log1p(effective) / 2, log1p(max(effective - cost, 0.0) / (pot + cost)) / 2
    out[9], out[10], out[11] = min(cost / max(effective, 1e-3), 1.0), cost >= 0.999 * effective, cost > 0
    out[12] = min(2 * mine.committed * unit / pot, 2.0)


@rule
def _describe_position(hand: Hand, button: int, out: Any) -> None:
    seated, opponents = _places(hand, i64(hand.seated)), _places(hand, opponents_of(hand))
    all_in = opponents & ~_places(hand, i64(hand.active))
    small_blind, big_blind = blind_seats(seated, button)
    behind = opponents & ~all_in & first(button + 1)  # who acts later than this seat after the flop
    matched = 0
    for seat in each(opponents_of(hand)):
        matched += seat_of(hand, seat).bet >= max(hand.current_bet, 1)
    out[0] = popcount(seated) / 10
    out[1], out[2], out[3] = button == 0, small_blind == 0, big_blind == 0
    out[4], out[5] = min(popcount(opponents), 5) / 3, popcount(opponents) == 1
    out[6], out[7] = min(popcount(behind), 5) / 3, behind == 0
    out[8] = min(popcount(seated & first(button + 1) & ~1), 5) / 3
    out[9], out[10] = min(popcount(all_in), 3) / 2, min(matched, 4) / 2


@rule
def _write_street_actions(hand: Hand, button: int, places: int, out: Any) -> None:
    """Eight values a street: who raised, called and checked, and the last raise. Then the opener's seat.

    Only the `places` given count as seats.
    """
    players, played, raised_on = i64(popcount(places)), i64(hand.actions_played), 0
    button = i64(popcount(places & first(button)))
    for age in range(min(played, history_rows(players))):
        seat, kind, street, amount = history_entry(hand, played - 1 - age)
        place = i64(popcount(places & first(place_from(hand.to_act, seat, hand.num_seats))))
        base, other = 8 * street, place > 0
        if kind == RAISE:
            out[base + other] += 0.7
            if not has(raised_on, street):
                out[base + 5 + other] = 1
                out[base + 7] = log1p(min(amount / hand.big_blind, _DEEPEST)) / 3
                if street == 0 and other:
                    out[32] = min((button - place + 2) % players + 1, 6) / 3
            raised_on |= 1 << street
        elif kind == CALL:
            out[base + 2 + other] += 0.7
        elif kind == CHECK and other:
            out[base + 4] += 0.7


@rule
def _same_betting(hand: Hand, other: Hand) -> bool:
    differences = hand.pot ^ other.pot | hand.current_bet ^ other.current_bet
    differences |= hand.big_blind ^ other.big_blind
    differences |= hand.button ^ other.button | hand.to_act ^ other.to_act | hand.street ^ other.street
    differences |= hand.seated ^ other.seated | hand.live ^ other.live | hand.active ^ other.active
    if differences or hand.actions_played != other.actions_played:
        return False
    for seat in each(hand.seated):
        one, two = seat_of(hand, seat), seat_of(other, seat)
        differences |= one.stack ^ two.stack | one.bet ^ two.bet | one.committed ^ two.committed
    for number in range(hand.actions_played):
        differences |= history_slot(hand, number).entry ^ history_slot(other, number).entry
    return differences == 0


@kernel
def write_betting_features(tables: Array, settings: Array, rows: Array, version: int, out: Array) -> None:
    """Fill the columns of `out` after those of the cards, which are zeros, for the seats to act."""
    for i in range(len(rows)):
        hand, row = table_at(tables, rows[i]).hand, out[i]
        if i and _same_betting(hand, table_at(tables, rows[i - 1]).hand):  # as in a question about a range
            for column in range(_MONEY, NUM_FEATURES):
                row[column] = out[i - 1, column]
        elif hand.to_act >= 0:
            # Version 1 takes every seat for the button, and counts empty seats. Its policies expect so.
            button = place_from(hand.to_act, hand.button, hand.num_seats) if version > 1 else 0
            _describe_money(hand, row[_MONEY:])
            _describe_position(hand, button, row[_POSITION:])
            places = _places(hand, i64(hand.seated)) if version > 1 else first(hand.num_seats)
            _write_street_actions(hand, button, places, row[_STREET_ACTIONS:])
