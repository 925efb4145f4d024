"""`Journal`: the finished hands or deals of a long match, on disk, so that the match can carry on.

The file is JSON Lines. The first line says which match it is. Each later one is an entry, or the fingerprint
of an agent.
"""

import base64
import dataclasses
import errno
import json
import os
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from cachetools import LRUCache

from poker_agents.files import locked
from poker_agents.fingerprints import difference, fingerprint
from poker_engine.tables.options import TableOptions
from poker_engine.validation import PathLike

SECONDS_BETWEEN_SYNCS = 1.0
_FORMAT = {"poker-env journal": 1}
_OPENING = json.dumps(_FORMAT).encode()[:-2]  # how every journal starts
# A setting that a journal or a match leaves out has its default.
_DEFAULTS = json.loads(json.dumps({each.name: each.default for each in dataclasses.fields(TableOptions)}))
_DEFAULTS["whole_games"] = False
# Play may change an agent's memory, and so its fingerprint. This leads from each such one to the first.
_before_play: LRUCache[str, Any] = LRUCache(4096)


def before_play(taken: Any) -> Any:
    """What a fingerprint was before this process's journalled matches changed it."""
    return _before_play.get(json.dumps(taken), taken)


def packed(deals: Sequence[Sequence[bytes]]) -> str:
    """The hands of some deals, for a journal's entry. TOML has no control characters to clash with these."""
    return base64.b64encode(zlib.compress(b"\1".join(map(b"\0".join, deals)), 1)).decode()


def unpacked(text: str) -> list[list[bytes]]:
    try:
        return [deal.split(b"\0") for deal in zlib.decompress(base64.b64decode(text)).split(b"\1")]
    except (zlib.error, TypeError, ValueError) as error:
        raise ValueError(f"the hands in a journal's entry are damaged: {error}") from None


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


class Journal:
    """Opens or starts the journal of one match. Use it in a `with` block, which locks the file.

    `match` has the settings that make this match the same one, in types that JSON has, and `agents` has each
    agent with its name. A file in which they differ is refused, and left as it is. `chosen` has what is
    settled only when a match starts, such as a drawn seed: a new file records it, and an old file's own wins.

    A killed process loses no entry. A power cut loses at most those that were added within one second.
    """

    def __init__(
        self,
        path: PathLike,
        match: Mapping[str, Any],
        chosen: Mapping[str, Any] | None = None,
        agents: Sequence[tuple[str, object]] = (),
    ) -> None:
        self.path = Path(path)
        #: `match` and `chosen`, as the file has them.
        self.settings: dict[str, Any] = json.loads(json.dumps({**(chosen or {}), **match}))
        #: What earlier runs added, oldest first.
        self.entries: list[dict[str, Any]] = []
        self._agents = [(name, agent, fingerprint(agent)) for name, agent in agents]
        if self.path.exists() and not self.path.is_file():
            raise ValueError(f"{path} is not an ordinary file, so it cannot be a journal")
        with ExitStack() as opened:
            self._file, self._synced = opened.enter_context(self.path.open("a+b", 0)), time.monotonic()
            in_use = f"{path} is the journal of a match that is still running"
            opened.enter_context(locked(self._file, in_use))
            self._open({name: self.settings[name] for name in match})
            self._opened = opened.pop_all()

    def _open(self, match: dict[str, Any]) -> None:
        self._file.seek(0)
        data = self._file.read()
        *lines, last = data.split(b"\n")
        torn = _parsed(last) is None  # a crash cut the last line short, unless it is empty
        is_new = not lines and torn and (last.startswith(_OPENING) or _OPENING.startswith(last))
        stored = [] if is_new else self._read(lines if torn else [*lines, last], match)
        unrecorded = self._check_agents(stored)
        if torn:
            self._file.truncate(len(data) - len(last))
        else:
            self._file.write(b"\n")
        if is_new:
            self.add({**_FORMAT, "match": self.settings})
        for line in unrecorded:
            self.add(line)

    def _read(self, lines: list[bytes], match: dict[str, Any]) -> list[dict[str, Any]]:
        """Check the settings, and fill `entries`. Returns the lines that are fingerprints."""
        header, fingerprints = _parsed(lines[0]) if lines else None, list[dict[str, Any]]()
        if not (header and _FORMAT.items() <= header.items() and isinstance(header.get("match"), dict)):
            raise ValueError(f"{self.path} is not the journal of a match: name another file")
        left_out = {name: _DEFAULTS[name] for name in header["match"] if name in _DEFAULTS}
        for name, ours in (left_out | match).items():
            if (theirs := header["match"].get(name, _DEFAULTS.get(name))) != ours:
                raise ValueError(
                    f"{self.path} is the journal of another match, whose {name} is {theirs!r:.200} and not "
                    f"{ours!r:.200}: name another file, or delete this one"
                )
        self.settings |= header["match"]
        for number, line in enumerate(lines[1:], 2):
            if (entry := _parsed(line)) is not None:
                (fingerprints if "fingerprint" in entry else self.entries).append(entry)
            elif line.strip():
                raise ValueError(
                    f"line {number} of the journal {self.path} is damaged: mend or delete that line"
                )
        return fingerprints

    def _check_agents(self, stored: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Refuse an agent that is none of those that had its place. Returns lines for the empty places."""
        unrecorded = []
        for place, (name, _, now) in enumerate(self._agents):
            ours = [now] if before_play(now) == now else [before_play(now), now]
            theirs = [line["fingerprint"] for line in stored if line.get("agent") == place]
            if not theirs:
                unrecorded += [{"fingerprint": taken, "agent": place} for taken in ours]
            elif all(changes := [difference(old, new) for old in theirs for new in ours]):
                raise ValueError(
                    f"{self.path} is the journal of another agent than this {name:.200}: {changes[0]}. Name "
                    "another file. Or, if it still plays the same, delete the lines that start with "
                    '{"fingerprint"'
                )
        return unrecorded

    def replay(self, count: Callable[[dict[str, Any]], object]) -> None:
        """Give each entry to `count`. One that it cannot read becomes an error that names the file."""
        for entry in self.entries:
            try:
                count(entry)
            except (ArithmeticError, LookupError, TypeError, ValueError) as error:
                raise ValueError(f"the journal {self.path} has a damaged entry: {error!s:.200}") from None

    def add(self, entry: Mapping[str, Any]) -> None:
        """Append an entry, in types that JSON has. It is written whole or not at all."""
        line, size = json.dumps(entry).encode() + b"\n", self._file.seek(0, os.SEEK_END)
        try:
            if self._file.write(line) != len(line):
                raise OSError(errno.ENOSPC, "there is no room for another line")
        except OSError as error:
            self._file.truncate(size)
            raise OSError(error.errno, error.strerror, os.fspath(self.path)) from None
        if time.monotonic() - self._synced > SECONDS_BETWEEN_SYNCS:
            self.sync()

    def sync(self) -> None:
        """Wait until the entries are on the disk."""
        os.fsync(self._file.fileno())
        self._synced = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._opened:
            for place, (_name, agent, before) in enumerate(self._agents):
                if (after := fingerprint(agent)) != before:
                    _before_play[json.dumps(after)] = before_play(before)
                    with suppress(OSError):
                        self.add({"fingerprint": after, "agent": place})
            self.sync()
