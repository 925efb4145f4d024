"""What only a critic may see: how the seat to act stands against the cards that the others really hold.

A baseline may know anything that does not depend on the action. This one takes most of the luck
of the deal out of the advantages. A policy never sees it.
"""

import functools
from typing import Any

import numpy as np

from poker_agents.reading import chen_score
from poker_engine.compiled.bits import i64, u32, u64
from poker_engine.compiled.intrinsics import each, pick
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.records import Array
from poker_engine.rules.strength import card_bit, strength, strengths
from poker_engine.solver.boards import card_sets
from poker_engine.tables.hands import Hands
from poker_engine.validation import instance

_POOL, _RUNOUTS = 1021, 64  # each hand tries a stretch of the pool, less those that use a card in play


@functools.cache
def _runouts() -> Array:
    """Random card sets, as `[number of cards, set]`."""
    decks = np.random.default_rng(0).random((_POOL + _RUNOUTS, 52)).argsort(axis=1)[:, :5]
    return np.array([card_sets(decks[:, :count]) for count in range(6)])


@rule
def _card_set(cards: Array) -> tuple[Any, int]:
    found, count = u64(0), 0
    for card in cards:
        found |= pick(card < 52, card_bit(card), u64(0))
        count += card < 52
    return found, count


@rule
def _equity(holes: Array, seat: int, others: int, board: Any, runouts: Array, room: Array) -> float:
    mine, theirs, best = room[0], room[1], room[2]
    best[:] = 0
    for player in each(others | 1 << seat):
        strengths(runouts, _card_set(holes[player])[0] | board, theirs)
        if player == seat:
            for i in range(len(runouts)):
                mine[i] = theirs[i]
        else:
            for i in range(len(runouts)):
                best[i] = max(best[i], u32(theirs[i] - 1))  # a clash, 0, becomes the largest value
    halves = possible = u32(0)
    for i in range(len(runouts)):
        free, rival = (mine[i] != 0) & (best[i] != u32(0xFFFF_FFFF)), u32(best[i] + 1)
        halves = u32(halves + (free & (mine[i] > rival)) + (free & (mine[i] >= rival)))
        possible = u32(possible + free)
    return float(halves / (2 * possible)) if possible else 0.5


@kernel
def _write(
    holes: Array, boards: Array, live: Array, seats: Array, full: int, pool: Array, room: Array, out: Array
) -> None:
    for row in range(len(seats)):
        seat = seats[row]
        if seat < 0:
            continue
        hole, (board, shown) = _card_set(holes[row, seat])[0], _card_set(boards[row])
        others, best, best_start = 0, u32(0), 0.0
        for player in range(live.shape[1]):
            others |= i64(live[row, player] and player != seat) << player
        for player in each(others):
            best = max(best, strength(_card_set(holes[row, player])[0] | board))
            one, other = i64(holes[row, player, 0]), i64(holes[row, player, 1])
            score = chen_score(max(one, other) >> 2, min(one, other) >> 2, one & 3 == other & 3)
            best_start = max(best_start, score)
        mine, shared = strength(hole | board), strength(board)
        equity = (i64(mine > best) + i64(mine >= best)) / 2
        if shown < full:
            start = i64((hole | board) % u64(_POOL))
            runouts = pool[full - shown][start : start + _RUNOUTS]
            equity = _equity(holes[row], seat, others, board, runouts, room)
        improves = i64(best >> 20) - i64(shared >> 20)
        out[row, 0], out[row, 1], out[row, 2] = 4 * equity - 2, mine > best, best_start / 10
        out[row, 3], out[row, 4], out[row, 5] = (best >> 20) / 3, improves > 0, improves > 1
        out[row, 6] = (best >> 16 & 15) / 12
        out[row, 7] = improves > 0 and best >> 16 & 15 >= shared >> 16 & 15


def _one_card_features(hands: Hands) -> Array:
    """Kuhn and Leduc: the other card's rank, whether it pairs the board, and how the two ranks compare."""
    rules, rows, seats = hands.options.config.rules, np.arange(len(hands)), hands.seat
    ranks, shared = hands.hole_cards[:, :, 0] >> 2, hands.board[:, 0] >> 2
    mine, theirs = ranks[rows, seats], ranks[rows, ~seats & 1]
    columns = [*(theirs == rank for rank in rules.ranks), theirs == shared, mine > theirs, mine == theirs]
    flags: Array = np.stack(columns, axis=1) & (seats >= 0)[:, None]
    return flags.astype(np.float32)


def critic_features(hands: Hands) -> Array:
    """float32 `[n, f]`: the equity of the seat to act, and what the best of the other hands is.

    A finished row is all zeros.
    """
    instance("hands", hands, Hands)
    rules = hands.options.config.rules
    if rules.hole_cards == 1:
        return _one_card_features(hands)
    out, room = np.zeros((len(hands), 8), np.float32), np.empty((3, _RUNOUTS), np.uint32)
    full = rules.board_sizes[-1]
    _write(hands.hole_cards, hands.board, hands.in_hand, hands.seat, full, _runouts(), room, out)
    return out
