"""What `reset` can set up, and copies of an env."""

import copy

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import poker_engine as pe
import poker_env
from poker_engine.tables.setups import restart
from poker_engine.tables.tables import Tables
from support import SPOT, every_table, hand

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning:pettingzoo", "ignore:a masked action", "ignore:the reset option"
)


@every_table
@pytest.mark.parametrize("episode", [{}, {"episode": "session", "max_hands": 3}], ids=["hand", "session"])
def test_the_libraries_checkers_pass(options, episode):
    api_test(poker_env.env(**options, **episode), num_cycles=40)
    seed_test(lambda: poker_env.env(**options, **episode), num_cycles=10)
    check_env(gymnasium.make("poker_env:Holdem-v0", **options, **episode).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("observation", ["box", "structured", "text"])
@pytest.mark.parametrize(
    "options", [{"num_players": 3}, {"variant": "leduc", "episode": "session", "max_hands": 3}]
)
def test_every_kind_of_observation_is_in_its_space(observation, options):
    env = poker_env.env(observation=observation, **options)
    env.reset(seed=1)
    for agent in env.agent_iter():
        seen, _, over, _, info = env.last()
        assert env.observation_space(agent).contains(seen)
        env.step(
            None
            if over
            else env.action_space(agent).sample((info if observation == "box" else seen)["action_mask"])
        )


@pytest.mark.parametrize(
    ("variant", "name"),
    [("kuhn", "Kuhn"), ("leduc", "Leduc"), ("flop", "FlopHoldem"), ("limit", "LimitHoldem")],
)
def test_each_variant_is_registered(variant, name):
    assert pettingzoo.make("aec", f"poker_env/{variant}-v0").unwrapped.options.variant == variant
    assert gymnasium.make(f"poker_env:{name}-v0").unwrapped.options.variant == variant
    assert gymnasium.make_vec(f"poker_env:{name}-v0", 2).single_action_space.n == 3


def test_a_bot_that_judges_holdem_hands_refuses_the_small_games():
    with pytest.raises(ValueError, match=r"'tight'.*cannot play leduc"):
        poker_env.simulate(["tight", "call"], 1, variant="leduc")
    assert poker_env.simulate(["equity", "random"], 2000, seed=1, variant="flop").winnings[0] > 0


def test_reset_takes_the_known_cards_and_deals_the_rest():
    env, others = poker_env.env(num_players=3), set()
    for seed in range(5):
        env.reset(seed=seed, options={"hole": [None, "AsAh", None], "board": "Kc7d2h"})
        for _ in range(3):
            env.step(1)
        assert pe.cards_str(env.hand.hole(1) + env.hand.board) == "As Ah Kc 7d 2h"
        others.add(tuple(env.hand.hole(0)))
    assert len(others) == 5


def test_in_a_spot_an_unknown_hand_comes_from_its_range():
    env = poker_env.env(spot=SPOT)
    for seed in range(5):
        env.reset(seed=seed, options={"hole": ["AsAh", None], "button": 0})
        assert (
            tuple(env.hand.hole(1)) in pe.parse_range("QQ+, AKs, 76s") and tuple(env.hand.board) == SPOT.board
        )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"hole": ["AsAh", "AsKd"]}, "duplicate card As"),
        ({"hole": ["AsAh", None, None]}, "3 hands"),
        ({"hole": ["AsAh", None], "deck": range(52)}, "deck decides"),
        ({"state": hand([100] * 3)}, "3 seats"),
        ({"state": hand([100] * 2, "fold")}, "is over"),
        ({"state": hand([100] * 2, config=pe.TableConfig(1, 2))}, "small_blind"),
        ({"state": hand([100] * 2), "button": 1}, "no other option"),
        ({"state": "AsAh"}, "State"),
    ],
)
def test_a_bad_setup_changes_nothing(options, cause):
    env, twin = poker_env.env(), poker_env.env()
    for each in (env, twin):
        each.reset(seed=1)
    with pytest.raises((ValueError, TypeError), match=cause):
        env.reset(seed=2, options=options)
    assert env.hand == twin.hand
    for each in (env, twin):
        each.reset()
    assert env.hand == twin.hand


def test_an_unknown_reset_option_gets_a_warning_that_names_the_nearest():
    for env in (poker_env.env(), poker_env.HoldemGymEnv(), poker_env.HoldemVectorEnv(2)):
        with pytest.warns(UserWarning, match="'stack' is unknown.*did you mean 'stacks'"):
            env.reset(options={"stack": [50, 50]})


@pytest.mark.slow
def test_sb3s_set_options_is_honoured_once():
    env = poker_env.sb3.HoldemVecEnv(2, opponents="call", seed=1)
    chips = env.options.layout["chips"].start
    env.set_options([{"stacks": [50, 50], "button": 0}, {}])
    assert env.reset()[:, chips].tolist() == pytest.approx([0.045, 0.99], abs=0.006)
    assert env.reset()[0, chips] > 0.9


def test_the_vector_env_does_what_sync_vector_env_does():
    native, plain = (
        gymnasium.make_vec("poker_env:Holdem-v0", 3, vectorization_mode=mode, **more)
        for mode, more in (
            ("vector_entry_point", {"autoreset_mode": "same-step"}),
            ("sync", {"vector_kwargs": {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}}),
        )
    )
    assert np.array_equal(native.reset(seed=[5, 9, 5])[0], plain.reset(seed=[5, 9, 5])[0])
    for _ in range(10):
        (ours, *_, info), (theirs, *_, wanted) = (env.step(np.ones(3, int)) for env in (native, plain))
        assert np.array_equal(ours, theirs) and info.keys() == wanted.keys()
        for key, values in wanted.get("final_info", {}).items():
            assert np.array_equal(info["final_info"][key], values), key
    with pytest.raises(ValueError, match="each of 3 tables"):
        native.reset(seed=[1, 2])


def test_every_env_takes_all_in_ev():
    setup = {"hole": ["AsAh", "KsKh"], "button": 0}
    gym, aec = poker_env.HoldemGymEnv(opponents="call", all_in_ev=True), poker_env.env(all_in_ev=True)
    for env in (gym, aec):
        env.reset(seed=1, options=setup)
    for index in (8, 1):
        aec.step(index)
    assert gym.step(8)[1] == aec.rewards["player_0"] == pytest.approx(65, abs=15)
    assert poker_env.HoldemVectorEnv(2, all_in_ev=True).reset()[0].shape == (2, 189)


def test_a_copy_of_the_aec_env_shares_nothing_that_changes():
    env = poker_env.env(episode="session", max_hands=3)
    env.reset(seed=1)
    env.action_space("player_0").seed(1)
    env.notes = []
    twin = copy.deepcopy(env)
    samples = [[each.action_space("player_0").sample() for _ in range(9)] for each in (env, twin)]
    assert samples[0] == samples[1] and twin.notes is not env.notes
    before = env.hand, dict(env.rewards)
    twin.step(0)
    assert (env.hand, env.rewards) == before and env.previous_hand is None and twin.previous_hand is not None
    env.step(0)
    assert env.hand == twin.hand and env.rewards == twin.rewards


def test_seeding_one_table_leaves_another_its_own_forced_bets():
    config, stacks = pe.TableConfig(), [1000] * 3
    posts = [*pe.forced_bets(config, stacks, 0), pe.Posted(0, pe.PostKind.LIVE_POST, 10)]
    state = pe.new_hand(config, stacks, 0, pe.shuffled_deck(1), posts=posts)
    tables = Tables(2, pe.TableOptions(3))
    restart(tables, tables.all_rows(), 1, {0: {"state": state}, 1: {"state": state}})
    restart(tables, np.array([1]), [None, 1])
    assert pe.events(tables.state(0)) == pe.events(state)
    assert tables.simulation_data(1).round_data.posts is None
