"""What a hand's lines say, taken down as they say it. No rule of poker is applied here."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from poker_env.histories.actions import Amount, Cards, read_cards
from poker_env.histories.sites.text import MONEY, Header, SiteText, read_header, read_money

Found: TypeAlias = re.Match[str]

_RUNS = ("first", "second", "third", "fourth")
_BOARD_SIZES = {"flop": 3, "turn": 4, "river": 5}
_CASH = re.compile(r"[$€£¥₹₽] ?\d|\d ?[$€£¥₹₽]")
_SECOND_LINE = re.compile(r"Table\b|Seat\b|\*\*\*", re.IGNORECASE)


class Cancelled(Exception):
    """The site called the hand off."""


class Line(NamedTuple):
    number: int
    text: str


@dataclass(eq=False)
class Player:
    name: str
    seat: int
    stack: Amount
    is_dealt_in: bool = False
    cards: list[int] = field(default_factory=list)
    cards_line: Line | None = None
    has_shown: bool = False
    returned: Amount = 0
    collected: Amount = 0
    cash_out: Amount = 0  # paid by the site, or to it if negative
    forgone: Amount = 0  # the pots that the site kept in return
    insurance: Amount = 0  # paid by the site, or to it if negative

    @property
    def paid(self) -> Amount:
        return self.returned + self.collected + self.cash_out + self.insurance


class Post(NamedTuple):
    player: Player
    kind: str  # the words between "posts" and the amount
    amount: Amount


class Step(NamedTuple):
    """A player's action, by the first word that the site has for it; or with no player, new board cards."""

    line: Line
    player: Player | None
    verb: str
    amount: Amount = 0
    cards: Cards = ()


@dataclass
class Transcript:
    header: Header
    line: Line  # the one being read
    table: str | None = None
    seat_count: int | None = None
    button: int | None = None
    players: dict[str, Player] = field(default_factory=dict)
    posts: list[Post] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    mucks: dict[Player, Line] = field(default_factory=dict)
    heroes: list[Player] = field(default_factory=list)
    boards: dict[int, Cards] = field(default_factory=dict)  # by run
    added: Amount = 0
    total_pot: Amount | None = None
    rake: Amount | None = None
    in_summary: bool = False
    notes: list[str] = field(default_factory=list)

    def player(self, found: Found) -> Player:
        player = self.players.get(found["name"].strip())
        if player is None:
            raise ValueError(f"{found['name'][:40]} has no seat at this table")
        player.is_dealt_in = True
        return player

    def reveal(self, player: Player, text: str) -> None:
        cards = [card for card in read_cards(re.sub("[Xx][Xx]?", "??", text)) if card is not None]
        if len(cards) > 2:
            raise ValueError(f"a hold'em player has two cards, got {len(cards)}")
        player.cards += [card for card in cards if card not in player.cards]
        player.cards_line = self.line
        if len(player.cards) > 2:
            raise ValueError(f"{player.name} was seen with other cards before")


Reader: TypeAlias = Callable[[Transcript, Found], None]
_BODY: list[tuple[re.Pattern[str], Reader]] = []
_SUMMARY: list[tuple[re.Pattern[str], Reader]] = []


def _reads(pattern: str, lines: list[tuple[re.Pattern[str], Reader]] = _BODY) -> Callable[[Reader], Reader]:
    """The first pattern to match a whole line reads it. Names may hold anything, so the ends decide."""
    parts = {"NAME": "(?P<name>.+)", "AMOUNT": f"(?P<amount>{MONEY})", "MONEY": MONEY}
    parts |= {
        "CARDS": r"\[(?P<cards>[^\[\]]*)\]",
        "ALL_IN": r"(?:,? and (?:is all[ -]?in|has reached the .*))?",
    }
    compiled = re.compile(re.sub("|".join(parts), lambda part: parts[part[0]], pattern), re.IGNORECASE)

    def register(reader: Reader) -> Reader:
        lines.append((compiled, reader))
        return reader

    return register


@_reads(r'.+ said, ".*')
def _chat(hand: Transcript, found: Found) -> None:
    """Chat may quote any other line, so it is put aside first."""


@_reads(r"Seat (?P<seat>\d{1,2}): NAME \(AMOUNT in chips(?:, [^()]*)?\)(?: .*)?")
def _seat(hand: Transcript, found: Found) -> None:
    name, seat = found["name"].strip(), int(found["seat"])
    if name in hand.players or any(player.seat == seat for player in hand.players.values()):
        raise ValueError("this seat or this name is listed twice")
    # Lines are matched with single spaces, but a name keeps its own.
    text = hand.line.text.partition(":")[2]
    spelt = None if name in text else re.search(r"\s+".join(map(re.escape, name.split())), text)
    hand.players[name] = Player(spelt[0] if spelt else name, seat, read_money(found["amount"]))


@_reads(r"Dealt to NAME CARDS")
def _dealt(hand: Transcript, found: Found) -> None:
    if found["cards"].strip() and found[0][len("Dealt to ") :] not in hand.players:
        hand.heroes.append(hand.player(found))
        hand.reveal(hand.heroes[-1], found["cards"])


@_reads(r"Uncalled bet \(AMOUNT\) returned to NAME")
def _uncalled(hand: Transcript, found: Found) -> None:
    hand.player(found).returned += read_money(found["amount"])


@_reads(r"NAME: (?P<verb>folds|checks)(?: CARDS)?")
def _fold_or_check(hand: Transcript, found: Found) -> None:
    player, verb = hand.player(found), found["verb"].lower()
    hand.steps.append(Step(hand.line, player, verb))
    if found["cards"]:
        hand.reveal(player, found["cards"])


@_reads(r"NAME: (?P<verb>calls|bets|raises(?: MONEY)? to) AMOUNTALL_IN")
def _wager(hand: Transcript, found: Found) -> None:
    verb = found["verb"].lower().split()[0]
    hand.steps.append(Step(hand.line, hand.player(found), verb, read_money(found["amount"])))


@_reads(r"NAME: Bet & Muck (?:(?P<folds>folds)|(?P<raises>MONEY to )?AMOUNTALL_IN)")
def _bet_and_muck(hand: Transcript, found: Found) -> None:
    """At GGPoker, a bluff that gives up unseen if it is called."""
    verb = "mucks" if found["folds"] else "raises" if found["raises"] else "bets"
    hand.steps.append(Step(hand.line, hand.player(found), verb, read_money(found["amount"] or "0")))


@_reads(
    r"NAME: (?:posts (?:the |a )?|(?=straddle))"
    r"(?P<kind>small blind|big blind|small (?:&|and) big blinds|(?:big blind )?ante"
    r"|missed blind|dead blind|straddle|) ?AMOUNTALL_IN"
)
def _post(hand: Transcript, found: Found) -> None:
    hand.posts.append(Post(hand.player(found), found["kind"].lower(), read_money(found["amount"])))
    if hand.steps:
        raise ValueError("forced bets come before the betting")


@_reads(rf"\*\*\* ?(?:(?P<run>{'|'.join(_RUNS)}) )?(?P<street>FLOP|TURN|RIVER) ?\*\*\*(?P<cards>.*)")
def _street(hand: Transcript, found: Found) -> None:
    run, size = _RUNS.index((found["run"] or "first").lower()), _BOARD_SIZES[found["street"].lower()]
    cards = read_cards(re.sub(r"[][]", "", found["cards"]))
    before = hand.boards.get(run, hand.boards.get(0, ()))[: size - 1 if size > 3 else 0]
    board = cards if len(cards) == size else before + cards
    follows = set(board[: len(before)]) == set(before)  # GGPoker may list the flop again in another order
    if len(board) != size or not follows or len(board) <= len(hand.boards.get(run, ())):
        raise ValueError("these cards do not follow from the board so far")
    hand.boards[run] = before + board[len(before) :]
    if run == 0:
        hand.steps.append(Step(hand.line, None, "deals", cards=board[len(before) :]))


@_reads(r"\*\*\* ?SUMMARY.*")
def _summary(hand: Transcript, found: Found) -> None:
    hand.in_summary = True


@_reads(r"NAME: shows CARDS(?: \(.*\))?")
def _show(hand: Transcript, found: Found) -> None:
    player = hand.player(found)
    player.has_shown = True
    hand.reveal(player, found["cards"])


@_reads(r"NAME: mucks(?: hand)?(?: CARDS)?")
def _muck(hand: Transcript, found: Found) -> None:
    hand.mucks[hand.player(found)] = hand.line
    if found["cards"]:
        hand.reveal(hand.player(found), found["cards"])


@_reads(r"NAME collected AMOUNT from (?:the )?(?:main |side )?pot(?:[ -]?\d+)?")
def _collected(hand: Transcript, found: Found) -> None:
    hand.player(found).collected += read_money(found["amount"])


@_reads(r"NAME cashed out the hand for AMOUNT(?: \|.*)?")
@_reads(r"NAME: Receives Cashout \(AMOUNT\)")
def _cash_out(hand: Transcript, found: Found) -> None:
    hand.player(found).cash_out += read_money(found["amount"])


@_reads(r"NAME: Pays Cashout Risk \(AMOUNT\)")
def _cash_out_risk(hand: Transcript, found: Found) -> None:
    hand.player(found).cash_out -= read_money(found["amount"])


@_reads(r"NAME: pays? premium of all-in insurance \(AMOUNT\)")
def _insurance_premium(hand: Transcript, found: Found) -> None:
    hand.player(found).insurance -= read_money(found["amount"])


@_reads(r"NAME: (?:get|receive)s? (?:a )?(?:compensation|payout) \w+ all-in insurance \(AMOUNT\)")
def _insurance_payout(hand: Transcript, found: Found) -> None:
    hand.player(found).insurance += read_money(found["amount"])


@_reads(r"Cash Drop to Pot ?: (?:total )?AMOUNT")
def _cash_drop(hand: Transcript, found: Found) -> None:
    hand.added += read_money(found["amount"])


@_reads(
    r"(?:Table '?(?P<table>.*?)'?(?: (?P<size>\d\d?)-max)?(?: \([^()]*\)| Zoom)? )?"
    r"Seat #(?P<seat>\d\d?) is the button"
)
def _table(hand: Transcript, found: Found) -> None:
    hand.table, hand.button = found["table"], int(found["seat"])
    hand.seat_count = int(found["size"]) if found["size"] else None


@_reads(r"Hand (?:was )?cancell?ed\.?")
@_reads(r"Hand (?:was )?cancell?ed\.?", _SUMMARY)
def _cancelled(hand: Transcript, found: Found) -> None:
    raise Cancelled("the site cancelled the hand")


@_reads(
    r".+: (?:posts|calls|bets|raises|straddle|shows|discards)\b.*"
    r"|.+ collected \S*\d.*|Seat \d+: .* in chips.*"
)
def _garbled(hand: Transcript, found: Found) -> None:
    raise ValueError("this line is not as PokerStars or GGPoker write it")


@_reads(
    r".+: gets? an all-in insurance \(premium .*"  # an offer: what is paid has a line of its own
    r"|Dealt to .*|Seat \d.*|Total pot .*|.+ (?:joins|leaves) the table.*|.+ to play after the button"
)
def _moves_no_chips(hand: Transcript, found: Found) -> None:
    """These may hold an amount, if only in the name of somebody who has no seat."""


@_reads(r".*\d.*")
def _unknown(hand: Transcript, found: Found) -> None:
    """Other lines are about connections and prizes. One that could be about these stacks is never skipped."""
    words = found[0]
    for name in sorted(hand.players, key=len, reverse=True):
        if name in words:
            words = re.sub(rf"(?<!\S){re.escape(name)}(?![^\s:])", "NAME", words)
    if _CASH.search(words) and not hand.header.symbol:
        return  # a prize, as this table plays for chips
    if _CASH.search(words) or re.match(r"NAME:.*\d|.* (?:to|from) (?:the )?pot\b", words, re.IGNORECASE):
        raise ValueError("this line seems to move money, and is not one that is understood")


@_reads(r"Total pot AMOUNT(?P<rest>[ |.].*)?", _SUMMARY)
def _total_pot(hand: Transcript, found: Found) -> None:
    hand.total_pot = read_money(found["amount"])
    fees = re.findall(rf"\| ?[A-Za-z][A-Za-z ]* ({MONEY})", found["rest"] or "")
    hand.rake = sum(map(read_money, fees))


@_reads(r"Seat (?P<seat>\d{1,2}): .* (?P<verb>showed|mucked) CARDS(?P<rest>.*)", _SUMMARY)
def _seat_summary(hand: Transcript, found: Found) -> None:
    for player in hand.players.values():
        if player.seat == int(found["seat"]):
            hand.reveal(player, found["cards"])
            player.has_shown = player.has_shown or found["verb"].lower() == "showed"
            if "pot not awarded" in found["rest"].lower():
                won = re.findall(rf"won \(({MONEY})\)", found["rest"], re.IGNORECASE)
                player.forgone = sum(map(read_money, won)) - player.collected


@_reads(r"(?!Seat \d).*", _SUMMARY)
def _unknown_in_summary(hand: Transcript, found: Found) -> None:
    """A seat's summary repeats what the hand said. What follows the hand may be a note or a signature."""
    if hand.header.symbol and _CASH.search(found[0]):
        hand.notes.append(f"line {hand.line.number} ({found[0][:60]!r}) has an amount that was not counted")


@functools.lru_cache(2**12)  # most lines recur
def _reading(line: str, in_summary: bool) -> tuple[Reader, Found] | None:
    for pattern, reader in _SUMMARY if in_summary else _BODY:
        if found := pattern.fullmatch(line):
            return reader, found
    return None


def transcribe(text: SiteText) -> Transcript:
    if text.fault:
        raise ValueError(text.fault)
    first, *lines = map(Line._make, text.lines)
    # A whole first line ends with the time.
    more = [] if re.search(r"\d:\d\d:\d\d", first.text) else lines[:3]
    wrapped = next((place for place, line in enumerate(more) if _SECOND_LINE.match(line.text)), 0)
    header = " ".join(line.text for line in [first, *lines[:wrapped]])
    hand, lines = Transcript(read_header(" ".join(header.split())), first), lines[wrapped:]
    if not text.has_summary and lines and "cancel" not in lines[-1].text.lower():
        del lines[-1]  # it may be half a line
    for hand.line in lines:
        words = " ".join(hand.line.text.split())
        if reading := _reading(words, hand.in_summary):
            try:
                reading[0](hand, reading[1])
            except ValueError as error:
                raise ValueError(f"line {hand.line.number} ({words[:60]!r}): {error}") from None
    if not hand.in_summary:
        raise ValueError(f"the hand is cut off: it stops at line {text.lines[-1][0]}, before its summary")
    return hand
