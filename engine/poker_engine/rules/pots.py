"""Who wins what: side pots, showdowns, odd chips and the rake."""

from typing import Any

from poker_engine.compiled.bits import at_most_one, first, has, i64, u32, u64
from poker_engine.compiled.intrinsics import each, pick, popcount
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.records import PREFLOP, WHOLE_RAKE, Hand, cards_at_showdown, seat_of
from poker_engine.rules.strength import card_bit, strength

MAIN_POT = -1  # the `floor` of the first pot
_UNCAPPED = 1 << 62


@rule
def hole_cards(hand: Hand, seat: int) -> Any:
    hole = seat_of(hand, seat).hole
    return card_bit(hole[0]) | card_bit(hole[1])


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
        seat_of(hand, seat).strength = strength(board | hole_cards(hand, seat))


@rule
def _stake(hand: Hand, seat: int) -> int:
    """What a seat has put in that the others must match."""
    return seat_of(hand, seat).committed - seat_of(hand, seat).dead


@rule
def next_pot(hand: Hand, floor: int) -> tuple[int, int, int]:
    """The pot that starts above the total `floor`: its own top total, its chips and who can win it."""
    contenders, level, highest = 0, _UNCAPPED, 0
    for seat in each(hand.live):
        stake = _stake(hand, seat)
        contenders |= (stake > floor) << seat
        level = min(level, pick(stake > floor, stake, _UNCAPPED))
        highest = max(highest, stake)
    cap = pick(level == highest, _UNCAPPED, level)  # folded chips above every live total join the last pot
    chips = dead = 0
    for seat in each(hand.seated):
        chips += max(min(_stake(hand, seat), cap) - max(floor, 0), 0)
        dead += seat_of(hand, seat).dead
    return level, chips + dead * (floor == MAIN_POT), contenders


@rule
def uncalled_bet(hand: Hand) -> tuple[int, int]:
    """The seat that has put in the most, and the chips that come back to it because nobody matched them."""
    bettor = highest = second = 0
    for seat in each(hand.seated):
        stake = _stake(hand, seat)
        bettor = pick(stake > highest, seat, bettor)
        highest, second = max(highest, stake), max(second, min(highest, stake))
    return bettor, (highest - second) * has(hand.live, bettor)


@rule
def _pro_rata(chips: int, part: int, whole: int) -> Any:
    """`chips * part // whole`, exactly. The product may overflow, but not the error of an estimate."""
    estimate = i64(chips * (part / whole))
    return estimate + i64(u64(chips) * u64(part) - u64(estimate) * u64(whole)) // whole


@routine
def _rake_from(hand: Hand, below: int, chips: int) -> Any:
    """The pots pay the hand's rake in proportion to their called chips. Running totals keep its sum exact."""
    called = hand.pot - uncalled_bet(hand)[1]
    if hand.street == PREFLOP or called == 0:  # no flop, no drop
        return 0
    rake = min(_pro_rata(called, i64(hand.rake_share), WHOLE_RAKE), hand.rake_cap)
    return _pro_rata(rake, min(below + chips, called), called) - _pro_rata(rake, min(below, called), called)


@rule
def after_rake(hand: Hand, below: int, chips: int) -> Any:
    """What the winners of a pot of `chips` share. The pots before it hold `below`."""
    return chips - _rake_from(hand, below, chips) if hand.rake_share else chips


@rule
def compare_hand(best: int, winners: int, strength: int, seat: int) -> tuple[Any, Any]:
    """The best strength and the seats that have it, after one more hand is shown. Both start at 0."""
    kept = pick(strength > best, u32(0), u32(winners))
    return max(best, strength), u32(kept | pick(strength >= best, u32(1 << seat), u32(0)))


@rule
def best_hands(hand: Hand, contenders: int) -> Any:
    best = winners = u32(0)
    for seat in each(contenders):
        best, winners = compare_hand(best, winners, seat_of(hand, seat).strength, seat)
    return i64(winners)


@rule
def share_of(hand: Hand, chips: int, winners: int, seat: int) -> Any:
    """What one of a pot's winners takes. Odd chips go one each, starting left of the button."""
    if at_most_one(winners):
        return chips
    twice_around = winners | winners << 16
    earlier = twice_around & first(seat + 16 * (seat <= hand.button)) & ~first(hand.button + 1)
    count = i64(popcount(winners))
    return chips // count + (i64(popcount(earlier)) < chips % count)


@rule
def award_pots(hand: Hand) -> None:
    """Fill `payout` from `strength`. An uncalled bet is a pot that only its owner can win."""
    for seat in each(hand.live):
        seat_of(hand, seat).payout = 0
    floor, left = MAIN_POT, hand.pot
    while left > 0:
        floor, chips, contenders = next_pot(hand, floor)
        if not contenders:  # only in a corrupt record, which the invariants then report
            return
        winners, shared = best_hands(hand, contenders), after_rake(hand, hand.pot - left, chips)
        for seat in each(winners):
            seat_of(hand, seat).payout += share_of(hand, shared, winners, seat)
        left -= chips


@rule
def net_chips(hand: Hand, seat: int) -> Any:
    return seat_of(hand, seat).payout - seat_of(hand, seat).committed


@rule
def chips_of(hand: Hand, seat: int) -> int:
    """The chips behind, and once the hand is over those won too."""
    return seat_of(hand, seat).stack + seat_of(hand, seat).payout
