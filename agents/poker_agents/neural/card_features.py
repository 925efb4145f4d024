"""The features of the cards: the hole cards, the board, and the hand that they make together."""

from typing import Any

import numpy as np

from poker_agents.reading import chen_score, longest_suit, rank_set, straight_outs
from poker_engine.compiled.bits import i64, u64
from poker_engine.compiled.intrinsics import each, leading_zeros, pick, popcount
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.pots import board_cards, hole_cards
from poker_engine.rules.records import Array, cards_on_board, table_at
from poker_engine.rules.strength import PAIR, strength, strengths, suit_ranks, top_rank

# A hand is ranked against every holding that an opponent could have, by classes. Suits matter only if the
# board has three of one. So the cards fall into kinds: one for each rank, and one for each card of that suit.
# Holdings of the same two kinds are equally strong, which leaves 91 to 276 classes of the 1,326 holdings.
_MOST_KINDS = 26
_MOST_CLASSES = _MOST_KINDS * (_MOST_KINDS + 1) // 2
_DEUCES, _ONE_SUIT = u64(0x0001_0001_0001_0001), u64(0x1FFF)


def room_for_rivals() -> tuple[Array, Array, Array, Array]:
    """Working space: each kind's cards and how many are free, and each class's example and strength."""
    return (
        np.empty(_MOST_KINDS, np.uint64),
        np.empty(_MOST_KINDS, np.int64),
        np.empty(_MOST_CLASSES, np.uint64),
        np.empty(_MOST_CLASSES, np.uint32),
    )


@rule
def rank_rivals(board: Any, room: Any) -> int:
    """Rank one holding of each class on this board. Returns the number of kinds."""
    kinds, _, examples, ranked = room
    flush = u64(0)
    for suit in range(4):
        flush = pick(popcount(suit_ranks(board, suit)) >= 3, _ONE_SUIT << u64(16 * suit), flush)
    num_kinds = 0
    for rank in range(13):
        cards = _DEUCES << u64(rank) & ~board
        for kind in (cards & ~flush, cards & flush):
            kinds[u64(num_kinds)] = kind
            num_kinds += kind != 0
    num_classes = 0
    for one in range(num_kinds):
        highest = u64(1) << (u64(63) - leading_zeros(kinds[u64(one)]))
        for other in range(one + 1):
            kind = kinds[u64(other)]
            examples[u64(num_classes + other)] = highest | kind & ~(kind - u64(1))
        num_classes += one + 1
    strengths(examples[:num_classes], board, ranked)
    return num_kinds


@rule
def count_rivals(hole: Any, mine: Any, num_kinds: int, room: Any) -> tuple[int, int, int]:
    """Of the holdings on the board last ranked: how many are possible, weaker than `mine`, and as strong."""
    kinds, free, _, ranked = room
    cards = beaten = not_above = start = 0
    for one in range(num_kinds):
        count = free[u64(one)] = i64(popcount(kinds[u64(one)] & ~hole))
        below = up_to = 0
        for other in range(one):
            rival = ranked[u64(start + other)]
            below += pick(rival < mine, free[u64(other)], 0)
            up_to += pick(rival <= mine, free[u64(other)], 0)
        pairs, rival = count * (count - 1) >> 1, ranked[u64(start + one)]
        beaten += count * below + pairs * (rival < mine)
        not_above += count * up_to + pairs * (rival <= mine)
        cards += count
        start += one + 1
    return cards * (cards - 1) >> 1, beaten, not_above - beaten


_HOLE, _BOARD, _MADE, NUM_CARD_FEATURES = 0, 30, 50, 71
BOARD_COLUMNS = slice(_BOARD, _MADE)


@rule
def _describe_hole(hole: Any, out: Any) -> None:
    ranks = rank_set(hole)
    high = i64(top_rank(ranks))
    low = high if popcount(ranks) == 1 else i64(top_rank(ranks & ~(1 << high)))
    suited = longest_suit(hole, u64(0))[0] == 2
    out[high] = out[13 + low] = 1
    out[26], out[27] = suited, high == low
    out[28], out[29] = chen_score(high, low, suited) / 10, (high - low) / 6


@rule
def _describe_board(board: Any, out: Any) -> None:
    most_of_a_suit = most_of_a_straight = 0
    for suit in range(4):
        most_of_a_suit = max(most_of_a_suit, popcount(suit_ranks(board, suit)))
        for rank in each(suit_ranks(board, suit)):
            out[rank] += 1
    ace_low = rank_set(board) << 1 | rank_set(board) >> 12
    for start in range(10):
        most_of_a_straight = max(most_of_a_straight, popcount(ace_low >> start & 31))
    category = strength(board) >> 20
    out[13], out[14] = category >= PAIR, category > PAIR
    out[15], out[16], out[17] = most_of_a_suit >= 2, most_of_a_suit >= 3, most_of_a_suit >= 4
    out[18], out[19] = most_of_a_straight >= 3, most_of_a_straight >= 4


@rule
def _describe_made_hand(hole: Any, board: Any, num_kinds: int, room: Any, out: Any) -> None:
    mine, shown = strength(hole | board), popcount(board)
    possible, beaten, tied = count_rivals(hole, mine, num_kinds, room)
    share = (beaten + tied / 2) / possible
    out[mine >> 20] = 1
    # The powers spread out the top of the scale, where the large pots are decided.
    out[9], out[10], out[11], out[12] = 2 * share, 2 * share**4, 2 * share**16, 2 * share**64
    out[13] = tied / possible
    out[14] = mine >> 20 > strength(board) >> 20
    out[15] = popcount(rank_set(hole) >> top_rank(rank_set(board)) >> 1) / 2
    length, suit = longest_suit(hole, board)
    out[16] = (top_rank(suit_ranks(hole, suit)) + 1) / 13 if length >= 4 else 0
    if shown < 5:
        outs = straight_outs(hole, board)
        out[17], out[18], out[19], out[20] = length == 4, length == 3 and shown == 3, outs >= 1, outs >= 2


@kernel
def write_card_features(tables: Array, settings: Array, rows: Array, room: Any, out: Array) -> None:
    """Fill the first `NUM_CARD_FEATURES` columns of `out`, which are zeros, for the seats to act."""
    ranked_board, num_kinds, ranked_row = u64(0), 0, 0
    for i in range(len(rows)):
        hand, row = table_at(tables, rows[i]).hand, out[i]
        if hand.to_act < 0:
            continue
        hole, board = hole_cards(hand, hand.to_act), board_cards(hand, cards_on_board(hand))
        _describe_hole(hole, row[_HOLE:])
        if popcount(board) < 3:
            continue
        if board == ranked_board:  # LBR and search ask about one board for a whole range
            for column in range(_BOARD, _MADE):
                row[column] = out[ranked_row, column]
        else:
            ranked_board, num_kinds, ranked_row = board, rank_rivals(board, room), i
            _describe_board(board, row[_BOARD:])
        _describe_made_hand(hole, board, num_kinds, room, row[_MADE:])


@kernel
def _write_holdings(holdings: Array, boards: Array, room: Any, out: Array) -> None:
    for number, board in enumerate(boards):
        rows = out[number]
        num_kinds = rank_rivals(board, room) if board else 0
        if board:
            _describe_board(board, rows[0, _BOARD:])
        for i, hole in enumerate(holdings[number]):
            _describe_hole(hole, rows[i, _HOLE:])
            if board:
                for column in range(_BOARD, _MADE):
                    rows[i, column] = rows[0, column]
                _describe_made_hand(hole, board, num_kinds, room, rows[i, _MADE:])


def holding_features(holdings: Array, boards: Array) -> Array:
    """The same features, a row for each of the card sets `holdings[n, k]` on its board of `boards[n]`."""
    out = np.zeros((*holdings.shape, NUM_CARD_FEATURES), np.float32)
    _write_holdings(holdings, boards, room_for_rivals(), out)
    return out.reshape(-1, NUM_CARD_FEATURES)
