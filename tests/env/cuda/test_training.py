"""`poker train --device cuda`. These need a GPU."""

import pytest

import poker_env
from poker_agents import Checkpoint
from poker_env import training
from small_runs import ALGORITHMS, small_config, stop_after

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")
SESSION = {"episode": "session", "max_hands": 3}
RUNS = [
    ("ppo", {}, {}),
    ("ppo", {"network": "towers", "optimiser": "soap"}, {}),
    ("ppo", {"network": "sequence", "observation": "tokens"}, {"num_players": 3}),
    ("ppo", {"network": "recurrent"}, SESSION),
    ("nfsp", {}, {"variant": "leduc"}),
    ("deep-cfr", {}, {"variant": "leduc"}),
    ("range-gradient", {"traversals": 2, "hidden": (16,), "eval_hands": 0, "threads": 1}, {}),
]


@pytest.mark.parametrize(("algorithm", "settings", "table"), RUNS, ids=str)
@pytest.mark.parametrize("resumed_on", ["cuda", "cpu"])
def test_a_run_on_a_gpu_resumes_on_either_device_and_plays(tmp_path, algorithm, settings, table, resumed_on):
    make = small_config if algorithm in ALGORITHMS else training.TrainConfig
    config = make(algorithm=algorithm, steps=3000, save_seconds=0, device="cuda", **settings)
    with pytest.raises(KeyboardInterrupt):
        training.train(tmp_path, config, on_report=stop_after(1), **table)
    policy = training.resume(tmp_path, device=resumed_on)
    assert Checkpoint.load(policy).training["steps"] >= 3000
    assert poker_env.simulate([policy] * table.get("num_players", 2), 12, seed=0, **table).hands == 12


def test_ppo_learns_on_a_gpu_to_beat_a_caller(tmp_path):
    config = training.TrainConfig(steps=300_000, eval_hands=0, device="cuda", seed=1, threads=1)
    policy = training.train(tmp_path, config, against="call")
    assert poker_env.match([policy, "call"], 4000, seed=1).bb_per_100[0] > 200
