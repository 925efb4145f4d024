"""A training run: its budget, its measurements, and checkpoints to resume from."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from poker_agents import Agent, Checkpoint, TrainedAgent, make_agent
from poker_engine import TableOptions
from poker_engine.memory import require_memory
from poker_env.training import measuring
from poker_env.training.config import TrainConfig
from poker_env.training.curves import (
    EXPLOITABILITY,
    POLICY_FILE,
    RESUME_FILE,
    WIN_RATE,
    Curves,
    PathLike,
    curves_in,
)
from poker_env.training.learner import Learner, Setup
from poker_env.training.networks import stored_hidden
from poker_env.training.parallel import Processes, joined, threads_for
from poker_env.training.ppo import PPO

Opponent = PathLike | Agent | type
_FEWEST_ROWS = 512  # for one thread; with fewer, the threads mostly wait for the GIL


@dataclass
class Report:
    """How a run stands. `matches` and `exploitability` are filled only when they were just measured."""

    steps: int = 0
    updates: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    #: bb/100 and its interval, against each bot or against the run's opponent
    matches: dict[str, tuple[float, float]] = field(default_factory=dict)
    #: exact, in the unit of the rewards, a hand
    exploitability: float | None = None
    #: the last update's means, among them `entropy`, `kl` and `clipped_share`
    losses: dict[str, float] = field(default_factory=dict)


@contextmanager
def _torch_seeded(seed: int) -> Iterator[None]:
    """Seed torch's generator for a while, and then give the caller's back."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would reseed the caller's GPUs
        yield


@contextmanager
def _naming_sizes(sizes: str) -> Iterator[None]:
    """Turn an allocation that fails into a `MemoryError` that says which settings to lower."""
    try:
        yield
    except RuntimeError as error:  # torch has no class for a failed allocation on the CPU
        on_cpu = any(words in str(error) for words in ("DefaultCPUAllocator", "bad_alloc"))
        if on_cpu or isinstance(error, torch.OutOfMemoryError):
            raise MemoryError(f"not enough memory for {sizes}") from None
        raise


class _Run:
    def __init__(
        self,
        folder: Path,
        setup: Setup,
        learner: Learner,
        against: Opponent | None,
        report: Report,
        curves: Curves,
    ) -> None:
        self.folder, self.learner, self.against = folder, learner, against
        self.config, self.options, self.processes = setup.config, setup.options, setup.processes
        self.report, self.curves = report, curves
        self.exact = against is None and self.config.exact_points > 0 and measuring.is_solvable(self.options)
        self._started = self._saved = self._matched = self._exact_after = 0.0

    def policy(self) -> Checkpoint:
        training = {name: getattr(self.report, name) for name in ("steps", "updates", "seconds")}
        training |= {"config": asdict(self.config), "curves": self.curves}
        if self.against is not None:  # an object has no name to be made from again
            training["against"] = (
                os.fspath(self.against) if isinstance(self.against, str | os.PathLike) else None
            )
        return Checkpoint(self.options, self.learner.policy().arrays("policy"), training)

    def save(self) -> None:
        """The file to resume from goes first: whichever write fails, the folder is unused or can resume."""
        policy = self.policy()
        replace(policy, tensors=self.learner.state_dict()).save(self.folder / RESUME_FILE)
        policy.save(self.folder / POLICY_FILE)
        self._saved = self.report.seconds

    def _spent(self) -> float:
        config, report = self.config, self.report
        of_time = report.seconds / (60 * config.minutes) if config.minutes else 0.0
        return min(max(of_time, report.steps / config.steps if config.steps else 0.0), 1.0)

    def _begin(self) -> Report:
        report = self.report
        self._started, self._matched = time.monotonic() - report.seconds, report.seconds
        report.progress = self._spent()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.save()
        self._log = measuring.Log(self.folder, report.steps)
        return report

    def _measure(self, earlier_progress: float) -> dict[str, float]:
        config, report, last = self.config, self.report, self.report.progress == 1
        if self.exact:
            due = int(report.progress * config.exact_points) > int(earlier_progress * config.exact_points)
            if not (last or (due and report.seconds >= self._exact_after)):
                return {}
            began = time.monotonic()
            report.exploitability = measuring.exploitability(
                TrainedAgent(self.policy()), self.options, config
            )
            # In a large game this takes long. It stops the clock, and gets a quarter of the time at most.
            took = time.monotonic() - began
            self._started += took
            self._exact_after = report.seconds + 3 * took if took > 5 else 0.0
            return {EXPLOITABILITY: report.exploitability}
        if config.eval_hands and (last or report.seconds - self._matched >= config.eval_seconds):
            agent = TrainedAgent(self.policy())
            report.matches = measuring.win_rates(agent, self.against, self.options, config)
            self._matched = time.monotonic() - self._started
        return {WIN_RATE + name: rate for name, (rate, _) in report.matches.items()}

    def _keep_books(self) -> Report:
        """After an update: read the clock, and measure, save and log what is due."""
        report, earlier_progress = self.report, self.report.progress
        report.seconds = time.monotonic() - self._started
        report.progress, report.matches, report.exploitability = self._spent(), {}, None
        due = report.progress == 1 or report.seconds - self._saved >= self.config.save_seconds
        if due:  # before measuring too, which may be long, and may fail in the opponent's code
            self.save()
        measured = self._measure(earlier_progress)
        for name, value in measured.items():
            self.curves.setdefault(name, []).append((report.steps, value))
        if measured and due:
            self.save()
        self._log.write(report.steps, {f"train/{name}": x for name, x in report.losses.items()} | measured)
        return report

    def _learn(self) -> None:
        report = self.report
        steps, report.losses = self.learner.step(report.updates + 1, report.progress)
        # Every process has the same gradient, so they all stop together.
        if not math.isfinite(report.losses.get("gradient_norm", 0.0)):
            raise ValueError(
                f"training diverged after {report.steps:,} steps: the gradient is not finite. Lower entropy, "
                f"final_entropy, magnet, barrier or learning_rate. "
                f"The last good checkpoint is in {self.folder}"
            )
        report.steps += steps
        report.updates += 1

    def finish(self, on_report: Callable[[Report], object] | None) -> Path:
        """Train until the budget is spent."""
        self.report = self.processes.from_first(self._begin)
        while self.report.progress < 1:
            self._learn()
            self.report = self.processes.from_first(self._keep_books)
            if on_report and self.processes.first:
                on_report(self.report)
        return self.folder / POLICY_FILE


def _check_unused(folder: Path) -> None:
    if (folder / RESUME_FILE).exists():
        raise FileExistsError(f"{folder} already holds a run: resume it, or choose another folder")
    if (folder / POLICY_FILE).exists():
        raise FileExistsError(f"{folder} already holds a run's policy: choose another folder")


def _read_start(start_from: PathLike) -> tuple[Path, Checkpoint]:
    path = Path(start_from) if Path(start_from).is_file() else Path(start_from) / RESUME_FILE
    earlier = Checkpoint.load(path)
    # Begin with the agent that the run delivered, which is its average.
    averages = {name: x for name, x in earlier.tensors.items() if name.startswith("average.")}
    earlier.tensors |= {name.replace("average", "policy"): x for name, x in averages.items()}
    return path, earlier


def _carry_out(
    folder: Path,
    config: TrainConfig,
    options: TableOptions,
    against: Opponent | None,
    processes: Processes,
    on_report: Callable[[Report], object] | None,
    earlier: tuple[Path, Checkpoint] | None,
    report: Report | None = None,
) -> Path:
    """Train from the networks in `earlier`, if any. With a `report`, this is that same run going on."""
    if earlier and config.critic_hidden is None:
        config = replace(config, critic_hidden=stored_hidden("critic", earlier[1].tensors))
    config = config.for_table(options, self_play=against is None)
    if config.tables < processes.count:
        raise ValueError(f"tables must be at least the {processes.count} processes, got {config.tables}")
    curves = curves_in(earlier[1], earlier[0]) if earlier and report else {}
    report, opponent = report or Report(), None if against is None else make_agent(against)
    # A resumed run must not be dealt its first hands again.
    seed = int(np.random.SeedSequence([config.seed, report.steps]).generate_state(1, np.uint64)[0] >> 1)
    rows = min(config.tables, config.minibatch) // processes.count if config.device == "cpu" else 0
    sizes = ", ".join(
        f"{name}={getattr(config, name)}" for name in ("hidden", "tables", "rollout", "minibatch")
    )
    with _naming_sizes(sizes), threads_for(config.threads, rows // _FEWEST_ROWS) as threads:
        rng = np.random.default_rng([seed, processes.rank])
        setup = Setup(config, options, rng, opponent, processes, threads)
        require_memory(PPO.bytes_needed(setup), f"training with {sizes}")
        with _torch_seeded(seed):
            run = _Run(folder, setup, PPO(setup), against, report, curves)
        if earlier:
            try:
                run.learner.load_state_dict(earlier[1].tensors)
            except ValueError as error:
                raise ValueError(f"cannot go on from {earlier[0]}: {error}") from None
        return run.finish(on_report)


def train(
    folder: PathLike,
    config: TrainConfig | None = None,
    *,
    start_from: PathLike | None = None,
    on_report: Callable[[Report], object] | None = None,
    against: Opponent | None = None,
    **options: Any,
) -> Path:
    """Train at a table with these options. Returns the path of the policy's checkpoint.

    `folder` receives the checkpoints and the TensorBoard logs. `on_report` is called after each update.
    `start_from` is an earlier run's folder, or a policy, whose networks this run begins with.
    The policy plays itself, or learns a best response to the agent `against`.
    """
    config = TrainConfig() if config is None else config
    if not isinstance(config, TrainConfig):
        raise TypeError(f"config must be a TrainConfig, got {config!r}")
    table, out = TableOptions.from_keywords(options), Path(folder)
    with joined() as processes:
        processes.from_first(lambda: _check_unused(out))
        earlier = None if start_from is None else processes.from_first(lambda: _read_start(start_from))
        for name in ("variant", "bet_sizes"):
            if earlier and (theirs := getattr(earlier[1].options, name)) != getattr(table, name):
                words = name.replace("_", " ")
                raise ValueError(
                    f"{earlier[0]} has the {words} {theirs}, and this table {getattr(table, name)}"
                )
        return _carry_out(out, config, table, against, processes, on_report, earlier)


def _saved_settings(path: Path, checkpoint: Checkpoint) -> tuple[TrainConfig, Report]:
    try:
        saved = checkpoint.training
        report = Report(int(saved["steps"]), int(saved["updates"]), float(saved["seconds"]))
        if not all(0 <= counter < math.inf for counter in (report.steps, report.updates, report.seconds)):
            raise ValueError("its counters are damaged")
        if "critic.0.bias" not in checkpoint.tensors:
            raise ValueError("it has no critic")
        # A run that was saved without these settings had neither.
        return TrainConfig(**{"magnet": 0.0, "averaging": 0.0, **saved["config"]}), report
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"{path} lacks the settings of a run: {error}") from None


def resume(
    folder: PathLike, *, on_report: Callable[[Report], object] | None = None, against: Opponent | None = None
) -> Path:
    """Go on with the run in `folder` from its last checkpoint, with the settings that it was started with.

    `against` is needed only if the run's opponent was an object, and not a name or a path.
    """
    path = Path(folder) / RESUME_FILE
    with joined() as processes:
        checkpoint = processes.from_first(lambda: Checkpoint.load(path))
        config, report = _saved_settings(path, checkpoint)
        if "against" not in checkpoint.training and against is not None:
            raise ValueError(f"the run in {folder} is self-play: use start_from to give it an opponent")
        if "against" in checkpoint.training and against is None:
            against = checkpoint.training["against"]
            if against is None:
                raise ValueError(f"the run in {folder} faced an object: pass it again, as resume's against")
        earlier = path, checkpoint
        return _carry_out(
            Path(folder), config, checkpoint.options, against, processes, on_report, earlier, report
        )
