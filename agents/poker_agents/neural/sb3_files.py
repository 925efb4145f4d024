"""Reading a Stable-Baselines3 model's zip file without unpickling anything."""

import base64
import io
import json
import pickle
import pickletools
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from poker_engine.rules.records import Array

_LARGEST_MEMBER = 2**30


def is_sb3_file(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".zip" or file.read(4) == b"PK\x03\x04"


def read_model(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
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


def class_name(entry: dict[str, Any]) -> str:
    """The module and name of a pickled class. One that was stored with its code has only a module."""
    words = [value for value in _literals(entry) if isinstance(value, str)]
    return ".".join(words) if len(words) == 2 else f"a class from {entry.get('__module__')}"


def float_rows(entry: dict[str, Any], width: int) -> Array | None:
    """A pickled float32 array as `[n, width]`, or None if it is anything else."""
    literals = _literals(entry)
    content = max((value for value in literals if isinstance(value, bytes | bytearray)), key=len, default=b"")
    if "f4" not in literals or not content or len(content) % (4 * width):
        return None
    return np.frombuffer(content, "<f4").reshape(-1, width)
