"""Fetching a table while the ones before it are worked on. A batch outgrows the nearest caches."""

from typing import Any

from poker_engine.compiled.intrinsics import prefetch
from poker_engine.compiled.jit import rule
from poker_engine.rules.records import HAND, TABLE

_IN_TABLE, _IN_HAND = ({name: at[1] for name, at in (kind.fields or {}).items()} for kind in (TABLE, HAND))
_FIRST_ACTIONS = _IN_TABLE["hand"] + _IN_HAND["history"] + 64
_COUNTERS, _LAST_HAND, _END = _IN_TABLE["chip_wins"], _IN_TABLE["last_hand"], TABLE.itemsize
AHEAD = 2


@rule
def fetch_hand(tables: Any, row: int) -> None:
    prefetch(tables, row, 0, _FIRST_ACTIONS)


@rule
def fetch_results(tables: Any, row: int, session: bool) -> None:
    """What is written when a hand ends."""
    prefetch(tables, row, _COUNTERS, _LAST_HAND)
    if session:
        prefetch(tables, row, _LAST_HAND, _END + 63)


@rule
def fetch_row(array: Any, row: int) -> None:
    prefetch(array, row, 0, array.strides[0])
