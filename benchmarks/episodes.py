"""What PPO learns from episodes longer than a hand. Runs are kept under runs/, and carry on after Ctrl-C.

`sit-and-go` tunes `trained` on "icm", and seats it with five copies of `trained`. `memory` trains the same
perceptron with and without a memory against a population, and measures both against unseen members.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import poker_agents
import poker_engine as pe
import poker_env
from poker_env.cli.flags.table import TOURNAMENTS
from poker_env.training import TrainConfig, resume, train

SEED = 2027
PRIZES = (3, 3)
LEVELS = TOURNAMENTS["sit-and-go"]["levels"]
SIT_AND_GO = {"num_players": 6, "episode": "game", "stack": 1500, "prizes": PRIZES, "levels": LEVELS}
BUBBLE = (1000, 4500, 3500)  # the button, who folds; the small blind, who shoves; and the big blind
IN_SESSIONS = {"hidden": (128, 128), "threads": 1, "eval_hands": 0, "tables": 256, "minibatch": 4096}
IN_SESSIONS |= {"optimiser": "soap", "learning_rate": 3e-3}


def policy_of(folder: Path, config: TrainConfig, **more: Any) -> str:
    if (folder / "resume.safetensors").exists():
        return str(resume(folder, against=more.get("against")))
    return str(train(folder, config, **more))


def bubble_calls(agent: str) -> None:
    """What a call gains on a fold, against the hands with which `trained` raises there."""
    stakes = pe.TableConfig(small_blind=100, big_blind=200)
    blinds = pe.new_hand(stakes, BUBBLE, 0, pe.shuffled_deck(1)).child(pe.Action(pe.Kind.FOLD))
    shoves = poker_env.strategy("trained", blinds)[:, 2:].sum(axis=1)
    facing = blinds.child(pe.Action(pe.Kind.RAISE, BUBBLE[1]))
    stacks = np.array(BUBBLE) + np.outer([-stakes.big_blind, BUBBLE[2], -BUBBLE[2]], [0, -1, 1])
    worth = {"big blinds": stacks[:, 2] / stakes.big_blind, "buy-ins": pe.icm(stacks, PRIZES)[:, 2]}
    for hand in ("AA", "JJ", "AKo", "AJo", "55", "A8o", "KTo"):
        held, equity = pe.range_weights(hand), pe.equity([hand, shoves]).equity[0]
        gains = [f"{np.dot([-1, equity, 1 - equity], each):+.2f} {unit}" for unit, each in worth.items()]
        calls = [np.average(poker_env.strategy(x, facing)[:, 1], weights=held) for x in ("trained", agent)]
        print(f"{hand:4} gains {' and '.join(gains)}; trained calls {calls[0]:.0%}, and it {calls[1]:.0%}")


def sit_and_go(minutes: float, seed: int, count: int | None) -> None:
    config = TrainConfig(cpu_minutes=minutes, seed=seed, threads=1, eval_hands=0)
    folder = Path(f"runs/episodes/sit-and-go-{minutes:g}-{seed}")
    agent = policy_of(folder, config, start_from="trained", **SIT_AND_GO)
    result = poker_env.match([agent, *["trained"] * 5], games=count or 6000, seed=SEED, **SIT_AND_GO)
    print(f"Beside five of trained, it returns {result.roi[0]:+.1%} ± {result.roi_ci95[0]:.1%}")
    bubble_calls(agent)


def memory(minutes: float, seed: int, count: int | None) -> None:
    seen = poker_env.Pool(poker_agents.population(500, seed=1))
    unseen = poker_agents.population(200, seed=1, split="test")
    for network in ("recurrent", "mlp"):
        config = TrainConfig(network=network, cpu_minutes=minutes, seed=seed, **IN_SESSIONS)
        folder = Path(f"runs/episodes/{network}-{minutes:g}-{seed}")
        agent = policy_of(folder, config, against=seen, episode="session", max_hands=100)
        result = poker_env.adaptation(agent, unseen, sessions=count or 40_000, seed=SEED)
        rates = {
            "hands 1 to 10": result.in_hands(1, 10),
            "51 to 100": result.in_hands(51, 100),
            "the gain": result.gain(early=(1, 10), late=(51, 100)),
            "all hands": result.overall,
        }
        shown = "; ".join(f"{name} {rate.bb_per_100:.0f} ± {rate.ci95:.0f}" for name, rate in rates.items())
        print(f"{network}, seed {seed}: {shown}", flush=True)


if __name__ == "__main__":
    parts = {"sit-and-go": sit_and_go, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time, for each run")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--count", type=int, help="of games or sessions, to measure with")
    arguments = parser.parse_args()
    for each_seed in arguments.seeds:
        parts[arguments.part](arguments.minutes, each_seed, arguments.count)
