"""The fields of one PHH hand, checked and turned into whole chips."""

import re
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from poker_engine.cards import RANKS, SUITS, card_str, parse_card
from poker_engine.history import Posted
from poker_engine.rules.records import MAX_CHIPS, MAX_SEATS
from poker_engine.terms import MAX_TABLE_CHIPS, PostKind, TableConfig

Amount = int | Decimal
Cards = tuple[int | None, ...]  # None for an unknown card

_MOST_PLACES = 8
_CARD_TEXT = re.compile(r"\?\?|(?:10|.).?[\ufe0e\ufe0f]?")
_CARDS: dict[str, int | None] = {card_str(card): card for card in range(52)}
_CARDS |= dict.fromkeys(["??", *(rank + "?" for rank in RANKS), *("?" + suit for suit in SUITS)])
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


class Move(NamedTuple):
    """One entry of `actions`. `verb` is dh, db, f, cc, cbr, sm or muck."""

    number: int
    text: str
    verb: str
    seat: int = -1
    cards: Cards = ()
    amount: Amount = 0

    def fault(self, cause: object) -> ValueError:
        return ValueError(f"action {self.number} ({self.text[:60]!r}): {cause}")


@dataclass
class Written:
    """A hand as its file states it. Seat 0 is p1, and the last seat has the button."""

    scale: int  # chips to one unit of the file's money
    config: TableConfig
    stacks: list[int]
    unknown_stacks: list[int]  # the seats, which are given as many chips as can be
    posts: list[Posted]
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
    return [_amount(name, value, **allowed) for value in values]


def _cards(words: list[str]) -> Cards:
    texts = _CARD_TEXT.findall("".join(words).replace(",", ""))
    return tuple(_CARDS[text] if text in _CARDS else parse_card(text) for text in texts)


def _seat(word: str, players: int) -> int:
    if not (word[:1] == "p" and word[1:].isdecimal() and len(word) < 6 and 1 <= int(word[1:]) <= players):
        raise ValueError(f"{word[:20]!r} is not one of the players p1 to p{players}")
    return int(word[1:]) - 1


def _move(number: int, text: str, players: int) -> Move | None:
    match text.partition("#")[0].lower().split():
        case []:
            return None
        case [player, "f" | "cc" as verb]:
            return Move(number, text, verb, _seat(player, players))
        case ["d", "dh", player, *cards]:
            return Move(number, text, "dh", _seat(player, players), _cards(cards))
        case ["d", "db", *cards]:
            return Move(number, text, "db", cards=_cards(cards))
        case [player, "cbr", amount]:
            try:
                total = Decimal(amount)
            except InvalidOperation:
                raise ValueError(f"{amount[:20]!r} is not an amount such as 1250 or 12.50") from None
            total_or_text = amount if total.is_nan() else total
            return Move(
                number, text, "cbr", _seat(player, players), amount=_amount("the amount", total_or_text)
            )
        case [player, "sm"]:
            return Move(number, text, "muck", _seat(player, players))
        case [player, "sm", *cards]:
            return Move(number, text, "sm", _seat(player, players), () if cards == ["-"] else _cards(cards))
    raise ValueError("not an action of no-limit hold'em (d dh, d db, f, cc, cbr X or sm)")


def _moves(actions: Any, players: int) -> list[Move]:
    if not isinstance(actions, list):
        raise ValueError("actions must be a list of strings")
    moves = []
    for number, text in enumerate(actions, 1):
        try:
            if not isinstance(text, str):
                raise ValueError("an action must be a string")
            move = _move(number, text, players)
        except ValueError as error:
            raise Move(number, str(text), "").fault(error) from None
        if move:
            moves.append(move)
    return moves


def _scale(amounts: list[Amount]) -> int:
    """1 if every amount is whole; otherwise 100, or more if cents are too coarse."""
    fractions = [
        amount for amount in amounts if type(amount) is Decimal and amount != amount.to_integral_value()
    ]
    for places in (0, *range(2, _MOST_PLACES + 1)):
        if all(amount == round(amount, places) for amount in fractions):
            return int(10**places)
    raise ValueError(f"an amount has more than {_MOST_PLACES} decimal places")


def _posts(antes: list[int], blinds: list[int], stacks: list[int], trimmed: bool) -> list[Posted]:
    seats, common = list(range(len(stacks))), min(antes)
    if len(seats) == 2:  # PHH lists these two fields from the button when heads-up
        seats.reverse()
    # An ante that everyone can pay is the same either way. Untrimmed, a short seat can win all of them.
    kind = PostKind.ANTE if trimmed or min(stacks) >= common else PostKind.DEAD_ANTE
    posts = [Posted(seat, kind, common) for seat in range(len(seats)) if common]
    for place in sorted(range(len(seats)), key=blinds.__getitem__):  # the first turn follows the largest
        if blinds[place]:
            kind = (PostKind.SMALL_BLIND, PostKind.BIG_BLIND, PostKind.STRADDLE)[min(place, 2)]
            posts.append(
                Posted(seats[place], kind if blinds[place] > 0 else PostKind.LIVE_POST, abs(blinds[place]))
            )
    extra = zip(seats, antes, strict=True)
    return posts + [Posted(seat, PostKind.DEAD_ANTE, ante - common) for seat, ante in extra if ante > common]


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
    players = fields.get("players", [f"p{seat + 1}" for seat in range(count)])
    if not isinstance(players, list) or len(players) != count:
        raise ValueError(f"players must be a list of {count} names")
    recorded = (
        _amounts(fields, "finishing_stacks", count, unknown=True) if "finishing_stacks" in fields else None
    )
    moves = _moves(_field(fields, "actions"), count)

    scale = _scale([*stacks, *antes, *blinds, min_bet, *(move.amount for move in moves)])
    unknown = [seat for seat, stack in enumerate(stacks) if stack > MAX_TABLE_CHIPS]
    chips = [MAX_CHIPS if seat in unknown else int(stack * scale) for seat, stack in enumerate(stacks)]
    ante_chips, blind_chips = ([int(amount * scale) for amount in amounts] for amounts in (antes, blinds))
    big_blind, common = int(min_bet * scale), min(ante_chips)
    config = TableConfig(min(max(blind_chips[0], 0), big_blind), big_blind, common, ante_chips[1] - common)
    posts = _posts(ante_chips, blind_chips, chips, trimmed)
    return Written(scale, config, chips, unknown, posts, moves, list(map(str, players)), recorded)
