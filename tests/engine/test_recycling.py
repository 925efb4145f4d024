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


def test_a_view_that_is_kept_holds_its_own_array_and_no_other():
    reusable = recycling.Reusable([((300, 1000), np.float32), ((4,), np.int8), ((4,), bool)])
    for held in range(3):
        before = [array.ctypes.data for array in reusable.take()]
        view = memoryview(reusable.take()[held][1:])
        moved = np.not_equal(before, [array.ctypes.data for array in reusable.take()])
        assert moved.tolist() == [place == held for place in range(3)]
        view.release()
