"""A Stable-Baselines3 model as an agent, read without unpickling anything."""

import base64
import io
import json
import os
import pickle
import pickletools
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.adapter import built_in
from poker_agents.fingerprints import fingerprint
from poker_agents.menu_agent import MenuPolicy
from poker_agents.neural.network import (
    Activation,
    Layers,
    check_layers,
    checked_masks,
    checked_observations,
    masked_softmax,
    mlp_outputs,
    once_each,
    relu,
)
from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.observers import FLAT, Field, Observation, Observer, Tokens
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions

_LARGEST_MEMBER = 2**30
_FLAT = "the flat vector"  # the name of its one field
#: The policies whose code is known, and whether each was trained with the masks.
_POLICIES = {
    "stable_baselines3.common.policies.ActorCriticPolicy": False,
    "sb3_contrib.common.maskable.policies.MaskableActorCriticPolicy": True,
    "stable_baselines3.common.policies.MultiInputActorCriticPolicy": False,
    "sb3_contrib.common.maskable.policies.MaskableMultiInputActorCriticPolicy": True,
}
_SUPPORTED = "only the MlpPolicy or MultiInputPolicy of MaskablePPO, PPO or A2C is supported"
_PLAIN_WEIGHT = re.compile(r"(mlp_extractor\.(policy|value)_net\.\d+|action_net|value_net)\.(weight|bias)")


def is_sb3_file(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".zip" or file.read(4) == b"PK\x03\x04"


def _read_model(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    """The model's settings as SB3 wrote them in text, and its weights."""
    try:
        import torch
    except ModuleNotFoundError:
        raise ModuleNotFoundError(f"reading {path} needs torch: install poker-env's extra 'train'") from None
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            if max(archive.getinfo(name).file_size for name in ("data", "policy.pth")) > _LARGEST_MEMBER:
                raise ValueError("it unpacks to more than 1 GiB")
            data, stored = json.loads(archive.read("data")), io.BytesIO(archive.read("policy.pth"))
            weights = torch.load(stored, map_location="cpu", weights_only=True)
            return dict(data), {name: tensor.float().numpy() for name, tensor in weights.items()}
        except pickle.UnpicklingError:
            raise ValueError("its policy.pth holds something other than plain weights") from None
        except (KeyError, AttributeError, TypeError):
            raise ValueError("it is not a Stable-Baselines3 model") from None
        except ValueError:
            raise
        except Exception as error:  # each decompressor has an error of its own
            cause = str(error).partition("\n")[0]
            raise ValueError(f"it is truncated or damaged ({cause})") from None


def _literals(entry: dict[str, Any]) -> list[Any]:
    """The strings, bytes and numbers in a setting that SB3 pickled. Listing them runs nothing."""
    return [value for _, value, _ in pickletools.genops(base64.b64decode(entry[":serialized:"]))]


def _class_name(entry: dict[str, Any]) -> str:
    """The module and name of a pickled class. One that was stored with its code has only a module."""
    words = [value for value in _literals(entry) if isinstance(value, str)]
    return ".".join(words) if len(words) == 2 else f"a class from {entry.get('__module__')}"


def _arrays(entry: dict[str, Any], fields: dict[str, Field]) -> dict[str, Array] | None:
    """Pickled observations as `[n, width]` for each field, or None if they have another shape or type."""
    contents, name, literals = dict.fromkeys(fields, b""), _FLAT, _literals(entry)
    for value in literals:
        if isinstance(value, str) and value in fields:
            name = value
        elif isinstance(value, bytes | bytearray):  # an array's own bytes come after those of its header
            contents[name] = bytes(value)
    counts = {len(contents[name]) / (f.shape[0] * np.dtype(f.dtype).itemsize) for name, f in fields.items()}
    if "f4" not in literals or len(counts) > 1 or not (count := counts.pop()) or count % 1:
        return None
    return {name: np.frombuffer(contents[name], f.dtype).reshape(-1, *f.shape) for name, f in fields.items()}


def _elu(values: Array) -> Array:
    return np.where(values > 0, values, np.expm1(np.minimum(values, 0)))


def _leaky_relu(values: Array) -> Array:
    return np.where(values > 0, values, 0.01 * values)


def _silu(values: Array) -> Array:
    gated: Array = values * (1 + np.tanh(values / 2)) / 2
    return gated


_ACTIVATIONS: dict[str, Activation] = {
    "Tanh": np.tanh,
    "ReLU": relu,
    "ELU": _elu,
    "LeakyReLU": _leaky_relu,
    "SiLU": _silu,
}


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


def _activation(data: dict[str, Any]) -> Activation:
    described = data.get("policy_kwargs", {}).get("activation_fn", "Tanh")
    # A class of the user's own may have the name of one of torch's.
    name = re.sub(r"^<class 'torch\.nn\.modules\.activation\.(\w+)'>$", r"\1", described)
    if name not in _ACTIVATIONS:
        raise ValueError(
            f"its activation is {name}; the supported ones are torch's {', '.join(_ACTIVATIONS)}"
        )
    return _ACTIVATIONS[name]


def _layers(data: dict[str, Any], weights: dict[str, Array]) -> Layers:
    """The actor's layers. The file holds no code, so only a policy whose code is known can be played."""
    policy = _class_name(data["policy_class"])
    if "recurrent" in policy:
        raise ValueError("it is a RecurrentPPO model, whose memory is not supported")
    if policy not in _POLICIES:
        raise ValueError(
            f"its policy is {policy}, which may compute anything: {_SUPPORTED}, set up through "
            "policy_kwargs and not by a subclass"
        )
    strange = [name for name in weights if not _PLAIN_WEIGHT.fullmatch(name)]
    if strange or "features_extractor_class" in data.get("policy_kwargs", {}):
        part = strange[0] if strange else "a features extractor"
        raise ValueError(f"it has {part}: {_SUPPORTED}")
    hidden = sum(name.startswith("mlp_extractor.policy_net.") for name in weights) // 2
    names = [*(f"mlp_extractor.policy_net.{2 * number}" for number in range(hidden)), "action_net"]
    return [(weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in names]


def _observation(data: dict[str, Any], layout: ObservationLayout) -> tuple[Observer, dict[str, Field]]:
    """What the model observes, and the fields of that in the order in which SB3 joins them."""
    if "spaces" not in (space := data["observation_space"]):
        return FLAT, {_FLAT: FLAT.fields(layout)}
    boxes = re.findall(r"'(\w+)'[:,] Box\([^()]*\((\d+),\), \w+\)", space["spaces"])
    widths = {name: int(width) for name, width in boxes}
    fields = (tokens := Tokens(widths.get("actions", 1))).fields(layout)
    if widths != {name: field.shape[0] for name, field in fields.items()}:
        raise ValueError("its observations are a dict, but not a table's tokens: a wrapper changed them")
    return tokens, {name: fields[name] for name in widths}


def _check_raw_observations(
    data: dict[str, Any], fields: dict[str, Field], layout: ObservationLayout
) -> None:
    """A wrapper's statistics are not in the file, but the last observations that it passed on are."""
    normalising = data.get("_last_original_obs") is not None  # SB3 sets this only under VecNormalize
    raw = not normalising
    if (last := data.get("_last_obs")) is not None:
        arrays = _arrays(last, fields) or {}
        raw = bool(arrays) and all(
            ((rows >= 0) & (rows <= fields[name].high)).all() for name, rows in arrays.items()
        )
        if raw and _FLAT in arrays:
            cards = arrays[_FLAT][:, layout["hole_cards"]]
            raw = bool(np.isin(cards, (0, 1)).all() and cards.any())
    if not raw:
        wrapper = "VecNormalize" if normalising else "a wrapper that changes observations"
        raise ValueError(f"it was trained under {wrapper}, and a table gives it raw observations")


class SB3Agent(MenuPolicy):
    """The `MlpPolicy` or `MultiInputPolicy` of a saved MaskablePPO, PPO or A2C model, played as in training.

    MaskablePPO chooses among the unmasked actions. The others may choose any, and an env plays a masked one
    as a check, or else a fold. So that action gets the masked ones' shares.
    """

    stateless = True

    def __init__(self, path: str | os.PathLike[str], seed: int | None = None) -> None:
        super().__init__(seed)
        self.name = os.fspath(path)
        try:
            data, weights = _read_model(Path(path))
            #: The table that the model was trained at, as far as its spaces tell.
            self.options = _table(data)
            self._layers, self._activation = _layers(data, weights), _activation(data)
            self._knows_masks = _POLICIES[_class_name(data["policy_class"])]
            self.observation, self._fields = _observation(data, self.options.layout)
            width = sum(field.shape[0] for field in self._fields.values())
            check_layers(self._layers, width, self.options.num_actions)
            _check_raw_observations(data, self._fields, self.options.layout)
        except KeyError as error:
            raise ValueError(f"cannot use the model {self.name}: it lacks {error}") from None
        except (AttributeError, TypeError, ValueError) as error:
            raise ValueError(f"cannot use the model {self.name}: {error}") from None
        self.bet_sizes = self.options.bet_sizes
        self._checksum = fingerprint(Path(path))

    def __fingerprint__(self) -> dict[str, object]:
        return {"file": self._checksum["checksum"]}

    def check_table(self, options: TableOptions) -> None:
        """Refuse a table with another variant, number of players, kind of episode or menu."""
        own = self.options
        if options.variant != own.variant:
            raise ValueError(f"{self.name} has learned {own.variant}, so it cannot play {options.variant}")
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

    def _inputs(self, observations: Observation) -> Array:
        if _FLAT not in self._fields:
            arrays = observations if isinstance(observations, dict) else {}
            if any(np.shape(arrays.get(name, ()))[1:] != field.shape for name, field in self._fields.items()):
                seats = self.options.num_players
                raise ValueError(f"{self.name} needs the observation {self.observation} of {seats} players")
            return np.concatenate([arrays[name] for name in self._fields], axis=1, dtype=np.float32)
        rows, layout = checked_observations(observations)
        if layout != self.options.layout:
            raise ValueError(f"{self.name} was made for {self.options.layout}, not {layout}")
        return rows

    @built_in
    def action_probabilities(self, observations: Observation, action_masks: Array) -> Array:
        """The chance of each menu action, as float32 `[n, a]`, for observations of the model's own kind."""
        inputs = self._inputs(observations)
        legal = checked_masks(action_masks, len(inputs), self.options.num_actions)
        logits = once_each(lambda rows: mlp_outputs(self._layers, rows, self._activation), inputs)
        if self._knows_masks:
            return masked_softmax(logits, legal)
        chances = masked_softmax(logits, np.ones_like(legal))
        played: Array = chances * legal
        stand_ins = legal.argmax(axis=1)  # the menu offers a fold only where a check is not free
        played[np.arange(len(played)), stand_ins] += (chances - played).sum(axis=1)
        return played
