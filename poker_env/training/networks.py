"""The trainer's networks, and their weights and optimisers as the named arrays of a checkpoint."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from poker_agents.neural.modules import arrays_under, as_arrays, as_tensors, load_weights
from poker_agents.neural.network import distinct_rows
from poker_agents.neural.torch_networks import MLP
from poker_env.training.soap import Soap

Array = np.ndarray
Arrays = dict[str, Array]
_MASKED_LOGIT = -1e9
_BFLOAT16_ROWS = 64


class Critic(nn.Module):
    """Any network as a critic. Its outputs, and what only a critic may see, go through a small perceptron."""

    def __init__(self, trunk: nn.Module, outputs: int, extra: int) -> None:
        super().__init__()
        self.trunk, self.head = trunk, MLP([outputs + extra, outputs, 1])

    def forward(self, given: dict[str, Any]) -> Tensor:
        value: Tensor = self.head(torch.hstack([self.trunk(given["observation"]).float(), given["extra"]]))
        return value


@dataclass(frozen=True)
class Network:
    """A module as the learners call it: on observations as float32 rows `[n, width]`, in numpy."""

    module: nn.Module
    unpack: Callable[[Array], Any]  #: from such rows to what the module takes
    device: torch.device
    bfloat16: bool

    def __call__(self, observations: Array) -> Tensor:
        """float32 `[n, outputs]`. Equal rows go through the module once, so Leduc costs about as a table.

        The module is in training mode exactly when gradients are taken.
        """
        if self.module.training != torch.is_grad_enabled():
            self.module.train(torch.is_grad_enabled())
        firsts, places = distinct_rows(observations)
        if self.bfloat16:  # torch prepares each new shape at great cost, so keep to a few
            firsts = np.resize(firsts, len(firsts) + -len(firsts) % _BFLOAT16_ROWS)
        given = as_tensors(self.unpack(observations.take(firsts, axis=0)), self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            outputs: Tensor = self.module(given)
        return outputs.float().index_select(0, torch.from_numpy(places).to(self.device))

    def log_policy(self, observations: Array, masks: Array) -> Tensor:
        """The logarithm of each action's probability, `[n, actions]`, for bool masks of that shape."""
        masked = torch.from_numpy(~masks).to(self.device)
        return self(observations).masked_fill(masked, _MASKED_LOGIT).log_softmax(dim=1)

    def parameters(self) -> list[nn.Parameter]:
        """The weights that learn."""
        return [parameter for parameter in self.module.parameters() if parameter.requires_grad]

    def copy(self) -> "Network":
        module = copy.deepcopy(self.module)
        module.zero_grad()
        return replace(self, module=module)

    @torch.no_grad()
    def move_towards(self, other: "Network", share: float) -> None:
        """Move the weights this share of the way to those of a network of the same shape."""
        for mine, theirs in zip(self.module.parameters(), other.module.parameters(), strict=True):
            mine.lerp_(theirs, share)
        for statistic, latest in zip(self.module.buffers(), other.module.buffers(), strict=True):
            statistic.copy_(latest)

    def arrays(self, name: str) -> Arrays:
        """Copies of the weights, each named `name.` and its key in the module's `state_dict`."""
        return as_arrays(name, self.module.state_dict())

    def load(self, name: str, arrays: Arrays) -> None:
        """The reverse of `arrays`."""
        load_weights(self.module, name, arrays)


def stored_hidden(name: str, arrays: Arrays) -> tuple[int, ...] | None:
    """The hidden layers of a stored `MLP`, or None if there is none."""
    widths: list[int] = []
    while (bias := arrays.get(f"{name}.{len(widths)}.bias")) is not None:
        widths.append(bias.size)
    return tuple(widths[:-1]) if widths else None


class Optimiser:
    """Adam or SOAP for some networks, each with a step size and a limit on its gradient of its own."""

    def __init__(self, *networks: Network, soap: bool = False) -> None:
        self._groups = [network.parameters() for network in networks]
        self.parameters = [parameter for group in self._groups for parameter in group]
        groups = [{"params": group} for group in self._groups]
        self._method = Soap(groups) if soap else torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
        self._name = "soap" if soap else "adam"

    def gradients(self, loss: Tensor) -> tuple[Tensor, ...]:
        """One for each of `parameters`. Several threads may ask at once."""
        return torch.autograd.grad(loss, self.parameters, materialize_grads=True)

    def step(self, gradients: Sequence[Tensor], *learning_rates: float) -> Tensor:
        """Clip each network's gradient to a norm of 1, and descend. Returns the whole norm before that."""
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            parameter.grad = gradient.contiguous()
        norms = [nn.utils.clip_grad_norm_(group, 1.0, foreach=True) for group in self._groups]
        for group, rate in zip(self._method.param_groups, learning_rates, strict=True):
            group["lr"] = rate
        self._method.step()
        norm: Tensor = torch.linalg.vector_norm(torch.stack(norms))
        return norm

    def arrays(self) -> Arrays:
        """Copies of the moments, under the method's name."""
        arrays: Arrays = {}
        for number, moments in self._method.state_dict()["state"].items():
            arrays |= as_arrays(f"{self._name}.{number}", moments)
        return arrays

    def load(self, arrays: Arrays) -> None:
        """The reverse of `arrays`. A weight with no stored moments starts afresh."""
        state = self._method.state_dict()
        for number, parameter in enumerate(self.parameters):
            if moments := arrays_under(f"{self._name}.{number}", arrays):
                # The fused optimiser trusts these shapes.
                shapes = {"step": (), "exp_avg": parameter.shape, "exp_avg_sq": parameter.shape}
                if isinstance(self._method, Soap):
                    shapes = {key: each.shape for key, each in Soap.first_state(parameter).items()}
                if {key: moment.shape for key, moment in moments.items()} != shapes:
                    raise ValueError("its optimiser does not fit its networks")
                state["state"][number] = {k: torch.tensor(x, dtype=torch.float32) for k, x in moments.items()}
        self._method.load_state_dict(state)
