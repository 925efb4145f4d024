"""How well each algorithm learns for its CPU time, beside OpenSpiel's own NFSP and Deep CFR.

    python benchmarks/baselines.py                          everything, which takes about 29 CPU hours
    python benchmarks/baselines.py leduc --scale 0.25       one part, with a quarter of the budgets
    python benchmarks/baselines.py flop --seeds 0

Every run has one thread and a budget in CPU time, so copies with different parts or seeds can share a
machine. Runs are saved under `--out` as they go: the same command carries on, or prints what is finished.
OpenSpiel's runs have the settings that its examples give and ten times the budget, and start over if stopped.
The picture has each method's longest finished runs on Leduc in that folder.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

import poker_env
from poker_agents import Checkpoint
from poker_env import training
from poker_env.training.curves import Band
from poker_env.training.stored import curves_in

Curve = list[tuple[float, float]]  # CPU minutes, and the measure
#: Learns a little each time that it is advanced, and gives a function that measures its exploitability.
Peer = Iterator[Callable[[], float]]
_PEER_POINTS, _MATCH_HANDS = 5, 400_000


def open_spiel_nfsp(seed: int) -> Peer:
    from open_spiel.python import policy, rl_environment
    from open_spiel.python.algorithms.exploitability import exploitability
    from open_spiel.python.pytorch import nfsp

    env = rl_environment.Environment("leduc_poker")
    env.seed(seed)
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"], [128]
    settings = {"replay_buffer_capacity": 200_000, "update_target_network_every": 19_200}
    settings |= {"epsilon_start": 0.06, "epsilon_end": 0.001, "epsilon_decay_duration": 20_000_000}
    agents = [nfsp.NFSP(p, *sizes, 2_000_000, 0.1, seed=10 * seed + 5 * p, **settings) for p in (0, 1)]

    def average_policy(state: Any) -> dict[int, float]:
        player, legal = state.current_player(), state.legal_actions()
        seen = {"info_state": {player: state.information_state_tensor()}, "legal_actions": {player: legal}}
        with agents[player].temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
            step = rl_environment.TimeStep(seen | {"current_player": player}, None, None, None)
            chances = agents[player].step(step, is_evaluation=True).probs
        return {action: chances[action] for action in legal}

    while True:
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.observations["current_player"]].step(step).action])
        for agent in agents:
            agent.step(step)
        yield lambda: exploitability(env.game, policy.tabular_policy_from_callable(env.game, average_policy))


def open_spiel_deep_cfr(seed: int) -> Peer:
    """Its policy network is trained only to be measured, and that time is not counted against it."""
    import pyspiel
    from open_spiel.python import policy
    from open_spiel.python.algorithms.exploitability import exploitability
    from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver

    np.random.seed(seed)
    game, layers = pyspiel.load_game("leduc_poker"), (64, 64, 64)
    solver = DeepCFRSolver(game, layers, layers, 1, 1500, 1e-3, 2048, 2048, 10**6, 5000, 750, seed=seed)
    learn_policy, solver._learn_strategy_network = solver._learn_strategy_network, lambda: None

    def average_policy(state: Any) -> dict[int, float]:
        chances = solver.action_probabilities(state)  # which leaves some weight on illegal actions
        return {action: chance / sum(chances.values()) for action, chance in chances.items()}

    def measure() -> float:
        solver._reinitialize_policy_network()
        learn_policy()
        return exploitability(game, policy.tabular_policy_from_callable(game, average_policy))

    while True:
        solver.solve()
        yield measure


def run_peer(folder: Path, minutes: float, peer: Peer) -> tuple[Curve, float]:
    path = folder / "curve.json"
    curve: Curve = json.loads(path.read_text()) if path.exists() else []
    if not curve or curve[-1][0] < minutes:
        folder.mkdir(parents=True, exist_ok=True)
        curve, spent = [], 0.0
        for point in np.linspace(0, minutes, _PEER_POINTS + 1)[1:]:
            if spent >= point:
                continue
            while spent < point:
                began, measure = time.process_time(), next(peer)
                spent += (time.process_time() - began) / 60
            curve.append((spent, float(measure())))
            path.with_suffix(".new").write_text(json.dumps(curve))
            path.with_suffix(".new").replace(path)
            print(f"  {spent:.1f} CPU minutes: {curve[-1][1]:.3f}", flush=True)
    (folder / "result.json").write_text(json.dumps(curve[-1][1]))
    return curve, curve[-1][1]


class Method(NamedTuple):
    minutes: float
    variant: str = "leduc"
    settings: dict[str, Any] | None = None
    peer: Callable[[int], Peer] | None = None


_ALGORITHMS = ("ppo", "nfsp", "deep-cfr")
_FROM_SCRATCH = {
    "optimiser": "soap",
    "learning_rate": 3e-3,
    "gae_lambda": 0.3,
    "entropy": 0.04,
    "final_entropy": 0.002,
    "bfloat16": True,  # faster only on a CPU that has instructions for it
}
PARTS = {
    "leduc": {name: Method(20, settings={"algorithm": name}) for name in _ALGORITHMS},
    "open-spiel": {
        "OpenSpiel nfsp": Method(200, peer=open_spiel_nfsp),
        "OpenSpiel deep-cfr": Method(200, peer=open_spiel_deep_cfr),
    },
    "flop": {
        name: Method(30, "flop", {"algorithm": name, "exact_points": 0})
        for name in ("ppo", "deep-cfr", "range-gradient")
    },
    "no-limit": {
        "sequence": Method(30, "no-limit", {"network": "sequence", "eval_hands": 0, **_FROM_SCRATCH})
    },
}


def final_measure(policy: Path, variant: str, seed: int) -> float:
    """The exact exploitability, or in no-limit the bb/100 won from `tight`."""
    if variant == "no-limit":
        return poker_env.match([policy, "tight"], _MATCH_HANDS, seed=1000 + seed, threads=1).bb_per_100[0]
    return poker_env.exploitability(policy, variant=variant, threads=1).exploitability


def run_ours(folder: Path, minutes: float, method: Method, seed: int) -> tuple[Curve, float]:
    policy, result = folder / "policy.safetensors", folder / "result.json"
    if not result.exists():
        if (folder / "resume.safetensors").exists():
            training.resume(folder)
        else:
            config = training.TrainConfig(cpu_minutes=minutes, seed=seed, threads=1, **method.settings or {})
            training.train(folder, config, variant=method.variant)
        result.write_text(json.dumps(final_measure(policy, method.variant, seed)))
    seconds = curves_in(Checkpoint.load(policy), policy)[1]
    points = training.read_curves(folder).get("exploitability", [])
    return [(seconds[steps] / 60, value) for steps, value in points], json.loads(result.read_text())


def run(out: Path, name: str, method: Method, minutes: float, seed: int) -> tuple[Curve, float]:
    folder = out / f"{method.variant}-{name.replace(' ', '-')}-{minutes:g}m-seed{seed}"
    if method.peer:
        return run_peer(folder, minutes, method.peer(seed))
    return run_ours(folder, minutes, method, seed)


def longest_leduc_curves(out: Path) -> dict[str, list[Curve]]:
    curves = {}
    for name, method in (PARTS["leduc"] | PARTS["open-spiel"]).items():
        seeds = defaultdict(list)
        for result in out.glob(f"leduc-{name.replace(' ', '-')}-*/result.json"):
            minutes, seed = result.parent.name.rsplit("-", 2)[1:]
            seeds[float(minutes.removesuffix("m"))].append(int(seed.removeprefix("seed")))
        if seeds:
            curves[name] = [run(out, name, method, max(seeds), seed)[0] for seed in seeds[max(seeds)]]
    return curves


def plot(curves: dict[str, list[Curve]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.8), dpi=110, layout="constrained")
    axes = figure.subplots()
    for label, runs in curves.items():
        Band.of(runs).draw(axes, f"{label}, {len(runs)} seed{'s' * (len(runs) > 1)}")
    axes.set(xscale="log", yscale="log", xlabel="CPU minutes", ylabel="exploitability, antes a hand")
    axes.set(title="Leduc")
    axes.grid(alpha=0.3, which="both")
    axes.legend(fontsize=8)
    figure.savefig(path)
    print(f"Saved {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--only", nargs="+", metavar="METHOD", help="these methods of those parts")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every budget")
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"))
    args = parser.parse_args()
    if unknown := set(args.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    torch.set_num_threads(1)

    for part in args.parts or PARTS:
        for name, method in PARTS[part].items():
            minutes = method.minutes * args.scale
            for seed in args.seeds if name in (args.only or [name]) else ():
                _, result = run(args.out, name, method, minutes, seed)
                measure = "bb/100 from tight" if method.variant == "no-limit" else "exploitability"
                label = f"{method.variant}, {name}, {minutes:g} CPU minutes, seed {seed}"
                print(f"{label:60} {result:8.3f} {measure}", flush=True)
    if leduc := longest_leduc_curves(args.out):
        plot(leduc, args.out / "leduc.png")


if __name__ == "__main__":
    main()
