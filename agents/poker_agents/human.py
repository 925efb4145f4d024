"""A person at the keyboard, as an agent."""

import re
import sys
from collections.abc import Callable
from fractions import Fraction

from poker_agents.text.moves import raise_to_for_share
from poker_engine import Action, Kind, LegalActions, PlayerData, SimulationData, cards_str
from poker_engine.rules.variants import VARIANTS

HELP = """\
fold, check, call   Or f, x, c. Enter alone checks or calls.
raise 60            Or r 60, bet 60, or just 60: a total for the street.
pot, 1/2, bet 50%   A share of the pot, as it would be after a call.
r 3x, r 2.5bb, min  Times the bet you face; big blinds; the smallest raise.
allin               Or a.
quit                Or q, or Ctrl-C."""
QUIT_WORDS, HELP_WORDS = ("quit", "q", "exit"), ("help", "h", "?")
_FREE_CHECK = "You can check for free. Fold anyway? Type y to fold; Enter checks."
_ALL_IN_WORDS = ("allin", "all-in", "all in", "all", "a", "shove", "jam")
_NAMED_SIZES = {"pot": "1 pot", "p": "1 pot", "half": "1/2", "half pot": "1/2"}
_RAISE = re.compile(r"(?:raise|bet|r|b)(?: ?to)?(?![a-z]) ?(.*)")
_SIZE = re.compile(
    r"(?P<number>\d{1,3}/[1-9]\d{0,2}|\d{1,3}(?:,\d{3}){1,4}|\d{1,15}|\d{0,15}\.\d{1,6}) ?"
    r"(?P<unit>bbs?|x|%|)(?P<pot> ?p(?:ot)?)?",
    re.ASCII,
)


class Quit(Exception):
    """The person has left the table."""


def _all_in_total(table: SimulationData) -> int:
    seat = table.bet_round_data.to_act
    return table.bet_round_data.bets[seat] + table.game_data.chips[seat]


def _is_fixed_limit(table: SimulationData) -> bool:
    return VARIANTS[table.variant].fixed_limit


def _total(size: str, legal: LegalActions, table: SimulationData) -> int:
    """The total for the street that a size stands for, rounded down, whether or not it is legal."""
    if size in ("min", "max"):
        return legal.min_raise_to if size == "min" else legal.max_raise_to
    faced = table.bet_round_data.current_bet
    if found := _SIZE.fullmatch(_NAMED_SIZES.get(size, size)):
        number, unit = Fraction(found["number"].replace(",", "")), found["unit"]
        if unit.startswith("bb"):
            if not found["pot"]:
                return int(number * table.round_data.big_blind)
        elif found["pot"] or unit == "%" or (not unit and "/" in found["number"]):
            return raise_to_for_share(number / 100 if unit == "%" else number, table)
        elif unit == "x":
            if not faced:
                raise ValueError(f"There is no bet to multiply. For the pot, type {found['number']} pot.")
            return int(number * faced)
        elif "." not in size:
            return int(number)
    raise ValueError(
        f"{size[:20]!r} is not a whole number of chips or a size. Try {legal.min_raise_to}, 1/2, pot or 3bb."
    )


def _raise(size: str, legal: LegalActions, table: SimulationData) -> Action:
    if not legal.can_raise:
        raise ValueError("You cannot raise here.")
    low, high = legal.min_raise_to, legal.max_raise_to
    if _is_fixed_limit(table):
        if size and _total(size, legal, table) != high:
            raise ValueError(f"The limit is fixed: type raise, which makes it {high:,}.")
        return Action(Kind.RAISE, high)
    if not size:
        raise ValueError(f"Raise to how much? For example: raise {low}, or pot.")
    total = _total(size, legal, table)
    named = f"{total:,}" if size.replace(",", "").isdigit() else f"{size} makes {total:,}, which"
    if total < low:
        raise ValueError(f"{named} is too small: the smallest raise is to {low:,}.")
    if total > high:
        raise ValueError(f"{named} is more than you have: all-in is {high:,}.")
    return Action(Kind.RAISE, total)


def _stay(legal: LegalActions) -> Action:
    action = Action(Kind.CALL if legal.can_call else Kind.CHECK)
    if not legal.allows(action):
        raise ValueError("At this table you must fold or go all-in.")
    return action


def parse_command(text: str, legal: LegalActions, table: SimulationData) -> Action:
    """The action that a typed line means. `ValueError` has what to tell the person instead."""
    line, all_in = " ".join(text.lower().split()), _all_in_total(table)
    verb = _RAISE.fullmatch(line)
    size = verb[1] if verb else line
    if size.replace(",", "").removesuffix(str(all_in)).strip() in _ALL_IN_WORDS:
        calls_all_in = table.bet_round_data.bets[table.bet_round_data.to_act] + legal.call_cost == all_in
        return _stay(legal) if calls_all_in else _raise(str(all_in), legal, table)
    if verb or size in (*_NAMED_SIZES, "min", "max") or re.match(r"[\d.]", size):
        return _raise(size, legal, table)
    if line in ("check", "x") and legal.can_call:
        raise ValueError(f"You cannot check: it is {legal.call_cost:,} to call.")
    if line in ("check", "x", "") or re.fullmatch(rf"c(all)? ?({legal.call_cost})?", line.replace(",", "")):
        return _stay(legal)
    if line in ("fold", "f"):
        return Action(Kind.FOLD)
    if line in QUIT_WORDS:
        raise Quit
    if line in HELP_WORDS:
        raise ValueError(HELP)
    raise ValueError(f"Unknown command {text.strip()[:30]!r}. Type help for the commands.")


def describe_options(legal: LegalActions, table: SimulationData) -> str:
    """What may be typed now, with the price of a call and the range of a raise."""
    street = table.bet_round_data
    options = ["check"] if legal.can_check else ["fold"]
    if legal.can_call:
        all_in = legal.call_cost == table.game_data.chips[street.to_act]
        options.append(f"call {legal.call_cost:,}" + " (all-in)" * all_in)
    verb = "raise to" if street.current_bet else "bet"
    if legal.can_raise and _is_fixed_limit(table):
        all_in = legal.max_raise_to == _all_in_total(table)
        options.append(f"{verb} {legal.max_raise_to:,}" + " (all-in)" * all_in)
    elif legal.min_raise_to < legal.max_raise_to:
        options += [f"{verb} {legal.min_raise_to:,}-{legal.max_raise_to:,}", "allin"]
    elif legal.can_raise:
        options.append(f"allin {legal.max_raise_to:,}")
    return " | ".join(options)


def describe_prices(legal: LegalActions, table: SimulationData) -> str:
    """The pot odds of a call and a few sizes of raise, where there are any."""
    street, cost, sentences = table.bet_round_data, legal.call_cost, []
    if legal.can_call:
        matched = street.bets[street.to_act] + cost  # a short stack cannot win what is bet above this
        prize = table.round_data.pot - sum(max(bet - matched, 0) for bet in street.bets)
        sentences.append(f"Pot odds {prize / cost:,.1f} to 1: a call needs {cost / (prize + cost):.0%}.")
    sizes = ("2.5x", "3x", "pot") if street.current_bet else ("1/3", "1/2", "3/4", "pot")
    totals = {_total(size, legal, table): size for size in sizes}
    offers = [
        f"{size} = {total:,}"
        for total, size in sorted(totals.items())
        if legal.min_raise_to <= total < legal.max_raise_to
    ]
    if offers:
        sentences.append(f"Sizes: {', '.join(offers)}.")
    return " ".join(sentences)


class Human:
    """Asks a person, and asks again after a typo. `quit` or the end of input raises `Quit`.

    `ask(situation, problem)` returns the typed line. `problem` is what was wrong with the last one, or "".
    With `confirm_folds`, a fold when a check is free is asked about first. By default that is so only
    when there is no `ask` and the input is a terminal.
    """

    name = "human"

    def __init__(
        self, ask: Callable[[str, str], str] | None = None, confirm_folds: bool | None = None
    ) -> None:
        self._ask = ask or _ask_on_stdin
        self._confirm_folds = ask is None and _at_a_keyboard() if confirm_folds is None else confirm_folds

    def act(
        self, player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions
    ) -> Action:
        """Ask until the person types a legal action."""
        deal, chips = simulation_data.round_data, simulation_data.game_data.chips[player_data.seat]
        board = f", board {cards_str(deal.community_cards)}" if deal.community_cards else ""
        lines = (
            f"You hold {cards_str(player_data.hole_cards)}{board}, pot {deal.pot:,}, stack {chips:,}",
            describe_prices(legal_actions, simulation_data),
            describe_options(legal_actions, simulation_data),
        )
        situation, problem = "\n".join(filter(None, lines)), ""
        while True:
            try:
                line = self._ask(situation, problem)
            except EOFError:
                raise Quit from None
            confirming, reply = problem == _FREE_CHECK, line.strip().lower()
            if confirming and reply in ("n", "no"):
                problem = ""
                continue
            if confirming and reply in ("y", "yes"):
                line = "fold"
            try:
                action = parse_command(line, legal_actions, simulation_data)
            except ValueError as error:
                problem = str(error)
                continue
            needless = action.kind is Kind.FOLD and legal_actions.can_check
            if confirming or not (needless and self._confirm_folds):
                return action
            problem = _FREE_CHECK


def _at_a_keyboard() -> bool:
    return sys.stdin is not None and not sys.stdin.closed and sys.stdin.isatty()


def _ask_on_stdin(situation: str, problem: str) -> str:
    print(problem or situation)
    return input("> ")
