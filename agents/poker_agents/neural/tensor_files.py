"""Safetensors files that are written whole or not at all, and that carry a checksum."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from poker_agents import files
from poker_engine.rules.records import Array

_CHECKSUM = "sha256"
_DAMAGED = "its checksum does not match, so it was damaged or changed after it was saved"


def _checksum(tensors: Mapping[str, Array], metadata: Mapping[str, str]) -> str:
    """Covers the metadata, and every tensor's name, type, shape and values."""
    names = sorted(tensors)
    outline = [[name, tensors[name].dtype.str, tensors[name].shape] for name in names]
    digest = hashlib.sha256(json.dumps([sorted(metadata.items()), outline]).encode())
    for name in names:
        digest.update(tensors[name].reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def write_tensors(path: Path, tensors: Mapping[str, Array], metadata: Mapping[str, str]) -> None:
    """Write the file whole or not at all. It replaces only one of the same `format`."""
    packed = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    content = save(packed, {**metadata, _CHECKSUM: _checksum(packed, metadata)})
    files.save(path, content, metadata.get("format", "checkpoint").removeprefix("poker-env-"))


@contextmanager
def reading_tensors(path: Path, what: str) -> Iterator[tuple[dict[str, Array], dict[str, str]]]:
    """The tensors and metadata of a file, for a block that makes sense of them. `what` is the kind of file.

    Whatever the block finds missing or malformed becomes a `ValueError` that names the file, and so
    does a wrong checksum. A file that has none is taken on trust.
    """
    if not path.is_file():
        raise FileNotFoundError(f"there is no {what} at {path}")
    path.open("rb").close()  # safetensors reports a file that may not be read as missing
    try:
        with safe_open(path, "numpy") as file:
            metadata, names = dict(file.metadata() or {}), file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except (SafetensorError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a {what}, or is truncated or damaged ({error})") from None
    stated = metadata.pop(_CHECKSUM, None)
    causes = [] if stated is None or stated == _checksum(tensors, metadata) else [_DAMAGED]
    try:
        yield tensors, metadata
    except KeyError as error:
        causes.append(f"it lacks {error}")
    except (ArithmeticError, AttributeError, IndexError, RecursionError, TypeError, ValueError) as error:
        causes.append(str(error))
    if causes:
        raise ValueError(f"cannot use the {what} {path}: {'; '.join(causes)}")


def metadata_of(path: Path) -> dict[str, str]:
    """A file's metadata alone, to tell what kind it is. It is empty if the file cannot be read."""
    with suppress(SafetensorError, OSError), safe_open(path, "numpy") as file:
        return dict(file.metadata() or {})
    return {}


def require_version(what: str, found: object, known: int) -> None:
    if str(found) != str(known):
        raise ValueError(
            f"its {what} is version {found}, and this release reads version {known}: upgrade poker-env"
        )
