"""A user's own torch module: making it, checking it, and loading and saving its weights.

It needs torch, so it is imported only for training, or when a factory has been given.
"""

import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from poker_agents.neural.inputs import Inputs
from poker_engine.rules.records import Array
from poker_engine.tables.hands import Hands, tables_of

#: Makes a module from the observation's Gymnasium space and the number of outputs.
Factory = Callable[[Any, int], Any]
_TRIAL_ROWS = 11  # unlike the usual numbers of outputs, so that an answer with its axes swapped shows
_ONE_AT_A_TIME = threading.Lock()  # a user's module need not be thread-safe


def name_of(factory: Factory) -> str:
    """A factory's `module:name`, for messages and checkpoints."""
    return f"{getattr(factory, '__module__', None)}:{getattr(factory, '__qualname__', '<object>')}"


def as_tensors(arrays: Any, device: torch.device | str = "cpu") -> Any:
    """A tensor for an array, or a dict of them for a dict."""
    if isinstance(arrays, dict):
        return {name: as_tensors(array, device) for name, array in arrays.items()}
    return torch.from_numpy(arrays).to(device)


def as_array(tensor: Tensor) -> Array:
    """A copy in numpy, which has no bfloat16."""
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().cpu().numpy().copy()


def as_arrays(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Array]:
    """Copies, each named `prefix.` and its key."""
    return {f"{prefix}.{key}": as_array(tensor) for key, tensor in tensors.items()}


def load_weights(
    module: nn.Module, prefix: str, arrays: Mapping[str, Array], only_check: bool = False
) -> None:
    """The reverse of `as_arrays` of a module's `state_dict`."""
    stored = {name[len(prefix) + 1 :]: x for name, x in arrays.items() if name.startswith(f"{prefix}.")}
    theirs = {key: tuple(x.shape) for key, x in stored.items()}
    ours = {key: tuple(x.shape) for key, x in module.state_dict().items()}
    for key in (*ours, *theirs):
        if theirs.get(key) != ours.get(key):
            raise ValueError(
                f"its {prefix} has another architecture, or other hidden layers: {key} is "
                f"{theirs.get(key, 'missing')} in the file, and {ours.get(key, 'missing')} in the network"
            )
    if not only_check:
        module.load_state_dict({key: torch.tensor(x) for key, x in stored.items()})


def make_module(
    factory: Factory, inputs: Inputs, outputs: int, device: torch.device | str = "cpu"
) -> nn.Module:
    """The factory's module, checked, and in evaluation mode."""
    name = f"the network {inputs.network}"
    try:
        module = factory(inputs.space(), outputs)
    except Exception as error:
        call = f"{inputs.network}(observation_space, {outputs})"
        raise ValueError(f"the network's factory {call} raised {type(error).__name__}: {error}") from error
    if not isinstance(module, nn.Module):
        raise TypeError(f"{name} must be a torch.nn.Module, but its factory gave {type(module).__name__}")
    check_module(module.to(device).eval(), name, inputs, outputs, device)
    return module


def check_module(
    module: nn.Module, name: str, inputs: Inputs, outputs: int, device: torch.device | str
) -> None:
    """Raise unless it turns real observations into `[n, outputs]`."""
    modes = {part: part.training for part in module.modules()}
    tables = tables_of(Hands.deal(_TRIAL_ROWS, 0, **inputs.options.as_dict()))
    trial = as_tensors(inputs.arrays(inputs.rows_at(tables, tables.all_rows())), device)
    try:
        with torch.no_grad():
            answer = module.eval()(trial)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"{name} cannot read the observation {inputs.name!r}: it raised {cause}") from error
    for part, training in modes.items():
        part.training = training
    found = list(answer.shape) if isinstance(answer, Tensor) else f"a {type(answer).__name__}"
    if found != [_TRIAL_ROWS, outputs]:
        raise ValueError(
            f"{name} must return a tensor of shape [n, outputs], here {[_TRIAL_ROWS, outputs]}, got {found}"
        )
    if not (answer.is_floating_point() and answer.isfinite().all()):
        raise ValueError(f"{name} must return finite floats")


class ModuleNetwork:
    """A factory's module with the weights that are stored under `policy.`, called with numpy arrays."""

    def __init__(self, factory: Factory, inputs: Inputs, tensors: Mapping[str, Array]) -> None:
        with torch.random.fork_rng(devices=[]):  # its first weights must not use up the caller's numbers
            self._module = make_module(factory, inputs, inputs.options.num_actions)
        load_weights(self._module, "policy", tensors)

    def __fingerprint__(self) -> dict[str, object]:
        return {"module": self._module}

    def __call__(self, arrays: Any) -> Array:
        with _ONE_AT_A_TIME, torch.no_grad():
            return np.asarray(self._module(as_tensors(arrays)).float())
