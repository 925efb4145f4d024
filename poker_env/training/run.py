"""The run loop: a learner's budget, its measurements, and checkpoints to resume from."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from poker_agents import Checkpoint, TrainedAgent
from poker_agents.files import locked_folder
from poker_agents.neural.modules import as_arrays, check_module, load_weights
from poker_engine.validation import whole
from poker_env.training import measuring
from poker_env.training.algorithms import algorithm_name
from poker_env.training.curves import EXPLOITABILITY, ROI, WIN_RATE
from poker_env.training.drawn_tables import drawn_ranges
from poker_env.training.learner import Learner, Setup
from poker_env.training.opponents import Opponents
from poker_env.training.settings import values_of
from poker_env.training.state import State
from poker_env.training.stored import KEPT_FOLDER, POLICY_FILE, RESUME_FILE, Curves

_ABANDONED_FOLDER = "abandoned"


@dataclass
class Report:
    """How a run stands. `matches` and `exploitability` are filled only when they were just measured."""

    steps: int = 0  #: decisions played
    updates: int = 0  #: rounds of playing and learning; in Deep CFR, iterations
    seconds: float = 0.0  #: on the clock, which stops while exploitability is measured
    progress: float = 0.0  #: the share of the budget that is spent
    #: bb/100, or with prizes the percentage won on the buy-in, and its interval, by opponent
    matches: dict[str, tuple[float, float]] = field(default_factory=dict)
    #: in the unit of the rewards, a hand; exact, but in `flop` estimated from a sample of the flops
    exploitability: float | None = None
    #: the last update's means; in PPO, among them `entropy`, `kl` and `clipped_share`
    losses: dict[str, float] = field(default_factory=dict)
    #: spent on playing and learning, by all threads and processes
    cpu_seconds: float = 0.0


@contextmanager
def torch_seeded(seed: int) -> Iterator[None]:
    """Seed torch's generator for a while, and then give the caller's back."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would reseed the caller's GPUs
        yield


def check_unused(folder: Path) -> None:
    if (folder / RESUME_FILE).exists():
        raise FileExistsError(f"{folder} already holds a run: resume it, or choose another folder")
    if (folder / POLICY_FILE).exists() or any((folder / KEPT_FOLDER).glob("*.safetensors")):
        raise FileExistsError(f"{folder} already holds a run's policy: choose another folder")


def lock(folder: Path, held: ExitStack) -> None:
    held.enter_context(locked_folder(folder, f"{folder} is in use by a run that is still training"))


class Run:
    """Every process learns. The first also keeps the clock, measures and writes, and tells the others."""

    def __init__(
        self, folder: Path, setup: Setup, learner: Learner, opponents: Opponents, origin: dict[str, Any]
    ) -> None:
        self.folder, self.setup, self.learner, self.opponents = folder, setup, learner, opponents
        self.config, self.options = setup.config, setup.options
        self.name = algorithm_name(setup.config.algorithm)
        self.state, self.report, self._origin = State(learner, self.name), Report(), origin
        self.curves: Curves = {}
        self.cpu_times: dict[int, float] = {}  # by the steps of each point of the curves
        self._exact = not opponents.others and measuring.is_measurable(self.options)
        self._started = self._save_after = self._matched = self._exact_after = 0.0
        self._log: measuring.Log | None = None
        self._check_policy()

    def _check_policy(self) -> None:
        """What the learner delivers must be a network that its checkpoint can play."""
        name, module = f"{self.name}.policy()", self.learner.policy()
        if not isinstance(module, torch.nn.Module):
            raise TypeError(f"{name} must return a torch.nn.Module, got {type(module).__name__}")
        check_module(module, name, self.setup._inputs, self.options.num_actions, self.setup.device)
        try:
            self._agent()
        except (KeyError, ValueError) as error:
            raise ValueError(
                f"{name} must return a module from setup.network, or a copy of one, so that its checkpoint "
                f"can play. For another architecture, give the run a factory as its network ({error})"
            ) from None
        if "policy" in self.learner.state:
            try:
                load_weights(module, "policy", self.state.read(), only_check=True)
            except (AttributeError, ValueError):
                raise ValueError(
                    f'in the state of {self.name}, "policy" must be a module like {name}'
                ) from None

    def policy(self) -> Checkpoint:
        inputs, report = self.setup._inputs, self.report
        training = {name: getattr(report, name) for name in ("steps", "updates", "seconds", "cpu_seconds")}
        names = {"algorithm": self.name, "network": inputs.network, "observation": inputs.name}
        training["config"] = vars(self.config) | names | {"settings": values_of(self.setup.settings)}
        training |= {"curves": self.curves, "cpu_times": list(self.cpu_times.items())}
        training |= self._origin | self.opponents.stored
        if self.config.draw_tables:
            training["trained_for"] = asdict(drawn_ranges(self.options))
        tensors, version = as_arrays("policy", self.learner.policy().state_dict()), inputs.features_version
        return Checkpoint(
            self.options, tensors, training, inputs.network, inputs.observation, features_version=version
        )

    def _agent(self) -> TrainedAgent:
        return TrainedAgent(self.policy(), network=self.setup._factory)

    def _save(self) -> None:
        """The file to resume from goes first: whichever write fails, the folder is unused or can resume."""
        began, policy, state = time.monotonic(), self.policy(), self.state.read()
        arrays = {name: state.pop(name) for name, value in [*state.items()] if isinstance(value, np.ndarray)}
        training = policy.training | {"state": state}
        replace(policy, tensors=policy.tensors | arrays, training=training).save(self.folder / RESUME_FILE)
        policy.save(self.folder / POLICY_FILE)
        # Large buffers are slow to save, and may take a tenth of the time at most.
        interval = self.config.save_seconds
        self._save_after = self.report.seconds + (interval and max(interval, 10 * (time.monotonic() - began)))

    def _spent(self) -> float:
        config, report = self.config, self.report
        budgets = config.minutes, config.cpu_minutes, config.steps
        spent = report.seconds / 60, report.cpu_seconds / 60, report.steps
        return min(max(used / budget for used, budget in zip(spent, budgets, strict=True) if budget), 1.0)

    def _begin(self, resumed: bool, held: ExitStack) -> Report:
        report = self.report
        self._started, self._matched = time.monotonic() - report.seconds, report.seconds
        report.progress = self._spent()
        if resumed:
            self._save()
            self._set_aside_later_policies()
            self._log = held.enter_context(measuring.Log(self.folder, report.steps))
        return report

    def _set_aside_later_policies(self) -> None:
        """Those that were kept after the last save are of a branch that the run will not take again."""
        for path in (self.folder / KEPT_FOLDER).glob("*.safetensors"):
            if path.stem.isdecimal() and int(path.stem) > self.report.steps:
                (self.folder / _ABANDONED_FOLDER).mkdir(exist_ok=True)
                path.replace(self.folder / _ABANDONED_FOLDER / path.name)

    def _claim_folder(self, held: ExitStack) -> measuring.Log:
        """A new run writes nothing until its first update has worked."""
        self.state.read()
        self.folder.mkdir(parents=True, exist_ok=True)
        lock(self.folder, held)
        check_unused(self.folder)
        self._save()
        return held.enter_context(measuring.Log(self.folder, 0))

    def _measure(self, earlier_progress: float) -> dict[str, float]:
        config, report, last = self.config, self.report, self.report.progress == 1
        if self._exact and config.exact_points:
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
            report.matches = measuring.win_rates(self._agent(), self.opponents, self.options, config)
            self._matched = time.monotonic() - self._started
        prefix = ROI if self.options.prizes else WIN_RATE
        return {prefix + name: rate for name, (rate, _) in report.matches.items()}

    def _keep_books(self, earlier_steps: int, held: ExitStack) -> Report:
        """After an update: read the clock, and save, keep, measure and log what is due."""
        report, earlier_progress, every = self.report, self.report.progress, self.config.keep_every
        report.seconds = time.monotonic() - self._started
        report.progress, report.matches, report.exploitability = self._spent(), {}, None
        # It saves before measuring too, which may be long, and may fail in the opponent's code.
        due = report.progress == 1 or report.seconds >= self._save_after
        if self._log is None:
            self._log = self._claim_folder(held)
        elif due:
            self._save()
        if every and report.steps // every > earlier_steps // every:
            (self.folder / KEPT_FOLDER).mkdir(exist_ok=True)
            self.policy().save(self.folder / KEPT_FOLDER / f"{report.steps}.safetensors")
        measured = self._measure(earlier_progress)
        for name, value in measured.items():
            self.curves.setdefault(name, []).append((report.steps, value))
            self.cpu_times[report.steps] = report.cpu_seconds
        if measured and due:
            self._save()
        self._log.write(report.steps, {f"train/{name}": x for name, x in report.losses.items()} | measured)
        return report

    def _checked_step(self) -> tuple[int, dict[str, float]]:
        with torch_seeded(int(self.setup.rng.integers(2**63))):
            result: Any = self.learner.step(self.report.updates + 1, self.report.progress)
        try:
            steps, losses = result
            if not isinstance(losses, Mapping):
                raise TypeError
            numbers = {str(name): x.detach() if torch.is_tensor(x) else x for name, x in losses.items()}
            return whole("decisions", steps, 0), {name: float(x) for name, x in numbers.items()}
        except (RuntimeError, TypeError, ValueError):
            raise TypeError(
                f"{self.name}.step must return the number of decisions that it played, and a dict of single "
                f"numbers to log, got {result!r:.200}"
            ) from None

    def _learn(self) -> None:
        report, began = self.report, time.process_time()
        steps, report.losses = self._checked_step()
        report.cpu_seconds += (time.process_time() - began) * self.setup.processes.count
        # Every process has the same gradient, so they all stop together.
        finite = all(x.isfinite().all() for x in self._delivered.parameters() if x.requires_grad)
        if not (finite and math.isfinite(report.losses.get("gradient_norm", 0))):
            raise ValueError(
                f"training diverged after {report.steps:,} steps: lower the learning rate, or a weight "
                "in the loss" + f". The last good checkpoint is in {self.folder}" * bool(report.updates)
            )
        report.steps += steps
        report.updates += 1

    def finish(self, resumed: bool, on_report: Callable[[Report], object] | None, held: ExitStack) -> Path:
        """Train until the budget is spent. `held` closes what the run opens."""
        processes, self._delivered = self.setup.processes, self.learner.policy()
        self.report = processes.from_first(partial(self._begin, resumed, held))
        while self.report.progress < 1:
            keep_books = partial(self._keep_books, self.report.steps, held)
            self._learn()
            self.report = processes.from_first(keep_books)
            if on_report and processes.first:
                on_report(self.report)
        return self.folder / POLICY_FILE
