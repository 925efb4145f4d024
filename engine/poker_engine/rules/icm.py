"""The independent chip model (ICM): what a stack is worth in prizes, if places go in proportion to chips.

In Malmuth and Harville's model, a player is the last of any group to bust with a chance that is its share of
the group's chips. A prize depends only on how many others were outlasted. So by inclusion and exclusion, an
equity is a weighted sum of those shares, with no sum over finishing orders and no table of subsets.
"""

from typing import Any

from poker_engine.compiled.bits import first, i64
from poker_engine.compiled.intrinsics import each, popcount, scratch_values
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.records import MAX_SEATS

values_by_seat = scratch_values("f8", MAX_SEATS)


@rule
def shared_prize(prizes: Any, ahead: int, equals: int) -> float:
    """What each of some players takes, who finish level with `ahead` others above them."""
    total = 0.0
    for place in each(first(equals) << ahead):
        total += prizes[place]
    return total / equals


@routine
def icm_equities(stacks: Any, seats: int, prizes: Any, equities: Any) -> None:
    """Fill `equities` for `seats`, who all have chips. `prizes` has a value for each of their places."""
    # The weight of a group with k others is the k-th difference of the prizes, from last place up.
    count, weights = i64(popcount(seats)), values_by_seat()
    for outlasted in each(first(count)):
        weights[outlasted] = prizes[count - 1 - outlasted]
    for done in each(first(count) & ~1):
        for i in each(first(count - done)):
            weights[count - 1 - i] -= weights[count - 2 - i]

    for seat in each(seats):
        equities[seat] = 0.0
    group = seats
    while group:
        weight = weights[popcount(group) - 1]
        if weight:  # with few prizes, only the largest groups count
            chips = 0.0
            for seat in each(group):
                chips += stacks[seat]
            for seat in each(group):
                equities[seat] += stacks[seat] * (weight / chips)
        group = group - 1 & seats
