import json

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import Pool, population


class Learner:
    """It gives up its first four hands of a session, and then raises."""

    def start_session(self):
        self.hands = 0

    def end_hand(self, *seen):
        self.hands += 1

    def act(self, me, public, legal):
        return pe.Action(pe.Kind.FOLD) if self.hands < 4 else pe.Action(pe.Kind.RAISE, legal.min_raise_to)


def test_it_shows_an_agent_that_wins_only_once_it_has_learned():
    result = poker_env.adaptation(Learner(), ["fold", "fold"], sessions=5, max_hands=10, seed=1)
    assert (result.sessions, list(result.by_opponent)) == (6, ["fold (1)", "fold (2)"])
    assert (result.in_hands(1, 4).bb_per_100, result.in_hands(5, 10).bb_per_100) == (0, 75)
    assert result.gain((1, 4), (5, 10)) == poker_env.WinRate(
        75, 0
    ) and result.overall.bb_per_100 == pytest.approx(45)
    assert [rate.bb_per_100 >= 50 for rate in result.by_hand] == [False] * 4 + [True] * 6


def test_a_pools_members_count_by_their_weights_and_fill_the_table():
    result = poker_env.adaptation(
        "maniac", Pool(["fold", "call", "tight"], [3, 1, 0]), 4, 6, num_players=3, seed=1
    )
    rates = {name: rate.bb_per_100 for name, rate in result.by_opponent.items()}
    assert rates.keys() == {"fold", "call"} and rates["fold"] == 100
    assert result.overall.bb_per_100 == pytest.approx(0.75 * 100 + 0.25 * rates["call"])


def test_an_agent_without_a_memory_shows_no_gain_whatever_the_threads():
    opponents = population(8, seed=1, split="test")
    result = poker_env.adaptation("tight", opponents, 1600, 40, seed=1)
    assert result == poker_env.adaptation("tight", opponents, 1600, 40, seed=1, threads=1)
    gain, overall = result.gain((1, 10), (21, 40)), result.overall.bb_per_100
    assert abs(gain.bb_per_100) < 1.5 * gain.ci95
    errors = [(rate.bb_per_100 - overall) / rate.ci95 for rate in result.by_hand]
    assert np.std(errors) == pytest.approx(1 / 1.96, rel=0.3)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"opponents": []}, "at least one"),
        ({"opponents": "call"}, "opponents must be a sequence"),
        ({"sessions": 0}, "sessions"),
        ({"max_hands": 0}, "max_hands"),
        ({"episode": "game"}, "plays episode"),
        ({"sessions": 10**12}, "keeping the results"),
    ],
)
def test_bad_input_names_its_cause(more, cause):
    with pytest.raises((ValueError, TypeError, MemoryError), match=cause):
        poker_env.adaptation("call", **{"opponents": ["call"]} | more)


def test_the_command(poker, tmp_path):
    text = poker("adaptation", "tight", "--population", 3, "--sessions", 6, "--plot", tmp_path / "a.png")
    assert "In hands 51 to 100" in text and population(1, split="test")[0].name in text
    assert (tmp_path / "a.png").stat().st_size
    result = json.loads(poker("adaptation", "maniac", "fold", "--max-hands", 2, "--json"))
    assert len(result["by_hand"]) == 2 and result["by_opponent"] == {"fold": {"bb_per_100": 75, "ci95": 0}}
