"""Records declared as classes, so that one declaration gives numba a dtype and mypy the fields."""

import math
from collections.abc import Callable
from struct import Struct
from typing import Annotated, Any, TypeAlias, get_args, get_type_hints

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Reader: TypeAlias = Callable[[Any], tuple[Any, ...]]

# A field is annotated with its numpy type and, if it is an array, its shape.
Flag: TypeAlias = Annotated[bool, "?"]
I8: TypeAlias = Annotated[int, "i1"]
U8: TypeAlias = Annotated[int, "u1"]
U16: TypeAlias = Annotated[int, "u2"]
U32: TypeAlias = Annotated[int, "u4"]
I64: TypeAlias = Annotated[int, "i8"]
U64: TypeAlias = Annotated[int, "u8"]
F64: TypeAlias = Annotated[float, "f8"]


def dtype_of(record: type) -> np.dtype[Any]:
    """The aligned dtype of a record class. Gaps are fields too, as numpy would not copy mere padding."""
    fields: list[tuple[str, np.dtype[Any]]] = []

    def pad_to(alignment: int) -> None:
        if gap := -sum(kind.itemsize for _, kind in fields) % alignment:
            fields.append((f"gap_{len(fields)}", np.dtype(("u1", (gap,)))))

    for name, hint in get_type_hints(record, include_extras=True).items():
        if arguments := get_args(hint):
            _, code, *shape = arguments
            kind = np.dtype((code, tuple(shape)))
        else:
            kind = dtype_of(hint)
        pad_to(kind.alignment)
        fields.append((name, kind))
    pad_to(max(kind.alignment for _, kind in fields))
    return np.dtype(fields, align=True)


def reader_of(dtype: np.dtype[Any], name: str, start: int = 0, count: int = 1) -> Reader:
    """From bytes to a field's values, in `count` records from `start` on: ten times faster than numpy."""
    fields: Any = dtype.fields
    kind, offset = fields[name]
    values, gap = f"{math.prod(kind.shape)}{kind.base.char}", f"{dtype.itemsize - kind.itemsize}x"
    return Struct(f"{start + offset}x" + gap.join([values] * count)).unpack_from
