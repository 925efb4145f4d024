"""RLlib pins its own Gymnasium, so `make rllib` runs these in an environment of its own. None starts Ray."""

import numpy as np
import pytest

import poker_env

pytest.importorskip(
    "ray.rllib", exc_type=ImportError, reason="RLlib is not installed here: `make rllib` runs these tests"
)

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

from poker_env.rllib import HoldemMultiAgentEnv, MaskedPPOModule

GAME = {"num_players": 3, "episode": "game", "max_hands": 2}


@pytest.fixture(autouse=True)
def ray_never_starts(monkeypatch):
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.exit("something tried to start Ray", 1))


def runner(seed=1, model=None, **table):
    return MultiAgentEnvRunner(
        PPOConfig()
        .environment(HoldemMultiAgentEnv, env_config={"strict": True, **table})
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(
            rl_module_spec=RLModuleSpec(MaskedPPOModule), model_config={"fcnet_hiddens": [8], **(model or {})}
        )
        .env_runners(num_env_runners=0, num_envs_per_env_runner=8)
        .debugging(seed=seed)
    )


def returns(episode):
    return {agent: own.get_return() for agent, own in episode.agent_episodes.items()}


def formalities(episodes):
    players = (own for episode in episodes for own in episode.agent_episodes.values())
    return sum("formality" in own.get_infos(0) for own in players)


@pytest.mark.parametrize(("seats", "hands"), [(2, 1000), (3, 200)])
def test_returns_sum_to_zero_over_hands_with_walks(seats, hands):
    episodes = runner(num_players=seats, bet_sizes=()).sample(num_episodes=hands)
    assert len(episodes) == hands and formalities(episodes) > hands / 20
    for episode in episodes:
        assert len(returns(episode)) == seats and sum(returns(episode).values()) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("stack", [1000, [1000, 5, 40]])
def test_every_truncated_game_ends(stack):
    episodes = runner(**GAME, stack=stack).sample(num_episodes=200)
    assert len(episodes) == 200 and all(episode.is_done for episode in episodes)
    for episode in episodes:
        assert all(own.is_done for own in episode.agent_episodes.values())
        assert sum(returns(episode).values()) == pytest.approx(0, abs=1e-4)


def test_no_reward_is_lost_where_sampling_cuts_an_episode():
    sampler, totals, done = runner(**GAME, stack=[100, 5, 40], bet_sizes=()), {}, []
    for _ in range(40):
        for part in sampler.sample(num_timesteps=24):
            totals[part.id_] = totals.get(part.id_, 0) + sum(returns(part).values())
            done += [part.id_] * part.is_done
    assert len(done) > 50 and [totals[episode] for episode in done] == pytest.approx(
        [0] * len(done), abs=1e-4
    )


@pytest.mark.parametrize(
    "table",
    [
        {},
        {"num_players": 6},
        {"variant": "leduc"},
        {"num_players": 3, "episode": "session", "max_hands": 3},
        GAME,
        {**GAME, "stack": [100, 5, 40], "max_hands": 9},
        {"push_fold": True, "stack": 50},
    ],
)
def test_each_player_gets_what_the_aec_env_pays(table):
    ours, theirs, rng = HoldemMultiAgentEnv(table), poker_env.env(**table), np.random.default_rng(1)
    for seed in range(100):
        seen, infos = ours.reset(seed=seed)
        theirs.reset(seed=seed)
        paid, due, over, ended = dict.fromkeys(ours.agents, 0), dict.fromkeys(ours.agents, 0), [], False
        while not ended:
            actions = {
                a: rng.choice(np.flatnonzero(seen[a]["action_mask"])[[0, 0, -1]])
                for a in seen
                if a not in over
            }
            for agent in (agent for agent in actions if "formality" not in infos[agent]):
                while theirs.agent_selection != agent:
                    theirs.step(None)
                theirs.step(actions[agent])
                due.update({who: due[who] + reward for who, reward in theirs.rewards.items()})
            seen, rewards, terminated, truncated, infos = ours.step(actions)
            assert not set(over) & {*seen, *rewards} and set(seen) <= set(ours.agents)
            assert all(ours.observation_spaces[agent].contains(seen[agent]) for agent in seen)
            paid.update({who: paid[who] + reward for who, reward in rewards.items()})
            over += [agent for agent in seen if terminated[agent] or truncated[agent]]
            ended = terminated["__all__"] or truncated["__all__"]
        assert sorted(over) == ours.possible_agents and paid == pytest.approx(due)


def test_unseeded_copies_deal_different_cards_after_rllibs_check():
    sampler = runner(seed=None)
    sampler.sample(num_timesteps=0)
    assert len({env.unwrapped.table.hand.to_bytes() for env in sampler.env.envs}) == 8


@pytest.mark.parametrize("model", [{}, {"use_lstm": True, "lstm_cell_size": 8, "max_seq_len": 4}])
def test_the_module_gives_masked_actions_no_probability(model):
    for episode in runner(model=model).sample(num_episodes=20):
        for own in episode.agent_episodes.values():
            chances = torch.as_tensor(own.get_extra_model_outputs("action_dist_inputs")).softmax(-1)
            assert np.array_equal(chances > 0, own.get_observations()["action_mask"][:-1])


def test_bad_use_names_its_cause():
    env = HoldemMultiAgentEnv()
    with pytest.raises(ValueError, match="call reset"):
        env.step({})
    (agent,) = env.reset(seed=1)[0]
    with pytest.raises(ValueError, match=f"turn of {agent}"):
        env.step({"nobody": 1})
    with pytest.raises(ValueError, match="action must be"):
        env.step({agent: 99})
    assert env.step({agent: 1})[0]
    with pytest.raises(TypeError, match="num_players"):
        HoldemMultiAgentEnv({"num_player": 3})
    with pytest.raises(ValueError, match="flat"):
        HoldemMultiAgentEnv({"observation": "structured"})
