import numpy as np
import pytest

import poker_engine as pe
from poker_engine.solver.buckets import BINS, MOST_BUCKETS, Buckets
from poker_engine.solver.showdowns import Runouts

BOARDS = {"Td9d6h": MOST_BUCKETS, "Td9c6h": 289, "Ad9d6d": 266, "Kh8h3c5c": 201, "Ks9d5c2h": 91}


@pytest.mark.parametrize(("text", "count"), BOARDS.items())
def test_buckets_have_nearly_the_equities_of_their_hands(text, count):
    buckets, runouts = Buckets(board := pe.parse_cards(text)), Runouts("no-limit", pe.parse_cards(text))
    ranges = np.array([pe.range_weights("30%"), pe.range_weights("QQ+, AK, T9s")]) * runouts.possible
    exact = 0.5 + runouts.margins(ranges[::-1]) / np.maximum(2 * runouts.unblocked(ranges[::-1]), 1e-9)
    errors = np.abs(buckets.equities(buckets.sums(ranges))[:, buckets.of] - exact)[:, runouts.possible]
    assert len(buckets) == count and buckets.sizes.sum() == (52 - len(board)) * (51 - len(board)) / 2
    assert errors.mean() < 0.002 and errors.max() < 0.02


def test_a_draw_has_a_wider_histogram_than_a_made_hand():
    buckets = Buckets(pe.parse_cards("Kh9h5c2d"))
    draw, pair = (
        buckets.features[buckets.of[pe.range_weights(cards).argmax()]] for cards in ("7h6h", "9sTs")
    )
    assert buckets.features[:, :BINS].sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert draw[BINS + 1] > 2 * pair[BINS + 1] and draw[BINS + 2] < 0.1 < pair[BINS + 2]
