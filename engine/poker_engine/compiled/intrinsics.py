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
from numba.extending import models

R = TypeVar("R")
_NEVER_ZERO = ir.Constant(ir.IntType(1), 1)
#: Decorates a function from the types of a call to its signature and the builder of its code.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


@intrinsic
def popcount(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def leading_zeros(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, args: builder.ctlz(args[0], _NEVER_ZERO)


@intrinsic
def trailing_zeros(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, args: builder.cttz(args[0], _NEVER_ZERO)


@intrinsic
def float_bits(typing: Any, value: Any) -> Any:
    """The bits of the float32 that equals a small whole number."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.sitofp(args[0], ir.FloatType()), ir.IntType(32))

    return types.uint32(types.uint32), build


@intrinsic
def load_word(typing: Any, array: Any, index: Any) -> Any:
    """The eight bytes of a uint8 array from `index` on, as one uint64."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        word = builder.bitcast(builder.gep(data, [args[1]]), ir.IntType(64).as_pointer())
        return builder.load(word, align=1)

    return types.uint64(array, types.intp), build


@intrinsic
def store_word(typing: Any, array: Any, start: Any, word: Any) -> Any:
    """Write the bytes of a uint16, uint32 or uint64 from `start` on, the lowest first."""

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


@intrinsic
def multiply_high(typing: Any, left: Any, right: Any) -> Any:
    """The upper half of a 128-bit product."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.int64(types.uint64, types.uint64), build


@intrinsic
def pick(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false` with no branch, for conditions that are coin flips."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        choice = builder.select(*args)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    result = typing.unify_types(types.unliteral(if_true), types.unliteral(if_false))
    return result(types.boolean, result, result), build


def scratch_values(dtype: str, count: int) -> Callable[[], Any]:
    """A compiled function that gives room for values on its caller's stack, valid until that returns."""
    kind = numba.from_dtype(np.dtype(dtype))

    @intrinsic
    def make(typing: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return cgutils.alloca_once(builder, context.get_data_type(kind), size=count)

        return types.CPointer(kind)(), build

    return make


scratch_cards = scratch_values("u1", 64)


def scratch_array(dtype: str, *shape: int) -> Callable[[], Any]:
    """`scratch_values`, as an array. CPU only."""
    kind = types.Array(numba.from_dtype(np.dtype(dtype)), len(shape), "C")
    strides = np.empty(shape, dtype).strides

    @intrinsic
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

    return make


@intrinsic
def copy_bytes(typing: Any, target: Any, source: Any, count: Any) -> Any:
    """Copy from the start of one record to the start of another."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, args[0], args[1], args[2], 1)
        return context.get_dummy_value()

    return types.none(target, source, types.intp), build


@intrinsic
def prefetch(typing: Any, array: Any, row: Any, start: Any, stop: Any) -> Any:
    """Bring those bytes of a row, which need not exist, nearer. CPU only."""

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

    @intrinsic
    def read(typing: Any, holder: Any, offset: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            start = args[0]
            if not isinstance(holder, types.Record):
                start = context.make_array(holder)(context, builder, start).data
            found = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [args[1]], inbounds=True)
            return builder.bitcast(found, context.get_value_type(kind))

        return kind(holder, types.intp), build

    return read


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


@intrinsic
def each(typing: Any, mask: Any) -> Any:
    """`for seat in each(seats)` visits the set bits, lowest first.

    LLVM leaves such a loop as it is. It would unroll and vectorise a `range`, into code that is far slower
    for a handful of seats.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.alloca_once_value(builder, args[0])

    return _MEMBERS(types.int64), build


def register_each(target: Any) -> None:
    """Teach a compiler to loop over `each`. `target` is numba's or numba-cuda's `extending` module."""
    target.register_model(_Members)(_MembersModel)
    target.lower_builtin("iternext", _Members)(iternext_impl(RefType.UNTRACKED)(_next_member))


register_each(extending)
