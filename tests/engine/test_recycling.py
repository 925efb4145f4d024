import numpy as np

from poker_engine import recycling


def test_memory_is_used_again_only_when_no_view_of_it_is_left():
    array = recycling.empty((300, 1000), np.float32)
    address, row = array.ctypes.data, array[0].view(np.uint8)
    del array
    others = [recycling.empty((300, 1000), np.float32) for _ in range(40)]
    assert not any(np.shares_memory(row, other) for other in others)
    del row
    assert recycling.empty((300, 1000), np.float32).ctypes.data == address
