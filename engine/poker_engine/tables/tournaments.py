"""A tournament's prizes and levels as users give them, and `icm`."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from poker_engine.compiled.bits import first, i64
from poker_engine.compiled.intrinsics import each, popcount
from poker_engine.compiled.jit import kernel
from poker_engine.rules.icm import icm_equities, shared_prize
from poker_engine.rules.records import MAX_CHIPS, MAX_LEVELS, MAX_SEATS, Array
from poker_engine.validation import chips, ordered, real, whole

_ROWS_A_CALL = 2**14  # Ctrl-C is seen between calls


def checked_prizes(given: Any, seats: int) -> tuple[float, ...]:
    prizes = ordered("prizes", given)
    if len(prizes) > seats:
        raise ValueError(f"there are {len(prizes):,} prizes for {seats} seats")
    prizes = [real("each of prizes", prize) for prize in prizes]
    if not all(0 <= prize <= MAX_CHIPS for prize in prizes) or (prizes and not any(prizes)):
        raise ValueError(f"prizes must be from 0 to {MAX_CHIPS:,}, and not all 0, got {prizes}")
    if any(worse > better for better, worse in itertools.pairwise(prizes)):
        raise ValueError(f"prizes go from first place down, so they must not rise, got {prizes}")
    return tuple(prizes)


def checked_levels(given: Any) -> tuple[tuple[int, int, int], ...]:
    rows, levels = ordered("levels", given), []
    whole("the number of levels", len(rows), 0, MAX_LEVELS)
    for number, level in enumerate(rows):
        name = f"levels[{number}]"
        if len(stakes := ordered(name, level)) not in (2, 3):
            raise ValueError(f"{name} must be a small blind, a big blind and any ante, got {level!r:.80}")
        small, big, ante = (*stakes, 0)[:3]
        big = chips(f"the big blind of {name}", big, 1)
        small = whole(f"the small blind of {name}", small, 0, big)
        levels.append((small, big, chips(f"the ante of {name}", ante)))
    return tuple(levels)


@kernel
def _icm_rows(stacks: Array, prizes: Array, equities: Array) -> None:
    for row in range(len(stacks)):
        seats, everyone = 0, first(stacks.shape[1])
        for seat in each(everyone):
            seats |= (stacks[row, seat] > 0) << seat
        icm_equities(stacks[row], seats, prizes, equities[row])
        for seat in each(everyone ^ seats):
            equities[row, seat] = shared_prize(prizes, i64(popcount(seats)), i64(popcount(everyone ^ seats)))


def icm(
    stacks: Sequence[float] | Sequence[Sequence[float]] | Array, prizes: Sequence[float] | Array
) -> Array:
    """What each stack is worth in a tournament, by the independent chip model of Malmuth and Harville.

    A player wins with the chance that is its share of the chips, and each later place goes likewise among
    the rest. `stacks` is `[seats]`, or `[..., seats]` for a batch, and the result has its shape. Seats
    without chips share the last places.

    >>> icm([5000, 3000, 2000], [50, 30, 20]).round(3).tolist()
    [38.393, 32.75, 28.857]
    """
    try:
        given = np.asarray(stacks)
    except ValueError:
        raise ValueError("every row of stacks must have the same number of seats") from None
    if given.dtype.kind not in "iuf" or not given.ndim:
        raise TypeError(f"stacks must be numbers, one a seat, got {stacks!r:.80}")
    seats = whole("the number of seats in stacks", given.shape[-1], 1, MAX_SEATS)
    by_place, rows = np.zeros(MAX_SEATS), given.astype(np.float64, "C").reshape(-1, seats)
    paid = checked_prizes(prizes, seats)
    by_place[: len(paid)] = paid
    if rows.size and not (rows.min() >= 0 and rows.max() < 1e300):
        raise ValueError("stacks must be finite and not negative")
    if not rows.any(axis=1).all():
        raise ValueError("some seat must have chips, in every row of stacks")
    equities = np.empty_like(rows)
    for start in range(0, len(rows), _ROWS_A_CALL):
        _icm_rows(rows[start : start + _ROWS_A_CALL], by_place, equities[start : start + _ROWS_A_CALL])
    return np.maximum(equities, 0, out=equities).reshape(given.shape)  # rounding can leave -1e-13
