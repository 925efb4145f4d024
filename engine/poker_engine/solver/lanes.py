"""Eight floats that compiled code handles as one value, with `+`, `-`, `*` and `/`.

A sweep over a range is a chain of running sums, which no compiler can vectorise. Eight sweeps side by
side, one in each lane, cost about as much as one. These are LLVM's own vectors, so any CPU runs them.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from poker_engine.rules.records import Array

LANES = 8
#: Packed floats, or bfloat16: the upper half of a float32, with its range and 8 bits of its precision.
PACKED = np.uint16
_CACHE_LINE = 64
_INDEX = ir.IntType(32)
_WORDS, _FLOATS = ir.VectorType(_INDEX, LANES), ir.VectorType(ir.FloatType(), LANES)
_HALF_WORD = ir.Constant(_WORDS, [16] * LANES)


def padded(count: int) -> int:
    """`count`, rounded up to whole lanes."""
    return -(-count // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> Array:
    """Zeros that start on a cache line, so that no load of lanes has to read two."""
    raw = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.__array_interface__["data"][0] % _CACHE_LINE)


def packed(values: Array) -> Array:
    """The nearest packed floats."""
    return ((values.astype(np.float32).view(np.uint32) + 0x8000) >> 16).astype(PACKED)


def unpacked(values: Array) -> Array:
    """Packed floats as float32. Any others are returned as they are."""
    return (values.astype(np.uint32) << 16).view(np.float32) if values.dtype == PACKED else values


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"poker_engine.lanes({dtype})")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _register_arithmetic(operation: Any, instruction: str) -> None:
    cases = [lanes(lanes, lanes) for lanes in (_Lanes(types.float32), _Lanes(types.float64))]
    infer_global(operation)(type("LanesArithmetic", (ConcreteTemplate,), {"cases": cases}))
    lower_builtin(operation, _Lanes, _Lanes)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args)
    )


register_model(_Lanes)(_LanesModel)
_register_arithmetic(operator.add, "fadd")
_register_arithmetic(operator.iadd, "fadd")
_register_arithmetic(operator.sub, "fsub")
_register_arithmetic(operator.mul, "fmul")
_register_arithmetic(operator.truediv, "fdiv")


def _shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(_WORDS, picks))


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any, column: Any) -> Any:
    """A pointer to the eight values of a C-ordered matrix that start at `[row, column]`."""
    matrix = context.make_array(kind)(context, builder, array)
    height, width = cgutils.unpack_tuple(builder, matrix.shape)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, height, 0)
        cgutils.do_boundscheck(context, builder, builder.add(column, column.type(LANES - 1)), width, 1)
    first = builder.gep(matrix.data, [builder.add(builder.mul(row, width), column)])
    return builder.bitcast(first, context.get_value_type(_Lanes(kind.dtype)).as_pointer())


def _is_matrix(array: Any) -> bool:
    return isinstance(array, types.Array) and (array.ndim, array.layout) == (2, "C")


def _lanes_of(array: Any) -> _Lanes:
    return _Lanes(types.float32 if array.dtype == types.uint16 else array.dtype)


def _in_every_lane(builder: Any, number: Any) -> Any:
    empty = ir.Constant(ir.VectorType(number.type, LANES), None)
    return _shuffle(builder, builder.insert_element(empty, number, _INDEX(0)), empty, [0] * LANES)


def _load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.load(_address(context, builder, array, *args), align=2)
        if array.dtype != types.uint16:
            return value
        return builder.bitcast(builder.shl(builder.zext(value, _WORDS), _HALF_WORD), _FLOATS)

    return (_lanes_of(array)(array, types.intp, types.intp), build) if _is_matrix(array) else None


def _store(typing: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[3], _address(context, builder, array, *args[:3]), align=4)
        return context.get_dummy_value()

    signature = types.void(array, types.intp, types.intp, _Lanes(array.dtype))
    return (signature, build) if _is_matrix(array) else None


def _store_rounded(typing: Any, array: Any, row: Any, column: Any, value: Any, dither: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, lanes = _address(context, builder, array, *args[:3]), args[3]
        if array.dtype == types.uint16:
            bits = builder.add(builder.bitcast(lanes, _WORDS), _in_every_lane(builder, args[4]))
            lanes = builder.trunc(builder.lshr(bits, _HALF_WORD), ir.VectorType(ir.IntType(16), LANES))
        builder.store(lanes, address, align=2)
        return context.get_dummy_value()

    signature = types.void(array, types.intp, types.intp, _lanes_of(array), types.uint32)
    return (signature, build) if _is_matrix(array) else None


def _splat(typing: Any, like: Any, number: Any) -> Any:
    lanes = _lanes_of(like)
    return lanes(like, lanes.dtype), lambda context, builder, _, args: _in_every_lane(builder, args[1])


def _if_above(typing: Any, value: Any, limit: Any, above: Any, below: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[1]), args[2], args[3])

    return value(value, value, value, value), build


def _multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(builder.fmul(*args[:2], flags=["contract"]), args[2], flags=["contract"])

    return left(left, left, left), build


def _transpose(typing: Any, square: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, args[0], LANES)
        for bit in (4, 2, 1):  # swap the corners of ever smaller squares
            low = [LANES + lane - bit if lane & bit else lane for lane in range(LANES)]
            high = [LANES + lane if lane & bit else lane + bit for lane in range(LANES)]
            rows = [
                _shuffle(builder, rows[row & ~bit], rows[row | bit], high if row & bit else low)
                for row in range(LANES)
            ]
        return context.make_tuple(builder, square, rows)

    return square(square), build


def _load_square(typing: Any, array: Any, rows: Any, column: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = cgutils.unpack_tuple(builder, args[1], LANES)
        square = [
            builder.load(_address(context, builder, array, args[0], row, args[2]), align=4) for row in places
        ]
        return context.make_tuple(builder, signature.return_type, square)

    return types.UniTuple(_Lanes(array.dtype), LANES)(array, _ROWS, types.intp), build


def _store_square(typing: Any, array: Any, rows: Any, column: Any, square: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places, values = (cgutils.unpack_tuple(builder, args[i], LANES) for i in (1, 3))
        for row, value in zip(places, values, strict=True):
            builder.store(value, _address(context, builder, array, args[0], row, args[2]), align=4)
        return context.get_dummy_value()

    return types.void(array, _ROWS, types.intp, square), build


_ROWS = types.UniTuple(types.intp, LANES)

#: `load(matrix, row, column)` is the eight values from there on, and `store` writes them.
load, store = intrinsic(_load), intrinsic(_store)
#: `store_rounded(matrix, row, column, value, dither)` can also write packed floats. It adds `dither` to the
#: 16 bits that are cut off. If that varies evenly, changes too small to be stored are still right on average.
store_rounded = intrinsic(_store_rounded)
#: `load` and `store` for a tuple of eight rows at once, as a tuple of lanes, which `transpose` can turn.
load_square, store_square = intrinsic(_load_square), intrinsic(_store_square)
transpose = intrinsic(_transpose)
#: `splat(like, number)` has the number in every lane, at the precision of the array `like`.
splat = intrinsic(_splat)
#: `if_above(value, limit, a, b)` is `a if value > limit else b`, lane by lane.
if_above = intrinsic(_if_above)
#: `multiply_add(a, b, c)` is `a * b + c`, in one step where the CPU has one.
multiply_add = intrinsic(_multiply_add)
