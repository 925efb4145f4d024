"""The start of a hand: positions, forced bets and cards."""

from typing import Any

from poker_engine.compiled.bits import first, i64, next_seat
from poker_engine.compiled.intrinsics import each, popcount
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.betting import close_betting, next_turn, open_street, pay
from poker_engine.rules.records import (
    ANTE,
    BIG_BLIND,
    CONTINUES,
    DEAD_ANTE,
    LIVE_POST,
    NO_CARD,
    SMALL_BLIND,
    STRADDLE,
    Hand,
    cards_at_showdown,
    seat_of,
)


@rule
def blind_seats(seated: int, button: int) -> tuple[int, int]:
    """The seats of the small and the big blind. Heads-up, the button is the small blind."""
    small_blind = i64(button) if popcount(seated) == 2 else next_seat(seated, button)
    return small_blind, next_seat(seated, small_blind)


@rule
def open_hand(hand: Hand) -> None:
    """Clear a record whose `num_seats`, stacks, `button`, blinds and `structure` are set."""
    total = seated = 0
    for seat in each(first(hand.num_seats)):
        mine = seat_of(hand, seat)
        total += mine.stack
        seated |= (mine.stack > 0) << seat
        mine.bet = mine.committed = mine.posted = mine.dead = mine.payout = mine.strength = 0
        mine.hole[0] = mine.hole[1] = NO_CARD
    hand.total_chips = total
    hand.seated = hand.live = hand.active = seated
    hand.waiting = hand.acted = hand.actions_played = 0
    hand.pot = hand.current_bet = hand.big_blind_bet = 0
    hand.outcome, hand.to_act = CONTINUES, -1
    open_street(hand, i64(hand.structure.first_street))
    hand.small_blind_seat, hand.big_blind_seat = blind_seats(seated, i64(hand.button))
    hand.last_blind_seat = hand.button


@rule
def post(hand: Hand, seat: int, kind: int, amount: int, log: Any) -> None:
    """Take a forced bet, or as much of it as the seat has. `log`, unless None, gains a row for it."""
    mine = seat_of(hand, seat)
    chips = min(amount, mine.stack)
    pay(hand, seat, chips)
    mine.posted += chips
    if kind == DEAD_ANTE:
        mine.dead += chips
    elif kind != ANTE:
        mine.bet += chips
        hand.current_bet = max(hand.current_bet, amount, mine.bet)  # a short blind keeps its price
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
def post_forced_bets(hand: Hand, ante: int, big_blind_ante: int, straddle: int, log: Any) -> None:
    if ante:
        for seat in each(hand.seated):
            post(hand, seat, ANTE, ante, log)
    if hand.structure.blinds:
        post(hand, hand.small_blind_seat, SMALL_BLIND, hand.small_blind, log)
        post(hand, hand.big_blind_seat, BIG_BLIND, hand.big_blind, log)
    if big_blind_ante:
        post(hand, hand.big_blind_seat, DEAD_ANTE, big_blind_ante, log)
    if straddle > hand.big_blind and popcount(hand.seated) > 2:
        seat = next_seat(hand.seated, hand.big_blind_seat)
        if seat_of(hand, seat).stack >= straddle:  # a stack that cannot cover it does not straddle
            post(hand, seat, STRADDLE, straddle, log)


@rule
def cards_needed(hand: Hand) -> Any:
    return i64(hand.structure.hole_cards) * i64(popcount(hand.seated)) + cards_at_showdown(hand)


@rule
def deal_cards(hand: Hand, deck: Any) -> None:
    """Each seat's cards in one go, starting left of the button, and then the board."""
    seat, count = i64(hand.button), i64(hand.structure.hole_cards)
    position = 0
    for _ in each(hand.seated):
        seat = next_seat(hand.seated, seat)
        hole = seat_of(hand, seat).hole
        hole[0], hole[1] = deck[position], deck[position + count - 1]
        position += count
    board = cards_at_showdown(hand)
    for i in range(5):
        hand.board[i] = deck[position + i] if i < board else NO_CARD


@routine
def _end_unplayed(hand: Hand) -> None:
    """The forced bets have left at most one player with chips. That is rare, so it is kept out of line."""
    close_betting(hand)


@rule
def open_betting(hand: Hand) -> None:
    hand.waiting = hand.active
    if not next_turn(hand, i64(hand.last_blind_seat)):
        _end_unplayed(hand)
