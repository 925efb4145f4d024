import dataclasses

import numpy as np
import pytest

import poker_env
from poker_env.evaluation.tournament import max_entropy_nash

CYCLE = np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0.0]])


def test_copies_of_an_agent_share_its_nash_weight_and_a_weak_agent_gets_none():
    assert max_entropy_nash(CYCLE[[0, 1, 2, 2]][:, [0, 1, 2, 2]]) == pytest.approx(
        [1 / 3, 1 / 3, 1 / 6, 1 / 6]
    )
    weak = np.block([[CYCLE, np.array([[-2], [1], [1.1]])], [np.array([[2, -1, -1.1, 0]])]])
    assert max_entropy_nash(weak) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0])
    assert max_entropy_nash(np.zeros((4, 4))).tolist() == [0.25] * 4


def test_of_many_equilibria_the_one_of_most_entropy_is_chosen():
    # The first two draw. The third beats the first by 3 and loses 1 to the second, so the first may have a
    # quarter at most.
    payoffs = np.array([[0, 0, -3], [0, 0, 1], [3, -1, 0.0]])
    assert max_entropy_nash(payoffs) == pytest.approx([0.25, 0.75, 0], abs=1e-6)


@pytest.mark.parametrize("size", [2, 3, 4, 7, 12, 30])
def test_no_agent_beats_the_nash_mixture(size):
    rng = np.random.default_rng(size)
    for wins in (
        rng.normal(size=(size, size)) * 10 ** rng.uniform(0, 3, size),
        rng.integers(3, size=(size, size)),
    ):
        weights = max_entropy_nash(payoffs := wins - wins.T)
        assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
        assert (payoffs @ weights).max() <= 1e-4 * np.abs(payoffs).max()


def test_a_rating_is_the_win_rate_against_the_mixture():
    result = poker_env.round_robin(["fold", "maniac", "fold"], 200, seed=0)
    assert result.nash_weights == [0, 1, 0] and result.ratings == [-75, 0, -75]
    assert result.duplicate[0] == [False, True, True]


def test_an_unfinished_round_robin_has_no_ratings_and_its_journal_carries_on(tmp_path):
    agents, done = ["tight", "maniac", "call"], []

    def stop_in_the_second_match(hands):
        done.append(hands)
        if sum(done) > 200:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stopped:
        poker_env.round_robin(agents, 200, seed=1, journal=tmp_path, progress=stop_in_the_second_match)
    assert stopped.value.partial_result.ratings == [] and len(list(tmp_path.iterdir())) == 2
    resumed = poker_env.round_robin(agents, 200, seed=1, journal=tmp_path)
    assert resumed.ratings == pytest.approx(poker_env.round_robin(agents, 200, seed=1).ratings)
    with pytest.raises(ValueError, match="needs a seed"):
        poker_env.round_robin(agents, 200, journal=tmp_path)


def test_a_plot_draws_names_as_they_were_typed(tmp_path):
    names = ["nl$1_$2.safetensors", "$1/$2 table", "_base"]
    result = dataclasses.replace(poker_env.round_robin(["call"] * 3, 2, seed=1), agents=names)
    with pytest.importorskip("matplotlib").rc_context({"svg.fonttype": "none"}):
        result.plot(tmp_path / "a.svg")
    assert all(f">{name}</text>" in (tmp_path / "a.svg").read_text() for name in names)


def test_under_a_rake_both_may_lose_and_the_mixtures_members_are_still_rated_zero():
    result = poker_env.round_robin(["call", "call"], 20, seed=1, rake=0.1)
    assert result.bb_per_100[0][1] == result.bb_per_100[1][0] == pytest.approx(-10) and result.ratings == [
        0,
        0,
    ]
