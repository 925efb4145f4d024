from itertools import chain, combinations, product

import numpy as np
import pytest

import poker_engine as pe
from poker_engine.cards.evaluator import classify_five

FIVE = [1_302_540, 1_098_240, 123_552, 54_912, 10_200, 5_108, 3_744, 624, 40]
SEVEN = [23_294_460, 58_627_800, 31_433_400, 6_461_620, 6_180_020, 4_047_644, 3_473_184, 224_848, 41_584]


@pytest.fixture(scope="module")
def all_fives():
    return np.fromiter(chain.from_iterable(combinations(range(52), 5)), np.uint8).reshape(-1, 5)


def random_hands(count, size):
    return np.random.default_rng(size).permuted(np.tile(np.arange(52, dtype=np.uint8), (count, 1)), axis=1)[
        :, :size
    ]


@pytest.mark.parametrize("evaluate", [pe.evaluate, pe.evaluate_reference])
def test_check_values(evaluate):
    assert evaluate(pe.parse_cards("AhKd7c8c9h")) == 0x0CB765
    assert evaluate(pe.parse_cards("Ah2d3c4c5h")) == 0x430000


@pytest.mark.slow
def test_evaluators_agree_on_every_five_card_hand(all_fives):
    reference = np.fromiter(map(classify_five, combinations(range(52), 5)), np.uint32)
    assert np.array_equal(pe.evaluate_batch(all_fives), reference)


@pytest.mark.slow
def test_seven_cards_are_as_strong_as_their_best_five():
    hands = random_hands(200_000, 7)
    fives = [pe.evaluate_batch(hands[:, five].copy()) for five in map(list, combinations(range(7), 5))]
    assert np.array_equal(pe.evaluate_batch(hands), np.max(fives, axis=0))


@pytest.mark.parametrize("size", [5, 6, 7])
def test_single_batch_and_reference_agree(size):
    hands = random_hands(2001, size)
    assert (
        pe.evaluate_batch(hands).tolist()
        == list(map(pe.evaluate, hands))
        == list(map(pe.evaluate_reference, hands))
    )


def test_published_five_card_counts(all_fives):
    strengths = pe.evaluate_batch(all_fives)
    assert np.bincount(strengths >> 20).tolist() == FIVE
    assert len(np.unique(strengths)) == 7462


@pytest.mark.slow
def test_published_seven_card_counts(all_fives):
    counts, seen = np.zeros(9, np.int64), np.zeros(9 << 20, bool)
    for second in range(1, 47):
        rest = all_fives[np.searchsorted(all_fives[:, 0], second, "right") :]
        hands = np.column_stack([np.full((len(rest), 2), second, np.uint8), rest])
        for hands[:, 0] in range(second):
            strengths = pe.evaluate_batch(hands)
            counts += np.bincount(strengths >> 20, minlength=9)
            seen[strengths] = True
    assert (counts.tolist(), seen.sum()) == (SEVEN, 4824)


def test_best_five_and_its_name():
    assert pe.cards_str(pe.best_five("Ah2d3c4c5hKdKs")) == "5h 4c 3c 2d Ah"
    assert pe.cards_str(pe.best_five("2h2d9c9sAhAd3c")) == "Ah Ad 9s 9c 3c"
    assert pe.category_name(pe.evaluate("2h2d2c9s9h")) == "full house"
    assert pe.describe_strength(pe.evaluate("AhKhQhJhTh")) == "a royal flush"


@pytest.mark.parametrize(
    ("cards", "error", "cause"),
    [
        (np.array([[0, 1, 2, 3, 4], [0, 1, 2, 3, 3]], np.uint8), ValueError, "duplicate card 2s in row 1"),
        (np.array([[0, 1, 2, 3, 52]], np.uint8), ValueError, "row 0 must be from 0 to 51"),
        (np.array([[0, 1, 2, 3, 200]], np.uint8), ValueError, "row 0 must be from 0 to 51"),
        (np.zeros((2, 4), np.uint8), ValueError, "shape"),
        (np.zeros(7, np.uint8), ValueError, "shape"),
        (np.zeros((2, 7)), TypeError, "uint8"),
    ],
)
def test_a_bad_batch_is_refused(cards, error, cause):
    with pytest.raises(error, match=cause):
        pe.evaluate_batch(cards)


@pytest.mark.parametrize("evaluate", [pe.evaluate, pe.evaluate_reference])
@pytest.mark.parametrize("cards", [range(4), range(8), [0, 0, 1, 2, 3], [-1, 0, 1, 2, 3]])
def test_a_bad_hand_is_refused(evaluate, cards):
    with pytest.raises(ValueError, match="card"):
        evaluate(cards)


@pytest.mark.parametrize("width", [5, 6, 7])
def test_a_bad_byte_is_found_in_any_row_and_column(width):
    good = np.tile(np.arange(45, 45 + width, dtype=np.uint8), (1030, 1))
    assert len(pe.evaluate_batch(good[:0])) == 0 and len(set(pe.evaluate_batch(good))) == 1
    for row, column in product((0, 511, 512, 1028, 1029), range(width)):
        for byte in (good[0, column - 1], 52, 63, 64, 127, 128, 180, 255):
            bad = good.copy()
            bad[row, column] = byte
            with pytest.raises(ValueError, match=f"row {row}"):
                pe.evaluate_batch(bad)
