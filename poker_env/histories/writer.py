"""Appending hands to a `.phhs` file."""

import io
import os
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import poker_engine as pe
from poker_engine.hand.recording import deal_order, standard_posts
from poker_engine.validation import PathLike, instance, ordered
from poker_env.histories.files import (
    GIVEN_UP,
    MAX_HAND_CHARACTERS,
    TOO_LONG,
    entry_text,
    read_lines,
    split_documents,
)
from poker_env.histories.phh import PLAYERS, VARIANTS, cards_text, forced_bet_fields, read_fields
from poker_env.histories.playing import ReplayedHand, play_out

_CODES = {name: code for code, name in VARIANTS.items()}
_NUMBER = re.compile("[0-9]{1,100}")
_SURROGATE = re.compile("[\ud800-\udfff]")  # how Python holds a file name that is not UTF-8
_HEADER_ROOM = 128


def _check_variant(variant: str) -> None:
    if variant not in _CODES:
        raise ValueError(f"a history cannot hold the variant {variant!r}: PHH has only no-limit and limit")


def _actions(state: pe.State, log: list[pe.Event], seats: list[int], hidden: Collection[int]) -> list[str]:
    player = dict(zip(seats, PLAYERS, strict=False))
    hole = {seat: "????" if seat in hidden else cards_text(state.hole(seat)) for seat in seats}
    actions: list[str] = []
    betting_ends = 0
    for event in log:
        if isinstance(event, pe.StreetDealt):
            actions.append(f"d db {cards_text(event.cards)}")
        elif isinstance(event, pe.Dealt):
            actions.append(f"d dh {player[event.seat]} {hole[event.seat]}")
            betting_ends = len(actions)
        elif isinstance(event, pe.Acted):
            actions.append(f"{player[event.seat]} " + ("f", "cc", "cc", f"cbr {event.amount}")[event.kind])
            betting_ends = len(actions)
    if state.outcome is pe.Outcome.SHOWDOWN:  # the hands go face up before the rest of the board is dealt
        folded = state.folded
        shows = [f"{player[seat]} sm {hole[seat]}" for seat in seats if not folded[seat]]
        actions[betting_ends:betting_ends] = shows
    return actions


def _check_reads_back(fields: dict[str, Any], state: pe.State, seats: list[int]) -> None:
    read = ReplayedHand("")
    try:
        play_out(read_fields(fields), read)
    except ValueError:
        read.state = None
    if not (
        read.state
        and read.as_recorded is not False
        and read.state.committed == [state.committed[seat] for seat in seats]
        and read.state.to_act == (seats.index(state.to_act) if state.to_act >= 0 else -1)
    ):
        raise ValueError("PHH cannot state this hand's forced bets, so it would not be read back as played")


def hand_fields(
    state: pe.State, players: Sequence[str] | None, hidden: Collection[int] = ()
) -> dict[str, Any]:
    """A hand as PHH, without the cards of the `hidden` seats."""
    instance("state", state, pe.State)
    config, log, seats, stacks = state.config, pe.events(state), deal_order(state), state.starting_stacks
    _check_variant(config.variant)
    posts = [event for event in log if isinstance(event, pe.Posted)]
    bets = {"small_bet": config.big_blind, "big_bet": 2 * config.big_blind}
    fields: dict[str, Any] = {
        "variant": _CODES[config.variant],
        **forced_bet_fields(posts, {seat: stacks[seat] for seat in seats}),
        **(bets if config.variant == "limit" else {"min_bet": config.big_blind}),
        "starting_stacks": [stacks[seat] for seat in seats],
        "actions": _actions(state, log, seats, hidden),
        "seats": [seat + 1 for seat in seats],
        "seat_count": state.num_seats,
    }
    if players is not None:
        names = ordered("players", players)
        if len(names) != state.num_seats or not all(isinstance(name, str) for name in names):
            raise ValueError(f"players must be {state.num_seats} names, one a seat, got {players!r}")
        fields["players"] = [names[seat] for seat in seats]
    if pe.is_terminal(state):
        behind, paid = state.stacks, pe.payouts(state)
        fields["finishing_stacks"] = [behind[seat] + paid[seat] for seat in seats]
    if posts != standard_posts(config, stacks, state.button):
        _check_reads_back(fields, state, seats)
    return fields


def _text(fields: Mapping[str, Any]) -> str:
    """The hand as TOML, if that is within the reader's limits."""
    lines = [entry_text(*entry) + "\n" for entry in fields.items()]
    if sum(map(len, lines)) > MAX_HAND_CHARACTERS - _HEADER_ROOM:
        raise ValueError(TOO_LONG)
    text = _SURROGATE.sub("\ufffd", "".join(lines))
    if "{" in text:  # tables may be nested too deep
        next(split_documents(io.StringIO(text))).fields()
    return text


class UnwritableHand(ValueError):
    """The fault is in one hand, so the file can still take others."""


class HistoryWriter:
    """Appends hands to a `.phhs` file, numbered on from those that it already holds.

    Each hand is written whole and at once, so there is nothing to close, and an interrupted run
    leaves every finished hand readable. On POSIX systems, several processes may share a file.
    """

    def __init__(self, path: PathLike) -> None:
        self.check_name(path)
        self.path = Path(path).absolute()
        self._inode = self._size = self._last_number = 0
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
        _check_variant(options.variant)

    def _open(self) -> BinaryIO:
        if self.path.exists() and not self.path.is_file():
            raise ValueError(f"{self.path} is not an ordinary .phhs file, so hands cannot be added to it")
        file = self.path.open("a+b", buffering=0)
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        return file

    def _catch_up(self, file: BinaryIO) -> None:
        """Read what others have written as `read_hands` will, to number on from it and lose nothing to it."""
        status = os.fstat(file.fileno())
        if (status.st_ino, status.st_size) == (self._inode, self._size):
            return
        file.seek(self._size if status.st_ino == self._inode and self._size < status.st_size else 0)
        last = None
        with open(file.fileno(), encoding="utf-8", errors="surrogateescape", closefd=False) as text:
            for last in split_documents(read_lines(text)):
                if not last.has_header:
                    raise ValueError(f"{self.path} is not a UTF-8 .phhs file, so hands cannot be added to it")
                if _NUMBER.fullmatch(last.name):
                    self._last_number = max(self._last_number, int(last.name))
        if last and (last.fault == GIVEN_UP or not last.expects_header()):
            raise ValueError(
                f"{self.path} ends in the middle of hand {last.name}, which would swallow the next:"
                " delete that hand, or use another .phhs file"
            )
        self._inode, self._size = status.st_ino, status.st_size

    def write(
        self, state: pe.State, players: Sequence[str] | None = None, hidden: Collection[int] = ()
    ) -> None:
        """Append a hand, finished or not.

        `players` has a name for each seat. The cards of the `hidden` seats are written as unknown.
        """
        self.write_fields(hand_fields(state, players, hidden))

    def write_fields(self, fields: Mapping[str, Any]) -> None:
        """Append a hand that is already PHH, such as the `fields` of a `ReplayedHand`."""
        try:
            text = _text(fields)
        except ValueError as error:
            raise UnwritableHand(f"a hand cannot be added to {self.path}: {error}") from None
        with self._open() as file:
            self._catch_up(file)
            data = (b"\n" if self._size else b"") + b"[%d]\n" % (self._last_number + 1) + text.encode()
            if file.write(data) != len(data):
                file.truncate(self._size)
                raise OSError(f"{self.path} has no room for another hand")
            self._size, self._last_number = self._size + len(data), self._last_number + 1
