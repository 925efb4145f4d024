"""Remake the shipped agent `trained` from nothing. After Ctrl-C or a crash, the same command carries on.

    python examples/remake_trained.py

It needs the extra `train`. docs/algorithms.md gives the cost.
"""

import argparse
from pathlib import Path

from poker_env.training import Report, TrainConfig, resume, train

SHARED = {"algorithm": "range-gradient", "draw_tables": True, "hidden": (256, 256, 256), "eval_hands": 0}
#: The settings of the stages. Each starts from the one before it.
STAGES = {
    "steps": (18e6, 42e6, 45e6),
    "seed": (11, 12, 13),
    "traversals": (24, 40, 40),
    "learning_rate": (2e-3, 1.2e-3, 8e-4),
    "entropy": (0.06, 0.014, 0.009),
    "final_entropy": (0.012, 0.008, 0.008),
    "entropy_decay": (4, 1, 1),
    "averaging": (0.05, 0.08, 0.08),
}

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--out", type=Path, default=Path("runs/trained"))
parser.add_argument("--scale", type=float, default=1.0, help="multiplies every stage's decisions")
parser.add_argument("--threads", type=int, default=1)
args = parser.parse_args()


def show(report: Report) -> None:
    if report.updates % 100 == 1:
        print(f"  {report.progress:.0%}, after {report.seconds / 60:.0f} minutes", flush=True)


earlier = None
for number, values in enumerate(zip(*STAGES.values(), strict=True), 1):
    print(f"Stage {number} of {len(STAGES['steps'])}")
    folder = args.out / f"stage-{number}"
    if (folder / "resume.safetensors").exists():
        policy = resume(folder, on_report=show)
    else:
        settings = dict(zip(STAGES, values, strict=True))
        settings["steps"] = round(settings["steps"] * args.scale)
        config = TrainConfig(**SHARED, **settings, threads=args.threads)
        policy = train(folder, config, start_from=earlier, on_report=show, num_players=10)
    earlier = folder
print(f"Saved {policy}")
