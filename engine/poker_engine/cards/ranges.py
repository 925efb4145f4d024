"""Hand ranges in the usual notation: `QQ+, AKs, ATo+, T9s-76s, A5s-A2s, AhKh, random`."""

import re
from typing import Any

import numpy as np

from poker_engine.cards.text import RANKS, parse_cards
from poker_engine.rules.holdings import HOLE_PAIRS
from poker_engine.rules.records import Array

ALL_HOLDINGS = tuple((high, low) for high, low in HOLE_PAIRS.tolist())

_CLASS = r"([2-9TJQKA])([2-9TJQKA])([SO]?)"
_TERM = re.compile(rf"{_CLASS}(?:(\+)|-{_CLASS})?")
_ONE_CARD = re.compile(r"(10|[2-9TJQKA])[^\dTJQKA]+", re.IGNORECASE)


def _holdings(high: int, low: int, suits: str) -> set[tuple[int, int]]:
    pairs = ((high * 4 + a, low * 4 + b) for a in range(4) for b in range(4))
    return {(a, b) for a, b in pairs if a > b and suits != ("O" if a & 3 == b & 3 else "S")}


def _ranks(first: str, second: str) -> tuple[int, int]:
    low, high = sorted((RANKS.index(first), RANKS.index(second)))
    return high, low


def _classes(term: str, found: re.Match[str]) -> list[tuple[int, int]]:
    """The pairs of ranks that one term covers."""
    high, low = _ranks(found[1], found[2])
    if high == low and found[3]:
        raise ValueError(f"{term!r}: a pair is neither suited nor offsuit")
    if found[4]:
        return [(r, r) for r in range(low, 13)] if high == low else [(high, r) for r in range(low, high)]
    if not found[5]:
        return [(high, low)]
    (high, low), (top_high, top_low) = sorted([(high, low), _ranks(found[5], found[6])])
    if found[3] == found[7]:
        if top_high - high == top_low - low:
            return [(high + step, low + step) for step in range(top_low - low + 1)]
        if top_high == high and top_low < high:
            return [(high, rank) for rank in range(low, top_low + 1)]
    raise ValueError(f"{term!r}: the ends of a span need the same suffix, and the same top card or gap")


def _term(term: str) -> set[tuple[int, int]]:
    if term.lower() in ("random", "any"):
        return set(ALL_HOLDINGS)
    if found := _TERM.fullmatch(term.upper().replace("10", "T")):
        return set().union(*(_holdings(high, low, found[3]) for high, low in _classes(term, found)))
    try:
        low, high = sorted(parse_cards(term))
    except ValueError as error:
        if "duplicate" in str(error):
            raise
        raise ValueError(
            f"{term!r} is neither two cards nor a range such as QQ+, AKs, T9s-76s or random"
        ) from None
    return {(high, low)}


def parse_range(text: str) -> list[tuple[int, int]]:
    """Every holding that a hand or a range stands for, each as (higher card, lower card).

    >>> len(parse_range("QQ+, AKs"))
    22
    """
    if not isinstance(text, str):
        raise TypeError(f"a range must be text such as 'QQ+, AKs', got {text!r}")
    terms = re.sub(r"\s*-\s*", "-", text).replace(",", " ").split()
    if not terms:
        raise ValueError("a hand or range is empty")
    if len(terms) == 2 and all(_ONE_CARD.fullmatch(term) for term in terms):
        terms = ["".join(terms)]  # one hand, written as "Ah Kd"
    return sorted(set().union(*map(_term, terms)))


def range_weights(hands: Any) -> Array:
    """A range as a weight for each of `HOLE_PAIRS`."""
    chosen = set(parse_range(hands))
    return np.array([holding in chosen for holding in ALL_HOLDINGS], np.float64)
