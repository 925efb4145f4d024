"""What a release promised, as plain data. `tests/release/test_first_release.py` compares it with today's.

To record a release, run this file with that release on the path, and give it a folder to write to.
"""

import argparse
import enum
import hashlib
import importlib
import inspect
import json
import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np

import poker_agents
import poker_engine as pe
import poker_env
from poker_env.cli.parser import build_parser

PACKAGES = ("poker_engine", "poker_agents", "poker_env", "poker_env.sb3", "poker_env.training")
TABLES = {
    "heads-up": {},
    "six with antes": {"num_players": 6, "ante": 1, "big_blind_ante": 10, "stack_range": (30, 2000)},
    "long hands": {"num_players": 3, "bet_sizes": (0.01, 0.02), "stack": 10**6},
    "game": {"num_players": 4, "episode": "game", "add_blind": 5, "max_hands": 9, "shuffle_seats": True},
    "push/fold": {"push_fold": True, "stack": 100},
}


def parameters(function):
    """Each parameter's name, kind and default, in order."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return [[p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in found]


def surface():
    """Every public name and member, with its parameters if it can be called."""
    names = {}
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            value, path = getattr(package, name), f"{package.__name__}:{name}"
            is_enum = isinstance(value, enum.EnumType)
            names[path] = parameters(value) if callable(value) and not is_enum else None
            ours = [kind for kind in getattr(value, "__mro__", ()) if kind.__module__.startswith("poker_")]
            for member in {member for kind in ours for member in vars(kind) if member[0] != "_"}:
                attribute = inspect.getattr_static(value, member)
                names[f"{path}.{member}"] = parameters(attribute) if inspect.isfunction(attribute) else None
    return dict(sorted(names.items()))


def flags():
    """Each command's flags, with how many values each takes and what they may be."""
    (commands,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    return {
        f"{command} {flag}": [action.nargs, list(action.choices or ())]
        for command, parser in commands.choices.items()
        for action in parser._actions
        for flag in action.option_strings or [action.dest]
    }


class Digest:
    def __init__(self):
        self.hash = hashlib.sha256()

    def add(self, *values):
        for value in values:
            self.hash.update(np.asarray(value, np.float32).tobytes())


def some_action(masks, turn):
    """An unmasked action that depends on nothing but the mask and the turn, and is seldom the last."""
    masks = np.atleast_2d(masks)
    numbers = np.arange(masks.size).reshape(masks.shape) + 97 * turn + 1
    liking = (numbers**2 * 7919 % 1009 + 1.0) * masks
    liking[:, [0, -1]] /= 2
    return liking.argmax(axis=1)


def play(options, seed):
    """Digests of all that the three kinds of env show, and the results of bots, at one table."""
    batch, aec, gym = Digest(), Digest(), Digest()
    tables = poker_env.BatchEnv(16, seed=seed, **options)
    step = tables.reset()
    for turn in range(150):
        step = tables.step(some_action(step.action_mask, turn))
        batch.add(step.observation, step.action_mask, step.seat, step.rewards.round(3))
        batch.add(step.done, step.hand_done, step.truncated)

    env = poker_env.env(**options)
    for episode in range(6):
        env.reset(seed=None if episode else seed)
        for turn, agent in enumerate(env.agent_iter()):
            seen, reward, *over, _ = env.last()
            aec.add(int(agent[-1]), seen["observation"], seen["action_mask"], reward, over, env.state())
            env.step(None if any(over) else some_action(seen["action_mask"], turn)[0])

    learner = gymnasium.make("poker_env:Holdem-v0", opponents=poker_env.Pool(["tight", "random"]), **options)
    _, info = learner.reset(seed=seed)
    for turn in range(100):
        seen, reward, *over, info = learner.step(some_action(info["action_mask"], turn)[0])
        gym.add(seen, np.round(reward, 3), over)
        if any(over):
            _, info = learner.reset()

    bots = (["tight", "random", "equity", "maniac"] * 2)[: options.get("num_players", 2)]
    simulated = poker_env.simulate(bots, 300, seed=seed, **options)
    matched = poker_env.match(bots, 300, seed=seed, all_in_ev=False, **options)
    return {
        "batch": batch.hash.hexdigest()[:16],
        "aec": aec.hash.hexdigest()[:16],
        "gym": gym.hash.hexdigest()[:16],
        "simulate": [simulated.decisions, simulated.winnings, simulated.wins],
        "match": np.round([matched.bb_per_100, matched.vpip, matched.pfr, matched.aggression], 5).tolist(),
    }


def probabilities(path):
    """What a stored policy does at a few dozen decisions, at two and at six seats."""
    agent, rows = poker_agents.make_agent(path), []
    for players in (2, 6):
        tables = poker_env.BatchEnv(32, seed=3, num_players=players)
        step = tables.reset()
        for turn in range(4 * players):
            step = tables.step(np.where(np.arange(32) % 2, 1, some_action(step.action_mask, turn)))
        rows += agent.action_probabilities(step.observation, step.action_mask).tolist()
    return np.round(rows, 6).tolist()


def hands(path):
    return [
        [list(map(int, hand.finishing_stacks)), list(hand.players)] for hand in poker_env.read_hands(path)
    ]


def stop_halfway(report):
    if report.progress >= 0.5:
        raise KeyboardInterrupt


def record(folder):
    from poker_env import training

    poker_env.simulate(["tight", "random", "maniac"], 6, seed=1, ante=1, history=folder / "hands.phhs")
    shutil.copy(Path(poker_agents.__file__).with_name("shipped") / "heads_up.safetensors", folder)
    small = {"tables": 32, "rollout": 8, "hidden": (8,), "minibatch": 64, "eval_hands": 0}
    config = training.TrainConfig(steps=2048, snapshot_every=2, save_seconds=0, **small)
    try:
        training.train(folder / "run", config, on_report=stop_halfway)
    except KeyboardInterrupt:
        for log in (folder / "run").glob("events.*"):
            log.unlink()
    promises = {
        "surface": surface(),
        "flags": flags(),
        "decks": {seed: pe.shuffled_deck(seed).tolist() for seed in (0, 7, 2**64 - 1)},
        "play": {f"{name} {seed}": play(TABLES[name], seed) for name in TABLES for seed in (1, 2)},
        "hands": hands(folder / "hands.phhs"),
        "policies": {
            name: probabilities(folder / name) for name in ("heads_up.safetensors", "run/policy.safetensors")
        },
    }
    parts = (
        f"{json.dumps(topic)}: {{\n"
        + ",\n".join(f"{json.dumps(str(k))}: {json.dumps(v)}" for k, v in part.items())
        + "\n}"
        for topic, part in (promises | {"hands": dict(enumerate(promises["hands"]))}).items()
    )
    (folder / "promises.json").write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
