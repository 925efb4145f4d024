from itertools import combinations, product

import numpy as np
import pytest

import poker_engine as pe


def test_published_counts_for_aces_against_kings():
    result = pe.equity(["AdAc", "KhKs"])
    assert (result.wins, result.ties, result.trials) == ([1_388_072, 317_694], [6538, 6538], 1_712_304)
    assert round(100 * pe.equity(["AA", "KK"]).equity[0], 3) == 81.946


@pytest.mark.slow
@pytest.mark.parametrize(("hand", "share"), [("32o", 32.303), ("T7o", 47.908)])
def test_published_equity_against_a_random_hand(hand, share):
    result = pe.equity([hand, "random"])
    assert result.exact and round(100 * result.equity[0], 3) == share


SPOTS = [
    (["AA, AKs", "KK+", "AK"], "2c7d9hJs", "3s"),
    (["QQ+", "AhKh", "QQ, 76s"], "2h7h9c", "AsTd"),
    (["AKo", "AQs"], "2c2d2h", ""),
    (["AhKd", "random"], "QsJsTc2d3d", ""),
]


def plain_equity(hands, board, dead):
    board, dead = pe.parse_cards(board), pe.parse_cards(dead)
    shares = []
    for deal in product(*map(pe.parse_range, hands)):
        used = [*board, *dead, *(card for hole in deal for card in hole)]
        if len(set(used)) == len(used):
            runouts = list(combinations(set(range(52)) - set(used), 5 - len(board)))
            sevens = [np.array([(*hole, *board, *rest) for rest in runouts], np.uint8) for hole in deal]
            strengths = np.array(list(map(pe.evaluate_batch, sevens)))
            best = strengths == strengths.max(axis=0)
            shares.append(best / best.sum(axis=0))
    return np.hstack(shares)


@pytest.mark.parametrize("spot", SPOTS)
def test_exact_equity_equals_plain_enumeration(spot):
    shares, result = plain_equity(*spot), pe.equity(*spot)
    assert result.exact and result.trials == shares.shape[1]
    assert result.equity == pytest.approx(shares.mean(axis=1))
    assert result.wins == (shares == 1).sum(axis=1).tolist()


@pytest.mark.parametrize(
    "spot", [*SPOTS, (["AdAc", "KhKs", "AA"], "", ""), (["AhKh", "random"], "", range(34))]
)
def test_monte_carlo_is_unbiased_where_ranges_clash(spot):
    sampled = pe.equity(*spot, samples=400_000, seed=3)
    assert not sampled.exact and sampled == pe.equity(*spot, samples=400_000, seed=3)
    assert np.all(np.abs(np.subtract(sampled.equity, pe.equity(*spot).equity)) <= 2 * np.array(sampled.ci95))


def test_ten_random_hands_fall_back_to_sampling():
    result = pe.equity(["random"] * 10)
    assert not result.exact and result.equity == pytest.approx([0.1] * 10, abs=0.002)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("QQ+", "QQ KK AA"),
        ("T9s-76s", "76s, 87s, 98s, T9s"),
        ("A2s - a4S", "A2s A3s A4s"),
        ("KTo+", "KTo KJo KQo"),
        ("44-22", "22 33 44"),
        ("ka", "AKs AKo"),
        ("109s", "T9s"),
        ("A♥ 10d", "AhTd"),
        ("AhKh, AKs", "AKs"),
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
    ("hands", "more", "cause"),
    [
        (["AA"], {}, "number of hands"),
        (["random"] * 11, {}, "number of hands"),
        (["AhAd", "AhKd"], {}, "duplicate card Ah"),
        (["AA", "AA", "AA"], {}, "same cards"),
        (["AA", "AA", "AA"], {"samples": 10}, "same cards"),
        (["AhAd", "AsKs", "AA"], {"samples": 10}, "same cards"),
        (["AhAd", "KK"], {"board": "Ah2c3c"}, "on the board or dead"),
        (["AA", "KK"], {"board": "2c3c"}, "0, 3, 4 or 5"),
        (["AA", "KK"], {"dead": range(44)}, "too few"),
        (["AAs", "KK"], {}, "neither suited"),
        (["AKs-76o", "KK"], {}, "span"),
        (["AKx", "KK"], {}, "neither two cards nor a range"),
        (["", "KK"], {}, "empty"),
        (["random"] * 4, {"exact": True}, "too wide"),
        (["AA", "KK"], {"samples": 0}, "samples"),
    ],
)
def test_bad_input_names_its_cause(hands, more, cause):
    with pytest.raises(ValueError, match=cause):
        pe.equity(hands, **more)
