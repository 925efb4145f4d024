"""What the finished hands of a sitting add up to."""

import pytest

import poker_engine as pe
from poker_env.sitting.ledger import FinishedHand, Ledger
from support import hand, stacked_deck


def ledger(*states):
    hands = Ledger(["You", "b", "c"][: states[0].num_seats])
    for state in states:
        hands.add(FinishedHand(state))
    return hands


def test_luck_is_taken_out_pot_by_pot():
    deck = stacked_deck(["KhKd", "AhAd", "QhQd"], "2c7d9sJsKs", 0)
    limps = "call", "call", "check", *["check"] * 3
    state = hand([100, 50, 200], *limps, "raise 40", "raise 190", "call", deck=deck)
    # Of 42 rivers, two kings win all 250 chips, two queens lose both pots, and the rest win the side pot.
    expected = (2 * 250 + 38 * 100) / 42 - 100
    report = ledger(state).report()
    assert "Your result: +150 chips, +1,500.0 bb/100" in report
    assert f"Without all-in luck: {expected:+.0f} chips, {10 * expected:+.1f} bb/100" in report


def test_a_hand_that_was_bet_to_the_river_or_folded_has_no_luck_to_take_out():
    river = hand([100, 100], "call", *["check"] * 5, "raise 90", "call")
    assert [FinishedHand(s).luck for s in (river, hand([100] * 3, "fold", "raise 100", "call"))] == [None] * 2


def test_style_is_counted_as_match_counts_it():
    hands = ledger(
        hand([100, 100], "fold"),
        hand([100, 100], "call", "check", "raise 10", "call", "check", "check", "raise 10", "fold"),
        hand([100, 100], "raise 20", "call", "check", "raise 10", "fold"),
        hand([100, 100], "call", "check", "raise 10", "raise 20", "fold"),
    )
    assert "Your style: VPIP 75%, PFR 25%, aggression 50%" in hands.report()


@pytest.mark.parametrize(
    ("places", "over", "said"),
    [
        ([2, 3, 1], True, "You finished 2nd of 3, and won 30.00."),
        ([2, 2, 1], True, "You finished joint 2nd of 3, and won 30.00."),
        ([0, 0, 0], False, "You left the game joint 2nd of 3 in chips, with an equity of {:.2f}."),
    ],
)
def test_a_place_is_the_rules_or_else_by_chips(places, over, said):
    hands = Ledger(["You", "b", "c"], prizes=(70, 30))
    hands.add(FinishedHand(hand([100, 105, 100], "fold", "fold"), places=places, prizes=[30, 0, 70]))
    assert hands.place(over) == said.format(pe.icm([100, 100, 105], (70, 30))[0])
