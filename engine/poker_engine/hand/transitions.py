"""The unchecked state machine: what a seat may do, one action, and the pots."""

import numpy as np

from poker_engine.compiled.jit import kernel
from poker_engine.hand.events import save_ring
from poker_engine.hand.state import State, members
from poker_engine.rules import betting
from poker_engine.rules.pots import MAIN_POT, award_pots, best_hands, next_pot, split_pot
from poker_engine.rules.records import CONTINUES, MAX_SEATS, RECENT_ACTIONS, Array
from poker_engine.terms import NO_ACTIONS, Action, LegalActions, Pot, legal_from
from poker_engine.validation import instance


@kernel
def _turn(hands: Array) -> tuple[int, int, int, int, int]:
    hand = hands[0]
    cost, low, high = betting.legal_actions(hand) if hand.to_act >= 0 else (0, 0, 0)
    return hand.to_act, hand.street, cost, low, high


@kernel
def _try_action(hands: Array, kind: int, amount: int) -> int:
    """Returns how many actions the hand now has, or 0 if this one is illegal."""
    hand = hands[0]
    if hand.to_act < 0 or not betting.is_legal(hand, kind, amount):
        return 0
    betting.apply(hand, kind, amount)
    return int(hand.num_actions)


@kernel
def _list_pots(hands: Array, pots: Array, shares: Array) -> int:
    hand = hands[0]
    floor = MAIN_POT
    for i in range(MAX_SEATS):
        floor, chips, contenders = next_pot(hand, floor)
        if not contenders:
            return i
        pots[i, 0], pots[i, 1] = chips, contenders
        if hand.outcome != CONTINUES:
            pots[i, 2] = best_hands(hand, contenders)
            split_pot(hand, chips, pots[i, 2], shares[i])
    return MAX_SEATS


@kernel
def _award(hands: Array) -> None:
    award_pots(hands[0])


def turn(state: State) -> tuple[int, int, int, int, int]:
    """In one call: the seat to act, the street, the cost of a call and the bounds of a raise."""
    return _turn(state._hands)


def legal_actions(state: State) -> LegalActions:
    """What the seat to act may do. In a finished hand, nothing."""
    instance("state", state, State)
    seat, _, cost, low, high = _turn(state._hands)
    return NO_ACTIONS if seat < 0 else legal_from(True, cost, low, high)


def is_terminal(state: State) -> bool:
    instance("state", state, State)
    return state._number("outcome") != CONTINUES


def payouts(state: State) -> list[int]:
    """The gross chips that each seat takes from the pot of a finished hand."""
    if not is_terminal(state):
        raise ValueError("the hand is not over, so there are no payouts yet")
    return state._by_seat("payout")


def refusal(action: Action, seat: int, legal: LegalActions) -> ValueError:
    return ValueError(f"seat {seat} cannot {action}; the legal actions are: {legal}")


def play(state: State, action: Action) -> None:
    count = _try_action(state._hands, action.kind._value_, action.amount)
    if not count:
        if state.to_act >= 0:
            raise refusal(action, state.to_act, legal_actions(state))
        reason = "the hand is over" if is_terminal(state) else "the cards have not been dealt"
        raise ValueError(f"cannot {action}: {reason}")
    if count % RECENT_ACTIONS == 0:
        save_ring(state._hands[0], state._earlier)


def pots(state: State) -> list[Pot]:
    """The main pot and then the side pots. Bets on a street that is still open are in none of them."""
    instance("state", state, State)
    hands = state._hands.copy()
    hands["committed"] -= hands["bet"]
    rows, shares = np.zeros((MAX_SEATS, 3), np.int64), np.zeros((MAX_SEATS, MAX_SEATS), np.int64)
    count = _list_pots(hands, rows, shares)
    return [
        Pot(amount, members(contenders), members(winners), tuple(shares[i, : state.num_seats].tolist()))
        for i, (amount, contenders, winners) in enumerate(rows[:count].tolist())
        if amount
    ]


def uncalled_bet(state: State) -> tuple[int, int] | None:
    """In a finished hand, the seat whose bet nobody matched, and the chips that simply come back to it."""
    stakes = np.subtract(state.committed, state._by_seat("dead"))
    second, highest = np.sort(stakes)[-2:].tolist()
    seat = int(stakes.argmax())
    return (seat, highest - second) if highest > second and not state.folded[seat] else None


def with_ranking(state: State, ranking: dict[int, int]) -> State:
    """A finished showdown, paid as if these seats had these strengths: for mucks and unknown cards."""
    ranked = state.copy()
    for seat, strength in ranking.items():
        ranked._hands["strength"][0, seat] = strength
    _award(ranked._hands)
    return ranked
