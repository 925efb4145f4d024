"""Every runout of a board, with runouts that differ only by a symmetry of the suits taken once."""

from collections.abc import Iterable
from itertools import permutations, zip_longest
from math import comb
from typing import Any

import numpy as np

from poker_engine.cards.evaluator import card_set
from poker_engine.cards.ranges import ALL_HOLDINGS
from poker_engine.compiled.bits import u64
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.records import Array
from poker_engine.rules.strength import strengths, suit_ranks

#: The 1,326 starting hands: as pairs of cards, and as card sets.
HOLDING_CARDS = np.array(ALL_HOLDINGS, np.uint8)
HOLDINGS = np.array([card_set(cards) for cards in ALL_HOLDINGS], np.uint64)


def suit_symmetries(groups: Iterable[Array], weights: Iterable[Array] = ()) -> Array:
    """The permutations of the suits that map each group of card sets onto itself.

    `weights` has an array for each of the first groups. A set must then map to one of the same weight.
    """
    orders = np.array(list(permutations(range(4))))
    for group, weight in zip_longest(groups, weights):
        lanes = group.astype("<u8").view("<u2").reshape(-1, 4)
        moved = np.ascontiguousarray(lanes[:, orders]).view("<u8")[..., 0]  # the first order moves nothing
        places = np.argsort(moved, axis=0)
        moved = np.take_along_axis(moved, places, axis=0)
        same = moved == moved[:, :1]
        if weight is not None:
            same &= weight[places] == weight[places[:, :1]]
        orders = orders[same.all(axis=0)]
    return orders


@rule
def _orbit_size(cards: Any, symmetries: Array) -> int:
    """How many sets the symmetries make of `cards`, or 0 unless it is the least of them."""
    fixed = 0
    for i in range(len(symmetries)):
        moved = u64(0)
        for suit in range(4):
            moved |= u64(suit_ranks(cards, symmetries[i, suit])) << u64(16 * suit)
        if moved < cards:
            return 0
        fixed += moved == cards
    return len(symmetries) // fixed


@kernel
def _fill_runouts(deck: Array, picks: Array, symmetries: Array, runouts: Array, weights: Array) -> int:
    count = 0
    while True:
        cards = u64(0)
        for pick in picks:
            cards |= deck[pick]
        weight = _orbit_size(cards, symmetries)
        if weight:
            runouts[count], weights[count] = cards, weight
            count += 1
        # Step `picks` to the next combination.
        i = len(picks) - 1
        while i >= 0 and picks[i] == len(deck) - len(picks) + i:
            i -= 1
        if i < 0:
            return count
        picks[i] += 1
        for later in range(i + 1, len(picks)):
            picks[later] = picks[later - 1] + 1


def distinct_runouts(used: int, size: int, symmetries: Array) -> tuple[Array, Array]:
    """The sets of `size` cards outside `used`, and how many runouts each stands for."""
    deck = np.array([bit for card in range(52) if not (bit := card_set([card])) & used], np.uint64)
    total = comb(len(deck), size)
    runouts, weights = np.empty(total, np.uint64), np.empty(total, np.uint32)
    count = _fill_runouts(deck, np.arange(size), symmetries, runouts, weights)
    return runouts[:count], weights[:count]


@rule
def rank_on_boards(holdings: Array, boards: Array, out: Array) -> None:
    """`out[holding, board]` is the strength, or 0 where the two share a card."""
    for holding in range(len(holdings)):
        strengths(boards, holdings[holding], out[holding])
