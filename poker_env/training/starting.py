"""`train` and `resume`: checking what was asked for, and making the learner and its run."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from poker_agents import Checkpoint
from poker_agents.fingerprints import fingerprint
from poker_agents.names import import_named
from poker_agents.neural.architectures import ARCHITECTURES, DEFAULT_NETWORK, FEATURES
from poker_agents.neural.checkpoint import importable, inputs_of
from poker_agents.neural.inputs import Inputs
from poker_agents.neural.modules import Factory, load_weights, name_of
from poker_agents.neural.trained import SHIPPED_FILE
from poker_agents.solving.games import is_small
from poker_engine import TableOptions
from poker_engine.validation import PathLike, instance
from poker_env.training import stored
from poker_env.training.algorithms import BUILT_IN, algorithm_name, learner_class, settings_class
from poker_env.training.config import TrainConfig
from poker_env.training.learner import Abilities, Setup
from poker_env.training.opponents import Opponent, Opponents
from poker_env.training.parallel import Processes, joined, threads_for
from poker_env.training.run import Report, Run, check_unused, lock, torch_seeded
from poker_env.training.settings import make_settings
from poker_env.training.stored import POLICY_FILE, RESUME_FILE

_HIDDEN = 256, 128
OnReport = Callable[[Report], object]


@dataclass
class _Earlier:
    """What a run goes on from."""

    path: Path
    checkpoint: Checkpoint  # whose tensors are the policy's alone
    state: dict[str, Any] = field(default_factory=dict)  # if that is of the same algorithm
    report: Report | None = None  # if it is that same run


def _abilities(config: TrainConfig) -> Abilities:
    abilities = getattr(learner_class(config.algorithm), "abilities", Abilities())
    instance(f"the abilities of {algorithm_name(config.algorithm)}", abilities, Abilities)
    return abilities


def _is_same_algorithm(one: str, other: str) -> bool:
    """A script's class is `__main__:Mine` there, and `script:Mine` elsewhere."""
    return re.sub(".*:", ":", one) == re.sub(".*:", ":", other)


def _with_network(config: TrainConfig, earlier: _Earlier | None) -> TrainConfig:
    """Unless it is given the hidden layers, a run has the network that it starts from."""
    if config.hidden is not None:
        return config
    before = stored.config_in(earlier.checkpoint) if earlier else {}
    if before.get("network") not in ARCHITECTURES or config.network not in (None, before["network"]):
        return replace(config, hidden=_HIDDEN)
    observation = config.observation or before["observation"]
    hidden = before["hidden"] or _HIDDEN
    return replace(config, hidden=hidden, network=before["network"], observation=observation)


def _inputs_for(config: TrainConfig, options: TableOptions) -> tuple[Inputs, Factory | None]:
    """What the network reads, and the user's factory if it has one. That is imported here."""
    needed = _abilities(config).network
    network = needed or DEFAULT_NETWORK if config.network is None else config.network
    if needed not in (None, network):
        raise ValueError(f"{algorithm_name(config.algorithm)} needs the network {needed}, got {network!r}")
    if isinstance(network, torch.nn.Module):
        raise TypeError("network must be a factory(observation_space, outputs) of modules, and not a module")
    if callable(network):
        return Inputs(options, name_of(network), config.observation or FEATURES), network
    if ours := ARCHITECTURES.get(str(network)):
        observation = config.observation or ours.observation or FEATURES
        return Inputs(options, network, observation, ours.features_version), None
    if not (isinstance(network, str) and ":" in network):
        names = ", ".join(map(repr, ARCHITECTURES))
        raise ValueError(f"network must be {names}, a factory or 'module:factory', got {network!r}")
    return Inputs(options, network, config.observation or FEATURES), import_named(network)


def _check_asked(config: TrainConfig, inputs: Inputs, opponents: Opponents, processes: Processes) -> None:
    can, options = _abilities(config), inputs.options
    for asked, able, refusal in (
        (opponents.others is not None, can.opponents, "learns only by self-play, so it takes no against"),
        (options.episode != "hand", can.long_episodes, "learns from single hands, and not games or sessions"),
        (config.draw_tables, can.draw_tables, "learns at one kind of table, so it takes no draw_tables"),
        (inputs.remembers, can.memory, "cannot train a network with a memory"),
        (processes.count > 1, can.torchrun, "trains in one process, and not under torchrun"),
    ):
        if asked and not able:
            raise ValueError(f"{algorithm_name(config.algorithm)} {refusal}")
    inputs.check()
    if inputs.remembers and options.episode == "hand":
        raise ValueError(f"the network {inputs.network} learns across hands, so it needs games or sessions")
    if config.draw_tables and (is_small(options) or options.episode != "hand"):
        raise ValueError("draw_tables is for single hands of no-limit and limit, without a spot or push_fold")
    if config.draw_tables and options.num_players > 2 and not inputs.fits_any_seats:
        raise ValueError(
            "draw_tables varies the seats, so it needs the observation features or the network sequence"
        )


def _in_words(inputs: Inputs) -> str:
    network = f"the network {inputs.network}" if inputs.architecture else "your own network"
    return f"{network} on the observation {inputs.name!r}"


@contextmanager
def _naming_sizes(setup: Setup) -> Iterator[None]:
    """Turn an allocation that fails into a `MemoryError` that says which settings to lower."""
    try:
        yield
    except RuntimeError as error:  # torch has no class for a failed allocation on the CPU
        on_cpu = any(words in str(error) for words in ("DefaultCPUAllocator", "bad_alloc"))
        if on_cpu or isinstance(error, torch.OutOfMemoryError):
            raise MemoryError(f"not enough memory for {setup._sizes()}") from None
        raise


def make_setup(
    config: TrainConfig,
    options: TableOptions,
    opponents: Opponents,
    processes: Processes,
    earlier: _Earlier | None = None,
) -> Setup:
    config = _with_network(config, earlier)
    inputs, factory = _inputs_for(config, options)
    _check_asked(config, inputs, opponents, processes)
    if earlier and (theirs := _in_words(inputs_of(earlier.checkpoint))) != _in_words(inputs):
        raise ValueError(f"{earlier.path} holds {theirs}, and this run has {_in_words(inputs)}")
    owner, given, steps = settings_class(config.algorithm), dict(config.settings), 0
    if earlier and earlier.report:
        inputs, steps = replace(inputs_of(earlier.checkpoint), network=inputs.network), earlier.report.steps
    elif earlier and earlier.state:
        before = stored.config_in(earlier.checkpoint)["settings"]
        inherited = [each.name for each in fields(owner) if each.metadata.get("inherited")]
        given |= {name: before[name] for name in inherited if name in before and given.get(name) is None}
    rng = np.random.default_rng([config.seed, steps, processes.rank])  # a resumed run is dealt new hands
    settings = make_settings(owner, given, algorithm_name(config.algorithm))
    setup = Setup(config, settings, inputs, rng, factory, opponents.with_self, processes)
    setup.started_from = earlier is not None and earlier.report is None
    if hasattr(settings, "filled_in"):
        setup.settings = settings.filled_in(setup)
    return setup


def _origin(setup: Setup, earlier: _Earlier | None) -> dict[str, Any]:
    """What tells a run from others with the same settings: the user's code, and its first weights."""
    origin: dict[str, Any] = {}
    code = [] if setup.config.algorithm in BUILT_IN else [learner_class(setup.config.algorithm)]
    if setup._factory:
        code.append(setup._factory)
    if code:
        with suppress(ValueError):  # which a lazy module among its globals raises
            origin["code"] = fingerprint(code)
    if earlier and not earlier.report:
        weights = np.concatenate([x.ravel() for _, x in sorted(earlier.checkpoint.tensors.items())])
        origin["start_from"] = {"path": str(earlier.path), "weights": fingerprint(weights)}
    elif earlier and "start_from" in earlier.checkpoint.training:
        origin["start_from"] = earlier.checkpoint.training["start_from"]
    return origin


def _make_run(
    folder: Path, setup: Setup, opponents: Opponents, earlier: _Earlier | None, held: ExitStack
) -> Run:
    config, processes, origin = setup.config, setup.processes, _origin(setup, earlier)
    held.enter_context(_naming_sizes(setup))
    held.enter_context(threads_for(config.threads, 1))
    held.enter_context(setup._cleanup)
    with torch_seeded(int(setup.rng.integers(2**63))):
        if earlier and not earlier.report and _abilities(config).any_start:
            with _going_on(earlier):
                load_weights(setup.network(setup.options.num_actions), "policy", earlier.checkpoint.tensors)
            setup._first_weights = earlier.checkpoint.tensors
        learner = learner_class(config.algorithm)(setup)
        setup._first_weights = None
        run = Run(folder, setup, learner, opponents, origin)
    if not (opponents.others is None or setup._made_rollouts or hasattr(learner, "abilities")):
        raise ValueError(
            f"{run.name} makes no setup.rollouts in __init__, so it would not meet its opponents. "
            "If it does, give it abilities = Abilities()"
        )
    if earlier:
        with _going_on(earlier):
            run.state.restore(earlier.state, same_run=earlier.report is not None)
            if earlier.report is None:  # it begins as the agent that the other run delivered
                for module in (learner.policy(), learner.state.get("policy", learner.policy())):
                    load_weights(module, "policy", earlier.checkpoint.tensors)
        if earlier.report:
            run.report = earlier.report
            run.curves, run.cpu_times = stored.curves_in(earlier.checkpoint, earlier.path)
        earlier.state = {}  # its buffers may be large
    if processes.count > 1:  # a factory may draw its weights from anywhere
        run.state.restore(processes.from_first(run.state.read))
    return run


@contextmanager
def _going_on(earlier: _Earlier) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"cannot go on from {earlier.path}: {error}") from None


def _read(path: Path) -> _Earlier:
    checkpoint = Checkpoint.load(path)
    policy = {name: x for name, x in checkpoint.tensors.items() if name.startswith("policy.")}
    is_run = "state" in checkpoint.training or len(policy) < len(checkpoint.tensors)
    return _Earlier(path, replace(checkpoint, tensors=policy), stored.state_in(checkpoint) if is_run else {})


def _read_start(start_from: PathLike, config: TrainConfig, options: TableOptions) -> _Earlier:
    path = SHIPPED_FILE if start_from == "trained" and not Path(start_from).exists() else Path(start_from)
    earlier = _read(path if path.is_file() else path / RESUME_FILE)
    path, name = earlier.path, algorithm_name(config.algorithm)
    for option in ("variant", "bet_sizes"):
        if (theirs := getattr(earlier.checkpoint.options, option)) != (ours := getattr(options, option)):
            raise ValueError(f"{path} has the {option.replace('_', ' ')} {theirs}, and this table {ours}")
    if path.name == RESUME_FILE and path.with_name(POLICY_FILE).exists():
        earlier.checkpoint = Checkpoint.load(path.with_name(POLICY_FILE))
    same_episodes = earlier.checkpoint.options.episode == options.episode
    same_episodes &= options.episode == "hand" or earlier.checkpoint.options.layout == options.layout
    if not (same_episodes and _is_same_algorithm(stored.config_in(earlier.checkpoint)["algorithm"], name)):
        earlier.state = {}
    if not (earlier.state or _abilities(config).any_start):
        raise ValueError(
            f"{name} cannot learn on from a policy alone, so start_from must be the folder of a run of "
            f"{name}, and {path} is none"
        )
    return earlier


def train(
    folder: PathLike,
    config: TrainConfig | None = None,
    *,
    start_from: PathLike | None = None,
    on_report: OnReport | None = None,
    against: Opponent | None = None,
    **options: Any,
) -> Path:
    """Train at a table with these options. Returns the path of the policy's checkpoint.

    `folder` receives the checkpoints and the TensorBoard logs, and is locked while the run lasts. `on_report`
    is called after each update. `start_from` is an earlier run's folder, a policy or `"trained"`, whose
    networks this run begins with. The policy plays itself, or learns a best response to the agent `against`.
    That may be a `Pool`, in which `"self"` stands for the policy as it then is.
    """
    config = TrainConfig() if config is None else config
    instance("config", config, TrainConfig)
    table, out = TableOptions.from_keywords(options), Path(folder)
    with joined() as processes, ExitStack() as held:
        processes.from_first(lambda: check_unused(out))
        earlier = None
        if start_from is not None:
            earlier = processes.from_first(lambda: _read_start(start_from, config, table))
        opponents = Opponents(against)
        setup = make_setup(config, table, opponents, processes, earlier)
        return _make_run(out, setup, opponents, earlier, held).finish(False, on_report, held)


def _config_to_resume(folder: PathLike, saved: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The keywords of the run's `TrainConfig`. The user's code is never taken from the file."""
    flags = {}
    if saved["algorithm"] not in BUILT_IN:
        flags["algorithm"] = importable(saved["algorithm"]) or "MODULE:CLASS"
    if saved["network"] not in ARCHITECTURES:
        flags["network"] = importable(saved["network"]) or "MODULE:FACTORY"
    if missing := " and ".join(kind for kind in flags if given[kind] is None):
        words = [word for kind, name in flags.items() for word in (f"--{kind}", name)]
        raise ValueError(
            f"the run in {folder} has your own {missing}, and a file alone never makes us import anything. "
            f"Pass it as resume's {missing}, "
            f"or type: poker train --resume {shlex.join([str(folder), *words])}"
        )
    config = saved | {name: value for name, value in given.items() if value is not None}
    learner_class(config["algorithm"])
    if not _is_same_algorithm(saved["algorithm"], name := algorithm_name(config["algorithm"])):
        raise ValueError(f"the run in {folder} is of the algorithm {saved['algorithm']}, and not {name}")
    return config


def resume(
    folder: PathLike,
    *,
    on_report: OnReport | None = None,
    against: Opponent | None = None,
    network: str | Factory | None = None,
    algorithm: str | type | None = None,
    device: str | None = None,
    threads: int | None = None,
) -> Path:
    """Go on with the run in `folder` from its last checkpoint, with its own settings.

    Only `device` and `threads` may change. A file alone never makes us import anything. So a run of your own
    `algorithm` or `network` needs it again, and one whose opponent was an object or a `module:Class` needs
    `against` again. Another opponent is refused.
    """
    path = Path(folder) / RESUME_FILE
    given = {"algorithm": algorithm, "network": network, "device": device, "threads": threads}
    TrainConfig(device=device or "cpu", threads=threads)  # so that a bad one is not blamed on the file

    def read() -> _Earlier:
        if path.is_file():
            lock(path.parent, held)
        return _read(path)

    with joined() as processes, ExitStack() as held:
        earlier = processes.from_first(read)
        checkpoint = earlier.checkpoint
        keywords = _config_to_resume(folder, stored.config_in(checkpoint), given)
        try:
            instance("its config", checkpoint.training["config"], dict)
            config, earlier.report = TrainConfig(**keywords), Report(**stored.counters_in(checkpoint))
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"{path} lacks the settings of a run: {error}") from None
        opponents = Opponents.resumed(folder, checkpoint.training, against)
        setup = make_setup(config, checkpoint.options, opponents, processes, earlier)
        return _make_run(path.parent, setup, opponents, earlier, held).finish(True, on_report, held)
