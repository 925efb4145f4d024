"""What must hold of every state. Each check raises `InvariantError`, or returns nothing."""

import logging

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
from poker_engine.rules.records import Array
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


def rejection(bits: int, where: str = "") -> InvariantError:
    """The logged error of checked mode."""
    error = violation(bits, where)
    logging.getLogger("poker_engine").error("%s; rejected, and rebuilt from the last good event", error)
    return error


@kernel
def broken_invariants(hands: Array) -> int:
    return broken(hands[0])


def _check(state: State, which: int) -> None:
    instance("state", state, State)
    if bits := broken_invariants(state._hands) & which:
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
    try:
        same = replay(events(state)) == state
    except (IndexError, ValueError):
        same = False
    if not same:
        raise violation(1 << REPLAY)
