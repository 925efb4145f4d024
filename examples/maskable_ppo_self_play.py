"""MaskablePPO against a growing pool of its own earlier snapshots. Needs the extra `train`."""

import argparse
from pathlib import Path

from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import poker_env
from poker_agents import SB3Agent
from poker_env.sb3 import HoldemVecEnv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generations", type=int, default=10)
parser.add_argument("--steps", type=int, default=300_000, help="in each generation")
parser.add_argument("--out", type=Path, default=Path("runs/sb3-self-play"))
args = parser.parse_args()
args.out.mkdir(parents=True, exist_ok=True)

env = HoldemVecEnv(1024, opponents="random", seed=1)
scaled = VecNormalize(env, norm_obs=False, gamma=1.0)
settings = {
    "n_steps": 16,
    "batch_size": 2048,
    "n_epochs": 2,
    "gamma": 1.0,
    "learning_rate": 1e-3,
    "ent_coef": 0.02,
}
model = MaskablePPO("MlpPolicy", scaled, policy_kwargs={"net_arch": [128, 128]}, seed=1, **settings)

snapshots = []
for generation in range(1, args.generations + 1):
    model.learn(args.steps, reset_num_timesteps=False)
    path = args.out / f"generation_{generation}.zip"
    model.save(path)
    snapshots.append(SB3Agent(path))
    env.set_opponents(poker_env.Pool(snapshots[-5:]))
    result = poker_env.match([snapshots[-1], "random"], hands=10_000, seed=2)
    print(
        f"generation {generation}, against random: {result.bb_per_100[0]:+.0f} ± {result.ci95[0]:.0f} bb/100"
    )
