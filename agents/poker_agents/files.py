"""Keeping users' files safe: none is replaced by a file of another kind, or written by two runs at once."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from poker_engine.files import write_atomically
from poker_engine.validation import PathLike

_SAFETENSORS = rb'.{8}\{.*"format": ?"poker-env-%b"'
#: How each kind of file starts. The first that fits counts.
_KINDS = {
    "checkpoint": _SAFETENSORS % b"checkpoint",
    "solution": _SAFETENSORS % b"solution",
    "values": _SAFETENSORS % b"values",
    "leaves": _SAFETENSORS % b"leaves",
    "journal": rb'\{"poker-env journal"',
    "web page": rb"(?i:\s*<(!doctype )?html)",
    "picture": rb"\x89PNG|\xff\xd8\xff|%PDF|(<\?xml.{0,300})?<svg",
    "hand history": rb"\s*\[\d+\]\s+\w+ ?=",
    "data set": rb'\{"[^\n]*\}\r?\n',  # JSON Lines
}
_START_BYTES, _LONGEST_HEADER = 2**16, 10**8  # the second is safetensors' own limit


def kind_of(path: PathLike) -> str | None:
    """What a file holds, by its contents: `"checkpoint"`, `"solution"`, `"picture"` and so on, or None."""
    with open(path, "rb") as file:
        header = int.from_bytes(start := file.read(8), "little")
        start += file.read(header if header <= _LONGEST_HEADER else _START_BYTES)
    return next((kind for kind, form in _KINDS.items() if re.match(form, start, re.DOTALL)), None)


def check_output(path: PathLike, kind: str) -> None:
    """Raise unless a file of this kind may be saved there. A command calls it before its work starts."""
    target = Path(path)
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, f"there is no folder {target.parent}", os.fspath(path))
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(errno.EACCES, "its folder cannot be written to", os.fspath(path))
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, f"it is a folder, and a {kind} is a file", os.fspath(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is not an ordinary file, so it cannot hold a {kind}")
    if target.exists() and target.stat().st_size and (found := kind_of(target)) != kind:
        holds = f"holds a {found}, which a {kind}" if found else f"is not a {kind}, and a {kind}"
        raise ValueError(f"{path} {holds} would overwrite{'' if found else ' it'}: name another file")


def save(path: PathLike, content: bytes, kind: str) -> None:
    """Write a file whole or not at all. It replaces only a file of its own kind."""
    check_output(path, kind)
    write_atomically(Path(path), content)


@contextmanager
def locked(file: IO[Any], refusal: str | None = None) -> Iterator[None]:
    """Hold an open file's lock, which the system frees however the process ends.

    If another holds it, this raises a `ValueError` that says `refusal`; without one, it waits.
    """
    import portalocker

    try:
        portalocker.lock(file, portalocker.LOCK_EX | (portalocker.LOCK_NB if refusal else 0))
    except portalocker.AlreadyLocked:
        raise ValueError(refusal) from None
    except portalocker.LockException:  # the file system has no locks, as on some clusters
        held = False
    else:
        held = True
    try:
        yield
    finally:
        if held:
            portalocker.unlock(file)


@contextmanager
def locked_folder(folder: PathLike, refusal: str) -> Iterator[None]:
    """`locked` for a folder, by way of an empty file `.lock` that stays in it."""
    with open(Path(folder, ".lock"), "ab") as file, locked(file, refusal):
        yield
