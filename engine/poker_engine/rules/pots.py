"""Who wins what: side pots, showdowns and odd chips."""

from typing import Any

from poker_engine.compiled.bits import at_most_one, first, i64, lowest, next_seat, u64
from poker_engine.compiled.intrinsics import each, pick, popcount
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.records import Hand, cards_at_showdown
from poker_engine.rules.strength import card_bit, strength

MAIN_POT = -1  # the `floor` of the first pot
_UNCAPPED = 1 << 62


@rule
def hole_cards(hand: Hand, seat: int) -> Any:
    return card_bit(hand.hole[seat, 0]) | card_bit(hand.hole[seat, 1])


@rule
def board_cards(hand: Hand, count: int) -> Any:
    cards = u64(0)
    for i in range(5):
        cards |= pick(i < count, card_bit(hand.board[i]), u64(0))
    return cards


@rule
def rank_hands(hand: Hand) -> None:
    board = board_cards(hand, cards_at_showdown(hand))
    for seat in each(hand.live):
        hand.strength[seat] = strength(board | hole_cards(hand, seat))


@rule
def next_pot(hand: Hand, floor: int) -> tuple[int, int, int]:
    """The pot that starts above the total `floor`: its own top total, its chips and who can win it."""
    contenders, level, highest = 0, _UNCAPPED, 0
    for seat in each(hand.live):
        stake = hand.committed[seat] - hand.dead[seat]
        contenders |= (stake > floor) << seat
        level = min(level, pick(stake > floor, stake, _UNCAPPED))
        highest = max(highest, stake)
    cap = pick(level == highest, _UNCAPPED, level)  # folded chips above every live total join the last pot
    chips = dead = 0
    for seat in each(hand.seated):
        chips += max(min(hand.committed[seat] - hand.dead[seat], cap) - max(floor, 0), 0)
        dead += hand.dead[seat]
    return level, chips + dead * (floor == MAIN_POT), contenders


@rule
def best_hands(hand: Hand, contenders: int) -> int:
    best, winners = 0, 0
    for seat in each(contenders):
        value = i64(hand.strength[seat])
        winners = pick(value > best, 0, winners) | (value >= best) << seat
        best = max(best, value)
    return winners


@rule
def split_pot(hand: Hand, chips: int, winners: int, payout: Any) -> None:
    """Add each winner's share to `payout`. Odd chips go one each, starting left of the button."""
    if at_most_one(winners):
        payout[lowest(winners)] += chips
        return
    count = popcount(winners)
    seat = i64(hand.button)
    for place in each(first(count)):
        seat = next_seat(winners, seat)
        payout[seat] += chips // count + (place < chips % count)


@routine
def award_pots(hand: Hand) -> None:
    """Fill `payout` from `strength`. An uncalled bet is a pot that only its owner can win."""
    for seat in each(hand.live):
        hand.payout[seat] = 0
    floor, left = MAIN_POT, hand.pot
    while left > 0:
        floor, chips, contenders = next_pot(hand, floor)
        if not contenders:  # only in a corrupt record, which the invariants then report
            return
        split_pot(hand, chips, best_hands(hand, contenders), hand.payout)
        left -= chips


@rule
def net_chips(hand: Hand, seat: int) -> Any:
    return hand.payout[seat] - hand.committed[seat]
