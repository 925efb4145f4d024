"""The events that a hand consists of."""

import functools
import itertools
from dataclasses import dataclass
from typing import TypeAlias

from poker_engine.rules.records import SLOT_BYTES, split_action
from poker_engine.terms import KINDS, STREETS, Action, Kind, PostKind, Street, TableConfig


@dataclass(frozen=True, slots=True)
class Started:
    """The table before any chip moves. `board` is all of its cards, whether or not they come to be shown."""

    config: TableConfig
    stacks: tuple[int, ...]
    button: int
    board: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Posted:
    """A forced bet. `amount` is what was asked for: a shorter stack pays what it has."""

    seat: int
    kind: PostKind
    amount: int


@dataclass(frozen=True, slots=True)
class Dealt:
    """A seat's hole cards. The betting opens once every seat with chips has them."""

    seat: int
    cards: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Acted:
    """An action. `amount` is the total for a raise, the chips paid for a call, and otherwise 0."""

    seat: int
    kind: Kind
    amount: int
    street: Street

    @property
    def action(self) -> Action:
        return Action(self.kind, self.amount if self.kind is Kind.RAISE else 0)


@dataclass(frozen=True, slots=True)
class StreetDealt:
    """The new board cards of a street."""

    street: Street
    cards: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class PotAwarded:
    """Pot 0 is the main pot. `shares` has what each of `winners` takes, and the rest of `amount` is rake."""

    pot: int
    amount: int
    winners: tuple[int, ...]
    shares: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Ended:
    """The gross chips that each seat takes."""

    payouts: tuple[int, ...]


#: Anything that `events` lists.
Event: TypeAlias = Started | Posted | Dealt | Acted | StreetDealt | PotAwarded | Ended


_BLOCK_BYTES = 24 * SLOT_BYTES


@functools.lru_cache(maxsize=4096)
def _acted(entry: int) -> Acted:
    seat, kind, street, amount = split_action(entry)
    return Acted(seat, KINDS[kind], amount, STREETS[street])


@functools.lru_cache(maxsize=4096)
def _block(entries: bytes) -> tuple[Acted, ...]:
    return tuple(map(_acted, memoryview(entries).cast("q")))


def history_from(entries: bytes) -> tuple[Acted, ...]:
    """A record's actions as events. Blocks of them are cached, so a long hand is not read anew each turn."""
    if len(entries) <= _BLOCK_BYTES:
        return _block(entries)
    blocks = (_block(entries[at : at + _BLOCK_BYTES]) for at in range(0, len(entries), _BLOCK_BYTES))
    return tuple(itertools.chain.from_iterable(blocks))
