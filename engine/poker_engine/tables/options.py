"""The table options that every env, `simulate` and `match` take."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np

from poker_engine.observations.layout import ObservationLayout
from poker_engine.rules.records import MAX_BET_SIZES, MAX_SEATS, SETTINGS, Array
from poker_engine.terms import TableConfig
from poker_engine.validation import chips, choice, flag, ordered, whole

DEFAULT_BET_SIZES = (0.33, 0.5, 0.75, 1.0, 1.5, 2.0)
_LARGEST_SIZE = 1000
_LARGEST_DENOMINATOR = 10**6  # times the largest pot this is under 2**64, which keeps the rounding exact


def _bet_size(size: Any) -> float:
    if isinstance(size, bool) or not isinstance(size, numbers.Real):
        raise TypeError(f"bet_sizes must be numbers, got {size!r}")
    share = float(str(size)) if isinstance(size, np.floating) else float(size)
    if not (math.isfinite(share) and 0 < share <= _LARGEST_SIZE):
        raise ValueError(
            f"bet_sizes are shares of the pot, above 0 and at most {_LARGEST_SIZE}, got {size!r}"
        )
    return share


@dataclass(frozen=True)
class TableOptions:
    """How a table is set up. docs/environments.md describes each option."""

    num_players: int = 2
    stack: int | Sequence[int] = 1000
    stack_range: tuple[int, int] | None = None
    small_blind: int = 5
    big_blind: int = 10
    ante: int = 0
    big_blind_ante: int = 0
    bet_sizes: Sequence[float] = DEFAULT_BET_SIZES
    push_fold: bool = False
    episode: Literal["hand", "game"] = "hand"
    add_blind: int = 0
    max_hands: int | None = None
    shuffle_seats: bool = False
    strict: bool = False
    check_invariants: bool = False

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "num_players": whole("num_players", self.num_players, 2, MAX_SEATS),
            "stack": self._checked_stack(),
            "stack_range": self._checked_range(),
            "bet_sizes": tuple(map(_bet_size, ordered("bet_sizes", self.bet_sizes))),
            "add_blind": chips("add_blind", self.add_blind),
        }
        if self.max_hands is not None:
            checked["max_hands"] = whole("max_hands", self.max_hands, 1, 2**32 - 1)
        for name in ("small_blind", "big_blind", "ante", "big_blind_ante"):
            checked[name] = getattr(self.config, name)
        for name in ("push_fold", "shuffle_seats", "strict", "check_invariants"):
            checked[name] = flag(name, getattr(self, name))
        for name, value in checked.items():
            object.__setattr__(self, name, value)

        whole("the number of bet_sizes", len(self.bet_sizes), 0, MAX_BET_SIZES)
        choice("episode", self.episode, "hand", "game")
        for name in ("add_blind", "max_hands", "shuffle_seats"):
            if getattr(self, name) and self.episode != "game":
                raise ValueError(f'{name} applies only to games: pass episode="game"')
        if self.push_fold and self.num_players != 2:
            raise ValueError(f"push_fold is a heads-up game, got num_players={self.num_players}")

    def _checked_stack(self) -> int | tuple[int, ...]:
        if isinstance(self.stack, str) or not hasattr(self.stack, "__len__"):
            return chips("stack", self.stack, 1)
        stacks = tuple(chips("stack", stack, 1) for stack in ordered("stack", self.stack))
        if len(stacks) != self.num_players:
            raise ValueError(f"stack has {len(stacks)} values for num_players={self.num_players}")
        return stacks

    def _checked_range(self) -> tuple[int, ...] | None:
        if self.stack_range is None:
            return None
        bounds = tuple(chips("stack_range", bound, 1) for bound in ordered("stack_range", self.stack_range))
        if len(bounds) != 2 or bounds[0] > bounds[1]:
            raise ValueError(f"stack_range must be (lowest, highest), got {self.stack_range!r}")
        return bounds

    @classmethod
    def from_keywords(cls, options: Mapping[str, Any]) -> "TableOptions":
        """Like the constructor, with a helpful error for a name that is no option."""
        names = [field.name for field in fields(cls)]
        for name in options:
            if name not in names:
                close = get_close_matches(name, names, 1)
                hint = f"did you mean {close[0]!r}?" if close else f"the options are {', '.join(names)}"
                raise TypeError(f"unknown table option {name!r}: {hint}")
        return cls(**options)

    @cached_property
    def config(self) -> TableConfig:
        return TableConfig(self.small_blind, self.big_blind, self.ante, self.big_blind_ante)

    @cached_property
    def layout(self) -> ObservationLayout:
        return ObservationLayout(self.num_players, self.episode == "game")

    @property
    def num_actions(self) -> int:
        return len(self.bet_sizes) + 3

    @property
    def action_names(self) -> list[str]:
        return ["fold", "check or call", *(f"raise {size:g} pot" for size in self.bet_sizes), "all-in"]

    @property
    def smallest_stacks(self) -> list[int]:
        """The least that each seat can start an episode with."""
        stack = self.stack_range[0] if self.stack_range else self.stack
        return [stack] * self.num_players if isinstance(stack, int) else list(stack)

    @cached_property
    def _settings(self) -> Array:
        """One SETTINGS record, for the kernels."""
        settings = np.zeros(1, SETTINGS)
        record = settings[0]
        for name in ("num_players", "small_blind", "big_blind", "ante", "big_blind_ante", "add_blind"):
            record[name] = getattr(self, name)
        record["max_hands"] = self.max_hands or 0
        record["stack"][: self.num_players] = self.smallest_stacks
        record["stack_spread"] = self.stack_range[1] - self.stack_range[0] if self.stack_range else 0
        record["game"], record["shuffle_seats"] = self.episode == "game", self.shuffle_seats
        record["push_fold"] = self.push_fold
        record["num_sizes"] = len(self.bet_sizes)
        record["sizes_ascend"] = list(self.bet_sizes) == sorted(self.bet_sizes)
        for i, size in enumerate(self.bet_sizes):
            # As fractions, 0.29 of 100 chips is 29 and a third of 30 is 10, which floats would round down.
            whole_pots, rest = divmod(Fraction(size).limit_denominator(_LARGEST_DENOMINATOR), 1)
            record["size_whole"][i], record["size_fraction"][i] = whole_pots, math.ceil(rest * 2**64)
        return settings
