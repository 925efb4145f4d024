"""Sets of seats as bit masks, and integer casts."""

from typing import Any

import numpy as np

from poker_engine.compiled.intrinsics import pick, popcount, trailing_zeros
from poker_engine.compiled.jit import rule

# numba widens integer arithmetic to 64 bits and turns uint64 + int64 into a float. These casts
# keep the width and the sign that the code means.
i64: Any = np.int64
u32: Any = np.uint32
u64: Any = np.uint64
f32: Any = np.float32

_PART_BITS = 9  # the default menu is one part
_PART = 2**_PART_BITS - 1
#: For each set of that many bits, its members in order.
_MEMBERS = np.array(
    [np.argsort(~part >> np.arange(_PART_BITS) & 1, kind="stable") for part in range(_PART + 1)], np.uint8
)


@rule
def first(count: int) -> int:
    """The set of the numbers below `count`."""
    return (1 << count) - 1


@rule
def has(seats: int, seat: int) -> int:
    return (seats >> seat) & 1


@rule
def at_most_one(seats: int) -> bool:
    return seats & (seats - 1) == 0


@rule
def lowest(seats: int) -> Any:
    """The lowest member of a set that is not empty."""
    return trailing_zeros(i64(seats))


@rule
def member(members: int, place: int) -> Any:
    """The member of a set that has `place` others below it."""
    members, passed = i64(members), 0
    while members > _PART and place >= popcount(members & _PART):
        place -= popcount(members & _PART)
        members, passed = members >> _PART_BITS, passed + _PART_BITS
    return passed + i64(_MEMBERS[u64(members & _PART), u64(place)])


@rule
def next_seat(seats: int, seat: int) -> Any:
    """The first of `seats` to the left of `seat`; `seat` itself comes last."""
    later = i64(seats) & (-2 << seat)
    return lowest(pick(later, later, i64(seats)))


@rule
def place_from(observer: int, seat: int, players: int) -> Any:
    """How many seats to the left of the observer `seat` is."""
    return i64(seat) - i64(observer) + pick(seat < observer, i64(players), 0)


@rule
def clear(array: Any) -> None:
    """Zero a contiguous array."""
    for i in range(array.size):
        array.flat[i] = 0
