"""A hand's first line: the game, the stakes and the time."""

import contextlib
import re
from dataclasses import dataclass
from datetime import datetime

from poker_env.histories.moves import Amount
from poker_env.histories.sites.money import MONEY, currency_of, read_money

_HOLDEM = r"Hold ?['\u2019`]?em"
_LIMIT = r"(?:No|Pot|Fixed)[ -]Limit|Limit"
_GAME = re.compile(
    rf"(?P<game>(?:(?:6\+|Short ?Deck|Split|Swap|Super) )?{_HOLDEM}"
    r"|(?:\d Card )?(?:Omaha|Courchevel)(?: Hi/Lo)?"
    r"|7 Card Stud(?: Hi/Lo)?|Razz|Badugi|(?:Triple|Single) Draw 2-7 Lowball|5 Card Draw|Fusion|Short ?Deck)"
    rf" \(?(?P<limit>{_LIMIT})|(?P<limit_first>{_LIMIT}) (?:Texas )?{_HOLDEM}|(?P<short>PLO-?\d?)\b",
    re.IGNORECASE,
)
_STAKES = re.compile(rf"[(,] ?(?P<small>{MONEY}) ?/ ?(?P<big>{MONEY})", re.IGNORECASE)
_CAP = re.compile(rf"- ({MONEY}) Cap\b", re.IGNORECASE)
_TIME = re.compile(r"(\d{4})[/-](\d\d?)[/-](\d\d?)[ T-]+(\d\d?):(\d\d):(\d\d)(?: \(?([A-Z]{2,5})\b)?")
_CURRENCY = re.compile(r" ([A-Z]{3})\)")


@dataclass
class Header:
    is_limit: bool
    small_blind: Amount
    big_blind: Amount
    cap: Amount | None
    symbol: str  # of the money that is bet; empty for tournament and play chips
    currency: str | None
    tournament: str | None
    time: datetime | None
    time_zone: str | None


def _game(line: str) -> tuple[bool, str]:
    """Whether the game is limit, and the rest of the line. A tournament's title may name a game too."""
    supported = "only no-limit and limit Texas hold'em are read"
    found = list(_GAME.finditer(line))
    if not found:
        game = re.split(r" ?\(| - ", line.partition(":")[2].strip())[0]
        raise ValueError(f"the game is {game[:60]!r}; {supported}")
    game, limit = found[-1]["game"], (found[-1]["limit"] or found[-1]["limit_first"] or "pot").lower()
    if limit.startswith("pot") or (game and not re.fullmatch(_HOLDEM, game, re.IGNORECASE)):
        raise ValueError(f"the game is {found[-1][0]}; {supported}")
    return not limit.startswith("no"), line[found[-1].end() :]


def read_header(line: str) -> Header:
    is_limit, rest = _game(line)
    stakes = _STAKES.search(rest)
    if not stakes:
        raise ValueError("the stakes, such as ($0.05/$0.10), are missing")
    small, big = read_money(stakes["small"]), read_money(stakes["big"])
    if is_limit:  # the line gives the two bets, and not the blinds
        small, big = 0, small
    cap, currency = _CAP.search(rest), _CURRENCY.search(rest)
    tournament = re.search(r"Tournament #\w+", line, re.IGNORECASE)
    time, when = None, _TIME.search(rest)
    if when:
        with contextlib.suppress(ValueError):
            year, month, day, hour, minute, second = map(int, when.groups()[:6])
            time = datetime(year, month, day, hour, minute, second)
    return Header(
        is_limit,
        small,
        big,
        cap=read_money(cap[1]) if cap else None,
        symbol=currency_of(stakes["big"]),
        currency=currency[1] if currency else None,
        tournament=tournament[0] if tournament else None,
        time=time,
        time_zone=when[7] if when else None,
    )
