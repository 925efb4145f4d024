"""`State`: one hand, as Python sees it."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from poker_engine.cards.text import cards_str
from poker_engine.compiled.jit import DirectKernel
from poker_engine.compiled.structs import readers_of
from poker_engine.hand.events import Acted, Posted, history_with
from poker_engine.rules import betting
from poker_engine.rules.records import HAND, MAX_SEATS, NO_CARD, Array, hand_in, join_action, ring_is_full
from poker_engine.rules.variants import structure_of
from poker_engine.terms import (
    NO_ACTIONS,
    OUTCOMES,
    STREETS,
    Action,
    LegalActions,
    Outcome,
    Street,
    TableConfig,
    legal_from,
)
from poker_engine.validation import instance, whole

#: `READ[field](record)` has the values of one field of a hand's record.
READ = readers_of(HAND)
_REFUSED, _PLAYED, _FILLED_RING = range(3)
_read_to_act, _new = READ["to_act"], object.__new__


@DirectKernel
def _try_action(record: bytearray, kind: int, amount: int) -> int:
    hand = hand_in(record)
    if hand.to_act < 0 or not betting.is_legal(hand, kind, amount):
        return _REFUSED
    betting.apply(hand, kind, amount)
    return _FILLED_RING if ring_is_full(hand) else _PLAYED


@DirectKernel
def _turn(record: bytearray) -> tuple[int, int, int, int, int]:
    hand = hand_in(record)
    cost, low, high = betting.legal_actions(hand) if hand.to_act >= 0 else (0, 0, 0)
    return hand.to_act, hand.street, cost, low, high


@functools.cache
def members(seats: int) -> tuple[int, ...]:
    """The seats of a bit mask."""
    return tuple(seat for seat in range(MAX_SEATS) if seats >> seat & 1)


@functools.cache
def flags(seats: int, count: int) -> tuple[bool, ...]:
    return tuple(bool(seats >> seat & 1) for seat in range(count))


def refusal(action: Action, seat: int, legal: LegalActions) -> ValueError:
    return ValueError(f"seat {seat} cannot {action}; the legal actions are: {legal}")


@dataclass(slots=True, eq=False, repr=False)
class State:
    """A hand, hidden cards included. Make one with `new_hand`; play on with `apply` or `child`.

    Every list that a property returns is a copy, indexed by seat.
    """

    _record: bytearray  # one HAND record
    _config: TableConfig
    _posts: tuple[Posted, ...] | None  # None for the forced bets that the config implies
    _saved_history: tuple[Acted, ...]  # the actions that the record's ring has had to give up

    @property
    def _hands(self) -> Array:
        """The record as an array of one, through which it can be changed."""
        return np.frombuffer(self._record, HAND)

    def _by_seat(self, field: str) -> list[int]:
        return list(READ[field](self._record)[: self._number("num_seats")])

    def _number(self, field: str) -> int:
        number: int = READ[field](self._record)[0]
        return number

    def _flags(self, seats: int) -> list[bool]:
        return list(flags(seats, self.num_seats))

    @property
    def config(self) -> TableConfig:
        return self._config

    @property
    def num_seats(self) -> int:
        return self._number("num_seats")

    @property
    def button(self) -> int:
        return self._number("button")

    @property
    def small_blind_seat(self) -> int:
        return self._number("small_blind_seat")

    @property
    def big_blind_seat(self) -> int:
        return self._number("big_blind_seat")

    @property
    def to_act(self) -> int:
        """The seat whose turn it is, or -1 when the hand is over."""
        return _read_to_act(self._record)[0]  # type: ignore[no-any-return]

    @property
    def street(self) -> Street:
        return STREETS[self._number("street")]

    @property
    def outcome(self) -> Outcome:
        return OUTCOMES[self._number("outcome")]

    @property
    def current_bet(self) -> int:
        return self._number("current_bet")

    @property
    def min_raise(self) -> int:
        """The increment: how far a full raise must lift the current bet."""
        return self._number("min_raise")

    @property
    def pot(self) -> int:
        """Every chip committed, this street's bets included."""
        return self._number("pot")

    @property
    def stacks(self) -> list[int]:
        """The chips behind. In a finished hand they do not include the payouts."""
        return self._by_seat("stack")

    @property
    def starting_stacks(self) -> list[int]:
        return [stack + committed for stack, committed in zip(self.stacks, self.committed, strict=True)]

    @property
    def bets(self) -> list[int]:
        """The chips bet on this street."""
        return self._by_seat("bet")

    @property
    def committed(self) -> list[int]:
        """The chips put in during the whole hand, antes included."""
        return self._by_seat("committed")

    @property
    def dead_antes(self) -> list[int]:
        """The part of `committed` that goes whole into the main pot, such as a big-blind ante."""
        return self._by_seat("dead")

    @property
    def out(self) -> list[bool]:
        """Whether a seat had no chips to be dealt in with."""
        return self._flags(~self._number("seated"))

    @property
    def folded(self) -> list[bool]:
        return self._flags(self._number("seated") & ~self._number("live"))

    @property
    def all_in(self) -> list[bool]:
        return self._flags(self._number("live") & ~self._number("active"))

    @property
    def board(self) -> list[int]:
        """The community cards shown so far."""
        return list(READ["board"](self._record)[: self._config.rules.board_sizes[self._number("street")]])

    @property
    def history(self) -> tuple[Acted, ...]:
        """Every action so far, oldest first."""
        return history_with(
            self._saved_history, READ["history"](self._record), self._number("actions_played")
        )

    def hole(self, seat: int) -> list[int]:
        """A seat's cards, or none if it was not dealt in."""
        start = 2 * whole("seat", seat, 0, self.num_seats - 1)
        cards = READ["hole"](self._record)[start : start + self._config.rules.hole_cards]
        return [] if NO_CARD in cards else list(cards)

    def copy(self) -> "State":
        return State(self._record.copy(), self._config, self._posts, self._saved_history)

    def __copy__(self) -> "State":
        return self.copy()

    def __deepcopy__(self, memo: Any) -> "State":
        return self.copy()

    def child(self, action: Action) -> "State":
        """A new state, in which the seat to act has played `action`."""
        # This is `copy` and `_play` in one, as a tree walk spends most of its time here.
        if type(action) is not Action:
            instance("action", action, Action)
        child = _new(State)
        child._config, child._posts, child._saved_history = self._config, self._posts, self._saved_history
        child._record = record = self._record.copy()
        if (result := _try_action.call(record, action.kind._value_, action.amount)) != _PLAYED:
            child._follow_up(action, result)
        return child

    def _play(self, action: Action) -> None:
        instance("action", action, Action)
        self._follow_up(action, _try_action.call(self._record, action.kind._value_, action.amount))

    def _follow_up(self, action: Action, result: int) -> None:
        if result == _FILLED_RING:
            self._saved_history = self.history
        elif result == _REFUSED:
            if self.to_act >= 0:
                raise refusal(action, self.to_act, legal_actions(self))
            reason = "the hand is over" if self.outcome else "the cards have not been dealt"
            raise ValueError(f"cannot {action}: {reason}")

    def _cards_changed(self) -> None:
        """Called after the hidden cards have been dealt anew."""

    def to_bytes(self) -> bytes:
        """The record and the whole history. Two states are equal when these are."""
        earlier = [
            join_action(acted.seat, acted.kind, acted.street, acted.amount) for acted in self._saved_history
        ]
        return bytes(self._record) + np.array(earlier, np.int64).tobytes()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return self._record == other._record and self._saved_history == other._saved_history

    def __repr__(self) -> str:
        over = self.outcome is not Outcome.CONTINUES
        stage = (self.outcome if over else self.street).name.lower()
        lines = [f"{stage}, pot {self.pot}, board {cards_str(self.board) or '-'}"]
        stacks, bets, payouts = self.stacks, self.bets, self._by_seat("payout")
        for seat in range(self.num_seats):
            notes = {
                "button": seat == self.button,
                "out": self.out[seat],
                "folded": self.folded[seat],
                "all-in": self.all_in[seat],
                f"bet {bets[seat]}": bets[seat] > 0,
                "to act": seat == self.to_act,
                f"paid {payouts[seat]}": payouts[seat] > 0,
            }
            note = ", ".join(text for text, holds in notes.items() if holds)
            cards = cards_str(self.hole(seat))
            lines.append(f"seat {seat}  {cards:5}  {stacks[seat]:>{len(str(max(stacks)))}}  {note}".rstrip())
        return "\n".join(lines)


def turn(state: State) -> tuple[int, int, int, int, int]:
    """In one call: the seat to act, the street, the cost of a call and the bounds of a raise."""
    found: tuple[int, int, int, int, int] = _turn.call(state._record)
    return found


def legal_actions(state: State) -> LegalActions:
    """What the seat to act may do. In a finished hand, nothing."""
    instance("state", state, State)
    seat, _, cost, low, high = _turn.call(state._record)
    return NO_ACTIONS if seat < 0 else legal_from(True, cost, low, high)


def apply(state: State, action: Action) -> None:
    """Play an action for the seat to act, in place. An illegal one raises and changes nothing."""
    instance("state", state, State)
    state._play(action)


def blank_state(config: TableConfig, stacks: list[int], button: int) -> State:
    """A state that is ready for `open_hand`."""
    state = State(bytearray(HAND.itemsize), config, None, ())
    hand = state._hands[0]
    hand["num_seats"], hand["button"] = len(stacks), button
    hand["small_blind"], hand["big_blind"] = config.small_blind, config.big_blind
    hand["structure"] = structure_of(config.variant, config.first_street)[0]
    hand["stack"][: len(stacks)] = stacks
    hand["hole"] = NO_CARD
    return state
