import copy
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import poker_engine as pe
from support import CALL, CHECK, FOLD, final_stacks, hand, new_hands, play_out, raise_to, stacked_deck

BOARD = "2c7d9hJs3s"


def test_cards_are_dealt_two_at_a_time_from_the_left_of_the_button_past_empty_seats():
    state = hand([100, 0, 100, 100], "call", "call", "check", button=2, deck=range(52))
    assert [state.hole(seat) for seat in range(4)] == [[2, 3], [], [4, 5], [0, 1]]
    assert state.board == [6, 7, 8]
    assert (state.out, state.folded) == ([False, True, False, False], [False] * 4)


def test_two_players_at_a_large_table_play_by_heads_up_rules():
    state = hand([0, 100, 0, 0, 100], button=4)
    assert (state.small_blind_seat, state.big_blind_seat, state.to_act) == (4, 1, 4)
    pe.apply(state, CALL)
    pe.apply(state, CHECK)
    assert state.to_act == 1


def test_big_blind_ante_is_paid_after_the_blind():
    state = hand([100, 100, 14], config=pe.TableConfig(5, 10, big_blind_ante=10))
    assert (state.bets, state.committed, state.all_in[2]) == ([0, 5, 10], [0, 5, 14], True)


def test_big_blind_ante_goes_whole_into_the_main_pot():
    config, deck = pe.TableConfig(5, 10, big_blind_ante=10), stacked_deck(["AhAd", "QhQd", "KhKd"], BOARD, 0)
    state = hand([3, 100, 100], "call", "call", *["check"] * 7, config=config, deck=deck)
    assert [(pot.amount, pot.winners) for pot in pe.pots(state)] == [(19, (0,)), (14, (2,))]


def test_an_ordinary_ante_is_paid_before_the_blind():
    state = hand([100, 100, 12], config=pe.TableConfig(5, 10, ante=4))
    assert (state.bets[2], pe.legal_actions(state).call_cost) == (8, 10)


def test_a_straddle_sets_the_price_and_acts_last():
    config, stacks = pe.TableConfig(1, 2), [100] * 4
    posts = [*pe.forced_bets(config, stacks, 0), pe.Posted(3, pe.PostKind.STRADDLE, 4)]
    state = hand(stacks, config=config, posts=posts)
    assert (state.to_act, pe.legal_actions(state).call_cost, pe.legal_actions(state).min_raise_to) == (
        0,
        4,
        6,
    )
    for _ in range(3):
        pe.apply(state, CALL)
    assert state.to_act == 3 and pe.legal_actions(state).can_raise and pe.legal_actions(state).can_check


def test_a_newcomers_post_is_live_and_does_not_move_the_first_turn():
    posts = [*pe.forced_bets(pe.TableConfig(), [100] * 4, 0), pe.Posted(3, pe.PostKind.LIVE_POST, 10)]
    state = hand([100] * 4, posts=posts)
    assert state.to_act == 3 and pe.legal_actions(state).can_check


def test_raising_is_illegal_when_no_opponent_could_put_in_more():
    assert not pe.legal_actions(hand([100, 1000, 100], "raise 100")).can_raise
    assert pe.legal_actions(hand([100, 1000, 101], "raise 100")).can_raise


def test_fold_is_legal_even_when_checking_is_free():
    assert final_stacks(hand([100, 100], "call", "fold")) == [110, 90]


def test_a_hand_may_be_any_length():
    state = hand([10**6, 10**6], *(f"raise {20 + 10 * i}" for i in range(100)))
    assert [acted.amount for acted in state.history] == list(range(20, 1020, 10))
    assert pickle.loads(pickle.dumps(state)).history == state.history
    pe.check_all_invariants(state)


@pytest.mark.parametrize(
    "duplicate", [pe.State.copy, copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))]
)
def test_a_copy_is_equal_and_independent(duplicate):
    state = hand([100, 100], "call")
    other = duplicate(state)
    assert other == state
    pe.apply(other, CHECK)
    assert other != state and state.board == []


def test_a_state_prints_readably():
    state = hand([100, 50], "raise 30", deck=stacked_deck(["AhAd", "KhKd"], BOARD, 0))
    assert repr(state).splitlines() == [
        "preflop, pot 40, board -",
        "seat 0  Ah Ad  70  button, bet 30",
        "seat 1  Kh Kd  40  bet 10, to act",
    ]


def plain_payouts(state):
    """The pot rules again, as slowly and plainly as they can be put."""
    dead = state._by_seat("dead")
    stakes = [total - ante for total, ante in zip(state.committed, dead, strict=True)]
    seats = [(state.button + 1 + i) % state.num_seats for i in range(state.num_seats)]
    live = [seat for seat in seats if not state.folded[seat] and not state.out[seat]]
    levels, paid, floor, extra = sorted({stakes[seat] for seat in live}), [0] * len(seats), 0, sum(dead)
    for level in levels:
        top = max(stakes) if level == levels[-1] else level
        pot = extra + sum(max(min(stake, top) - floor, 0) for stake in stakes)
        inside = [seat for seat in live if stakes[seat] >= level]
        ranks = [pe.evaluate_reference(state.hole(s) + state.board) if len(live) > 1 else 0 for s in inside]
        winners = [seat for seat, rank in zip(inside, ranks, strict=True) if rank == max(ranks)]
        for place, seat in enumerate(winners):
            paid[seat] += pot // len(winners) + (place < pot % len(winners))
        floor, extra = level, 0
    return paid


@settings(max_examples=400)
@given(new_hands(), st.integers(0, 10**6))
def test_random_hands_keep_every_invariant_and_pay_as_the_plain_rules_do(state, seed):
    pe.check_all_invariants(state)
    play_out(state, seed, pe.check_all_invariants)
    assert state.to_act == -1
    assert pe.payouts(state) == plain_payouts(state)
    assert sum(pot.amount for pot in pe.pots(state)) == state.pot


@given(new_hands(), st.integers(0, 10**6))
def test_apply_accepts_exactly_what_legal_actions_allows(state, seed):
    def probe(state):
        legal = pe.legal_actions(state)
        totals = {
            max(bound + step, 0) for bound in (legal.min_raise_to, legal.max_raise_to) for step in (-1, 0, 1)
        }
        for action in (FOLD, CHECK, CALL, *map(raise_to, totals)):
            trial = state.copy()
            if legal.allows(action):
                pe.apply(trial, action)
            else:
                with pytest.raises(ValueError):
                    pe.apply(trial, action)
            assert (trial != state) == legal.allows(action)

    play_out(state, seed, probe)


@given(new_hands(), st.integers(0, 10**6))
def test_resample_keeps_what_a_seat_sees_and_depends_on_nothing_else(state, seed):
    rng = random.Random(seed)

    def check(state):
        seat = rng.randrange(state.num_seats)
        other = pe.resample(state, seat, seed)
        pe.check_all_invariants(other)
        assert pe.player_data(other, seat) == pe.player_data(state, seat)
        assert pe.simulation_data(other) == pe.simulation_data(state)
        assert pe.resample(other, seat, 5) == pe.resample(state, seat, 5)

    play_out(state, seed, check)


def test_resample_deals_hidden_cards_uniformly():
    state = hand([100, 100], "call", "check")
    counts = np.bincount(
        [card for seed in range(4700) for card in pe.resample(state, 0, seed).hole(1)], minlength=52
    )
    seen = state.hole(0) + state.board
    assert not counts[seen].any()
    assert np.abs(np.delete(counts, seen) - 200).max() < 60


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: hand([100]), ValueError, "2 to 10 seats"),
        (lambda: hand([100] * 11), ValueError, "2 to 10 seats"),
        (lambda: hand([100, -1]), ValueError, "stack of seat 1"),
        (lambda: hand([100, 10.5]), TypeError, "whole number"),
        (lambda: hand([100, True]), TypeError, "whole number"),
        (lambda: hand([100, 10**12 + 1]), ValueError, "stack of seat 1"),
        (lambda: hand([100, 0]), ValueError, "two seats need chips"),
        (lambda: hand(100), TypeError, "sequence"),
        (lambda: hand([0, 100, 100]), ValueError, "button"),
        (lambda: hand([100, 100], button=2), ValueError, "button"),
        (lambda: hand([100, 100], deck=range(51)), ValueError, "52 cards"),
        (lambda: hand([100, 100], deck=[0, *range(51)]), ValueError, "duplicate card 2c"),
        (lambda: hand([100, 100], deck=range(1, 53)), ValueError, "0 to 51"),
        (lambda: hand([100, 100], deck=np.arange(52.0)), TypeError, "whole number"),
        (lambda: hand([100, 100], posts=[pe.Posted(2, 0, 1)]), ValueError, "seat"),
        (lambda: hand([100, 100], "fold", "check"), ValueError, "hand is over"),
        (lambda: hand([100, 100]).hole(-1), ValueError, "seat"),
        (lambda: pe.payouts(hand([100, 100])), ValueError, "not over"),
        (lambda: pe.apply(hand([100, 100]), 1), TypeError, "Action"),
        (lambda: pe.legal_actions(None), TypeError, "State"),
        (lambda: pe.TableConfig(10, 5), ValueError, "small_blind"),
        (lambda: pe.TableConfig(0, 0), ValueError, "big_blind"),
        (lambda: pe.TableConfig(ante=-1), ValueError, "ante"),
        (lambda: raise_to(float("nan")), TypeError, "amount"),
        (lambda: raise_to(2**70), ValueError, "amount"),
        (lambda: pe.Action(4), ValueError, "kind"),
        (lambda: pe.shuffled_deck(-1), ValueError, "seed"),
    ],
)
def test_bad_input_names_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
