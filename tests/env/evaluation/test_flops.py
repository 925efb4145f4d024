"""Exploitability in flop hold'em, whose flops are too many to walk lightly."""

import json

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents.loading import seat
from poker_env.cli import main
from poker_env.evaluation.flops import sample_flops, treats_suits_alike

TABLE = pe.TableOptions(variant="flop")
CLUBS, SPADES = (pe.parse_cards(card)[0] % 4 for card in ("2c", "2s"))
#: From whole walks, which take too long here: over 1,755 flops for `tight`, and 22,100 for `FearsASuit`.
TIGHT, FEARS_A_SUIT = 0.880451, 1.279269


class FearsASuit:
    """It calls, but folds to a bet when it sees at least `count` cards of one suit in a field."""

    stateless = True

    def __init__(self, suit, count=1, field="community_cards"):
        self.suit, self.count, self.field, self.boards = suit, count, field, set()

    def action_probabilities(self, observations, masks):
        self.boards.add(observations[0, TABLE.layout["community_cards"]].tobytes())
        afraid = observations[:, TABLE.layout[self.field]][:, self.suit :: 4].sum(axis=1) >= self.count
        return np.eye(3)[np.where(afraid & (masks[:, 0] > 0), 0, 1)]


@pytest.mark.parametrize(
    "agent",
    [
        FearsASuit(SPADES),
        FearsASuit(CLUBS, 3),
        FearsASuit(CLUBS, 2, "hole_cards"),
        poker_env.Pool(["call", FearsASuit(CLUBS)]),
    ],
)
def test_an_agent_that_minds_a_suit_is_found_out(agent):
    assert not treats_suits_alike(seat(agent, TABLE), 2000)


def test_the_bots_treat_the_suits_alike():
    assert treats_suits_alike(seat(poker_env.Pool(["tight", "random", "maniac"]), TABLE), 200)


@pytest.mark.parametrize(("agent", "flops"), [("call", 1755), (FearsASuit(SPADES), 22_100)])
@pytest.mark.slow
def test_all_flops_are_walked_unless_the_suits_are_alike(agent, flops):
    shares = []

    def stop_soon(share):
        shares.append(share)
        if len(shares) == 200:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        poker_env.exploitability(agent, variant="flop", progress=stop_soon, threads=1)
    assert 20 < 2 * flops * sum(shares) < 201  # a board is at least one step, in one of two walks
    assert 2 * flops * max(shares) < 1.01


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "truth"),
    [("tight", TIGHT), (FearsASuit(CLUBS), FEARS_A_SUIT), (FearsASuit(SPADES), FEARS_A_SUIT)],
)
def test_an_estimate_covers_the_exact_value_and_says_what_it_is(agent, truth):
    shares = []
    result = poker_env.exploitability(agent, variant="flop", flops=80, seed=1, progress=shares.append)
    assert (result.exact, result.flops, result.seed, sum(shares)) == (False, 85, 1, pytest.approx(1))
    assert abs(result.exploitability - truth) < result.ci95 < truth / 4


def test_a_sample_has_each_card_about_equally_often():
    groups = sample_flops(1000, seed=1)
    assert len(groups) == 30 and all(len(group) == 34 for group in groups) and groups == sample_flops(1000, 1)
    assert all(np.bincount(np.ravel(group)).max() == 2 for group in groups)


@pytest.mark.parametrize(
    ("variant", "flops", "cause"), [("leduc", 100, "flops is for"), ("flop", 3, "flops")]
)
def test_a_sample_that_makes_no_sense_is_refused(variant, flops, cause):
    with pytest.raises(ValueError, match=cause):
        poker_env.exploitability("call", variant=variant, flops=flops)


@pytest.mark.slow
def test_the_command_marks_an_estimate(capsys):
    command = ["match", "fold", "--exploitability", "--variant", "flop", "--flops", "20", "--seed", "1"]
    assert main(command) == 0 and "estimates from 34 flops, with seed 1" in capsys.readouterr().out
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["results"][0]["exact"] is False
