"""`TableStorage`: the memory of many tables, and running kernels on it."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from poker_engine.hand.checks import REPLAY, broken_invariants, rejection
from poker_engine.rules.records import HAND_AT, Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.rows import FIRST_SLOTS, RowFormat

T = TypeVar("T")
_VIEWS = ("records", "hands", "status", "to_act", "players")
_NOT_COPIED = ("lock", *_VIEWS)


class TableStorage:
    """`data` has a row of bytes for each table, which `records` shows field by field.

    When a hand outgrows its row, every row moves to a wider array. So keep no view of them while an action is
    played. `rows` is always an int64 array of table numbers.
    """

    def __init__(self, count: int, options: TableOptions, settings: Array) -> None:
        self.options, self.settings = options, settings
        self.format = RowFormat.of(options, FIRST_SLOTS)
        self.data = self.format.zeros(count)
        #: Kernels release the GIL. Whoever runs one holds this, so that none sees a row half changed.
        self.lock = threading.RLock()
        self._room = 0  # every hand has room for at least this many more actions
        self._verified: Array | None = None  # in checked mode, `data` after the last verified change

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self).copy()
        for name in _NOT_COPIED:
            state.pop(name, None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.RLock())

    def __len__(self) -> int:
        return len(self.data)

    def all_rows(self) -> Array:
        return np.arange(len(self.data))

    @functools.cached_property
    def records(self) -> Array:
        return np.ndarray(len(self.data), self.format.dtype, self.data)

    @functools.cached_property
    def hands(self) -> Array:
        return self.records["hand"]

    @functools.cached_property
    def status(self) -> Array:
        return self.records["status"]

    @functools.cached_property
    def to_act(self) -> Array:
        return self.hands["to_act"]

    @functools.cached_property
    def players(self) -> Array:
        """Who sits in each seat."""
        return self.records["player"][:, : self.options.num_players]

    def _move_to(self, data: Array, format: RowFormat) -> None:
        self.data, self.format = data, format
        for name in _VIEWS:
            vars(self).pop(name, None)

    def widen(self, actions: int) -> None:
        """Make every row hold more than this many actions."""
        if actions >= self.format.slots:
            wider = RowFormat.of(self.options, 1 << actions.bit_length())
            data = self.format.widened(self.data, wider)
            if self._verified is not None:
                self._verified = self.format.widened(self._verified, wider)
            self._move_to(data, wider)

    def make_room(self) -> None:
        """Called before an action is played at any or all of the tables. It seldom has to look at them."""
        if self._room <= 0:
            longest = int(self.hands["actions_played"].max(initial=0))
            self.widen(longest)
            self._room = self.format.slots - longest
        self._room -= 1

    def forget_room(self) -> None:
        """Called after a kernel has played several actions at a table."""
        self._room = 0

    def mark_verified(self) -> None:
        """In checked mode, take the records as they now are to be right."""
        if self.options.check_invariants:
            self._verified = self.data.copy()

    def call(self, kernel: Callable[..., T], *arguments: Any) -> T:
        """Run a kernel on the records and the settings."""
        with self.lock:
            return kernel(self.data, self.settings, *arguments)

    def change(self, kernel: Callable[..., object], rows: Array, *arguments: Any) -> None:
        """`call`, for a kernel that moves `rows` on. Checked mode undoes one that breaks an invariant."""
        if self._verified is None:
            self.call(kernel, rows, *arguments)
            return
        data, good = self.data, self._verified
        # Agents draw from the generators between changes.
        np.ndarray(len(good), self.format.dtype, good)["generator"][rows] = self.records["generator"][rows]
        faults = broken_invariants(data, HAND_AT, rows)  # a corrupt record must not reach the rules
        faults[(faults == 0) & (data[rows] != good[rows]).any(axis=1)] = 1 << REPLAY
        if not faults.any():
            self.call(kernel, rows, *arguments)
            faults = broken_invariants(data, HAND_AT, rows)
        if faults.any():
            data[rows], first = good[rows], np.flatnonzero(faults)[0]
            raise rejection(int(faults[first]), f"table {rows[first]}: ")
        good[rows] = data[rows]

    def play(self, kernel: Callable[..., object], rows: Array, *arguments: Any) -> None:
        """`change`, for a kernel that plays an action at each of `rows`."""
        with self.lock:
            self.make_room()
            self.change(kernel, rows, *arguments)
