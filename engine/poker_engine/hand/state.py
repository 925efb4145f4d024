"""`State`: one hand as Python sees it, from its first action to its pots and payouts."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from poker_engine.cards.text import cards_str
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import DirectKernel, quick_kernel
from poker_engine.compiled.structs import Reader, reader_of
from poker_engine.hand.events import Acted, Posted, history_from
from poker_engine.rules import betting
from poker_engine.rules import pots as pot_rules
from poker_engine.rules.pots import MAIN_POT, after_rake, award_pots, best_hands, next_pot, share_of
from poker_engine.rules.records import (
    CONTINUES,
    HAND,
    HAND_BYTES,
    MAX_SEATS,
    NO_CARD,
    SEAT,
    SEAT_BYTES,
    SLOT_BYTES,
    Array,
    hand_in,
    seat_of,
)
from poker_engine.rules.variants import structure_of
from poker_engine.terms import (
    NO_ACTIONS,
    OUTCOMES,
    STREETS,
    Action,
    LegalActions,
    Outcome,
    Pot,
    Street,
    TableConfig,
    legal_from,
    rake_fields,
)
from poker_engine.validation import instance, whole

_READ = {name: reader_of(HAND, name) for name in HAND.names or () if name != "structure"}
_read_to_act, _new = _READ["to_act"], object.__new__
_NEW_SLOT = bytes(SLOT_BYTES)
#: The `last_slot` of a state, whose record grows with each action.
ENDLESS = 2**32 - 1


@functools.cache
def seats_reader(field: str, seats: int) -> Reader:
    """From a hand's record to one field of each of its seats."""
    return reader_of(SEAT, field, HAND_BYTES, seats)


@DirectKernel
def _try_action(record: bytearray, kind: int, amount: int) -> bool:
    hand = hand_in(record)
    if hand.to_act < 0 or not betting.is_legal(hand, kind, amount):
        return False
    betting.apply(hand, kind, amount)
    return True


@quick_kernel
def _try_completion(record: bytearray, raise_to: int) -> bool:
    return hand_in(record).to_act >= 0 and betting.complete_bet(hand_in(record), raise_to)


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

    Amounts are in chips. Every list that a property returns is a copy, indexed by seat.
    """

    _record: bytearray  # a Hand, its seats and its actions: see `rules/records.py`
    _config: TableConfig
    _posts: tuple[Posted, ...] | None  # None for the forced bets that the config implies

    @property
    def _header(self) -> Any:
        """The record's `Hand`, through which it can be changed."""
        return np.frombuffer(self._record, HAND, 1)[0]

    @property
    def _seats(self) -> Array:
        """Likewise its seats."""
        return np.frombuffer(self._record, SEAT, self.num_seats, HAND_BYTES)

    def _by_seat(self, field: str) -> list[int]:
        return list(seats_reader(field, self._number("num_seats"))(self._record))

    def _number(self, field: str) -> int:
        number: int = _READ[field](self._record)[0]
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
        """The dealer's seat, which acts last after the flop."""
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
        """The total on this street that a seat must match to stay in."""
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
    def rake(self) -> int:
        """The chips that the house took from the pot: 0 until the hand is over."""
        return self.pot - sum(self._by_seat("payout")) if self.outcome else 0

    @property
    def stacks(self) -> list[int]:
        """The chips behind. In a finished hand they do not include the payouts."""
        return self._by_seat("stack")

    @property
    def starting_stacks(self) -> list[int]:
        """The chips before the forced bets."""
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
        """Whether a seat is in the hand with no chips behind."""
        return self._flags(self._number("live") & ~self._number("active"))

    @property
    def board(self) -> list[int]:
        """The community cards shown so far."""
        return list(_READ["board"](self._record)[: self._config.rules.board_sizes[self._number("street")]])

    @property
    def history(self) -> tuple[Acted, ...]:
        """Every action so far, oldest first."""
        return history_from(bytes(self._record[HAND_BYTES + SEAT_BYTES * self.num_seats :]))

    def hole(self, seat: int) -> list[int]:
        """A seat's cards, or none if it was not dealt in."""
        start = 2 * whole("seat", seat, 0, self.num_seats - 1)
        cards = self._by_seat("hole")[start : start + self._config.rules.hole_cards]
        return [] if NO_CARD in cards else cards

    def copy(self) -> "State":
        return State(self._record.copy(), self._config, self._posts)

    def __copy__(self) -> "State":
        return self.copy()

    def __deepcopy__(self, memo: Any) -> "State":
        return self.copy()

    def child(self, action: Action) -> "State":
        """A new state, in which the seat to act has played `action`."""
        # A tree walk spends most of its time here, so it skips the constructor and the usual check.
        if type(action) is not Action:
            instance("action", action, Action)
        child = _new(State)
        child._config, child._posts = self._config, self._posts
        child._record = record = self._record + _NEW_SLOT
        if _try_action.call(record, action.kind._value_, action.amount):
            return child
        if self.to_act >= 0:
            raise refusal(action, self.to_act, legal_actions(self))
        reason = "the hand is over" if self.outcome else "the cards have not been dealt"
        raise ValueError(f"cannot {action}: {reason}")

    def _play(self, action: Action) -> None:
        self._record = State.child(self, action)._record

    def _cards_changed(self) -> None:
        """Called after the hidden cards have been dealt anew."""

    def to_bytes(self) -> bytes:
        """The hand's record. Two states are equal when these are."""
        return bytes(self._record)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return self._record == other._record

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


def complete_bet(state: State, raise_to: int) -> bool:
    """Raise an all-in that is below the smallest bet, as poker sites allow. Returns whether that applies."""
    record = state._record + _NEW_SLOT
    if applies := _try_completion(record, raise_to):
        state._record = record
    return applies


def blank_state(config: TableConfig, stacks: list[int], button: int) -> State:
    """A state that is ready for `open_hand`."""
    state = State(bytearray(HAND_BYTES + SEAT_BYTES * len(stacks)), config, None)
    hand = state._header
    hand["num_seats"], hand["button"], hand["last_slot"] = len(stacks), button, ENDLESS
    hand["small_blind"], hand["big_blind"], hand["ante"] = config.small_blind, config.big_blind, config.ante
    hand["rake_share"], hand["rake_cap"] = rake_fields(config)
    hand["structure"] = structure_of(config.variant, config.first_street)[0]
    state._seats["stack"] = stacks
    return state


# A tree walk asks about every node, so these are read straight from the record's bytes.
_OUTCOME, _SEATS = (HAND.fields[name][1] for name in ("outcome", "num_seats"))  # type: ignore[index]
_READ_PAYOUTS = {seats: seats_reader("payout", seats) for seats in range(2, MAX_SEATS + 1)}


@quick_kernel
def _list_pots(record: bytearray, pots: Array, shares: Array) -> int:
    hand = hand_in(record)
    for seat in each(hand.seated):
        seat_of(hand, seat).committed -= seat_of(hand, seat).bet
    floor, below = MAIN_POT, 0
    for i in range(MAX_SEATS):
        floor, chips, contenders = next_pot(hand, floor)
        if not contenders:
            return i
        winners = best_hands(hand, contenders) if hand.outcome != CONTINUES else 0
        pots[i, 0], pots[i, 1], pots[i, 2] = chips, contenders, winners
        for seat in each(winners):
            shares[i, seat] = share_of(hand, after_rake(hand, below, chips), winners, seat)
        below += chips
    return MAX_SEATS


@quick_kernel
def _award(record: bytearray) -> None:
    award_pots(hand_in(record))


@quick_kernel
def _uncalled_bet(record: bytearray) -> tuple[int, int]:
    return pot_rules.uncalled_bet(hand_in(record))


def is_terminal(state: State) -> bool:
    """Whether the hand is over."""
    if type(state) is not State:
        instance("state", state, State)
    return state._record[_OUTCOME] != CONTINUES


def payouts(state: State) -> list[int]:
    """The gross chips that each seat takes from the pot of a finished hand, once any rake is out of it."""
    if type(state) is not State:
        instance("state", state, State)
    record = state._record
    if record[_OUTCOME] == CONTINUES:
        raise ValueError("the hand is not over, so there are no payouts yet")
    return [*_READ_PAYOUTS[record[_SEATS]](record)]


def pots(state: State) -> list[Pot]:
    """The main pot and then the side pots. Bets on a street that is still open are in none of them."""
    instance("state", state, State)
    rows, shares = np.zeros((MAX_SEATS, 3), np.int64), np.zeros((MAX_SEATS, MAX_SEATS), np.int64)
    count = _list_pots(state._record.copy(), rows, shares)
    return [
        Pot(amount, members(contenders), members(winners), tuple(shares[i, : state.num_seats].tolist()))
        for i, (amount, contenders, winners) in enumerate(rows[:count].tolist())
        if amount
    ]


def uncalled_bet(state: State) -> tuple[int, int] | None:
    """In a finished hand, the seat whose bet nobody matched, and the chips that simply come back to it."""
    seat, chips = _uncalled_bet(state._record)
    return (seat, chips) if chips else None


def with_ranking(state: State, ranking: dict[int, int]) -> State:
    """A finished showdown, paid as if these seats had these strengths: for mucks and unknown cards."""
    ranked = state.copy()
    ranked._seats["strength"][list(ranking)] = list(ranking.values())
    _award(ranked._record)
    return ranked
