"""One hand's PHH fields, checked and turned into chips."""

from dataclasses import dataclass, field
from decimal import Decimal
from itertools import takewhile
from typing import Any

import poker_engine as pe
from poker_engine.rules.records import MAX_CHIPS, MAX_SEATS
from poker_engine.terms import MAX_TABLE_CHIPS
from poker_env.histories.actions import (
    BETTING_VERBS,
    PLAYERS,
    Amount,
    Cards,
    Move,
    checked_amount,
    read_cards,
    read_moves,
)
from poker_env.histories.forced_bets import TRIM_COMMON_ANTE, Stakes, opening

#: PHH has no field for a rule of rake, so a raked table writes these two of our own.
RAKE_SHARE, RAKE_CAP = "_rake_share", "_rake_cap"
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
    is_observed: bool  # by somebody who was not dealt in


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
        is_observed=_flag(fields, "_observed"),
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
    at_table = sum(chips) + (site.added * scale if site else 0)
    if at_table > MAX_TABLE_CHIPS or max(map(abs, forced)) > _LARGEST_BLIND:
        raise ValueError(f"the stakes are beyond the limit of {MAX_TABLE_CHIPS:,} chips at a table")
    # An ante that everyone can pay is the same either way. Untrimmed, a short seat can win all of them.
    ante_kind = pe.PostKind.ANTE if trimmed or min(chips) >= min(forced[:count]) else pe.PostKind.DEAD_ANTE
    street = pe.Street.PREFLOP if any(blinds) else _first_street(moves)
    stakes = Stakes(
        forced[:count], forced[count:-1], forced[-1], ante_kind, _first_actor(moves, blinds), street, variant
    )
    if RAKE_SHARE in fields:
        cap = int(checked_amount(RAKE_CAP, fields[RAKE_CAP]) * scale) if RAKE_CAP in fields else None
        share = float(checked_amount(RAKE_SHARE, fields[RAKE_SHARE]))
        stakes = stakes._replace(rake=share, rake_cap=cap)
    config, posts = opening(stakes)
    names = list(map(str, players))
    return Written(fields, scale, config, chips, unknown, posts, moves, names, recorded, site)
