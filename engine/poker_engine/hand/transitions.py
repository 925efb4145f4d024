"""How a hand ends: its pots and payouts."""

import numpy as np

from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import quick_kernel
from poker_engine.hand.state import State, members, seats_reader
from poker_engine.rules.pots import MAIN_POT, award_pots, best_hands, next_pot, share_of
from poker_engine.rules.records import CONTINUES, HAND, MAX_SEATS, Array, hand_in, seat_of
from poker_engine.terms import Pot
from poker_engine.validation import instance

# A tree walk asks about every node, so these are read straight from the record's bytes.
_OUTCOME, _SEATS = (HAND.fields[name][1] for name in ("outcome", "num_seats"))  # type: ignore[index]
_READ_PAYOUTS = {seats: seats_reader("payout", seats) for seats in range(2, MAX_SEATS + 1)}


@quick_kernel
def _list_pots(record: bytearray, pots: Array, shares: Array) -> int:
    hand = hand_in(record)
    for seat in each(hand.seated):
        seat_of(hand, seat).committed -= seat_of(hand, seat).bet
    floor = MAIN_POT
    for i in range(MAX_SEATS):
        floor, chips, contenders = next_pot(hand, floor)
        if not contenders:
            return i
        winners = best_hands(hand, contenders) if hand.outcome != CONTINUES else 0
        pots[i, 0], pots[i, 1], pots[i, 2] = chips, contenders, winners
        for seat in each(winners):
            shares[i, seat] = share_of(hand, chips, winners, seat)
    return MAX_SEATS


@quick_kernel
def _award(record: bytearray) -> None:
    award_pots(hand_in(record))


def is_terminal(state: State) -> bool:
    """Whether the hand is over."""
    if type(state) is not State:
        instance("state", state, State)
    return state._record[_OUTCOME] != CONTINUES


def payouts(state: State) -> list[int]:
    """The gross chips that each seat takes from the pot of a finished hand."""
    if type(state) is not State:
        instance("state", state, State)
    record = state._record
    if record[_OUTCOME] == CONTINUES:
        raise ValueError("the hand is not over, so there are no payouts yet")
    return [*_READ_PAYOUTS[record[_SEATS]](record)]


def pots(state: State) -> list[Pot]:
    """The main pot and then the side pots. Bets on a street that is still open are in none of them."""
    instance("state", state, State)
    rows, shares = np.zeros((MAX_SEATS, 3), np.int64), np.zeros((MAX_SEATS, MAX_SEATS), np.int64)
    count = _list_pots(state._record.copy(), rows, shares)
    return [
        Pot(amount, members(contenders), members(winners), tuple(shares[i, : state.num_seats].tolist()))
        for i, (amount, contenders, winners) in enumerate(rows[:count].tolist())
        if amount
    ]


def uncalled_bet(state: State) -> tuple[int, int] | None:
    """In a finished hand, the seat whose bet nobody matched, and the chips that simply come back to it."""
    stakes = np.subtract(state.committed, state.dead_antes)
    second, highest = np.sort(stakes)[-2:].tolist()
    seat = int(stakes.argmax())
    return (seat, highest - second) if highest > second and not state.folded[seat] else None


def with_ranking(state: State, ranking: dict[int, int]) -> State:
    """A finished showdown, paid as if these seats had these strengths: for mucks and unknown cards."""
    ranked = state.copy()
    ranked._seats["strength"][list(ranking)] = list(ranking.values())
    _award(ranked._record)
    return ranked
