"""Checkpoints: safetensors files that say which table and which inputs they were made for."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.neural.features import FEATURES_VERSION, num_features
from poker_agents.neural.network import Layers, check_layers
from poker_agents.neural.tensor_files import reading_tensors, require_version, write_tensors
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions

FORMAT, FORMAT_VERSION = "poker-env-checkpoint", 1


@dataclass
class Checkpoint:
    """The policy is `policy.0.weight`, `policy.0.bias`, `policy.1.weight` and so on, with ReLU between."""

    options: TableOptions
    tensors: dict[str, Array]
    training: dict[str, Any] = field(default_factory=dict)

    @property
    def layers(self) -> Layers:
        count = sum(name.startswith("policy.") for name in self.tensors) // 2
        return [(self.tensors[f"policy.{i}.weight"], self.tensors[f"policy.{i}.bias"]) for i in range(count)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file whole or not at all. What `load` would refuse is not written."""
        try:
            self._check()
        except (KeyError, ValueError) as error:
            raise ValueError(f"cannot save the checkpoint {path}: {error}") from None
        layout = self.options.layout
        fields = {name: [part.start, part.stop] for name, part in layout.fields.items()}
        metadata = {
            "format": FORMAT,
            "format_version": str(FORMAT_VERSION),
            "table_options": json.dumps(self.options.as_dict()),
            "observation_layout": json.dumps({"version": layout.version, "fields": fields}),
            "features_version": str(FEATURES_VERSION),
            "training": json.dumps(self.training),
        }
        write_tensors(Path(path), self.tensors, metadata)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Checkpoint":
        with reading_tensors(Path(path), "checkpoint") as (tensors, metadata):
            if metadata.get("format") != FORMAT:
                raise ValueError("it is a safetensors file, but not a poker-env checkpoint")
            require_version("format", metadata["format_version"], FORMAT_VERSION)
            require_version("features", metadata["features_version"], FEATURES_VERSION)
            options = TableOptions.from_keywords(json.loads(metadata["table_options"]))
            layout_version = json.loads(metadata["observation_layout"])["version"]
            require_version("observation layout", layout_version, options.layout.version)
            checkpoint = cls(options, tensors, dict(json.loads(metadata["training"])))
            checkpoint._check()
        return checkpoint

    def _check(self) -> None:
        check_layers(self.layers, num_features(self.options.layout), self.options.num_actions)
        for name, tensor in self.tensors.items():
            if tensor.dtype.kind == "c" or not np.isfinite(tensor).all():
                raise ValueError(f"{name} has values that are not finite numbers")
