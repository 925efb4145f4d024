"""MaskablePPO against bots, then a match against each of them. Needs the extra `train`."""

import argparse

from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import poker_env
from poker_env.sb3 import HoldemVecEnv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=3_000_000)
parser.add_argument("--out", default="model.zip")
args = parser.parse_args()

env = HoldemVecEnv(1024, opponents=poker_env.Pool(["random", "call"]), seed=1)
# Rewards reach 100 big blinds, so they are scaled. Observations are left alone: an agent gets them raw.
scaled = VecNormalize(env, norm_obs=False, gamma=1.0)
network = {"net_arch": [128, 128]}
settings = {
    "n_steps": 16,
    "batch_size": 2048,
    "n_epochs": 2,
    "gamma": 1.0,
    "learning_rate": 1e-3,
    "ent_coef": 0.01,
}
model = MaskablePPO("MlpPolicy", scaled, policy_kwargs=network, seed=1, **settings).learn(args.steps)
model.save(args.out)

for bot in ("random", "call"):
    result = poker_env.match([args.out, bot], hands=50_000, seed=2)
    print(f"against {bot}: {result.bb_per_100[0]:+.0f} ± {result.ci95[0]:.0f} bb/100")
