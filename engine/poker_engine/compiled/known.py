"""Compiling a kernel for one shape of table, from the same rules.

Most of a step is loops over seats and bet sizes, and tests of options that never change. Here a kernel can
declare such fields of the records to be constants, and LLVM then unrolls the loops and drops the tests.

Each read of such a field goes through a tiny function, which by default returns what was read. A kernel that
calls `fixing(...)()` brings its own version, which returns the constant, and the linker prefers that one.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numba
from llvmlite import ir
from numba import types
from numba.extending import lower_getattr
from numba.np.arrayobj import record_getattr

from poker_engine.compiled.intrinsics import intrinsic

#: Values by name.
Known: TypeAlias = tuple[tuple[str, int], ...]
PREFIX = "poker_known_"  # CUDA allows no dots in a name
_WORD = ir.IntType(64)


def _define(module: Any, name: str, value: int | None) -> Any:
    function = ir.Function(module, ir.FunctionType(_WORD, [_WORD]), PREFIX + name)
    function.attributes.add("alwaysinline")
    function.linkage = "linkonce_odr" if value is None else ""
    ir.IRBuilder(function.append_basic_block()).ret(function.args[0] if value is None else _WORD(value))
    return function


def _unless_fixed(builder: Any, name: str, value: Any) -> Any:
    function = builder.module.globals.get(PREFIX + name) or _define(builder.module, name, None)
    return builder.trunc(builder.call(function, [builder.zext(value, _WORD)]), value.type)


def fixable_fields(dtype: Any, *fields: str) -> None:
    """Let kernels fix these fields of a record, each under its own name."""
    ours = numba.from_dtype(dtype)

    def read(field: str, context: Any, builder: Any, kind: Any, record: Any) -> Any:
        stored = record_getattr(context, builder, kind, record, field)
        return _unless_fixed(builder, field, stored) if kind == ours else stored

    for field in fields:
        lower_getattr(types.Record, field)(functools.partial(read, field))


def fixable(name: str) -> Callable[[int], int]:
    """A compiled function that returns its argument, unless a kernel has fixed `name`."""

    @intrinsic
    def same(typing: Any, value: Any) -> Any:
        return types.int64(types.int64), lambda context, builder, _, args: _unless_fixed(builder, name, *args)

    return same


#: The length of the one array of an observation that the table does not decide.
fixed_width = fixable("width")


def fixing(known: Known) -> Callable[[], None]:
    """A compiled function for a kernel to call first. Every record that it meets must have these values."""

    @intrinsic
    def fix(typing: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            for name, value in known:
                _define(builder.module, name, value)
            return context.get_dummy_value()

        return types.none(), build

    return fix
