"""What the rules need from LLVM and numba does not expose. Each works on the CPU and in CUDA kernels."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, models

R = TypeVar("R")
_NEVER_ZERO = ir.Constant(ir.IntType(1), 1)


def _popcount(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, args: builder.ctpop(args[0])


def _leading_zeros(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, args: builder.ctlz(args[0], _NEVER_ZERO)


def _trailing_zeros(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, args: builder.cttz(args[0], _NEVER_ZERO)


def _float_bits(typing: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.sitofp(args[0], ir.FloatType()), ir.IntType(32))

    return types.uint32(types.uint32), build


def _load_word(typing: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.load(
            builder.bitcast(builder.gep(data, [args[1]]), ir.IntType(64).as_pointer()), align=1
        )

    return types.uint64(array, types.intp), build


def _store_word(typing: Any, array: Any, start: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row, (start, value) = context.make_array(array)(context, builder, args[0]), args[1:]
        size = word.bitwidth // 8
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, builder.add(start, start.type(size - 1)), row.nitems, 0)
        stride = start.type(1) if array.layout == "C" else builder.extract_value(row.strides, 0)
        for place in range(size):  # LLVM joins these where the bytes are neighbours
            target = builder.gep(row.data, [builder.mul(builder.add(start, start.type(place)), stride)])
            builder.store(builder.trunc(builder.lshr(value, value.type(8 * place)), ir.IntType(8)), target)
        return context.get_dummy_value()

    return types.none(array, types.intp, word), build


def _multiply_high(typing: Any, left: Any, right: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.int64(types.uint64, types.uint64), build


def _pick(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        choice = builder.select(*args)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    result = typing.unify_types(types.unliteral(if_true), types.unliteral(if_false))
    return result(types.boolean, result, result), build


def scratch_values(dtype: str, count: int) -> Callable[[], Any]:
    """A compiled function that gives room for values on its caller's stack, valid until that returns."""
    kind = numba.from_dtype(np.dtype(dtype))

    def make(typing: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return cgutils.alloca_once(builder, context.get_data_type(kind), size=count)

        return types.CPointer(kind)(), build

    maker: Callable[[], Any] = intrinsic(make)
    return maker


def scratch_array(dtype: str, *shape: int) -> Callable[[], Any]:
    """`scratch_values`, as an array. CPU only."""
    kind = types.Array(numba.from_dtype(np.dtype(dtype)), len(shape), "C")
    strides = np.empty(shape, dtype).strides

    def make(typing: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            array = context.make_array(kind)(context, builder)
            data = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), size=math.prod(shape))
            lengths, steps = ([cgutils.intp_t(n) for n in numbers] for numbers in (shape, strides))
            context.populate_array(
                array, data=data, shape=lengths, strides=steps, itemsize=strides[-1], meminfo=None
            )
            return array._getvalue()

        return kind(), build

    maker: Callable[[], Any] = intrinsic(make)
    return maker


def _copy_bytes(typing: Any, target: Any, source: Any, count: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, args[0], args[1], args[2], 1)
        return context.get_dummy_value()

    return types.none(target, source, types.intp), build


def _prefetch(typing: Any, array: Any, row: Any, start: Any, stop: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        rows = context.make_array(array)(context, builder, args[0])
        skip = builder.mul(args[1], builder.extract_value(rows.strides, 0))
        first = builder.gep(builder.bitcast(rows.data, pointer), [skip])
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        with cgutils.for_range_slice(builder, args[2], args[3], cgutils.intp_t(64)) as (offset, _):
            builder.call(fetch, [builder.gep(first, [offset]), word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.none(array, types.intp, types.intp, types.intp), build


def record_reader(record: type[R], dtype: Any) -> Callable[[Any, int], R]:
    """A compiled `read(holder, offset)`: the record that starts so many bytes into a buffer or a record."""
    kind = numba.from_dtype(dtype)

    def read(typing: Any, holder: Any, offset: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            start = args[0]
            if not isinstance(holder, types.Record):
                start = context.make_array(holder)(context, builder, start).data
            found = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [args[1]], inbounds=True)
            return builder.bitcast(found, context.get_value_type(kind))

        return kind(holder, types.intp), build

    reader: Callable[[Any, int], R] = intrinsic(read)
    return reader


class _Members(types.SimpleIteratorType):  # type: ignore[misc]
    """An iterator over a bit mask. Its value is a pointer to the bits that are left."""


_MEMBERS = _Members("poker_engine.members", types.int64)


class _MembersModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, ir.IntType(64).as_pointer())


def _next_member(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    left = builder.load(args[0])
    result.set_valid(builder.icmp_unsigned("!=", left, left.type(0)))
    result.yield_(builder.cttz(left, _NEVER_ZERO))
    builder.store(builder.and_(left, builder.sub(left, left.type(1))), args[0])


def _each(typing: Any, mask: Any) -> Any:
    return _MEMBERS(types.int64), lambda context, builder, _, args: cgutils.alloca_once_value(
        builder, args[0]
    )


def register_each(target: Any) -> None:
    """Teach a compiler to loop over `each`. `target` is numba's or numba-cuda's `extending` module."""
    target.register_model(_Members)(_MembersModel)
    target.lower_builtin("iternext", _Members)(iternext_impl(RefType.UNTRACKED)(_next_member))


register_each(extending)

popcount = intrinsic(_popcount)
leading_zeros = intrinsic(_leading_zeros)
trailing_zeros = intrinsic(_trailing_zeros)
#: The bits of the float32 that equals a small whole number.
float_bits = intrinsic(_float_bits)
#: `load_word(array, i)` is the eight bytes of a uint8 array from `i` on, as one uint64.
load_word = intrinsic(_load_word)
#: `store_word(array, i, word)` writes the bytes of a uint16, uint32 or uint64 from `i` on, the lowest first.
store_word = intrinsic(_store_word)
#: The upper half of a 128-bit product.
multiply_high = intrinsic(_multiply_high)
#: `pick(condition, a, b)` is `a if condition else b` with no branch, for conditions that are coin flips.
pick = intrinsic(_pick)
#: `copy_bytes(target, source, count)`, from the start of one record to the start of another.
copy_bytes = intrinsic(_copy_bytes)
#: `prefetch(array, row, start, stop)` brings those bytes of a row, which need not exist, nearer. CPU only.
prefetch = intrinsic(_prefetch)
scratch_cards = scratch_values("u1", 64)
#: `for seat in each(seats)` visits the set bits, lowest first. LLVM leaves such a loop as it is, where
#: it would unroll and vectorise a `range` into code that is far slower for a handful of seats.
each = intrinsic(_each)
