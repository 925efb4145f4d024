"""What only the critic sees: how the seat to act stands against the cards that the others really hold.

A baseline may know anything that does not depend on the action. This one takes most of the luck
of the deal out of the advantages. The policy never sees it.
"""

import numpy as np

from poker_agents.reading import chen_score
from poker_engine.compiled.bits import i64, u32, u64
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import kernel
from poker_engine.rules.pots import board_cards, hole_cards
from poker_engine.rules.records import Array, board_size
from poker_engine.rules.sampling import cards_in_sight, draw_cards
from poker_engine.rules.strength import strength

NUM_SECRETS = 8
_RUNOUTS = 40


@kernel
def _write_secrets(tables: Array, out: Array) -> None:
    for row in range(len(tables)):
        hand, state = tables[row].hand, u64(tables[row].luck)
        shown, hole = board_size(hand.street), hole_cards(hand, hand.to_act)
        board, used = board_cards(hand, shown), cards_in_sight(hand, hand.seated, shown)
        others = hand.live & ~(1 << hand.to_act)
        runouts, equity = _RUNOUTS if shown < 5 else 1, 0.0
        for _ in range(runouts):
            state, runout = draw_cards(state, used, 5 - shown)
            mine, best = strength(hole | board | runout), u32(0)
            for seat in each(others):
                best = max(best, strength(hole_cards(hand, seat) | board | runout))
            equity += (i64(mine > best) + i64(mine >= best)) / (2 * runouts)
        best, best_start = u32(0), 0.0
        for seat in each(others):
            best = max(best, strength(hole_cards(hand, seat) | board))
            one, other = i64(hand.hole[seat, 0]), i64(hand.hole[seat, 1])
            score = chen_score(max(one, other) >> 2, min(one, other) >> 2, one & 3 == other & 3)
            best_start = max(best_start, score)
        shared = strength(board)
        improves = i64(best >> 20) - i64(shared >> 20)
        out[row, 0], out[row, 1], out[row, 2] = 4 * equity - 2, strength(hole | board) > best, best_start / 10
        out[row, 3], out[row, 4], out[row, 5] = (best >> 20) / 3, improves > 0, improves > 1
        out[row, 6] = (best >> 16 & 15) / 12
        out[row, 7] = improves > 0 and best >> 16 & 15 >= shared >> 16 & 15


def secrets(tables: Array) -> Array:
    out = np.empty((len(tables), NUM_SECRETS), np.float32)
    _write_secrets(tables, out)
    return out
