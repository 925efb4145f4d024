import numpy as np
import pytest

import poker_env
from poker_agents import TrainedAgent
from poker_agents.neural.checkpoint import Checkpoint
from poker_env import training
from poker_env.cli import main

pytest.importorskip("torch")
SMALL = {"tables": 64, "rollout": 4, "hidden": (16,), "eval_hands": 0, "snapshot_every": 1, "threads": 1}


def weights(path):
    return Checkpoint.load(path).tensors["policy.0.weight"]


def test_every_decision_is_credited_once_with_its_own_seats_result():
    from poker_env.training.ppo import SelfPlay

    config = training.TrainConfig(**SMALL, gae_lambda=1.0)
    learner, credited, turns = SelfPlay(config, poker_env.TableOptions(num_players=4), 0), [], []
    for _ in range(8):
        learner.play()
        turns += learner.turns[-config.rollout :]
        credited += learner.credit()[5].tolist()
    expected = []
    for number, turn in enumerate(turns):
        for row, seat in enumerate(turn.seats):
            last = next((later for later in turns[number:] if later.done[row]), None)
            if last is not None:
                expected.append((last.rewards[row, seat] + turn.sunk[row]) / turn.scales[row])
    assert len(expected) > 1000 and sorted(credited) == pytest.approx(sorted(expected), abs=1e-4)


def test_a_seed_and_a_step_budget_repeat_a_run(tmp_path):
    runs = [
        training.train(tmp_path / name, training.TrainConfig(**SMALL, steps=2000, seed=seed))
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    assert np.array_equal(weights(runs[0]), weights(runs[1])) and not np.array_equal(
        weights(runs[0]), weights(runs[2])
    )
    assert list((tmp_path / "a").glob("events.out.tfevents.*"))
    with pytest.raises(FileExistsError, match="already holds a run"):
        training.train(tmp_path / "a")


def test_a_new_run_can_start_from_anothers_networks(tmp_path):
    first = training.train(tmp_path / "a", training.TrainConfig(**SMALL, steps=1000))
    config = training.TrainConfig(**SMALL, steps=1000, seed=1, learning_rate=1e-9)
    second = training.train(tmp_path / "b", config, start_from=tmp_path / "a", num_players=3)
    assert np.allclose(weights(first), weights(second), atol=1e-6)
    wider = training.TrainConfig(**SMALL | {"hidden": (32,)}, steps=1000)
    for settings, table, cause in (
        (wider, {}, "hidden layers"),
        (config, {"bet_sizes": (1.0,)}, "bet sizes"),
    ):
        with pytest.raises(ValueError, match=cause):
            training.train(tmp_path / "c", settings, start_from=tmp_path / "a", **table)
    assert not (tmp_path / "c").exists()


def test_an_interrupted_run_resumes_where_it_was(tmp_path):
    def stop(report):
        if report.updates == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training.train(
            tmp_path,
            training.TrainConfig(**SMALL, steps=256 * 6, save_seconds=0),
            on_report=stop,
            num_players=3,
        )
    before, updates = Checkpoint.load(tmp_path / "resume.safetensors"), []
    with pytest.raises(KeyboardInterrupt):  # a run saves once before it learns
        training.resume(tmp_path, on_report=lambda report: stop(training.Report(updates=3)))
    after = Checkpoint.load(tmp_path / "resume.safetensors")
    assert after.tensors["adam.0.step"] == before.tensors["adam.0.step"] + 1
    assert np.array_equal(after.tensors["snapshot.2.0.weight"], before.tensors["policy.0.weight"])
    assert np.abs(after.tensors["policy.0.weight"] - before.tensors["policy.0.weight"]).max() < 0.002
    path = training.resume(tmp_path, on_report=lambda report: updates.append(report.updates))
    assert updates == [5, 6] and TrainedAgent(path).options.num_players == 3


@pytest.mark.slow
def test_a_short_run_learns_push_fold(tmp_path, capsys):
    flags = "--push-fold --steps 1000000 --hidden 64 --tables 1024 --rollout 4 --learning-rate 0.005"
    flags += " --eval-hands 500 --threads 1"
    assert main(["train", "--out", str(tmp_path), *flags.split()]) == 0
    assert "bb/100 from random" in capsys.readouterr().out
    policy = tmp_path / "policy.safetensors"
    assert poker_env.push_fold_exploitability(policy).exploitability < 0.04
    with pytest.raises(ValueError, match="only learned push/fold"):
        poker_env.match([policy, "call"])


@pytest.mark.parametrize(
    "setting", [{"minutes": -1}, {"steps": 1.5}, {"hidden": 5}, {"device": "tpu"}, {"entropy": float("nan")}]
)
def test_a_bad_setting_names_itself(setting):
    with pytest.raises((ValueError, TypeError), match=next(iter(setting))):
        training.TrainConfig(**setting)
