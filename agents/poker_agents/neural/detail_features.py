"""What version 3 of the features adds: finer views of the stacks, the positions, the bets and the board."""

from math import log1p, log2
from typing import Any

from poker_agents.neural.betting_features import NUM_FEATURES, opponents_of, remembered
from poker_agents.reading import rank_set
from poker_engine.compiled.bits import has, i64, lowest, next_seat
from poker_engine.compiled.intrinsics import each, popcount
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.betting import call_cost
from poker_engine.rules.dealing import blind_seats
from poker_engine.rules.pots import board_cards
from poker_engine.rules.records import (
    CALL,
    RAISE,
    Array,
    Hand,
    cards_on_board,
    history_entry,
    seat_of,
    table_at,
)
from poker_engine.rules.strength import top_rank

_STAKES = NUM_FEATURES
_RAISES, _SEATS, _TEXTURE, NUM_DETAILED = _STAKES + 21, _STAKES + 36, _STAKES + 54, _STAKES + 60
_DEEPEST = 500.0  # in big blinds


@rule
def _spread(value: float, count: int, out: Any) -> None:
    """A one-hot of `count` places, which a value between two of them shares out."""
    value = min(max(value, 0.0), count - 1.001)
    below = i64(value)
    out[below], out[below + 1] = below + 1 - value, value - below


@rule
def _shared_chips(hand: Hand, seat: int) -> float:
    """The most that the seat to act can lose to that one, in big blinds."""
    mine, theirs = seat_of(hand, hand.to_act), seat_of(hand, seat)
    return min(min(mine.stack + mine.committed, theirs.stack + theirs.committed) / hand.big_blind, _DEEPEST)


@rule
def _describe_stakes(hand: Hand, out: Any) -> None:
    mine, unit = seat_of(hand, hand.to_act), 1 / hand.big_blind
    deepest, shortest, earlier = 0.0, _DEEPEST, hand.pot
    for seat in each(opponents_of(hand)):
        deepest, shortest = max(deepest, _shared_chips(hand, seat)), min(shortest, _shared_chips(hand, seat))
    for seat in each(hand.seated):
        earlier -= seat_of(hand, seat).bet
    pot, cost = max(hand.pot * unit, 0.5), max(call_cost(hand), 0) * unit
    behind = max(deepest - mine.committed * unit - cost, 0.0)
    _spread(log2(max(deepest, 1.0)) - 1, 9, out)
    _spread(log2(behind / (pot + cost) + 0.25) / 1.5 + 4 / 3, 7, out[9:])
    out[16] = log1p(shortest) / 2
    # Before the flop, what went in earlier is the antes.
    out[17] = log1p(min(max(earlier, 0) * unit, 2 * _DEEPEST)) / (2 if hand.street else 1)
    out[18] = log1p(min(cost / max(pot - cost, 0.5), 100.0))
    out[19], out[20] = min(4 * mine.bet * unit / pot, 2.0), min(cost, 4.0) / 2


@rule
def _describe_raises(hand: Hand, out: Any) -> int:
    """Each street's last raise as a share of its pot, and counts of raises. Returns the latest other raiser.

    If there is none, that is the next opponent.
    """
    raiser, raised_on, now, before_the_flop = -1, 0, 0, 0
    pot, bets, callers, later = hand.pot, 0, 0, i64(hand.street)
    for seat in each(hand.seated):
        bets += seat_of(hand, seat).bet
    for age in range(remembered(hand)):
        seat, kind, street, amount = history_entry(hand, i64(hand.actions_played) - 1 - age)
        if street != later:
            pot, bets, callers, later = pot - bets, 0, 0, street
        callers += kind == CALL
        if kind != RAISE:
            continue
        now, before_the_flop = now + (street == hand.street), before_the_flop + (street == 0)
        if raiser < 0 and has(opponents_of(hand), seat):
            raiser = seat
        if not has(raised_on, street):
            out[street] = 4 * amount / max(pot, amount, 1)
            out[13 + (street > 0)] += min(callers, 3) / 2
            bets = bets if street == hand.street else amount * (1 + callers)
        raised_on |= 1 << street
    out[4 + min(now, 3)] = out[8 + min(before_the_flop, 4)] = 1
    return raiser if raiser >= 0 else int(next_seat(opponents_of(hand) | 1 << hand.to_act, hand.to_act))


@rule
def _steps(hand: Hand, seat: int, goal: int) -> int:
    """How many of the seats that were dealt in come after `seat`, up to and with `goal`."""
    steps = 0
    while seat != goal and steps < hand.num_seats:
        seat, steps = next_seat(hand.seated, seat), steps + 1
    return steps


@rule
def _describe_seats(hand: Hand, rival: int, out: Any) -> None:
    seat, button = i64(hand.to_act), i64(hand.button)
    big_blind = blind_seats(i64(hand.seated), button)[1]
    out[min(_steps(hand, seat, big_blind), 8)] = 1
    out[9 + min(_steps(hand, rival, big_blind), 6)] = 1
    out[16] = _steps(hand, rival, button) < _steps(hand, seat, button)
    out[17] = log1p(_shared_chips(hand, rival)) / 2


@rule
def _describe_texture(board: Any, out: Any) -> None:
    ranks = rank_set(board)
    top, ace_low = top_rank(ranks), ranks << 1 | ranks >> 12
    out[0], out[1], out[2] = top / 6, top_rank(ranks & ~(1 << top)) / 6, lowest(ranks) / 6
    out[3] = popcount(ranks >> 8) / 2
    for start in range(10):
        out[4] += (popcount(ace_low >> start & 31) >= 3) / 2
        out[5] += (popcount(ace_low >> start & 31) >= 2) / 4


@kernel
def write_detail_features(tables: Array, settings: Array, rows: Array, out: Array) -> None:
    """Fill the columns of `out` after those of version 2, which are zeros, for the seats to act."""
    for i in range(len(rows)):
        hand, row = table_at(tables, rows[i]).hand, out[i]
        if hand.to_act < 0:
            continue
        _describe_stakes(hand, row[_STAKES:])
        _describe_seats(hand, _describe_raises(hand, row[_RAISES:]), row[_SEATS:])
        board = board_cards(hand, cards_on_board(hand))
        if board:
            _describe_texture(board, row[_TEXTURE:])
