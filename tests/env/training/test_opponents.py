import sys

import numpy as np
import pytest

from poker_env import Pool, training
from small_runs import small_learner, stop_after

pytest.importorskip("torch")
SMALL = {"tables": 64, "rollout": 4, "hidden": (16,), "eval_hands": 10, "threads": 1, "save_seconds": 0}


def test_self_in_a_pool_is_the_policy_as_it_is():
    config = training.TrainConfig(**SMALL | {"tables": 4000}, gae_lambda=1)
    ppo = small_learner(config, Pool(["fold", "self"], [3, 1]), variant="kuhn")
    samples = ppo.play()[1]
    uncalled = np.isclose(samples.returns[samples.actions == 2, 0], 2 / 3)
    # A new policy calls half of the time. It leaves a chance to bet in three hands of four; `fold` in all.
    assert 1 - uncalled.mean() == pytest.approx((1 / 2 * 3 / 4) / (3 + 3 / 4), abs=0.02)


def test_a_pool_of_names_is_resumed_from_the_file(tmp_path, poker):
    with pytest.raises(KeyboardInterrupt):
        pool = Pool(["maniac", "self", "call"], [1, 2, 1])
        training.train(
            tmp_path, training.TrainConfig(**SMALL, steps=512), on_report=stop_after(1), against=pool
        )
    assert "bb/100 from pool(maniac, call)" in poker("train", "--resume", tmp_path)


def test_a_pool_that_is_written_as_a_name_may_hold_self(tmp_path, poker):
    flags = ["--against", "poker_agents:Pool(['self', 'call'], [1, 3])", "--eval-hands", 10]
    assert "from pool(call)" in poker("train", "--out", tmp_path, "--steps", 1, "--tables", 8, *flags)


def test_against_self_alone_is_self_play(tmp_path, poker):
    flags = "--against self --variant kuhn --steps 1 --tables 8"
    assert "exploitable" in poker("train", "--out", tmp_path, *flags.split())


@pytest.mark.parametrize(
    "against", ["--against my_bots:Mine", "--against my_bots:Mine self --against-weights 0.25 0.75"]
)
def test_resuming_does_not_import_an_opponent_that_only_the_file_names(tmp_path, poker, monkeypatch, against):
    (tmp_path / "my_bots.py").write_text("from poker_agents import CallBot as Mine")
    monkeypatch.chdir(tmp_path)
    poker("train", "--out", "run", "--steps", 1, "--tables", 8, "--eval-hands", 0, *against.split())
    del sys.modules["my_bots"]
    assert against in poker("train", "--resume", "run", status=2) and "my_bots" not in sys.modules
    assert "Saved" in poker("train", "--resume", "run", *against.split())
    del sys.modules["my_bots"]
