import pickle
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import poker_env
from support import Caller, run_python, sample_masked

ID = "poker_env:Holdem-v0"
GAME = {"episode": "game", "max_hands": 5, "shuffle_seats": True, "num_players": 3}
pytestmark = pytest.mark.filterwarnings("ignore::poker_env.MaskedActionWarning")


def episode(env, choose):
    total, over = 0.0, False
    while not over:
        _, reward, terminated, truncated, _ = env.step(choose(env.unwrapped.action_masks()))
        total, over = total + reward, terminated or truncated
    return total


@pytest.mark.parametrize(
    "options", [{}, {"num_players": 6, "opponents": poker_env.Pool(["tight", "trained"])}, GAME]
)
def test_gymnasiums_checker(options):
    check_env(gymnasium.make(ID, **options).unwrapped)


def test_walks_are_counted():
    env, returns, masks = gymnasium.make(ID, opponents="fold", strict=True), [], set()
    for hand in range(100):
        masks.add(tuple(env.reset(seed=None if hand else 0)[1]["action_mask"]))
        returns.append(episode(env, lambda mask: np.flatnonzero(mask)[-1]))
    assert np.mean(returns) == 0.75
    assert (0, 1, 0, 0, 0, 0, 0, 0, 0) in masks
    with pytest.raises(ValueError, match="episode is over"):
        env.step(1)


def test_the_mean_return_is_the_win_rate_that_simulate_finds():
    opponents = ["tight", "maniac", "fold"]
    env, total = gymnasium.make(ID, num_players=4, opponents=opponents), 0
    for hand in range(200):
        env.reset(seed=None if hand else 5)
        total += episode(env, lambda mask: 1)
    assert 10 * total == pytest.approx(poker_env.simulate(["call", *opponents], 200, seed=5).winnings[0])


def test_a_pool_is_drawn_from_for_each_hand_and_can_be_replaced():
    often, seldom, later = Caller(), Caller(), Caller()
    env = gymnasium.make(ID, opponents=poker_env.Pool([often, seldom], [3, 1]))
    for hand in range(300):
        env.reset(seed=None if hand else 5)
        episode(env, lambda mask: 1)
    assert (
        len(often.seen) + len(seldom.seen) == 1200
        and len(seldom.seen) % 4 == 0
        and 220 < len(seldom.seen) < 380
    )
    with pytest.raises(ValueError, match="Pool"):
        env.unwrapped.set_opponents(["call", "call"])
    env.unwrapped.set_opponents(later)
    env.reset()
    episode(env, lambda mask: 1)
    assert len(later.seen) == 4


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("options", [{"num_players": 3, "opponents": "tight"}, GAME], ids=["hand", "game"])
def test_the_native_vector_env_does_what_gymnasiums_own_does(mode, options):
    native = gymnasium.make_vec(ID, 4, autoreset_mode=mode, **options)
    plain = gymnasium.make_vec(ID, 1, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(native, poker_env.HoldemVectorEnv) and native.metadata["autoreset_mode"] is mode
    ours, theirs, rng, episodes = native.reset(seed=3), plain.reset(seed=3), np.random.default_rng(0), 0
    for _ in range(200):
        assert all(np.array_equal(a[0], b[0]) for a, b in zip(ours[:-1], theirs[:-1], strict=True))
        for key in theirs[-1].keys() - {"final_info"}:
            assert np.array_equal(ours[-1][key][0], theirs[-1][key][0]), key
        actions, earlier = sample_masked(native.action_masks(), rng), ours[0]
        ours, theirs = native.step(actions), plain.step(actions[:1])
        assert not np.shares_memory(earlier, ours[0]) and native.observation_space.contains(ours[0])
        episodes += ours[2][0] or ours[3][0]
    assert episodes > 10


def test_without_autoreset_finished_tables_are_reset_by_mask():
    envs = gymnasium.make_vec(ID, 8, autoreset_mode="disabled", opponents="call")
    envs.reset(seed=0)
    before, _, done, _, _ = envs.step(np.zeros(8, int))
    assert 0 < done.sum() < 8
    with pytest.raises(ValueError, match="reset_mask"):
        envs.step(np.ones(8, int))
    after, _ = envs.reset(options={"reset_mask": done})
    assert np.array_equal((before != after).any(axis=1), done)


CHILDREN = """
import gymnasium, numpy as np, poker_env
from stable_baselines3.common.vec_env import SubprocVecEnv

def make():
    poker_env.simulate(["random"] * 2, 1000, threads=2)
    return gymnasium.make("poker_env:Holdem-v0", opponents="call")

if __name__ == "__main__":
    batch = poker_env.BatchEnv(8192, threads=2)
    batch.reset()
    batch.step(np.ones(8192, int))
    for method in ("fork", "spawn"):
        envs = gymnasium.vector.AsyncVectorEnv([make] * 2, context=method)
        envs.reset(seed=0)
        print(sum(envs.step(np.ones(2, int))[2].sum() for _ in range(4)))
        envs.close()
        envs = SubprocVecEnv([make] * 2, method)
        envs.reset()
        print(sum(envs.step(np.ones(2, int))[2].sum() for _ in range(4)))
        envs.close()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
def test_child_processes_work_after_a_threaded_batch(tmp_path):
    pytest.importorskip("stable_baselines3")
    (tmp_path / "children.py").write_text(CHILDREN)
    assert run_python(tmp_path / "children.py").stdout.split() == ["2"] * 4


@pytest.mark.slow
@pytest.mark.parametrize("imports", ["poker_env, pettingzoo, gymnasium", "gymnasium, pettingzoo, poker_env"])
def test_registration_works_in_either_import_order(imports):
    code = f"import {imports}; "
    code += "print(pettingzoo.spec('aec', 'poker_env/holdem-v0').id, gymnasium.spec('Holdem-v0').id)"
    assert run_python("-W", "error::UserWarning", "-c", code).stdout == "poker_env/holdem-v0 Holdem-v0\n"


def test_after_an_opponent_fails_the_learner_cannot_take_its_turn():
    class Failing:
        def act(self, *seen):
            raise RuntimeError("a bug in the opponent")

    env = gymnasium.make(ID, opponents=Failing())
    env.reset(options={"button": 0})
    with pytest.raises(RuntimeError, match="a bug"):
        env.step(1)
    with pytest.raises(ValueError, match="reset"):
        env.step(1)


def test_the_envs_give_tokens_in_their_space_and_for_each_final_observation():
    single = gymnasium.make(ID, observation="tokens", num_players=3, opponents="trained")
    check_env(single.unwrapped, skip_render_check=True)
    envs = gymnasium.make_vec(ID, 4, observation="tokens", opponents="call", autoreset_mode="same-step")
    observations, _ = envs.reset(seed=1)
    for _ in range(4):
        assert observations in envs.observation_space
        before, (observations, *_, infos) = observations, envs.step(np.ones(4, int))
    for row, final in enumerate(infos["final_obs"]):
        assert final in envs.single_observation_space and final["length"] == 8
        assert np.array_equal(final["cards"], before["cards"][row])


@pytest.mark.parametrize("mode", ["next-step", "same-step"])
def test_what_a_vector_env_returned_never_changes(mode):
    env = poker_env.HoldemVectorEnv(8, autoreset_mode=mode)
    kept, copies = [env.reset(seed=1)], []
    for _ in range(8):
        copies.append(pickle.dumps(kept[-1]))
        kept.append(env.step(np.ones(8, int)))
    env.reset()
    assert list(map(pickle.dumps, kept[:-1])) == copies
