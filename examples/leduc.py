"""Train on Leduc, and plot how exploitable the policy is as it learns. Then train the same way on no-limit.

    python examples/leduc.py
    python examples/leduc.py --variant no-limit

No-limit has no exact exploitability, so there the plot shows what the policy wins from each bot.
"""

import argparse
import time

from poker_env import training

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--variant", default="leduc")
parser.add_argument("--minutes", type=float, default=5)
args = parser.parse_args()

folder = time.strftime(f"runs/{args.variant}-%Y%m%d-%H%M%S")
config = training.TrainConfig(minutes=args.minutes, eval_seconds=30)
training.train(folder, config, variant=args.variant, on_report=lambda r: print(f"{r.progress:.0%}", end="\r"))

for name, points in training.read_curves(folder).items():
    steps, value = points[-1]
    print(f"{name} after {steps:,} decisions: {value:.3f}")
training.plot_curves(folder, f"{folder}/curve.png")
print(f"The curve is in {folder}/curve.png")
