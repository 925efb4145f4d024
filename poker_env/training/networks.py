"""What our learners share about networks: critics, averages of weights, and clipped gradient steps."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from poker_agents.neural.soap import Soap
from poker_agents.neural.torch_networks import MLP


class Critic(nn.Module):
    """Any network as a critic. Its outputs, and what only a critic may see, go through a small perceptron."""

    def __init__(self, trunk: nn.Module, width: int, extras: int, outputs: int) -> None:
        super().__init__()
        self.trunk, self.head = trunk, MLP([width + extras, width, outputs])

    def forward(self, observations: Any, extras: Tensor) -> Tensor:
        values: Tensor = self.head(torch.hstack([self.trunk(observations).float(), extras]))
        return values


@torch.no_grad()
def update_average(average: nn.Module, latest: nn.Module, update: int, lag: float) -> None:
    """Move an average of the weights on, so that it lags by the share `lag` of the run so far."""
    for mine, theirs in zip(average.parameters(), latest.parameters(), strict=True):
        mine.lerp_(theirs, 1 / (1 + lag * (update - 1)))
    for statistic, newest in zip(average.buffers(), latest.buffers(), strict=True):
        statistic.copy_(newest)


def mean_losses(names: tuple[str, ...], history: list[Tensor]) -> dict[str, float]:
    """The mean over some gradient steps, each of which gave a value for every name."""
    return dict(zip(names, torch.stack(history).mean(dim=0).tolist(), strict=True)) if history else {}


class Optimiser:
    """Adam or SOAP for some modules, each with a step size and a limit on its gradient of its own."""

    def __init__(self, *modules: nn.Module, soap: bool = False) -> None:
        learning = [[each for each in module.parameters() if each.requires_grad] for module in modules]
        self.parameters = [parameter for group in learning for parameter in group]
        groups = [{"params": group} for group in learning]
        self._method = Soap(groups) if soap else torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
        #: Its part of a learner's `state`.
        self.state = {"soap" if soap else "adam": self._method}

    def gradients(self, loss: Tensor) -> tuple[Tensor, ...]:
        """One for each of `parameters`. Several threads may ask at once."""
        return torch.autograd.grad(loss, self.parameters, materialize_grads=True)

    def step(self, gradients: Sequence[Tensor], *learning_rates: float) -> Tensor:
        """Clip each module's gradient to a norm of 1, and descend. Returns the whole norm before that."""
        norms, remaining = [], iter(gradients)
        for group, rate in zip(self._method.param_groups, learning_rates, strict=True):
            own = [next(remaining).contiguous() for _ in group["params"]]
            norms.append(torch.linalg.vector_norm(torch.cat([gradient.view(-1) for gradient in own])))
            # `clip_grad_norm_` takes several times as long on networks so small.
            group["lr"], divisor = rate, norms[-1].clamp(min=1)
            for parameter, gradient in zip(group["params"], own, strict=True):
                parameter.grad = gradient / divisor
        self._method.step()
        norm: Tensor = torch.linalg.vector_norm(torch.stack(norms))
        return norm
