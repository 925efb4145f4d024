"""Buckets: the hands that are equally strong on a board, however it runs out.

Two hands share a bucket if they have the same ranks, and the same suits wherever those can still make a
flush. That leaves from 91 to 355 of the 1,326, and loses only some of what a hand's suits block. A value
network works on buckets, which makes it several times quicker to train and to ask.
"""

import functools
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from poker_engine.cards.evaluator import card_set
from poker_engine.cards.ranges import HAND_ORDER, range_weights
from poker_engine.compiled.bits import f32, u64
from poker_engine.compiled.jit import DirectKernel, kernel
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.records import Array
from poker_engine.rules.strength import strength
from poker_engine.solver.all_ins import win_chances
from poker_engine.solver.boards import card_sets, deck_of
from poker_engine.solver.products import multiply, panels

#: A bucket's features start with a histogram of this many bins.
BINS = 32
FEATURES = BINS + 8
MOST_BUCKETS = 355
_FLUSH = 5


class _Groups(NamedTuple):
    """Sets of cards that are alike."""

    of: Array  #: the group of each set
    sets: Array  #: as bits, in the order of their groups
    starts: Array  #: where each group begins in `sets`, and where the last one ends
    sizes: Array
    cards: Array  #: `[group, card]`: the share of its sets that have that card

    @classmethod
    def by_key(cls, cards: Array, keys: Array) -> "_Groups":
        _, of, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        counts = np.bincount((52 * of[:, None] + cards).ravel(), minlength=52 * len(sizes)).reshape(-1, 52)
        sets, starts = card_sets(cards)[np.argsort(of, kind="stable")], np.append(0, sizes.cumsum())
        return cls(of, sets, starts, sizes.astype(np.float32), (counts / sizes[:, None]).astype(np.float32))

    @classmethod
    def on(cls, board: Sequence[int], cards: Array, unseen: int) -> "_Groups":
        """A card's suit counts if the board, its row of `cards` and `unseen` others can make it a flush."""
        suits, shown = cards % 4, np.bincount(np.array(board) % 4, minlength=4)
        live = shown[suits] + (suits[:, :, None] == suits[:, None]).sum(axis=2) + unseen >= _FLUSH
        return cls.by_key(
            cards, np.sort(cards // 4 * 5 + live * (suits + 1)) @ 65 ** np.arange(cards.shape[1])
        )

    def apart(self, others: "_Groups") -> Array:
        """`[group, other group]`: the chance that a set of each share no card."""
        chances: Array = 1 - self.cards @ others.cards.T
        if others is self:  # a pair of cards that meets itself was taken out twice
            chances[np.diag_indices(len(chances))] += 1 / self.sizes
        return np.where(chances > 1e-4, chances, np.float32(0))


@kernel
def _write_strengths(hands: _Groups, runouts: _Groups, board: Any, out: Array) -> None:
    """`out[runout, bucket]`, from any two of their sets that share no card."""
    for runout in range(len(out)):
        for bucket in range(out.shape[1]):
            for cards in runouts.sets[runouts.starts[runout] : runouts.starts[runout + 1]]:
                for place in range(hands.starts[bucket], hands.starts[bucket + 1]):
                    if not cards & hands.sets[place]:
                        out[runout, bucket] = strength(board | cards | hands.sets[place])
                        break
                if out[runout, bucket]:
                    break


@kernel
def _add_margins(strengths: Array, left: Array, counts: Array, out: Array) -> None:
    """Below the diagonal, how much more often a bucket beats another than it loses to it."""
    for bucket in range(len(out)):
        margins = out[bucket]
        for runout in range(len(strengths)):
            theirs, weights = strengths[runout], left[runout]
            mine, weight = theirs[bucket], weights[bucket] * counts[runout]
            for other in range(u64(bucket)):
                margins[other] += min(max(mine - theirs[other], f32(-1)), f32(1)) * weights[other] * weight


@kernel
def _write_percentiles(strengths: Array, orders: Array, weights: Array, out: Array) -> None:
    """In each row, the weight of the weaker buckets and half that of the equal ones."""
    for row in range(len(out)):
        order, below, first = orders[row], 0.0, 0
        while first < len(order):
            equal, last = 0.0, first
            while last < len(order) and strengths[row, order[last]] == strengths[row, order[first]]:
                equal += weights[row, order[last]]
                last += 1
            for bucket in order[first:last]:
                out[row, bucket] = below + equal / 2
            below, first = below + equal, last


@kernel
def _write_sums(rows: Array, members: Array, starts: Array, out: Array) -> None:
    for row in range(len(rows)):
        weights, sums = rows[row], out[row]
        for bucket in range(len(sums)):
            total = 0.0
            for member in range(u64(starts[bucket]), u64(starts[bucket + 1])):
                total += weights[u64(members[member])]
            sums[bucket] = total


@DirectKernel
@kernel
def _check_down(
    ranges: Array, matrices: Any, by_card: Array, lost: Array, shares: Array, facing: Array
) -> None:
    """The rows of the two players alternate."""
    margins, cards, holders, one_hand = matrices
    multiply(ranges, margins, lost)
    multiply(ranges, cards, by_card)
    multiply(by_card, holders, facing)
    for row in range(len(ranges)):
        weights, met, losses, won, total = ranges[row], facing[row], lost[row], shares[row ^ 1], f32(0)
        for card in range(52):
            total += by_card[row, card] / f32(2)
        for bucket in range(len(weights)):
            met[bucket] = max(total - met[bucket] + weights[bucket] * one_hand[bucket], f32(0))
            share = f32(0.5) - losses[bucket] / max(f32(2) * met[bucket], f32(1e-6) * total + f32(1e-30))
            won[bucket] = min(max(share, f32(0)), f32(1))


def _histograms(percentiles: Array, weights: Array) -> Array:
    """`[bucket, bin]` from `[runout, bucket]`. The bins are finer at the top, where more chips are won."""
    places = (BINS - 1) * (1 - np.sqrt(np.maximum(1 - percentiles, 1e-6)))
    bins, size = places.astype(np.int64), BINS * percentiles.shape[1]
    upper, bins = weights * (places - bins), (bins + np.arange(0, size, BINS)).ravel()
    counts = np.bincount(bins, (weights - upper).ravel(), size) + np.bincount(bins + 1, upper.ravel(), size)
    histograms: Array = counts.reshape(-1, BINS) / weights.sum(axis=0)[:, None]
    return histograms


class _Showdowns(NamedTuple):
    strengths: Array  #: `[runout, bucket]`
    left: Array  #: the same: the share of the bucket that the runout leaves
    counts: Array  #: how many runouts each row stands for


class Buckets:
    """The buckets of a hold'em board. Before the flop they are the 169 starting hands.

    `margins` may be given, as before the flop they take seconds to work out.
    """

    def __init__(self, board: Sequence[int], margins: Array | None = None) -> None:
        self.board = tuple(board)
        possible = np.flatnonzero(deck_of("no-limit").possible(board))
        cards = HOLE_PAIRS[possible].astype(np.int64)
        if board:
            self._hands = _Groups.on(board, cards, 5 - len(board))
        else:
            self._hands = _Groups.by_key(cards, cards // 4 @ (26, 2) + (cards[:, 0] % 4 == cards[:, 1] % 4))
        #: How many hands each bucket has.
        self.sizes = self._hands.sizes
        self._members = possible[np.argsort(self._hands.of, kind="stable")]
        #: The cards of one hand of each bucket.
        self.examples = HOLE_PAIRS[self._members[self._hands.starts[:-1]]]
        #: The bucket of each hand. One that the board blocks is in the first.
        self.of = np.zeros(len(HOLE_PAIRS), np.int64)
        self.of[possible] = self._hands.of
        if margins is not None:
            self.margins = margins

    def __len__(self) -> int:
        return len(self.sizes)

    def sums(self, by_hand: Array) -> Array:
        """From `[..., 1326]` to float32 `[..., buckets]`."""
        rows = np.ascontiguousarray(by_hand, np.float64).reshape(-1, len(HOLE_PAIRS))
        sums = np.empty((len(rows), len(self)), np.float32)
        _write_sums(rows, self._members, self._hands.starts, sums)
        return sums.reshape(*by_hand.shape[:-1], -1)

    @cached_property
    def pairs(self) -> Array:
        """`[bucket, bucket]`: the chance that a hand of each can be dealt together."""
        return self._hands.apart(self._hands)

    def _showdowns(self, to_come: int) -> _Showdowns:
        if to_come == 2:  # a turn and a river need two more cards for a flush, just as a hand does
            runouts = self._hands
        else:
            unseen = [card for card in range(52) if card not in self.board]
            runouts = _Groups.on(self.board, np.array(list(combinations(unseen, to_come)), np.int64), 2)
        strengths = np.zeros((len(runouts.sizes), len(self)), np.float32)
        _write_strengths(self._hands, runouts, np.uint64(card_set(self.board)), strengths)
        return _Showdowns(strengths, runouts.apart(self._hands), runouts.sizes)

    @cached_property
    def _rivers(self) -> _Showdowns:
        return self._showdowns(5 - len(self.board))

    @cached_property
    def margins(self) -> Array:
        """`pairs`, times how much more often the first hand wins a showdown than loses it."""
        if not self.board:
            wins = self.sums(self.sums(win_chances()).T) / np.outer(self.sizes, self.sizes)
            return np.asarray(wins.T - wins, np.float32)
        sums, (_, left, counts) = np.zeros_like(self.pairs), self._rivers
        _add_margins(*self._rivers, sums)
        margins: Array = (sums - sums.T) * self.pairs / np.maximum(left.T * counts @ left, 1e-9)
        return margins

    def _percentiles(self, showdowns: _Showdowns) -> Array:
        strengths, weights = showdowns.strengths, showdowns.left * self.sizes
        percentiles = np.empty_like(strengths)
        _write_percentiles(
            strengths, strengths.argsort(), weights / weights.sum(1, keepdims=True), percentiles
        )
        return percentiles

    @cached_property
    def features(self) -> Array:
        """float32 `[bucket, FEATURES]`. A percentile is the share of all hands that a hand beats.

        First comes the histogram of its percentile on the river, and then its mean, its deviation, the
        percentile now and that to the eighth, both ranks, and whether it is a pair and whether suited.
        """
        ranks, suits = np.divmod(self.examples, 4)
        if self.board:
            later, weights = self._percentiles(self._rivers), self._rivers.left * self._rivers.counts[:, None]
            now = self._percentiles(self._showdowns(0))[0]
            shown = np.bincount(np.array(self.board) % 4, minlength=4)
            flushes = shown[suits[:, 0]] + 2 + 5 - len(self.board) >= _FLUSH
            suited = (suits[:, 0] == suits[:, 1]) & flushes
        else:
            now, weights, suited = _preflop_percentiles(), np.ones((1, len(self))), suits[:, 0] == suits[:, 1]
            later = now[None]
        mean = np.average(later, axis=0, weights=weights)
        spread = np.sqrt(np.average((later - mean) ** 2, axis=0, weights=weights))
        others = mean, 4 * spread, now, now**8, *ranks.T / 12, ranks[:, 0] == ranks[:, 1], suited
        return np.column_stack([_histograms(later, weights), *others]).astype(np.float32)

    @cached_property
    def _matrices(self) -> tuple[Array, ...]:
        cards = self._hands.cards  # with them, `ranges @ pairs` needs no such large matrix
        return panels(self.margins), panels(cards), panels(cards.T), 1 / self.sizes

    def check_down(self, ranges: Array) -> tuple[Array, Array]:
        """For both players' ranges `[..., 2, buckets]`: each bucket's share of the pot against the other,
        and the weight of each range that can be dealt beside a hand of each bucket."""
        rows = np.ascontiguousarray(ranges, np.float32).reshape(-1, len(self))
        by_card, (lost, shares, facing) = (
            np.empty((len(rows), 52), np.float32),
            np.empty((3, *rows.shape), np.float32),
        )
        _check_down.call(rows, self._matrices, by_card, lost, shares, facing)
        return shares.reshape(ranges.shape), facing.reshape(ranges.shape)

    def equities(self, ranges: Array) -> Array:
        return self.check_down(ranges)[0]


@functools.cache
def _preflop_percentiles() -> Array:
    buckets = Buckets(())
    order = [buckets.of[range_weights(name).argmax()] for name in reversed(HAND_ORDER)]
    percentiles = np.empty(len(buckets))
    percentiles[order] = (buckets.sizes[order].cumsum() - buckets.sizes[order] / 2) / len(HOLE_PAIRS)
    return percentiles
