"""`RowFormat`: how wide the tables' rows of bytes are, and moving hands into and out of them."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from poker_engine import recycling
from poker_engine.hand.state import ENDLESS, State
from poker_engine.memory import require_memory
from poker_engine.rules.records import (
    HAND,
    HAND_AT,
    HAND_BYTES,
    NO_CARD,
    SEAT,
    SEAT_BYTES,
    SLOT_BYTES,
    Array,
    table_dtype,
)
from poker_engine.tables.options import TableOptions

FIRST_SLOTS = 16  # of a new table's history
_FIELDS: Any = HAND.fields
_PLAYED, _LAST_SLOT = (slice(at, at + 4) for at in (_FIELDS["actions_played"][1], _FIELDS["last_slot"][1]))
_ENDLESS = np.uint32(ENDLESS).tobytes()
_EMPTY_SEAT = np.zeros(1, SEAT)
_EMPTY_SEAT["hole"] = NO_CARD


class RowFormat:
    """The rows of tables with so many seats, and room for `slots` actions. `rules/records.py` draws one."""

    def __init__(self, seats: int, slots: int, has_episode: bool) -> None:
        self.seats, self.slots, self.has_episode = seats, slots, has_episode
        self.dtype = table_dtype(seats, slots, has_episode)
        self._history_at = HAND_BYTES + SEAT_BYTES * seats  # in a hand
        self._hand_end = HAND_AT + self._history_at + SLOT_BYTES * slots  # in a row
        self._rest = self.dtype.itemsize - self.dtype["gap"].itemsize - self._hand_end

    @staticmethod
    def of(options: TableOptions, slots: int) -> "RowFormat":
        return _shared_format(options.num_players, slots, options.episode != "hand")

    def empty(self, count: int, purpose: str = "") -> Array:
        """Uninitialised uint8 `[count, bytes]`, if it fits in memory."""
        require_memory(count * self.dtype.itemsize, purpose or f"{count:,} tables")
        return recycling.empty((count, self.dtype.itemsize), np.uint8)

    def zeros(self, count: int, purpose: str = "") -> Array:
        data = self.empty(count, purpose)
        data.fill(0)
        return data

    def widened(self, data: Array, wider: "RowFormat") -> Array:
        """A copy of the rows, in a format with more slots."""
        copy = wider.zeros(len(data), f"room for {wider.slots:,} actions at each of {len(data):,} tables")
        copy[:, : self._hand_end] = data[:, : self._hand_end]
        copy[:, wider._hand_end :][:, : self._rest] = data[:, self._hand_end :][:, : self._rest]
        np.ndarray(len(copy), wider.dtype, copy)["hand"]["last_slot"] = wider.slots - 1
        return copy

    def _with_all_seats(self, state: State) -> bytearray:
        if state.num_seats == self.seats:
            return state._record
        end, missing = HAND_BYTES + SEAT_BYTES * state.num_seats, self.seats - state.num_seats
        return state._record[:end] + _EMPTY_SEAT.tobytes() * missing + state._record[end:]

    def write_hands(self, data: Array, rows: Array, states: Sequence[State]) -> None:
        """Copy hands, which must fit, into these rows."""
        size = self._hand_end - HAND_AT
        records = [self._with_all_seats(state).ljust(size, b"\0") for state in states]
        data[rows, HAND_AT : self._hand_end] = np.frombuffer(b"".join(records), np.uint8).reshape(-1, size)
        hands = np.ndarray(len(data), self.dtype, data)["hand"]
        hands["num_seats"][rows], hands["last_slot"][rows] = self.seats, self.slots - 1

    def read_hand(self, data: Array, row: int) -> bytearray:
        """A copy of one row's hand, as the record of a `State`."""
        record = bytearray(data[row, HAND_AT : self._hand_end].data)
        del record[self._history_at + SLOT_BYTES * int.from_bytes(record[_PLAYED], "little") :]
        record[_LAST_SLOT] = _ENDLESS
        return record


_shared_format = functools.cache(RowFormat)
