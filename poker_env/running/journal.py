"""`Journal`: the finished hands or deals of a long match, on disk, so that the match can carry on.

The file is JSON Lines. The first line says which match it is, and each later line is one entry.
"""

import json
import os
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from poker_agents.files import locked
from poker_engine.validation import PathLike

_FORMAT = {"poker-env journal": 1}
_OPENING = json.dumps(_FORMAT).encode()[:-2]  # how every journal starts
_SECONDS_BETWEEN_SYNCS = 1.0


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


class Journal:
    """Opens or starts the journal of one match. Use it in a `with` block, which locks the file.

    `match` has everything that makes this match the same one, in types that JSON has. A file whose values
    differ is refused, and left as it is. `chosen` has what is settled only when a match starts, such as a
    drawn seed: a new file records it, and an old file's own values win.

    A killed process loses no entry. A power cut loses at most those that were added within one second.
    """

    def __init__(
        self, path: PathLike, match: Mapping[str, Any], chosen: Mapping[str, Any] | None = None
    ) -> None:
        self.path = Path(path)
        #: `match` and `chosen`, as the file has them.
        self.settings: dict[str, Any] = json.loads(json.dumps({**(chosen or {}), **match}))
        #: What earlier runs added, oldest first.
        self.entries: list[dict[str, Any]] = []
        if self.path.exists() and not self.path.is_file():
            raise ValueError(f"{self.path} is not an ordinary file, so it cannot be a journal")
        self._file, self._synced = self.path.open("a+b", buffering=0), time.monotonic()
        with ExitStack() as opened:
            opened.enter_context(self._file)
            opened.enter_context(
                locked(self._file, f"{path} is the journal of a match that is still running")
            )
            self._read({name: self.settings[name] for name in match})
            self._opened = opened.pop_all()

    def _read(self, match: dict[str, Any]) -> None:
        self._file.seek(0)
        data = self._file.read()
        *lines, last = data.split(b"\n")
        torn = _parsed(last) is None  # a crash cut the last line short, unless it is empty
        if not lines and torn and (last.startswith(_OPENING) or _OPENING.startswith(last)):
            self._file.truncate(0)
            self.add({**_FORMAT, "match": self.settings})
            return
        lines += [] if torn else [last]
        self._check_header(_parsed(lines[0]) if lines else None, match)
        for number, line in enumerate(lines[1:], 2):
            if (entry := _parsed(line)) is not None:
                self.entries.append(entry)
            elif line.strip():
                raise ValueError(
                    f"line {number} of the journal {self.path} is damaged: mend or delete that line"
                )
        if torn:
            self._file.truncate(len(data) - len(last))
        else:
            self._file.write(b"\n")

    def _check_header(self, header: dict[str, Any] | None, match: dict[str, Any]) -> None:
        if not (header and _FORMAT.items() <= header.items() and isinstance(header.get("match"), dict)):
            raise ValueError(f"{self.path} is not the journal of a match: name another file")
        for name, ours in match.items():
            if (theirs := header["match"].get(name)) != ours:
                raise ValueError(
                    f"{self.path} is the journal of another match, whose {name} is {theirs!r:.200} and not "
                    f"{ours!r:.200}: name another file, or delete this one"
                )
        self.settings |= header["match"]

    def add(self, entry: Mapping[str, Any]) -> None:
        """Append an entry, in types that JSON has. It is written whole or not at all."""
        line, size = json.dumps(entry).encode() + b"\n", self._file.seek(0, os.SEEK_END)
        if self._file.write(line) != len(line):
            self._file.truncate(size)
            raise OSError(f"there is no room for another line of {self.path}")
        if time.monotonic() - self._synced > _SECONDS_BETWEEN_SYNCS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._opened:
            os.fsync(self._file.fileno())
