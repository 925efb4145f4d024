"""A learner's `state`, as the named arrays and plain values that a checkpoint holds."""

import copy
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from poker_agents.neural.modules import as_array, load_weights
from poker_agents.neural.soap import Soap
from poker_env.training.learner import Learner

#: Arrays and plain values, by dotted names. A value that has no parts has the name "".
Flat = dict[str, Any]
_SINGLE = Tensor | np.ndarray | np.generic | int | float | str | None
_GROUPS, _IS_TENSOR = "groups", "is_tensor"


def _entries(container: Any, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each name, value and container, at every depth."""
    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        if isinstance(container, dict) and not (isinstance(key, str) and key and "." not in key):
            raise TypeError(f"its names must be text with no dot, got {key!r}")
        yield f"{prefix}{key}", value, container
        if isinstance(value, dict | list):
            yield from _entries(value, f"{prefix}{key}.")


def _parts(value: Any) -> Mapping[str, Any]:
    if isinstance(value, dict | list):
        return {}
    if isinstance(value, Optimizer):
        state = value.state_dict()
        groups = [{key: x for key, x in group.items() if key != "params"} for group in state["param_groups"]]
        moments = {f"{number}.{key}": x for number, each in state["state"].items() for key, x in each.items()}
        return moments | {_GROUPS: groups}
    if hasattr(value, "state_dict") and hasattr(value, "load_state_dict") and not isinstance(value, type):
        return dict(value.state_dict())
    if not isinstance(value, _SINGLE):
        raise TypeError(f"it is a {type(value).__name__}")
    return {"": value, _IS_TENSOR: True} if isinstance(value, Tensor) else {"": value}


def _storable(part: Any) -> Any:
    if not isinstance(part, Tensor | np.ndarray | np.generic):
        return json.loads(json.dumps(part))
    array = as_array(part) if isinstance(part, Tensor) else part
    if array.dtype.kind not in "biuf":
        raise TypeError(f"it is an array of {array.dtype}")
    return array.item() if isinstance(array, np.generic) else array


def _moments_fit(optimiser: Optimizer, parameter: Tensor, moments: Flat) -> bool:
    """Fused Adam trusts the shapes of its moments."""
    shapes = {"step": (), "exp_avg": parameter.shape, "exp_avg_sq": parameter.shape}
    if isinstance(optimiser, Soap):
        shapes = {key: each.shape for key, each in Soap.first_state(parameter).items()}
    elif not isinstance(optimiser, torch.optim.Adam):
        return True
    return all(key in moments and np.shape(moments[key]) == shape for key, shape in shapes.items())


def _by_first_name(flat: Flat) -> dict[str, Flat]:
    groups: dict[str, Flat] = defaultdict(dict)
    for name, value in flat.items():
        first, _, rest = name.partition(".")
        groups[first][rest] = value
    return dict(groups)


def _as_tensors(flat: Flat) -> Flat:
    return {key: torch.tensor(x) if isinstance(x, np.ndarray) else x for key, x in flat.items()}


def _load_optimiser(optimiser: Optimizer, stored: Flat, same_run: bool) -> None:
    """A weight with no stored moments starts afresh. A new run keeps its own step size."""
    state, by_number = optimiser.state_dict(), _by_first_name(stored)
    for number, parameter in enumerate(each for group in optimiser.param_groups for each in group["params"]):
        if moments := by_number.get(str(number)):
            if not _moments_fit(optimiser, parameter, moments):
                raise ValueError("its optimiser does not fit its networks")
            state["state"][number] = _as_tensors(moments)
    for group, settings in zip(state["param_groups"], stored.get(_GROUPS, []) * same_run, strict=False):
        group.update(settings)
    optimiser.load_state_dict(state)


def _restored(value: Any, stored: Any) -> Any:
    """A single value. It is the same object as before, if that can hold it."""
    found = stored[""]
    if isinstance(value, Tensor) or _IS_TENSOR in stored:
        if not isinstance(value, Tensor):
            return torch.tensor(found)
        value.data = value.data if value.shape == found.shape else value.new_empty(found.shape)
        value.data.copy_(torch.tensor(found))
        return value
    array = np.asarray(found)
    if isinstance(value, np.ndarray) and value.shape == array.shape and value.dtype == array.dtype:
        value[...] = array
        return value
    is_number = isinstance(value, int | float) and array.ndim == 0
    return array.item() if is_number else found


class State:
    """Reads and restores the `state` of a learner that has just been made."""

    def __init__(self, learner: Learner, algorithm: str) -> None:
        self._learner, self._what = learner, f"the state of {algorithm}"
        if not isinstance(getattr(learner, "state", None), dict) or learner.state is not learner.state:
            raise TypeError(
                f"the algorithm {algorithm} must set self.state to a dict of all that it needs to go on, "
                'such as {"net": self.net, "optimiser": self.optimiser}'
            )
        self._first_names: set[str] | None = None
        self.read()
        self._first_names = {name for name, _, _ in _entries(learner.state)}

    def read(self) -> Flat:
        """Its arrays may be the learner's own, so save them before its next step."""
        flat, name = dict[str, Any](), ""
        try:
            for name, value, container in _entries(self._learner.state):
                is_listed_module = isinstance(value, nn.Module) and type(container) is list
                may_be_new = isinstance(value, _SINGLE) or is_listed_module
                if not (may_be_new or self._first_names is None or name in self._first_names):
                    raise TypeError("it was added after __init__, so resuming could not make it")
                flat |= {f"{name}.{key}".rstrip("."): _storable(x) for key, x in _parts(value).items()}
                name = ""
        except TypeError as error:
            raise TypeError(
                f"cannot store {name and f'{name!r} in '}{self._what}: {error}. A state holds modules, "
                "optimisers, tensors, arrays, numbers, and lists and dicts of those"
            ) from None
        return flat

    def restore(self, stored: Flat, same_run: bool = True) -> None:
        """The reverse of `read`. In another run, what the file lacks stays as it is."""
        state, entries = self._learner.state, _by_first_name(stored)
        if "policy" not in state and (weights := entries.pop("policy", None)):
            self._load(self._learner.policy(), "policy", weights, same_run)
        self._load_entries(state, "", entries, same_run)

    def _load_entries(self, container: Any, prefix: str, entries: dict[str, Flat], same_run: bool) -> None:
        if isinstance(container, list):
            if same_run and all(isinstance(each, _SINGLE) for each in container):
                del container[len(entries) :]
            for number in range(len(container), len(entries)):
                like = container[-1] if container else self._learner.policy()
                container.append(None if "" in entries.get(str(number), ()) else copy.deepcopy(like))
        else:
            container |= {key: None for key, parts in entries.items() if key not in container and "" in parts}
        for key in list(container) if isinstance(container, dict) else range(len(container)):
            if (parts := entries.get(str(key), {})) or same_run:
                container[key] = self._load(container[key], f"{prefix}{key}", parts, same_run)

    def _load(self, value: Any, name: str, stored: Flat, same_run: bool) -> Any:
        if isinstance(value, dict | list):
            self._load_entries(value, f"{name}.", _by_first_name(stored), same_run)
        elif isinstance(value, nn.Module):
            load_weights(value, name, {f"{name}.{key}": x for key, x in stored.items()})
        elif isinstance(value, Optimizer):
            _load_optimiser(value, stored, same_run)
        elif isinstance(value, _SINGLE):
            if "" not in stored:
                raise ValueError(f"it lacks {name}")
            return _restored(value, stored)
        # A learning-rate schedule has no arrays, and in a new run it begins anew.
        elif same_run or any(isinstance(x, np.ndarray) for x in stored.values()):
            tensors = any(isinstance(x, Tensor) for x in value.state_dict().values())
            try:
                value.load_state_dict(_as_tensors(stored) if tensors else stored)
            except (IndexError, KeyError, TypeError, ValueError) as error:
                raise ValueError(f"its {name} does not fit: {error}") from None
        return value
