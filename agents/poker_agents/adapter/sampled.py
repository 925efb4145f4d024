"""Reading the strategy of an agent that only plays, by asking it again and again."""

import copy
from abc import abstractmethod
from typing import Any, Self

import numpy as np

from poker_agents.adapter.base import Adapter, Memory
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.validation import whole


class SampledAdapter(Adapter):
    """A subclass answers `_play`. The strategy is the share of each action in `samples` answers.

    A measure asks about hands that were never dealt. So unless the agent is stateless, those questions go to
    a copy of it, which is made anew whenever the agent may have learned.
    """

    states_strategy = False

    def __init__(
        self, agent: Any, table: TableOptions, sizes: tuple[float, ...] | None, samples: int
    ) -> None:
        super().__init__(agent, table, sizes)
        self.samples = whole("samples", samples, 1)
        self._mixed = self._rounded = self._has_played = False
        self._copy: Self | None = None

    @abstractmethod
    def _play(self, tables: Tables, rows: Array, memory: Memory | None) -> Array:
        """One answer at each of these tables, as rows of kind and amount."""

    def _answers(self, tables: Tables, rows: Array, count: int) -> list[Array]:
        """`count` answers at tables that it is not playing at."""
        return [self._play(tables, rows, None) for _ in range(count)]

    def choose(self, tables: Tables, rows: Array, memory: Memory | None = None) -> Array:
        self._has_played = True
        return self._play(tables, rows, memory)

    def sample(self, tables: Tables, rows: Array) -> list[Array]:
        """What it would play at tables that have its menu, `samples` times over."""
        first, *others = self._questioned()._answers(tables, rows, self.samples)
        self._mixed |= any(not np.array_equal(first, other) for other in others)
        return [first, *others]

    def _questioned(self) -> Self:
        if self._copy is None and not self.stateless:
            try:
                self._copy = self.duplicate()
            except Exception as error:
                if self._has_played:
                    raise TypeError(
                        f"{self.name} may remember what it is asked, so a measure asks a copy of it, "
                        f"and it cannot be copied ({error}): give it __deepcopy__, or stateless = True"
                    ) from error
        return self._copy or self

    def _probabilities(self, tables: Tables, rows: Array) -> Array:
        """An action that is not on its menu counts as the nearest."""
        shares, samples = np.zeros((len(rows), tables.options.num_actions)), self.sample(tables, rows)
        for actions in samples:
            indices = tables.nearest(rows, actions)
            shares[np.arange(len(rows)), indices] += 1
            if not self.batched and not np.array_equal(tables.actions_of(rows, indices), actions):
                self._rounded = True
        return shares / len(samples)

    @property
    def mixed(self) -> bool:
        return self._mixed

    @property
    def exact(self) -> bool:
        return self.states_strategy or (self.samples > 1 and not (self._mixed or self._rounded))

    def duplicate(self) -> Self:
        twin = super().duplicate()
        twin._copy = None
        return twin

    def afresh(self, samples: int) -> Self:
        twin = copy.copy(self)
        twin.samples = samples
        return twin

    def start_session(self) -> None:
        self._copy = None if self.has_hooks else self._copy
        super().start_session()

    def end_hand(self, tables: Tables, row: int, seat: int) -> None:
        self._copy = None
        super().end_hand(tables, row, seat)
