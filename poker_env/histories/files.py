"""Finding the files of hands, and turning their bytes into lines of text."""

import codecs
import io
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

import charset_normalizer

MAX_HAND_CHARACTERS = 2**20
MAX_SKIPPED = 16 * MAX_HAND_CHARACTERS  # of one hand, before the rest of its file is given up
TOO_LONG = f"the hand is longer than the limit of {MAX_HAND_CHARACTERS:,} characters"
GIVEN_UP = f"{TOO_LONG}; the rest of the file was not read"

PHH_SUFFIXES = (".phh", ".phhs")
SUFFIXES = (*PHH_SUFFIXES, ".txt", ".log")

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SAMPLE_BYTES = 2**22
_NOT_ASCII = bytes(range(128, 256))
codecs.register_error("poker_env.nul", lambda error: ("\0", error.end))


class NoHands(ValueError):
    """A file is of another kind. In a folder, it is passed over."""


def not_text(line: int) -> str:
    return f"line {line} is not UTF-8 text, so this part was not read: save the whole file as UTF-8"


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
    return sorted(file for file in found if file.suffix.lower() in SUFFIXES and file.is_file())


def total_size(path: Path) -> int:
    """The bytes that reading `path` goes through, and at least 1, for a progress bar."""
    return max(sum(file.stat().st_size for file in history_files(path)), 1)


def open_text(path: Path, descriptor: int | None = None) -> TextIO:
    """The file in the first encoding that its first 4 MB fit. A later byte that does not fit reads as NUL.

    A file that is already open is read through its `descriptor`, as Windows lets no other past a lock.
    """
    if path.is_char_device() or path.is_block_device():
        raise ValueError(f"{path} is a device, not a file of hands")
    raw = io.BufferedReader(io.FileIO(descriptor or path, closefd=not descriptor), _SAMPLE_BYTES)
    sample = raw.peek().rstrip(_NOT_ASCII)  # which may end inside a character
    sample += bytes(-len(sample) % 4)
    # A few accented names are too little for the library's statistics of language, which get no chunk.
    found = charset_normalizer.from_bytes(
        sample, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    is_archive = raw.peek().startswith((b"PK\x03\x04", b"\x1f\x8b"))
    if is_archive or found is None:
        raw.close()
        cause = "a compressed archive: unpack it first" if is_archive else "not text: save it as UTF-8"
        raise ValueError(f"{path} is {cause}")
    return io.TextIOWrapper(raw, found.encoding, "poker_env.nul")


def read_lines(file: TextIO) -> Iterator[str]:
    """The lines. One that is too long for any hand comes in pieces."""
    return iter(partial(file.readline, MAX_HAND_CHARACTERS + 1), "")
