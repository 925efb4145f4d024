"""NFSP's settings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from poker_env.training.ppo.settings import BatchSettings
from poker_env.training.settings import setting, with_defaults

if TYPE_CHECKING:
    from poker_env.training.learner import Setup


@dataclass(frozen=True)
class ReservoirSettings(BatchSettings):
    """Shared with Deep CFR."""

    reservoir_size: int = setting(
        None,
        "samples in each reservoir; by default a million in kuhn and leduc, or else that over the seats",
        1,
        2**31 - 1,
    )

    def filled_in(self, setup: "Setup") -> Self:
        one_card = setup.options.config.rules.hole_cards == 1
        return with_defaults(self, reservoir_size=10**6 // (1 if one_card else setup.options.num_players))


@dataclass(frozen=True)
class Settings(ReservoirSettings):
    rollout: int = setting(16, "steps of all tables between updates; the episodes are then played out", 1)
    gradient_steps: int = setting(16, "for each network in an update", 1, 10**9)
    anticipatory: float = setting(0.2, "the chance that a seat plays the best response in a hand", 1e-6, 1)
    exploring_share: float = setting(0.8, "the share of hands in which one seat explores", 1e-6, 1)
    epsilon: float = setting(
        0.5, "the chance that this seat acts at random, and not as the best response", 0, 1
    )
    replay_size: int = setting(200_000, "transitions in the replay buffer", 1, 2**31 - 1)
    target_every: int = setting(1, "updates between copies of the Q-network to its target", 1)
