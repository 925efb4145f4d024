"""Training, by our algorithms or yours. All but the curves and the settings need the extra `train`."""

import importlib
from typing import TYPE_CHECKING, Any

from poker_env.extras import require
from poker_env.training.config import TrainConfig
from poker_env.training.settings import setting

if TYPE_CHECKING:
    from poker_env.training.curves import plot_curves, read_curves
    from poker_env.training.learner import Abilities, Learner, Setup
    from poker_env.training.run import Report
    from poker_env.training.starting import resume, train

__all__ = [
    "Abilities",
    "Learner",
    "Report",
    "Setup",
    "TrainConfig",
    "plot_curves",
    "read_curves",
    "resume",
    "setting",
    "train",
]
_MODULES = {
    "curves": ("plot_curves", "read_curves"),
    "learner": ("Abilities", "Learner", "Setup"),
    "run": ("Report",),
    "starting": ("resume", "train"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            for package in ("torch", "tensorboard") * (module != "curves"):
                require(package, "train", "training")
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
