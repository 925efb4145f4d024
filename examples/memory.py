"""Memory pays: the same learner, with and without statistics on its opponent, in sessions against a pool.

Each session's opponent is `call`, `maniac` or `fold`. Against the last, any raise wins the pot; against the
others, it takes a hand. It needs the extra `train`.
"""

import argparse

import numpy as np
from gymnasium.spaces import Box
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecEnvWrapper, VecMonitor

import poker_agents
import poker_env
from poker_env.sb3 import HoldemVecEnv

HANDS = 30


class Notes(VecEnvWrapper):
    """Shows the learner features of this hand and, with `memory`, what the opponent has done this session."""

    def __init__(self, env: HoldemVecEnv, memory: bool) -> None:
        self.layout, self.memory = env.options.layout, memory
        self.seen = np.zeros((env.num_envs, 3), np.float32)
        size = poker_agents.features(env.reset(), version=2).shape[1] + 3
        super().__init__(env, Box(-np.inf, np.inf, (size,), np.float32))

    def show(self, observations: np.ndarray, new_session: np.ndarray) -> np.ndarray:
        history = observations[:, self.layout["history"]].reshape(len(observations), -1, 4)
        actor, kind = (history[..., 0] * 10).round(), (history[..., 2] * 3).round()
        called, raised = (((actor == 2) & (kind == code)).any(axis=1) for code in (2, 3))
        ended = observations[:, self.layout["last_outcome"]].any(axis=1)
        folded = ended & (observations[:, self.layout["last_in_hand"]][:, 1] == 0)
        self.seen[new_session] = 0
        self.seen = np.maximum(self.seen, np.column_stack([folded, called, raised]))
        return np.hstack([poker_agents.features(observations, version=2), self.seen * self.memory])

    def reset(self) -> np.ndarray:
        return self.show(self.venv.reset(), np.ones(self.num_envs, bool))

    def step_wait(self):
        observations, rewards, done, infos = self.venv.step_wait()
        return self.show(observations, done), rewards, done, infos


def tables(memory: bool, seed: int) -> Notes:
    pool = poker_env.Pool(["call", "maniac", "fold"])
    options = {"episode": "session", "max_hands": HANDS, "stack": 100, "bet_sizes": (1.0,)}
    return Notes(HoldemVecEnv(512, opponents=pool, seed=seed, all_in_ev=True, **options), memory)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_500_000)
    parser.add_argument("--sessions", type=int, default=5120, help="to measure each learner over")
    arguments = parser.parse_args()
    for memory in (False, True):
        settings = {
            "n_steps": 32,
            "batch_size": 2048,
            "n_epochs": 2,
            "gamma": 0.9,
            "gae_lambda": 0.8,
            "learning_rate": 2e-3,
        }
        model = MaskablePPO("MlpPolicy", tables(memory, 1), seed=1, **settings).learn(arguments.steps)
        won, _ = evaluate_policy(
            model, VecMonitor(tables(memory, 2)), arguments.sessions, return_episode_rewards=True
        )
        rates = 100 * np.array(won) / HANDS
        error = 1.96 * rates.std() / len(rates) ** 0.5
        print(f"{'with' if memory else 'without'} memory: {rates.mean():+.0f} ± {error:.0f} bb/100")
