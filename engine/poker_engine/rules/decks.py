"""Drawing cards: at random, from a range, as a shuffled deck, and anew for those that are hidden."""

from itertools import combinations
from typing import Any

import numpy as np

from poker_engine.compiled.bits import first, has, i64, u64
from poker_engine.compiled.generator import draw, draw_bits, draw_wide, shuffle_front
from poker_engine.compiled.intrinsics import each, pick, popcount, scratch_cards
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.pots import board_cards, hole_cards
from poker_engine.rules.records import (
    SHOWDOWN,
    Array,
    Hand,
    Settings,
    Structure,
    cards_at_showdown,
    cards_on_board,
    seat_of,
)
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


#: Every pair of hole cards, in the order that ranges use: uint8 `[1326, 2]`, with the higher card first.
HOLE_PAIRS = np.array([(high, low) for low, high in combinations(range(52), 2)], np.uint8)
HOLE_PAIRS.flags.writeable = False
_PAIRS = HOLE_PAIRS.copy()  # what kernels trust is kept out of users' reach

#: The rows of a spot's ranges. The last is the first player's range, given that the two must not clash.
FIRST_TO_ACT, ON_THE_BUTTON, DEALT_FIRST = range(3)
_TRIES = 8


def running_sums(weights: Array) -> Array:
    """A range as `draw_holding` takes it. The weights become whole numbers, and none falls to 0."""
    return np.append(0, np.ceil(weights / weights.max() * 2**30).astype(np.int64).cumsum())


@rule
def _is_free(holding: int, used: Any) -> bool:
    return not (card_bit(_PAIRS[holding, 0]) | card_bit(_PAIRS[holding, 1])) & used


@rule
def free_weight(ranges: Array, row: int, used: Any) -> int:
    """The weight of a range's holdings that have no card in `used`."""
    total = 0
    for holding in range(len(_PAIRS)):
        total += (ranges[row, holding + 1] - ranges[row, holding]) * _is_free(holding, used)
    return total


@routine
def draw_holding(state: Any, ranges: Array, row: int, used: Any) -> tuple[Any, int, int]:
    """Two cards from a range, given that neither is in `used`. The range must allow that."""
    for _ in range(_TRIES):
        state, target = draw_wide(state, ranges[row, len(_PAIRS)])
        holding, end = 0, len(_PAIRS)
        while end - holding > 1:
            middle = (holding + end) >> 1
            holding, end = (middle, end) if ranges[row, middle] <= target else (holding, middle)
        if _is_free(holding, used):
            return state, _PAIRS[holding, 0], _PAIRS[holding, 1]

    # Most of the range is blocked, so count through what is left.
    state, target = draw_wide(state, max(free_weight(ranges, row, used), 1))
    for holding in range(len(_PAIRS)):
        target -= (ranges[row, holding + 1] - ranges[row, holding]) * _is_free(holding, used)
        if target < 0:
            break
    return state, _PAIRS[holding, 0], _PAIRS[holding, 1]


@rule
def card_at(structure: Structure, place: int) -> int:
    """A card of the unshuffled deck."""
    rank, suit = divmod(place, i64(structure.suits))
    card: int = 4 * (structure.lowest_rank + rank) + 4 - i64(structure.suits) + suit
    return card


@rule
def place_of(structure: Structure, card: int) -> int:
    place: int = ((card >> 2) - i64(structure.lowest_rank) + 1) * i64(structure.suits) + (card & 3) - 4
    return place


@rule
def shuffle_deck(structure: Structure, deck: Any, seed: Any, count: int) -> None:
    """Lay out a new deck whose first `count` cards are those of the seed's full shuffle."""
    for place in range(52):
        deck[place] = place
    shuffle_front(deck, i64(structure.deck_size), count, u64(seed))
    if structure.deck_size < 52:
        for place in each(first(count)):
            deck[place] = card_at(structure, i64(deck[place]))


@routine
def spot_deck(settings: Settings, deck: Any, state: Any) -> None:
    """The nine cards of a spot: a hand from each range, the spot's board, and the cards to come."""
    used, shown = u64(0), i64(settings.structure.board[settings.structure.first_street])
    for place in each(first(2)):
        row = ON_THE_BUTTON if place else DEALT_FIRST
        state, high, low = draw_holding(state, settings.spot_ranges, row, used)
        deck[2 * place], deck[2 * place + 1] = high, low
        used |= card_bit(high) | card_bit(low)
    for i in each(first(5)):
        card = i64(settings.spot_board[i])
        if i >= shown:
            state, card = draw_card(state, used)
        deck[4 + i] = card
        used |= card_bit(card)


@rule
def shown_down(hand: Hand) -> int:
    """The seats whose cards everyone has seen. A folded hand is never shown."""
    return hand.live if hand.outcome == SHOWDOWN else 0


@rule
def can_redeal(hand: Hand, settings: Settings, seat: int) -> bool:
    """Whether, in a spot, the cards that a seat sees leave some hand of the other's range."""
    seen = board_cards(hand, cards_on_board(hand)) | hole_cards(hand, seat)
    return free_weight(settings.spot_ranges, FIRST_TO_ACT if seat == hand.button else ON_THE_BUTTON, seen) > 0


@routine
def redeal(hand: Hand, settings: Settings, seat: int, state: Any) -> None:
    """Deal anew every card that the seat to act cannot see.

    In a spot, the other hand comes from its range.
    """
    shown, hidden = cards_on_board(hand), hand.seated & ~(1 << seat)
    seen = board_cards(hand, shown) | hole_cards(hand, seat)
    if settings.spot:
        for other in each(hidden):
            row = ON_THE_BUTTON if other == hand.button else FIRST_TO_ACT
            hole = seat_of(hand, other).hole
            state, hole[0], hole[1] = draw_holding(state, settings.spot_ranges, row, seen)
            seen |= hole_cards(hand, other)
        hidden = 0

    deck, size = scratch_cards(), 0
    for place in each(first(hand.structure.deck_size)):
        deck[size] = card_at(hand.structure, place)
        size += not seen & card_bit(deck[size])
    shuffle_front(deck, size, min(size, 25), state)
    place = 0
    for other in each(first(hand.num_seats)):
        if has(hidden, other):
            seat_of(hand, other).hole[0] = deck[place]
            place += hand.structure.hole_cards
            seat_of(hand, other).hole[1] = deck[place - 1]
    for i in each(first(cards_at_showdown(hand)) & ~first(shown)):
        hand.board[i] = deck[place + i - shown]


@rule
def swap_cards(hand: Hand, one: int, other: int) -> None:
    """Let two cards change places, whether or not both were dealt."""
    for seat in each(hand.seated):
        hole = seat_of(hand, seat).hole
        for i in range(2):
            hole[i] = pick(hole[i] == one, other, pick(hole[i] == other, one, hole[i]))
    for i in range(5):
        card = hand.board[i]
        hand.board[i] = pick(card == one, other, pick(card == other, one, card))
