"""When a run goes wrong it says why in one line, and its folder stays usable."""

import errno
import os
import shutil

import numpy as np
import pytest

from poker_agents import Checkpoint
from poker_env import training
from support import ROOT

torch = pytest.importorskip("torch")
TINY = ["--steps", 512, "--tables", 64, "--rollout", 4, "--hidden", 16, "--eval-hands", 0, "--threads", 1]


def one_line(error):
    assert error.count("\n") == 1, error
    return error


@pytest.mark.parametrize("flag", ["--entropy", "--final-entropy", "--magnet", "--barrier"])
def test_a_run_that_diverges_fails_and_keeps_only_good_checkpoints(poker, tmp_path, flag):
    error = poker(
        "train", "--out", tmp_path, *TINY, "--minibatch", 32, "--save-seconds", 0, flag, 1e36, status=2
    )
    saved = [Checkpoint.load(path).tensors for path in tmp_path.glob("*.safetensors")]
    assert "diverged" in one_line(error) and len(saved) == 2 * ("last good checkpoint" in error)
    assert all(np.isfinite(tensor).all() for tensors in saved for tensor in tensors.values())


@pytest.mark.parametrize("writes", [0, 1, 2, 3])
def test_after_a_full_disk_the_run_can_begin_again_or_resume(poker, tmp_path, monkeypatch, writes):
    room = [os.fsync] * writes

    def fsync(descriptor):
        if not room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        room.pop()(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fsync)
        assert ".safetensors: No space left" in one_line(poker("train", "--out", tmp_path, *TINY, status=2))
    assert "Saved" in poker("train", *(["--resume", tmp_path] if writes else ["--out", tmp_path, *TINY]))
    assert Checkpoint.load(tmp_path / "policy.safetensors").training["steps"] >= 512


def test_a_log_that_cannot_be_written_is_named(poker, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr("torch.utils.tensorboard.SummaryWriter.add_scalar", full)
        assert "events.out.tfevents" in one_line(poker("train", "--out", tmp_path, *TINY, status=2))
    assert "Saved" in poker("train", "--resume", tmp_path)


@pytest.mark.parametrize(
    "flags", [["--hidden", *[65536] * 300], ["--tables", 2 * 10**9], ["--rollout", 10**12]]
)
def test_a_run_that_cannot_fit_in_memory_is_refused_at_once(poker, tmp_path, flags):
    error = one_line(poker("train", "--out", tmp_path / "run", *flags, status=2))
    assert "GB is free" in error and str(flags[-1]) in error and not (tmp_path / "run").exists()


def test_a_failed_allocation_names_the_sizes(poker, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.nn.init.orthogonal_", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    assert "memory for hidden=(16,)" in one_line(poker("train", "--out", tmp_path / "run", *TINY, status=2))
    assert not (tmp_path / "run").exists()


def test_training_leaves_the_callers_generators_and_threads_alone(tmp_path, monkeypatch):
    reseeded, state, threads = [], torch.get_rng_state(), torch.get_num_threads()
    monkeypatch.setattr("torch.cuda.manual_seed_all", reseeded.append)
    training.train(tmp_path, training.TrainConfig(steps=1, tables=8, eval_hands=0, threads=threads + 1))
    assert not reseeded and torch.equal(state, torch.get_rng_state()) and torch.get_num_threads() == threads


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda saved: saved.training.update(steps="many"), "settings of a run"),
        (lambda saved: saved.training.update(seconds=float("nan")), "counters"),
        (lambda saved: saved.training.update(config=[]), "settings of a run"),
        (lambda saved: saved.training.update(curves={"x": [1]}), "curves"),
        (lambda saved: saved.training["config"].update(hidden=[9]), "hidden layers"),
        (lambda saved: saved.tensors.pop("critic.0.bias"), "critic"),
        (lambda saved: saved.tensors.pop("snapshot.0.1.weight"), "snapshot"),
        (lambda saved: saved.tensors.pop("adam.0.step"), "optimiser"),
        (lambda saved: saved.tensors.update({"adam.0.exp_avg": np.zeros(1, np.float32)}), "optimiser"),
    ],
)
def test_a_damaged_run_is_not_resumed_or_changed(poker, tmp_path, damage, cause):
    path = shutil.copytree(ROOT / "tests/release/0.1/run", tmp_path / "run") / "resume.safetensors"
    saved = Checkpoint.load(path)
    damage(saved)
    saved.save(path)
    before = path.read_bytes()
    error = one_line(poker("train", "--resume", path.parent, status=2))
    assert cause in error and str(path) in error and path.read_bytes() == before


def test_a_bad_name_for_the_plot_is_refused_before_the_run(poker, tmp_path):
    assert "must end in" in poker("train", "--out", tmp_path / "run", "--plot", "curve.txt", status=2)
    assert not (tmp_path / "run").exists()
