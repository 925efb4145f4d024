import numpy as np
import pytest

from poker_engine.compiled.jit import kernel
from poker_engine.solver.products import multiply, panels


@kernel
def product(rows, cut, out):
    multiply(rows, cut, out)


@pytest.mark.parametrize(("count", "height", "width"), [(0, 5, 32), (1, 1, 33), (5, 91, 64), (9, 52, 355)])
def test_a_product_of_any_shape_is_numpys(count, height, width):
    generator = np.random.default_rng(0)
    rows, matrix, bias = (
        generator.normal(size=shape).astype(np.float32) for shape in ((count, height), (height, width), width)
    )
    product(rows, panels(matrix, bias), out := np.full((count, width), np.nan, np.float32))
    assert out == pytest.approx(rows @ matrix + bias, abs=1e-4)
