"""Checking the menu actions that callers give."""

from typing import Any

import numpy as np

from poker_engine.compiled.bits import u64
from poker_engine.compiled.jit import DirectKernel
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions

_INT64 = np.dtype(np.int64)


class MaskedActionWarning(UserWarning):
    """A masked action was played as check, or else fold. Each env gives it once."""


@DirectKernel
def _first_outside(indices: Array, limit: int) -> int:
    """Where the first index outside `range(limit)` is, or -1."""
    highest = u64(0)
    for i in range(len(indices)):
        highest = max(highest, u64(indices[i]))  # as unsigned, a negative index is huge
    if highest >= u64(limit):
        for i in range(len(indices)):
            if u64(indices[i]) >= u64(limit):
                return i
    return -1


def as_integers(values: Any, count: int, name: str) -> Array:
    try:
        numbers = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must have shape ({count},): {error}") from None
    if numbers.dtype.kind not in "iu" and numbers.size:
        raise TypeError(f"{name} must be integers, got dtype {numbers.dtype}")
    if numbers.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},), got {numbers.shape}")
    return numbers


def as_indices(actions: Any, count: int, num_actions: int, name: str = "actions") -> Array:
    """Menu actions as contiguous int64, after checking their type, shape and range."""
    usual = type(actions) is np.ndarray and actions.dtype is _INT64 and actions.shape == (count,)
    indices = actions if usual else as_integers(actions, count, name)
    wide = indices.astype(_INT64)  # a copy, which nobody can change once it has been checked
    if (row := _first_outside.call(wide, num_actions)) >= 0:
        raise ValueError(f"{name}[{row}] is {indices[row]}, outside the action range 0 to {num_actions - 1}")
    return wide


def refuse_masked(
    options: TableOptions, rows: Array, indices: Array, menus: Array, noun: str = "table"
) -> None:
    """Raise if any of these actions is not in its row's menu."""
    masked = menus >> indices & 1 == 0
    if masked.any():
        i, names = int(np.argmax(masked)), options.action_names
        legal = ", ".join(f"{index} ({name})" for index, name in enumerate(names) if menus[i] >> index & 1)
        where = f" at {noun} {rows[i]}" if len(rows) > 1 else ""
        raise ValueError(
            f"action {indices[i]} ({names[indices[i]]}) is masked{where}; the legal actions are {legal}"
        )
