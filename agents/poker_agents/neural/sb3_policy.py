"""A Stable-Baselines3 model as an agent, read without unpickling anything."""

import io
import json
import os
import pickle
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.menu_agent import MenuPolicy
from poker_agents.neural.network import check_layers, checked_batch, masked_policy, relu
from poker_engine.observations.views import SimulationData
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions

_LARGEST_MEMBER = 2**30


def _elu(values: Array) -> Array:
    return np.where(values > 0, values, np.expm1(np.minimum(values, 0)))


def _leaky_relu(values: Array) -> Array:
    return np.where(values > 0, values, 0.01 * values)


def _silu(values: Array) -> Array:
    gated: Array = values * (1 + np.tanh(values / 2)) / 2
    return gated


_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "Tanh": np.tanh,
    "ReLU": relu,
    "ELU": _elu,
    "LeakyReLU": _leaky_relu,
    "SiLU": _silu,
}


def is_sb3_file(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".zip" or file.read(4) == b"PK\x03\x04"


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    """The model's settings as SB3 wrote them in text, and its weights."""
    try:
        import torch
    except ModuleNotFoundError:
        raise ModuleNotFoundError(f"reading {path} needs torch: install poker-env's extra 'train'") from None
    try:
        with zipfile.ZipFile(path) as archive:
            if max(archive.getinfo(name).file_size for name in ("data", "policy.pth")) > _LARGEST_MEMBER:
                raise ValueError("it unpacks to more than 1 GiB")
            data = json.loads(archive.read("data"))
            weights = torch.load(
                io.BytesIO(archive.read("policy.pth")), map_location="cpu", weights_only=True
            )
        return dict(data), {name: tensor.float().numpy() for name, tensor in weights.items()}
    except pickle.UnpicklingError:
        raise ValueError("its policy.pth holds something other than plain weights") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"it is truncated or damaged ({str(error).splitlines()[0]})") from None
    except (KeyError, AttributeError, TypeError):
        raise ValueError("it is not a Stable-Baselines3 model") from None


def _table(data: dict[str, Any]) -> TableOptions:
    described = data.get("action_space", {}).get("poker_table")
    if described is None:
        raise ValueError(
            "it was not trained on a poker-env table, so its observation layout and menu are unknown"
        )
    table = json.loads(described)
    version = table.pop("layout_version")
    options = TableOptions.from_keywords(table)
    if version != options.layout.version:
        raise ValueError(
            f"it was made for observation layout version {version}, not {options.layout.version}"
        )
    return options


def _activation(data: dict[str, Any]) -> Callable[[Array], Array]:
    described = data.get("policy_kwargs", {}).get("activation_fn", "Tanh")
    name = (re.findall(r"\w+", described) or [described])[-1]
    if name not in _ACTIVATIONS:
        raise ValueError(f"its activation is {name}; the supported ones are {', '.join(_ACTIVATIONS)}")
    return _ACTIVATIONS[name]


class SB3Agent(MenuPolicy):
    """The `MlpPolicy` of a saved MaskablePPO, PPO or A2C model. It samples among the unmasked actions."""

    def __init__(self, path: str | os.PathLike[str], seed: int | None = None) -> None:
        super().__init__(seed)
        self.name = os.fspath(path)
        try:
            data, weights = _read(Path(path))
            #: The table that the model was trained at, as far as its spaces tell.
            self.options = _table(data)
            self._activation = _activation(data)
            custom = "features_extractor_class" in data.get("policy_kwargs", {})
            if custom or "action_net.weight" not in weights:
                raise ValueError("only the MlpPolicy of MaskablePPO, PPO or A2C is supported")
            hidden = [
                name for name in weights if re.fullmatch(r"mlp_extractor\.policy_net\.\d+\.weight", name)
            ]
            names = [name.removesuffix("weight") for name in [*hidden, "action_net.weight"]]
            self._layers = [(weights[name + "weight"], weights[name + "bias"]) for name in names]
            check_layers(self._layers, self.options.layout.size, self.options.num_actions)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"cannot use the model {self.name}: {error}") from None
        self.bet_sizes = self.options.bet_sizes

    def check_table(self, options: TableOptions) -> None:
        own = self.options
        if options.layout != own.layout:
            raise ValueError(
                f"{self.name} was made for the observation layout of {own.num_players} players with "
                f"episode={own.episode!r}, not {options.num_players} with episode={options.episode!r}"
            )
        if options.bet_sizes != own.bet_sizes:
            raise ValueError(
                f"{self.name} was made for the action menu with bet_sizes={own.bet_sizes}, "
                f"not {options.bet_sizes}"
            )

    def _own_table(self, public: SimulationData, bet_sizes: tuple[float, ...]) -> TableOptions:
        if self.options.episode == "game":
            raise ValueError(f"{self.name} reads a game's counters, which `act` lacks: seat it at a table")
        self.check_table(TableOptions(public.num_players, bet_sizes=public.bet_sizes))
        return self.options

    def action_probabilities(self, observations: Array, action_masks: Array) -> Array:
        observations, masks, layout = checked_batch(observations, action_masks, self.options.num_actions)
        if layout != self.options.layout:
            raise ValueError(f"{self.name} was made for {self.options.layout}, not {layout}")
        return masked_policy(self._layers, observations, masks, self._activation)
