"""Self-play training. `train` and `resume` need the extra `train`."""

from typing import TYPE_CHECKING, Any

from poker_env.extras import require
from poker_env.training.config import TrainConfig

if TYPE_CHECKING:
    from poker_env.training.curves import plot_curves, read_curves
    from poker_env.training.run import Report, resume, train

__all__ = ["Report", "TrainConfig", "plot_curves", "read_curves", "resume", "train"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name.endswith("_curves"):
        from poker_env.training import curves

        return getattr(curves, name)
    require("torch", "train", "training")
    require("tensorboard", "train", "training")
    from poker_env.training import run

    return getattr(run, name)
