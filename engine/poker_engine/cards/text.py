"""Cards as bytes (`rank * 4 + suit`) and as text, and the seeded deck."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

from poker_engine.compiled.generator import shuffle_front
from poker_engine.compiled.jit import kernel
from poker_engine.rules.records import Array
from poker_engine.validation import ordered, seed_value, whole

RANKS = "23456789TJQKA"
SUITS = "cdhs"
SUIT_SYMBOLS = "♣♦♥♠"
ALL_CARDS = frozenset(range(52))

_TO_LETTERS = str.maketrans(SUIT_SYMBOLS + "♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f")  # emoji carry selectors
_SEPARATORS = re.compile(r"[\s,]+")
_CARD = re.compile(r"(10|[2-9tjqka])([cdhs])")


def parse_cards(text: str) -> list[int]:
    """Distinct cards as people type them: any case, `10c`, suit symbols, commas and spaces.

    >>> parse_cards("Ah, 10♣ 2d")
    [50, 32, 1]
    """
    if not isinstance(text, str):
        raise TypeError(f"cards must be text such as 'Ah Kd', got {text!r}")
    cards = []
    for word in _SEPARATORS.split(unicodedata.normalize("NFKC", text).translate(_TO_LETTERS)):
        lowered, position = word.lower(), 0
        while position < len(lowered):
            found = _CARD.match(lowered, position)
            if not found:
                raise ValueError(
                    f"{word[position : position + 3]!r} in {text[:80]!r} is not a card: "
                    "write a rank (2-9, T, J, Q, K, A) and a suit (c, d, h, s)"
                )
            cards.append(RANKS.index(found[1].replace("10", "t").upper()) * 4 + SUITS.index(found[2]))
            position = found.end()
    return distinct("the cards", cards)


def parse_card(text: str) -> int:
    """Exactly one card."""
    cards = parse_cards(text)
    if len(cards) != 1:
        raise ValueError(f"expected one card, got {len(cards)} in {text!r}")
    return cards[0]


def card_str(card: int) -> str:
    """A card as text, such as `Ah`."""
    card = whole("a card", card, 0, 51)
    return RANKS[card >> 2] + SUITS[card & 3]


def cards_str(cards: Iterable[int]) -> str:
    """Cards as text, such as `Ah Kd`."""
    return " ".join(map(card_str, cards))


def distinct(name: str, cards: list[int]) -> list[int]:
    if len(set(cards)) != len(cards):
        twice = next(card for i, card in enumerate(cards) if card in cards[:i])
        raise ValueError(f"duplicate card {card_str(twice)} in {name}")
    return cards


def as_cards(name: str, cards: Any) -> list[int]:
    """Distinct, valid cards from text or from a sequence of numbers."""
    if isinstance(cards, str):
        return parse_cards(cards)
    values = cards.tolist() if isinstance(cards, np.ndarray) else cards
    values = list(values) if isinstance(values, set | frozenset) else ordered(name, values)
    if {*map(type, values)} != {int} or not ALL_CARDS.issuperset(values):
        values = [whole(f"a card in {name}", card, 0, 51) for card in values]
    return distinct(name, values)


def as_deck(deck: Any, wanted: tuple[int, ...] = tuple(range(52))) -> Array:
    """The cards `wanted`, in the order of a deck that has just those, or all 52."""
    cards = as_cards("the deck", deck if isinstance(deck, str | np.ndarray) else ordered("the deck", deck))
    if len(wanted) < 52 and (len(cards) == 52 or set(cards) == set(wanted)):
        cards = [card for card in cards if card in wanted]
    elif len(wanted) < 52:
        raise ValueError(f"this variant's deck is {cards_str(wanted)} in some order, got {cards_str(cards)}")
    elif len(cards) != 52:
        raise ValueError(f"a deck has 52 cards, got {len(cards)}")
    return np.frombuffer(bytearray(cards), np.uint8)


@kernel
def _shuffle(deck: Array, seed: Any) -> None:
    shuffle_front(deck, 52, 51, seed)


def shuffled_deck(seed: int) -> Array:
    """The 52 cards, as uint8, in the order that `seed` gives on every machine.

    >>> shuffled_deck(7)[:5].tolist()
    [20, 1, 47, 31, 25]
    """
    deck = np.arange(52, dtype=np.uint8)
    _shuffle(deck, np.uint64(seed_value(seed)))
    return deck
