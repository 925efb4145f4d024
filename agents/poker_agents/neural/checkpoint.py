"""Checkpoints: safetensors files that say which table, inputs and network they were made for."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.neural.architectures import DEFAULT_NETWORK, FEATURES
from poker_agents.neural.features import LATEST_FEATURES
from poker_agents.neural.inputs import Inputs
from poker_agents.neural.tensor_files import reading_tensors, require_version, write_tensors
from poker_agents.trained_for import TrainedFor
from poker_engine.observations.observers import Observer, Tokens
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions

FORMAT, FORMAT_VERSION = "poker-env-checkpoint", 2


def _observation_in(stored: dict[str, Any]) -> str | Observer:
    if stored["name"] != Tokens.name:
        return str(stored["name"])
    require_version("token observation", stored["version"], Tokens.version)
    return Tokens(stored["length"], stored.get("last_hand", False))


def _known_version(what: str, found: str, latest: int) -> int:
    if found not in map(str, range(1, latest)):
        require_version(what, found, latest)
    return int(found)


@dataclass
class Checkpoint:
    """A policy, as the tensors `policy.KEY` for each key of its network's `state_dict`.

    Our perceptron is `policy.0.weight`, `policy.0.bias`, `policy.1.weight` and so on, with ReLU between.
    `TrainedAgent(checkpoint)` plays one. Its file has nothing pickled, and this metadata:

    | Metadata | Holds |
    |---|---|
    | `format`, `format_version` | `poker-env-checkpoint`; `1` for `mlp` on features, and otherwise `2` |
    | `table_options`, `training` | Those attributes, as JSON |
    | `observation_layout` | The flat layout's version and fields |
    | `features_version` | `2` in a new run, or `3` for `towers`. A resumed run keeps its own. |
    | `network`, `observation` | In format 2: their names, and for tokens the version and the length |
    | `sha256` | A checksum of the tensors and the other metadata. A file without one still loads. |
    """

    options: TableOptions  #: the table that it was trained at
    tensors: dict[str, Array]
    training: dict[str, Any] = field(default_factory=dict)  #: settings, counters and curves, as JSON has them
    #: `"mlp"`, `"sequence"`, `"towers"`, or the name of a user's factory, which is shown but never imported.
    network: str = DEFAULT_NETWORK
    observation: str | Observer = FEATURES  #: `"features"`, `"flat"`, `"tokens"` or a `Tokens`
    features_version: int = field(kw_only=True)  #: the `version` of `features` that it reads

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file whole or not at all. What `load` would refuse is not written."""
        try:
            self._check()
        except (KeyError, ValueError) as error:
            raise ValueError(f"cannot save the checkpoint {path}: {error}") from None
        layout, inputs = self.options.layout, inputs_of(self)
        fields = {name: [part.start, part.stop] for name, part in layout.fields.items()}
        metadata = {
            "format": FORMAT,
            "format_version": "1",
            "table_options": json.dumps(self.options.as_dict()),
            "observation_layout": json.dumps({"version": layout.version, "fields": fields}),
            "features_version": str(self.features_version),
            "training": json.dumps(self.training),
        }
        if (self.network, inputs.name) != (DEFAULT_NETWORK, FEATURES):
            observation: dict[str, Any] = {"name": inputs.name}
            if isinstance(tokens := inputs.observer, Tokens):
                observation |= {"version": tokens.version, "length": tokens.length}
                observation |= {"last_hand": True} if tokens.last_hand else {}
            metadata["format_version"] = "2"
            metadata |= {"network": self.network, "observation": json.dumps(observation)}
        write_tensors(Path(path), self.tensors, metadata)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Checkpoint":
        """Read and check a file. Nothing in it is imported or run."""
        with reading_tensors(Path(path), "checkpoint") as (tensors, metadata):
            if metadata.get("format") != FORMAT:
                raise ValueError("it is a safetensors file, but not a poker-env checkpoint")
            version = _known_version("format", metadata["format_version"], FORMAT_VERSION)
            features_version = _known_version("features", metadata["features_version"], LATEST_FEATURES)
            options = TableOptions.from_keywords(json.loads(metadata["table_options"]))
            layout_version = json.loads(metadata["observation_layout"])["version"]
            require_version("observation layout", layout_version, options.layout.version)
            training = dict(json.loads(metadata["training"]))
            checkpoint = cls(options, tensors, training, features_version=features_version)
            if version == 2:
                checkpoint.network = metadata["network"]
                checkpoint.observation = _observation_in(json.loads(metadata["observation"]))
            checkpoint._check()
            trained_for(checkpoint)  # so that damage there is named with the file
        return checkpoint

    def _check(self) -> None:
        _known_version("features", str(self.features_version), LATEST_FEATURES)
        inputs = inputs_of(self)
        inputs.check()
        if ours := inputs.architecture:
            ours.in_numpy(self.tensors, inputs.width, self.options.num_actions)
        for name, tensor in self.tensors.items():
            # A user's module may hold infinities on purpose, as a mask for attention does.
            bad = name.startswith("policy.") and (~np.isfinite(tensor) if ours else np.isnan(tensor)).any()
            if bad or tensor.dtype.kind == "c":
                raise ValueError(f"{name} has values that are not finite numbers")


def inputs_of(checkpoint: Checkpoint) -> Inputs:
    return Inputs(checkpoint.options, checkpoint.network, checkpoint.observation, checkpoint.features_version)


def trained_for(checkpoint: Checkpoint) -> TrainedFor:
    """The tables that its run drew, or else its one table."""
    if (drawn := checkpoint.training.get("trained_for")) is None:
        return TrainedFor.of(checkpoint.options)
    return TrainedFor(**{name: (float(low), float(high)) for name, (low, high) in drawn.items()})


def importable(name: str) -> str | None:
    """A `module:name` as it can be typed. A script's own function, or a lambda, has no such name."""
    module, _, member = name.partition(":")
    typable = module != "__main__" and all(part.isidentifier() for part in (*module.split("."), member))
    return name if typable else None
