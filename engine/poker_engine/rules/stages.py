"""An action at each of a group of tables, played stage by stage. A set of tables is the bits of one word."""

from poker_engine.compiled.bits import has
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.betting import act, close_betting
from poker_engine.rules.menu import open_menu
from poker_engine.rules.records import CONTINUES, PLAYING, Array, Settings, table_at
from poker_engine.rules.table import action_at, close_hand

#: The most tables in a group. Their rows fit the first-level cache.
GROUP = 48


@routine
def _act_at(tables: Array, settings: Settings, indices: Array) -> tuple[int, int, int]:
    """Returns the tables whose betting goes on, those where it must close, and those that were masked."""
    going_on = closing = masked = 0
    for row in range(len(tables)):
        table = table_at(tables, row)
        if table.status == PLAYING:  # a step that was interrupted can have left a finished hand
            masked |= (1 - has(table.menu, indices[row])) << row
            kind, raise_to = action_at(table, settings, indices[row])
            closing |= 1 << row
            going_on |= act(table.hand, kind, raise_to) << row
    return going_on, closing ^ going_on, masked


@routine
def _close_at(tables: Array, settings: Settings, closing: int) -> int:
    """Returns the tables whose hands are over."""
    over = 0
    for row in each(closing):
        hand = table_at(tables, row).hand
        close_betting(hand)
        over |= (hand.outcome != CONTINUES) << row
    for row in each(over):
        close_hand(table_at(tables, row), settings)
    return over


@routine
def _open_menus(tables: Array, settings: Settings, rows: int) -> None:
    for row in each(rows):
        table = table_at(tables, row)
        table.menu = open_menu(table.hand, settings)


@rule
def play_together(tables: Array, settings: Settings, indices: Array) -> tuple[int, int]:
    """`play_index` at up to GROUP tables. Returns those that have a turn, and those that were masked.

    Whether a street or a hand ends is a coin flip, and a CPU that guesses wrong throws its work away. So the
    tables take each stage together, and are sorted into sets between the stages.
    """
    going_on, closing, masked = _act_at(tables, settings, indices)
    going_on |= closing ^ _close_at(tables, settings, closing)
    _open_menus(tables, settings, going_on)
    return going_on, masked
