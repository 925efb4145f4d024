"""`BetTree`: which bets and raises a solver may use, as data."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from poker_engine.branching import menu
from poker_engine.hand.state import State, turn
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.rules.records import MAX_BET_SIZES
from poker_engine.solver.tree import first_after_the_flop, live_seats
from poker_engine.tables.options import TableOptions
from poker_engine.terms import STREETS, Action, Kind, Street
from poker_engine.validation import ordered, whole

T = TypeVar("T")
Sizes: TypeAlias = Sequence[float | str]
#: One value for everywhere, or a dict whose keys are streets or `(street, player)`.
ByStreet: TypeAlias = T | Mapping[Any, T]

ALL_IN = "all-in"
_PLACES = [(street, player) for street in STREETS for player in (0, 1)]
_NOTATION = re.compile(r"(\d{1,6}(?:\.\d{1,6})?) ?([%x])|[1-4]?e")
_MOST_POTS = 10  # a larger number was surely meant as a percentage


def street_named(what: str, name: Any, allowed: Sequence[Street]) -> Street:
    """One of the `allowed` streets, given as a `Street` or by its name."""
    for street in allowed:
        if name is street or (isinstance(name, str) and name.upper() == street.name):
            return street
    names = " or ".join(repr(street.name.lower()) for street in allowed)
    raise ValueError(f"{what} must be {names}, got {name!r}")


def share_of(size: float | str) -> float | None:
    """A size in its plain form as a share of the pot, or None if it depends on the bets or the stacks."""
    if isinstance(size, str):
        return float(size[:-1]) / 100 if size.endswith("%") else None
    return size


def _size(what: str, size: Any) -> float | str:
    """A size in its plain form: a share of the pot is a number, unless it is so large that it needs `%`."""
    if isinstance(size, str):
        if (word := size.strip().lower()) in (ALL_IN, "allin", "a"):
            return ALL_IN
        if not (found := _NOTATION.fullmatch(word)):
            raise ValueError(
                f"{what} takes sizes such as 0.5, '33%', '2.5x', 'e' and {ALL_IN!r}, got {size[:40]!r}"
            )
        if found[2] == "x" and (what != "raises" or float(found[1]) <= 1):
            raise ValueError(f"{size!r} in {what}: a multiple of the last bet is for raises, and above 1")
        if found[2] != "%":
            return f"{float(found[1]):g}x" if found[2] else word
    try:
        (share,) = TableOptions(
            bet_sizes=[float(found[1]) / 100 if isinstance(size, str) and found else size]
        ).bet_sizes
    except (TypeError, ValueError) as error:
        raise type(error)(str(error).replace("bet_sizes", what)) from None
    if share >= _MOST_POTS and not isinstance(size, str):
        raise ValueError(
            f"{share:g} in {what} means {share:g} pots: for a percentage, write {share:g}% or {share / 100:g}"
        )
    return share if share < _MOST_POTS else _as_percent(share)


def _as_percent(share: float) -> str:
    return f"{100 * share:.6f}".rstrip("0").rstrip(".") + "%"


def checked_sizes(what: str, sizes: Any) -> tuple[float | str, ...]:
    """The shares of the pot in rising order, then the other sizes, and last all-in."""
    plain = {_size(what, size) for size in ordered(what, sizes)}
    return tuple(sorted(plain, key=lambda size: (share_of(size) or math.inf, size == ALL_IN, str(size))))


def _raises(what: str, sizes: Any) -> tuple[Any, ...]:
    given = ordered(what, sizes)
    if given and all(isinstance(each, list | tuple) for each in given):
        return tuple(checked_sizes(what, each) for each in given)
    return checked_sizes(what, given)


def _cap(what: str, cap: Any) -> int | None:
    return None if cap is None else whole(what, cap, 0)


def _checked(what: str, given: Any, check: Callable[[str, Any], T]) -> T | dict[Any, T]:
    """A setting in its plain form, where streets are names."""
    if not isinstance(given, Mapping):
        return check(what, given)
    checked: dict[Any, T] = {}
    for key, value in given.items():
        street, *player = key if isinstance(key, tuple) and len(key) == 2 else (key,)
        name = street_named(f"a street in {what}", street, STREETS).name.lower()
        place = (name, whole(f"a player in {what}", player[0], 0, 1)) if player else name
        checked[place] = check(what, value)
    return checked


def _at(setting: Any, street: Street, player: int, default: Any) -> Any:
    if not isinstance(setting, dict):
        return setting
    name = street.name.lower()
    return setting.get((name, player), setting.get(name, default))


class _Rule(NamedTuple):
    """What one player may do on one street."""

    rows: tuple[Sizes, ...]  #: the sizes after no bet, one bet and so on
    donks: Sizes
    cap: float


def _raise_of(size: float | str, state: State) -> Action:
    """The raise that a size stands for, where one is legal."""
    (_, street, cost, low, high), word = turn(state), str(size)
    if size == ALL_IN or low == high:
        return Action(Kind.RAISE, high)
    if share := share_of(size):
        offered = menu(state, (share,))
        return offered.get(FIRST_RAISE) or offered[max(offered)]
    if word.endswith("x"):
        amount = float(word[:-1]) * state.current_bet
    else:  # the share of the pot that, bet and called on each street, makes the last bet all-in
        streets = int(word[:-1] or len(state.config.rules.board_sizes) - street)
        pot, stacks, bets = state.pot + cost, state.stacks, state.bets
        behind = min(stacks[seat] + bets[seat] for seat in live_seats(state)) - state.current_bet
        amount = state.current_bet + pot * ((1 + 2 * max(behind, 0) / pot) ** (1 / streets) - 1) / 2
    return Action(Kind.RAISE, min(max(round(amount), low), high))


class BetTree:
    """The sizes that each player may bet and raise. Checks, calls and folds are always there.

    - `bets`: the sizes of a street's first bet.
    - `raises`: the sizes of a raise. A list of lists gives the first raise, the second and so on, and its
      last list repeats. Before the flop, opening is the first raise.
    - `cap`: the most bets and raises on a street, or None for no limit. A blind is not one.
    - `donks`: the sizes for leading into the last street's bettor, which may be none. By default, `bets`.

    A size is a share of the pot after calling (`0.33` or `"33%"`), a multiple of the last bet (`"2.5x"`),
    `"all-in"`, or geometric: `"e"` is the share that gets all-in by the river, and `"2e"` in two streets. One
    under the legal minimum is lifted to it, and one that the stack cannot cover becomes all-in.

    Each setting may be a dict by street, `"preflop"` to `"river"`, or by `(street, player)`. Player 0 is
    the first to act after the flop. Where a dict is silent, there is no such size or no cap, and a donk bet
    has the sizes of `bets`.

    >>> BetTree(bets={"turn": ["75%"], ("river", 1): [1, 0.5]}, cap=2).bet_sizes
    (0.5, 0.75, 1.0)
    """

    def __init__(
        self,
        bets: ByStreet[Sizes] = (0.5,),
        raises: ByStreet[Sequence[Any]] = (ALL_IN,),
        cap: ByStreet[int | None] = None,
        donks: ByStreet[Sizes] | None = None,
    ) -> None:
        self._settings: dict[str, Any] = {
            "bets": _checked("bets", bets, checked_sizes),
            "raises": _checked("raises", raises, _raises),
            "cap": _checked("cap", cap, _cap),
        }
        if donks is not None:
            self._settings["donks"] = _checked("donks", donks, checked_sizes)
        self._rules = {place: self._rule(*place) for place in _PLACES}
        self._by_player = any(self._rules[street, 0] != self._rules[street, 1] for street in STREETS)
        self.require_bets(Street.PREFLOP if isinstance(self.raises, dict) else Street.FLOP)
        sizes = {size for rule in self._rules.values() for row in (*rule.rows, rule.donks) for size in row}
        #: Every share of the pot in the tree.
        self.bet_sizes = tuple(sorted(filter(None, map(share_of, sizes))))
        whole("the number of a BetTree's sizes", len(sizes - {ALL_IN}), 0, MAX_BET_SIZES)
        #: Whether a table with those `bet_sizes` offers all of its actions.
        self.fits_a_menu = len(sizes - {ALL_IN}) == len(self.bet_sizes)

    def _rule(self, street: Street, player: int) -> _Rule:
        bets, raises = (_at(each, street, player, ()) for each in (self.bets, self.raises))
        cap, donks = _at(self.cap, street, player, None), _at(self.donks, street, player, None)
        rows = raises if raises and isinstance(raises[0], tuple) else (raises,)
        if street is Street.PREFLOP:
            return _Rule(rows, (), math.inf if cap is None else cap)
        return _Rule((bets, *rows), bets if donks is None else donks, math.inf if cap is None else cap)

    bets = property(lambda self: self._settings["bets"], doc="As given, with each list sorted.")
    raises = property(lambda self: self._settings["raises"], doc="As given, with each list sorted.")
    cap = property(lambda self: self._settings["cap"], doc="As given.")
    donks = property(lambda self: self._settings.get("donks"), doc="As given, with each list sorted.")

    def require_bets(self, first: Street) -> None:
        """Raise unless somebody may bet on the street `first` or later."""
        if not any(rule.rows[0] and rule.cap for (street, _), rule in self._rules.items() if street >= first):
            raise ValueError(
                f"the tree is empty: nobody may bet from the {first.name.lower()} on, "
                "so give bets a size there, with a cap of at least 1"
            )

    def sizes(self, state: State) -> Sizes:
        """The sizes of the seat to act, in a hand that has two players left."""
        street, seat = state.street, state.to_act
        rows, donks, cap = self._rules[street, int(self._by_player and seat != first_after_the_flop(state))]
        made = 0
        if state.current_bet:
            made = sum(acted.kind is Kind.RAISE and acted.street is street for acted in state.history)
        elif cap and donks != rows[0] and seat == first_after_the_flop(state):
            bettors = [
                each.seat for each in state.history if each.kind is Kind.RAISE and each.street == street - 1
            ]
            if bettors and bettors[-1] != seat:
                return donks
        return rows[min(made, len(rows) - 1)] if made < cap else ()

    def raises_at(self, state: State) -> set[Action]:
        """The tree's bets or raises in a state where one is legal."""
        return {_raise_of(size, state) for size in self.sizes(state)}

    def menu(self, state: State) -> dict[int, Action]:
        """The tree's actions in a state. If it `fits_a_menu`, each is under its index there."""
        offered = menu(state, () if state.config.rules.fixed_limit else self.bet_sizes)
        if max(offered) < FIRST_RAISE:
            return offered
        wanted = self.raises_at(state)
        kept = {index: action for index, action in offered.items() if index < FIRST_RAISE}
        if self.fits_a_menu:
            return kept | {index: action for index, action in offered.items() if action in wanted}
        return kept | dict(enumerate(sorted(wanted, key=lambda action: action.amount), FIRST_RAISE))

    def as_dict(self) -> dict[str, Any]:
        """The tree in types that JSON has, for `from_dict`. A key `("turn", 0)` becomes `"turn 0"`."""
        return {
            name: {key if isinstance(key, str) else f"{key[0]} {key[1]}": each for key, each in value.items()}
            if isinstance(value, dict)
            else value
            for name, value in self._settings.items()
        }

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> "BetTree":
        """The tree that `as_dict` described."""

        def plain(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {
                    (key[:-2], int(key[-1])) if key[-1].isdigit() else key: plain(value[key]) for key in value
                }
            if isinstance(value, list | tuple):
                return list(map(plain, value))
            return _as_percent(value) if isinstance(value, float) and value >= _MOST_POTS else value

        return cls(**{name: plain(value) for name, value in settings.items()})

    def __eq__(self, other: object) -> bool:
        return self._rules == other._rules if isinstance(other, BetTree) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self._rules.values()))

    def __repr__(self) -> str:
        return f"BetTree({', '.join(f'{name}={value!r}' for name, value in self._settings.items())})"
