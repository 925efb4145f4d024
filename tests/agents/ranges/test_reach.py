"""`ranges`: what each seat holds after a line."""

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_env import ranges
from support import CHECK, hand

BOARD = "Ks9d5c"


def after(*actions, seed=0):
    return hand([1000, 1000], *actions, deck=pe.make_deck([None, None], BOARD, 0, seed))


def test_a_range_is_the_product_of_a_seats_own_chances_without_the_boards_cards():
    line = ["raise 30", "call", "check"]
    states = [after(*line[:count]) for count in range(4)]
    chances = [
        poker_env.strategy("trained", state)[:, pe.Hands.of([state]).nearest([acted.action])[0]]
        for state, acted in zip(states, states[-1].history, strict=False)
    ]
    wanted = np.array([chances[0], chances[1] * chances[2]]) * ~np.isin(pe.HOLE_PAIRS, states[-1].board).any(
        axis=1
    )
    assert ranges("trained", states[-1]) == pytest.approx(wanted / wanted.sum(axis=1, keepdims=True))


def test_no_hidden_card_changes_a_range():
    one, other = (after("raise 30", "call", seed=seed) for seed in (1, 2))
    assert one.hole(0) != other.hole(0) and np.array_equal(ranges("trained", one), ranges("trained", other))


def test_a_seat_that_folded_has_a_range_and_an_empty_one_has_none():
    found = ranges("tight", hand([1000, 1000, 0, 1000], "fold", "fold"))
    assert found.sum(axis=1) == pytest.approx([1, 1, 0, 1])
    assert (found[:, pe.range_weights("AsAh").argmax()] > 0).tolist() == [False, False, False, True]


def test_a_spot_starts_from_its_ranges():
    spot = pe.Spot(BOARD, ("AA, 76s:0.5", "KQs"), 100, 200)
    state = pe.TableOptions(spot=spot).new_hand()
    first = ranges("call", state.child(CHECK), spot=spot)[state.to_act]
    assert first == pytest.approx(pe.range_weights("AA, 76s:0.5") / 8)


def test_a_line_that_the_agent_never_plays_is_refused():
    with pytest.raises(
        ValueError, match="call has no holding with which it plays as seat 0 did: raise to 30"
    ):
        ranges("call", after("raise 30"))
