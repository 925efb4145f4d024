"""Sessions, cash play, and agents that remember."""

import threading

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from support import Caller, hand, slow_action

SESSION = {"episode": "session", "max_hands": 5}


class Diarist(Caller):
    def __init__(self):
        super().__init__()
        self.sessions = []

    def start_session(self):
        self.sessions.append([])

    def end_hand(self, player_data, simulation_data, reward):
        self.sessions[-1].append((player_data, simulation_data, reward))


class Recurrent:
    def __init__(self):
        self.calls = []

    def act_tables(self, observations, action_masks, slots, starts):
        self.calls.append((slots.tolist(), starts.tolist()))
        return np.ones(len(slots), int)


def test_a_session_is_a_hundred_hands_with_fresh_stacks_whoever_loses_them():
    env, hands = poker_env.env(episode="session"), 0
    env.reset(seed=1)
    while not any(env.terminations.values()):
        assert env.hand.starting_stacks == [1000, 1000] and not any(env.truncations.values())
        env.step(8)
        env.step(1)
        hands += 1
    assert hands == 100 and all(env.terminations.values())


def test_a_session_deals_what_single_hands_would():
    single, session = (poker_env.BatchEnv(8, seed=1, num_players=3, **more) for more in ({}, SESSION))
    one, other, rng, hands = single.reset(), session.reset(), np.random.default_rng(0), 0
    for _ in range(100):
        actions = slow_action(one.action_mask, rng)
        one, other = single.step(actions), session.step(actions)
        hands += one.done
        assert np.array_equal(one.observation, other.observation[:, : single.layout.size])
        assert np.array_equal(one.rewards, other.rewards) and np.array_equal(one.done, other.hand_done)
        assert np.array_equal(other.done, one.done & (hands % 5 == 0)) and not other.truncated.any()
    assert hands.min() > 5


def after_one_hand(holes, actions, observation="flat"):
    env = poker_env.env(num_players=3, observation=observation, **SESSION)
    env.reset(seed=1, options={"deck": pe.make_deck(holes, "Kc7d2h3s9s", seed=1), "button": 0})
    for index in actions:
        env.step(index)
    return env


def test_the_observation_says_how_the_last_hand_ended():
    env = after_one_hand(["QcQd", "AsAh", "2c7c"], [0, 8, 1])
    seen = {
        name: env.observe("player_1")["observation"][part].tolist()
        for name, part in env.layout.fields.items()
    }
    assert seen["last_outcome"] == [0, 1] and seen["session_progress"] == pytest.approx([0.4])
    assert seen["last_shown"] == seen["last_in_hand"] == [1, 1, 0]
    assert seen["last_total_bets"] == pytest.approx([1, 1, 0]) and seen["last_payouts"] == pytest.approx(
        [0, 2, 0]
    )
    assert seen["last_cards"] == pytest.approx([1, 1, 1, 0.75, 6 / 13, 0.25, 1 / 13, 0.25, 0, 0, 0, 0])
    assert seen["last_category"] == [1 / 8, 2 / 8, 0] and seen["last_board"][:2] == pytest.approx(
        [12 / 13, 0.25]
    )
    env.reset()
    assert not env.observe("player_1")["observation"][env.layout["last_outcome"].start :].any()


@pytest.mark.parametrize("observation", ["flat", "structured", "text"])
@pytest.mark.parametrize(("actions", "shown"), [([0, 8, 1], "2c7c"), ([0, 8, 0], None)])
def test_no_observation_depends_on_cards_that_were_not_shown(observation, actions, shown):
    one = after_one_hand(["QcQd", "AsAh", shown or "4c4d"], actions, observation)
    other = after_one_hand(["JcTd", "AsAh", shown or "5c6d"], actions, observation)
    with np.printoptions(threshold=10**6):
        assert repr(one.observe("player_1")) == repr(other.observe("player_1"))
        assert repr(one.observe("player_1")) != repr(
            after_one_hand(["QcQd", "AsAh", "8c8d"], [0, 8, 1], observation).observe("player_1")
        )


def test_no_hook_depends_on_cards_that_were_not_shown():
    def heard(holes):
        agent = Diarist()
        env = poker_env.HoldemGymEnv(num_players=3, opponents=[agent, "fold"], **SESSION)
        env.reset(seed=1, options={"deck": pe.make_deck(holes, "Kc7d2h3s9s", seed=1), "button": 0})
        env.step(8)
        return agent.sessions[0][0]

    own, public, reward = heard(["QcQd", "AsAh", "4c4d"])
    assert [pe.cards_str(cards) for cards in public.round_data.shown_cards] == ["Qc Qd", "As Ah", ""]
    assert (own.seat, reward) == (1, 101) and repr(heard(["QcQd", "AsAh", "5c6d"])) == repr(
        (own, public, reward)
    )
    assert pe.simulation_data(hand([100, 100], "fold")).round_data.shown_cards == ((), ())


def test_hooks_are_called_for_every_session_and_every_hand_even_a_walk():
    agent = Diarist()
    result = poker_env.simulate([agent, "fold"], 20, seed=1, **SESSION)
    assert list(map(len, agent.sessions)) == [5] * 4
    assert sum(reward for session in agent.sessions for *_, reward in session) * 10 == result.winnings[0]
    agent = Diarist()
    poker_env.simulate([agent, "fold"], 300, seed=1)
    assert list(map(len, agent.sessions)) == [300]


def test_a_match_of_sessions_takes_its_interval_over_sessions():
    agent = Diarist()
    result = poker_env.match([agent, "random"], 60, seed=1, keep_deals=True, all_in_ev=False, **SESSION)
    assert (result.hands, result.deals, result.deal_results.shape) == (60, 6, (6, 2))
    assert result.ci95[0] == pytest.approx(
        100 * 2.571 * result.deal_results[:, 0].std(ddof=1) / 6**0.5, rel=0.01
    )
    assert list(map(len, agent.sessions)) == [5] * 12


def test_each_table_of_a_vector_env_has_its_own_copy_of_an_agent_with_hooks():
    agent = Diarist()
    envs = poker_env.HoldemVectorEnv(3, opponents=agent, autoreset_mode="same-step", **SESSION)
    envs.reset(seed=1)
    for _ in range(40):
        envs.step(np.ones(3, int))
    assert list(map(len, agent.sessions[:2])) == [5, 5] and len(agent.sessions) <= 3
    agent.lock = threading.Lock()
    with pytest.raises(TypeError, match=r"Diarist.*cannot be copied"):
        envs.set_opponents(agent)


def test_a_pool_draws_once_a_session_and_says_whom():
    env, drawn = poker_env.HoldemGymEnv(opponents=poker_env.Pool(["call", "fold"]), **SESSION), set()
    for session in range(12):
        _, info = env.reset(seed=None if session else 1)
        (name,), total, over = info["opponents"], 0, False
        while not over:
            _, reward, over, _, info = env.step(8 if info["action_mask"][8] else 1)
            total += reward
            assert info["opponents"] == (name,) == (["call", "fold"][info["opponent_indices"][0]],)
        assert (total in (3.5, 4)) == (name == "fold")
        drawn.add(name)
    assert drawn == {"call", "fold"}


def test_act_tables_is_told_each_rows_slot_and_when_its_memory_starts():
    agent, batch = Recurrent(), poker_env.BatchEnv(2, seed=1, episode="session", max_hands=2)
    step, seen = batch.reset(), [set(), set()]
    for _ in range(40):
        batch.actions("call")
        seats, actions = step.seat.tolist(), batch.actions(agent)
        assert agent.calls[-1] == ([seats[0], 2 + seats[1]], [seats[row] not in seen[row] for row in (0, 1)])
        step = batch.step(actions)
        seen = [set() if step.done[row] else seen[row] | {seats[row]} for row in (0, 1)]
    assert sum(sum(starts) for _, starts in agent.calls) == 2 * 2 * 3

    agent = Recurrent()
    assert poker_env.simulate([agent, "call"], 50, seed=1, **SESSION) == poker_env.simulate(
        ["call"] * 2, 50, seed=1, **SESSION
    )
    assert sum(sum(starts) for _, starts in agent.calls) == 10


@pytest.mark.parametrize("episode", ["hand", "game", "session"])
def test_with_rebuys_stacks_carry_over_and_nobody_busts(episode):
    batch = poker_env.BatchEnv(1, seed=1, num_players=3, stack=100, rebuy=True, episode=episode)
    step, stacks, rebuys = batch.reset(), np.full(3, 100), 0
    for _ in range(150):
        step = batch.step(batch.actions("random"))
        stacks = stacks + (10 * step.rewards[0]).round().astype(int)
        rebuys += (stacks <= 10).sum()
        stacks[stacks <= 10] = 100
        assert batch.hand(0).starting_stacks == stacks.tolist() and step.done[0] == (
            episode == "hand" and step.hand_done[0]
        )
    assert rebuys > 5


def test_a_straddle_sets_the_price_and_acts_last():
    env = poker_env.env(num_players=4, straddle=True)
    env.reset(options={"button": 0})
    assert (env.hand.bets, env.hand.to_act, env.legal_actions().call_cost) == ([0, 5, 10, 20], 0, 20)
    for _ in range(3):
        env.step(1)
    assert env.hand.to_act == 3 and env.legal_actions().can_check
    env.reset(options={"button": 0, "stacks": [100, 100, 100, 15]})
    assert env.hand.bets == [0, 5, 10, 0]


def test_a_batch_stops_telling_an_agent_of_its_hands_once_many_others_have_been_asked():
    batch, diarist = poker_env.BatchEnv(1, seed=1), Diarist()
    batch.reset()
    batch.actions(diarist)
    for others in (15, 1):
        for _ in range(others):
            batch.actions(Caller())
        batch.step([0])
        assert len(diarist.sessions[0]) == 2  # both seats, of the first hand alone
