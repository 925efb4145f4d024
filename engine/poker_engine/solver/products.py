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
def _thrice(lanes: Any) -> Any:
    return lanes, lanes, lanes


@rule
def _added(sums: Any, factors: Any, lanes: Any) -> Any:
    """Eight columns of three rows. Loading more columns at a time would spill a register."""
    return (
        multiply_add(factors[0], lanes, sums[0]),
        multiply_add(factors[1], lanes, sums[1]),
        multiply_add(factors[2], lanes, sums[2]),
    )


@routine
def multiply(rows: Array, cut: Array, out: Array) -> None:
    """`out = rows @ matrix + bias`, where `cut` is their `panels`."""
    height, last = rows.shape[1], len(rows) - 1
    for panel in range(len(cut) // (height + 1)):
        top, column = panel * (height + 1), min(panel * _WIDE, out.shape[1] - _WIDE)
        for first in range(0, len(rows), 3):
            numbers = first, min(first + 1, last), min(first + 2, last)
            one, two, three = rows[numbers[0]], rows[numbers[1]], rows[numbers[2]]
            a, b = _thrice(load(cut, top, 0)), _thrice(load(cut, top, LANES))
            c, d = _thrice(load(cut, top, 2 * LANES)), _thrice(load(cut, top, 3 * LANES))
            for step in range(height):
                factors = splat(cut, one[step]), splat(cut, two[step]), splat(cut, three[step])
                line = top + 1 + step
                a = _added(a, factors, load(cut, line, 0))
                b = _added(b, factors, load(cut, line, LANES))
                c = _added(c, factors, load(cut, line, 2 * LANES))
                d = _added(d, factors, load(cut, line, 3 * LANES))
            for part, sums in enumerate((a, b, c, d)):
                for row in range(3):
                    store(out, numbers[row], column + part * LANES, sums[row])
