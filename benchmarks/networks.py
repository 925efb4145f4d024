"""Networks beside an earlier checkout: a whole range, and `poker train` with the policy it makes.

    python benchmarks/networks.py PATH_TO_CHECKOUT

Each side runs in a process of its own, and they take turns. It needs the extra `train`.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import poker_agents
import poker_env

ROOT = Path(__file__).parent.parent


def range_rate(policy: str) -> float:
    """One decision on each street, asked about with all 1,326 holdings."""
    agent, batch, asks = poker_agents.make_agent(policy), poker_env.BatchEnv(8, seed=1), []
    step, holdings = batch.reset(), np.array(list(itertools.combinations(range(52), 2)))
    for _ in range(8):
        for observation, mask in zip(step.observation, step.action_mask, strict=True):
            rows = np.tile(observation, (len(holdings), 1))
            rows[:, :52] = 0
            np.put_along_axis(rows, holdings, 1, axis=1)
            asks.append((rows, np.tile(mask, (len(holdings), 1))))
        step = batch.step(np.ones(8, int))
    agent.action_probabilities(*asks[-1])
    start = time.process_time()
    for ask in asks * 4:
        agent.action_probabilities(*ask)
    return 4 * len(asks) / (time.process_time() - start)


def train_rate(folder: str, steps: str, seed: str) -> float:
    """Default settings, from the third update on."""
    config, marks = poker_env.training.TrainConfig(steps=int(steps), seed=int(seed), eval_hands=0), []
    poker_env.training.train(folder, config, on_report=lambda now: marks.append((now.steps, now.seconds)))
    return (marks[-1][0] - marks[2][0]) / (marks[-1][1] - marks[2][1])


def rate_in(checkout: Path, work, *arguments) -> float:
    paths = os.pathsep.join(str(checkout.resolve() / part) for part in ("", "engine", "agents"))
    env = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    if work is not train_rate:  # an idle BLAS thread spins, which would count as work
        env["OPENBLAS_NUM_THREADS"] = "1"
    command = [sys.executable, __file__, "--work", work.__name__, *map(str, arguments)]
    return float(subprocess.check_output(command, env=env | {"PYTHONPATH": paths}))


def report(label: str, pairs: list[list[float]]) -> None:
    now, then = map(statistics.median, zip(*pairs, strict=True))
    ratios = sorted(a / b for a, b in pairs)
    spread = f"({ratios[0]:.3g} to {ratios[-1]:.3g})"
    print(f"{label:52} {now:14,.0f} {then:13,.0f} {statistics.median(ratios):7.3g}x {spread}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--steps", type=int, default=4_000_000, help="of each training run")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    sides, rounds = {"now": ROOT, "then": args.checkout}, range(args.rounds)

    policy = ROOT / "tests/release/0.1/heads_up.safetensors"
    report(
        "ranges a CPU second",
        [[rate_in(side, range_rate, policy) for side in sides.values()] for _ in rounds],
    )

    with tempfile.TemporaryDirectory() as runs:
        pairs = [
            [rate_in(sides[name], train_rate, f"{runs}/{name}{seed}", args.steps, seed) for name in sides]
            for seed in rounds
        ]
        report("poker train, decisions a second", pairs)
        for name in sides:  # one short run differs much from the next, so each is shown
            policies = [f"{runs}/{name}{seed}/policy.safetensors" for seed in rounds]
            results = [poker_env.match([path, policy], 100_000, seed=2027) for path in policies]
            rates = ", ".join(f"{result.bb_per_100[0]:+.0f} ± {result.ci95[0]:.0f}" for result in results)
            print(f"  its policies, {name}, in bb/100 from the first release's agent: {rates}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        print(globals()[sys.argv[2]](*sys.argv[3:]))
    else:
        main()
