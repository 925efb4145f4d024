"""The invariants of every state, and checked mode, which holds each transition to them."""

import logging
from dataclasses import dataclass

import numpy as np

from poker_engine.compiled.bits import first, has
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import kernel, rule
from poker_engine.hand.recording import events, replay
from poker_engine.hand.state import State
from poker_engine.rules.pots import MAIN_POT, after_rake, next_pot
from poker_engine.rules.records import CONTINUES, Array, Hand, hand_in, seat_of
from poker_engine.terms import Action
from poker_engine.validation import instance

NO_NEGATIVE_STACKS, CHIP_CONSERVATION, POT_CORRECTNESS, NO_NEGATIVE_BETS, ALL_IN_STATUS, REPLAY = range(6)


@rule
def _chips_in_pots(hand: Hand) -> int:
    floor, total = MAIN_POT, 0
    while True:
        floor, chips, contenders = next_pot(hand, floor)
        if not contenders:
            return total
        total += chips


@rule
def broken(hand: Hand) -> int:
    stacks = committed = paid = 0
    negative = wrongly_active = False
    for seat in each(first(hand.num_seats)):
        mine = seat_of(hand, seat)
        stacks += mine.stack
        committed += mine.committed
        paid += mine.payout
        negative |= min(mine.stack, mine.bet, mine.committed) < 0
        wrongly_active |= has(hand.active, seat) != has(hand.live, seat) & (mine.stack != 0)
    wrong_pot = hand.pot != committed
    if hand.outcome != CONTINUES:
        wrong_pot |= paid != after_rake(hand, 0, committed) or _chips_in_pots(hand) != committed
    return int(
        negative << NO_NEGATIVE_STACKS
        | (stacks + committed != hand.total_chips) << CHIP_CONSERVATION
        | wrong_pot << POT_CORRECTNESS
        | (hand.current_bet < 0 or hand.min_raise < 0) << NO_NEGATIVE_BETS
        | wrongly_active << ALL_IN_STATUS
    )


_INVARIANTS = (
    ("no_negative_stacks", "a stack, a bet or a commitment is negative"),
    ("chip_conservation", "stacks plus commitments differ from the chips that the hand began with"),
    ("pot_correctness", "the pots, or the payouts and the rake, do not sum to the chips committed"),
    ("no_negative_bets", "the current bet or the increment is negative"),
    ("all_in_status", "a player in the hand is all-in with chips, or active without any"),
    ("replay", "replaying the hand's events gives a different state"),
)


class InvariantError(RuntimeError):
    """A state breaks an invariant. `invariants` has the name of each that it breaks."""

    def __init__(self, message: str, invariants: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.invariants = invariants


def violation(bits: int, where: str = "") -> InvariantError:
    found = [invariant for bit, invariant in enumerate(_INVARIANTS) if bits >> bit & 1]
    message = "; ".join(f"invariant {name} is broken: {meaning}" for name, meaning in found)
    return InvariantError(where + message, tuple(name for name, _ in found))


@kernel
def _find_broken(records: Array, hand_at: int, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        out[i] = broken(hand_in(records[rows[i], hand_at:]))


def broken_invariants(records: Array, hand_at: int, rows: Array) -> Array:
    """For each of these rows of bytes, a bit for each invariant that the hand at that offset breaks."""
    faults = np.empty(len(rows), np.int64)
    _find_broken(records, hand_at, rows, faults)
    return faults


def _broken_in(state: State) -> int:
    return int(broken_invariants(np.frombuffer(state._record, np.uint8)[None], 0, np.zeros(1, np.int64))[0])


def _replays(state: State) -> bool:
    try:
        return replay(events(state)) == state
    except (IndexError, ValueError):
        return False


def _check(state: State, which: int) -> None:
    instance("state", state, State)
    if bits := _broken_in(state) & which:
        raise violation(bits)


def check_no_negative_stacks(state: State) -> None:
    """No stack, street commitment or hand commitment is negative."""
    _check(state, 1 << NO_NEGATIVE_STACKS)


def check_chip_conservation(state: State) -> None:
    """Stacks plus commitments equal the chips that the hand began with."""
    _check(state, 1 << CHIP_CONSERVATION)


def check_pot_correctness(state: State) -> None:
    """The pot is everything committed. At the end, so are the side pots, and the payouts with the rake."""
    _check(state, 1 << POT_CORRECTNESS)


def check_all_invariants(state: State) -> None:
    """All six invariants of docs/rules.md, the replay of the hand's events included."""
    _check(state, -1)
    if not _replays(state):
        raise violation(1 << REPLAY)


def rejection(bits: int, where: str = "") -> InvariantError:
    """The error of a transition that checked mode has undone, which is logged too."""
    error = violation(bits, where)
    logging.getLogger("poker_engine").error("%s; rejected, and rebuilt from the last good event", error)
    return error


@dataclass(slots=True, eq=False, repr=False)
class CheckedState(State):
    """A state in checked mode."""

    _good: bytes  # the record, as the last verified change left it

    @staticmethod
    def of(state: State) -> "CheckedState":
        return CheckedState(state._record, state._config, state._posts, state.to_bytes())

    def copy(self) -> "CheckedState":
        return CheckedState(self._record.copy(), self._config, self._posts, self._good)

    def child(self, action: Action) -> State:
        child = self.copy()
        child._play(action)
        return child

    def _play(self, action: Action) -> None:
        # A corrupt record must not reach the rules, so it is verified on the way in as well.
        faults = _broken_in(self) or (self._record != self._good) << REPLAY
        if not faults:
            State._play(self, action)
            faults = _broken_in(self) or (not _replays(self)) << REPLAY
        if faults:
            self._record = bytearray(self._good)
            raise rejection(faults)
        self._good = self.to_bytes()

    def _cards_changed(self) -> None:
        good = State(bytearray(self._good), self._config, self._posts)
        good._seats["hole"], good._header["board"] = self._seats["hole"], self._header["board"]
        self._good = good.to_bytes()
