"""Deep CFR's settings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from poker_env.training.nfsp.settings import ReservoirSettings
from poker_env.training.settings import setting, with_defaults

if TYPE_CHECKING:
    from poker_env.training.learner import Setup


@dataclass(frozen=True)
class Settings(ReservoirSettings):
    gradient_steps: int = setting(100, "for each network in an update", 1, 10**9)
    traversals: int = setting(
        None, "for each player in an iteration; by default as many as tables, or an eighth in no-limit", 1
    )

    def filled_in(self, setup: "Setup") -> Self:
        narrow = setup.options.config.rules.fixed_limit or setup.options.push_fold
        return with_defaults(super().filled_in(setup), traversals=self.tables // (1 if narrow else 8))
