"""A player's style: how often it enters a pot, raises before the flop, and bets after it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from poker_engine.compiled.jit import kernel, rule
from poker_engine.hand.state import State
from poker_engine.rules.records import CALL, CHECK, PREFLOP, RAISE, Array, Table, latest_action, table_at

PLAYED, RAISED_PREFLOP, POSTFLOP_RAISES, POSTFLOP_CHOICES, NUM_COUNTS = range(5)
# The first two count hands, so each has a column after the counts for the last hand that it counted.
_COLUMNS = NUM_COUNTS + 2


def blank_styles(tables: int, players: int) -> Array:
    return np.zeros((tables, players, _COLUMNS), np.int64)


def add_action(counts: Any, hand_number: int, street: int, kind: int) -> None:
    """Add one action to a player's counts. Hands are numbered from 1."""
    if street != PREFLOP:
        counts[POSTFLOP_RAISES] += kind == RAISE
        counts[POSTFLOP_CHOICES] += kind != CHECK
    elif kind >= CALL:
        for column in range(PLAYED, RAISED_PREFLOP + (kind == RAISE)):
            counts[column] += counts[NUM_COUNTS + column] != hand_number
            counts[NUM_COUNTS + column] = hand_number


_add_action = rule(add_action)


@rule
def count_action(table: Table, styles: Any) -> None:
    """Add a table's latest action to `styles`, which has a row for each player."""
    seat, kind, street, _ = latest_action(table.hand)
    _add_action(styles[table.player[seat]], table.hand_number, street, kind)


@kernel
def count_actions(tables: Array, settings: Array, rows: Array, styles: Array) -> None:
    for row in rows:
        count_action(table_at(tables, row), styles[row])


@dataclass
class Style:
    """One player's style over finished hands. The three shares are as in `MatchResult`."""

    hands: int = 0
    preflop_turns: int = 0

    def __post_init__(self) -> None:
        self.counts = [0] * _COLUMNS

    def add(self, finished: State, seat: int) -> None:
        self.hands += 1
        for acted in finished.history:
            if acted.seat == seat:
                self.preflop_turns += acted.street == PREFLOP
                add_action(self.counts, self.hands, acted.street, acted.kind)

    @property
    def later_choices(self) -> int:
        """All its actions after the flop but checks."""
        return self.counts[POSTFLOP_CHOICES]

    @property
    def vpip(self) -> float:
        return self.counts[PLAYED] / max(self.hands, 1)

    @property
    def pfr(self) -> float:
        return self.counts[RAISED_PREFLOP] / max(self.hands, 1)

    @property
    def aggression(self) -> float:
        return self.counts[POSTFLOP_RAISES] / max(self.later_choices, 1)
