"""The events that a hand consists of, and its betting history at any length."""

from dataclasses import dataclass
from typing import TypeAlias

from poker_engine.rules.records import RECENT_ACTIONS, Hand, split_action
from poker_engine.terms import KINDS, STREETS, Action, Kind, PostKind, Street, TableConfig


@dataclass(frozen=True, slots=True)
class Started:
    """The table before any chip moves. `board` is all five cards, whether or not they come to be shown."""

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
    """Pot 0 is the main pot. `shares` has what each of `winners` takes."""

    pot: int
    amount: int
    winners: tuple[int, ...]
    shares: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Ended:
    payouts: tuple[int, ...]


Event: TypeAlias = Started | Posted | Dealt | Acted | StreetDealt | PotAwarded | Ended


def save_ring(hand: Hand, earlier: list[int]) -> None:
    """Call when the record's ring of actions has just filled. `earlier` then holds the whole hand."""
    earlier[int(hand["num_actions"]) - RECENT_ACTIONS :] = hand["history"].tolist()


def packed_history(hand: Hand, earlier: list[int]) -> list[int]:
    count = int(hand["num_actions"])
    recent = count % RECENT_ACTIONS
    latest: list[int] = hand["history"][:recent].tolist()
    return earlier[: count - recent] + latest


def read_history(hand: Hand, earlier: list[int]) -> tuple[Acted, ...]:
    entries = map(split_action, packed_history(hand, earlier))
    return tuple(Acted(seat, KINDS[kind], amount, STREETS[street]) for seat, kind, street, amount in entries)
