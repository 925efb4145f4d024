"""A match of whole games."""

import json

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from support import Caller

TABLE = {"stack": 200, "prizes": (65, 35), "levels": [(10, 20), (25, 50, 5)], "level_hands": 3, "seed": 1}
AGENTS = ["tight", "maniac", "call"]


def test_a_sure_winner_doubles_its_buy_in():
    result = poker_env.match(["maniac", "fold"], games=9, prizes=(10,), stack=100, seed=1)
    assert (result.games, result.deals, result.places) == (10, 5, [[1, 0], [0, 1]])
    assert (result.prizes, result.roi, result.roi_ci95) == ([10, 0], [1, -1], [0, 0])


@pytest.mark.parametrize("more", [{}, {"shuffle_seats": True}, {"duplicate": False}])
def test_prizes_and_hands_are_those_of_the_history(more, tmp_path):
    result = poker_env.match(AGENTS, games=60, history=tmp_path / "h.phhs", all_in_ev=False, **TABLE, **more)
    hands, winners, chips = list(poker_env.read_hands(tmp_path / "h.phhs")), [], dict.fromkeys(AGENTS, 0)
    for hand in hands:
        for name, stack, net in zip(hand.players, hand.state.starting_stacks, hand.net, strict=True):
            chips[name] += net
            winners += [name] * (stack + net == 600)
    assert (result.games, result.hands) == (len(winners), len(hands))
    assert [places[0] for places in result.places] == pytest.approx([winners.count(x) / 60 for x in AGENTS])
    assert result.bb_per_100 == pytest.approx([100 * chips[name] / 20 / len(hands) for name in AGENTS])
    assert result.prizes == pytest.approx(np.dot(result.places, [65, 35, 0]))
    assert np.sum(result.places, axis=0) == pytest.approx(1) and sum(result.roi) == pytest.approx(0)


def test_the_interval_is_over_deals_whose_rotations_have_the_same_cards():
    result = poker_env.match(AGENTS, games=3000, keep_deals=True, **TABLE)
    errors = result.deal_results.std(axis=0, ddof=1) / 1000**0.5
    assert result.roi_ci95 == pytest.approx(1.962 * errors / (100 / 3), rel=1e-3)
    assert poker_env.match(["tight"] * 3, games=30, **TABLE).roi_ci95 == pytest.approx([0] * 3, abs=1e-9)
    assert result == poker_env.match(AGENTS, games=3000, threads=1, **TABLE)


def test_in_fixed_seats_the_buy_in_is_what_the_stack_is_worth():
    settings = TABLE | {"stack": (100, 200, 300), "duplicate": False}
    result = poker_env.match(AGENTS, games=10, **settings)
    assert np.add(result.roi, 1) * pe.icm([100, 200, 300], [65, 35]) == pytest.approx(result.prizes)


def test_a_journal_carries_games_on_and_is_not_that_of_a_match_of_hands(tmp_path):
    class Stays(Caller):
        def __fingerprint__(self):
            return {}

    def play(**more):
        return poker_env.match([Stays(), "tight", "maniac"], episode="game", **TABLE, **more)

    play(games=6, journal=tmp_path / "j")
    assert play(games=12, journal=tmp_path / "j") == play(games=12)
    with pytest.raises(ValueError, match="whole_games"):
        play(hands=10_000, journal=tmp_path / "j")


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"hands": 5}, "not both"),
        ({"games": 0}, "games must be"),
        ({"episode": "session"}, 'needs episode="game"'),
        ({"rebuy": True}, "never ends"),
        ({}, "not over after 100,000 hands"),
    ],
)
def test_bad_input_names_its_cause(more, cause):
    with pytest.raises(ValueError, match=cause):
        poker_env.match(["fold", "fold"], **{"games": 2} | more)


def test_the_command(poker):
    assert (
        "ROI" in (text := poker("match", "tight", "call", "--tournament", "spin")) and "2,400 games" in text
    )
    result = json.loads(poker("match", "maniac", "fold", "--games", 4, "--json"))
    assert (result["games"], result["prizes"], result["places"]) == (4, [], [[1, 0], [0, 1]])
    assert "--games does not apply" in poker("match", "call", "--lbr", "--games", 4, status=2)
