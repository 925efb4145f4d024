"""Writing a file whole or not at all."""

import os
import re
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

_TRIES, _FIRST_PAUSE = 10, 0.02  # seconds, doubling: ten or so in all
# A temporary file names its writer, so that one left by a killed process can be told from one being written.
_TEMPORARY = re.compile(r"\.[0-9a-f]{32}\.(\d{1,9})\.tmp")


def _delete_abandoned(folder: Path) -> None:
    for path in folder.glob(".*.tmp"):
        if (found := _TEMPORARY.fullmatch(path.name)) and not psutil.pid_exists(int(found[1])):
            with suppress(OSError):
                path.unlink()


def _replace(temporary: Path, path: Path) -> None:
    """Windows refuses to replace a file for as long as another process has it open."""
    for tries in range(_TRIES - 1):
        with suppress(PermissionError):
            temporary.replace(path)
            return
        time.sleep(_FIRST_PAUSE * 2**tries)
    temporary.replace(path)


def write_atomically(path: Path, content: bytes, sync: bool = True) -> None:
    """Replace `path` in one step. If that fails, the old file is as it was, and the error names `path`.

    With `sync`, that also holds after a power cut.
    """
    temporary = path.parent / f".{uuid.uuid4().hex}.{os.getpid()}.tmp"
    try:
        _delete_abandoned(path.parent)
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        _replace(temporary, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            temporary.unlink()
