"""Processor instructions that numba does not expose, and sets of seats as bit masks."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from poker_engine.jit import rule

# numba widens integer arithmetic to 64 bits and turns uint64 + int64 into a float. These casts
# keep the width and the sign that the code means.
i64: Any = np.int64
u32: Any = np.uint32
u64: Any = np.uint64
f32: Any = np.float32

_NEVER_ZERO = ir.Constant(ir.IntType(1), 1)


def _popcount(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, args: builder.ctpop(args[0])


def _leading_zeros(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, args: builder.ctlz(args[0], _NEVER_ZERO)


def _trailing_zeros(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, args: builder.cttz(args[0], _NEVER_ZERO)


def _scratch_cards(typing: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.alloca_once(builder, ir.IntType(8), size=52)

    return types.CPointer(types.uint8)(), build


popcount = intrinsic(_popcount)
leading_zeros = intrinsic(_leading_zeros)
trailing_zeros = intrinsic(_trailing_zeros)
#: Room for 52 cards on the stack of the calling function, valid until that function returns.
scratch_cards = intrinsic(_scratch_cards)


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
def next_seat(seats: int, seat: int) -> Any:
    """The first of `seats` to the left of `seat`; `seat` itself comes last."""
    later = i64(seats) & (-2 << seat)
    return lowest(later if later else i64(seats))
