"""What a trained network sees: features worked out from the flat observation, and from nothing else.

They are the same for any number of seats, which lets one network play at any table. Checkpoints
depend on their meaning and order, so a change needs a new FEATURES_VERSION beside this one.
"""

from math import log1p
from typing import Any

import numpy as np

import poker_engine.observations.flat as at
from poker_agents.reading import chen_score, longest_suit, rank_set, straight_outs
from poker_engine.cards.enumeration import HOLDINGS
from poker_engine.compiled.bits import has, i64, next_seat, u32, u64
from poker_engine.compiled.intrinsics import each, pick, popcount
from poker_engine.compiled.jit import kernel, rule
from poker_engine.observations.flat import history_rows
from poker_engine.rules.records import CALL, CHECK, FLOP, RAISE, RIVER, Array
from poker_engine.rules.strength import PAIR, card_bit, strength, suit_ranks, top_rank

FEATURES_VERSION = 1
_HOLE, _BOARD, _MADE, _MONEY, _POSITION, _STORY, NUM_FEATURES = 0, 30, 50, 71, 84, 95, 128
SEATS_DEALT_IN = _POSITION  # the feature that counts the players dealt in, in tenths
_DEEPEST = 250.0  # in big blinds; a deeper stack looks like this one


@rule
def _cards(observation: Any, start: int) -> Any:
    cards = u64(0)
    for card in range(52):
        cards |= pick(observation[u64(start + card)] > 0, card_bit(card), u64(0))
    return cards


@rule
def _describe_hole(hole: Any, out: Any) -> None:
    ranks = rank_set(hole)
    high = i64(top_rank(ranks))
    low = high if popcount(ranks) == 1 else i64(top_rank(ranks & ~(1 << high)))
    suited = longest_suit(hole, u64(0))[0] == 2
    out[high] = out[13 + low] = 1
    out[26], out[27] = suited, high == low
    out[28], out[29] = chen_score(high, low, suited) / 10, (high - low) / 6


@rule
def _describe_board(board: Any, out: Any) -> None:
    most_of_a_suit = most_of_a_straight = 0
    for suit in range(4):
        most_of_a_suit = max(most_of_a_suit, popcount(suit_ranks(board, suit)))
        for rank in each(suit_ranks(board, suit)):
            out[rank] += 1
    ace_low = rank_set(board) << 1 | rank_set(board) >> 12
    for start in range(10):
        most_of_a_straight = max(most_of_a_straight, popcount(ace_low >> start & 31))
    category = strength(board) >> 20
    out[13], out[14] = category >= PAIR, category > PAIR
    out[15], out[16], out[17] = most_of_a_suit >= 2, most_of_a_suit >= 3, most_of_a_suit >= 4
    out[18], out[19] = most_of_a_straight >= 3, most_of_a_straight >= 4


@rule
def _describe_made_hand(hole: Any, board: Any, street: int, holdings: Array, rivals: Array, out: Any) -> None:
    """`rivals` has the strength of every holding on this board."""
    mine = strength(hole | board)
    possible = beaten = tied = u32(0)
    for i in range(len(holdings)):
        free = holdings[i] & (hole | board) == 0
        possible = u32(possible + free)
        beaten = u32(beaten + (free & (rivals[i] < mine)))
        tied = u32(tied + (free & (rivals[i] == mine)))
    share = (beaten + tied / 2) / possible
    out[mine >> 20] = 1
    # The powers spread out the top of the scale, where the large pots are decided.
    out[9], out[10], out[11], out[12] = 2 * share, 2 * share**4, 2 * share**16, 2 * share**64
    out[13] = tied / possible
    out[14] = mine >> 20 > strength(board) >> 20
    out[15] = popcount(rank_set(hole) >> top_rank(rank_set(board)) >> 1) / 2
    length, suit = longest_suit(hole, board)
    out[16] = (top_rank(suit_ranks(hole, suit)) + 1) / 13 if length >= 4 else 0
    if street != RIVER:
        outs = straight_outs(hole, board)
        out[17], out[18], out[19], out[20] = length == 4, length == 3 and street == FLOP, outs >= 1, outs >= 2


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
    small_blind = button if popcount(seated) == 2 else next_seat(seated, button)
    behind = opponents & ~all_in & ((2 << button) - 1)  # who acts later than this seat after the flop
    matched = 0
    for place in each(opponents):
        bet = _seat_value(observation, at.BETS, players, place)
        matched += bet > 0 and bet >= observation[at.CURRENT_BET]
    out[0] = popcount(seated) / 10
    out[1], out[2], out[3] = button == 0, small_blind == 0, next_seat(seated, small_blind) == 0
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


@kernel
def _write_features(observations: Array, players: int, holdings: Array, rivals: Array, out: Array) -> None:
    ranked_board = u64(0)
    for i in range(len(observations)):
        observation, row = observations[i], out[i]
        hole, board = _cards(observation, at.HOLE_CARDS), _cards(observation, at.COMMUNITY_CARDS)
        street = min(max(i64(popcount(board)) - 2, 0), RIVER)
        _describe_hole(hole, row[_HOLE:])
        if street:
            if board != ranked_board:  # LBR asks about one board for many rows
                for k in range(len(holdings)):
                    rivals[k] = strength(holdings[k] | board)
                ranked_board = board
            _describe_board(board, row[_BOARD:])
            _describe_made_hand(hole, board, street, holdings, rivals, row[_MADE:])
        opponents = _seats_with(observation, at.IN_HAND, players) & ~1
        button = next_seat(_seats_with(observation, at.DEALER, players) | 1 << players, -1) % players
        _describe_money(observation, players, street, opponents, row[_MONEY:])
        _describe_position(observation, players, opponents, button, row[_POSITION:])
        _describe_story(observation, players, button, row[_STORY:])


def features(observations: Array, num_players: int) -> Array:
    """float32 `[n, NUM_FEATURES]`, for contiguous float32 observations of a table of `num_players`."""
    out = np.zeros((len(observations), NUM_FEATURES), np.float32)
    _write_features(observations, num_players, HOLDINGS, np.empty(len(HOLDINGS), np.uint32), out)
    return out
