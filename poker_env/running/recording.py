"""Writing the hands that tables finish to a history."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.validation import PathLike

if TYPE_CHECKING:
    from poker_env.histories.writer import HistoryWriter


def open_history(path: PathLike | None, options: TableOptions) -> "HistoryWriter | None":
    if path is None:
        return None
    from poker_env.histories.writer import HistoryWriter

    HistoryWriter.check_table(options)
    return HistoryWriter(path)


def record_hands(
    tables: Tables, writer: "HistoryWriter | None", names: Callable[[int], Sequence[str]] | None = None
) -> None:
    """Append each hand as it is settled.

    `names(row)` lists the players. A copy of the tables writes nothing.
    """

    def write(rows: Array) -> None:
        assert writer is not None
        for row in rows.tolist():
            players = tables.players[row].tolist()
            labels = [f"player_{player}" for player in range(len(players))] if names is None else names(row)
            writer.write(tables.state(row), [labels[player] for player in players])

    if writer is not None:
        tables.listeners.append(write)
