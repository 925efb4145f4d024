"""The flat observation's layout, by name."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import accumulate
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from poker_engine.observations import extras, flat
from poker_engine.rules.records import Array
from poker_engine.rules.variants import VARIANTS
from poker_engine.terms import MAX_TABLE_CHIPS
from poker_engine.validation import choice, flag, whole

_AMOUNTS = (
    "pot", "current_bet", "min_raise", "call_cost", "chips", "bets", "total_bets", "big_blind", "add_blind",
    "last_total_bets", "last_payouts", "ante", "next_big_blind", "next_ante",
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
    variant: str = "no-limit"
    session: bool = False
    tournament: bool = False  #: a game with prizes or levels
    version: ClassVar[int] = flat.VERSION
    unit: ClassVar[int] = flat.UNIT_BIG_BLINDS  #: an amount of 1.0, in the units of the rewards
    history_columns: ClassVar[tuple[str, ...]] = flat.HISTORY_COLUMNS

    def __post_init__(self) -> None:
        choice("variant", self.variant, *VARIANTS)
        whole("num_players", self.num_players, 2, VARIANTS[self.variant].most_seats)
        if flag("game", self.game) & flag("session", self.session):
            raise ValueError("an episode is a game or a session, not both")
        if flag("tournament", self.tournament) and not self.game:
            raise ValueError("a tournament is a game: pass game=True")

    @staticmethod
    def of_size(size: int) -> "ObservationLayout":
        """The layout whose observations have `size` values. No two layouts share a size."""
        if size not in _by_size():
            raise ValueError(f"no table has observations of {size} values")
        return _by_size()[size]

    @property
    def history_length(self) -> int:
        """How many of the latest actions an observation holds."""
        return flat.rows_of_history(self.num_players)

    @cached_property
    def fields(self) -> Mapping[str, slice]:
        """Every field, in order."""
        rules, players = VARIANTS[self.variant], self.num_players
        if rules.hole_cards == 2:
            sizes = flat.PLAYER_FIELDS | flat.TABLE_FIELDS | dict.fromkeys(flat.SEAT_FIELDS, players)
            sizes["history"] = self.history_length * len(self.history_columns)
        else:
            sizes = dict.fromkeys(("hole_cards", "community_cards"), len(rules.deck)) | extras.SMALL_FIELDS
        if rules.fixed_limit:
            sizes |= dict.fromkeys(("turn_card", "river_card")[: max(rules.board_sizes[-1] - 3, 0)], 52)
            sizes["turns"] = len(rules.caps) * players * (rules.caps[-1] + 1) * 2
        if self.game:
            sizes |= dict.fromkeys(flat.GAME_SEAT_FIELDS, players) | dict.fromkeys(flat.GAME_FIELDS, 1)
        if self.tournament:
            sizes |= {"prizes": players} | dict.fromkeys(extras.LEVEL_FIELDS, 1)
        if self.session:
            sizes |= extras.SESSION_FIELDS
            sizes |= {name: size * players for name, size in extras.SESSION_SEAT_FIELDS.items()}
        ends = accumulate(sizes.values())
        parts = {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}
        return MappingProxyType(parts)

    @cached_property
    def size(self) -> int:
        return int(max(part.stop for part in self.fields.values()))

    @property
    def player_block(self) -> slice:
        """The private fields."""
        return slice(0, self["community_cards"].start)

    @property
    def simulation_block(self) -> slice:
        """The public fields, with the seats counted from the observer."""
        return slice(self["community_cards"].start, self.size)

    @property
    def high(self) -> Array:
        """The upper bound of each value. Every lower bound is 0."""
        high = np.ones(self.size, np.float32)
        most = 4 * MAX_TABLE_CHIPS / flat.UNIT_BIG_BLINDS  # a last rise of the blinds may overshoot
        for name in self.fields.keys() & _AMOUNTS:
            high[self[name]] = most
        if "history" in self.fields:
            high[self["history"]][flat.AMOUNT :: flat.NUM_COLUMNS] = most
        if self.variant == "limit":
            high[self["turns"]] = 2
        return high

    def __reduce__(self) -> tuple[Any, ...]:
        return ObservationLayout, (self.num_players, self.game, self.variant, self.session, self.tournament)

    def __getitem__(self, name: str) -> slice:
        if name not in self.fields:
            raise KeyError(f"no observation field {name!r}; the fields are {', '.join(self.fields)}")
        return self.fields[name]


def all_layouts() -> list[ObservationLayout]:
    layouts = []
    for variant, rules in VARIANTS.items():
        for players in range(2, rules.most_seats + 1):
            hand = ObservationLayout(players, variant=variant)
            layouts += [hand, replace(hand, session=True)]
            if not rules.stakes:
                layouts += [replace(hand, game=True), replace(hand, game=True, tournament=True)]
    return layouts


@cache
def _by_size() -> dict[int, ObservationLayout]:
    return {layout.size: layout for layout in all_layouts()}
