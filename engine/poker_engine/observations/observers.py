"""Observers: the ways in which a seat can see a table as arrays. The layout is the observer's choice."""

import functools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from numba import literal_unroll

from poker_engine import recycling
from poker_engine.compiled.bits import clear, first, i64, u64
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import kernel, rule
from poker_engine.memory import require_memory
from poker_engine.observations import flat, tokens
from poker_engine.observations.extras import LEVEL_FIELDS
from poker_engine.observations.layout import ObservationLayout
from poker_engine.rules.records import Array, Settings, Table, settings_in, table_at
from poker_engine.rules.stages import GROUP
from poker_engine.terms import MAX_TABLE_CHIPS
from poker_engine.validation import flag, whole

#: One array, or a dict of them.
Observation: TypeAlias = Any
#: In place of a seat for each row: the seats to act.
TO_ACT = np.zeros(0, np.int64)
_MOST_TOKENS = 2**20


class Field(NamedTuple):
    """One array of one table's observation. Its values lie from 0 to `high`."""

    shape: tuple[int, ...]
    dtype: Any
    high: Any


class Observer(ABC):
    """A layout of arrays, its version, and the code that writes it.

    `layout` is always the table's, from `TableOptions.layout`: it gives the seats, variant and episode.
    """

    name: ClassVar[str]
    version: ClassVar[int]

    @abstractmethod
    def fields(self, layout: ObservationLayout) -> Field | dict[str, Field]:
        """The shape, type and bounds of one table's observation."""

    @abstractmethod
    def writer(self, layout: ObservationLayout) -> Any:
        """The rule `(table, settings, seat, arrays, row)` that fills a row. Kernels are built around it."""

    def write(
        self,
        tables: Array,
        settings: Array,
        layout: ObservationLayout,
        rows: Array,
        seats: Array,
        out: Observation,
    ) -> None:
        """Fill row i of `out` with what `seats[i]` sees at table `rows[i]`. Unchecked: for the engine."""
        _rows_kernel(self.writer(layout))(tables, settings, rows, seats, arrays_of(out))

    def empty(self, layout: ObservationLayout, count: int) -> Observation:
        """Uninitialised room for `count` observations, if they fit in memory."""
        fields, size = _fields_and_size(self, layout)
        require_memory(count * size, f"{count:,} observations")
        make = np.empty if count * size < recycling.SMALLEST else recycling.empty
        return map_arrays(lambda field: make((count, *field.shape), field.dtype), fields)

    @abstractmethod
    def width(self, layout: ObservationLayout) -> int:
        """The length that the writer passes through `fixed_width`."""


@functools.lru_cache(maxsize=256)
def _fields_and_size(observer: Observer, layout: ObservationLayout) -> tuple[Any, int]:
    fields = observer.fields(layout)
    return fields, sum(math.prod(each.shape) * np.dtype(each.dtype).itemsize for each in arrays_of(fields))


def map_arrays(function: Any, observation: Observation) -> Observation:
    """`function` of an observation's one array, or of each in its dict."""
    if isinstance(observation, dict):
        return {name: function(array) for name, array in observation.items()}
    return function(observation)


def arrays_of(observation: Observation) -> tuple[Any, ...]:
    return tuple(observation.values()) if isinstance(observation, dict) else (observation,)


@rule
def _erase(arrays: Any, start: int, stop: int) -> None:
    for array in literal_unroll(arrays):
        clear(array[start:stop])


@functools.cache
def _rows_kernel(writer: Any) -> Any:
    def observe_rows(tables: Array, settings: Array, rows: Array, seats: Array, arrays: Any) -> None:
        for start in range(0, len(rows), GROUP):
            stop, looking = min(start + GROUP, len(rows)), 0
            for i in range(start, stop):
                looking |= (len(seats) > 0 or table_at(tables, rows[i]).hand.to_act >= 0) << i - start
            if looking != first(stop - start):
                _erase(arrays, start, stop)
            for i in each(looking):
                table = table_at(tables, rows[start + i])
                seat = seats[start + i] if len(seats) else i64(table.hand.to_act)
                writer(table, settings_in(settings), seat, arrays, start + i)

    return kernel(observe_rows)


@rule
def _write_flat(table: Table, settings: Settings, seat: int, arrays: Any, row: int) -> None:
    flat.write_flat(table, settings, seat, arrays[0][u64(row)])


@dataclass(frozen=True)
class Flat(Observer):
    """The flat vector, which `ObservationLayout` describes."""

    name, version = "flat", flat.VERSION

    def writer(self, layout: ObservationLayout) -> Any:
        return _write_flat

    def width(self, layout: ObservationLayout) -> int:
        return layout.size

    def fields(self, layout: ObservationLayout) -> Field:
        return Field((layout.size,), np.float32, layout.high)


@dataclass(frozen=True)
class Tokens(Observer):
    """The observation `"tokens"`, with room for the latest `length` actions of a hand.

    By default there is room for 99.99% of random hands, which depends on the variant and the seats. Pass
    `observation=Tokens(length=64)` wherever `"tokens"` is taken. In a game or a session, `last_hand=True`
    adds all that the seat saw of the hand before.

    >>> Tokens(length=64).fields(ObservationLayout())["actions"].shape
    (64,)
    """

    length: int | None = None
    last_hand: bool = False
    name, version = "tokens", tokens.VERSION
    #: One more than the largest token in `actions`: the size of an embedding table.
    vocabulary: ClassVar[int] = tokens.NUM_TOKENS
    #: The names of the columns of `figures`.
    figures: ClassVar[tuple[str, ...]] = tokens.FIGURES
    split, join = staticmethod(tokens.split_token), staticmethod(tokens.join_token)

    def __post_init__(self) -> None:
        if self.length is not None:
            object.__setattr__(self, "length", whole("the length of Tokens", self.length, 1, _MOST_TOKENS))
        object.__setattr__(self, "last_hand", flag("last_hand", self.last_hand))

    def writer(self, layout: ObservationLayout) -> Any:
        return tokens.token_writer(layout.tournament, self.last_hand)

    def length_at(self, layout: ObservationLayout) -> int:
        """How many actions there is room for at such a table."""
        return self.length or tokens.default_length(layout.variant, layout.num_players)

    def width(self, layout: ObservationLayout) -> int:
        return self.length_at(layout)

    def fields(self, layout: ObservationLayout) -> dict[str, Field]:
        seats, length, most = layout.num_players, self.length_at(layout), 2 * MAX_TABLE_CHIPS
        hand = {  # all in the order in which the writer takes them
            "cards": Field((7,), np.uint8, 52),
            "position": Field((1,), np.int32, seats - 1),
            "stacks": Field((seats,), np.float32, most),
            "posted": Field((seats,), np.float32, most),
            "actions": Field((length,), np.uint8, tokens.NUM_TOKENS - 1),
            "amounts": Field((length,), np.float32, most),
            "length": Field((1,), np.int32, 2**31 - 2),
        }
        fields = hand | {"figures": Field((len(tokens.FIGURES),), np.float32, most)}
        if layout.tournament:
            fields["prizes"] = Field((seats,), np.float32, 1)
            fields["level"] = Field((len(LEVEL_FIELDS),), np.float32, most)
        if self.last_hand:
            ending = {"shown": Field((seats, 2), np.uint8, 52)}
            ending["total_bets"] = ending["payouts"] = hand["stacks"]
            fields |= {f"last_{name}": field for name, field in (hand | ending).items()}
        return fields


FLAT = Flat()
_BY_NAME = {observer.name: observer for observer in (FLAT, Tokens())}
ObserverSpec: TypeAlias = str | Observer


def observer_of(observation: Any, *others: str) -> Observer:
    """The observer that a user has chosen. `others` are what else the caller takes, for the error."""
    if isinstance(observation, Observer):
        return observation
    if isinstance(observation, str) and observation in _BY_NAME:
        return _BY_NAME[observation]
    names = ", ".join(map(repr, (*_BY_NAME, *others)))
    raise ValueError(f"observation must be one of {names}, or a Tokens(length=...), got {observation!r}")
