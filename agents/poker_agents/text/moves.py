"""The words for one move, such as `call`, `raise to 1,200` or `bet 75% (45)`, and the action they mean."""

import re
from fractions import Fraction
from typing import NamedTuple

from poker_engine.observations.views import SimulationData
from poker_engine.terms import Action, Kind, LegalActions

_ALL_IN = (
    r"(?:(?:go|going|move|moving|push|shove|jam|raise|bet|raise to) )?all[- ]?in|shove|jam"
    r"|push(?! (?!(?:here|now|it|my|for|with|to|all)\b)[a-z])"  # but not "push back"
)
#: A move, in lower case. `amount` takes in whatever starts with a digit, so that none is read in part.
MOVE = (
    rf"(?P<verb>{_ALL_IN}|fold|check|call|(?:min[- ]?|re-?|[3-5]-?)?(?:raise|bet)|open|make (?:it|that))"
    r"(?:(?: it)?(?: up)?(?: (?P<way>to|by|for|of))?(?P<total> a total of)?[:,=]? ?"
    r"(?P<amount>[-.]?[0-9](?:[\w%/]|[-.,](?=[0-9]))*(?: (?:to |- )?[0-9][0-9,.]*(?<![,.]))?"
    r"(?: (?:chips?|bbs?|(?:big )?blinds?|more|extra|on top|over|above|in total|x|times|k|thousand|%"
    r"|percent|(?:of )?(?:the )?pots?|[0-9,.]*[0-9])(?!\w))*))?"
)

_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}|[0-9]{1,18})(?:\.[0-9]{1,6})?"
_PAUSE = r"$|[.,;:!](?: |$)| [-=] "
_UNIT = r"(?:in )?(?:chips?|bbs?|(?:big )?blinds?)"
_THEIR_BET = r"(?: of)? (?:his|her|their|the|your)(?: [\w']+)?? (?:bet|raise|open|big blind|[0-9]+)\b"
_THE_BET_FACED = re.compile(r"|(?: of)? (?:his|her|their|the)(?: opponent's| current)? (?:bet|raise)")
_ON_TOP = r"more|extra|additional|on top|over|above"
_AFTER = rf"(?:{_ON_TOP})(?:{_THEIR_BET})?|(?:in )?total|in all"
_TOTAL = r"(?:(?:for|to) )?(?:a |the |my )?total(?: bet)?(?: of| to| is|:| =)?|mak(?:es?|ing)(?: it)?"
#: One statement of a size. A unit after a comma was in brackets, and counts only if it stands alone.
_SIZE = re.compile(
    rf"(?P<about>(?:about|around|roughly|approx\w*\.?|~|≈) ?)?(?:(?P<before>{_TOTAL}|to|by) )?"
    rf"(?P<number>{_NUMBER})(?:/(?P<parts>[1-9][0-9]?))?(?![.,]?[0-9])"
    r"(?: ?(?P<factor>%|percent\b|x\b|times\b))?(?P<pot>(?: of)?(?: the)?[ -]pots?(?:[ -]sized?)?\b)?"
    rf"(?:(?<=[xs])(?P<of>{_THEIR_BET}))?"
    rf"(?:(?: ?|, (?={_UNIT}(?:{_PAUSE})))(?P<unit>{_UNIT})\b)?"
    rf"(?:(?: |, (?=(?:{_AFTER})(?:{_PAUSE})))(?P<after>{_AFTER})\b)?"
)
_NEXT_SIZE = re.compile(r"(?:[,:]| [-=])? (?:(?:i\.e\.,?|that is,?|which is) )?")
#: Words after a size that leave it as it is. Any others might change it, as "hundred" would.
_HARMLESS = re.compile(
    rf"{_PAUSE}| (?:to [a-z]+|for|with|as|because|since|given|so|and|but|while|which|here|now|this|into"
    r"|in order|in position|against|from|on the|preflop|instead|rather|please|all[- ]?in|[a-z]+ing)\b"
)
#: Later words that put a bare number in doubt: they may make it an increment, or give it a unit.
_REMEASURED = re.compile(
    r"increment|additional|on top|not (?:the |a )?total|raise by|\bunits?\b|(?:\bso|=|→|-) [0-9,]+(?:[.!]|$)"
    r"|(?<![0-9])(?<![0-9] )(?:%|percent)|(?:\bin|-|:) (?:bbs?|big blinds)(?:[.,!]|$)"
)
_ROUNDING, _ROUGHLY = Fraction(1, 20), Fraction(3, 20)  # of the pot, or of the bet that is multiplied


class Move(NamedTuple):
    """What a reply asks for, legal or not."""

    verb: str  # fold, check, call, raise, min-raise or all-in
    amount: str = ""  # for a raise, all the words from its size to the end of the line

    def __str__(self) -> str:
        size = _SIZE.match(self.amount)
        return f"{self.verb} {size[0] if size else self.amount[:20]}".strip()


def read_move(found: re.Match[str], after: str) -> Move:
    """The move in a match of `MOVE`. `after` is the rest of its line, from the end of the amount."""
    verb, amount = found["verb"], found["amount"] or ""
    if verb in ("fold", "check", "call") or re.fullmatch(_ALL_IN, verb):
        return Move(verb if verb in ("fold", "check", "call") else "all-in", "" if amount == "0" else amount)
    is_total = found["way"] == "to" or found["total"] or verb.startswith("make")
    way = "by " if found["way"] == "by" else "to " if is_total else ""
    return Move("min-raise" if verb.startswith("min") else "raise", amount and way + amount + after)


def raise_to_for_share(share: Fraction, public: SimulationData) -> int:
    """The total of a raise by this share of the pot as it would be after a call, rounded down."""
    street = public.bet_round_data
    call_cost = street.current_bet - street.bets[street.to_act]
    return street.current_bet + int(share * (public.round_data.pot + call_cost))


class _Size:
    """A match of `_SIZE`, as chips at this table."""

    def __init__(self, found: re.Match[str], public: SimulationData) -> None:
        street, self.big_blind = public.bet_round_data, public.round_data.big_blind
        self.found, self.public, self.pot = found, public, public.round_data.pot
        self.current_bet, self.own_bet = street.current_bet, street.bets[street.to_act]
        self.value = Fraction(found["number"].replace(",", "")) / int(found["parts"] or 1)
        self.value /= 100 if found["factor"] in ("%", "percent") else 1
        self.is_share = bool(found["factor"] or found["pot"] or found["parts"])
        self.is_multiple = found["factor"] in ("x", "times") and not found["pot"]
        self.unit = self.big_blind if "b" in (found["unit"] or "") else 1
        self.is_on_top = bool(re.match(_ON_TOP, found["after"] or "")) or found["before"] == "by"
        self.is_total = not self.is_on_top and bool(found["before"] or found["after"])

    @property
    def total(self) -> Fraction:
        if not self.is_share:
            return self.value * self.unit + self.current_bet * self.is_on_top
        of_what, of_blinds = self.found["of"] or "", self.unit > 1
        if not self.is_multiple and not self.found["unit"]:
            return Fraction(raise_to_for_share(self.value, self.public))
        if self.is_multiple and not self.is_on_top:
            if of_blinds or of_what.endswith("big blind"):
                return Fraction(int(self.value * self.big_blind))
            if self.current_bet and _THE_BET_FACED.fullmatch(of_what):
                return Fraction(int(self.value * self.current_bet))
        raise ValueError(f"{self.found[0]!r} does not say of what: give the total in chips")

    def agrees_with(self, other: "_Size") -> bool:
        """Whether this could be another way to say `other`, but for rounding."""
        decimals = len(self.found["number"].partition(".")[2])
        last_digit = Fraction(other.unit if self.is_share else self.unit, 2 * 10**decimals)
        starts = [self.current_bet, self.own_bet] if self.is_on_top else [0]
        if not self.is_total and (self.is_share or other.is_total):
            starts += [self.current_bet, self.own_bet]
        if not self.is_share:
            return any(abs(start + self.value * self.unit - other.total) <= last_digit for start in starts)
        # People measure a raise against the pot before or after calling, the bet, or the big blind.
        share, is_multiple = self.value, self.is_multiple
        called = self.pot + self.current_bet - self.own_bet
        bases = [self.current_bet, self.big_blind, self.pot] if is_multiple else [self.pot, called]
        slack = (_ROUGHLY if self.found["about"] else _ROUNDING) * max(share, Fraction(1))
        return any(
            abs(start + share * base - other.total) <= max(slack * base, last_digit)
            for start in ([0] if is_multiple else starts)
            for base in bases
        )


def _sizes(words: str, public: SimulationData) -> list[_Size]:
    """Each statement of a move's size, as in "60 (total 90)". None if other words might change it."""
    first = _SIZE.match(words)
    if not first:
        return []
    sizes, end = [_Size(first, public)], first.end()
    while (gap := _NEXT_SIZE.match(words, end)) and (found := _SIZE.match(words, gap.end())):
        if not re.match(_PAUSE, words[found.end() :]):
            break  # a figure in a remark, such as "55% equity"
        sizes.append(_Size(found, public))
        end = found.end()
    if not _HARMLESS.match(words, end):
        return []
    if not any(size.is_total for size in sizes):  # "raise 60 for value, which makes it 90"
        later = [_Size(found, public) for found in _SIZE.finditer(words, end)]
        sizes += [size for size in later if size.is_total and size.found["before"] != "to"]
    is_bare = len(sizes) == 1 and not (first["before"] or first["unit"] or first["after"])
    return [] if is_bare and _REMEASURED.search(words, end) else sizes


def _total(move: Move, public: SimulationData) -> int:
    """The chips that an amount stands for. Beside chips or blinds, any other size only confirms them."""
    sizes = _sizes(move.amount, public)
    exact = [size for size in sizes if not size.is_share] or (sizes[:1] if move.verb == "raise" else [])
    best = min(exact, key=lambda size: (not size.is_total, size.unit), default=None)
    if best and move.verb != "raise":
        best.is_on_top = False  # "call 20 more"
    if best is None or best.total.denominator != 1:
        raise ValueError(f"{move.amount.removeprefix('to ')[:20]!r} is not one whole number of chips")
    for size in sizes:
        if size is not best and not size.agrees_with(best):
            raise ValueError(f"the sizes {best.found[0]!r} and {size.found[0]!r} disagree: give one total")
    return int(best.total)


def _all_in(public: SimulationData, legal: LegalActions) -> Action:
    seat, hand = public.bet_round_data.to_act, public.round_data
    behind = public.game_data.chips[seat]
    if legal.can_raise and legal.max_raise_to == behind + public.bet_round_data.bets[seat]:
        return Action(Kind.RAISE, legal.max_raise_to)
    # Against players who are all-in themselves, a call is as much as can be staked.
    if legal.can_call and (legal.call_cost == behind or hand.all_in_players == hand.players_in_round - 1):
        return Action(Kind.CALL)
    raise ValueError(f"you cannot go all-in here: you may {legal}")


def _raise(move: Move, public: SimulationData, legal: LegalActions) -> Action:
    low, high = legal.min_raise_to, legal.max_raise_to
    if not legal.can_raise:
        raise ValueError(f"you cannot raise here: you may {legal}")
    if not move.amount and low < high and move.verb != "min-raise":
        raise ValueError(f"a bet or raise needs a total in chips, from {low} to {high}")
    total = _total(move, public) if move.amount else low
    if not low <= total <= high:
        allowed = f"from {low} to {high}" if low < high else f"exactly {low}"
        raise ValueError(f"{total} is too {'small' if total < low else 'large'}: the total must be {allowed}")
    return Action(Kind.RAISE, total)


def action_of(move: Move, public: SimulationData, legal: LegalActions) -> Action:
    """The legal action that a move means. `ValueError` says why there is none."""
    if move.verb in ("raise", "min-raise"):
        return _raise(move, public, legal)
    street = public.bet_round_data
    if move.verb == "all-in":
        action, cost = _all_in(public, legal), public.game_data.chips[street.to_act]
    elif move.verb == "fold":
        action, cost = Action(Kind.FOLD), 0
    else:  # with nothing to pay, a call is a check
        action = Action(Kind.CALL if move.verb == "call" and legal.call_cost else Kind.CHECK)
        cost = legal.call_cost
    if not legal.allows(action):
        raise ValueError(f"you cannot {move.verb} here: you may {legal}")
    # These moves need no amount. One that is given may be the cost or the total, but nothing else.
    if move.amount and _total(move, public) not in (cost, cost + street.bets[street.to_act]):
        raise ValueError(f"to {move.verb} costs {cost}, not {move.amount[:20]}")
    return action
