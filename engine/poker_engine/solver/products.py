"""A few rows times a matrix that is used again and again, inside a kernel.

BLAS would rearrange the matrix for every product, which for a dozen rows takes as long as multiplying.
"""

from typing import Any

import numpy as np

from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.records import Array
from poker_engine.solver.lanes import LANES, aligned_zeros, load, multiply_add, splat, store

_WIDE = 4 * LANES  # three rows of that many sums just fill the registers


def panels(matrix: Array, bias: Array | float = 0) -> Array:
    """A float32 matrix of at least 32 columns for `multiply`, with a `bias` to add to each row of a product.

    It is cut into panels of 32 columns, one below the other. The last may overlap the one before it.
    """
    height, width = matrix.shape
    starts = np.arange(0, width, _WIDE).clip(max=width - _WIDE).tolist()
    cut, biases = aligned_zeros((len(starts), height + 1, _WIDE), np.float32), np.broadcast_to(bias, width)
    for panel, start in zip(cut, starts, strict=True):
        panel[0], panel[1:] = biases[start : start + _WIDE], matrix[:, start : start + _WIDE]
    return cut.reshape(-1, _WIDE)


@rule
def _line(cut: Array, row: int) -> Any:
    return load(cut, row, 0), load(cut, row, LANES), load(cut, row, 2 * LANES), load(cut, row, 3 * LANES)


@rule
def _added(sums: Any, factor: Any, line: Any) -> Any:
    return (
        multiply_add(factor, line[0], sums[0]),
        multiply_add(factor, line[1], sums[1]),
        multiply_add(factor, line[2], sums[2]),
        multiply_add(factor, line[3], sums[3]),
    )


@rule
def _write(out: Array, row: int, column: int, sums: Any) -> None:
    for part in range(4):
        store(out, row, column + part * LANES, sums[part])


@routine
def multiply(rows: Array, cut: Array, out: Array) -> None:
    """`out = rows @ matrix + bias`, where `cut` is their `panels`."""
    height, last = rows.shape[1], len(rows) - 1
    for panel in range(len(cut) // (height + 1)):
        top, column = panel * (height + 1), min(panel * _WIDE, out.shape[1] - _WIDE)
        for first in range(0, len(rows), 3):
            second, third = min(first + 1, last), min(first + 2, last)
            one, two, three = rows[first], rows[second], rows[third]
            ones = twos = threes = _line(cut, top)
            for step in range(height):
                line = _line(cut, top + 1 + step)
                ones = _added(ones, splat(cut, one[step]), line)
                twos = _added(twos, splat(cut, two[step]), line)
                threes = _added(threes, splat(cut, three[step]), line)
            _write(out, first, column, ones)
            _write(out, second, column, twos)
            _write(out, third, column, threes)
