"""The run loop: a learner's budget, its measurements, and checkpoints to resume from."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from poker_agents import Checkpoint, TrainedAgent
from poker_agents.names import import_named
from poker_agents.neural.architectures import ARCHITECTURES
from poker_agents.neural.checkpoint import factory_name, inputs_of
from poker_agents.neural.inputs import Inputs
from poker_agents.neural.modules import Factory, arrays_under, name_of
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
    cpu_times_in,
    curves_in,
)
from poker_env.training.deep_cfr import DeepCFR
from poker_env.training.drawn_tables import drawn_ranges
from poker_env.training.learner import Learner, Setup
from poker_env.training.networks import stored_hidden
from poker_env.training.nfsp import NFSP
from poker_env.training.opponents import Opponent, Opponents
from poker_env.training.parallel import Processes, joined, threads_for
from poker_env.training.ppo import PPO
from poker_env.training.range_gradient.learner import RangeGradient

LEARNERS: dict[str, type[Learner]] = {
    "ppo": PPO,
    "nfsp": NFSP,
    "deep-cfr": DeepCFR,
    "range-gradient": RangeGradient,
}
KEPT_FOLDER = "checkpoints"
_SIZES = ("hidden", "tables", "rollout", "minibatch", "replay_size", "reservoir_size", "traversals")
_FEWEST_ROWS = 512  # for one thread; with fewer, the threads mostly wait for the GIL
_FEWEST_DEALS = 8  # likewise
_PARALLEL = ("ppo", "range-gradient")  # which also learn without buffers, so any policy can start them


@dataclass
class Report:
    """How a run stands. `matches` and `exploitability` are filled only when they were just measured."""

    steps: int = 0  #: decisions played
    updates: int = 0  #: rounds of playing and learning; in Deep CFR, iterations
    seconds: float = 0.0  #: on the clock, which stops while exploitability is measured
    progress: float = 0.0  #: the share of the budget that is spent
    #: bb/100 and its interval, against each bot or against the run's opponent
    matches: dict[str, tuple[float, float]] = field(default_factory=dict)
    #: in the unit of the rewards, a hand; exact, but in `flop` estimated from a sample of the flops
    exploitability: float | None = None
    #: the last update's means; in PPO, among them `entropy`, `kl` and `clipped_share`
    losses: dict[str, float] = field(default_factory=dict)
    #: spent on playing and learning, by all threads and processes
    cpu_seconds: float = 0.0


@dataclass
class _Earlier:
    """The file that a run goes on from."""

    path: Path
    checkpoint: Checkpoint


@contextmanager
def _torch_seeded(seed: int) -> Iterator[None]:
    """Seed torch's generator for a while, and then give the caller's back."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would reseed the caller's GPUs
        yield


class _Run:
    """Every process learns. The first also keeps the clock, measures and writes, and tells the others."""

    def __init__(
        self, folder: Path, setup: Setup, learner: Learner, opponents: Opponents, report: Report
    ) -> None:
        self.folder, self.learner, self.opponents, self.report = folder, learner, opponents, report
        self.setup, self.config, self.options = setup, setup.config, setup.options
        self.curves: Curves = {}
        self.cpu_times: dict[int, float] = {}  # by the steps of each point of the curves
        self._exact = (
            setup.opponent is None and self.config.exact_points and measuring.is_measurable(self.options)
        )
        self._started = self._save_after = self._matched = self._exact_after = 0.0

    def policy(self) -> Checkpoint:
        training = {
            name: getattr(self.report, name) for name in ("steps", "updates", "seconds", "cpu_seconds")
        }
        inputs, tensors = self.setup.inputs, self.learner.policy().arrays("policy")
        settings = vars(self.config) | {"network": inputs.network, "observation": inputs.name}
        training |= {"config": settings, "curves": self.curves, **self.opponents.stored()}
        training["cpu_times"] = list(self.cpu_times.items())
        if self.config.draw_tables:
            training["trained_for"] = asdict(drawn_ranges(self.options))
        return Checkpoint(
            self.options,
            tensors,
            training,
            inputs.network,
            inputs.observation,
            features_version=inputs.features_version,
        )

    def save(self) -> None:
        """The file to resume from goes first: whichever write fails, the folder is unused or can resume."""
        began, policy, interval = time.monotonic(), self.policy(), self.config.save_seconds
        replace(policy, tensors=self.learner.state_dict()).save(self.folder / RESUME_FILE)
        policy.save(self.folder / POLICY_FILE)
        # Large buffers are slow to save, and may take a tenth of the time at most.
        self._save_after = self.report.seconds + (interval and max(interval, 10 * (time.monotonic() - began)))

    def _spent(self) -> float:
        config, report = self.config, self.report
        budgets = config.minutes, config.cpu_minutes, config.steps
        spent = report.seconds / 60, report.cpu_seconds / 60, report.steps
        return min(max(used / budget for used, budget in zip(spent, budgets, strict=True) if budget), 1.0)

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
        if self._exact:
            due = int(report.progress * config.exact_points) > int(earlier_progress * config.exact_points)
            if not (last or (due and report.seconds >= self._exact_after)):
                return {}
            began = time.monotonic()
            report.exploitability = measuring.exploitability(self._agent(), self.options, config)
            # In a large game this takes long. It stops the clock, and gets a quarter of the time at most.
            took = time.monotonic() - began
            self._started += took
            self._exact_after = report.seconds + 3 * took if took > 5 else 0.0
            return {EXPLOITABILITY: report.exploitability}
        if config.eval_hands and (last or report.seconds - self._matched >= config.eval_seconds):
            report.matches = measuring.win_rates(self._agent(), self.opponents.others, self.options, config)
            self._matched = time.monotonic() - self._started
        return {WIN_RATE + name: rate for name, (rate, _) in report.matches.items()}

    def _agent(self) -> TrainedAgent:
        return TrainedAgent(self.policy(), network=self.setup.factory)

    def _keep_books(self, earlier_steps: int) -> Report:
        """After an update: read the clock, and keep, save, measure and log what is due."""
        report, earlier_progress, every = self.report, self.report.progress, self.config.keep_every
        report.seconds = time.monotonic() - self._started
        report.progress, report.matches, report.exploitability = self._spent(), {}, None
        if every and report.steps // every > earlier_steps // every:
            (self.folder / KEPT_FOLDER).mkdir(exist_ok=True)
            self.policy().save(self.folder / KEPT_FOLDER / f"{report.steps}.safetensors")
        due = report.progress == 1 or report.seconds >= self._save_after
        if due:  # before measuring too, which may be long, and may fail in the opponent's code
            self.save()
        measured = self._measure(earlier_progress)
        for name, value in measured.items():
            self.curves.setdefault(name, []).append((report.steps, value))
            self.cpu_times[report.steps] = report.cpu_seconds
        if measured and due:
            self.save()
        self._log.write(report.steps, {f"train/{name}": x for name, x in report.losses.items()} | measured)
        return report

    def _learn(self) -> None:
        report, began = self.report, time.process_time()
        with _torch_seeded(int(self.setup.rng.integers(2**63))):
            steps, report.losses = self.learner.step(report.updates + 1, report.progress)
        # Every process has the same gradient, so they all stop together.
        if not math.isfinite(report.losses.get("gradient_norm", 0.0)):
            causes = ("entropy", "final_entropy", "magnet", "barrier", "learning_rate")
            raise ValueError(
                f"training diverged after {report.steps:,} steps: the gradient is not finite. "
                f"Lower {' or '.join(filter(self.config.has, causes))}. "
                f"The last good checkpoint is in {self.folder}"
            )
        report.steps += steps
        report.updates += 1
        report.cpu_seconds += (time.process_time() - began) * self.setup.processes.count

    def finish(self, on_report: Callable[[Report], object] | None) -> Path:
        """Train until the budget is spent."""
        processes = self.setup.processes
        self.report = processes.from_first(self._begin)
        while self.report.progress < 1:
            keep_books = partial(self._keep_books, self.report.steps)
            self._learn()
            self.report = processes.from_first(keep_books)
            if on_report and processes.first:
                on_report(self.report)
        return self.folder / POLICY_FILE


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


def _most_threads(config: TrainConfig, processes: Processes) -> int:
    """NFSP and Deep CFR do not share out their work, and a user's module need not be thread-safe."""
    if config.algorithm not in _PARALLEL or config.device != "cpu" or config.network not in ARCHITECTURES:
        return 1
    if config.traversals:
        return config.traversals // processes.count // _FEWEST_DEALS
    return min(config.tables, config.minibatch) // processes.count // _FEWEST_ROWS


def _inputs_for(config: TrainConfig, options: TableOptions) -> tuple[Inputs, Factory | None]:
    """What the network reads, and the user's factory if it has one. That is imported here."""
    network = config.network
    if not isinstance(network, str):
        return Inputs(options, name_of(network), config.observation), network
    if ours := ARCHITECTURES.get(network):
        return Inputs(options, network, config.observation, ours.features_version), None
    return Inputs(options, network, config.observation), import_named(network)


def _architecture(inputs: Inputs) -> str:
    network = f"the network {inputs.network}" if inputs.network in ARCHITECTURES else "your own network"
    return f"{network} on the observation {inputs.name!r}"


def _carry_out(
    folder: Path,
    config: TrainConfig,
    options: TableOptions,
    opponents: Opponents,
    processes: Processes,
    on_report: Callable[[Report], object] | None,
    earlier: _Earlier | None,
    report: Report | None = None,
) -> Path:
    """Train from the networks in `earlier`, if any. With a `report`, this is that same run going on."""
    if config.algorithm != "ppo" and opponents.against is not None:
        raise ValueError(f"{config.algorithm} learns only by self-play: against needs the algorithm ppo")
    if config.algorithm not in _PARALLEL and processes.count > 1:
        raise ValueError(f"{config.algorithm} trains in one process: torchrun needs ppo or range-gradient")
    if config.tables < processes.count:
        raise ValueError(f"tables must be at least the {processes.count} processes, got {config.tables}")
    if earlier and config.critic_hidden is None and config.has("critic_hidden"):
        config = replace(config, critic_hidden=stored_hidden("critic", earlier.checkpoint.tensors))
    config = config.for_table(options, self_play=opponents.others is None or opponents.self_share > 0)
    inputs, factory = _inputs_for(config, options)
    if earlier and (theirs := _architecture(inputs_of(earlier.checkpoint))) != _architecture(inputs):
        raise ValueError(f"{earlier.path} holds {theirs}, and this run has {_architecture(inputs)}")
    if earlier and report:
        inputs = replace(inputs_of(earlier.checkpoint), network=inputs.network)
    # A resumed run must not be dealt its first hands again.
    entropy = [config.seed, report.steps if report else 0]
    seed = int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0] >> 1)
    kind, rng = LEARNERS[config.algorithm], np.random.default_rng([seed, processes.rank])
    sizes = ", ".join(f"{name}={getattr(config, name)}" for name in _SIZES if config.has(name))
    with _naming_sizes(sizes), threads_for(config.threads, _most_threads(config, processes)) as threads:
        setup = Setup(
            config, inputs, rng, factory, opponents.made(), opponents.self_share, processes, threads
        )
        require_memory(kind.bytes_needed(setup), f"training with {sizes}")
        with _torch_seeded(seed):  # the same in every process, as their networks must be
            run = _Run(folder, setup, kind(setup), opponents, report or Report())
        if earlier and report:
            run.curves = curves_in(earlier.checkpoint, earlier.path)
            run.cpu_times = cpu_times_in(earlier.checkpoint, earlier.path)
        if earlier:
            try:
                run.learner.load_state_dict(earlier.checkpoint.tensors)
            except ValueError as error:
                raise ValueError(f"cannot go on from {earlier.path}: {error}") from None
            earlier.checkpoint.tensors = {}  # its buffers may be large
        return run.finish(on_report)


def _check_unused(folder: Path) -> None:
    if (folder / RESUME_FILE).exists():
        raise FileExistsError(f"{folder} already holds a run: resume it, or choose another folder")
    if (folder / POLICY_FILE).exists():
        raise FileExistsError(f"{folder} already holds a run's policy: choose another folder")


def _read_start(start_from: PathLike, config: TrainConfig, options: TableOptions) -> _Earlier:
    path = Path(start_from) if Path(start_from).is_file() else Path(start_from) / RESUME_FILE
    earlier = Checkpoint.load(path)
    for name in ("variant", "bet_sizes"):
        if (theirs := getattr(earlier.options, name)) != getattr(options, name):
            raise ValueError(
                f"{path} has the {name.replace('_', ' ')} {theirs}, and this table {getattr(options, name)}"
            )
    tensors, saved = earlier.tensors, earlier.training.get("config")
    algorithm = saved.get("algorithm", "ppo") if isinstance(saved, dict) else "ppo"
    policy = {name: x for name, x in tensors.items() if name.startswith("policy.")}
    if config.algorithm not in _PARALLEL and (algorithm != config.algorithm or len(policy) == len(tensors)):
        raise ValueError(
            f"{config.algorithm} learns its policy from its buffers, so start_from must be the folder "
            f"of a run of {config.algorithm}, and {path} is none"
        )
    # Begin with the agent that the run delivered, which is the average of its weights if it kept one.
    delivered = {f"policy.{name}": x for name, x in arrays_under("average", tensors).items()}
    earlier.tensors = (tensors if algorithm == config.algorithm else policy) | delivered
    return _Earlier(path, earlier)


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
    The policy plays itself, or learns a best response to the agent `against`. That may be a `Pool`, in which
    `"self"` stands for the policy as it then is.
    """
    config = TrainConfig() if config is None else config
    if not isinstance(config, TrainConfig):
        raise TypeError(f"config must be a TrainConfig, got {config!r}")
    table, out = TableOptions.from_keywords(options), Path(folder)
    with joined() as processes:
        processes.from_first(lambda: _check_unused(out))
        earlier = processes.from_first(
            lambda: None if start_from is None else _read_start(start_from, config, table)
        )
        return _carry_out(out, config, table, Opponents(against), processes, on_report, earlier)


def _saved_settings(path: Path, checkpoint: Checkpoint) -> tuple[TrainConfig, Report]:
    try:
        saved = checkpoint.training
        report = Report(int(saved["steps"]), int(saved["updates"]), float(saved["seconds"]))
        report.cpu_seconds = float(saved.get("cpu_seconds", report.seconds))
        counters = report.steps, report.updates, report.seconds, report.cpu_seconds
        if not all(0 <= counter < math.inf for counter in counters):
            raise ValueError("its counters are damaged")
        # A run that was saved without these settings had neither.
        settings: dict[str, Any] = {"magnet": 0.0, "averaging": 0.0, **saved["config"]}
        # A user's factory is never taken from the file: `resume` is given it.
        settings["network"] = checkpoint.network if checkpoint.network in ARCHITECTURES else "mlp"
        settings["observation"] = checkpoint.observation
        config = TrainConfig(**settings)
        if config.algorithm == "ppo" and not arrays_under("critic", checkpoint.tensors):
            raise ValueError("it has no critic")
        return config, report
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"{path} lacks the settings of a run: {error}") from None


def resume(
    folder: PathLike,
    *,
    on_report: Callable[[Report], object] | None = None,
    against: Opponent | None = None,
    network: str | Factory | None = None,
) -> Path:
    """Go on with the run in `folder` from its last checkpoint, with the settings that it was started with.

    A file alone never makes us import anything. So a run of your own network needs its factory again as
    `network`, and one whose opponent was an object or a `module:Class` needs `against` again.
    """
    path = Path(folder) / RESUME_FILE
    with joined() as processes:
        checkpoint = processes.from_first(lambda: Checkpoint.load(path))
        config, report = _saved_settings(path, checkpoint)
        if network is None and checkpoint.network not in ARCHITECTURES:
            raise ValueError(
                f"the run in {folder} has your own network, and a file alone never makes us import anything. "
                f"Pass its factory as resume's network, or type: "
                f"poker train --resume {folder} --network {factory_name(checkpoint)}"
            )
        config = replace(config, network=network or config.network)
        opponents = Opponents.resumed(folder, checkpoint.training, against)
        earlier = _Earlier(path, checkpoint)
        return _carry_out(
            Path(folder), config, checkpoint.options, opponents, processes, on_report, earlier, report
        )
