"""Loops over chosen rows of an array of tables. The rules themselves are all in the engine."""

from typing import Any

from poker_engine.compiled.bits import u64
from poker_engine.compiled.generator import draw_fraction, shuffle_deck
from poker_engine.compiled.jit import kernel
from poker_engine.observations.flat import observe, write_mask
from poker_engine.rules.dealing import cards_needed, open_hand
from poker_engine.rules.invariants import broken
from poker_engine.rules.menu import nearest_index, offered_actions, open_menu
from poker_engine.rules.records import PLAYING, Array
from poker_engine.rules.sampling import expected_net_chips
from poker_engine.rules.table import (
    action_at,
    deal_from,
    next_hand,
    play,
    play_index,
    seat_players,
    set_table,
)


@kernel
def set_tables(tables: Array, settings: Array, seed: Any, numbers: Array, first_hands: Array) -> None:
    for row in range(len(tables)):
        set_table(tables[row], settings[0], seed, numbers[row], first_hands[row])


@kernel
def deal(tables: Array, settings: Array, rows: Array) -> None:
    for row in rows:
        next_hand(tables[row], settings[0])


@kernel
def seat_first(tables: Array, settings: Array) -> Any:
    return seat_players(tables[0], settings[0])


@kernel
def deal_first(tables: Array, settings: Array, seed: Any, deck: Array, shuffle: bool) -> None:
    open_hand(tables[0].hand)
    if shuffle:
        shuffle_deck(deck, seed, cards_needed(tables[0].hand))
    deal_from(tables[0], settings[0], deck)


@kernel
def play_indices(tables: Array, settings: Array, rows: Array, indices: Array, masked: Array) -> None:
    for i in range(len(rows)):
        # A step that was interrupted can have left a finished hand, which must not reach the rules.
        table = tables[rows[i]]
        masked[i] = table.status == PLAYING and play_index(table, settings[0], indices[i])


@kernel
def play_actions(tables: Array, settings: Array, rows: Array, actions: Array) -> None:
    for i in range(len(rows)):
        play(tables[rows[i]], settings[0], actions[i, 0], actions[i, 1])


@kernel
def offered(tables: Array, settings: Array, row: int) -> tuple[bool, int, int, int]:
    return offered_actions(tables[row].hand, settings[0], tables[row].menu)


@kernel
def set_menus(tables: Array, settings: Array) -> None:
    for row in range(len(tables)):
        tables[row].menu = open_menu(tables[row].hand, settings[0])


@kernel
def actions_of(tables: Array, settings: Array, rows: Array, indices: Array, actions: Array) -> None:
    for i in range(len(rows)):
        actions[i, 0], actions[i, 1] = action_at(tables[rows[i]], settings[0], indices[i])


@kernel
def nearest_indices(tables: Array, settings: Array, rows: Array, actions: Array, indices: Array) -> None:
    for i in range(len(rows)):
        table = tables[rows[i]]
        indices[i] = nearest_index(table.hand, settings[0], table.menu, actions[i, 0], actions[i, 1])


@kernel
def observe_rows(tables: Array, settings: Array, rows: Array, seats: Array, out: Array, masks: Array) -> None:
    for i in range(len(rows)):
        observe(tables[rows[i]], settings[0], seats[i], out[i])
        write_mask(tables[rows[i]], seats[i], masks[i])


@kernel
def draw_uniforms(tables: Array, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        tables[rows[i]].luck, out[i] = draw_fraction(tables[rows[i]].luck)


@kernel
def expected_results(tables: Array, copies: Array, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        table = tables[rows[i]]
        expected_net_chips(table.hand, copies[i].hand, u64(table.luck), out[i])


@kernel
def find_broken(tables: Array, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        out[i] = broken(tables[rows[i]].hand)


@kernel
def first_outside(indices: Array, limit: int) -> int:
    """Where the first index outside `range(limit)` is, or -1."""
    highest = u64(0)
    for i in range(len(indices)):
        highest = max(highest, u64(indices[i]))  # as unsigned, a negative index is huge
    if highest >= u64(limit):
        for i in range(len(indices)):
            if u64(indices[i]) >= u64(limit):
                return i
    return -1
