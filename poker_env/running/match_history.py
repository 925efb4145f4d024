"""`MatchHistory`: a match's hands in its history, each once and in order, however often the match stops.

A journal holds the hands too, and is on the disk before the history is. So the history is never ahead of it,
and whatever the history lacks after a crash is filled in.
"""

import functools
import mmap
import re
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import BinaryIO

from poker_agents.files import locked
from poker_engine.tables.options import TableOptions
from poker_engine.validation import PathLike
from poker_env.running.journal import SECONDS_BETWEEN_SYNCS, Journal
from poker_env.running.stopping import uninterrupted

Deal = tuple[int, list[bytes]]  #: its number, and the texts of its hands
_HEADER = re.compile(rb"\[\d+\]\r?\n")
_TORN_HEADER = re.compile(rb"(?:(?:\A|\r?\n)\[\d*\]?)?\Z")


def _plain(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").strip()


class _Contents:
    """The hands that a history holds. Its last is kept apart, as a crash may have cut that short."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._starts, self._keys, self._tail = file, [0], list[int](), b""
        if file.seek(0, 2):
            with uninterrupted(), mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                headers = [found.span() for found in _HEADER.finditer(data)] or [(0, 0)]
                self._starts = [start - (data[start - 1 : start] == b"\n") for start, _ in headers]
                self._keys = [hash(_plain(data[one[1] : other[0]])) for one, other in pairwise(headers)]
                self._tail = data[headers[-1][1] :]
        self._unclaimed = Counter(self._keys)

    def claim(self, text: bytes) -> bool:
        """Whether it holds such a hand before its last, which no other has been taken for."""
        found = self._unclaimed[key := hash(text.strip())] > 0
        self._unclaimed[key] -= found
        return found

    def cut_off(self, missing: list[bytes], early: list[bytes]) -> None:
        """Cut from its end the hands, whole or torn, that are about to be written again, and nothing else."""
        if not early and missing == [self._tail]:
            missing.clear()
        last = _TORN_HEADER.sub(b"", self._tail.rstrip(b"\0"), count=1)  # a power cut may leave zeros
        if any(text.startswith(_plain(last)) for text in chain(missing, early)):
            keys = {hash(text.strip()) for text in early}
            while self._keys and self._keys[-1] in keys and self._unclaimed[self._keys[-1]] > 0:
                self._unclaimed[self._keys.pop()] -= 1
            self._file.truncate(self._starts[len(self._keys)])
        elif (missing or early) and last != self._tail and b"\0" not in last:
            self._file.truncate(self._file.seek(0, 2) - len(self._tail) + len(last))


class MatchHistory:
    """Deals are numbered from 0, and may be added in any order. Close it before the journal."""

    def __init__(self, path: PathLike, options: TableOptions) -> None:
        from poker_env.histories.writer import HistoryWriter  # a match without a history starts sooner

        HistoryWriter.check_table(options)
        HistoryWriter.check_name(path)
        self._writer = functools.cache(functools.partial(HistoryWriter, Path(path).absolute()))
        self.path = Path(path).absolute()
        self._journal: Journal | None = None
        self._next, self._waiting = 0, dict[int, list[bytes]]()  # deals that wait for an earlier one
        self._unwritten, self._flushed = list[bytes](), -SECONDS_BETWEEN_SYNCS

    def open(self) -> None:
        """Raise if the file cannot take hands. Call it before any is played, and after `follow`."""
        self._writer()

    def follow(self, journal: Journal, deals: Iterable[Deal], in_order: int) -> None:
        """Keep behind a journal from now on, and fill in its `deals`, which have no gap before `in_order`."""
        self._journal, self._next = journal, in_order
        if not journal.entries or (self.path.exists() and not self.path.is_file()):
            return
        with self.path.open("a+b") as file, locked(file):
            contents, lacking, early = _Contents(file), list[Deal](), dict[int, list[bytes]]()
            for deal, hands in deals:
                if deal >= in_order:
                    early[deal] = hands
                elif absent := [text for text in hands if not contents.claim(text)]:
                    lacking.append((deal, absent))
            self._unwritten = [text for _, hands in sorted(lacking) for text in hands]
            contents.cut_off(self._unwritten, [*chain(*early.values())])
            for deal, hands in early.items():
                self._waiting[deal] = [text for text in hands if not contents.claim(text)]
        self._flush()

    def add(self, deals: Iterable[Deal]) -> None:
        self._waiting.update(deals)
        while self._next in self._waiting:
            self._unwritten += self._waiting.pop(self._next)
            self._next += 1
        if not self._journal or time.monotonic() - self._flushed > SECONDS_BETWEEN_SYNCS:
            self._flush()

    def _flush(self) -> None:
        if self._unwritten:
            with uninterrupted():
                if self._journal:
                    self._journal.sync()
                self._writer().append(self._unwritten)
                self._unwritten, self._flushed = [], time.monotonic()

    def close(self, stopped: type[BaseException] | None, *_: object) -> None:
        """Write the rest, even deals that wait, so that the history has all that the result counts.

        The arguments are those of `__exit__`: a failure here must not hide what stopped the match.
        """
        with uninterrupted(), suppress(OSError, ValueError) if stopped else nullcontext():
            self._unwritten += [text for deal in sorted(self._waiting) for text in self._waiting.pop(deal)]
            self._flush()


def history_for(path: PathLike | None, options: TableOptions) -> MatchHistory | None:
    return None if path is None else MatchHistory(path, options)
