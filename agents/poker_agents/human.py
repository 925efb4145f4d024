"""A person at the keyboard, as an agent."""

import re
from collections.abc import Callable

from poker_engine.cards.text import cards_str
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.terms import Action, Kind, LegalActions

HELP = (
    "fold (f), check (x), call (c), raise 60 (r, bet, b), allin (a), help, quit.\n"
    "A raise is to a total for the street. Enter alone checks or calls."
)
_COMMAND = re.compile(r"([a-z?-]*(?: in)?)\s*(?:to\s*)?(.*)", re.DOTALL)
_CHIPS = re.compile(r"\d{1,15}|\d{1,3}(?:,\d{3}){1,4}")


class Quit(Exception):
    """The person has left the table."""


def describe_options(legal: LegalActions, simulation_data: SimulationData) -> str:
    """What may be typed now, with the price of a call and the range of a raise."""
    options = ["fold"] if not legal.can_check else ["check"]
    if legal.can_call:
        all_in = legal.call_cost == simulation_data.game_data.chips[simulation_data.bet_round_data.to_act]
        options.append(f"call {legal.call_cost:,}" + " (all-in)" * all_in)
    if legal.min_raise_to < legal.max_raise_to:
        verb = "raise to" if simulation_data.bet_round_data.current_bet else "bet"
        options.append(f"{verb} {legal.min_raise_to:,}-{legal.max_raise_to:,}")
    if legal.can_raise:
        options.append(
            "allin" if legal.min_raise_to < legal.max_raise_to else f"allin {legal.max_raise_to:,}"
        )
    return " | ".join(options)


def _raise(amount: str, legal: LegalActions) -> Action:
    if not legal.can_raise:
        raise ValueError("You cannot raise here.")
    low, high = legal.min_raise_to, legal.max_raise_to
    if not _CHIPS.fullmatch(amount):
        start = f"{amount[:20]!r} is not a whole number of chips" if amount else "Raise to how much?"
        raise ValueError(f"{start}{'.' * bool(amount)} For example: raise {low}")
    total = int(amount.replace(",", ""))
    if total < low:
        raise ValueError(f"{total:,} is too small: the smallest raise is to {low:,}.")
    if total > high:
        raise ValueError(f"{total:,} is more than you have: all-in is {high:,}.")
    return Action(Kind.RAISE, total)


def parse_command(text: str, legal: LegalActions, chips: int) -> Action:
    """The action that a typed line means. `ValueError` has what to tell the person instead."""
    found = _COMMAND.fullmatch(" ".join(text.lower().split()))
    word, rest = found.groups() if found else (text, "")
    stay = Action(Kind.CALL if legal.can_call else Kind.CHECK)
    if word in ("raise", "r", "bet", "b"):
        return _raise(rest, legal)
    if word in ("allin", "all-in", "all in", "all", "a") and rest in ("", str(legal.max_raise_to)):
        if legal.can_raise or legal.call_cost < chips:
            return _raise(str(legal.max_raise_to), legal)
        return stay
    if word in ("call", "c") and rest.replace(",", "") in ("", str(legal.call_cost)):
        word = rest = ""
    if not rest:
        if word in ("quit", "q", "exit"):
            raise Quit
        if word in ("help", "h", "?"):
            raise ValueError(HELP)
        if word in ("fold", "f"):
            return Action(Kind.FOLD)
        if word in ("check", "x") and legal.can_call:
            raise ValueError(f"You cannot check: it is {legal.call_cost:,} to call.")
        if word in ("check", "x", ""):
            if not legal.allows(stay):
                raise ValueError("At this table you must fold or go all-in.")
            return stay
    raise ValueError(f"Unknown command {text.strip()[:30]!r}. Type help for the commands.")


class Human:
    """Asks a person, and asks again after a typo. `quit` or the end of input raises `Quit`.

    `ask(situation, problem)` returns the typed line. `problem` is what was wrong with the last one, or "".
    """

    name = "human"

    def __init__(self, ask: Callable[[str, str], str] | None = None) -> None:
        self._ask = ask or _ask_on_stdin

    def act(
        self, player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions
    ) -> Action:
        deal, chips = simulation_data.round_data, simulation_data.game_data.chips[player_data.seat]
        board = f", board {cards_str(deal.community_cards)}" if deal.community_cards else ""
        situation = (
            f"You hold {cards_str(player_data.hole_cards)}{board}, pot {deal.pot:,}, stack {chips:,}\n"
            + describe_options(legal_actions, simulation_data)
        )
        problem = ""
        while True:
            try:
                line = self._ask(situation, problem)
            except EOFError:
                raise Quit from None
            try:
                return parse_command(line, legal_actions, chips)
            except ValueError as error:
                problem = str(error)


def _ask_on_stdin(situation: str, problem: str) -> str:
    print(problem or situation)
    return input("> ")
