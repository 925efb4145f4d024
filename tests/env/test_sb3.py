import io
import pickle
import zipfile

import gymnasium
import numpy as np
import pytest

import poker_agents
import poker_engine as pe
import poker_env
from poker_env.cli import main
from support import sample_masked

torch = pytest.importorskip("torch")
MaskablePPO = pytest.importorskip("sb3_contrib").MaskablePPO
pytestmark = pytest.mark.filterwarnings("ignore::poker_env.MaskedActionWarning")


def saved_model(path, activation=torch.nn.Tanh, **options):
    env = poker_env.sb3.HoldemVecEnv(8, seed=1, strict=True, **options)
    network = {"net_arch": [16, 8], "activation_fn": activation}
    model = MaskablePPO("MlpPolicy", env, n_steps=8, learning_rate=0.02, policy_kwargs=network, seed=0).learn(
        128
    )
    model.save(path)
    return model


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("sb3") / "model.zip"
    saved_model(path, bet_sizes=(0.5, 1.0))
    return path


def test_sb3s_checker():
    from stable_baselines3.common.env_checker import check_env

    check_env(gymnasium.make("poker_env:Holdem-v0", num_players=6, opponents="tight"))


def test_the_vec_env_resets_in_the_same_step_and_hands_out_fresh_arrays():
    ours = poker_env.sb3.HoldemVecEnv(16, num_players=3, opponents="tight", seed=1)
    theirs = gymnasium.make_vec(
        "poker_env:Holdem-v0", 16, num_players=3, opponents="tight", autoreset_mode="same-step"
    )
    earlier, rng = ours.reset(), np.random.default_rng(0)
    assert np.array_equal(earlier, theirs.reset(seed=1)[0]) and ours.has_attr("action_masks")
    for _ in range(20):
        actions = sample_masked(np.stack(ours.env_method("action_masks")), rng)
        observations, rewards, done, infos = ours.step(actions)
        expected, their_rewards, terminated, _, info = theirs.step(actions)
        assert np.array_equal(observations, expected) and not np.shares_memory(observations, earlier)
        assert rewards == pytest.approx(their_rewards) and np.array_equal(done, terminated)
        for row in np.flatnonzero(done):
            assert np.array_equal(infos[row]["terminal_observation"], info["final_obs"][row])
        earlier = observations


@pytest.mark.parametrize("activation", ["Tanh", "ReLU", "ELU", "LeakyReLU", "SiLU"])
def test_a_saved_model_plays_as_it_does_in_sb3_without_unpickling(activation, tmp_path, monkeypatch):
    model = saved_model(tmp_path / "model.zip", getattr(torch.nn, activation), num_players=3)
    monkeypatch.delattr("cloudpickle.loads")
    agent, step = (
        poker_agents.make_agent(tmp_path / "model.zip"),
        poker_env.BatchEnv(64, num_players=3, seed=0).reset(),
    )
    theirs = model.policy.get_distribution(torch.from_numpy(step.observation), step.action_mask.astype(bool))
    expected = theirs.distribution.probs.detach().numpy()
    assert agent.action_probabilities(step.observation, step.action_mask) == pytest.approx(expected, abs=1e-5)


def test_a_model_sits_at_a_match_and_at_the_terminal_table(model_path, monkeypatch, capsys):
    assert poker_env.match([model_path, "call"], 100, bet_sizes=(0.5, 1.0)).hands == 100
    monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 50))
    assert main(["play", "--opponents", str(model_path), "--hands", "2"]) == 0
    assert "model 1 posts" in capsys.readouterr().out


def test_a_model_for_another_table_is_refused(model_path):
    with pytest.raises(ValueError, match="observation layout of 2 players"):
        poker_env.match([model_path, "call", "call"], bet_sizes=(0.5, 1.0))
    with pytest.raises(ValueError, match="action menu"):
        poker_env.match([model_path, "call"], bet_sizes=(0.5, 2.0))


def test_a_truncated_or_foreign_model_is_refused(model_path, tmp_path):
    from stable_baselines3 import PPO

    (tmp_path / "cut.zip").write_bytes(model_path.read_bytes()[:5000])
    PPO("MlpPolicy", "CartPole-v1").save(tmp_path / "cart.zip")
    for name, cause in (("cut.zip", "truncated"), ("cart.zip", "not trained on a poker-env table")):
        with pytest.raises(ValueError, match=cause):
            poker_agents.make_agent(tmp_path / name)


def test_code_in_a_model_file_is_not_run(model_path, tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with zipfile.ZipFile(model_path) as real, zipfile.ZipFile(tmp_path / "odd.zip", "w") as odd:
        odd.writestr("data", real.read("data"))
        odd.writestr("policy.pth", pickle.dumps(MakesAFile(), 2))
    with pytest.raises(ValueError, match="plain weights"):
        poker_agents.make_agent(tmp_path / "odd.zip")
    assert not (tmp_path / "ran").exists()


def test_a_policy_subclass_is_refused(tmp_path):
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

    class SetsItsOwnActivation(MaskableActorCriticPolicy):
        def __init__(self, *arguments, **settings):
            super().__init__(*arguments, **settings, activation_fn=torch.nn.ReLU)

    MaskablePPO(SetsItsOwnActivation, poker_env.sb3.HoldemVecEnv(2)).save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="not by a subclass"):
        poker_agents.make_agent(tmp_path / "model.zip")


def test_an_activation_that_only_has_the_name_of_torchs_is_refused(tmp_path):
    class ReLU(torch.nn.Softplus):
        pass

    saved_model(tmp_path / "model.zip", ReLU)
    with pytest.raises(ValueError, match="its activation is"):
        poker_agents.make_agent(tmp_path / "model.zip")


def test_a_recurrent_model_is_refused(tmp_path):
    from sb3_contrib import RecurrentPPO

    as_wide_as_an_observation = {"lstm_hidden_size": poker_env.ObservationLayout(2).size}
    model = RecurrentPPO(
        "MlpLstmPolicy", poker_env.sb3.HoldemVecEnv(2), policy_kwargs=as_wide_as_an_observation
    )
    model.save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="RecurrentPPO"):
        poker_agents.make_agent(tmp_path / "model.zip")


def test_changed_observations_are_refused_and_changed_rewards_are_not(tmp_path):
    from stable_baselines3 import A2C
    from stable_baselines3.common.vec_env import VecNormalize

    def agent(env):
        A2C("MlpPolicy", env, seed=0).learn(10).save(tmp_path / "model.zip")
        return poker_agents.make_agent(tmp_path / "model.zip")

    with pytest.raises(ValueError, match="trained under VecNormalize"):
        agent(VecNormalize(poker_env.sb3.HoldemVecEnv(2)))
    single = gymnasium.make("poker_env:Holdem-v0")
    with pytest.raises(ValueError, match="wrapper that changes observations"):
        agent(gymnasium.wrappers.TransformObservation(single, lambda seen: seen / 2, None))
    for env in (VecNormalize(poker_env.sb3.HoldemVecEnv(2), norm_obs=False), single):
        assert poker_env.match([agent(env), "call"], 10).hands == 10


def test_fuzzed_models_load_or_get_a_clear_error(model_path, tmp_path):
    rng, path, refused = np.random.default_rng(0), tmp_path / "fuzzed.zip", 0
    with zipfile.ZipFile(model_path) as real:
        members = {name: real.read(name) for name in ("data", "policy.pth")}
    for name in ["data", "policy.pth", None] * 60:
        content = bytearray(members[name] if name else model_path.read_bytes())
        content[rng.integers(len(content) if name == "data" else 2000)] = rng.integers(128)
        with zipfile.ZipFile(path, "w") as odd:
            for member, whole in members.items():
                odd.writestr(member, content if member == name else whole)
        if name is None:
            path.write_bytes(content)
        try:
            poker_agents.make_agent(path)
        except ValueError as error:
            assert str(path) in str(error)
            refused += 1
    assert refused > 30


def test_a_model_without_masks_gives_a_masked_actions_share_to_its_stand_in(tmp_path):
    from stable_baselines3 import PPO

    model = PPO("MlpPolicy", poker_env.sb3.HoldemVecEnv(4, seed=1), seed=0)
    model.save(tmp_path / "ppo.zip")
    batch = poker_env.BatchEnv(60, seed=0, stack=40)
    batch.reset()
    step = batch.step(np.resize([1, 8], 60))  # a free check, or an all-in to answer
    chances = model.policy.get_distribution(torch.from_numpy(step.observation)).distribution.probs
    played = np.zeros((60, 9))
    for index in range(9):
        stand_ins = np.resize([1, 0], 60)
        where = np.where(step.action_mask[:, index], index, stand_ins)
        played[np.arange(60), where] += chances[:, index].detach().numpy()
    agent = poker_agents.make_agent(tmp_path / "ppo.zip")
    assert agent.action_probabilities(step.observation, step.action_mask) == pytest.approx(played, abs=1e-5)


def test_reset_infos_name_the_opponents_of_the_episode_that_has_just_begun():
    env = poker_env.sb3.HoldemVecEnv(32, opponents=poker_env.Pool(["call", "maniac"]), seed=1)
    env.reset()
    for _ in range(6):
        announced = [info["opponents"] for info in env.reset_infos]
        *_, infos = env.step(np.zeros(32, int))
        assert [info["opponents"] for info in infos] == announced


def test_a_multi_input_policy_trains_on_tokens_and_its_file_is_an_agent(tmp_path):
    from stable_baselines3.common.vec_env import VecNormalize

    def trained(wrap):
        env = wrap(poker_env.sb3.HoldemVecEnv(8, seed=1, strict=True, observation=pe.Tokens(12)))
        model = MaskablePPO("MultiInputPolicy", env, n_steps=8, policy_kwargs={"net_arch": [8]}, seed=0)
        model.learn(64).save(tmp_path / "model.zip")
        return model

    model = trained(lambda env: VecNormalize(env, norm_obs=False))
    agent = poker_agents.make_agent(tmp_path / "model.zip")
    step = poker_env.BatchEnv(32, seed=0, observation=agent.observation).reset()
    theirs = model.policy.get_distribution(
        model.policy.obs_to_tensor(step.observation)[0], step.action_mask > 0
    )
    expected = theirs.distribution.probs.detach().numpy()
    assert agent.action_probabilities(step.observation, step.action_mask) == pytest.approx(expected, abs=1e-5)
    assert poker_env.match([agent, "trained"], 20, seed=1).hands == 20
    with pytest.raises(ValueError, match=r"needs the observation Tokens\(length=12, .*\) of 2 players"):
        agent.action_probabilities(np.zeros((32, 189)), step.action_mask)
    trained(lambda env: VecNormalize(env, norm_obs_keys=["amounts"]))
    with pytest.raises(ValueError, match="VecNormalize"):
        poker_agents.make_agent(tmp_path / "model.zip")
