"""What an algorithm needs at each node of a tree of states: the menu, a key and an observation.

They are called millions of times, so each is one short kernel and little else.
"""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import DirectKernel, quick_kernel
from poker_engine.hand.state import State
from poker_engine.observations.flat import write_flat
from poker_engine.observations.keys import information_key
from poker_engine.observations.observers import FLAT, Observation, ObserverSpec, map_arrays, observer_of
from poker_engine.rules.betting import legal_actions
from poker_engine.rules.menu import menu_action, open_menu
from poker_engine.rules.records import HAND_AT, SLOT_BYTES, Array, hand_in, settings_in, table_in
from poker_engine.tables.options import TableOptions
from poker_engine.tables.settings import settings_of
from poker_engine.tables.tables import FIRST_ROW
from poker_engine.terms import DEFAULT_BET_SIZES, KINDS, Action
from poker_engine.validation import instance, ordered, whole

_TO_ACT = -1
_NO_PAST = bytearray(HAND_AT)  # the front of a table's row
_SPARE_SLOTS = bytes(8 * SLOT_BYTES)  # a writer may read a history eight actions at a time


@functools.lru_cache(maxsize=32)
def _table(
    variant: str, players: int, bet_sizes: tuple[float, ...] | None = None, push_fold: bool = False
) -> tuple[TableOptions, bytearray]:
    """A table's options, and its settings in the form that is quickest to hand to a kernel."""
    sizes = DEFAULT_BET_SIZES if bet_sizes is None else bet_sizes
    options = TableOptions(players, bet_sizes=sizes, push_fold=push_fold, variant=variant)
    return options, bytearray(settings_of(options).tobytes())


@quick_kernel
def _write_menu(record: bytearray, settings: bytearray, rows: Array) -> int:
    hand, count = hand_in(record), 0
    for index in each(open_menu(hand, settings_in(settings)) if hand.to_act >= 0 else 0):
        rows[count, 0] = index
        rows[count, 1], rows[count, 2] = menu_action(hand, settings_in(settings), index)
        count += 1
    return count


@DirectKernel
def _menu_inputs(record: bytearray) -> tuple[int, int, int, int, int]:
    """All that the menu of a hand depends on."""
    hand = hand_in(record)
    cost, low, high = legal_actions(hand) if hand.to_act >= 0 else (-1, 0, 0)
    return cost, low, high, hand.pot, hand.current_bet


@functools.lru_cache(maxsize=2**15)
def _kept_menu(*inputs: Hashable) -> list[dict[int, Action]]:
    """A list that holds the menu for these inputs, once a state that has them has come up."""
    return []


def menu(
    state: State, bet_sizes: Sequence[float] | None = None, *, push_fold: bool = False
) -> dict[int, Action]:
    """The unmasked actions of an env with these `bet_sizes` (or the default ones), by menu index.

    >>> [str(action) for action in menu(TableOptions().new_hand(), bet_sizes=[1.0]).values()]
    ['fold', 'call', 'raise to 30', 'raise to 1000']
    """
    if type(state) is not State:
        instance("state", state, State)
    if bet_sizes is not None and type(bet_sizes) is not tuple:
        bet_sizes = tuple(ordered("bet_sizes", bet_sizes))
    variant = state._config.variant
    kept = _kept_menu(variant, bet_sizes, push_fold, _menu_inputs.call(state._record))
    if not kept:
        options, settings = _table(variant, 2, bet_sizes, push_fold)
        rows = np.empty((options.num_actions, 3), np.int64)
        count = _write_menu(state._record, settings, rows)
        kept.append({index: Action(KINDS[kind], amount) for index, kind, amount in rows[:count].tolist()})
    return kept[0].copy()


def _seat(state: State, seat: int | None) -> int:
    instance("state", state, State)
    to_act = state.to_act
    if to_act < 0 and not state.outcome:
        raise ValueError("the cards have not been dealt")
    if seat is not None:
        return whole("seat", seat, 0, state.num_seats - 1)
    if to_act < 0:
        raise ValueError("the hand is over, so no seat is to act: give one with seat=")
    return to_act


@DirectKernel
def _key(record: bytearray, seat: int) -> Any:
    hand = hand_in(record)
    seat = hand.to_act if seat == _TO_ACT else seat
    return information_key(hand, seat) if seat >= 0 else np.uint64(0)


def info_key(state: State, seat: int | None = None) -> int:
    """A number that is the same for two states when the seat cannot tell them apart.

    By default, the seat to act. It is a 64-bit hash, the same in every process. Seats count from the button.
    """
    key: int = _key.call(state._record, _TO_ACT) if seat is None and type(state) is State else 0
    if not key:
        seat = _seat(state, seat)
        key = _key.call(state._record, seat)
    return key


@quick_kernel
def _observe_flat(table: bytearray, settings: bytearray, seat: int, out: Array) -> None:
    write_flat(table_in(table), settings_in(settings), seat, out)


def observe(state: State, seat: int | None = None, observation: ObserverSpec = "flat") -> Observation:
    """What an env of single hands shows a seat; by default, the seat to act.

    That is the flat vector, float32 `[d]`, or for `"tokens"` a dict of arrays.
    """
    seat, observer = _seat(state, seat), observer_of(observation)
    options, settings = _table(state._config.variant, state.num_seats)
    record = _NO_PAST + state._record + _SPARE_SLOTS
    if observer is FLAT:  # the usual choice takes a shorter way
        out = np.empty(options.layout.size, np.float32)
        _observe_flat(record, settings, seat, out)
        return out
    out, data = observer.empty(options.layout, 1), np.frombuffer(record, np.uint8)[None]
    observer.write(data, settings_of(options), options.layout, FIRST_ROW, np.array([seat]), out)
    return map_arrays(lambda rows: rows[0], out)
