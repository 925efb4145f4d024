"""Betting: what the seat to act may do, what an action does, and whose turn is next."""

from poker_engine.compiled.bits import at_most_one, has, i64, lowest, next_seat
from poker_engine.compiled.intrinsics import each, pick
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.pots import after_rake, award_pots, rank_hands
from poker_engine.rules.records import (
    CALL,
    CHECK,
    FOLD,
    RAISE,
    SHOWDOWN,
    UNCONTESTED,
    Hand,
    history_slot,
    pack_action,
    seat_of,
)


@rule
def call_cost(hand: Hand) -> int:
    mine = seat_of(hand, hand.to_act)
    return min(hand.current_bet - mine.bet, mine.stack)


@rule
def raise_bounds(hand: Hand) -> tuple[int, int]:
    """The smallest and the largest total to raise to, if raising is allowed."""
    mine = seat_of(hand, hand.to_act)
    all_in = mine.bet + mine.stack
    low = min(hand.current_bet + hand.min_raise, all_in)
    return low, low if hand.structure.fixed_limit else all_in


@rule
def _is_full_raise(hand: Hand, growth: int) -> bool:
    """Whether this much more reopens the betting. Under a fixed limit, half a bet is enough."""
    return growth << hand.structure.fixed_limit >= hand.min_raise


@rule
def _can_answer(hand: Hand, seat: int) -> bool:
    """Whether a seat has the chips to call more than the current bet."""
    return seat_of(hand, seat).bet + seat_of(hand, seat).stack > hand.current_bet


@rule
def _may_raise(hand: Hand) -> bool:
    seat = i64(hand.to_act) & 15
    mine, others = seat_of(hand, seat), hand.active & ~(1 << seat)
    # A seat that has acted matched the bet of that moment, so what it owes is how far the bet has grown.
    owed = hand.current_bet - mine.bet
    is_open = (has(hand.acted, seat) == 0) | _is_full_raise(hand, owed)
    allowed: bool = (mine.stack > owed) & is_open & (hand.raises_left > 0) & (others != 0)
    if allowed & (not _can_answer(hand, lowest(pick(others, others, 1)))):  # the first is seldom too short
        allowed = False
        for other in each(others):
            allowed |= _can_answer(hand, other)
    return allowed


@rule
def legal_actions(hand: Hand) -> tuple[int, int, int]:
    """The cost of a call, and the bounds of a raise (both 0 if there is none)."""
    (low, high), allowed = raise_bounds(hand), _may_raise(hand)
    return call_cost(hand), pick(allowed, low, 0), pick(allowed, high, 0)


def allows(cost: int, low: int, high: int, kind: int, amount: int) -> bool:
    """Whether an action is among those that `legal_actions` returned."""
    if kind == RAISE:
        return high > 0 and low <= amount <= high
    return kind == FOLD or kind == (CALL if cost else CHECK)


_allows = rule(allows)


@rule
def is_legal(hand: Hand, kind: int, amount: int) -> bool:
    cost, low, high = legal_actions(hand)
    return _allows(cost, low, high, kind, amount)


@rule
def pay(hand: Hand, seat: int, chips: int) -> None:
    """Move chips from a stack to the pot. A seat that this empties is all-in."""
    mine = seat_of(hand, seat)
    mine.stack -= chips
    mine.committed += chips
    hand.pot += chips
    hand.active &= ~((mine.stack == 0) << seat)


@rule
def open_street(hand: Hand, street: int) -> None:
    hand.street = street
    hand.min_raise = hand.big_blind * hand.structure.bet[street]
    hand.raises_left = hand.structure.cap[street]


@rule
def _clear_street(hand: Hand) -> None:
    for seat in each(hand.seated):
        seat_of(hand, seat).bet = 0
    hand.current_bet = 0
    hand.min_raise = hand.big_blind
    hand.acted = 0


@routine
def _show_down(hand: Hand) -> None:
    hand.outcome = SHOWDOWN
    hand.street = hand.structure.last_street
    rank_hands(hand)
    award_pots(hand)


@rule
def _finish(hand: Hand) -> None:
    hand.to_act = -1
    hand.waiting = 0
    if at_most_one(hand.live):
        hand.outcome = UNCONTESTED
        seat_of(hand, lowest(hand.live)).payout = after_rake(hand, 0, hand.pot)
    else:
        _show_down(hand)


@rule
def next_turn(hand: Hand, seat: int) -> bool:
    """Where two or more have chips, give the turn to the next seat after `seat` that owes one.

    Returns whether there was one. If not, `close_betting` must follow.
    """
    hand.waiting &= hand.active
    goes_on = (hand.waiting != 0) & (not at_most_one(hand.active))
    hand.to_act = next_seat(pick(goes_on, i64(hand.waiting), 1), seat)
    return goes_on


@rule
def close_betting(hand: Hand) -> None:
    """Let the last player with chips answer an all-in; or else deal the next street, or finish."""
    no_more_betting = at_most_one(hand.active)
    if (hand.waiting != 0) & (not at_most_one(hand.live)):
        # That player owes at most the highest bet really made, and may owe nothing.
        highest, last = 0, lowest(hand.waiting)
        for other in each(hand.seated):
            highest = max(highest, seat_of(hand, other).bet * has(hand.live, other))
        hand.current_bet = highest
        if seat_of(hand, last).bet != highest:
            hand.to_act = last
            return
    _clear_street(hand)
    if no_more_betting or hand.street == hand.structure.last_street:
        _finish(hand)
    else:
        open_street(hand, i64(hand.street) + 1)
        hand.waiting = hand.active
        hand.to_act = next_seat(hand.active, hand.button)


@rule
def act(hand: Hand, kind: int, raise_to: int) -> bool:
    """Play a legal action for the seat to act. Returns what `next_turn` does.

    The kinds share one path, as branches on them mispredict.
    """
    seat = i64(hand.to_act) & 15
    mine, raised, folded = seat_of(hand, seat), kind == RAISE, kind == FOLD
    chips = pick(raised, raise_to - mine.bet, pick(folded, 0, call_cost(hand)))
    pay(hand, seat, chips)
    mine.bet += chips
    if hand.structure.fixed_limit:
        hand.raises_left -= _is_full_raise(hand, mine.bet - hand.current_bet)
    # An all-in below a full raise leaves the increment as it was.
    hand.min_raise = max(hand.min_raise, mine.bet - hand.current_bet)
    hand.current_bet = max(hand.current_bet, mine.bet)
    hand.live &= ~(folded << seat)
    hand.active &= hand.live
    hand.waiting = pick(raised, hand.active, hand.waiting) & ~(1 << seat)
    hand.acted |= 1 << seat
    entry = pack_action(seat, kind, hand.street, pick(raised, raise_to, chips))
    history_slot(hand, hand.actions_played).entry = entry
    hand.actions_played += 1
    return next_turn(hand, seat)


@rule
def apply(hand: Hand, kind: int, raise_to: int) -> None:
    """Play a legal action, and all that follows from it."""
    if not act(hand, kind, raise_to):
        close_betting(hand)


@rule
def complete_bet(hand: Hand, raise_to: int) -> bool:
    """A house rule of poker sites, played only in their hand histories. Returns whether it applied.

    An all-in below the smallest bet is no bet there: anyone may raise it, to one full bet or more.
    """
    mine = seat_of(hand, hand.to_act)
    full_bet, all_in = hand.big_blind * hand.structure.bet[hand.street], mine.bet + mine.stack
    low = min(full_bet, all_in)
    if not 0 < hand.current_bet < low <= raise_to <= (low if hand.structure.fixed_limit else all_in):
        return False
    if raise_to >= full_bet:
        hand.acted = 0  # as after a first bet, everyone may raise
    apply(hand, RAISE, raise_to)
    return True
