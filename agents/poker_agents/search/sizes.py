"""Which of a menu's raises a search puts in its tree. The whole menu would be too large to solve."""

from collections.abc import Callable, Mapping, Sequence
from math import log

from poker_engine.hand.state import State
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.terms import Action, Kind, Street

_ALL_IN = 1000.0
#: Shares of the pot for a street's first bet, for the raise after it, and so on. The last row repeats.
RIVER = ((0.33, 0.5, 0.75, 1.0, 1.5, 2.0, _ALL_IN), (0.5, 1.0, _ALL_IN), (1.0, _ALL_IN), (_ALL_IN,))
TURN = ((0.5, 1.0), (1.0,), (_ALL_IN,))
RIVER_SEEN_FROM_THE_TURN = ((0.75,), (1.0,), ())


class Sizes:
    """The menu of a search on `street`: of the raises in `menu`, those nearest to the sizes above.

    `bet_sizes` are those of `menu`. A size that a short stack cannot make becomes its all-in.
    """

    def __init__(
        self, menu: Callable[[State], Mapping[int, Action]], bet_sizes: Sequence[float], street: Street
    ) -> None:
        self._menu, self._street = menu, street
        self._logs = [log(size) for size in (*bet_sizes, _ALL_IN)]

    def __call__(self, state: State) -> dict[int, Action]:
        menu, street = self._menu(state), state.street
        kept = {index for index in menu if index < FIRST_RAISE}
        if raises := menu.keys() - kept:
            rows = (
                TURN
                if street is Street.TURN
                else RIVER
                if street is self._street
                else RIVER_SEEN_FROM_THE_TURN
            )
            bets = sum(acted.kind is Kind.RAISE and acted.street is street for acted in state.history)
            for size in rows[min(bets, len(rows) - 1)]:
                kept.add(self._nearest(size, raises))
        return {index: menu[index] for index in sorted(kept)}

    def _nearest(self, size: float, raises: set[int]) -> int:
        logs = self._logs
        wanted = min(range(len(logs)), key=lambda i: abs(logs[i] - log(size)))
        at_least = (index for index in raises if logs[index - FIRST_RAISE] >= logs[wanted])
        return min(at_least, key=lambda index: logs[index - FIRST_RAISE], default=max(raises))
