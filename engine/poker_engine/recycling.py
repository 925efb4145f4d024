"""Arrays whose memory is used again once nothing refers to them.

The allocator hands large blocks back to the system, which then supplies the next one page by page. For arrays
that are made and dropped in a loop, that costs more than filling them. Large blocks also lie on huge pages
where the system has them, which spares a pass over the array most of its address look-ups.
"""

import math
import weakref
from collections import deque
from typing import Any

import numpy as np

from poker_engine.compiled.structs import Array

SMALLEST, _MOST_KEPT = 2**16, 2**28  # bytes
_HUGE_PAGE, _CACHE_LINE = 2**21, 64


def _new_block(size: int) -> Array:
    """numpy asks for huge pages from twice their size up. The spare part is never touched, so it is free."""
    unit = _HUGE_PAGE if size >= _HUGE_PAGE // 8 else _CACHE_LINE
    room = np.empty((-(-size // unit) + 1) * unit, np.uint8)
    start = -room.ctypes.data % unit
    return room[start : start + size]


class _Spares:
    """Only whole deque operations are used, which are safe from any thread and from a finaliser."""

    def __init__(self) -> None:
        self.blocks: deque[Array] = deque(maxlen=32)  # the latest last

    def take(self, size: int) -> Array:
        for _ in range(len(self.blocks)):
            try:
                block = self.blocks.pop()
            except IndexError:
                break
            if size <= len(block) <= 2 * size:
                return block
            self.blocks.appendleft(block)
        return _new_block(size + size // 4)

    def give(self, block: Array) -> None:
        self.blocks.append(block)
        if sum(map(len, self.blocks.copy())) > _MOST_KEPT:
            self.blocks.clear()


_SPARES = _Spares()


def empty(shape: tuple[int, ...], dtype: Any) -> Array:
    """`np.empty`, for arrays of plain numbers."""
    count = math.prod(shape)
    size = count * np.dtype(dtype).itemsize
    if not SMALLEST <= size <= _MOST_KEPT // 2:
        return np.empty(shape, dtype)
    block = _SPARES.take(size)
    # Every view of `owner` keeps it alive, as it lies on a buffer and not on another array.
    owner = np.frombuffer(block.data, dtype, count)
    weakref.finalize(owner, _SPARES.give, block).atexit = False
    return owner.reshape(shape)
