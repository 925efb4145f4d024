"""What a review says of a player's costs, and what it keeps of its work."""

import json

import pytest

import poker_engine as pe
import poker_env
from poker_env.grading import grades
from support import hand


@pytest.fixture
def history(tmp_path):
    """The big blind folds aces to a raise, and in a second hand folds with three players in."""
    writer = poker_env.HistoryWriter(path := tmp_path / "h.phhs")
    writer.write(hand([1000] * 2, "raise 25", "fold", deck=pe.make_deck([None, "AsAh"], seed=1)), ["a", "me"])
    writer.write(hand([1000] * 3, "call", "fold", "fold", deck=pe.shuffled_deck(1)), ["a", "me", "b"])
    return path


def test_costs_add_up_by_street_and_position_and_name_the_better_action(history):
    costs = poker_env.review(history, "me").costs
    (street,), (position,), (mistake,) = costs.by_street, costs.by_position, costs.mistakes
    expected = poker_env.grade(hand([1000] * 2, "raise 25", deck=pe.make_deck([None, "AsAh"], seed=2)))
    assert (
        mistake.cost == pytest.approx(expected.cost(pe.Action(pe.Kind.FOLD)), abs=1e-3) and mistake.cost > 5
    )
    assert (street.name, position.name, street.decisions) == ("preflop", "big blind", 1)
    assert street.bb_per_100 == position.bb_per_100 == pytest.approx(50 * mistake.cost)
    assert mistake.played == "me folds" and mistake.better.startswith(("raise to", "call"))
    assert costs.not_graded == {"three or more players are in the hand": 1}


def test_the_command_keeps_its_grades_and_solves_nothing_twice(poker, history, monkeypatch):
    first = poker("review", history, "--player", "me")
    assert "That cost" in first and "Not graded: 1, because three or more" in first
    monkeypatch.setattr(grades.Grader, "grade", lambda *_: 1 / 0)
    assert poker("review", history, "--player", "me") == first
    assert json.loads(poker("review", history, "--player", "me", "--no-grades", "--json"))["costs"] is None
