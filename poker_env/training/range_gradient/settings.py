"""The range gradient's settings."""

from dataclasses import dataclass

from poker_env.training.settings import setting


@dataclass(frozen=True)
class Settings:
    traversals: int = setting(24, "the deals of an update", 1)
    learning_rate: float = setting(1e-3, "the step size, which decays linearly to 0", 1e-12, 1)
    entropy: float = setting(0.15, "the entropy bonus at the start, in pots")
    final_entropy: float = setting(0.005, "the bonus at the end")
    entropy_decay: float = setting(6.0, "the bonus falls as the budget left, to this power", 0, 100)
    averaging: float = setting(0.05, "the share of the run that the saved weights average", 0, 1)
