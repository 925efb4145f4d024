"""In a spot, every hand that is dealt comes from its range."""

import pytest

import poker_engine as pe
import poker_env

SPOT = pe.Spot(board="Ks9d5c2h7s", ranges=("AsKd, QcQd:0.1", "AsQs, AsJs"), pot=20, stack=50)


def holds(state, seat):
    return pe.cards_str(sorted(state.hole(seat), reverse=True))


@pytest.mark.parametrize("button", [0, 1])
def test_a_new_hand_has_cards_from_both_ranges(button):
    state = pe.TableOptions(spot=SPOT).new_hand(button)
    assert holds(state, 1 - button) == "Qd Qc" and holds(state, button) in ("As Qs", "As Js")


def test_resampling_a_state_draws_from_the_range():
    env = poker_env.env(spot=SPOT)
    env.reset(seed=1)
    for state in (pe.TableOptions(spot=SPOT).new_hand(), env.hand, pe.Hands.deal(1, spot=SPOT).state(0)):
        others = [pe.resample(state, state.to_act, seed) for seed in range(20)]
        assert {holds(other, state.button) for other in others} == {"As Qs", "As Js"}
        assert holds(pe.resample(state, state.button, 0), state.to_act) == "Qd Qc"


def test_cards_that_block_a_whole_range_cannot_be_resampled():
    hands = pe.Hands.deal(2, seed=1, spot=SPOT).with_cards(
        [pe.parse_cards(text) for text in ("QcQd", "AsKd")]
    )
    before = hands.hole_cards
    with pytest.raises(ValueError, match="in row 1, the cards in sight leave no hand"):
        hands.resample(1)
    assert (hands.hole_cards == before).all()
    with pytest.raises(ValueError, match="leave no hand in the range"):
        pe.resample(hands.state(1), int(hands.seat[1]), 1)
