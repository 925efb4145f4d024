"""How each player plays, counted action by action."""

from typing import Any

import numpy as np

from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.records import CALL, CHECK, PREFLOP, RAISE, Array, Table, latest_action, table_at

PLAYED, RAISED_PREFLOP, POSTFLOP_RAISES, POSTFLOP_CHOICES, NUM_COUNTS = range(5)
# The first two count hands, so each has a column after the counts for the last hand that it counted.
_COLUMNS = NUM_COUNTS + 2


def blank_styles(tables: int, players: int) -> Array:
    return np.zeros((tables, players, _COLUMNS), np.int64)


@rule
def _count_hand(styles: Any, player: int, column: int, hand_number: int) -> None:
    styles[player, column] += styles[player, NUM_COUNTS + column] != hand_number
    styles[player, NUM_COUNTS + column] = hand_number


@rule
def count_action(table: Table, styles: Any) -> None:
    """Add a table's latest action to `styles`, which has a row for each player."""
    seat, kind, street, _ = latest_action(table.hand)
    player = table.player[seat]
    if street != PREFLOP:
        styles[player, POSTFLOP_RAISES] += kind == RAISE
        styles[player, POSTFLOP_CHOICES] += kind != CHECK
    elif kind >= CALL:
        _count_hand(styles, player, PLAYED, table.hand_number)
        if kind == RAISE:
            _count_hand(styles, player, RAISED_PREFLOP, table.hand_number)


@kernel
def count_actions(tables: Array, settings: Array, rows: Array, styles: Array) -> None:
    for row in rows:
        count_action(table_at(tables, row), styles[row])
