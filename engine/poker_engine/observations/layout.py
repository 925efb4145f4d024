"""The flat observation's layout, by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import ClassVar

import numpy as np

from poker_engine.observations import flat as observation
from poker_engine.rules.records import MAX_SEATS, Array
from poker_engine.terms import MAX_TABLE_CHIPS
from poker_engine.validation import flag, whole

_AMOUNTS = (
    "pot", "current_bet", "min_raise", "call_cost", "chips", "bets", "total_bets", "big_blind", "add_blind",
)  # fmt: skip


@dataclass(frozen=True)
class ObservationLayout:
    """Where each field lies in the flat observation of a table.

    >>> layout = ObservationLayout(num_players=2)
    >>> layout["hole_cards"], layout.size
    (slice(0, 52, None), 189)
    """

    num_players: int = 2
    game: bool = False
    version: ClassVar[int] = observation.VERSION
    history_columns: ClassVar[tuple[str, ...]] = observation.HISTORY_COLUMNS

    def __post_init__(self) -> None:
        whole("num_players", self.num_players, 2, MAX_SEATS)
        flag("game", self.game)

    @staticmethod
    def of_size(size: int) -> "ObservationLayout":
        """The layout whose observations have `size` values. No two layouts share a size."""
        if size not in _BY_SIZE:
            raise ValueError(f"no table has observations of {size} values")
        return _BY_SIZE[size]

    @property
    def history_length(self) -> int:
        """How many of the latest actions an observation holds."""
        return observation.rows_of_history(self.num_players)

    @cached_property
    def fields(self) -> Mapping[str, slice]:
        """Every field, in order."""
        sizes = observation.PLAYER_FIELDS | observation.TABLE_FIELDS
        sizes |= dict.fromkeys(observation.SEAT_FIELDS, self.num_players)
        sizes["history"] = self.history_length * len(self.history_columns)
        if self.game:
            sizes |= dict.fromkeys(observation.GAME_SEAT_FIELDS, self.num_players)
            sizes |= dict.fromkeys(observation.GAME_FIELDS, 1)
        ends = accumulate(sizes.values())
        return {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}

    @cached_property
    def size(self) -> int:
        return int(max(part.stop for part in self.fields.values()))

    @property
    def player_block(self) -> slice:
        return slice(0, observation.COMMUNITY_CARDS)

    @property
    def simulation_block(self) -> slice:
        return slice(observation.COMMUNITY_CARDS, self.size)

    @property
    def high(self) -> Array:
        """The upper bound of each value. Every lower bound is 0."""
        high = np.ones(self.size, np.float32)
        most = 4 * MAX_TABLE_CHIPS / observation.UNIT_BIG_BLINDS  # a last rise of the blinds may overshoot
        for name in self.fields.keys() & _AMOUNTS:
            high[self[name]] = most
        high[self["history"]][observation.AMOUNT :: observation.NUM_COLUMNS] = most
        return high

    def __getitem__(self, name: str) -> slice:
        if name not in self.fields:
            raise KeyError(f"no observation field {name!r}; the fields are {', '.join(self.fields)}")
        return self.fields[name]


_BY_SIZE = {
    layout.size: layout
    for layout in (ObservationLayout(n, game) for n in range(2, MAX_SEATS + 1) for game in (False, True))
}
