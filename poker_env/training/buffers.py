"""The memories of NFSP and Deep CFR: a replay buffer of the latest samples, and a reservoir of all."""

from typing import Any, Generic, TypeVar

import numpy as np

from poker_agents.neural.network import distinct_rows
from poker_engine.rules.records import Array

Samples = TypeVar("Samples", bound=tuple[Array, ...])  # a NamedTuple of columns, with a sample in each row


def rows_of(samples: Samples, rows: Array) -> Samples:
    """Copies of some rows, which may repeat."""
    kind: Any = type(samples)
    chosen: Samples = kind(*(column.take(rows, axis=0) for column in samples))
    return chosen


def bytes_of(example: tuple[Array, ...], size: int) -> int:
    """The memory that a full buffer of such samples takes, with the two copies that saving it makes."""
    return 3 * size * sum(column[0].nbytes for column in example)


class ReplayBuffer(Generic[Samples]):
    """The latest `size` samples. `example` gives the columns' shapes and types."""

    def __init__(self, example: Samples, size: int, rng: np.random.Generator) -> None:
        self._kind: Any = type(example)
        self._columns = [np.empty((size, *column.shape[1:]), column.dtype) for column in example]
        self.size, self.rng = size, rng
        #: How many samples it has been offered.
        self.seen = 0

    def __len__(self) -> int:
        return min(self.seen, self.size)

    def _places(self, numbers: Array) -> Array:
        """Where the samples with these running numbers go. One that is not kept gets `size` or more."""
        return np.asarray(numbers % self.size)

    def add(self, samples: Samples) -> None:
        places = self._places(self.seen + np.arange(len(samples[0])))
        kept = np.flatnonzero(places < self.size)
        for column, new in zip(self._columns, samples, strict=True):
            column[places[kept]] = new.take(kept, axis=0)
        self.seen += len(places)

    def contents(self) -> Samples:
        """Views of all that it holds."""
        contents: Samples = self._kind(*(column[: len(self)] for column in self._columns))
        return contents

    def sample(self, count: int) -> Samples:
        """Drawn evenly, with replacement."""
        return rows_of(self.contents(), self.rng.integers(len(self), size=count))

    def state_dict(self) -> dict[str, Array]:
        """Its contents, to be saved at once. Observations repeat, so each distinct one is stored once."""
        arrays = {"seen": np.array(self.seen)}
        for field, column in zip(self._kind._fields, self.contents(), strict=True):
            if field.endswith("observations"):
                firsts, places = distinct_rows(column)
                column, arrays[f"{field}.places"] = column[firsts], places.astype(np.int32)
            arrays[field] = column
        return arrays

    def load_state_dict(self, arrays: dict[str, Array]) -> None:
        self.seen = int(arrays["seen"])
        for field, column in zip(self._kind._fields, self.contents(), strict=True):
            stored = arrays[field]
            if field.endswith("observations"):
                stored = stored[arrays[f"{field}.places"]]
            if stored.shape != column.shape or self.seen < 0:
                raise ValueError(f"it is no buffer of {self.size:,} samples")
            column[:] = stored


class Reservoir(ReplayBuffer[Samples]):
    """`size` samples, drawn evenly from all that it has been offered (Vitter's algorithm R)."""

    def _places(self, numbers: Array) -> Array:
        return np.where(numbers < self.size, numbers, self.rng.integers(numbers + 1))
