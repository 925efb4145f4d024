import numpy as np
import pytest

from poker_engine import recycling
from poker_engine.rules.records import TABLE


def test_memory_is_used_again_only_when_no_view_of_it_is_left():
    array = recycling.empty((300, 1000), np.float32)
    address, row = array.ctypes.data, array[0].view(np.uint8)
    del array
    others = [recycling.empty((300, 1000), np.float32) for _ in range(40)]
    assert not any(np.shares_memory(row, other) for other in others)
    del row
    assert recycling.empty((300, 1000), np.float32).ctypes.data == address


@pytest.mark.parametrize("rows", [0, 1, 100, 1000, 5000])
def test_zeros_are_zeros_even_in_used_memory(rows):
    recycling.empty((rows,), TABLE).view(np.uint8).fill(7)
    array = recycling.zeros((rows,), TABLE)
    assert array.shape == (rows,) and array.flags.aligned and not array.view(np.uint8).any()
