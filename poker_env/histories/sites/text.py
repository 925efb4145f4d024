"""A site's text as a stream of hands, and how it writes a hand's first line and its amounts."""

import contextlib
import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from poker_env.histories.actions import Amount
from poker_env.histories.files import GIVEN_UP, MAX_HAND_CHARACTERS, MAX_SKIPPED, TOO_LONG, not_text

LONGEST_LINE = 1000

_DATE_OR_STAKES = r".*\d[/-]\W?\d"  # which no player's action has
_FIRST_LINE = re.compile(
    r"(?:(?P<stars>Poker ?Stars)(?:\.\w+)?(?: \w+){0,3}? (?:Hand|Game)|(?P<gg>(?:GG ?)?Poker Hand)"
    r"|^Hand(?= #\w+:))"  # Kaggle's Game Arena names no site
    r" ?# ?(?P<name>[\w-]{1,40})(?![\w-])"
    rf"(?={_DATE_OR_STAKES}|: *(?:$|Tournament|Hold))",  # a mail program may have wrapped the line
    re.IGNORECASE,
)
_OTHER_SITES = {
    "Full Tilt": r"Full ?Tilt ?Poker Game #\d",
    "888poker": r"\*+ (?:888|Cassava|Pacific|LuckyAce).* Hand History for Game \d",
    "partypoker": r"\*+ Hand History [Ff]or Game \w",
    "Winamax": r"Winamax Poker - ",
    "iPoker": r"GAME #\d{5}|(?:<\?xml[^>]*> ?)?<session sessioncode",
    "the Winning Poker Network": r"Game started at: \d|(?:Game )?Hand #\d{5,} - ",
    "Absolute Poker": r"Stage #\d{5}",
    "Ongame": r"\*+ History for hand ",
    "Run It Once": r"Run It Once Poker (?:Hand|Tournament) #\d",
    "PKR": r"Starting Hand #\d{5}",
    "Ignition or Bovada": r"(?:Ignition|Bovada|Bodog)\S* Hand #",
    "PokerNow": r"entry,at,order$",
    "Open Hand History": r'\{? ?"ohh" ?:',
    "PokerStars in a language other than English": (
        r"(?!.*(?:Hand|Game) ?#)[^:]{0,20}PokerStars[^:]{0,30}\d{8} ?:"
    ),
    "a site that is not known": (
        rf"(?!Hand was )(?:[\w.]+ ){{1,5}}(?:Hand|Game) #\w*\d(?:\d{{4}}|:){_DATE_OR_STAKES}"
    ),
}
_OTHER_SITE = re.compile("|".join(f"(?P<_{i}>{start})" for i, start in enumerate(_OTHER_SITES.values())))
_SECOND_LINE = re.compile(r"Table '|\*\*\* HOLE CARDS", re.IGNORECASE)
#: What text in another encoding than its file's turns into.
_NO_TEXT = re.compile(r"[^\0]\0+[^\0]|^[^\0-\x7f]{60}|[^\0-\x7f]{60}$")


@dataclass
class SiteText:
    """The lines of one hand that are not blank, with their numbers in the file."""

    name: str
    site: str | None = None
    fault: str | None = None
    lines: list[tuple[int, str]] = field(default_factory=list)
    size: int = 0
    has_summary: bool = False

    def add(self, number: int, line: str) -> None:
        if self.size > MAX_HAND_CHARACTERS:
            self.fault = TOO_LONG
        elif "\0" in line.strip("\0") and ' said, "' not in line:
            self.fault = self.fault or not_text(number)
        elif line and not self.fault:
            self.lines.append((number, line))
            self.has_summary = self.has_summary or line.upper().startswith("*** SUMMARY")


def _cleaned(line: str) -> str:
    return line[:LONGEST_LINE].replace("\ufeff", "").strip()


def _new_hand(line: str, number: int) -> SiteText | None:
    line = " ".join(line.split())
    if found := _FIRST_LINE.match(line):
        return SiteText(found["name"], "PokerStars" if found["stars"] else "GGPoker" if found["gg"] else None)
    if ' said, "' in line or not (found := _OTHER_SITE.match(line)):
        return None
    site = next(site for i, site in enumerate(_OTHER_SITES) if found[f"_{i}"])
    name = re.search(r"\d{5,30}", line)
    site += f", and is headed {line.partition(':')[0][:50]!r}" * site.endswith("not known")
    fault = f"this hand is from {site}; only PHH and the English text of PokerStars and GGPoker are read"
    return SiteText(name[0] if name else f"at line {number}", site, fault)


def starts_a_hand(line: str) -> bool:
    """Whether this is the first line of a hand of any site that we know, whether or not we read it."""
    line = _cleaned(line)
    is_quoted = not line.startswith("#") and " = " not in line and _FIRST_LINE.search(line)  # and is no PHH
    return bool(is_quoted or _new_hand(line, 0))


def _numbered(lines: Iterable[str]) -> Iterator[tuple[int, str, int]]:
    """Each line's number, text and length."""
    number, whole_line = 0, True
    for raw in lines:
        number += whole_line
        line, whole_line = _cleaned(raw) if whole_line else "", raw.endswith("\n")
        # Where files were joined, one hand's last line can run into the next hand's first.
        found = _FIRST_LINE.search(line) if "#" in line and ' said, "' not in line else None
        if found and found.start() and not _OTHER_SITE.match(line):
            yield number, line[: found.start()], 0
            line = line[found.start() :]
        yield number, line, len(raw)


def split_site_text(lines: Iterable[str]) -> Iterator[SiteText]:
    """Each hand's text. What comes before the first is ignored."""
    hand = None
    for number, line, size in _numbered(lines):
        new = _new_hand(line, number)
        if not new and hand and hand.has_summary and _SECOND_LINE.match(line):
            new = SiteText(f"at line {number}", fault="the hand's first line, with its number, is missing")
        elif not new and (not hand or hand.has_summary) and _NO_TEXT.search(line) and ' said, "' not in line:
            new = SiteText(f"at line {number}", fault=not_text(number))
        if new:
            if hand:
                yield hand
            hand = new
        if hand:
            hand.size += size
            hand.add(number, line)
            if hand.size > MAX_SKIPPED:
                hand.fault = GIVEN_UP
                break
    if hand:
        yield hand


_NUMBER = r"\d(?:[,.']?\d| \d{3}(?!\d)){0,24}"
_SYMBOL = r"[^\d\s()\[\]|/:+-]{1,4}"
MONEY = rf"(?:{_SYMBOL} ?)??{_NUMBER}(?: ?[$€£¥₹₽]| (?-i:[A-Z]{{3}})\b)?"

_PARTS = re.compile(rf"(\D*)({_NUMBER})(.*)")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_DECIMAL_POINT = re.compile(r"(?:\d+|\d{1,3}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.\d+)?")
_DECIMAL_COMMA = re.compile(r"(?:\d+|\d{1,3}(?:[. ]\d{3})+),\d\d?")


@functools.lru_cache(2**12)
def read_money(text: str) -> Amount:
    """`text` has matched `MONEY`."""
    number = _PARTS.findall(text)[0][1]
    if _DECIMAL_POINT.fullmatch(number) and not _AMBIGUOUS.fullmatch(number):
        digits = re.sub("[,' ]", "", number)
    elif _DECIMAL_COMMA.fullmatch(number):
        digits = re.sub("[. ]", "", number).replace(",", ".")
    else:
        raise ValueError(f"the amount {number!r} is ambiguous: write it like 1250 or 1,250.50")
    return Decimal(digits) if "." in digits else int(digits)


def currency_of(text: str) -> str:
    """The symbol beside an amount, or nothing for chips."""
    before, _, after = _PARTS.findall(text)[0]
    return str(before or after).strip()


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
