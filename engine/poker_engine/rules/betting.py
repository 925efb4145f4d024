"""Betting: what the seat to act may do, what an action does, and whose turn is next."""

from typing import Any

from poker_engine.compiled.bits import at_most_one, first, has, i64, lowest, next_seat, u64
from poker_engine.compiled.generator import extend_hash
from poker_engine.compiled.intrinsics import each, pick
from poker_engine.compiled.jit import rule
from poker_engine.rules.pots import award_pots, rank_hands
from poker_engine.rules.records import (
    CALL,
    CHECK,
    FOLD,
    MAX_SEATS,
    RAISE,
    RECENT_ACTIONS,
    SHOWDOWN,
    UNCONTESTED,
    Hand,
    pack_action,
)


@rule
def call_cost(hand: Hand) -> int:
    seat = u64(hand.to_act)
    cost: int = min(hand.current_bet - hand.bet[seat], hand.stack[seat])
    return cost


@rule
def raise_bounds(hand: Hand) -> tuple[int, int]:
    """The smallest and the largest total to raise to, if raising is allowed."""
    seat = u64(hand.to_act)
    all_in = hand.bet[seat] + hand.stack[seat]
    low = min(hand.current_bet + hand.min_raise, all_in)
    return low, low if hand.structure.fixed_limit else all_in


@rule
def _is_full_raise(hand: Hand, growth: int) -> bool:
    """Whether this much more reopens the betting. Under a fixed limit, half a bet is enough."""
    return growth << hand.structure.fixed_limit >= hand.min_raise


@rule
def _may_raise(hand: Hand) -> bool:
    seat = i64(hand.to_act) & 15
    # A seat that has acted matched the bet of that moment, so what it owes is how far the bet has grown.
    owed = hand.current_bet - hand.bet[seat]
    is_open = (has(hand.acted, seat) == 0) | _is_full_raise(hand, owed)
    if (hand.stack[seat] > owed) & is_open & (hand.raises_left > 0):
        for other in each(hand.active & ~(1 << seat)):
            if hand.bet[other] + hand.stack[other] > hand.current_bet:
                return True
    return False


@rule
def legal_actions(hand: Hand) -> tuple[int, int, int]:
    """The cost of a call, and the bounds of a raise (both 0 if there is none)."""
    low, high = raise_bounds(hand) if _may_raise(hand) else (0, 0)
    return call_cost(hand), low, high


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
    hand.stack[seat] -= chips
    hand.committed[seat] += chips
    hand.pot += chips
    hand.active &= ~((hand.stack[seat] == 0) << seat)


@rule
def open_street(hand: Hand, street: int) -> None:
    hand.street = street
    hand.min_raise = hand.big_blind * hand.structure.bet[street]
    hand.raises_left = hand.structure.cap[street]


@rule
def _clear_street(hand: Hand) -> None:
    for seat in range(MAX_SEATS):
        hand.bet[seat] = 0
    hand.current_bet = 0
    hand.min_raise = hand.big_blind
    hand.acted = 0


@rule
def _finish(hand: Hand) -> None:
    hand.to_act = -1
    hand.waiting = 0
    if at_most_one(hand.live):
        hand.outcome = UNCONTESTED
        hand.payout[lowest(hand.live)] = hand.pot
    else:
        hand.outcome = SHOWDOWN
        hand.street = hand.structure.last_street
        rank_hands(hand)
        award_pots(hand)


@rule
def pass_turn(hand: Hand, seat: int) -> None:
    """Give the turn to the next seat after `seat` that owes one; else deal the next street, or finish."""
    hand.waiting &= hand.active
    no_more_betting = at_most_one(hand.active)
    if no_more_betting and hand.waiting:
        # The only player with chips owes at most the highest bet really made, and may owe nothing.
        highest = 0
        for other in each(hand.live):
            highest = max(highest, hand.bet[other])
        hand.current_bet = highest
        hand.waiting = pick(hand.bet[lowest(hand.waiting)] == highest, 0, hand.waiting)

    if hand.waiting and not at_most_one(hand.live):
        hand.to_act = next_seat(hand.waiting, seat)
        return
    _clear_street(hand)
    if no_more_betting or hand.street == hand.structure.last_street:
        _finish(hand)
    else:
        open_street(hand, i64(hand.street) + 1)
        hand.waiting = hand.active
        hand.to_act = next_seat(hand.active, hand.button)


def with_turn(turns: int, kind: int) -> int:
    """A seat's `turns` on a street, after one more."""
    return turns if kind == FOLD else max(turns, 1) << 1 | (kind == RAISE)


_with_turn = rule(with_turn)


@rule
def _count_limit_turn(hand: Hand, seat: int, kind: int) -> None:
    hand.raises_left -= _is_full_raise(hand, hand.bet[seat] - hand.current_bet)
    hand.turns[hand.street, seat] = _with_turn(i64(hand.turns[hand.street, seat]), kind)


@rule
def line_hash(hand: Hand, slots: int) -> Any:
    """A hash of every action before these slots of the ring, and in them. The seats follow from the rest."""
    digest = u64(hand.earlier_hash)
    for slot in each(first(slots)):
        digest = extend_hash(digest, hand.history[slot] >> 4)
    return digest


@rule
def apply(hand: Hand, kind: int, raise_to: int) -> None:
    """Play a legal action for the seat to act. The kinds share one path, as branches on them mispredict."""
    seat = i64(hand.to_act) & 15
    raised, folded = kind == RAISE, kind == FOLD
    chips = pick(raised, raise_to - hand.bet[seat], pick(kind == CALL, call_cost(hand), 0))
    pay(hand, seat, chips)
    hand.bet[seat] += chips
    if hand.structure.fixed_limit:
        _count_limit_turn(hand, seat, kind)

    # An all-in below a full raise leaves the increment as it was.
    hand.min_raise = max(hand.min_raise, hand.bet[seat] - hand.current_bet)
    hand.current_bet = max(hand.current_bet, hand.bet[seat])
    hand.live &= ~(folded << seat)
    hand.active &= hand.live
    hand.waiting = pick(raised, hand.active, hand.waiting) & ~(1 << seat)
    hand.acted |= 1 << seat

    slot = hand.actions_played % u64(RECENT_ACTIONS)
    hand.history[slot] = pack_action(seat, kind, hand.street, pick(raised, raise_to, chips))
    hand.actions_played += u64(1)
    if slot == RECENT_ACTIONS - 1:
        hand.earlier_hash = line_hash(hand, RECENT_ACTIONS)
    pass_turn(hand, seat)
