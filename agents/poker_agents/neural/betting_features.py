"""The features of hold'em's betting: the money, the seat's position, and each street's story."""

from math import log1p
from typing import Any

import poker_engine.observations.flat as at
from poker_agents.neural.card_features import NUM_CARD_FEATURES
from poker_engine.compiled.bits import has, next_seat, u64
from poker_engine.compiled.intrinsics import each, popcount
from poker_engine.compiled.jit import kernel, rule
from poker_engine.observations.flat import history_rows
from poker_engine.rules.dealing import blind_seats
from poker_engine.rules.records import CALL, CHECK, RAISE, RIVER, Array

_MONEY, _POSITION, _STORY, NUM_FEATURES = NUM_CARD_FEATURES, 84, 95, 128
SEATS_DEALT_IN = _POSITION  # the feature that counts the players dealt in, in tenths
_DEEPEST = 250.0  # in big blinds; a deeper stack looks like this one


@rule
def _seat_value(observation: Any, field: int, players: int, place: int) -> float:
    return float(observation[at.SEATS + field * players + place])


@rule
def _seats_with(observation: Any, field: int, players: int) -> int:
    seats = 0
    for place in range(players):
        seats |= (_seat_value(observation, field, players, place) > 0) << place
    return seats


@rule
def _describe_money(observation: Any, players: int, street: int, opponents: int, out: Any) -> None:
    unit = at.UNIT_BIG_BLINDS
    bet, stack = _seat_value(observation, at.BETS, players, 0), _seat_value(observation, at.CHIPS, players, 0)
    reach = 0.0
    for place in each(opponents):
        chips = _seat_value(observation, at.CHIPS, players, place)
        reach = max(reach, chips + _seat_value(observation, at.BETS, players, place) - bet)
    effective = min(stack * unit, reach * unit, _DEEPEST)
    cost = observation[at.CALL_COST] * unit
    pot = observation[at.POT] * unit
    for place in each(opponents):  # the part of a bet that this seat cannot match is not there to be won
        pot -= max(_seat_value(observation, at.BETS, players, place) - bet - stack, 0.0) * unit
    pot = max(pot, 0.5)
    out[street] = 1
    out[4], out[5] = log1p(min(pot, 2 * _DEEPEST)) / 2, log1p(min(cost, _DEEPEST)) / 2
    out[6] = 4 * cost / (pot + cost)
    out[7], out[8] = log1p(effective) / 2, log1p(max(effective - cost, 0.0) / (pot + cost)) / 2
    out[9], out[10], out[11] = min(cost / max(effective, 1e-3), 1.0), cost >= 0.999 * effective, cost > 0
    out[12] = min(2 * _seat_value(observation, at.TOTAL_BETS, players, 0) * unit / pot, 2.0)


@rule
def _describe_position(observation: Any, players: int, opponents: int, button: int, out: Any) -> None:
    seated = (
        _seats_with(observation, at.CHIPS, players) | _seats_with(observation, at.TOTAL_BETS, players) | 1
    )
    all_in = _seats_with(observation, at.ALL_IN, players) & opponents
    small_blind, big_blind = blind_seats(seated, button)
    behind = opponents & ~all_in & ((2 << button) - 1)  # who acts later than this seat after the flop
    matched = 0
    for place in each(opponents):
        bet = _seat_value(observation, at.BETS, players, place)
        matched += bet > 0 and bet >= observation[at.CURRENT_BET]
    out[0] = popcount(seated) / 10
    out[1], out[2], out[3] = button == 0, small_blind == 0, big_blind == 0
    out[4], out[5] = min(popcount(opponents), 5) / 3, popcount(opponents) == 1
    out[6], out[7] = min(popcount(behind), 5) / 3, behind == 0
    out[8] = min(popcount(seated & ((2 << button) - 2)), 5) / 3
    out[9], out[10] = min(popcount(all_in), 3) / 2, min(matched, 4) / 2


@rule
def _describe_story(observation: Any, players: int, button: int, out: Any) -> None:
    """Eight values a street: who raised, called and checked, and the last raise. Then the opener's seat."""
    raised_on = 0
    for age in range(history_rows(players)):
        row = at.SEATS + at.NUM_SEAT_FIELDS * players + at.NUM_COLUMNS * age
        place = round(observation[row + at.ACTOR] * 10) - 1
        if place < 0:
            break
        kind, street = round(observation[row + at.KIND] * 3), round(observation[row + at.STREET] * 3) & 3
        base, other = 8 * street, place > 0
        if kind == RAISE:
            out[base + other] += 0.7
            if not has(raised_on, street):
                out[base + 5 + other] = 1
                out[base + 7] = log1p(min(observation[row + at.AMOUNT] * at.UNIT_BIG_BLINDS, _DEEPEST)) / 3
                if street == 0 and other:
                    out[32] = min((button - place + 2) % players + 1, 6) / 3
            raised_on |= 1 << street
        elif kind == CALL:
            out[base + 2 + other] += 0.7
        elif kind == CHECK and other:
            out[base + 4] += 0.7


@rule
def _same_betting(observation: Any, other: Any) -> bool:
    differences = 0
    for i in range(u64(at.BET_ROUND), u64(len(observation))):
        differences |= observation[i] != other[i]
    return differences == 0


@kernel
def write_betting_features(observations: Array, players: int, out: Array) -> None:
    """Fill the columns of `out` after those of the cards, which are zeros."""
    for i in range(len(observations)):
        observation, row = observations[i], out[i]
        if i and _same_betting(observation, observations[i - 1]):
            for column in range(_MONEY, NUM_FEATURES):
                row[column] = out[i - 1, column]
            continue
        street = 0
        for later in range(1, RIVER + 1):
            street = later if observation[at.BET_ROUND + later] else street
        opponents = _seats_with(observation, at.IN_HAND, players) & ~1
        button = next_seat(_seats_with(observation, at.DEALER, players) | 1 << players, -1) % players
        _describe_money(observation, players, street, opponents, row[_MONEY:])
        _describe_position(observation, players, opponents, button, row[_POSITION:])
        _describe_story(observation, players, button, row[_STORY:])
