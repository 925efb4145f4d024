"""Fills a new release's folder: `python -m release.record FOLDER`, from `tests`. Never record one again.

Add the kinds of file and of table that the release brings, and leave out those that it writes as before.
"""

import contextlib
import json
import os
import sys
from pathlib import Path

import poker_engine as pe
import poker_env
from poker_env import training
from release import outputs
from release.outputs import TABLES
from stand_ins import Dealer, Slumbot

OWN = "release.outputs:make_network"
_SMALL = {"hidden": (8,), "eval_hands": 0, "exact_points": 0, "threads": 1, "save_seconds": 0, "steps": 4096}
_ROWS = _SMALL | {"tables": 32, "minibatch": 64, "learning_rate": 0.02}
_BUFFERS = {"gradient_steps": 2, "reservoir_size": 100}
RUNS = {
    "ppo": ("leduc", _ROWS | {"rollout": 8, "snapshot_every": 4, "critic_hidden": (8,), "exact_points": 4}),
    "nfsp": ("kuhn", _ROWS | _BUFFERS | {"algorithm": "nfsp", "rollout": 8, "replay_size": 100}),
    "deep-cfr": ("kuhn", _ROWS | _BUFFERS | {"algorithm": "deep-cfr", "traversals": 32}),
    "range-gradient": (
        "pot or all-in",
        _SMALL | {"algorithm": "range-gradient", "traversals": 2, "learning_rate": 0.01},
    ),
    "sequence": (
        "heads-up",
        _ROWS | {"network": "sequence", "rollout": 8, "critic_hidden": (8,), "snapshots": 1},
    ),
    "own": ("leduc", _ROWS | {"network": OWN, "observation": "flat", "rollout": 8, "critic_hidden": (8,)}),
}
SOLUTIONS = {
    "leduc": ({}, [("", ""), ("check, check", "Ks")]),
    "river": ({"tree": pe.BetTree(bets=[0.5, 1], cap=2)}, [("", ""), ("check, bet 50%", "")]),
    "flop spot": (
        {"tree": pe.BetTree(bets={"river": ["all-in"]})},
        [("check, check, check, check", "2c 7d")],
    ),
}


def record_runs(expected):
    def stop(report):
        if report.progress >= 0.75:
            expected["runs"][name] = {"steps": report.steps, "updates": report.updates, "budget": 4096}
            raise KeyboardInterrupt

    for name, (table, settings) in RUNS.items():
        with contextlib.suppress(KeyboardInterrupt):
            training.train(name, training.TrainConfig(**settings), on_report=stop, **TABLES[table])
        for log in Path(name).glob("events.*"):  # they are named after the machine
            log.unlink()
        how = {"table": table} | {"sequence": {"observation": "tokens"}, "own": {"network": OWN}}.get(
            name, {}
        )
        path = f"{name}/policy.safetensors"
        expected["agents"][path] = {"how": how, "chances": outputs.probabilities(path, **how)}


def record_solutions(expected):
    for table, (settings, nodes) in SOLUTIONS.items():
        path = f"{table.split()[0]}.safetensors"
        poker_env.solve(iterations=60, **settings, **TABLES[table]).save(path)
        expected["nodes"][path] = [[*place, outputs.node(path, *place)] for place in nodes]
        if table != "flop spot":
            expected["exploitability"][path] = poker_env.exploitability(path).exploitability
        if table == "leduc":
            expected["agents"][path] = {
                "how": {"table": table},
                "chances": outputs.probabilities(path, table),
            }


def record_journals(expected):
    """Each match is played whole, for what to expect, and then stopped halfway, for the files."""

    def stop(_):
        if len(server.results) >= 6:
            raise KeyboardInterrupt

    def files(name):
        return {"history": f"{name}.phhs", "journal": f"{name}.journal"}

    for name, agent in {"bots": "tight", "act": outputs.Caller()}.items():
        whole = poker_env.match([agent, "random"], 24, seed=1, history=(scratch := Path("whole.phhs")))
        expected["matches"][name] = {
            "result": outputs.figures(whole, "bb_per_100 ci95 vpip pfr aggression hands deals seed"),
            "hands": sorted(outputs.actions(scratch)),
        }
        scratch.unlink()
        with contextlib.suppress(KeyboardInterrupt):
            if name == "act":
                agent.decisions = 25
            poker_env.match([agent, "random"], 24 if name == "act" else 12, seed=1, **files(name))

    with Dealer(range(12)) as server, contextlib.suppress(KeyboardInterrupt):
        poker_env.play_acpc("tight", *server.address, seed=1, progress=stop, **files("acpc"))
    expected["remote_matches"]["acpc"] = server.results[:6]
    with Slumbot() as server, contextlib.suppress(KeyboardInterrupt):
        poker_env.play_slumbot("tight", server.url, 12, seed=1, aivat=True, progress=stop, **files("slumbot"))
    expected["remote_matches"]["slumbot"] = server.results


def record():
    topics = "network_inputs histories agents exploitability nodes runs matches remote_matches"
    expected = {topic: {} for topic in topics.split()}
    for table in ("heads-up", "six with antes", "game", "session", "limit", "leduc", "spot"):
        expected["network_inputs"][f"{table} 1"] = outputs.network_inputs(TABLES[table], 1)
    poker_env.simulate(["tight", "random", "maniac"], 4, seed=1, variant="limit", history="limit.phhs")
    expected["histories"]["limit.phhs"] = outputs.hands("limit.phhs")
    record_journals(expected)
    record_solutions(expected)
    record_runs(expected)
    parts = (
        f'"{topic}": {{\n'
        + ",\n".join(f'"{key}": {json.dumps(value)}' for key, value in part.items())
        + "\n}"
        for topic, part in expected.items()
    )
    Path("expected.json").write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    os.mkdir(sys.argv[1])
    os.chdir(sys.argv[1])  # so that no stored file has a path in it
    record()
