import copy
import pickle

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test

import poker_engine as pe
import poker_env
from support import CALL, CORRUPTIONS, raise_to, sample_masked, stacked_deck

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")


def started(seed=1, spot=None, **options):
    env = poker_env.env(**options)
    env.reset(seed=seed, options=spot)
    return env


def mask(env):
    return env.last()[0]["action_mask"].tolist()


def raises_offered(env):
    totals = []
    for index in np.flatnonzero(mask(env)[2:]) + 2:
        trial = copy.deepcopy(env)
        trial.step(index)
        totals.append(trial.hand.history[-1].amount)
    return totals


@pytest.mark.parametrize("players", [2, 6, 10])
@pytest.mark.parametrize(
    "options",
    [{}, {"episode": "game", "add_blind": 5, "shuffle_seats": True}, {"episode": "game", "max_hands": 2}],
    ids=["hand", "game", "truncated"],
)
def test_pettingzoo_api_and_seed_tests(players, options):
    api_test(poker_env.env(num_players=players, **options), num_cycles=200)
    seed_test(lambda: poker_env.env(num_players=players, **options), num_cycles=50)


@pytest.mark.parametrize("episode", ["hand", "game"])
def test_structured_observations_pass_pettingzoos_tests(episode):
    api_test(poker_env.env(num_players=3, observation="structured", episode=episode), num_cycles=50)
    seed_test(lambda: poker_env.env(observation="structured", episode=episode), num_cycles=20)


def test_pettingzoo_render_test():
    render_test(poker_env.env)


def test_it_is_in_the_registry():
    assert pettingzoo.make("aec", "poker_env/holdem-v0", num_players=4).max_num_agents == 4


def test_raise_sizes_are_shares_of_the_pot_after_calling():
    assert raises_offered(started()) == [20, 25, 30, 40, 50, 1000]  # 0.33 and 0.5 both come to 20
    assert mask(started()) == [1, 1, 1, 0, 1, 1, 1, 1, 1]


def test_sizes_that_reach_all_in_or_repeat_any_earlier_one_are_masked():
    assert mask(started(stack=40)) == [1, 1, 1, 0, 1, 1, 0, 0, 1]
    assert mask(started(bet_sizes=(0.5, 1.0, 0.1, 1.0, 0.75))) == [1, 1, 1, 1, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("size", "blind", "bet"), [(0.29, 50, 29), (1 / 3, 15, 10), (0.57, 50, 57), (0.33, 10**11, 66 * 10**9)]
)
def test_sizes_round_down_without_floating_point_error(size, blind, bet):
    env = started(bet_sizes=[size], small_blind=1, big_blind=2, stack=10**12)
    for action in (raise_to(blind), CALL):
        env.step(action)
    assert raises_offered(env)[0] == bet


def test_fold_is_masked_when_checking_is_free_and_other_seats_have_no_actions():
    env = started()
    first = env.agent_selection
    env.step(1)
    assert mask(env)[:2] == [0, 1]
    assert not env.observe(first)["action_mask"].any()


def test_a_walk_is_rewarded_and_everyone_ends_together():
    env = started(num_players=3, spot={"button": 0})
    env.step(0)
    assert not any(env.terminations.values())
    env.step(0)
    assert all(env.terminations.values())
    assert env.rewards == {"player_0": 0, "player_1": -0.5, "player_2": 0.5}
    seen = {}
    for agent in env.agent_iter():
        seen[agent] = env.last()[1]
        env.step(None)
    assert seen == {"player_0": 0, "player_1": -0.5, "player_2": 0.5}
    with pytest.raises(ValueError, match="episode is over"):
        env.step(1)


def test_the_button_moves_and_stacks_are_drawn_anew():
    env, buttons, stacks = started(num_players=3, stack_range=(50, 53), spot={"button": 1}), [], set()
    for _ in range(30):
        buttons.append(env.hand.button)
        stacks |= set(env.hand.starting_stacks)
        env.reset()
    assert buttons[:4] == [1, 2, 0, 1] and stacks == {50, 51, 52, 53}


def test_a_spot_is_set_up_and_any_legal_amount_is_playable():
    env = started(
        spot={"deck": stacked_deck(["AhAd", "KhKd"], "2c7d9hJs3s", 1), "button": 1, "stacks": [300, 77]}
    )
    env.step(raise_to(77))
    env.step(CALL)
    assert env.rewards == {"player_0": 7.7, "player_1": -7.7}


def test_a_masked_action_is_check_or_fold_with_one_warning_and_a_flag():
    env = started(num_players=3, spot={"button": 0}, bet_sizes=(0.1, 0.2))
    with pytest.warns(poker_env.MaskedActionWarning) as warned:
        for action in (3, 1, 0):  # a repeated size, a call, and a fold when checking is free
            env.step(action)
    assert len(warned) == 1
    assert [acted.kind for acted in env.hand.history] == [pe.Kind.FOLD, pe.Kind.CALL, pe.Kind.CHECK]
    assert [info["masked_action"] for info in env.infos.values()] == [True, False, True]


@pytest.mark.parametrize(
    "action", [-1, 9, 1.0, float("nan"), None, True, "1", np.array([1, 1]), raise_to(19), 3]
)
def test_a_bad_action_raises_and_changes_nothing(action):
    env = started(strict=True)
    before = pickle.dumps(env)
    with pytest.raises((ValueError, TypeError), match="action"):
        env.step(action)
    assert (
        pickle.loads(before).hand == env.hand and env.agent_selection == pickle.loads(before).agent_selection
    )


@pytest.mark.parametrize(
    "spot",
    [{"deck": range(51)}, {"button": 2}, {"stacks": [1, 2, 3]}, {"stacks": [3, 3]}, {"stacks": [9.5, 90]}],
)
def test_a_bad_spot_raises_and_changes_nothing(spot):
    env, twin = started(), started()
    with pytest.raises((ValueError, TypeError)):
        env.reset(seed=5, options=spot)
    assert env.hand == twin.hand
    env.reset()
    twin.reset()
    assert env.hand == twin.hand


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"num_players": 1}, "num_players"),
        ({"num_players": 11}, "num_players"),
        ({"stak": 5}, "did you mean 'stack'"),
        ({"stack": -5}, "stack"),
        ({"stack": 99.5}, "stack"),
        ({"stack": [100] * 3}, "3 values"),
        ({"stack": [5, 100]}, "forced bets alone"),
        ({"stack_range": (3, 100)}, "forced bets alone"),
        ({"stack_range": (90, 80)}, "stack_range"),
        ({"bet_sizes": [float("nan")]}, "bet_sizes"),
        ({"bet_sizes": 0.5}, "bet_sizes"),
        ({"episode": "round"}, "episode"),
        ({"add_blind": 5}, "only to games"),
        ({"push_fold": True, "num_players": 3}, "heads-up"),
        ({"strict": "yes"}, "strict"),
        ({"render_mode": "window"}, "render_mode"),
        ({"observation": "nested"}, "observation"),
    ],
)
def test_a_bad_option_names_its_cause(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        poker_env.env(**options)


def test_it_must_be_reset_first():
    env = poker_env.env()
    for call in (env.last, env.state, lambda: env.step(1)):
        with pytest.raises(ValueError, match="reset"):
            call()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_hand_and_the_deals_to_come(duplicate):
    env = started(num_players=4)
    env.step(4)
    other = duplicate(env)
    other.step(1)
    assert len(env.hand.history) == 1
    env.step(1)
    assert other.hand == env.hand
    other.reset()
    env.reset()
    assert other.hand == env.hand


def received(env, agent):
    return pickle.dumps((env.observe(agent), env.infos[agent], env.player_data(agent), env.simulation_data()))


@pytest.mark.parametrize("observation", ["flat", "structured"])
@pytest.mark.parametrize("players", [2, 6, 10])
def test_nothing_a_seat_receives_depends_on_hidden_cards(players, observation):
    rng, compared = np.random.default_rng(players), 0
    for seed in range(6):
        deck, seat = pe.shuffled_deck(seed), seed % players
        env = started(
            spot={"deck": deck, "button": players - 1}, num_players=players, observation=observation
        )
        while not env.terminations["player_0"]:
            state = env.hand
            hidden = ~np.isin(deck, state.hole(seat) + state.board)
            other_deck = deck.copy()
            other_deck[hidden] = rng.permutation(deck[hidden])
            other = started(
                spot={"deck": other_deck, "button": players - 1}, num_players=players, observation=observation
            )
            for acted in state.history:
                other.step(acted.action)
            assert other.hand != state and received(other, f"player_{seat}") == received(
                env, f"player_{seat}"
            )
            compared += 1
            env.step(1 if rng.random() < 0.7 else sample_masked(np.array(mask(env)), rng))
    assert compared > 20


def test_state_and_rendering_show_every_hand(capsys):
    env = started(render_mode="ansi", num_players=3)
    assert env.state_space.contains(env.state())
    for seat in range(3):
        assert np.flatnonzero(env.state()[52 * seat :][:52]).tolist() == sorted(env.hand.hole(seat))
        assert f"player_{seat}  {pe.cards_str(env.hand.hole(seat))}" in env.render()
    started(render_mode="human", num_players=3)
    assert env.render() in capsys.readouterr().out
    picture = started(render_mode="rgb_array", num_players=10).render()
    assert picture.shape == (512, 800, 3) and picture.dtype == np.uint8 and picture.std() > 10


def test_push_fold_offers_only_a_jam_or_a_fold_and_then_a_call_or_a_fold():
    env = started(push_fold=True, stack=100)
    assert np.flatnonzero(mask(env)).tolist() == [0, 8]
    assert str(env.legal_actions()) == "fold, raise to 100"
    with pytest.raises(ValueError, match="cannot call"):
        env.step(CALL)
    env.step(8)
    assert np.flatnonzero(mask(env)).tolist() == [0, 1]


def test_a_long_hand_keeps_its_whole_history():
    env = started(stack=10**6, bet_sizes=[0.0001], observation="structured")
    for _ in range(75):
        env.step(2)
    assert [acted.amount for acted in env.simulation_data().round_data.history] == list(range(20, 770, 10))
    assert env.last()[0]["observation"]["simulation_data"]["round_data"]["history"][-1, 2] == 760
    pe.check_all_invariants(env.hand)


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_checked_mode_rejects_logs_and_recovers(name, caplog):
    env = started(num_players=3, check_invariants=True)
    env.step(4)
    good = env.hand
    CORRUPTIONS[name](env._tables.hands[0])
    with pytest.raises(pe.InvariantError, match=name):
        env.step(1)
    assert name in caplog.text and env.hand == good
    env.step(1)
    pe.apply(good, CALL)
    assert env.hand == good
