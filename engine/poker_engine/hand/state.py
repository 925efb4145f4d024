"""`State`: one hand, as Python sees it."""

from dataclasses import dataclass

import numpy as np

from poker_engine.cards.text import cards_str
from poker_engine.hand.events import Acted, Event, Posted, packed_history, read_history
from poker_engine.rules.records import HAND, MAX_SEATS, Array, Hand, cards_shown
from poker_engine.terms import OUTCOMES, STREETS, Outcome, Street, TableConfig, risen_blinds
from poker_engine.validation import whole

NO_CARD = 255


def members(seats: int) -> tuple[int, ...]:
    """The seats of a bit mask."""
    return tuple(seat for seat in range(MAX_SEATS) if seats >> seat & 1)


@dataclass(slots=True, eq=False, repr=False)
class State:
    """A hand, hidden cards included. Make one with `new_hand`; change it with `apply`.

    Every list that a property returns is a copy, indexed by seat.
    """

    _hands: Array  # one HAND record, in an array because kernels take arrays fastest
    _config: TableConfig
    _posts: tuple[Posted, ...] | None  # None for the forced bets that the config implies
    _earlier: list[int]  # the actions that the record's ring has had to give up
    _journal: tuple[Event, ...] | None = None  # in checked mode, the events up to the last good one

    def _by_seat(self, field: str) -> list[int]:
        values: list[int] = self._hands[field][0, : self.num_seats].tolist()
        return values

    def _number(self, field: str) -> int:
        number: int = self._hands[field].item()
        return number

    def _flags(self, seats: int) -> list[bool]:
        return [bool(seats >> seat & 1) for seat in range(self.num_seats)]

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
        return self._number("to_act")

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
        cards: list[int] = self._hands["board"][0, : cards_shown(self._number("street"))].tolist()
        return cards

    @property
    def history(self) -> tuple[Acted, ...]:
        """Every action so far, oldest first."""
        return read_history(self._hands[0], self._earlier)

    def hole(self, seat: int) -> list[int]:
        """A seat's two cards, or none if it was not dealt in."""
        cards: list[int] = self._hands["hole"][0, whole("seat", seat, 0, self.num_seats - 1)].tolist()
        return [] if NO_CARD in cards else cards

    def copy(self) -> "State":
        return State(self._hands.copy(), self._config, self._posts, self._earlier.copy(), self._journal)

    __copy__ = copy

    def to_bytes(self) -> bytes:
        """The record and the whole history. Two states are equal when these are."""
        history = np.array(packed_history(self._hands[0], self._earlier), np.int64)
        return self._hands.tobytes() + history.tobytes()

    def __eq__(self, other: object) -> bool:
        return self.to_bytes() == other.to_bytes() if isinstance(other, State) else NotImplemented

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


def blank_state(config: TableConfig, stacks: list[int], button: int) -> State:
    """A state that is ready for `open_hand`."""
    hands = np.zeros(1, HAND)
    hand = hands[0]
    hand["num_seats"], hand["button"] = len(stacks), button
    hand["small_blind"], hand["big_blind"] = config.small_blind, config.big_blind
    hand["stack"][: len(stacks)] = stacks
    hand["hole"] = NO_CARD
    return State(hands, config, None, [])


def state_of(hand: Hand, config: TableConfig, earlier: list[int]) -> State:
    """A copy of a table's hand, without the leftovers of earlier hands that a table does not clear."""
    hands = np.array([hand], HAND)
    hand = hands[0]
    seats = 1 << np.arange(MAX_SEATS)
    hand["hole"][seats & hand["seated"] == 0] = NO_CARD
    hand["strength"][(seats & hand["live"] == 0) | (hand["outcome"] != Outcome.SHOWDOWN)] = 0
    hand["history"][hand["num_actions"] :] = 0
    blinds = int(hand["small_blind"]), int(hand["big_blind"])
    if blinds != (config.small_blind, config.big_blind):
        config = risen_blinds(config, *blinds)
    return State(hands, config, None, earlier[: hand["num_actions"]])
