"""A training run: its budget, logs, matches against the bots, and checkpoints to resume from."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from poker_agents.loading import AgentSpec
from poker_agents.neural.checkpoint import Checkpoint
from poker_agents.neural.trained import TrainedAgent
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.validation import PathLike, instance
from poker_env.evaluation.matches import match
from poker_env.training.config import TrainConfig
from poker_env.training.ppo import SelfPlay

POLICY_FILE, RESUME_FILE = "policy.safetensors", "resume.safetensors"
_YARDSTICKS = ("random", "call", "maniac", "tight", "equity")


@dataclass
class Report:
    """How a run stands. `matches` has bb/100 and its interval against each bot, when just measured."""

    steps: int = 0
    updates: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    matches: dict[str, tuple[float, float]] = field(default_factory=dict)


def _arrays(prefix: str, tensors: dict[str, torch.Tensor]) -> dict[str, Array]:
    return {prefix + name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def _tensors(prefix: str, arrays: dict[str, Array]) -> dict[str, torch.Tensor]:
    return {
        name.removeprefix(prefix): torch.tensor(arrays[name]) for name in arrays if name.startswith(prefix)
    }


class _Run:
    def __init__(self, folder: Path, config: TrainConfig, options: TableOptions, report: Report) -> None:
        if options.episode != "hand":
            raise ValueError("training plays single hands; the result can still be seated in games")
        if config.device == "cuda" and not torch.cuda.is_available():
            raise ValueError(
                'device is "cuda", but torch finds no GPU: it needs an NVIDIA driver and a CUDA build'
            )
        self.folder, self.config, self.options, self.report = folder, config, options, report
        # A resumed run must not be dealt its first hands again.
        seed = int(np.random.SeedSequence([config.seed, report.steps]).generate_state(1, np.uint64)[0] >> 1)
        self.learner = SelfPlay(config, options, seed)

    def policy(self) -> Checkpoint:
        counters = {name: getattr(self.report, name) for name in ("steps", "updates", "seconds")}
        tensors = _arrays("policy.", self.learner.policy.state_dict())
        return Checkpoint(self.options, tensors, {"config": asdict(self.config), **counters})

    def save(self) -> None:
        learner, checkpoint = self.learner, self.policy()
        checkpoint.save(self.folder / POLICY_FILE)
        checkpoint.tensors |= _arrays("critic.", learner.critic.state_dict())
        for number, snapshot in enumerate(learner.snapshots):
            checkpoint.tensors |= _arrays(f"snapshot.{number}.", snapshot.state_dict())
        for number, moments in learner.optimizer.state_dict()["state"].items():
            checkpoint.tensors |= _arrays(f"adam.{number}.", moments)
        checkpoint.save(self.folder / RESUME_FILE)

    def restore(self, arrays: dict[str, Array]) -> None:
        learner = self.learner
        for name, network in learner.networks.items():
            network.load_state_dict(_tensors(f"{name}.", arrays))
        while weights := _tensors(f"snapshot.{len(learner.snapshots)}.", arrays):
            learner.take_snapshot()
            learner.snapshots[-1].load_state_dict(weights)
        adam = learner.optimizer.state_dict()
        moments = {
            number: _tensors(f"adam.{number}.", arrays) for number in adam["param_groups"][0]["params"]
        }
        learner.optimizer.load_state_dict(
            {**adam, "state": {number: m for number, m in moments.items() if m}}
        )

    def measure(self) -> dict[str, tuple[float, float]]:
        agent, results = TrainedAgent(self.policy()), {}
        for bot in _YARDSTICKS if self.config.eval_hands else ():
            table: list[AgentSpec] = [agent, *[bot] * (self.options.num_players - 1)]
            result = match(table, self.config.eval_hands, seed=self.config.seed, **asdict(self.options))
            results[bot] = result.bb_per_100[0], result.ci95[0]
        return results

    def _spent(self) -> float:
        config, report = self.config, self.report
        of_time = report.seconds / (60 * config.minutes) if config.minutes else 0.0
        return min(max(of_time, report.steps / config.steps if config.steps else 0.0), 1.0)

    def finish(self, on_report: Callable[[Report], object] | None) -> Path:
        """Train until the budget is spent."""
        config, learner, report = self.config, self.learner, self.report
        if config.threads:
            torch.set_num_threads(config.threads)
        self.folder.mkdir(parents=True, exist_ok=True)
        logs: Any = SummaryWriter
        with logs(self.folder, purge_step=report.steps + 1) as log:
            started = time.monotonic() - report.seconds
            saved = measured = report.seconds
            report.progress = self._spent()
            self.save()
            while report.progress < 1:
                learner.play()
                losses = learner.update(learner.credit(), report.progress)
                report.steps += config.tables * config.rollout
                report.updates += 1
                report.seconds = time.monotonic() - started
                report.progress, report.matches = self._spent(), {}
                if report.updates % config.snapshot_every == 0:
                    learner.take_snapshot()
                if report.progress == 1 or report.seconds - saved >= config.save_seconds:
                    saved = report.seconds
                    self.save()
                if report.progress == 1 or report.seconds - measured >= config.eval_seconds:
                    report.matches = self.measure()
                    measured = time.monotonic() - started
                for name, value in losses.items():
                    log.add_scalar(f"train/{name}", value, report.steps)
                for bot, (rate, _) in report.matches.items():
                    log.add_scalar(f"bb_per_100/{bot}", rate, report.steps)
                if on_report:
                    on_report(report)
        return self.folder / POLICY_FILE


def train(
    folder: PathLike,
    config: TrainConfig | None = None,
    *,
    start_from: PathLike | None = None,
    on_report: Callable[[Report], object] | None = None,
    **options: Any,
) -> Path:
    """Train by self-play at a table with these options. Returns the path of the policy's checkpoint.

    `folder` receives the checkpoints and the TensorBoard logs. `on_report` is called after each update.
    `start_from` is the folder of an earlier run, whose networks this run begins with.
    """
    config = TrainConfig() if config is None else config
    instance("config", config, TrainConfig)
    folder = Path(folder)
    if (folder / RESUME_FILE).exists() or (folder / POLICY_FILE).exists():
        raise FileExistsError(f"{folder} already holds a run: resume it, or choose another folder")
    run = _Run(folder, config, TableOptions.from_keywords(options), Report())
    if start_from is not None:
        path = Path(start_from) / RESUME_FILE
        earlier = Checkpoint.load(path)
        if earlier.options.bet_sizes != run.options.bet_sizes:
            raise ValueError(
                f"{path} has the bet sizes {earlier.options.bet_sizes}, and this table has others"
            )
        try:
            run.restore(earlier.tensors)
        except RuntimeError:
            raise ValueError(
                f"{path} does not hold networks with the hidden layers {config.hidden}"
            ) from None
    return run.finish(on_report)


def resume(folder: PathLike, *, on_report: Callable[[Report], object] | None = None) -> Path:
    """Go on with the run in `folder` from its last checkpoint, with the settings that it was started with."""
    path = Path(folder) / RESUME_FILE
    checkpoint = Checkpoint.load(path)
    try:
        saved = checkpoint.training
        report = Report(saved["steps"], saved["updates"], saved["seconds"])
        config = TrainConfig(**saved["config"])
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} lacks the settings of a run: {error}") from None
    run = _Run(Path(folder), config, checkpoint.options, report)
    try:
        run.restore(checkpoint.tensors)
    except RuntimeError:
        raise ValueError(f"{path} lacks the networks that its settings describe") from None
    return run.finish(on_report)
