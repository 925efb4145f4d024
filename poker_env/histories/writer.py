"""Appending hands to a `.phhs` file."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import poker_engine as pe
from poker_engine.hand.recording import deal_order
from poker_engine.validation import instance, ordered

_NUMBERED = re.compile(rb"""\s*\[\s*["']?(\d{1,30})["']?\s*\]""")
_BLINDS = (pe.PostKind.SMALL_BLIND, pe.PostKind.BIG_BLIND, pe.PostKind.STRADDLE)


def _cards(cards: Sequence[int]) -> str:
    return "".join(map(pe.card_str, cards))


def _forced_bets(state: pe.State, log: list[pe.Event], seats: list[int]) -> dict[str, Any]:
    antes, blinds = dict.fromkeys(seats, 0), dict.fromkeys(seats, 0)
    posts = [event for event in log if isinstance(event, pe.Posted)]
    everyone_dead = {post.seat for post in posts if post.kind is pe.PostKind.DEAD_ANTE} == set(seats)
    for post in posts:
        if post.kind is pe.PostKind.LIVE_POST or post.kind in _BLINDS:
            blinds[post.seat] += post.amount if post.kind in _BLINDS else -post.amount
        elif post.kind is pe.PostKind.ANTE or everyone_dead:
            antes[post.seat] += post.amount
        else:  # as paid, for readers that take a big-blind ante before the blind
            antes[post.seat] += int(state._hands["dead"][0, post.seat])
    # With trimming on, PokerKit hands a big-blind ante back, so it is on only where a short ante needs it.
    common = min(antes.values())
    short = any(state.starting_stacks[seat] < common for seat in seats)
    listed = seats[::-1] if len(seats) == 2 else seats
    return {
        "ante_trimming_status": not everyone_dead and (short or common == max(antes.values())),
        "antes": [antes[seat] for seat in listed],
        "blinds_or_straddles": [blinds[seat] for seat in listed],
    }


def _actions(state: pe.State, log: list[pe.Event], seats: list[int]) -> list[str]:
    player = {seat: f"p{place + 1}" for place, seat in enumerate(seats)}
    actions: list[str] = []
    betting_ends = 0
    for event in log:
        if isinstance(event, pe.StreetDealt):
            actions.append(f"d db {_cards(event.cards)}")
        elif isinstance(event, pe.Dealt):
            actions.append(f"d dh {player[event.seat]} {_cards(event.cards)}")
            betting_ends = len(actions)
        elif isinstance(event, pe.Acted):
            actions.append(f"{player[event.seat]} " + ("f", "cc", "cc", f"cbr {event.amount}")[event.kind])
            betting_ends = len(actions)
    if state.outcome is pe.Outcome.SHOWDOWN:  # the hands go face up before the rest of the board is dealt
        folded = state.folded
        shows = [f"{player[seat]} sm {_cards(state.hole(seat))}" for seat in seats if not folded[seat]]
        actions[betting_ends:betting_ends] = shows
    return actions


def _text(state: pe.State, players: Sequence[str] | None) -> bytes:
    instance("state", state, pe.State)
    log, seats, stacks = pe.events(state), deal_order(state), state.starting_stacks
    fields: dict[str, Any] = {
        "variant": "NT",
        **_forced_bets(state, log, seats),
        "min_bet": state.config.big_blind,
        "starting_stacks": [stacks[seat] for seat in seats],
        "actions": _actions(state, log, seats),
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
    # For these types JSON is TOML, except that TOML wants the delete character escaped too.
    lines = (f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields.items())
    return "".join(lines).replace("\x7f", "\\u007f").encode()


class HistoryWriter:
    """Appends hands to a `.phhs` file, numbered on from those that it already holds.

    Each hand is written whole and at once, so there is nothing to close, and an interrupted run
    leaves every finished hand readable. On POSIX systems, several processes may share a file.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        if self.path.suffix.lower() != ".phhs":
            raise ValueError(f"a history holds many hands, so its name must end in .phhs, got {path}")
        self._size = self._last_number = 0
        with self.path.open("a+b") as file:
            file.seek(0)
            lines = (line.removeprefix(b"\xef\xbb\xbf").strip() for line in file)
            first = next((line for line in lines if line and not line.startswith(b"#")), b"[")
            if not first.startswith(b"[") or b"\0" in first:
                raise ValueError(f"{path} is not a UTF-8 .phhs file, so hands cannot be added to it")

    def _catch_up(self, file: BinaryIO, size: int) -> None:
        """Note the numbers of the hands that others have added."""
        if size != self._size:
            file.seek(self._size if self._size < size else 0)
            with open(file.fileno(), "rb", closefd=False) as buffered:
                for line in buffered:
                    if found := _NUMBERED.match(line.removeprefix(b"\xef\xbb\xbf")):
                        self._last_number = max(self._last_number, int(found[1]))

    def write(self, state: pe.State, players: Sequence[str] | None = None) -> None:
        """Append a hand, finished or not. `players` has a name for each seat."""
        text = _text(state, players)
        with self.path.open("a+b", buffering=0) as file:
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX)
            size = os.fstat(file.fileno()).st_size
            self._catch_up(file, size)
            text = (b"\n" if size else b"") + b"[%d]\n" % (self._last_number + 1) + text
            if file.write(text) != len(text):
                file.truncate(size)
                raise OSError(f"{self.path} has no room for another hand")
            self._size, self._last_number = size + len(text), self._last_number + 1
