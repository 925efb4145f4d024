"""The fields of one PHH hand, checked and turned into whole chips."""

import functools
import re
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from poker_engine.cards.text import RANKS, SUIT_SYMBOLS, SUITS, card_str, parse_card
from poker_engine.hand.events import Posted
from poker_engine.rules.records import MAX_CHIPS, MAX_SEATS
from poker_engine.terms import MAX_TABLE_CHIPS, PostKind, TableConfig

Amount = int | Decimal
Cards = tuple[int | None, ...]  # None for an unknown card

_MOST_PLACES = 8
_CARD_TEXT = re.compile(r"\?\?|(?:10|.).?[\ufe0e\ufe0f]?")
_CARDS: dict[str, int | None] = {card_str(card).lower(): card for card in range(52)}
_CARDS |= dict.fromkeys(rank + "?" for rank in ["?", "10", *RANKS.lower()])
_CARDS |= dict.fromkeys("?" + suit for suit in SUITS + SUIT_SYMBOLS)
_SEATS = {f"p{seat + 1}": seat for seat in range(MAX_SEATS)}
_SHORT_ACTION = 24
_OTHER_VARIANTS = {
    "FT": "fixed-limit hold'em",
    "NS": "no-limit short-deck hold'em",
    "PO": "pot-limit Omaha",
    "FO/8": "fixed-limit Omaha hi-lo",
    "F7S": "seven card stud",
    "F7S/8": "seven card stud hi-lo",
    "FR": "razz",
    "N2L1D": "deuce-to-seven single draw",
    "F2L3D": "deuce-to-seven triple draw",
    "FB": "badugi",
}


@dataclass(slots=True)
class Move:
    """One entry of `actions`. `verb` is dh, db, f, cc, cbr, sm or muck."""

    number: int
    text: str
    verb: str
    seat: int = -1
    cards: Cards = ()
    amount: Amount = 0

    @property
    def player(self) -> str:
        return f"p{self.seat + 1}"

    def fault(self, cause: object) -> ValueError:
        return ValueError(f"action {self.number} ({self.text[:60]!r}): {cause}")


@dataclass
class Written:
    """A hand as its file states it. Seat 0 is p1, and the last seat has the button."""

    scale: int  # chips to one unit of the file's money
    config: TableConfig
    stacks: list[int]
    unknown_stacks: list[int]  # the seats, which are given as many chips as can be
    posts: tuple[Posted, ...]
    moves: list[Move]
    players: list[str]
    recorded: list[Amount] | None


def _amount(name: str, value: Any, signed: bool = False, unknown: bool = False) -> Amount:
    if type(value) not in (int, Decimal) or value != value:
        raise ValueError(f"{name} must be a number, got {str(value)[:40]!r}")
    if value < 0 and not signed:
        raise ValueError(f"{name} must not be negative, got {value}")
    if not -MAX_TABLE_CHIPS <= value <= MAX_TABLE_CHIPS and not (unknown and value == Decimal("inf")):
        raise ValueError(f"{name} is beyond the limit of {MAX_CHIPS:,} chips")
    amount: Amount = value
    return amount


def _field(fields: dict[str, Any], name: str) -> Any:
    if name not in fields:
        raise ValueError(f"the required field {name!r} is missing")
    return fields[name]


def _amounts(fields: dict[str, Any], name: str, count: int | None, **allowed: bool) -> list[Amount]:
    values = _field(fields, name)
    if not isinstance(values, list) or len(values) != (count or len(values)):
        raise ValueError(f"{name} must be a list with one number for each of {count or 'the'} players")
    if {*map(type, values)} == {int} and min(values) >= 0 and max(values) <= MAX_TABLE_CHIPS:
        return values
    return [_amount(name, value, **allowed) for value in values]


def _cards(words: list[str]) -> Cards:
    joined = "".join(words)
    if len(joined) == 4 and joined[:2] in _CARDS and joined[2:] in _CARDS:
        return _CARDS[joined[:2]], _CARDS[joined[2:]]
    texts = _CARD_TEXT.findall(joined.replace(",", ""))
    return tuple([_CARDS[text] if text in _CARDS else parse_card(text) for text in texts])


def _seat(word: str, players: int) -> int:
    seat = _SEATS.get(word, players)
    if seat >= players:
        raise ValueError(f"{word[:20]!r} is not one of the players p1 to p{players}")
    return seat


def _meaning(text: str, players: int) -> tuple[str, int, Cards, Amount] | None:
    """An action's verb, seat, cards and amount; None for a blank or a comment."""
    match text.partition("#")[0].lower().split():
        case []:
            return None
        case [player, "f" | "cc" as verb]:
            return verb, _seat(player, players), (), 0
        case ["d", "dh", player, *cards]:
            return "dh", _seat(player, players), _cards(cards), 0
        case ["d", "db", *cards]:
            return "db", -1, _cards(cards), 0
        case [player, "cbr", amount] if amount.isdecimal() and len(amount) <= 12:
            return "cbr", _seat(player, players), (), int(amount)
        case [player, "cbr", amount]:
            try:
                total = Decimal(amount)
            except InvalidOperation:
                raise ValueError(f"{amount[:20]!r} is not an amount such as 1250 or 12.50") from None
            return (
                "cbr",
                _seat(player, players),
                (),
                _amount("the amount", amount if total.is_nan() else total),
            )
        case [player, "sm"]:
            return "muck", _seat(player, players), (), 0
        case [player, "sm", *cards]:
            return "sm", _seat(player, players), () if cards == ["-"] else _cards(cards), 0
    raise ValueError("not an action of no-limit hold'em (d dh, d db, f, cc, cbr X or sm)")


# Most actions recur. Only short ones are kept, which bounds the memory.
_remembered_meaning = functools.lru_cache(1024)(_meaning)


def _moves(actions: Any, players: int) -> list[Move]:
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


def _scale(amounts: list[Amount]) -> int:
    """1 if every amount is whole; otherwise 100, or more if cents are too coarse."""
    fractions = [
        amount for amount in amounts if type(amount) is Decimal and amount != amount.to_integral_value()
    ]
    if not fractions:
        return 1
    for places in range(2, _MOST_PLACES + 1):
        if all(amount == round(amount, places) for amount in fractions):
            return int(10**places)
    raise ValueError(f"an amount has more than {_MOST_PLACES} decimal places")


@functools.lru_cache(64)  # a file has few stakes
def _forced_bets(
    antes: tuple[int, ...], blinds: tuple[int, ...], big_blind: int, ante_kind: PostKind
) -> tuple[TableConfig, tuple[Posted, ...]]:
    seats, common = list(range(len(antes))), min(antes)
    config = TableConfig(min(max(blinds[0], 0), big_blind), big_blind, common, antes[1] - common)
    if len(seats) == 2:  # PHH lists these two fields from the button when heads-up
        seats.reverse()
    posts = [Posted(seat, ante_kind, common) for seat in range(len(seats)) if common]
    for place in sorted(range(len(seats)), key=blinds.__getitem__):  # the first turn follows the largest
        if blinds[place]:
            kind = (PostKind.SMALL_BLIND, PostKind.BIG_BLIND, PostKind.STRADDLE)[min(place, 2)]
            posts.append(
                Posted(seats[place], kind if blinds[place] > 0 else PostKind.LIVE_POST, abs(blinds[place]))
            )
    extra = zip(seats, antes, strict=True)
    posts += [Posted(seat, PostKind.DEAD_ANTE, ante - common) for seat, ante in extra if ante > common]
    return config, tuple(posts)


def read_fields(fields: dict[str, Any]) -> Written:
    variant = str(_field(fields, "variant")).strip().upper()[:20]
    if variant != "NT":
        game = _OTHER_VARIANTS.get(variant, "an unknown game")
        raise ValueError(f"variant {variant!r} is {game}; only 'NT', no-limit Texas hold'em, is supported")
    stacks = _amounts(fields, "starting_stacks", None, unknown=True)
    count = len(stacks)
    if not 2 <= count <= MAX_SEATS:
        raise ValueError(f"starting_stacks must have 2 to {MAX_SEATS} players, got {count}")
    antes, blinds = (
        _amounts(fields, "antes", count),
        _amounts(fields, "blinds_or_straddles", count, signed=True),
    )
    min_bet = _amount("min_bet", _field(fields, "min_bet"))
    if not min_bet or not all(stacks):
        raise ValueError(f"{'starting_stacks' if min_bet else 'min_bet'} must be above 0")
    trimmed = fields.get("ante_trimming_status", False)
    if not isinstance(trimmed, bool):
        raise ValueError("ante_trimming_status must be true or false")
    players = fields.get("players", list(_SEATS)[:count])
    if not isinstance(players, list) or len(players) != count:
        raise ValueError(f"players must be a list of {count} names")
    recorded = (
        _amounts(fields, "finishing_stacks", count, unknown=True) if "finishing_stacks" in fields else None
    )
    moves = _moves(_field(fields, "actions"), count)

    scale = _scale([*stacks, *antes, *blinds, min_bet, *[move.amount for move in moves if move.amount]])
    unknown = [seat for seat, stack in enumerate(stacks) if stack > MAX_TABLE_CHIPS]
    chips = [MAX_CHIPS if stack > MAX_TABLE_CHIPS else int(stack * scale) for stack in stacks]
    forced = tuple([int(amount * scale) for amount in antes + blinds])
    # An ante that everyone can pay is the same either way. Untrimmed, a short seat can win all of them.
    ante_kind = PostKind.ANTE if trimmed or min(chips) >= min(forced[:count]) else PostKind.DEAD_ANTE
    config, posts = _forced_bets(forced[:count], forced[count:], int(min_bet * scale), ante_kind)
    return Written(scale, config, chips, unknown, posts, moves, list(map(str, players)), recorded)
