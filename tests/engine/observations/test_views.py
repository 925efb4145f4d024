"""`state_from` undoes the views."""

import dataclasses

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_engine.hand.state import complete_bet
from support import CALL, every_table, hand, slow_action


def seen(state, seat):
    return pe.player_data(state, seat), pe.simulation_data(state)


@every_table
def test_the_views_of_any_seat_give_the_hand_but_for_its_hidden_cards(options):
    hands, rng = pe.Hands.deal(6, 1, **options), np.random.default_rng(1)
    for _ in range(12):
        for state in map(hands.state, range(len(hands))):
            for seat in range(state.num_seats):
                rebuilt = pe.state_from(*seen(state, seat))
                assert pe.resample(rebuilt, seat, 1) == pe.resample(state, seat, 1)
                assert seen(rebuilt, seat) == seen(state, seat)
        hands.apply(slow_action(hands.action_mask(), rng))


def test_an_agent_in_a_game_can_branch_from_its_views_as_the_blinds_rise():
    class LooksAhead:
        def act(self, me, public, legal):
            state = pe.state_from(me, public)
            assert pe.legal_actions(state) == legal and state.config.big_blind == public.round_data.big_blind
            self.big_blind = state.config.big_blind
            return pe.menu(state)[1]

    agent = LooksAhead()
    poker_env.simulate([agent, "call", "call"], 12, seed=1, episode="game", add_blind=10, straddle=20)
    assert agent.big_blind > 20


def test_a_recorded_hand_keeps_its_own_forced_bets_and_a_sites_raise():
    posts = [*pe.forced_bets(pe.TableConfig(), [1000] * 3, 0), pe.Posted(0, pe.PostKind.LIVE_POST, 10)]
    late = hand([1000] * 3, "check", posts=posts)
    completed = hand([1000, 13, 1000], "call", "call", "check", "raise 3")
    assert complete_bet(completed, 10)
    for state in (late, completed):
        assert pe.resample(pe.state_from(*seen(state, 0)), 0, 1) == pe.resample(state, 0, 1)


def test_views_that_describe_no_hand_are_refused():
    own, public = seen(hand([1000] * 2).child(CALL), 1)
    other_bets = dataclasses.replace(public.round_data, total_bets=(50, 50))
    with pytest.raises(ValueError, match="describe no hand"):
        pe.state_from(own, dataclasses.replace(public, round_data=other_bets))
    with pytest.raises(ValueError, match="duplicate card"):
        pe.state_from(dataclasses.replace(own, hole_cards=(3, 3)), public)
    with pytest.raises(TypeError, match="player_data must be of type PlayerData"):
        pe.state_from(public, own)
