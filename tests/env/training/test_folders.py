"""A folder holds one run, which goes on only as it was."""

import shlex
import shutil
from pathlib import Path

import pytest

from poker_agents import Checkpoint
from poker_env import Pool, training
from small_runs import small_config, stop_after
from support import ROOT

pytest.importorskip("torch")
TINY = ["--variant", "kuhn", "--steps", 1, "--tables", 8, "--hidden", 4, "--eval-hands", 10, "--threads", 1]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stopped(folder, updates=1, against=None, **settings):
    config = small_config(**{"steps": 1000, "save_seconds": 0} | settings)
    with pytest.raises(KeyboardInterrupt):
        training.train(folder, config, on_report=stop_after(updates), against=against, variant="kuhn")


def test_runs_that_start_in_the_same_second_get_a_folder_each(poker, tmp_path, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda form, *_: form.replace("%", ""))
    for seed in (1, 2):
        poker("train", *TINY, "--seed", seed)
    runs = [Checkpoint.load(path) for path in tmp_path.glob("runs/*/policy.safetensors")]
    assert sorted(run.training["config"]["seed"] for run in runs) == [1, 2]


def test_of_two_runs_that_start_together_in_one_folder_the_slower_is_refused(monkeypatch):
    from poker_env.training.ppo.learner import PPO

    def overtaken(learner, *arguments):
        monkeypatch.undo(), monkeypatch.chdir(folder.parent)
        training.train(folder, small_config(steps=1, seed=2), variant="kuhn")
        return PPO.step(learner, *arguments)

    folder = Path("run").absolute()
    monkeypatch.setattr(PPO, "step", overtaken)
    with pytest.raises(FileExistsError, match="already holds a run"):
        training.train(folder, small_config(steps=1, seed=1), variant="kuhn")
    assert Checkpoint.load(folder / "policy.safetensors").training["config"]["seed"] == 2


def test_a_folder_is_locked_while_its_run_trains_or_resumes():
    def intrude(report):
        with pytest.raises(ValueError, match="in use by a run"):
            training.resume("run")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training.train("run", small_config(steps=1000), on_report=intrude, variant="kuhn")
    with pytest.raises(KeyboardInterrupt):
        training.resume("run", on_report=intrude)
    assert Checkpoint.load(training.resume("run")).training["steps"] >= 1000


@pytest.mark.parametrize(
    ("first", "then", "change"),
    [
        ("maniac", "call", "was 'ManiacBot', and is now 'CallBot'"),
        ("maniac", "self", "is now 'self'"),
        (None, "call", "was 'self'"),
        (Pool(["call", "fold"], [3, 1]), Pool(["call", "fold"]), "weights"),
        (Pool(["call", "self"], [3, 1]), Pool(["call", "self"]), "self_share"),
    ],
)
def test_a_run_does_not_go_on_against_another_opponent(first, then, change):
    stopped("run", against=first)
    with pytest.raises(ValueError, match=f"another opponent.*{change}"):
        training.resume("run", against=then)
    assert training.resume("run", against=first).exists()


def test_a_run_does_not_go_on_against_a_file_that_was_replaced():
    stopped("one", seed=1), stopped("other", seed=2)
    stopped("run", against=shutil.copy("one/policy.safetensors", "rival.safetensors"))
    shutil.copy("other/policy.safetensors", "rival.safetensors")
    with pytest.raises(ValueError, match=r"another opponent.*weights"):
        training.resume("run")
    assert training.resume("run", against="one/policy.safetensors").exists()


def test_a_run_without_a_fingerprint_goes_on_only_against_the_name_that_it_has():
    stopped("run", against="maniac")
    old = Checkpoint.load("run/resume.safetensors")
    del old.training["against_fingerprint"]
    old.save("run/resume.safetensors")
    with pytest.raises(ValueError, match="was 'maniac', and is now 'call'"):
        training.resume("run", against="call")
    assert training.resume("run").exists()


def test_resuming_sets_aside_the_policies_of_the_abandoned_branch(tmp_path):
    stopped("run", 4, keep_every=1, save_seconds=1000)
    kept = {path.name for path in tmp_path.glob("run/checkpoints/*")}
    steps = [Checkpoint.load("run/resume.safetensors").training["steps"]]
    training.resume("run", on_report=lambda report: steps.append(report.steps))
    assert sorted(int(path.stem) for path in tmp_path.glob("run/checkpoints/*")) == steps
    assert {path.name for path in tmp_path.glob("run/abandoned/*")} == kept - {f"{steps[0]}.safetensors"}


def test_a_run_resumes_on_another_device_and_other_threads(poker):
    path = shutil.copytree(ROOT / "tests/release/0.3/ppo", "run") + "/resume.safetensors"
    moved = Checkpoint.load(path)
    moved.training["config"]["device"] = "cuda"
    moved.save(path)
    assert "Saved" in poker("train", "--resume", "run", "--device", "cpu", "--threads", 2)
    assert "--seed cannot be given" in poker("train", "--resume", "run", "--seed", 2, status=2)


def test_names_are_escaped_and_the_command_to_play_is_quoted(poker):
    printed = poker("train", *TINY, "--out", "my run")
    assert shlex.split(printed.splitlines()[-1])[-1] == "my run/policy.safetensors"
    rival = shutil.copy("my run/policy.safetensors", "\x1b[2J.safetensors")
    printed = poker("train", *TINY, "--out", "\x1b[1m", "--against", rival)
    printed += poker("plot", "my run", "--out", "\x1b.png")
    assert "\x1b" not in printed and "from \\x1b[2J.safetensors" in printed
