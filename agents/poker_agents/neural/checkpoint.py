"""Checkpoints: safetensors files that say which table and which inputs they were made for."""

import json
import os
import uuid
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from poker_agents.neural.features import FEATURES_VERSION, NUM_FEATURES
from poker_agents.neural.network import Layers, check_layers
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

    def save(self, path: Path) -> None:
        """Write the file whole or not at all."""
        layout = self.options.layout
        fields = {name: [part.start, part.stop] for name, part in layout.fields.items()}
        metadata = {
            "format": FORMAT,
            "format_version": str(FORMAT_VERSION),
            "table_options": json.dumps(asdict(self.options)),
            "observation_layout": json.dumps({"version": layout.version, "fields": fields}),
            "features_version": str(FEATURES_VERSION),
            "training": json.dumps(self.training),
        }
        draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
        try:
            with draft.open("wb") as file:
                file.write(save(self.tensors, metadata))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        if not path.is_file():
            raise FileNotFoundError(f"there is no checkpoint at {path}")
        try:
            with safe_open(path, "numpy") as file:
                metadata, names = file.metadata() or {}, file.keys()
                tensors = {name: file.get_tensor(name) for name in names}
        except (SafetensorError, TypeError) as error:
            raise ValueError(f"{path} is not a checkpoint, or is truncated or damaged ({error})") from None
        if metadata.get("format") != FORMAT:
            raise ValueError(f"{path} is a safetensors file, but not a poker-env checkpoint")
        try:
            _require_version("format", metadata["format_version"], FORMAT_VERSION)
            _require_version("features", metadata["features_version"], FEATURES_VERSION)
            options = TableOptions.from_keywords(json.loads(metadata["table_options"]))
            layout_version = json.loads(metadata["observation_layout"])["version"]
            _require_version("observation layout", layout_version, options.layout.version)
            checkpoint = cls(options, tensors, json.loads(metadata["training"]))
            check_layers(checkpoint.layers, NUM_FEATURES, options.num_actions)
        except KeyError as error:
            raise ValueError(f"cannot use the checkpoint {path}: it lacks {error}") from None
        except (TypeError, ValueError) as error:
            raise ValueError(f"cannot use the checkpoint {path}: {error}") from None
        return checkpoint


def _require_version(what: str, found: object, known: int) -> None:
    if str(found) != str(known):
        raise ValueError(
            f"its {what} is version {found}, and this release reads version {known}: upgrade poker-env"
        )
