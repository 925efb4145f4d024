"""From an algorithm's name to its learner and its settings. Ours keep those apart, so flags need no torch."""

import dataclasses
import importlib
from typing import Any

#: The package of each of our algorithms, which has `settings.Settings`; and the class in its `learner`.
BUILT_IN = {
    "ppo": ("ppo", "PPO"),
    "nfsp": ("nfsp", "NFSP"),
    "deep-cfr": ("deep_cfr", "DeepCFR"),
    "range-gradient": ("range_gradient", "RangeGradient"),
}


@dataclasses.dataclass(frozen=True)
class _NoSettings:
    pass


def algorithm_name(algorithm: str | type) -> str:
    return algorithm if isinstance(algorithm, str) else f"{algorithm.__module__}:{algorithm.__qualname__}"


def _member(algorithm: str, module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"poker_env.training.{BUILT_IN[algorithm][0]}.{module}"), name)


def learner_class(algorithm: Any) -> Any:
    """A user's `module:Class` is imported here, so the name must never come from a file."""
    if isinstance(algorithm, str) and algorithm in BUILT_IN:
        return _member(algorithm, "learner", BUILT_IN[algorithm][1])
    from poker_agents.names import import_named

    learner = import_named(algorithm) if isinstance(algorithm, str) and ":" in algorithm else algorithm
    if not isinstance(learner, type):
        names = ", ".join(map(repr, BUILT_IN))
        raise ValueError(f"algorithm must be {names}, a class or 'module:Class', got {algorithm!r}")
    for method, arguments in (("step", "self, update, progress"), ("policy", "self")):
        if not callable(getattr(learner, method, None)):
            raise TypeError(
                f"the algorithm {algorithm_name(algorithm)} lacks the method {method}({arguments})"
            )
    return learner


def settings_class(algorithm: Any) -> Any:
    if isinstance(algorithm, str) and algorithm in BUILT_IN:
        return _member(algorithm, "settings", "Settings")
    settings = getattr(learner_class(algorithm), "Settings", _NoSettings)
    if not (isinstance(settings, type) and dataclasses.is_dataclass(settings)):
        raise TypeError(f"the Settings of the algorithm {algorithm_name(algorithm)} must be a dataclass")
    return settings
