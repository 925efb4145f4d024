"""The words for one move, such as `call`, `raise to 1,200` or `shove`, and the action that they mean."""

import re
from fractions import Fraction
from typing import NamedTuple

from poker_engine.observations.views import SimulationData
from poker_engine.terms import Action, Kind, LegalActions

_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}|[0-9]{1,18})(?:\.[0-9]{1,6})?"
_ALL_IN = r"(?:(?:go|going|move|moving|push|shove|jam|raise|bet|raise to) )?all[- ]?in|shove|jam|push"
#: A move, in lower case. `amount` takes in whatever starts with a digit, so that none is read in part.
MOVE = (
    rf"(?P<verb>{_ALL_IN}|fold|check|call|(?:min[- ]?|re-?|[3-5]-?)?(?:raise|bet)|open|make (?:it|that))"
    r"(?:(?:(?: it)?(?: up)?(?: (?P<way>to|by|for|of))?(?: a total of)?[:,=]? ?)"
    r"(?P<amount>[-.]?[0-9](?:[\w%/]|[-.,](?=[0-9]))*(?: (?:to |- )?[0-9][0-9,.]*(?<![,.]))?"
    r"(?: (?:chips?|bbs?|big blinds?|more|x|times|k|thousand|%|percent|pots?|of the pot)(?!\w))*))?"
)
#: Any form of a word for a move.
MENTION = r"\b(?:fold|check|call|rais|bet(?!ter|ween)|all[- ]?in|shov|jam)"
_CHIPS = re.compile(rf"(?:({_NUMBER}) to )?({_NUMBER}) ?(?:chips?|(bbs?|big blinds?))?( ?more)?")


class Move(NamedTuple):
    """What a reply asks for, legal or not."""

    verb: str  # fold, check, call, raise, min-raise or all-in
    amount: str = ""
    on_top: bool = False  # "raise by 40"

    @classmethod
    def mentioned(cls, stem: str) -> "Move":
        """The move for a match of `MENTION`."""
        return cls(
            stem if stem in ("fold", "check", "call") else "raise" if stem in ("rais", "bet") else "all-in"
        )

    def __str__(self) -> str:
        return f"{self.verb} {self.amount[:20]}".strip()


def read_move(found: re.Match[str]) -> Move:
    """The move in a match of `MOVE`."""
    verb = found["verb"]
    if verb not in ("fold", "check", "call"):
        verb = "all-in" if re.fullmatch(_ALL_IN, verb) else "min-raise" if verb.startswith("min") else "raise"
    amount = found["amount"] or ""
    return Move(verb, "" if amount == "0" and verb != "raise" else amount, found["way"] == "by")


def _total(move: Move, public: SimulationData) -> int:
    """The chips that an amount stands for."""
    found, current = _CHIPS.fullmatch(move.amount), public.bet_round_data.current_bet
    if found:
        chips = Fraction(found[2].replace(",", "")) * (public.round_data.big_blind if found[3] else 1)
        chips += current if move.verb == "raise" and (move.on_top or found[4]) else 0
        # Hand histories say "raises 40 to 60". Any other two numbers are a span.
        if chips.denominator == 1 and not (
            found[1] and Fraction(found[1].replace(",", "")) != chips - current
        ):
            return int(chips)
    raise ValueError(f"{move.amount[:20]!r} is not one whole number of chips")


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
