import random
import re

import numpy as np
import pytest

import poker_engine as pe
from poker_engine.cards.ranges import HAND_ORDER, range_weights


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("QQ+", "QQ KK AA"),
        ("T9s-76s", "76s, 87s, 98s, T9s"),
        ("A2s - a4S", "A2s A3s A4s"),
        ("AK-87s", "AKs KQs QJs JTs T9s 98s 87s"),
        ("A5-A3o", "A5o A4o A3o"),
        ("22 33 44", "44-"),
        ("KTo+", "KTo KJo KQo"),
        ("44-22", "22 33 44"),
        ("ka", "AKs AKo"),
        ("109s", "T9s"),
        ("A♥ 10d", "AhTd"),
        ("AhKh, AKs", "AKs"),
        ("44-", "44 33 22"),
        ("A4s-", "A4s A3s A2s"),
        ("44- AKs", "44 33 22 AKs"),
        ("44- 66", "44 55 66"),
        ("AsKs-AsTs", "AsKs AsQs AsJs AsTs"),
        ("9h8d-Jh10d", "9h8d Th9d JhTd"),
        ("AhTh+", "AhTh AhJh AhQh AhKh"),
        ("QhQs+", "QsQh KsKh AsAh"),
        ("{QQ+; AKs}", "QQ KK AA AKs"),
        ("22\u201344;\n A2s \u2014 A3s", "22 33 44 A2s A3s"),
        ("1.4%", "AA KK QQ"),
        ("0.01%", "AA"),
        ("1%-2.3%", "QQ JJ TT"),
        ("100%", "random"),
        ("QQ+, KK:0", "QQ AA"),
    ],
)
def test_range_notation(text, same):
    assert pe.parse_range(text) == pe.parse_range(same)


def test_range_sizes():
    assert [len(pe.parse_range(text)) for text in ("AA", "AKs", "AKo", "AsKs", "random")] == [
        6,
        4,
        12,
        1,
        1326,
    ]


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("AKs:0.5", {"AKs": 0.5}),
        ("AhKs: 0.5, QQ", {"AhKs": 0.5, "QQ": 1}),
        ("Ah Ks : .5", {"AhKs": 0.5}),
        ("[50]AKs,QQ[/50]", {"AKs QQ": 0.5}),
        ("AA,[12.5]AKs, QQ[/12.5],[30] JJ- [/30] KK", {"AA KK": 1, "AKs QQ": 0.125, "22-JJ": 0.3}),
        ("QQ@50", {"QQ": 0.5}),
        ("QQ@50%; KK:25%", {"QQ": 0.5, "KK": 0.25}),
        ("AA {KK, QQ:0.5}@50", {"AA": 1, "KK": 0.5, "QQ": 0.25}),
        ("TT-:0.5, 1%:1e-3", {"22-TT": 0.5, "KK+": 0.001}),
        ("QQ+:0.5, AA", {"QQ KK": 0.5, "AA": 1}),
        ("AA, QQ+:0.5", {"QQ+": 0.5}),
    ],
)
def test_weights_in_the_forms_that_people_paste(text, weights):
    expected = {hand: weight for plain, weight in weights.items() for hand in pe.parse_range(plain)}
    assert range_weights(text).tolist() == [expected.get(tuple(hand), 0) for hand in pe.HOLE_PAIRS.tolist()]


def test_a_range_may_be_two_cards_or_an_array():
    for cards in ([45, 50], (50, 45), {45, 50}, np.array([45, 50], np.uint8), iter([45, 50])):
        assert np.array_equal(range_weights(cards), range_weights("AhKd"))
    weights = range_weights("15%:0.5")
    for given in (weights, weights.tolist(), weights.astype(np.float32)):
        assert np.array_equal(range_weights(given), weights) and range_weights(given) is not given
    assert np.array_equal(range_weights(weights > 0), range_weights(weights * 1e300))


@pytest.mark.parametrize("percent", [5, 15, 33.3, 80])
def test_a_percentage_is_that_share_of_all_hands(percent):
    assert abs(len(pe.parse_range(f"{percent}%")) - 13.26 * percent) <= 6


@pytest.mark.slow
def test_percentages_follow_equity_against_a_random_hand():
    assert len(HAND_ORDER) == 169 and len(pe.parse_range(" ".join(HAND_ORDER))) == 1326
    shares = [pe.equity([hand, "random"], samples=300_000, seed=1).equity[0] for hand in HAND_ORDER]
    assert np.all(shares - np.minimum.accumulate(shares) < 0.004)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("AKs:50", "from 0 to 1"),
        ("AKs@101", "not a weight"),
        ("AKs:-1", "not a weight"),
        ("AKs:nan", "not a weight"),
        ("AKs:", "not a weight"),
        (":0.5", "must follow a hand"),
        ("AKs:0.5:0.5", "must follow a hand"),
        ("[50]AKs", "never closed"),
        ("[50]AKs[/60]", "out of place"),
        ("AKs[/50]", "out of place"),
        ("{AKs", "never closed"),
        ("AKs}", "in pairs"),
        ("AA:0", "empty"),
        ("{}", "empty"),
        ("101%", "0% to 100%"),
        ("20%-10%", "upwards"),
        ("AsKs-AhTh", "span"),
        ("AhAh", "duplicate card"),
        ("Ah Kd Qs", "neither two cards"),
        (np.zeros(1326), "empty"),
        (np.ones(169), "1,326 weights, got 169"),
        (np.ones((2, 1326)), "shape"),
        (np.full(1326, np.nan), "weight 0 of a range is nan"),
        (-np.arange(1326), "weight 1 of a range is -1"),
        ([10**400] * 1326, "too large"),
        (["1"] * 1326, "numbers"),
        ([7, 7], "duplicate card"),
        (None, "must be a sequence"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_a_bad_range_names_its_cause(given, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        range_weights(given)


CAUSES = (
    "neither|not a weight|must follow|out of place|never closed|in pairs|empty|span|upwards|duplicate card"
)


def test_any_text_is_a_range_or_gets_a_clear_error():
    rng, ranges = random.Random(1), 0
    pieces = [*"AKT92shdo+-:@%[]{}/,; .0e\n\0\u2013\u2665\u0663\u0130\ud800", "10", "1e999", "random"]
    sound = ["QQ+, AKs:0.5", "[50]A5s-A2s, TT-[/50]", "{AhTh+; 15%}@25", "AsKs-AsTs", "Ah Kd: 0.1", "5%-9%"]
    for _ in range(6000):
        letters = list(" ".join(rng.sample(sound, rng.randint(0, 2))))
        for _ in range(rng.randint(1, 3)):
            place = rng.randint(0, len(letters))
            letters[place : place + rng.randint(0, 2)] = rng.choices(pieces, k=rng.randint(0, 2))
        try:
            weights = range_weights("".join(letters))
        except ValueError as error:
            assert re.search(CAUSES, str(error)), "".join(letters)
        else:
            assert weights.shape == (1326,) and weights.min() >= 0 and 0 < weights.max() <= 1
            ranges += 1
    assert ranges > 300


@pytest.mark.parametrize("piece", ["A", "1", "1.", " ", "[", "{", ":", "-", "A- ", "1%", "[1", "2- 2", "AA:"])
def test_a_long_text_gets_a_short_error(piece):
    with pytest.raises(ValueError, match=CAUSES) as refusal:
        range_weights(piece * 30_000 + "?")
    assert len(str(refusal.value)) < 200


def test_x_is_any_lower_card_as_in_push_fold_charts():
    assert len(pe.parse_range("55+ Kx+ Q9s+ QJo")) == 452
    assert pe.parse_range("Kx+") == pe.parse_range("A2+, K2+") == pe.parse_range("AX Kx")
    assert pe.parse_range("Qxs+, 10xo") == pe.parse_range("A2s+, K2s+, Q2s+, T2o+")
    assert pe.parse_range("xx") == pe.parse_range("random") and len(pe.parse_range("xxs")) == 312


def test_text_of_1326_numbers_is_in_piosolvers_order():
    numbers = ["0", "0.25", "0", "0.5", *["0"] * 1321, "1"]
    for text in (" ".join(numbers), ",".join(numbers)):
        assert range_weights(text).tolist() == range_weights("2h2c:0.25, 2s2c:0.5, AsAh").tolist()
    with pytest.raises(ValueError, match="1,326 of them, got 1,325"):
        range_weights(" ".join(numbers[1:]))
