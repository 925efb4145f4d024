"""Random runouts, for equity estimates and the expected value of an all-in."""

from typing import Any

from poker_engine.compiled.bits import first, u64
from poker_engine.compiled.generator import draw, draw_bits
from poker_engine.compiled.intrinsics import each, pick, popcount
from poker_engine.compiled.jit import rule
from poker_engine.rules.pots import award_pots, board_cards, hole_cards, rank_hands
from poker_engine.rules.records import SHOWDOWN, Hand, board_size, earlier_action
from poker_engine.rules.strength import card_bit

#: One pot in units that 1 to 10 winners share exactly.
WHOLE_POT = 2520
ALL_IN_SAMPLES = 128
_ALL_CARDS = u64(0x1FFF_1FFF_1FFF_1FFF)


@rule
def draw_card(state: Any, used: Any) -> tuple[Any, int]:
    """A uniform card that is not in the set `used`."""
    while True:
        state, card = draw(state, 52)
        if not used & card_bit(card):
            return state, card


@rule
def _place(bits: Any, number: int) -> Any:
    """Each six random bits name a place in a card set, which need not be a card's."""
    return u64(1) << (bits >> u64(6 * number) & u64(63))


@rule
def draw_cards(state: Any, used: Any, count: int) -> tuple[Any, Any]:
    """A set of `count` cards that are not in `used`."""
    # A miss, or a try too many, changes nothing. So tries need no branch, and one word nearly always does.
    free = left = _ALL_CARDS & ~u64(used)
    wanted = popcount(free) - u64(count)
    state, bits = draw_bits(state)
    for number in range(5):
        left &= ~pick(number < count, _place(bits, 5 + number), u64(0))
    while True:
        for number in range(5):
            left = pick(popcount(left) > wanted, left & ~_place(bits, number), left)
        if popcount(left) <= wanted:
            return state, free ^ left
        state, bits = draw_bits(state)


@rule
def cards_in_sight(hand: Hand, seats: int, shown: int) -> Any:
    """The first `shown` board cards, with the hole cards of `seats`."""
    cards = board_cards(hand, shown)
    for seat in each(seats):
        cards |= hole_cards(hand, seat)
    return cards


@rule
def expected_net_chips(hand: Hand, copy: Hand, state: Any, out: Any) -> None:
    """Each seat's result, averaged over the board cards dealt after the last action.

    One missing card is enumerated and more are sampled; neither is biased. `copy` is a copy of `hand`.
    """
    shown = board_size(earlier_action(hand, 0)[2]) if hand.num_actions else 0
    for seat in each(first(hand.num_seats)):
        out[seat] = hand.payout[seat]
    if hand.outcome == SHOWDOWN and shown < 5:
        used = cards_in_sight(hand, hand.seated, shown)
        runouts = 0
        for seat in each(first(hand.num_seats)):
            out[seat] = 0
        for trial in range(52 if shown == 4 else ALL_IN_SAMPLES):
            if shown < 4:
                taken = used
                for i in range(shown, 5):
                    state, copy.board[i] = draw_card(state, taken)
                    taken |= card_bit(copy.board[i])
            elif used & card_bit(trial):
                continue
            else:
                copy.board[4] = trial
            rank_hands(copy)
            award_pots(copy)
            runouts += 1
            for seat in each(first(hand.num_seats)):
                out[seat] += copy.payout[seat]
        for seat in each(first(hand.num_seats)):
            out[seat] /= runouts
    for seat in each(first(hand.num_seats)):
        out[seat] -= hand.committed[seat]
