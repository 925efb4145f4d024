"""Writing the hands that tables finish to a history."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from poker_engine.rules.records import HAND_AT, Array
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


def hand_texts(
    tables: Tables, rows: Array, names: Sequence[str], seating: Array | None = None
) -> list[bytes]:
    """The hands at these tables, for `HistoryWriter.append`.

    A player's name is `names[seating[row, player]]`, or else `names[player]`.
    """
    from poker_env.histories.formatting import records_text
    from poker_env.histories.writer import hand_text

    with tables.lock:
        named = tables.players[rows].astype(np.int64)
        named = named if seating is None else np.take_along_axis(seating[rows], named, 1)
        texts = records_text(tables.data[rows], HAND_AT, lambda i: tables.state(rows[i]), names, named)
        if tables._posts:  # a hand that was put there may have forced bets of its own
            for i, row in enumerate(rows.tolist()):
                texts[i] = hand_text(tables.state(row), [names[player] for player in named[i]])
    return texts


def record_hands(tables: Tables, writer: "HistoryWriter | None", names: Sequence[str] = ()) -> None:
    """Append each hand as it is settled. A copy of the tables writes nothing."""
    names = names or [f"player_{player}" for player in range(tables.options.num_players)]
    if writer is not None:
        tables.listeners.append(lambda rows: writer.append(hand_texts(tables, rows, names)))
