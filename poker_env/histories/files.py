"""Files and folders as lines of text, within the limits that every reader shares."""

import codecs
import io
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

MAX_HAND_CHARACTERS = 2**20
MAX_SKIPPED = 16 * MAX_HAND_CHARACTERS  # of one hand, before the rest of its file is given up
TOO_LONG = f"the hand is longer than the limit of {MAX_HAND_CHARACTERS:,} characters"
GIVEN_UP = f"{TOO_LONG}; the rest of the file was not read"

PHH_SUFFIXES = (".phh", ".phhs")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def history_files(path: Path) -> list[Path]:
    """A file by itself, or the files in and below a folder that may hold hands, sorted by name."""
    if not path.is_dir():
        return [path]

    def fail(error: OSError) -> None:
        raise error

    found: list[Path] = []
    for folder, folders, names in os.walk(path, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(file for file in found if file.suffix.lower() in (*PHH_SUFFIXES, ".txt") and file.is_file())


def total_size(path: Path) -> int:
    """The bytes that reading `path` goes through, and at least 1, for a progress bar."""
    return max(sum(file.stat().st_size for file in history_files(path)), 1)


def open_text(path: Path) -> TextIO:
    """Bytes that are not UTF-8 come through as surrogates, for each format to judge."""
    if path.is_char_device() or path.is_block_device():
        raise ValueError(f"{path} is a device, not a file of hands")
    raw = path.open("rb")
    start = raw.peek(4)
    if start.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raw.close()
        raise ValueError(f"{path} is a compressed archive: unpack it first")
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return io.TextIOWrapper(raw, encoding, "replace")
    return io.TextIOWrapper(raw, "utf-8", "surrogateescape")


def read_lines(file: TextIO) -> Iterator[str]:
    """The lines. One that is too long for any hand comes in pieces."""
    return iter(partial(file.readline, MAX_HAND_CHARACTERS + 1), "")
