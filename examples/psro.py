"""PSRO (Lanctot and others, 2017): a league that keeps adding a best response to its own Nash mixture.

    python examples/psro.py

It needs the extra `train`. In Kuhn and Leduc, the mixture's exploitability is exact.
"""

import argparse
import time

import poker_env
from poker_env.training import TrainConfig, train

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--variant", default="kuhn", choices=("kuhn", "leduc"))
parser.add_argument("--generations", type=int, default=8)
parser.add_argument("--steps", type=int, default=300_000, help="decisions for each best response")
parser.add_argument("--hands", type=int, default=100_000, help="in each match of the round robin")
args = parser.parse_args()

folder = time.strftime(f"runs/psro-{args.variant}-%Y%m%d-%H%M%S")
settings = {"tables": 1024, "rollout": 4, "hidden": (64,), "minibatch": 512, "learning_rate": 0.01}
league, weights = ["random"], [1.0]
for generation in range(1, args.generations + 1):
    config = TrainConfig(steps=args.steps, seed=generation, eval_hands=0, **settings)
    mixture = poker_env.Pool(league, weights)
    league.append(train(f"{folder}/{generation}", config, against=mixture, variant=args.variant))

    weights = poker_env.round_robin(league, args.hands, seed=0, variant=args.variant).nash_weights
    gap = poker_env.exploitability(poker_env.Pool(league, weights), variant=args.variant).exploitability
    print(f"generation {generation}: weights {[round(w, 2) for w in weights]}, exploitability {gap:.4f}")
