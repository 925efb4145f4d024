"""`BetTree`: which bets and raises a solver may use, as data."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

from poker_engine.branching import menu
from poker_engine.hand.state import State
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Action, Kind, Street
from poker_engine.validation import ordered, whole

T = TypeVar("T")
Sizes: TypeAlias = Sequence[float | str]
#: One value for everywhere, or a dict whose keys are streets or `(street, player)`.
ByStreet: TypeAlias = T | Mapping[Any, T]

ALL_IN = "all-in"
_STREETS = (Street.FLOP, Street.TURN, Street.RIVER)
_PLACES = [(street, player) for street in _STREETS for player in (0, 1)]


def street_named(what: str, name: Any, allowed: Sequence[Street]) -> Street:
    """One of the `allowed` streets, given as a `Street` or by its name."""
    for street in allowed:
        if name is street or (isinstance(name, str) and name.upper() == street.name):
            return street
    names = " or ".join(repr(street.name.lower()) for street in allowed)
    raise ValueError(f"{what} must be {names}, got {name!r}")


def _sizes(what: str, sizes: Any) -> tuple[float | str, ...]:
    """The shares of the pot in rising order, and then all-in."""
    given = ordered(what, sizes)
    if words := [size for size in given if isinstance(size, str) and size != ALL_IN]:
        raise ValueError(f"{what} takes shares of the pot, such as 0.5, and {ALL_IN!r}, got {words[0]!r}")
    try:
        shares = TableOptions(bet_sizes=[size for size in given if not isinstance(size, str)]).bet_sizes
    except (TypeError, ValueError) as error:
        raise type(error)(str(error).replace("bet_sizes", what)) from None
    return (*sorted(set(shares)), *[ALL_IN] * (ALL_IN in given))


def _raises(what: str, sizes: Any) -> tuple[Any, ...]:
    given = ordered(what, sizes)
    if given and all(isinstance(each, list | tuple) for each in given):
        return tuple(_sizes(what, each) for each in given)
    return _sizes(what, given)


def _cap(what: str, cap: Any) -> int | None:
    return None if cap is None else whole(what, cap, 0)


def _checked(what: str, given: Any, check: Callable[[str, Any], T]) -> T | dict[Any, T]:
    """A setting in its plain form, where streets are names."""
    if not isinstance(given, Mapping):
        return check(what, given)
    checked: dict[Any, T] = {}
    for key, value in given.items():
        street, *player = key if isinstance(key, tuple) and len(key) == 2 else (key,)
        name = street_named(f"a street in {what}", street, _STREETS).name.lower()
        place = (name, whole(f"a player in {what}", player[0], 0, 1)) if player else name
        checked[place] = check(what, value)
    return checked


def _at(setting: Any, street: Street, player: int, otherwise: Any) -> Any:
    if not isinstance(setting, dict):
        return setting
    name = street.name.lower()
    return setting.get((name, player), setting.get(name, otherwise))


def _player_to_act(state: State) -> int:
    """0 if the seat to act is the first of those left to act on each street, and otherwise 1."""
    seats, gone = state.num_seats, [a or b for a, b in zip(state.folded, state.out, strict=True)]
    order = ((state.button + step) % seats for step in range(1, seats + 1))
    return int(state.to_act != next(seat for seat in order if not gone[seat]))


class BetTree:
    """The sizes that each player may bet and raise after the flop. Checks, calls and folds are always there.

    - `bets`: the sizes of a street's first bet, as shares of the pot, or `"all-in"`.
    - `raises`: the sizes of a raise, as shares of the pot after calling. A list of lists gives the first
      raise, the second and so on, and its last list repeats.
    - `cap`: the most bets and raises on a street, or None for no limit.

    Each may be a dict by street (`"flop"`, `"turn"`, `"river"`) or by `(street, player)`, where player 0 is
    the first to act. Where a dict is silent, there is no such size, or no cap. A size under the legal minimum
    is lifted to it, and one that the stack cannot cover becomes all-in.

    >>> BetTree(bets={"turn": [0.75], ("river", 1): [1, 0.5]}, cap=2).bet_sizes
    (0.5, 0.75, 1.0)
    """

    def __init__(
        self,
        bets: ByStreet[Sizes] = (0.5,),
        raises: ByStreet[Sequence[Any]] = (ALL_IN,),
        cap: ByStreet[int | None] = None,
    ) -> None:
        self._settings: dict[str, Any] = {
            "bets": _checked("bets", bets, _sizes),
            "raises": _checked("raises", raises, _raises),
            "cap": _checked("cap", cap, _cap),
        }
        self._rules = {place: self._rule(*place) for place in _PLACES}
        self._by_player = any(self._rules[street, 0] != self._rules[street, 1] for street in _STREETS)
        self.require_bets(Street.FLOP)
        _sizes("a BetTree's sizes", self.bet_sizes)

    def _rule(self, street: Street, player: int) -> tuple[tuple[Any, ...], float]:
        """The sizes after no bet, one bet and so on, and the cap."""
        bets, raises = (_at(each, street, player, ()) for each in (self.bets, self.raises))
        cap = _at(self.cap, street, player, None)
        rows = raises if raises and isinstance(raises[0], tuple) else (raises,)
        return (bets, *rows), math.inf if cap is None else cap

    bets = property(lambda self: self._settings["bets"], doc="As given, with each list sorted.")
    raises = property(lambda self: self._settings["raises"], doc="As given, with each list sorted.")
    cap = property(lambda self: self._settings["cap"], doc="As given.")

    @cached_property
    def bet_sizes(self) -> tuple[float, ...]:
        """Every share of the pot in the tree: the menu of a table that offers all of its actions."""
        sizes = {size for rows, _ in self._rules.values() for row in rows for size in row}
        return tuple(sorted(sizes - {ALL_IN}))

    def require_bets(self, first: Street) -> None:
        """Raise unless somebody may bet on the street `first` or later."""
        if not any(rows[0] and cap for (street, _), (rows, cap) in self._rules.items() if street >= first):
            raise ValueError(
                f"the tree is empty: nobody may bet from the {first.name.lower()} on, "
                "so give bets a size there, with a cap of at least 1"
            )

    def sizes(self, state: State) -> Sizes:
        """The sizes of the seat to act, in a hand that has two players left and has seen the flop."""
        street = state.street
        rows, cap = self._rules[street, _player_to_act(state) if self._by_player else 0]
        made = 0
        if state.current_bet:
            made = sum(acted.kind is Kind.RAISE and acted.street is street for acted in state.history)
        sizes: Sizes = rows[min(made, len(rows) - 1)] if made < cap else ()
        return sizes

    def menu(self, state: State) -> dict[int, Action]:
        """The tree's actions in a state, each under its index on a menu of `bet_sizes`."""
        offered = menu(state, self.bet_sizes)
        if max(offered) < FIRST_RAISE:
            return offered
        wanted = set()
        for size in self.sizes(state):
            alone = menu(state, () if isinstance(size, str) else (size,))
            wanted.add(alone.get(FIRST_RAISE) or alone[max(alone)])
        return {index: action for index, action in offered.items() if index < FIRST_RAISE or action in wanted}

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
            if not isinstance(value, Mapping):
                return value
            return {(key[:-2], int(key[-1])) if key[-1].isdigit() else key: value[key] for key in value}

        return cls(**{name: plain(value) for name, value in settings.items()})

    def __eq__(self, other: object) -> bool:
        return self._rules == other._rules if isinstance(other, BetTree) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self._rules.values()))

    def __repr__(self) -> str:
        return f"BetTree(bets={self.bets!r}, raises={self.raises!r}, cap={self.cap!r})"
