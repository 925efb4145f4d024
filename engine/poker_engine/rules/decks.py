"""Which cards a hand gets: shuffled decks, a spot's ranges, and dealing the hidden cards anew."""

from typing import Any

from poker_engine.compiled.bits import first, has, i64, u64
from poker_engine.compiled.generator import shuffle_front
from poker_engine.compiled.intrinsics import each, pick, scratch_cards
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.holdings import DEALT_FIRST, FIRST_TO_ACT, ON_THE_BUTTON, draw_holding, free_weight
from poker_engine.rules.pots import board_cards, hole_cards
from poker_engine.rules.records import (
    SHOWDOWN,
    Hand,
    Settings,
    Structure,
    cards_at_showdown,
    cards_on_board,
    seat_of,
)
from poker_engine.rules.sampling import draw_card
from poker_engine.rules.strength import card_bit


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
