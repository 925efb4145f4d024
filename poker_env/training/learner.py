"""What the run loop asks of an algorithm, and what it gives it."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from poker_agents import Agent
from poker_agents.neural.inputs import Inputs
from poker_agents.neural.modules import Factory, make_module
from poker_agents.neural.torch_networks import MLP
from poker_engine import TableOptions
from poker_env import Pool
from poker_env.training.config import TrainConfig
from poker_env.training.networks import Array, Arrays, Critic, Network
from poker_env.training.parallel import Processes, Threads

Losses = dict[str, float]


@dataclass(frozen=True)
class Setup:
    """All that a learner is made from. `config` has been through `for_table`."""

    config: TrainConfig
    inputs: Inputs
    rng: np.random.Generator
    factory: Factory | None = None  #: the user's, unless the network is one of ours
    opponent: Agent | Pool | None = None
    self_share: float = 0.0  #: the chance that the policy itself takes an opponent's seat for a hand
    processes: Processes = field(default_factory=Processes)
    threads: Threads = field(default_factory=Threads)
    _modules: "weakref.WeakSet[nn.Module]" = field(default_factory=weakref.WeakSet)

    @property
    def options(self) -> TableOptions:
        return self.inputs.options

    @property
    def device(self) -> torch.device:
        return self.processes.device(self.config.device)

    @property
    def width(self) -> int:
        """The values in one observation."""
        return self.inputs.width

    def tensor(self, array: Array) -> Tensor:
        """An array on the networks' device."""
        return torch.from_numpy(array).to(self.device)

    def _module(self, hidden: Sequence[int], outputs: int) -> nn.Module:
        if ours := self.inputs.architecture:
            module: nn.Module = ours.in_torch([self.width, *hidden, outputs])
            return module
        assert self.factory is not None
        module = make_module(self.factory, self.inputs, outputs, self.device)
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise ValueError(f"the network {self.inputs.network} has no parameters to learn")
        if module in self._modules:
            raise ValueError(f"the factory {self.inputs.network} must make a new module at each call")
        self._modules.add(module)
        return module

    def network(self, outputs: int) -> Network:
        """A new network from observations to `[n, outputs]`."""
        module = self._module(self.config.hidden, outputs).to(self.device)
        return Network(module, self.inputs.arrays, self.device, self.config.bfloat16)

    def critic(self, extra: int) -> Network:
        """A new network from observations, each with `extra` more values after it, to `[n, 1]`."""
        hidden, inputs, device = self.config.critic_hidden, self.inputs, self.device
        assert hidden is not None
        if inputs.architecture and inputs.is_vector:
            module: nn.Module = MLP([inputs.width + extra, *hidden, 1])
            return Network(module.to(device), inputs.arrays, device, self.config.bfloat16)

        def unpack(rows: Array) -> dict[str, Any]:
            observations = np.ascontiguousarray(rows[:, :-extra])
            return {"observation": inputs.arrays(observations), "extra": rows[:, -extra:]}

        *below, top = hidden or (1,)
        module = Critic(self._module(below, top), top, extra)
        return Network(module.to(device), unpack, device, self.config.bfloat16)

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
