"""The start of a hand: positions, forced bets and cards."""

from typing import Any

from poker_engine.compiled.bits import first, i64, next_seat
from poker_engine.compiled.intrinsics import each, popcount
from poker_engine.compiled.jit import rule
from poker_engine.rules.betting import pass_turn, pay
from poker_engine.rules.records import (
    ANTE,
    BIG_BLIND,
    CONTINUES,
    DEAD_ANTE,
    LIVE_POST,
    PREFLOP,
    SMALL_BLIND,
    Hand,
)


@rule
def blind_seats(seated: int, button: int) -> tuple[int, int]:
    """The seats of the small and the big blind. Heads-up, the button is the small blind."""
    small_blind = i64(button) if popcount(seated) == 2 else next_seat(seated, button)
    return small_blind, next_seat(seated, small_blind)


@rule
def open_hand(hand: Hand) -> None:
    """Clear a record whose `num_seats`, `stack`, `button` and blinds are set, and place the blinds."""
    total = seated = 0
    for seat in each(first(hand.num_seats)):
        total += hand.stack[seat]
        seated |= (hand.stack[seat] > 0) << seat
        hand.bet[seat] = hand.committed[seat] = hand.dead[seat] = hand.payout[seat] = 0
    hand.total_chips = total
    hand.seated = hand.live = hand.active = seated
    hand.waiting = hand.acted = hand.num_actions = 0
    hand.pot = hand.current_bet = hand.big_blind_bet = 0
    hand.min_raise = hand.big_blind
    hand.street, hand.outcome, hand.to_act = PREFLOP, CONTINUES, -1

    hand.small_blind_seat, hand.big_blind_seat = blind_seats(seated, i64(hand.button))
    hand.last_blind_seat = hand.button


@rule
def post(hand: Hand, seat: int, kind: int, amount: int, log: Any) -> None:
    """Take a forced bet, or as much of it as the seat has. `log`, unless None, gains a row for it."""
    chips = min(amount, hand.stack[seat])
    pay(hand, seat, chips)
    if kind == DEAD_ANTE:
        hand.dead[seat] += chips
    elif kind != ANTE:
        hand.bet[seat] += chips
        hand.current_bet = max(hand.current_bet, amount, hand.bet[seat])  # a short blind keeps its price
        if kind != LIVE_POST:
            hand.last_blind_seat = seat
        if kind == BIG_BLIND:
            hand.big_blind_bet = chips
    if log is not None:
        row = 0
        while log[row, 0] >= 0:  # unused rows hold -1
            row += 1
        log[row, 0], log[row, 1], log[row, 2] = seat, kind, amount


@rule
def post_forced_bets(hand: Hand, ante: int, big_blind_ante: int, log: Any) -> None:
    if ante:
        for seat in each(hand.seated):
            post(hand, seat, ANTE, ante, log)
    post(hand, hand.small_blind_seat, SMALL_BLIND, hand.small_blind, log)
    post(hand, hand.big_blind_seat, BIG_BLIND, hand.big_blind, log)
    if big_blind_ante:
        post(hand, hand.big_blind_seat, DEAD_ANTE, big_blind_ante, log)


@rule
def cards_needed(hand: Hand) -> Any:
    return 2 * i64(popcount(hand.seated)) + 5


@rule
def deal_cards(hand: Hand, deck: Any) -> None:
    """Two consecutive cards to each seat, starting left of the button, and then the board."""
    seat = i64(hand.button)
    position = 0
    for _ in each(hand.seated):
        seat = next_seat(hand.seated, seat)
        hand.hole[seat, 0], hand.hole[seat, 1] = deck[position], deck[position + 1]
        position += 2
    for i in range(5):
        hand.board[i] = deck[position + i]


@rule
def open_betting(hand: Hand) -> None:
    hand.waiting = hand.active
    pass_turn(hand, i64(hand.last_blind_seat))
