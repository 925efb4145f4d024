"""A site's file as a stream of hands, so that memory does not grow with the file."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from poker_env.histories.files import GIVEN_UP, MAX_HAND_CHARACTERS, MAX_SKIPPED, TOO_LONG

LONGEST_LINE = 1000

_FIRST_LINE = re.compile(
    r"(?:(?P<stars>Poker ?Stars)(?:\.\w+)?(?: \w+){0,3}? (?:Hand|Game)|(?:GG ?)?Poker Hand)"
    r" ?# ?(?P<name>[\w-]{1,40})(?![\w-])"
    r"(?=.*\d[/-]\W?\d)",  # a date or the stakes, which no player's action has
    re.IGNORECASE,
)
_OTHER_SITES = {
    "Full Tilt": r"Full ?Tilt ?Poker Game #\d",
    "888poker": r"\*+ (?:888|Cassava|Pacific|LuckyAce).* Hand History for Game \d",
    "partypoker": r"\*+ Hand History for Game \w",
    "Winamax": r"Winamax Poker - ",
    "iPoker": r"GAME #\d{5}|(?:<\?xml[^>]*> ?)?<session sessioncode",
    "the Winning Poker Network": r"Game started at: \d|(?:Game )?Hand #\d{5,} - ",
    "Absolute Poker": r"Stage #\d{5}",
    "Ongame": r"\*+ History for hand ",
    "PokerNow": r"entry,at,order$",
    "Open Hand History": r'\{? ?"ohh" ?:',
    "PokerStars in a language other than English": r"[^:]{0,20}PokerStars[^:]{0,30}\d{8} ?:",
    "": r"(?P<site>[A-Za-z0-9][\w.]*(?: [\w.]+){0,2}) (?:Hand|Game) #\w*\d{5}",
}
_OTHER_SITE = re.compile("|".join(f"(?P<_{i}>{start})" for i, start in enumerate(_OTHER_SITES.values())))
_SECOND_LINE = re.compile(r"Table '|\*\*\* HOLE CARDS", re.IGNORECASE)
# Older clients write cp1252, whose bytes arrive as surrogates.
_CP1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


@dataclass
class SiteText:
    """The lines of one hand that are not blank, with their numbers in the file."""

    name: str
    site: str = ""
    fault: str | None = None
    lines: list[tuple[int, str]] = field(default_factory=list)
    size: int = 0
    has_summary: bool = False

    def add(self, number: int, line: str) -> None:
        if self.size > MAX_HAND_CHARACTERS:
            self.fault = TOO_LONG
        elif line and not self.fault:
            self.lines.append((number, line))
            self.has_summary = self.has_summary or line.upper().startswith("*** SUMMARY")


def _cleaned(line: str) -> str:
    line = line[:LONGEST_LINE]
    return (line if line.isascii() else line.translate(_CP1252).replace("\ufeff", "")).strip()


def _new_hand(line: str, number: int) -> SiteText | None:
    line = " ".join(line.split())
    if found := _FIRST_LINE.match(line):
        return SiteText(found["name"], "PokerStars" if found["stars"] else "GGPoker")
    if ' said, "' in line or not (found := _OTHER_SITE.match(line)):
        return None
    site = found["site"] or next(site for i, site in enumerate(_OTHER_SITES) if found[f"_{i}"])
    name = re.search(r"\d{5,30}", line)
    fault = f"this hand is from {site}; only PHH and the English text of PokerStars and GGPoker are read"
    return SiteText(name[0] if name else f"at line {number}", site, fault)


def starts_a_hand(line: str) -> bool:
    """Whether this is the first line of a hand of any site that we know, whether or not we read it."""
    return _new_hand(_cleaned(line), 0) is not None


def _numbered(lines: Iterable[str]) -> Iterator[tuple[int, str, int]]:
    """Each line's number, text and length."""
    number, whole_line = 0, True
    for raw in lines:
        number += whole_line
        line, whole_line = _cleaned(raw) if whole_line else "", raw.endswith("\n")
        # Where files were joined, one hand's last line can run into the next hand's first.
        if "#" in line and ' said, "' not in line and (found := _FIRST_LINE.search(line)):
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
