import numpy as np
import pytest

import poker_engine as pe
import poker_env
from support import CALL, FOLD, raise_to, sample_masked, stacked_deck


def finish(env, choose, after_each=lambda: None):
    """Play an episode out. Returns each agent's total reward and whether it was truncated."""
    totals, cut = dict.fromkeys(env.possible_agents, 0.0), {}
    for agent in env.agent_iter():
        observation, reward, terminated, cut[agent], _ = env.last()
        totals[agent] += reward
        env.step(None if terminated or cut[agent] else choose(observation["action_mask"]))
        after_each()
    return totals, cut


@pytest.mark.parametrize("players", range(2, 11))
def test_random_games_keep_every_invariant_and_end_with_one_winner(players):
    options = {"stack": 150, "ante": 1, "big_blind_ante": 4, "add_blind": 4, "shuffle_seats": True}
    env = poker_env.env(num_players=players, episode="game", check_invariants=True, **options)
    rng, wins = np.random.default_rng(players), np.zeros(players, int)

    def check():
        pe.check_all_invariants(env.hand)
        assert sum(env.hand.starting_stacks) == 150 * players

    for game in range(4):
        env.reset(seed=None if game else 1)
        totals, _ = finish(env, lambda mask: 1 if rng.random() < 0.7 else sample_masked(mask, rng), check)
        assert sorted(totals.values()) == pytest.approx([-15] * (players - 1) + [15 * (players - 1)])
        wins[np.argmax(list(totals.values()))] += 1
        public = env.simulation_data()
        assert public.round_data.outcome is pe.Outcome.GAME_WON and public.game_data.non_out_players == 1
        assert list(public.game_data.wins) == wins[list(public.game_data.players)].tolist()
    env.reset(seed=1)
    counters = env.simulation_data().game_data
    assert not any(counters.wins + counters.chip_wins + counters.chip_win_amounts)
    assert env.hand.config.big_blind == 10


@pytest.mark.parametrize(("bust", "button", "big_blind"), [(0, 2, 1), (1, 2, 0), (2, 1, 0)])
def test_from_three_players_to_two_nobody_posts_the_big_blind_twice(bust, button, big_blind):
    stacks, holes = [500] * 3, ["AhAd", "AcAs"]
    stacks[bust] = 50
    holes.insert(bust, "4c5d")
    env = poker_env.env(num_players=3, episode="game")
    env.reset(seed=0, options={"stacks": stacks, "button": 0, "deck": stacked_deck(holes, "2c7d9hJsKs", 0)})
    env.step(raise_to(50))
    while not env.previous_hand:
        env.step(1)
    assert (env.hand.button, env.hand.big_blind_seat, env.hand.out[bust]) == (button, big_blind, True)
    assert env.agent_selection == f"player_{bust}" and env.last()[1:3] == (-5, True)
    env.step(None)
    assert env.agent_selection == f"player_{button}" and len(env.agents) == 2


def test_blinds_rise_each_orbit_and_rewards_stay_in_starting_big_blinds():
    env = poker_env.env(num_players=3, episode="game", add_blind=5)
    env.reset(seed=0, options={"button": 1})
    levels = []
    for _ in range(6):
        levels.append((env.hand.button, env.hand.config.small_blind, env.hand.config.big_blind))
        env.step(FOLD)
        env.step(FOLD)
    assert levels == [(1, 5, 10), (2, 5, 10), (0, 10, 20), (1, 10, 20), (2, 10, 20), (0, 15, 30)]
    assert sorted(env.rewards.values()) == [-1.5, 0, 1.5]


def test_max_hands_truncates_and_each_chip_leader_counts_a_win():
    env = poker_env.env(episode="game", max_hands=4)
    env.reset(seed=0)
    _, cut = finish(env, lambda mask: 0)
    counters = env.simulation_data().game_data
    assert all(cut.values())
    assert (counters.wins, counters.chip_wins, counters.chip_win_amounts) == ((1, 1), (2, 2), (30, 30))


def test_a_hand_that_forced_bets_end_is_played_without_a_turn():
    env = poker_env.env(episode="game")
    env.reset(seed=0, options={"stacks": [12, 100], "button": 0})
    for action in (CALL, pe.Action(pe.Kind.CHECK), raise_to(10), FOLD):
        env.step(action)
    assert sum(env.simulation_data().game_data.chip_wins) >= 2 and not env.previous_hand.history


def test_seats_are_shuffled_between_games():
    env, orders = poker_env.env(num_players=3, episode="game", shuffle_seats=True), set()
    for game in range(40):
        env.reset(seed=None if game else 1)
        orders.add(env.simulation_data().game_data.players)
        assert env.infos[env.agent_selection]["seat"] == env.hand.to_act
    assert len(orders) == 6
