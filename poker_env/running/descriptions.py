"""The text observations of many tables."""

from typing import Any

from poker_engine.hand.state import State
from poker_engine.observations.text import MAX_TEXT_LENGTH, describe
from poker_engine.observations.views import player_data, simulation_data
from poker_engine.rules.records import HAND_OVER, Array
from poker_engine.tables.tables import Tables
from poker_engine.terms import NO_ACTIONS

_LAST_HAND, _THIS_HAND = "The last hand:\n", "\n\nThis hand:\n"
LONGEST_DESCRIPTION = 2 * MAX_TEXT_LENGTH + len(_LAST_HAND + _THIS_HAND)


def is_text(observation: object) -> bool:
    return isinstance(observation, str) and observation == "text"


def describe_seat(tables: Tables, row: int, seat: int, last_hand: State | None) -> str:
    """What a seat sees at a table. While a hand is in play, `last_hand` is described before it."""
    legal = tables.legal_actions(row) if seat == tables.to_act[row] else NO_ACTIONS
    text = describe(tables.player_data(row, seat), tables.simulation_data(row), legal)
    if last_hand is None or tables.to_act[row] < 0:
        return text
    last = describe(player_data(last_hand, seat), simulation_data(last_hand), NO_ACTIONS)
    return _LAST_HAND + last + _THIS_HAND + text


class Descriptions:
    """The text observations of many tables. In a session, it keeps each table's last hand for them."""

    def __init__(self, tables: Tables) -> None:
        self.__setstate__({"_tables": tables, "_last_hands": [None] * len(tables)})

    def __setstate__(self, state: dict[str, Any]) -> None:  # a copy of the tables has no listeners
        self._tables: Tables = state["_tables"]
        self._last_hands: list[State | None] = state["_last_hands"]
        if self._tables.options.episode == "session":
            self._tables.listeners.append(self._keep_hands)

    def _keep_hands(self, rows: Array) -> None:
        for row in rows.tolist():
            self._last_hands[row] = self._tables.state(row) if self._tables.status[row] == HAND_OVER else None

    def forget(self, rows: Array) -> None:
        """These tables have begun a new episode."""
        for row in rows.tolist():
            self._last_hands[row] = None

    def of(self, rows: Array, seats: Array) -> list[str]:
        looking = zip(rows.tolist(), seats.tolist(), strict=True)
        return [describe_seat(self._tables, row, seat, self._last_hands[row]) for row, seat in looking]
