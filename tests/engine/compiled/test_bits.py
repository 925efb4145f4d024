import numpy as np

from poker_engine.compiled.bits import member
from poker_engine.compiled.jit import DirectKernel


@DirectKernel
def _member(members, place):
    return member(members, place)


def test_member_counts_from_the_lowest_in_a_menu_of_any_width():
    for members in [
        *range(1, 1025),
        2**31,
        2**32 - 1,
        *np.random.default_rng(0).integers(1, 2**32, 200).tolist(),
    ]:
        expected = [bit for bit in range(32) if members >> bit & 1]
        assert [_member.call(members, place) for place in range(len(expected))] == expected
