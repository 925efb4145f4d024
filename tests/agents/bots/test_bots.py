from collections import Counter

import numpy as np
import pytest

import poker_agents
import poker_engine as pe
import poker_env
from support import CALL, FOLD, hand, play_out, stacked_deck


def ask(agent, state):
    return agent.act(pe.player_data(state, state.to_act), pe.simulation_data(state), pe.legal_actions(state))


@pytest.mark.parametrize("seats", [2, 6])
@pytest.mark.parametrize("loser", ["random", "call", "maniac"])
@pytest.mark.parametrize("winner", ["tight", "equity"])
def test_the_thinking_bots_beat_the_others(winner, loser, seats):
    result = poker_env.match([winner, *[loser] * (seats - 1)], 24_000, seed=1)
    assert result.bb_per_100[0] - result.ci95[0] > 0


@pytest.mark.parametrize("name", poker_agents.BUILT_IN_AGENTS)
def test_act_is_always_legal(name):
    agent = poker_agents.make_agent(name, seed=1)

    def check(state):
        assert pe.is_terminal(state) or pe.legal_actions(state).allows(ask(agent, state))

    for seed in range(27):
        play_out(
            hand([7 + 31 * seat**2 for seat in range(2 + seed % 9)], deck=pe.shuffled_deck(seed)), seed, check
        )


@pytest.mark.parametrize("name", poker_agents.BUILT_IN_AGENTS)
def test_hidden_cards_do_not_change_a_compiled_choice(name):
    batch, twin = (poker_env.BatchEnv(200, num_players=3, seed=1) for _ in range(2))
    batch.reset()
    twin.reset()
    for turn in range(10):
        saved = twin._tables.hands.copy()
        for row in range(200):
            state = twin.hand(row)
            other, hand = pe.resample(state, state.to_act, row), twin._tables.hands[row]
            hand["seats"]["hole"], hand["board"] = other._seats["hole"], other._header["board"]
        assert np.array_equal(batch.actions(name), twin.actions(name))
        twin._tables.hands[:] = saved
        batch.step([6 if turn == 4 else 1] * 200)
        twin.step([6 if turn == 4 else 1] * 200)


@pytest.mark.parametrize("name", ["call", "fold", "maniac", "tight"])
@pytest.mark.parametrize("options", [{"bet_sizes": (0.4, 3)}, {"push_fold": True, "stack": 100}])
def test_act_and_the_compiled_bot_agree(name, options):
    bot = poker_agents.make_agent(name)

    class Wrapped:
        def act(self, *seen):
            return bot.act(*seen)

    assert poker_env.simulate([Wrapped(), "tight"], 150, seed=1, **options) == poker_env.simulate(
        [name, "tight"], 150, seed=1, **options
    )


def test_random_is_uniform_over_the_unmasked_menu():
    batch = poker_env.BatchEnv(16_000, seed=1)
    mask = batch.reset().action_mask[0]
    assert np.bincount(batch.actions("random")) == pytest.approx(2000.0 * mask, abs=150)


def test_tight_plays_more_hands_in_late_position():
    bot, opens = poker_agents.TightBot(), Counter()
    for seed in range(300):
        state = hand([1000] * 6, deck=pe.shuffled_deck(seed))
        for position in range(4):
            opens[position] += ask(bot, state).kind is pe.Kind.RAISE
            pe.apply(state, FOLD)
    assert 15 < opens[0] < 60 and 1.5 * opens[0] < opens[3] < 150


def test_equity_weighs_its_hand_against_the_price():
    def reply(bet):
        deck = stacked_deck(["Qh8h", "2c2d"], "AsKs9d5c4c", 0)
        return ask(
            poker_agents.EquityBot(0),
            hand([10**4] * 2, "raise 100", "call", *["check"] * 4, f"raise {bet}", deck=deck),
        )

    assert (reply(10), reply(5000)) == (CALL, FOLD)
