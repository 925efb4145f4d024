import os
import sys
from itertools import combinations, product

import numpy as np
import pytest

import poker_engine as pe
from poker_engine.cards import odds
from poker_engine.cards.ranges import range_weights


def test_published_counts_for_aces_against_kings():
    result = pe.equity(["AdAc", "KhKs"])
    assert (result.wins, result.ties, result.trials) == ([1_388_072, 317_694], [6538, 6538], 1_712_304)
    assert round(100 * pe.equity(["AA", "KK"]).equity[0], 3) == 81.946


@pytest.mark.slow
@pytest.mark.parametrize(("hand", "share"), [("32o", 32.303), ("T7o", 47.908), ("AA", 85.204)])
def test_published_equity_against_a_random_hand(hand, share):
    result = pe.equity([hand, "random"])
    assert result.exact and round(100 * result.equity[0], 3) == share


SPOTS = [
    (["AA, AKs", "KK+", "AK"], "2c7d9hJs", "3s"),
    (["QQ+", "AhKh", "QQ, 76s"], "2h7h9c", "AsTd"),
    (["AKo", "AQs"], "2c2d2h", ""),
    (["AhKd", "random"], "QsJsTc2d3d", ""),
    (["AA:0.3, AKs, AhQh:0.9", "[20]KK+[/20], 76s, AsKs:0.7"], "2h7h9c", ""),
    (["AKs:0.5, 99", "A9s-:0.1, KK", "QQ+, AK@30"], "2h7h9h9c", "3s"),
    (["AK, AsKs:0.25", "AQ, AhQh:0.5", "KQs"], "AcKd2s3s4s", ""),
]


def plain_equity(hands, board, dead):
    """Each player's share of each showdown, and the showdowns' weights."""
    board, dead = pe.parse_cards(board), pe.parse_cards(dead)
    ranges = [[(pe.HOLE_PAIRS[i], w[i]) for i in np.flatnonzero(w)] for w in map(range_weights, hands)]
    shares, weights = [], []
    for deal in product(*ranges):
        used = [*board, *dead, *(card for hole, _ in deal for card in hole)]
        if len(set(used)) == len(used):
            runouts = list(combinations(set(range(52)) - set(used), 5 - len(board)))
            rest = np.array([(*board, *cards) for cards in runouts], np.uint8)
            sevens = [np.hstack([np.tile(hole, (len(rest), 1)), rest]) for hole, _ in deal]
            strengths = np.array(list(map(pe.evaluate_batch, sevens)))
            best = strengths == strengths.max(axis=0)
            shares.append(best / best.sum(axis=0))
            weights += [np.prod([weight for _, weight in deal])] * len(runouts)
    return np.hstack(shares), np.array(weights)


def both_ways(monkeypatch, *spot):
    """The exact result by sweeping the widest range, and by dealing it."""
    for work in (1, 10**18):
        monkeypatch.setattr(odds, "sweep_work", lambda *_, work=work: work)
        yield pe.equity(*spot, exact=True)


@pytest.mark.parametrize("spot", SPOTS)
def test_exact_equity_equals_plain_enumeration(spot, monkeypatch):
    shares, weights = plain_equity(*spot)
    for result in both_ways(monkeypatch, *spot):
        assert result.exact and result.trials == pytest.approx(weights.sum(), rel=1e-12)
        assert result.equity == pytest.approx(shares @ weights / weights.sum(), rel=1e-12)
        assert result.wins == pytest.approx((shares == 1) @ weights, rel=1e-12)
        assert result.ties == pytest.approx((shares % 1 > 0) @ weights, rel=1e-12)
        assert isinstance(result.trials, int) == (weights.min() == 1)


@pytest.mark.slow
def test_sweeping_and_dealing_agree_on_random_ranges(monkeypatch):
    rng = np.random.default_rng(1)
    for _ in range(40):
        players, cards = rng.integers(2, 5), rng.permutation(52)
        if rng.random() < 0.5:  # low cards only: paired boards, flushes and split pots
            cards = rng.permutation(16)
        hands = [(rng.random(1326) < share) * rng.random(1326) for share in [0.6, 0.02, 0.01, 0.01][:players]]
        hands = [hands[i] for i in rng.permutation(players)]
        swept, dealt = both_ways(monkeypatch, hands, cards[: rng.integers(4 + (players > 3), 6)], cards[5:7])
        for field in ("equity", "wins", "ties", "trials"):
            assert getattr(swept, field) == pytest.approx(getattr(dealt, field), rel=1e-9)


def test_a_weight_scales_a_hands_chance_of_being_dealt():
    assert round(pe.equity(["AA", "22, QQ:0.01"]).equity[0], 4) == 0.8221
    assert pe.equity(["AA:0.5", "KK@10"], "2c3c4c") == pe.equity(["AA", "KK"], "2c3c4c")


def test_a_tiny_weight_counts_once_the_heavy_hands_are_blocked():
    nearly_aces = range_weights("random:1e-200, 55:1e-201, AsAh")
    result = pe.equity(["AsKs", nearly_aces], "2c3c9d")
    assert result.equity == pytest.approx(pe.equity(["AsKs", "random, 55:0.1"], "2c3c9d").equity)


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


def test_a_seed_gives_the_samples_that_it_always_gave():
    wide = pe.equity(
        ["random", "QQ+,AK", "22+,A2+", "random", "AhKh"], "2c7d9h", "3s", samples=700_001, seed=2**63 + 5
    )
    assert wide.wins == [126066, 203315, 124492, 126041, 68741]
    assert pe.equity(["TT+,AK"] * 6, samples=3000).wins == [420, 430, 450, 460, 459, 408]  # most deals clash


class Stop(Exception):
    pass


@pytest.mark.parametrize(
    ("hands", "more"),
    [
        (["random", "random"], {"samples": 10**10}),
        (["TT+, AK"] * 10, {"samples": 10**4}),  # a million clashes a deal
        (["random", "random"], {"exact": True}),
        (["QQ+, AK", "QQ+, AK", "JJ+", "AQs+, TT"], {"exact": True}),
        (["AA", "KK", "QQ", "JJ", "TT", "99"], {"exact": True}),
    ],
)
def test_long_work_returns_to_python_in_small_steps(hands, more):
    shares = []

    def progress(share):
        shares.append(share)
        if len(shares) == 2:
            raise Stop

    with pytest.raises(Stop):
        pe.equity(hands, **more, progress=progress)
    assert max(shares) < 0.05


@pytest.mark.parametrize(("hands", "more"), [(["AA", "KK"], {}), (["AA", "random"], {"samples": 600_000})])
def test_progress_adds_up_to_the_whole(hands, more):
    shares = []
    pe.equity(hands, **more, progress=shares.append)
    assert sum(shares) == pytest.approx(1)


@pytest.mark.slow
def test_the_command_shows_progress_and_stops_on_ctrl_c():
    pexpect = pytest.importorskip("pexpect")
    pe.equity(["random", "random"], samples=1)  # fills the cache
    arguments = ["-m", "poker_env", "equity", "random", "random", "--samples", "2e9"]
    child = pexpect.spawn(sys.executable, arguments, env={**os.environ, "TERM": "xterm"}, timeout=120)
    try:
        child.expect(r"equity.* 1%")
        child.sendintr()
        child.expect("interrupted", timeout=10)
        child.expect(pexpect.EOF)
    finally:
        child.close(force=True)
    assert child.exitstatus == 130


def test_the_command_takes_weighted_ranges(poker):
    output = poker("equity", "AA", "22, QQ:0.01")
    assert "82.21%" in output and "by its weight" in output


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
        (["AsAh, AsAd", "AsKs, AsQs", "random"], {"board": "2c3c4c"}, "same cards"),
        ([range_weights("AA"), "KK"], {"dead": "AhAsAd"}, "every hand of a range"),
        ([[1, 2, 3], "KK"], {}, "two cards"),
    ],
)
def test_bad_input_names_its_cause(hands, more, cause):
    with pytest.raises(ValueError, match=cause):
        pe.equity(hands, **more)
