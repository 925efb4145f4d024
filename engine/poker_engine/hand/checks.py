"""The invariants of every state, and checked mode, which holds each transition to them."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from poker_engine.compiled.jit import kernel
from poker_engine.hand.recording import events, replay
from poker_engine.hand.state import State
from poker_engine.rules.invariants import (
    CHIP_CONSERVATION,
    NO_NEGATIVE_STACKS,
    POT_CORRECTNESS,
    REPLAY,
    broken,
)
from poker_engine.rules.records import Array, Hand, Records
from poker_engine.terms import Action
from poker_engine.validation import instance

_INVARIANTS = (
    ("no_negative_stacks", "a stack, a bet or a commitment is negative"),
    ("chip_conservation", "stacks plus commitments differ from the chips that the hand began with"),
    ("pot_correctness", "the pots or the payouts do not sum to the chips committed"),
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
def _find_broken(hands: Records[Hand], out: Array) -> None:
    for row in range(len(hands)):
        out[row] = broken(hands[row])


def broken_invariants(hands: Array) -> Array:
    """For each HAND record, a bit for each invariant that it breaks."""
    faults = np.empty(len(hands), np.int64)
    _find_broken(np.ascontiguousarray(hands), faults)
    return faults


def _replays(state: State) -> bool:
    try:
        return replay(events(state)) == state
    except (IndexError, ValueError):
        return False


def _check(state: State, which: int) -> None:
    instance("state", state, State)
    if bits := int(broken_invariants(state._hands)[0]) & which:
        raise violation(bits)


def check_no_negative_stacks(state: State) -> None:
    """No stack, street commitment or hand commitment is negative."""
    _check(state, 1 << NO_NEGATIVE_STACKS)


def check_chip_conservation(state: State) -> None:
    """Stacks plus commitments equal the chips that the hand began with."""
    _check(state, 1 << CHIP_CONSERVATION)


def check_pot_correctness(state: State) -> None:
    """The pot is everything committed; in a finished hand, so are the side pots and the payouts."""
    _check(state, 1 << POT_CORRECTNESS)


def check_all_invariants(state: State) -> None:
    """All six invariants of docs/rules.md, the replay of the hand's events included."""
    _check(state, -1)
    if not _replays(state):
        raise violation(1 << REPLAY)


def checked_change(
    records: Array,
    good: Array,
    rows: Array,
    change: Callable[[], object],
    replays: Callable[[], bool] = lambda: True,
) -> None:
    """Checked mode, for HAND or TABLE records. `good` has them as the last verified change left them.

    On any fault, all of `rows` are put back as they are in `good`, and the error is logged and raised.
    """
    at_tables = "hand" in (records.dtype.names or ())
    hands = records["hand"] if at_tables else records
    # A corrupt record must not reach the rules, so it is verified on the way in as well.
    faults = broken_invariants(hands[rows])
    records, good = (
        array.view((np.void, array.itemsize)) for array in (records, good)
    )  # far faster as bytes
    faults[(faults == 0) & (records[rows] != good[rows])] = 1 << REPLAY
    if not faults.any():
        change()
        faults = broken_invariants(hands[rows])
        if not (faults.any() or replays()):
            faults[:] = 1 << REPLAY
    if not faults.any():
        good[rows] = records[rows]
        return
    records[rows] = good[rows]
    first = int(np.argmax(faults != 0))
    error = violation(int(faults[first]), f"table {rows[first]}: " if at_tables else "")
    logging.getLogger("poker_engine").error("%s; rejected, and rebuilt from the last good event", error)
    raise error


@dataclass(slots=True, eq=False, repr=False)
class CheckedState(State):
    """A state in checked mode."""

    _good: Array

    @staticmethod
    def of(state: State) -> "CheckedState":
        return CheckedState(
            state._record, state._config, state._posts, state._saved_history, state._hands.copy()
        )

    def copy(self) -> "CheckedState":
        return CheckedState(
            self._record.copy(), self._config, self._posts, self._saved_history, self._good.copy()
        )

    def child(self, action: Action) -> State:
        child = self.copy()
        child._play(action)
        return child

    def _play(self, action: Action) -> None:
        earlier, row = self._saved_history, np.zeros(1, np.int64)
        try:
            checked_change(
                self._hands, self._good, row, lambda: State._play(self, action), lambda: _replays(self)
            )
        except InvariantError:
            self._saved_history = earlier
            raise

    def _cards_changed(self) -> None:
        for field in ("hole", "board"):
            self._good[field] = self._hands[field]
