"""The 1,326 pairs of hole cards, in the order that every range uses, and drawing one from a range."""

from itertools import combinations
from typing import Any

import numpy as np

from poker_engine.compiled.generator import draw_wide
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.records import Array
from poker_engine.rules.strength import card_bit

#: uint8 `[1326, 2]`, with the higher card first.
HOLE_PAIRS = np.array([(high, low) for low, high in combinations(range(52), 2)], np.uint8)
HOLE_PAIRS.flags.writeable = False
_PAIRS = HOLE_PAIRS.copy()  # what kernels trust is kept out of users' reach

#: The rows of a spot's ranges. The last is the first player's range, given that the two must not clash.
FIRST_TO_ACT, ON_THE_BUTTON, DEALT_FIRST = range(3)
_TRIES = 8


def running_sums(weights: Array) -> Array:
    """A range as `draw_holding` takes it. The weights become whole numbers, and none falls to 0."""
    return np.append(0, np.ceil(weights / weights.max() * 2**30).astype(np.int64).cumsum())


@rule
def _is_free(holding: int, used: Any) -> bool:
    return not (card_bit(_PAIRS[holding, 0]) | card_bit(_PAIRS[holding, 1])) & used


@rule
def free_weight(ranges: Array, row: int, used: Any) -> int:
    """The weight of a range's holdings that have no card in `used`."""
    total = 0
    for holding in range(len(_PAIRS)):
        total += (ranges[row, holding + 1] - ranges[row, holding]) * _is_free(holding, used)
    return total


@routine
def draw_holding(state: Any, ranges: Array, row: int, used: Any) -> tuple[Any, int, int]:
    """Two cards from a range, given that neither is in `used`. The range must allow that."""
    for _ in range(_TRIES):
        state, target = draw_wide(state, ranges[row, len(_PAIRS)])
        holding, end = 0, len(_PAIRS)
        while end - holding > 1:
            middle = (holding + end) >> 1
            holding, end = (middle, end) if ranges[row, middle] <= target else (holding, middle)
        if _is_free(holding, used):
            return state, _PAIRS[holding, 0], _PAIRS[holding, 1]

    # Most of the range is blocked, so count through what is left.
    state, target = draw_wide(state, max(free_weight(ranges, row, used), 1))
    for holding in range(len(_PAIRS)):
        target -= (ranges[row, holding + 1] - ranges[row, holding]) * _is_free(holding, used)
        if target < 0:
            break
    return state, _PAIRS[holding, 0], _PAIRS[holding, 1]
