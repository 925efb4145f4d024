"""Arrays whose memory is used again once nothing refers to them.

The allocator hands large blocks back to the system, which then supplies the next one page by page. For arrays
that are made and dropped in a loop, that costs more than filling them. Large blocks also lie on huge pages
where the system has them, which spares a pass over the array most of its address look-ups.
"""

import math
import operator
import sys
import weakref
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from poker_engine.compiled.structs import Array

SMALLEST, _MOST_KEPT = 2**16, 2**28  # bytes
_HUGE_PAGE, _CACHE_LINE = 2**21, 64
#: Free blocks, the latest last. Each use is one whole deque operation, so any thread or finaliser may use it.
_spares: deque[Array] = deque(maxlen=32)


def _new_block(size: int) -> Array:
    """numpy asks for huge pages from twice their size up. The spare part is never touched, so it is free."""
    unit = _HUGE_PAGE if size >= _HUGE_PAGE // 8 else _CACHE_LINE
    room = np.empty((-(-size // unit) + 1) * unit, np.uint8)
    start = -room.ctypes.data % unit
    return room[start : start + size]


def _take_spare(size: int) -> Array:
    for _ in range(len(_spares)):
        try:
            block = _spares.pop()
        except IndexError:
            break
        if size <= len(block) <= 2 * size:
            return block
        _spares.appendleft(block)
    return _new_block(size + size // 4)


def _keep_spare(block: Array) -> None:
    _spares.append(block)
    if sum(map(len, _spares.copy())) > _MOST_KEPT:
        _spares.clear()


def empty(shape: tuple[int, ...], dtype: Any) -> Array:
    """`np.empty`, for arrays of plain numbers."""
    count = math.prod(shape)
    size = count * np.dtype(dtype).itemsize
    if not SMALLEST <= size <= _MOST_KEPT // 2:
        return np.empty(shape, dtype)
    block = _take_spare(size)
    # Every view of `owner` keeps it alive, as it lies on a buffer and not on another array.
    owner = np.frombuffer(block.data, dtype, count)
    weakref.finalize(owner, _keep_spare, block).atexit = False
    return owner.reshape(shape)


class Reusable:
    """Arrays of fixed shapes that a loop fills, and of which it hands out views.

    It is several times quicker than making them anew, and a view that is kept holds only its own array.
    """

    def __init__(self, shapes: Sequence[tuple[tuple[int, ...], Any]]) -> None:
        self._keep(empty(shape, dtype) for shape, dtype in shapes)
        self._when_free = list(map(sys.getrefcount, self._owners))

    def _keep(self, arrays: Iterable[Array]) -> None:
        self._arrays = tuple(arrays)
        self._owners = [array.view().base for array in self._arrays]  # what every view refers to

    def take(self) -> tuple[Array, ...]:
        """The arrays, with a new one for each that still has a view. Keep no reference but through views."""
        if (counts := list(map(sys.getrefcount, self._owners))) != self._when_free:
            self._keep(map(_unless_held, self._arrays, map(operator.ne, counts, self._when_free)))
        return self._arrays


def _unless_held(array: Array, held: bool) -> Array:
    return empty(array.shape, array.dtype) if held else array
