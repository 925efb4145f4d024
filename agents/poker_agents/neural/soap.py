"""SOAP (Vyas and others, 2024): Adam, run in the axes along which a weight matrix's gradients vary.

Here it has no momentum, which makes self-play circle around an equilibrium.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_SQUARE_DECAY, _COVARIANCE_DECAY = 0.99, 0.98
_NEW_AXES_EVERY = 40  # steps, and twice before the first of those


def _axes_of(covariance: Tensor) -> Tensor:
    """In float64, as `eigh` may not converge in float32 on a matrix of low rank."""
    scaled = (covariance / covariance.trace().clamp(min=1e-30)).nan_to_num().double()
    axes: Tensor = torch.linalg.eigh(scaled + 1e-9 * torch.eye(len(scaled), device=scaled.device))[1]
    return axes.to(covariance.dtype)


class Soap(torch.optim.Optimizer):
    """A weight that is no matrix keeps its own axes."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0})

    @staticmethod
    def first_state(weight: Tensor) -> dict[str, Tensor]:
        state = {"step": torch.zeros(()), "exp_avg_sq": torch.zeros_like(weight)}
        for side, size in zip(("left", "right"), weight.shape if weight.ndim == 2 else (), strict=False):
            state[side] = weight.new_zeros(size, size)
            state[f"{side}_axes"] = torch.eye(size, device=weight.device)
        return state

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight] = self.state[weight] or self.first_state(weight)
                weight.sub_(_direction(weight.grad, state), alpha=group["lr"])


def _follow_axes(gradient: Tensor, state: dict[str, Tensor], step: int) -> None:
    if step < 20 or step % 2 == 0:
        state["left"].addmm_(gradient, gradient.T, beta=_COVARIANCE_DECAY, alpha=1 - _COVARIANCE_DECAY)
        state["right"].addmm_(gradient.T, gradient, beta=_COVARIANCE_DECAY, alpha=1 - _COVARIANCE_DECAY)
    if step in (5, 20) or step % _NEW_AXES_EVERY == 0:
        left, right = _axes_of(state["left"]), _axes_of(state["right"])
        turns = (left.T @ state["left_axes"]).square(), (state["right_axes"].T @ right).square()
        state["exp_avg_sq"] = turns[0] @ state["exp_avg_sq"] @ turns[1]
        state["left_axes"], state["right_axes"] = left, right


def _direction(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
    step, matrix = int(state["step"].add_(1)), gradient.ndim == 2
    if matrix:
        _follow_axes(gradient, state, step)
        gradient = state["left_axes"].T @ gradient @ state["right_axes"]
    square = state["exp_avg_sq"].lerp_(gradient.square(), 1 - _SQUARE_DECAY)
    direction: Tensor = gradient / ((square / (1 - _SQUARE_DECAY**step)).sqrt() + 1e-8)
    return state["left_axes"] @ direction @ state["right_axes"].T if matrix else direction
