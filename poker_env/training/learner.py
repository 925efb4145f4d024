"""What the run loop asks of an algorithm, and what it gives it."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from poker_agents import Agent, features
from poker_engine import TableOptions
from poker_env import Pool
from poker_env.training.config import TrainConfig
from poker_env.training.networks import MLP, Array, Arrays, Network
from poker_env.training.parallel import Processes, Threads

Losses = dict[str, float]


@dataclass(frozen=True)
class Setup:
    """All that a learner is made from. `config` has been through `for_table`."""

    config: TrainConfig
    options: TableOptions
    rng: np.random.Generator
    opponent: Agent | Pool | None = None
    self_share: float = 0.0  #: the chance that the policy itself takes an opponent's seat for a hand
    processes: Processes = field(default_factory=Processes)
    threads: Threads = field(default_factory=Threads)

    @property
    def device(self) -> torch.device:
        return self.processes.device(self.config.device)

    @property
    def width(self) -> int:
        """The values in one observation."""
        return int(features(np.zeros((0, self.options.layout.size))).shape[1])

    def tensor(self, array: Array) -> Tensor:
        """An array on the networks' device."""
        return torch.from_numpy(array).to(self.device)

    def network(self, outputs: int) -> Network:
        """A new network from observations to `[n, outputs]`."""
        module = MLP([self.width, *self.config.hidden, outputs])
        return Network(module.to(self.device), self.device, self.config.bfloat16)

    def critic(self, extra: int) -> Network:
        """A new network from observations, each with `extra` more values after it, to `[n, 1]`."""
        assert self.config.critic_hidden is not None
        module = MLP([self.width + extra, *self.config.critic_hidden, 1])
        return Network(module.to(self.device), self.device, self.config.bfloat16)

    def network_bytes(self, rows: int) -> int:
        """A low estimate of the memory that training one network on this many rows at a time takes."""
        widths = (self.width, *self.config.hidden, self.options.num_actions)
        weights = sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))
        # Each weight has a gradient and two moments, and saving copies all but the gradient twice.
        return 4 * (10 * weights + rows * sum(widths)) * (self.config.device == "cpu")


class Learner(Protocol):
    """An algorithm. The run loop owns the budget, the seeds, saving, resuming, measuring and logging."""

    def __init__(self, setup: Setup) -> None: ...

    @staticmethod
    def bytes_needed(setup: Setup) -> int:
        """A low estimate of one process's memory, so that a run that will not fit is refused first."""

    def step(self, update: int, progress: float) -> tuple[int, Losses]:
        """Play and learn. Returns the decisions played by all processes, and the means of the losses.

        `update` counts the run's steps from 1, and `progress` is the share of its budget that is spent.
        A `gradient_norm` among the losses that is not finite ends the run.
        """

    def policy(self) -> Network:
        """The agent that the run delivers: its outputs are the logits of the actions."""

    def state_dict(self) -> Arrays:
        """All that is needed to go on. Its `policy.*` is a network of the same shape as `policy()`."""

    def load_state_dict(self, arrays: Arrays) -> None:
        """Go on from a `state_dict`. A `ValueError` says what does not fit."""


def mean_losses(names: tuple[str, ...], history: list[Tensor]) -> Losses:
    """The mean over some gradient steps, each of which gave a value for every name."""
    return dict(zip(names, torch.stack(history).mean(dim=0).tolist(), strict=True)) if history else {}
