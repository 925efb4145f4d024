"""A learner's networks and optimiser as named arrays, and back."""

import copy
from collections.abc import Mapping

import numpy as np
import torch

from poker_env.training.networks import Network
from poker_env.training.ppo import Learner

Arrays = dict[str, np.ndarray]


def arrays_of(prefix: str, tensors: Mapping[str, torch.Tensor]) -> Arrays:
    return {f"{prefix}.{name}": tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def _tensors_of(prefix: str, arrays: Arrays) -> dict[str, torch.Tensor]:
    names = [name for name in arrays if name.startswith(f"{prefix}.")]
    return {
        name.removeprefix(f"{prefix}."): torch.tensor(arrays[name], dtype=torch.float32) for name in names
    }


def hidden_widths(prefix: str, arrays: Arrays) -> tuple[int, ...] | None:
    """The hidden layers of a stored network, or None if there is none."""
    widths: list[int] = []
    while (bias := arrays.get(f"{prefix}.{len(widths)}.bias")) is not None:
        widths.append(bias.size)
    return tuple(widths[:-1]) if widths else None


def store(learner: Learner) -> Arrays:
    networks = {"policy": learner.policy, "critic": learner.critic, "average": learner.average}
    networks |= {f"snapshot.{number}": snapshot for number, snapshot in enumerate(learner.snapshots)}
    arrays: Arrays = {}
    for name, network in networks.items():
        arrays |= arrays_of(name, network.state_dict())
    for number, moments in learner.optimizer.state_dict()["state"].items():
        arrays |= arrays_of(f"adam.{number}", moments)
    return arrays


def _load(network: Network, name: str, arrays: Arrays) -> None:
    try:
        network.load_state_dict(_tensors_of(name, arrays))
    except RuntimeError:
        widths = tuple(len(bias) for bias in network.parameters() if bias.ndim == 1)[:-1]
        raise ValueError(f"it does not hold a {name} with the hidden layers {widths}") from None


def restore(learner: Learner, arrays: Arrays) -> None:
    """Take up whatever is stored. A policy's own file has no critic, average, snapshots or optimiser."""
    _load(learner.policy, "policy", arrays)
    _load(learner.average, "average" if "average.0.bias" in arrays else "policy", arrays)
    if "critic.0.bias" in arrays:
        _load(learner.critic, "critic", arrays)
    for number in range(learner.config.snapshots if learner.opponent is None else 0):
        if f"snapshot.{number}.0.bias" not in arrays:
            break
        learner.snapshots.append(copy.deepcopy(learner.policy))
        _load(learner.snapshots[-1], f"snapshot.{number}", arrays)

    adam = learner.optimizer.state_dict()
    for number, parameter in enumerate(learner.parameters):
        if moments := _tensors_of(f"adam.{number}", arrays):
            # The fused optimiser trusts these shapes.
            shapes = {"step": (), "exp_avg": parameter.shape, "exp_avg_sq": parameter.shape}
            if {name: moment.shape for name, moment in moments.items()} != shapes:
                raise ValueError("its optimiser does not fit its networks")
            adam["state"][number] = moments
    learner.optimizer.load_state_dict(adam)
