"""What a run's folder holds, and reading it as any release wrote it. None of this needs torch."""

import math
from dataclasses import fields
from pathlib import Path
from typing import Any

from poker_agents import Checkpoint
from poker_engine.validation import PathLike
from poker_env.training.algorithms import BUILT_IN, settings_class
from poker_env.training.config import RUN_SETTINGS

POLICY_FILE, RESUME_FILE, KEPT_FOLDER = "policy.safetensors", "resume.safetensors", "checkpoints"
Curves = dict[str, list[tuple[int, float]]]


def policy_of(run: PathLike) -> tuple[Checkpoint, Path]:
    """`run` is a folder or its policy."""
    path = Path(run) / POLICY_FILE if Path(run).is_dir() else Path(run)
    return Checkpoint.load(path), path


def curves_in(checkpoint: Checkpoint, path: Path) -> tuple[Curves, dict[int, float]]:
    """The curves, and by their steps the CPU seconds that the run had spent."""
    try:
        stored, seconds = checkpoint.training.get("curves", {}), checkpoint.training.get("cpu_times", [])
        curves = {name: [(int(steps), float(value)) for steps, value in stored[name]] for name in stored}
        return curves, {int(steps): float(spent) for steps, spent in seconds}
    except (OverflowError, TypeError, ValueError):
        raise ValueError(f"the curves in {path} are damaged") from None


def counters_in(checkpoint: Checkpoint) -> dict[str, Any]:
    """The fields of a `Report` that a run goes on with."""
    saved = checkpoint.training
    counters: dict[str, Any] = {name: int(saved[name]) for name in ("steps", "updates")}
    counters["seconds"] = float(saved["seconds"])
    counters["cpu_seconds"] = float(saved.get("cpu_seconds", saved["seconds"]))
    if not all(0 <= counter < math.inf for counter in counters.values()):
        raise ValueError("its counters are damaged")
    return counters


def config_in(checkpoint: Checkpoint) -> dict[str, Any]:
    """The keywords of its `TrainConfig`, with names in place of the user's code. A name is never imported."""
    saved = checkpoint.training.get("config")
    saved = {"algorithm": "ppo", **saved} if isinstance(saved, dict) else {"algorithm": "ppo"}
    config = {each.name: saved.get(each.name, each.default) for each in RUN_SETTINGS}
    config |= {"network": checkpoint.network, "observation": checkpoint.observation}
    config["algorithm"], settings = str(saved["algorithm"]), saved.get("settings")
    if not isinstance(settings, dict):  # up to 0.3, the settings of all algorithms lay beside the run's
        saved = {"magnet": 0.0, "averaging": 0.0, "critic_hidden": config["hidden"]} | saved  # as in 0.1
        own = fields(settings_class(config["algorithm"])) if config["algorithm"] in BUILT_IN else ()
        settings = {each.name: saved.get(each.name, each.default) for each in own}
    return config | {"settings": settings}


def state_in(checkpoint: Checkpoint) -> dict[str, Any]:
    """The learner's state, from the file to resume from."""
    state = checkpoint.tensors | dict(checkpoint.training.get("state", {}))
    if "state" not in checkpoint.training and "critic.0.bias" in state:  # 0.1's PPO kept no average
        policy = {name: x for name, x in state.items() if name.startswith("policy.")}
        state = {name.replace("policy", "average", 1): x for name, x in policy.items()} | state
    return state
