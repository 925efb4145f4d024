"""SOAP (Vyas and others, 2024): Adam, run in the axes along which a weight matrix's gradients vary."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_BETAS = 0.9, 0.99
_NEW_AXES_EVERY = 40


class Soap(torch.optim.Optimizer):
    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                weight.sub_(self._direction(weight.grad, self.state[weight]), alpha=group["lr"])

    def _direction(self, gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
        if not state:
            state |= {"step": torch.zeros(()), "exp_avg": torch.zeros_like(gradient), "exp_avg_sq": torch.zeros_like(gradient)}
            if gradient.ndim == 2:
                for side, size in zip("lr", gradient.shape):
                    state[side], state["q" + side] = torch.zeros(size, size), torch.eye(size)
        state["step"] += 1
        step = int(state["step"])
        mean = state["exp_avg"].lerp_(gradient, 1 - _BETAS[0])
        matrix = gradient.ndim == 2
        if matrix:
            if step < 20 or step % 2 == 0:
                state["l"].addmm_(gradient, gradient.T, beta=0.98, alpha=0.02)
                state["r"].addmm_(gradient.T, gradient, beta=0.98, alpha=0.02)
            if step in (5, 20) or step % _NEW_AXES_EVERY == 0:
                left, right = (torch.linalg.eigh(state[side] / state[side].trace().clamp(min=1e-30) + 1e-9 * torch.eye(len(state[side])))[1] for side in "lr")
                state["exp_avg_sq"] = (left.T @ state["ql"]).square() @ state["exp_avg_sq"] @ (state["qr"].T @ right).square()
                state["ql"], state["qr"] = left, right
            gradient, mean = (state["ql"].T @ each @ state["qr"] for each in (gradient, mean))
        square = state["exp_avg_sq"].lerp_(gradient.square(), 1 - _BETAS[1])
        direction = mean / (1 - _BETAS[0] ** step) / ((square / (1 - _BETAS[1] ** step)).sqrt() + 1e-8)
        return state["ql"] @ direction @ state["qr"].T if matrix else direction
