"""Appending hands to a `.phhs` file."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

import poker_engine as pe
from poker_agents.files import locked
from poker_engine.hand.recording import deal_order, standard_posts
from poker_engine.validation import PathLike, instance, ordered, whole
from poker_env.histories.documents import parse_hand, split_documents
from poker_env.histories.files import GIVEN_UP, MAX_HAND_CHARACTERS, TOO_LONG, open_text, read_lines
from poker_env.histories.formatting import check_variant, fields_text, records_text
from poker_env.histories.phh import read_fields
from poker_env.histories.playing import ReplayedHand, play_out

_NUMBER = re.compile("[0-9]{1,100}")
_NUMBERED_HEADER = re.compile(rb"""\[(?<!= \[)[ \t]*["']?([0-9]{1,100})["']?[ \t]*\]""")
_HEADER_ROOM = 128
_BLOCK_BYTES = 2**22


def _check_reads_back(text: bytes, state: pe.State) -> None:
    read, seats = ReplayedHand(""), deal_order(state)
    try:
        play_out(read_fields(parse_hand(text.decode())), read)
    except ValueError:
        read.state = None
    if not (
        read.state
        and read.as_recorded is not False
        and read.state.committed == [state.committed[seat] for seat in seats]
        and read.state.to_act == (seats.index(state.to_act) if state.to_act >= 0 else -1)
    ):
        raise ValueError("PHH cannot state this hand's forced bets, so it would not be read back as played")


def hand_text(state: pe.State, players: Sequence[str] | None = None, hidden: Collection[int] = ()) -> bytes:
    """A hand as PHH with no header, and without the cards of the `hidden` seats."""
    instance("state", state, pe.State)
    check_variant(state.config.variant)
    seats, names = state.num_seats, [] if players is None else ordered("players", players)
    if players is not None and (len(names) != seats or not all(isinstance(name, str) for name in names)):
        raise ValueError(f"players must be {seats} names, one a seat, got {players!r}")
    hidden = [whole("a hidden seat", seat, 0, seats - 1) for seat in hidden]
    record, named = np.frombuffer(state._record, np.uint8)[None], np.arange(seats)[None] * bool(names)
    (text,) = records_text(record, 0, lambda _: state, names, named, hidden)
    posts = state._posts
    if posts is not None and list(posts) != standard_posts(state.config, state.starting_stacks, state.button):
        _check_reads_back(text, state)
    return text


def _skip_whole_hands(file: BinaryIO) -> int:
    """Move on past hands without parsing them, while they are plainly whole. Returns their highest number."""
    highest = 0
    while True:
        start, block = file.tell(), file.read(_BLOCK_BYTES)
        end = block.rfind(b"]\n\n[", 0, -_HEADER_ROOM)  # a list ends, and a hand begins
        if end < 0 or b"'''" in block or b'"""' in block:
            file.seek(start)
            return highest
        highest = max([highest, *map(int, _NUMBERED_HEADER.findall(block, 0, end))])
        file.seek(start + end + len(b"]\n\n"))


class UnwritableHand(ValueError):
    """The fault is in one hand, so the file can still take others."""


class HistoryWriter:
    """Appends hands to a `.phhs` file, numbered on from those that it already holds.

    Hands are written whole and at once, so there is nothing to close, and an interrupted run
    leaves a readable file. Several processes may share a file.
    """

    def __init__(self, path: PathLike) -> None:
        self.check_name(path)
        self.path = Path(path).absolute()
        self._seen = 0, 0, 0  # the file's inode and size when we last looked, and its highest number
        with self._open() as file:
            self._catch_up(file)

    @staticmethod
    def check_name(path: PathLike) -> None:
        """Raise unless the name ends in `.phhs`."""
        if Path(path).suffix.lower() != ".phhs":
            raise ValueError(f"a history holds many hands, so its name must end in .phhs, got {path}")

    @staticmethod
    def check_table(options: pe.TableOptions) -> None:
        """Raise if this table's hands cannot be written. Call it first, and no file is made in vain."""
        check_variant(options.variant)

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        if not self.path.is_file() and self.path.exists():
            raise ValueError(f"{self.path} is not an ordinary .phhs file, so hands cannot be added to it")
        with self.path.open("a+b", buffering=0) as file, locked(file):
            yield file

    def _check_start(self, file: BinaryIO) -> None:
        file.seek(0)
        with open_text(self.path, file.fileno()) as text:
            first = next(split_documents(read_lines(text)), None)
            if text.encoding != "utf_8" or (first and not first.has_header):
                raise ValueError(f"{self.path} is not a UTF-8 .phhs file, so hands cannot be added to it")

    def _catch_up(self, file: BinaryIO) -> None:
        """Read what others have written as `read_hands` will, to number on from it and lose nothing to it."""
        status, (inode, size, highest) = os.fstat(file.fileno()), self._seen
        if (status.st_ino, status.st_size) == (inode, size):
            return
        if status.st_ino != inode or not 0 < size < status.st_size:
            self._check_start(file)
            size = highest = 0
        file.seek(size)
        highest, last = max(highest, _skip_whole_hands(file)), None
        with open(file.fileno(), encoding="utf-8", errors="replace", closefd=False) as text:
            for last in split_documents(read_lines(text)):
                if _NUMBER.fullmatch(last.name):
                    highest = max(highest, int(last.name))
        is_cut_in_a_letter = last and "".join(last.lines[-1:]).endswith("\ufffd")
        if last and (last.fault == GIVEN_UP or not last.expects_header() or is_cut_in_a_letter):
            raise ValueError(
                f"{self.path} ends in the middle of hand {last.name}, which would swallow the next:"
                " delete that hand, or use another .phhs file"
            )
        self._seen = status.st_ino, status.st_size, highest

    def write(
        self, state: pe.State, players: Sequence[str] | None = None, hidden: Collection[int] = ()
    ) -> None:
        """Append a hand, finished or not.

        `players` has a name for each seat. The cards of the `hidden` seats are written as unknown.
        """
        self.append([hand_text(state, players, hidden)])

    def write_fields(self, fields: Mapping[str, Any]) -> None:
        """Append a hand that is already PHH, such as the `fields` of a `ReplayedHand`. None is left out."""
        try:
            text = fields_text(fields)
            if b"{" in text or b"[[" in text:  # it may be nested too deep
                parse_hand(text.decode())
        except (ValueError, RecursionError) as error:
            raise UnwritableHand(f"a hand cannot be added to {self.path}: {error}") from None
        self.append([text])

    def append(self, texts: Sequence[bytes]) -> None:
        """Number these hands, which are TOML with no headers, and add all or none."""
        if max(map(len, texts), default=0) > MAX_HAND_CHARACTERS - _HEADER_ROOM:
            raise UnwritableHand(f"a hand cannot be added to {self.path}: {TOO_LONG}")
        with self._open() as file:
            self._catch_up(file)
            inode, size, highest = self._seen
            data = b"".join([b"\n[%d]\n%b" % hand for hand in enumerate(texts, highest + 1)])
            data = data if size else data[1:]
            if file.write(data) != len(data):
                file.truncate(size)
                raise OSError(f"{self.path} has no room for more hands")
            self._seen = inode, size + len(data), highest + len(texts)
