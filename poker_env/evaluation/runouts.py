"""How every holding fares against a range if a heads-up hand is checked down. LBR and AIVAT both ask this."""

import functools
from collections.abc import Sequence
from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from poker_engine.compiled.bits import u64
from poker_engine.compiled.jit import kernel, rule
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.rules.strength import strengths
from poker_engine.rules.variants import VARIANTS
from poker_engine.solver.boards import all_holdings, card_sets
from poker_engine.solver.lanes import LANES, aligned_zeros, load, splat, store
from poker_engine.solver.showdowns import CARD_ROWS
from poker_engine.terms import Action, Kind

_PLACE_BITS, _PLACE = u64(16), u64(0xFFFF)  # a key is a holding's strength, and below that its place


def at_risk(state: State) -> list[float]:
    """The chips that each seat has put at stake. Dead money counts as paid half by each."""
    dead = state.dead_antes
    return [paid - own + sum(dead) / 2 for paid, own in zip(state.committed, dead, strict=True)]


def stake_if_called(state: State, action: Action) -> float:
    """What the better hand wins if this action is played, a raise is called, and there is no more betting."""
    after = state.child(action)
    return min(at_risk(after.child(Action(Kind.CALL)) if action.kind is Kind.RAISE else after))


def place_of(holdings: Array, cards: Sequence[int]) -> int:
    """Where some hole cards are among the holdings, each of which has its higher card first."""
    return int(((holdings[:, 0] == max(cards)) & (holdings[:, -1] == min(cards))).argmax())


@functools.cache
def _holdings(variant: str) -> tuple[Array, Array]:
    """Each holding as a set, and as two rows of the sums by card. A single card has a row of its own too."""
    rules = VARIANTS[variant]
    cards = all_holdings(rules.deck, rules.hole_cards)
    rows = cards if rules.hole_cards == 2 else np.hstack([cards, cards + CARD_ROWS // 2])
    return card_sets(cards), np.array(rows, np.uint8, order="C")


@kernel
def _write_keys(holdings: Array, boards: Array, ranks: Array, keys: Array) -> None:
    for board in range(len(boards)):
        strengths(holdings, boards[board], ranks)
        for place in range(len(holdings)):
            keys[board, place] = u64(ranks[place]) << _PLACE_BITS | u64(place)


@rule
def _count(place: Any, cards: Array, weights: Array, by_card: Array) -> Any:
    weight, high, low = load(weights, place, 0), cards[place, 0], cards[place, 1]
    store(by_card, high, 0, load(by_card, high, 0) + weight)
    store(by_card, low, 0, load(by_card, low, 0) + weight)
    return weight


@rule
def _beside(place: Any, cards: Array, total: Any, by_card: Array) -> Any:
    """The weight counted so far that shares no card with a holding, less the holding's own if it is in."""
    return total - load(by_card, cards[place, 0], 0) - load(by_card, cards[place, 1], 0)


@kernel
def _sum_margins(keys: Array, cards: Array, weights: Array, by_card: Array, out: Array) -> None:
    """On each board, the weaker less the stronger: that is the weaker, plus the no stronger, less all."""
    zero = splat(weights, 0)
    for board in range(len(keys)):
        row, total, start = keys[board], zero, 0
        for card in range(CARD_ROWS):
            store(by_card, card, 0, zero)
        while row[start] >> _PLACE_BITS == 0:  # the holdings that the board blocks
            start += 1
        weakest = start
        while start < len(row):
            stop, ceiling = start, row[start] | _PLACE
            while stop < len(row) and row[u64(stop)] <= ceiling:
                place = row[u64(stop)] & _PLACE
                store(out, place, 0, load(out, place, 0) + _beside(place, cards, total, by_card))
                stop += 1
            for key in row[start:stop]:
                total += _count(key & _PLACE, cards, weights, by_card)
            for key in row[start:stop]:
                place = key & _PLACE
                store(out, place, 0, load(out, place, 0) + _beside(place, cards, total, by_card))
            start = stop
        for key in row[weakest:]:
            place = key & _PLACE
            store(out, place, 0, load(out, place, 0) - _beside(place, cards, total, by_card))


@kernel
def _sum_unblocked(cards: Array, weights: Array, by_card: Array, out: Array) -> None:
    total = splat(weights, 0)
    for card in range(CARD_ROWS):
        store(by_card, card, 0, total)
    for place in range(len(cards)):
        total += _count(place, cards, weights, by_card)
    for place in range(len(cards)):
        store(out, place, 0, _beside(place, cards, total, by_card) + load(weights, place, 0))


class Runouts:
    """The ways to finish a board: all of them if there are at most `most`, or else about that many, drawn.

    Ranges are the rows of an array, with a weight for each holding. Results have the same shape.
    """

    def __init__(self, variant: str, board: Sequence[int], most: int, generator: np.random.Generator) -> None:
        rules = VARIANTS[variant]
        left, missing = [card for card in rules.deck if card not in board], rules.board_sizes[-1] - len(board)
        if comb(len(left), missing) <= most:
            to_come = np.array(list(combinations(left, missing)), np.int64)
        else:
            # Shuffles that are cut up give fair draws, in which each card also comes about equally often.
            each = len(left) // missing
            shuffles = generator.permuted(np.tile(left, (-(-most // each), 1)), axis=1)
            to_come = shuffles[:, : each * missing].reshape(-1, missing)
        shown, (sets, self._cards) = card_sets(np.array(board, np.int64)), _holdings(variant)
        #: Which holdings the board leaves.
        self.possible = sets & shown == 0
        self._keys = np.empty((len(to_come), len(sets)), np.uint64)
        _write_keys(sets, card_sets(to_come) | shown, np.empty(len(sets), np.uint32), self._keys)
        self._keys.sort()
        # How many of the runouts two holdings leave, on average. Dividing by this keeps a sample unbiased.
        self._open = len(to_come) * comb(len(left) - 2 * rules.hole_cards, missing) / comb(len(left), missing)

    def _summed(self, summing: Any, ranges: Array, *before: Array) -> Array:
        results = np.empty(ranges.shape)
        for start in range(0, len(ranges), LANES):
            some = ranges[start : start + LANES]
            weights, out = aligned_zeros((2, len(self._cards), LANES), np.float64)
            weights[:, : len(some)] = (some * self.possible).T
            summing(*before, self._cards, weights, aligned_zeros((CARD_ROWS, LANES), np.float64), out)
            results[start : start + LANES] = out.T[: len(some)]
        return results

    def unblocked(self, ranges: Array) -> Array:
        """For each holding, the weight of each range that can be dealt beside it."""
        weights: Array = np.maximum(self._summed(_sum_unblocked, ranges), 0) * self.possible
        return weights

    def margins(self, ranges: Array) -> Array:
        """For each holding, the weight of each range that it beats less that which beats it, on average."""
        return self._summed(_sum_margins, ranges, self._keys) / self._open
