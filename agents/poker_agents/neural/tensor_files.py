"""Safetensors files that are written whole or not at all, and that carry a checksum."""

import hashlib
import json
import os
import re
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from poker_engine.rules.records import Array

_CHECKSUM = "sha256"
_TRIES, _FIRST_PAUSE = 10, 0.02  # seconds, doubling: ten or so in all
_DRAFT = re.compile(r"\.[0-9a-f]{32}(?:\.(\d{1,9}))?\.draft")
_DAMAGED = "its checksum does not match, so it was damaged or changed after it was saved"


def _checksum(tensors: Mapping[str, Array], metadata: Mapping[str, str]) -> str:
    """Covers the metadata, and every tensor's name, type, shape and values."""
    names = sorted(tensors)
    outline = [[name, tensors[name].dtype.str, tensors[name].shape] for name in names]
    digest = hashlib.sha256(json.dumps([sorted(metadata.items()), outline]).encode())
    for name in names:
        digest.update(tensors[name].reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _clear_drafts(folder: Path) -> None:
    """Delete the drafts whose writers have died."""
    for draft in folder.glob(".*.draft"):
        if (found := _DRAFT.fullmatch(draft.name)) and not (found[1] and psutil.pid_exists(int(found[1]))):
            with suppress(OSError):
                draft.unlink()


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses to replace a file for as long as another process has it open."""
    for tries in range(_TRIES - 1):
        try:
            draft.replace(path)
        except PermissionError:
            time.sleep(_FIRST_PAUSE * 2**tries)
        else:
            return
    draft.replace(path)


def write_tensors(path: Path, tensors: Mapping[str, Array], metadata: Mapping[str, str]) -> None:
    """Replace `path` in one step. If that fails, the old file is as it was, and the error names `path`."""
    packed = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    content = save(packed, {**metadata, _CHECKSUM: _checksum(packed, metadata)})
    # A draft names its writer, so that one left by a killed process can be told from one being written.
    draft = path.parent / f".{uuid.uuid4().hex}.{os.getpid()}.draft"
    try:
        _clear_drafts(path.parent)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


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
