"""What the second release promised. `tests/release/test_second_release.py` compares it with today's.

To record it, run this file with that release on the path, and give it a folder to write to.
"""

import hashlib
import json
import shutil
import sys
from pathlib import Path

import numpy as np

import poker_agents
import poker_engine as pe
import poker_env
from release_record import Digest, flags, probabilities, some_action, stop_halfway, surface

SHIPPED = ("heads_up.safetensors", "multi_seat.safetensors", "short_stack.safetensors")
SPOT = pe.Spot(board="Ks9d5c2h", ranges=("QQ+, AKs:0.5", "99, 76s, KQs"), pot=201, stack=300)
SOLVED = {"leduc": {"variant": "leduc"}, "turn": {"spot": SPOT, "bet_sizes": (1.0,)}}
TABLES = {
    "limit": {"variant": "limit", "num_players": 6, "stack_range": (25, 300)},
    "limit game": {"variant": "limit", "num_players": 3, "episode": "game", "stack": 100, "max_hands": 9},
    "flop": {"variant": "flop"},
    "leduc": {"variant": "leduc"},
    "kuhn": {"variant": "kuhn"},
    "spot": {"spot": SPOT},
    "straddled": {"num_players": 10, "straddle": 20, "big_blind_ante": 10, "stack_range": (15, 900)},
    "long hands": {"num_players": 3, "bet_sizes": (0.001, 0.002), "stack": 10**12},
    "rebuys": {"num_players": 3, "rebuy": True, "stack": 200},
    "session": {"num_players": 4, "episode": "session", "max_hands": 5, "shuffle_seats": True},
    "session with rebuys": {"episode": "session", "max_hands": 4, "rebuy": True},
    "leduc session": {"variant": "leduc", "episode": "session", "max_hands": 3},
}


def play(options):
    """Digests of the deals, observations and info keys of a batch and an AEC env, and the results of bots."""
    batch, aec, keys = Digest(), Digest(), hashlib.sha256()
    tables = poker_env.BatchEnv(16, seed=1, **options)
    step = tables.reset()
    for turn in range(120):
        step, hands = tables.step(some_action(step.action_mask, turn)), tables.hands()
        batch.add(step.observation, step.action_mask, step.seat, step.rewards.round(3), step.done)
        batch.add(step.hand_done, step.truncated, hands.hole_cards, hands.board)
        keys.update(hands.info_keys().astype("<u8").tobytes())

    env = poker_env.env(**options)
    for episode in range(3):
        env.reset(seed=None if episode else 1)
        for turn, _ in enumerate(env.agent_iter()):
            seen, reward, *over, _ = env.last()
            state, counters = env.hand, env.simulation_data().game_data
            aec.add(seen["observation"], seen["action_mask"], reward, over, counters.wins)
            aec.add(counters.chip_wins, counters.chip_win_amounts, counters.players)
            for seat in range(state.num_seats):
                aec.add(pe.observe(state, seat))
                keys.update(pe.info_key(state, seat).to_bytes(8, "little"))
            env.step(None if any(over) else some_action(seen["action_mask"], turn)[0])

    bots = (["random", "maniac", "call"] * 4)[: options.get("num_players", 2)]
    simulated = poker_env.simulate(bots, 300, seed=1, **options)
    return {
        "batch": batch.hash.hexdigest()[:16],
        "aec": aec.hash.hexdigest()[:16],
        "keys": keys.hexdigest()[:16],
        "simulate": [simulated.decisions, simulated.winnings, simulated.wins],
    }


def probabilities_at(path, options):
    """What a stored agent does at a few dozen decisions of its own table."""
    agent, tables, rows = poker_agents.make_agent(path), poker_env.BatchEnv(12, seed=3, **options), []
    step = tables.reset()
    for turn in range(4):
        rows += agent.action_probabilities(step.observation, step.action_mask).tolist()
        step = tables.step(np.where(np.arange(12) % 2, 1, some_action(step.action_mask, turn)))
    return np.round(rows, 6).tolist()


def stored_agents(folder):
    found = {name: probabilities(folder / name) for name in SHIPPED}
    found |= {name: probabilities_at(folder / f"{name}.safetensors", SOLVED[name]) for name in SOLVED}
    return found | {"run": probabilities_at(folder / "run/policy.safetensors", SOLVED["leduc"])}


def record(folder):
    from poker_env import training

    for name in SHIPPED:
        shutil.copy(Path(poker_agents.__file__).with_name("shipped") / name, folder)
    for name, options in SOLVED.items():
        poker_env.solve(iterations=60, **options).save(folder / f"{name}.safetensors")
    small = {"tables": 32, "rollout": 8, "hidden": (8,), "minibatch": 64, "eval_hands": 0, "exact_points": 2}
    config = training.TrainConfig(steps=2048, snapshot_every=2, save_seconds=0, **small)
    try:
        training.train(folder / "run", config, on_report=stop_halfway, variant="leduc")
    except KeyboardInterrupt:
        for log in (folder / "run").glob("events.*"):
            log.unlink()
    promises = {
        "surface": surface(),
        "flags": flags(),
        "play": {name: play(options) for name, options in TABLES.items()},
        "agents": stored_agents(folder),
        "exploitability": {
            name: poker_env.exploitability(folder / f"{name}.safetensors").exploitability for name in SOLVED
        },
    }
    parts = (
        f"{json.dumps(topic)}: {{\n"
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in part.items())
        + "\n}"
        for topic, part in promises.items()
    )
    (folder / "promises.json").write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
