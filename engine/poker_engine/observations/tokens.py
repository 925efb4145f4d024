"""The token observation, version 0: a hand as its cards, its stacks and the sequence of its actions.

Stored networks depend on this layout. A different one needs a new version beside it.
"""

import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from poker_engine.compiled.bits import first, has, i64, place_from, u32, u64
from poker_engine.compiled.intrinsics import each, intrinsic, pick, popcount, store_word
from poker_engine.compiled.jit import routine, rule
from poker_engine.compiled.known import fixed_width
from poker_engine.observations.extras import write_level, write_prizes
from poker_engine.rules.betting import call_cost
from poker_engine.rules.decks import shown_down
from poker_engine.rules.records import (
    CONTINUES,
    FLOP,
    MAX_SEATS,
    Hand,
    Settings,
    Table,
    cards_on_board,
    history_entry,
    history_slot,
    last_hand_of,
    seat_of,
)
from poker_engine.rules.variants import VARIANTS

VERSION = 0
_KINDS = 4
_I8, _I32, _I64 = map(ir.IntType, (8, 32, 64))
#: One more than the largest token. 0 pads.
NUM_TOKENS = 1 + 4 * _KINDS * MAX_SEATS
#: The columns of `figures`. Amounts are in big blinds.
FIGURES = ("pot", "call_cost", "stack", "players_in_hand")
_POT, _CALL_COST, _STACK, _PLAYERS = range(len(FIGURES))
#: How many arrays describe a hand. The figures follow them, and then the two of a tournament.
_HAND_ARRAYS, _PRIZES, _LEVEL = 7, 8, 9


def join_token(street: Any, position: Any, kind: Any) -> Any:
    """The token of an action. It works on numbers, arrays and tensors."""
    return 1 + (street * _KINDS + kind) * MAX_SEATS + position


def split_token(token: Any) -> tuple[Any, Any, Any]:
    """The street, position and kind of a token other than 0. It works on numbers, arrays and tensors."""
    move, position = (token - 1) // MAX_SEATS, (token - 1) % MAX_SEATS
    return move // _KINDS, position, move % _KINDS


_token = rule(join_token)


def default_length(variant: str, seats: int) -> int:
    """Room for the actions of 99.99% of random hands, and for every hand of the small games."""
    rules = VARIANTS[variant]
    if rules.stakes:
        return sum(cap + 2 for cap in rules.caps)
    return 8 * -(-(12 + 6 * seats if rules.fixed_limit else 8 + 4 * seats) // 8)  # whole vectors


@routine
def _sort_first_board(hand: Hand, cards: Any) -> None:
    """A hand that starts on the turn or the river shows more than three cards at once."""
    for end in range(4, hand.structure.board[hand.structure.first_street] + 1):
        for i in range(end + 1, 2, -1):
            cards[i - 1], cards[i] = min(cards[i - 1], cards[i]), max(cards[i - 1], cards[i])


@rule
def _hole_bytes(hand: Hand, seat: int) -> Any:
    one, other = i64(seat_of(hand, seat).hole[0]), i64(seat_of(hand, seat).hole[1])
    return min(one, other) + 1 | pick(one != other, max(one, other) + 1, 0) << 8


@rule
def _write_cards(hand: Hand, observer: int, cards: Any) -> None:
    board, shown = hand.board, cards_on_board(hand)
    a, b, c, turn, river = i64(board[0]), i64(board[1]), i64(board[2]), i64(board[3]), i64(board[4])
    low, high = min(a, min(b, c)), max(a, max(b, c))  # in Leduc the other two are NO_CARD, which sorts last
    five = low | (a + b + c - low - high) << 8 | high << 16 | turn << 24 | river << 32
    board_bytes = five & first(8 * shown)
    hole_bytes = pick(has(hand.seated, observer), _hole_bytes(hand, observer), 0)
    seven = hole_bytes | board_bytes + (0x01_0101_0101 & first(8 * shown)) << 16
    store_word(cards, 0, u32(seven))
    store_word(cards, 3, u32(seven >> 24))
    if hand.structure.first_street > FLOP:
        _sort_first_board(hand, cards)


@intrinsic
def _write_eight_actions(typing: Any, slot: Any, count: Any, table: Any, outputs: Any, at: Any) -> Any:
    """`_write_actions`'s last loop, on vectors of eight. It has no branch to guess, however many are used."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def lanes(value: Any, kind: Any = None) -> Any:
            value = kind(value) if isinstance(value, int) else builder.trunc(value, kind) if kind else value
            vector = builder.insert_element(ir.VectorType(value.type, 8)(None), value, _I32(0))
            return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, 8)(None))

        def store(array: Any, kind: Any, values: Any) -> None:
            start = builder.gep(context.make_array(kind)(context, builder, array).data, [args[4]])
            builder.store(values, builder.bitcast(start, values.type.as_pointer()), align=1)

        button, players, unit = cgutils.unpack_tuple(builder, args[2])
        entries = builder.load(builder.bitcast(args[0], ir.VectorType(_I64, 8).as_pointer()), align=8)
        played = lanes(args[1], _I32)
        used = builder.icmp_signed("<", played.type(list(range(8))), played)
        low, button = builder.trunc(entries, played.type), lanes(button, _I32)
        seats = builder.and_(low, lanes(15, _I32))
        moves = builder.and_(builder.lshr(low, lanes(4, _I32)), lanes(15, _I32))
        around = builder.select(builder.icmp_signed("<", seats, button), lanes(players, _I32), low.type(None))
        positions = builder.add(builder.sub(seats, button), around)
        first_tokens = builder.mul(moves, lanes(MAX_SEATS, _I32))
        tokens = builder.add(first_tokens, builder.add(positions, lanes(1, _I32)))
        tokens = builder.trunc(builder.select(used, tokens, low.type(None)), ir.VectorType(_I8, 8))
        # AVX2 cannot turn int64 into doubles. So the chips become the fraction of 2**52, which is taken off.
        bits = builder.or_(builder.lshr(entries, lanes(8, _I64)), lanes(0x433 << 52, _I64))
        chips = builder.fsub(builder.bitcast(bits, lanes(unit).type), lanes(ir.DoubleType()(2.0**52)))
        amounts = builder.fptrunc(builder.fmul(chips, lanes(unit)), ir.VectorType(ir.FloatType(), 8))
        amounts = builder.select(used, amounts, amounts.type(None))
        token_array, amount_array = cgutils.unpack_tuple(builder, args[3])
        store(token_array, outputs[0], tokens)
        store(amount_array, outputs[1], amounts)
        return context.get_dummy_value()

    return types.none(slot, types.int64, table, outputs, types.intp), build


@rule
def _write_actions(hand: Hand, unit: float, actions: Any, amounts: Any) -> None:
    players, button, played = i64(hand.num_seats), i64(hand.button), i64(hand.actions_played)
    room = fixed_width(len(actions))
    if actions.strides[0] == 1 and room % 8 == 0 and played <= room:
        for block in each(first(room >> 3)):
            at = 8 * block
            if block and at >= played:
                store_word(actions, at, u64(0))
                for i in range(8):
                    amounts[u64(at + i)] = 0
            else:
                table = button, players, unit
                _write_eight_actions(history_slot(hand, at), played - at, table, (actions, amounts), at)
        return
    dropped = max(played - room, 0)
    for i in range(room):
        seat, kind, street, amount = history_entry(hand, dropped + i)
        actions[i] = pick(i < played, _token(street, place_from(button, seat, players), kind), 0)
        amounts[i] = pick(i < played, amount, 0) * unit


@rule
def _write_hand(hand: Hand, observer: int, unit: float, arrays: Any, row: int) -> None:
    cards, position, stacks, posted, actions, amounts, length = arrays
    players, button = i64(hand.num_seats), i64(hand.button)
    position[row, 0], length[row, 0] = place_from(button, observer, players), hand.actions_played
    _write_cards(hand, observer, cards[row])
    for seat in each(first(players)):
        theirs, place = seat_of(hand, seat), u64(place_from(button, seat, players))
        stacks[row, place] = (theirs.stack + theirs.committed) * unit
        posted[row, place] = theirs.posted * unit
    _write_actions(hand, unit, actions[row], amounts[row])


@rule
def _write_figures(hand: Hand, observer: int, unit: float, figures: Any) -> None:
    cost = call_cost(hand) if hand.to_act == observer else 0
    figures[_POT], figures[_CALL_COST] = hand.pot * unit, cost * unit
    figures[_STACK], figures[_PLAYERS] = seat_of(hand, observer).stack * unit, popcount(hand.live)


@rule
def _zero(values: Any) -> None:
    for i in range(len(values)):
        values[i] = 0


@routine
def _write_last_hand(table: Table, settings: Settings, observer: int, arrays: Any, row: int) -> None:
    cards, position, stacks, posted, actions, amounts, length, shown, total_bets, payouts = arrays
    for place in each(first(settings.num_players)):
        shown[row, place, 0] = shown[row, place, 1] = 0
    if not (settings.game or settings.session) or last_hand_of(table).outcome == CONTINUES:
        position[row, 0] = length[row, 0] = 0
        for place in each(first(settings.num_players)):
            stacks[row, place] = posted[row, place] = total_bets[row, place] = payouts[row, place] = 0
        _zero(cards[row])
        _zero(actions[row])
        _zero(amounts[row])
        return
    last = last_hand_of(table)
    _write_hand(last, observer, 1 / last.big_blind, arrays[:_HAND_ARRAYS], row)
    for seat in each(first(settings.num_players)):
        theirs, place = seat_of(last, seat), place_from(last.button, seat, settings.num_players)
        total_bets[row, place] = theirs.committed / last.big_blind
        payouts[row, place] = theirs.payout / last.big_blind
        if has(shown_down(last), seat):
            hole = _hole_bytes(last, seat)
            shown[row, place, 0], shown[row, place, 1] = hole & 255, hole >> 8


@functools.cache
def token_writer(tournament: bool, last_hand: bool) -> Any:
    """The rule that writes what a seat can see into one row of each of the arrays of `Tokens.fields`."""
    last_hand_at = _HAND_ARRAYS + 1 + 2 * tournament

    def write_tokens(table: Table, settings: Settings, observer: int, arrays: Any, row: int) -> None:
        row, unit = u64(row), 1 / table.hand.big_blind
        _write_figures(table.hand, observer, unit, arrays[_HAND_ARRAYS][row])
        _write_hand(table.hand, observer, unit, arrays[:_HAND_ARRAYS], row)
        if tournament:
            write_prizes(settings, 0, arrays[_PRIZES][row])
            write_level(table, settings, unit, 0, arrays[_LEVEL][row])
        if last_hand:
            _write_last_hand(table, settings, observer, arrays[last_hand_at:], row)

    return rule(write_tokens)
