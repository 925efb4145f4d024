"""How an agent plays, counted from the histories of finished hands."""

import numpy as np

from poker_engine.hand.events import packed_history
from poker_engine.rules.records import CALL, CHECK, PREFLOP, RAISE, RECENT_ACTIONS, Array, split_action
from poker_env.running.tables import Tables

DEALT_IN, PLAYED, RAISED_PREFLOP, POSTFLOP_RAISES, POSTFLOP_CHOICES, NUM_COUNTS = range(6)


def count_style(tables: Tables, rows: Array) -> Array:
    """The counts of each seat in each of these hands, as `[rows, seats, NUM_COUNTS]`."""
    lengths = tables.num_actions[rows]
    entries = np.zeros((len(rows), max(lengths.max(), RECENT_ACTIONS)), np.int64)
    entries[:, :RECENT_ACTIONS] = tables.hands["history"][rows]
    for i in np.flatnonzero(lengths > RECENT_ACTIONS):
        entries[i, : lengths[i]] = packed_history(tables.hands[rows[i]], tables.earlier[rows[i]])
    hand, place = np.nonzero(np.arange(entries.shape[1]) < lengths[:, None])
    seat, kind, street, _ = split_action(entries[hand, place])

    players = tables.options.num_players
    counts = np.zeros((len(rows), players, NUM_COUNTS), np.int64)

    def tally(which: Array) -> Array:
        return np.bincount((hand * players + seat)[which], minlength=len(rows) * players).reshape(-1, players)

    preflop, raised = street == PREFLOP, kind == RAISE
    counts[..., DEALT_IN] = tables.hands["seated"][rows, None] >> np.arange(players) & 1
    counts[..., PLAYED] = tally(preflop & (raised | (kind == CALL))) > 0
    counts[..., RAISED_PREFLOP] = tally(preflop & raised) > 0
    counts[..., POSTFLOP_RAISES] = tally(~preflop & raised)
    counts[..., POSTFLOP_CHOICES] = tally(~preflop & (kind != CHECK))
    return counts
