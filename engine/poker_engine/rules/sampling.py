"""Random cards from a full deck, for runouts and equity estimates."""

from typing import Any

from poker_engine.compiled.bits import u64
from poker_engine.compiled.generator import draw, draw_bits
from poker_engine.compiled.intrinsics import each, pick, popcount
from poker_engine.compiled.jit import rule
from poker_engine.rules.pots import board_cards, hole_cards
from poker_engine.rules.records import Hand
from poker_engine.rules.strength import card_bit

#: One pot in units that 1 to 10 winners share exactly.
WHOLE_POT = 2520
ALL_CARDS = u64(0x1FFF_1FFF_1FFF_1FFF)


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
    free = left = ALL_CARDS & ~u64(used)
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
