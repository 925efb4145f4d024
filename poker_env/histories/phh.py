"""One hand in PHH: its actions, its forced bets and its other fields, checked and turned into chips."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from itertools import takewhile
from typing import Any, NamedTuple, TypeAlias

import poker_engine as pe
from poker_engine.cards.text import RANKS, SUIT_SYMBOLS, SUITS, card_str, parse_card
from poker_engine.rules.records import MAX_CHIPS, MAX_SEATS
from poker_engine.terms import MAX_TABLE_CHIPS, risen_blinds

Amount: TypeAlias = int | Decimal
Cards: TypeAlias = tuple[int | None, ...]  # None for an unknown card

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
        raise ValueError(f"{name} must be a number, got {str(value)[:40]!r}")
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


#: With uneven antes PHH wants trimming off. This field of our own keeps it on for the part that all owe.
TRIM_COMMON_ANTE = "_trim_common_ante"

_BLINDS = (pe.PostKind.SMALL_BLIND, pe.PostKind.BIG_BLIND, pe.PostKind.STRADDLE)


class Stakes(NamedTuple):
    """What a hand's fields say about its opening, in chips. Heads-up, the lists start at the button."""

    antes: tuple[int, ...]
    blinds: tuple[int, ...]
    big_blind: int
    ante_kind: pe.PostKind
    first_actor: int  # the seat, where the blinds alone leave it open; otherwise -1
    first_street: pe.Street
    variant: str


def _blind_kind(place: int, blinds: tuple[int, ...]) -> pe.PostKind:
    if blinds[place] < 0:
        return pe.PostKind.LIVE_POST
    if place == 0 and len(blinds) > 2 and blinds[0] > blinds[1]:
        return pe.PostKind.STRADDLE if blinds[1] > 0 else pe.PostKind.BIG_BLIND
    return _BLINDS[min(place, 2)]


@functools.lru_cache(64)  # a file has few stakes
def opening(stakes: Stakes) -> tuple[pe.TableConfig, tuple[pe.Posted, ...]]:
    antes, blinds, big_blind = stakes.antes, stakes.blinds, stakes.big_blind
    seats, common = list(range(len(antes))), min(antes)
    if len(seats) == 2:
        seats.reverse()
        if blinds[0] == -blinds[1] < 0:  # equal blinds, as `blind_fields` writes them
            blinds = (blinds[1], blinds[1])
    config = pe.TableConfig(
        ante=min(common, MAX_CHIPS),
        big_blind_ante=min(antes[1] - common, MAX_CHIPS),
        variant=stakes.variant,
        first_street=stakes.first_street,
    )
    small_blind = big_blind // 2 if stakes.first_street else min(max(blinds[0], 0), big_blind)
    config = risen_blinds(config, small_blind, big_blind)

    posts = [pe.Posted(seat, stakes.ante_kind, common) for seat in range(len(seats)) if common]
    # The first turn follows the largest blind.
    for place in sorted(range(len(seats)), key=lambda p: (blinds[p], seats[p] != stakes.first_actor)):
        if blinds[place]:
            posts.append(pe.Posted(seats[place], _blind_kind(place, blinds), abs(blinds[place])))
    extra = zip(seats, antes, strict=True)
    posts += [pe.Posted(seat, pe.PostKind.DEAD_ANTE, ante - common) for seat, ante in extra if ante > common]
    return config, tuple(posts)


def ante_fields(antes: Sequence[Amount], stacks: Sequence[Amount], trimmed: bool = True) -> dict[str, Any]:
    """`trimmed` says that a player who cannot pay the ante that all owe wins only that much of each."""
    even = min(antes) == max(antes)
    fields: dict[str, Any] = {"ante_trimming_status": trimmed and even}
    if trimmed and not even and min(stacks) < min(antes):
        fields[TRIM_COMMON_ANTE] = True
    return {**fields, "antes": list(antes[::-1] if len(antes) == 2 else antes)}


def blind_fields(blinds: Sequence[Amount]) -> dict[str, Any]:
    listed = list(blinds[::-1] if len(blinds) == 2 else blinds)
    if len(listed) == 2 and listed[0] == listed[1]:
        # PokerKit would let the other player open, unless the button's blind is marked as a post.
        listed[0] = -listed[0]
    return {"blinds_or_straddles": listed}


def forced_bet_fields(posts: Sequence[pe.Posted], stacks: dict[int, int]) -> dict[str, Any]:
    """`stacks` has the seats that are dealt in, in PHH's order."""
    antes, blinds, behind = dict.fromkeys(stacks, 0), dict.fromkeys(stacks, 0), dict(stacks)
    everyone_dead = {post.seat for post in posts if post.kind is pe.PostKind.DEAD_ANTE} == set(stacks)
    for post in posts:
        paid = min(post.amount, behind[post.seat])
        behind[post.seat] -= paid
        if post.kind is pe.PostKind.LIVE_POST or post.kind in _BLINDS:
            blinds[post.seat] += post.amount if post.kind in _BLINDS else -post.amount
        elif post.kind is pe.PostKind.ANTE or everyone_dead:
            antes[post.seat] += post.amount
        else:  # as paid, for readers that take a big-blind ante before the blind
            antes[post.seat] += paid
    return {
        **ante_fields(list(antes.values()), list(stacks.values()), trimmed=not everyone_dead),
        **blind_fields(list(blinds.values())),
    }


VARIANTS = {"NT": "no-limit", "FT": "limit"}

_MOST_PLACES = 8
_MOST_BOARDS = 4
_LARGEST_BLIND = 3 * MAX_TABLE_CHIPS  # in a game, the blinds can rise past all the chips
_OTHER_VARIANTS = {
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


@dataclass
class SiteRecord:
    """What a site did beyond the rules. PHH has no place for these, so they are in fields of our own."""

    chip: Amount  # the smallest amount that a pot is split into
    cap: Amount | None  # the most that a player can lose in the hand
    added: Amount  # to the pot, by the site
    other_boards: list[Cards]  # of an all-in that was run more than once
    rake: Amount | None  # with jackpot fees and the like
    winnings: list[Amount]
    cash_outs: list[Amount]  # what each player gained or gave up by cashing out
    insurance: list[Amount]  # what each gained or paid by insuring an all-in
    hero: int | None


@dataclass
class Written:
    """A hand as its file states it. Seat 0 is p1, and the last seat has the button."""

    fields: dict[str, Any]
    scale: int  # chips to one unit of the file's money
    config: pe.TableConfig
    stacks: list[int]
    unknown_stacks: list[int]  # the seats, which are given as many chips as can be
    posts: tuple[pe.Posted, ...]
    moves: list[Move]
    players: list[str]
    recorded: list[Amount] | None
    site: SiteRecord | None
    notes: list[str] = field(default_factory=list)
    is_site_text: bool = False

    def chips(self, amount: Amount) -> int:
        return int(amount * self.scale)

    def label(self, seat: int) -> str:
        """What the file's actions call a player."""
        return self.players[seat] if self.is_site_text else PLAYERS[seat]


def _field(fields: dict[str, Any], name: str) -> Any:
    if name not in fields:
        raise ValueError(f"the required field {name!r} is missing")
    return fields[name]


def _amounts(fields: dict[str, Any], name: str, count: int | None, **allowed: Any) -> list[Amount]:
    values = _field(fields, name)
    if not isinstance(values, list) or len(values) != (count or len(values)):
        raise ValueError(f"{name} must be a list with one number for each of {count or 'the'} players")
    if {*map(type, values)} == {int} and min(values) >= 0 and max(values) <= MAX_TABLE_CHIPS:
        return values
    return [checked_amount(name, value, **allowed) for value in values]


def _flag(fields: dict[str, Any], name: str) -> bool:
    value = fields.get(name, False)
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false")
    return value


def _positive(fields: dict[str, Any], name: str) -> Amount:
    amount = checked_amount(name, _field(fields, name), most=2 * _LARGEST_BLIND)
    if not amount:
        raise ValueError(f"{name} must be above 0")
    return amount


def _variant(fields: dict[str, Any]) -> tuple[str, Amount]:
    """The engine's name for the game, and its smallest bet."""
    code = str(_field(fields, "variant")).strip().upper()[:20]
    if code not in VARIANTS:
        game = _OTHER_VARIANTS.get(code, "an unknown game")
        raise ValueError(f"variant {code!r} is {game}; only Texas hold'em, 'NT' or 'FT', is supported")
    if code == "NT":
        return VARIANTS[code], _positive(fields, "min_bet")
    small_bet, big_bet = _positive(fields, "small_bet"), _positive(fields, "big_bet")
    if big_bet != 2 * small_bet:
        raise ValueError(f"limit hold'em needs a big_bet of twice the small_bet, got {small_bet}/{big_bet}")
    return VARIANTS[code], small_bet


def _site_record(fields: dict[str, Any], count: int) -> SiteRecord | None:
    if "_chip" not in fields:
        return None

    def by_player(name: str) -> list[Amount]:
        return _amounts(fields, name, count, signed=True) if name in fields else [0] * count

    boards, hero = fields.get("_other_boards", []), fields.get("_hero")
    if not isinstance(boards, list) or len(boards) >= _MOST_BOARDS or {*map(type, boards)} - {str}:
        raise ValueError(f"_other_boards must be a list of at most {_MOST_BOARDS - 1} boards")
    if hero not in (None, *PLAYERS[:count]):
        raise ValueError(f"_hero must be one of the players p1 to p{count}")
    return SiteRecord(
        chip=_positive(fields, "_chip"),
        cap=_positive(fields, "_cap") if "_cap" in fields else None,
        added=checked_amount("_added", fields.get("_added", 0)),
        other_boards=list(map(read_cards, boards)),
        rake=checked_amount("_rake", fields["_rake"]) if "_rake" in fields else None,
        winnings=by_player("winnings"),
        cash_outs=by_player("_cash_outs"),
        insurance=by_player("_insurance"),
        hero=None if hero is None else PLAYERS.index(hero),
    )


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


def _first_street(moves: list[Move]) -> pe.Street:
    """With no blinds, the board may be dealt before anyone acts, as in a bomb pot."""
    before_betting = takewhile(lambda move: move.verb not in BETTING_VERBS, moves)
    cards = sum(len(move.cards) for move in before_betting if move.verb == "db")
    return pe.Street(min(max(cards - 2, 1), 3)) if cards else pe.Street.PREFLOP


def _first_actor(moves: list[Move], blinds: list[Amount]) -> int:
    """Heads-up with equal blinds the button should open, but PokerKit lets the other player."""
    if len(blinds) != 2 or blinds[0] != blinds[1]:
        return -1
    return next((move.seat for move in moves if move.verb in BETTING_VERBS), -1)


def read_fields(fields: dict[str, Any]) -> Written:
    variant, min_bet = _variant(fields)
    stacks = _amounts(fields, "starting_stacks", None, unknown=True)
    count = len(stacks)
    if not 2 <= count <= MAX_SEATS:
        raise ValueError(f"starting_stacks must have 2 to {MAX_SEATS} players, got {count}")
    if not all(stacks):
        raise ValueError("starting_stacks must be above 0")
    antes = _amounts(fields, "antes", count)
    blinds = _amounts(fields, "blinds_or_straddles", count, signed=True, most=_LARGEST_BLIND)
    trimmed = _flag(fields, "ante_trimming_status") or _flag(fields, TRIM_COMMON_ANTE)
    players = fields.get("players", PLAYERS[:count])
    if not isinstance(players, list) or len(players) != count:
        raise ValueError(f"players must be a list of {count} names")
    recorded = None
    if "finishing_stacks" in fields:
        recorded = _amounts(fields, "finishing_stacks", count, unknown=True)
    moves, site = read_moves(_field(fields, "actions"), count), _site_record(fields, count)

    amounts = [*stacks, *antes, *blinds, min_bet, *[move.amount for move in moves if move.amount]]
    scale = _scale([*amounts, site.chip, site.cap or 0, site.added] if site else amounts)
    unknown = [seat for seat, stack in enumerate(stacks) if stack > MAX_TABLE_CHIPS]
    chips = [MAX_CHIPS if stack > MAX_TABLE_CHIPS else int(stack * scale) for stack in stacks]
    forced = tuple([int(amount * scale) for amount in (*antes, *blinds, min_bet)])
    if sum(chips) > MAX_TABLE_CHIPS or max(map(abs, forced)) > _LARGEST_BLIND:
        raise ValueError(f"the stakes are beyond the limit of {MAX_TABLE_CHIPS:,} chips at a table")
    # An ante that everyone can pay is the same either way. Untrimmed, a short seat can win all of them.
    ante_kind = pe.PostKind.ANTE if trimmed or min(chips) >= min(forced[:count]) else pe.PostKind.DEAD_ANTE
    street = pe.Street.PREFLOP if any(blinds) else _first_street(moves)
    stakes = Stakes(
        forced[:count], forced[count:-1], forced[-1], ante_kind, _first_actor(moves, blinds), street, variant
    )
    config, posts = opening(stakes)
    names = list(map(str, players))
    return Written(fields, scale, config, chips, unknown, posts, moves, names, recorded, site)
