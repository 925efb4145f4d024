"""No-limit Texas hold'em for reinforcement learning. The names in `__all__` are the public API."""

import importlib
from typing import TYPE_CHECKING, Any

from poker_env import registration

if TYPE_CHECKING:
    from poker_engine import ObservationLayout, TableOptions
    from poker_env.core.tables import MaskedActionWarning
    from poker_env.envs.aec import HoldemEnv, env
    from poker_env.envs.batch import BatchEnv, Step
    from poker_env.envs.gym import HoldemGymEnv, HoldemVectorEnv
    from poker_env.envs.learner import Pool
    from poker_env.evaluation.lbr import LBRResult, local_best_response
    from poker_env.evaluation.matches import MatchResult, match
    from poker_env.evaluation.push_fold import PushFoldResult, push_fold_exploitability
    from poker_env.evaluation.tournament import RoundRobin, round_robin
    from poker_env.histories.dataset import Dataset, load_dataset
    from poker_env.histories.replaying import ReplayedHand, read_hands
    from poker_env.histories.writer import HistoryWriter
    from poker_env.simulation import SimulationResult, simulate

__version__ = "0.1.0"

__all__ = [
    "BatchEnv",
    "Dataset",
    "HistoryWriter",
    "HoldemEnv",
    "HoldemGymEnv",
    "HoldemVectorEnv",
    "LBRResult",
    "MaskedActionWarning",
    "MatchResult",
    "ObservationLayout",
    "Pool",
    "PushFoldResult",
    "ReplayedHand",
    "RoundRobin",
    "SimulationResult",
    "Step",
    "TableOptions",
    "env",
    "load_dataset",
    "local_best_response",
    "match",
    "push_fold_exploitability",
    "read_hands",
    "round_robin",
    "simulate",
]

# Each name is imported on first use, so that `poker --help` loads neither numba nor PettingZoo.
_MODULES = {
    "poker_engine": ("ObservationLayout", "TableOptions"),
    "poker_env.core.tables": ("MaskedActionWarning",),
    "poker_env.envs.aec": ("HoldemEnv", "env"),
    "poker_env.envs.batch": ("BatchEnv", "Step"),
    "poker_env.envs.gym": ("HoldemGymEnv", "HoldemVectorEnv"),
    "poker_env.envs.learner": ("Pool",),
    "poker_env.evaluation.lbr": ("LBRResult", "local_best_response"),
    "poker_env.evaluation.matches": ("MatchResult", "match"),
    "poker_env.evaluation.push_fold": ("PushFoldResult", "push_fold_exploitability"),
    "poker_env.evaluation.tournament": ("RoundRobin", "round_robin"),
    "poker_env.histories.dataset": ("Dataset", "load_dataset"),
    "poker_env.histories.replaying": ("ReplayedHand", "read_hands"),
    "poker_env.histories.writer": ("HistoryWriter",),
    "poker_env.simulation": ("SimulationResult", "simulate"),
}


def __getattr__(name: str) -> Any:
    if name in ("sb3", "training"):
        return importlib.import_module(f"poker_env.{name}")
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(module), name)
            return globals()[name]
    raise AttributeError(f"module 'poker_env' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


registration.register()
