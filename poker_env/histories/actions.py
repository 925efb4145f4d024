"""PHH's amounts, cards and actions, read from their text."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, TypeAlias

from poker_engine.cards.text import RANKS, SUIT_SYMBOLS, SUITS, card_str, parse_card
from poker_engine.rules.records import MAX_SEATS
from poker_engine.terms import MAX_TABLE_CHIPS, Action, Kind

Amount: TypeAlias = int | Decimal
Cards: TypeAlias = tuple[int | None, ...]  # None for an unknown card

FOLD, CHECK, CALL = Action(Kind.FOLD), Action(Kind.CHECK), Action(Kind.CALL)
BETTING_VERBS = ("f", "cc", "cbr")
PLAYERS = [f"p{seat + 1}" for seat in range(MAX_SEATS)]

_SEATS = {player: seat for seat, player in enumerate(PLAYERS)}
_CARD_TEXT = re.compile(r"\?\?|(?:10|.).?[\ufe0e\ufe0f]?")
_CARDS: dict[str, int | None] = {card_str(card).lower(): card for card in range(52)}
_CARDS |= dict.fromkeys(rank + "?" for rank in ["?", "10", *RANKS.lower()])
_CARDS |= dict.fromkeys("?" + suit for suit in SUITS + SUIT_SYMBOLS)
_SHORT_ACTION = 24


@dataclass(slots=True)
class Move:
    """One entry of `actions`. `verb` is dh, db, f, cc, cbr, sm or muck."""

    number: int
    text: str
    verb: str
    seat: int = -1
    cards: Cards = ()
    amount: Amount = 0
    line: int | None = None  # in a site's text, the line that `text` then is
    paid: Amount | None = None  # what a site says that a check or a call cost

    def fault(self, cause: object) -> ValueError:
        place = f"action {self.number}" if self.line is None else f"line {self.line}"
        return ValueError(f"{place} ({self.text[:60]!r}): {cause}")


def checked_amount(
    name: str, value: Any, signed: bool = False, unknown: bool = False, most: int = MAX_TABLE_CHIPS
) -> Amount:
    if type(value) not in (int, Decimal) or value != value:
        raise ValueError(f"{name} must be a number with no quotes, got {str(value)[:40]!r}")
    if not -most <= value <= most and not (unknown and value == Decimal("inf")):
        raise ValueError(f"{name} is beyond the limit of {most:,} chips")
    if value < 0 and not signed:
        raise ValueError(f"{name} must not be negative, got {str(value)[:40]}")
    amount: Amount = value
    return amount


def read_cards(text: str) -> Cards:
    if len(text) == 4 and text[:2] in _CARDS and text[2:] in _CARDS:
        return _CARDS[text[:2]], _CARDS[text[2:]]
    texts = _CARD_TEXT.findall("".join(text.lower().replace(",", " ").split()))
    return tuple([_CARDS[text] if text in _CARDS else parse_card(text) for text in texts])


def cards_text(cards: Iterable[int | None]) -> str:
    return "".join(["??" if card is None else card_str(card) for card in cards])


def _seat(word: str, players: int) -> int:
    seat = _SEATS.get(word, players)
    if seat >= players:
        raise ValueError(f"{word[:20]!r} is not one of the players p1 to p{players}")
    return seat


def _total(word: str) -> Amount:
    if word.isdecimal() and len(word) <= 12:
        return int(word)
    try:
        total = Decimal(word)
    except InvalidOperation:
        raise ValueError(f"{word[:20]!r} is not an amount such as 1250 or 12.50") from None
    return checked_amount("the amount", word if total.is_nan() else total)


def _meaning(text: str, players: int) -> tuple[str, int, Cards, Amount] | None:
    """An action's verb, seat, cards and amount; None for a blank or a comment."""
    match text.partition("#")[0].lower().split():
        case []:
            return None
        case [player, "f" | "cc" as verb]:
            return verb, _seat(player, players), (), 0
        case ["d", "dh", player, *cards]:
            return "dh", _seat(player, players), read_cards("".join(cards)), 0
        case ["d", "db", *cards]:
            return "db", -1, read_cards("".join(cards)), 0
        case [player, "cbr", amount]:
            return "cbr", _seat(player, players), (), _total(amount)
        case [player, "sm"]:
            return "muck", _seat(player, players), (), 0
        case [player, "sm", *cards]:
            return "sm", _seat(player, players), () if cards == ["-"] else read_cards("".join(cards)), 0
    raise ValueError("not an action of hold'em (d dh, d db, f, cc, cbr X or sm)")


# Most actions recur. Only short ones are kept, which bounds the memory.
_remembered_meaning = functools.lru_cache(2**14)(_meaning)


def read_moves(actions: Any, players: int) -> list[Move]:
    if not isinstance(actions, list):
        raise ValueError("actions must be a list of strings")
    moves = []
    for number, text in enumerate(actions, 1):
        try:
            if not isinstance(text, str):
                raise ValueError("an action must be a string")
            meaning = (_remembered_meaning if len(text) <= _SHORT_ACTION else _meaning)(text, players)
        except ValueError as error:
            raise Move(number, str(text), "").fault(error) from None
        if meaning:
            moves.append(Move(number, text, *meaning))
    return moves
