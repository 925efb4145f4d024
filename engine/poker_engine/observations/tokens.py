"""The token observation, version 0: a hand as its cards, its stacks and the sequence of its actions.

Stored networks depend on this layout. A different one needs a new version beside it.
"""

from typing import Any

from poker_engine.compiled.bits import first, has, i64, place_from, u64
from poker_engine.compiled.intrinsics import each, pick, popcount, store_bytes
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.betting import call_cost
from poker_engine.rules.records import (
    FLOP,
    MAX_SEATS,
    Hand,
    Settings,
    Table,
    cards_on_board,
    history_slot,
    seat_of,
    slot_after,
    unpack_action,
)
from poker_engine.rules.variants import VARIANTS

VERSION = 0
_KINDS = 4
#: One more than the largest token. 0 pads.
NUM_TOKENS = 1 + 4 * _KINDS * MAX_SEATS
#: The columns of `figures`. Amounts are in big blinds.
FIGURES = ("pot", "call_cost", "stack", "players_in_hand")
_POT, _CALL_COST, _STACK, _PLAYERS = range(len(FIGURES))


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
    return 12 + 6 * seats if rules.fixed_limit else 8 + 4 * seats


@routine
def _sort_first_board(hand: Hand, cards: Any) -> None:
    """A hand that starts on the turn or the river shows more than three cards at once."""
    for end in range(4, hand.structure.board[hand.structure.first_street] + 1):
        for i in range(end + 1, 2, -1):
            cards[i - 1], cards[i] = min(cards[i - 1], cards[i]), max(cards[i - 1], cards[i])


@rule
def _write_cards(hand: Hand, observer: int, cards: Any) -> None:
    hole, board, shown = seat_of(hand, observer).hole, hand.board, cards_on_board(hand)
    one, other, dealt_in = i64(hole[0]), i64(hole[1]), has(hand.seated, observer)
    a, b, c, turn, river = i64(board[0]), i64(board[1]), i64(board[2]), i64(board[3]), i64(board[4])
    low, high = min(a, min(b, c)), max(a, max(b, c))  # in Leduc the other two are NO_CARD, which sorts last
    board_bytes = (low | (a + b + c - low - high) << 8 | high << 16 | turn << 24 | river << 32) & first(
        8 * shown
    )
    hole_bytes = pick(dealt_in, min(one, other) + 1 | pick(one != other, max(one, other) + 1, 0) << 8, 0)
    store_bytes(cards, 0, hole_bytes | board_bytes + (0x01_0101_0101 & first(8 * shown)) << 16, 7)
    if hand.structure.first_street > FLOP:
        _sort_first_board(hand, cards)


@rule
def _write_actions(hand: Hand, unit: float, actions: Any, amounts: Any) -> None:
    """The loop covers empty slots too: it then has no branch to guess, and runs on vectors."""
    players, button, played = i64(hand.num_seats), i64(hand.button), i64(hand.actions_played)
    dropped = max(played - len(actions), 0)
    oldest, slots = history_slot(hand, dropped), min(len(actions), hand.last_slot + 1 - dropped)
    for i in range(slots):
        seat, kind, street, amount = unpack_action(slot_after(oldest, i).entry)
        used = i < played - dropped
        actions[i] = pick(used, _token(street, place_from(button, seat, players), kind), 0)
        amounts[i] = pick(used, amount, 0) * unit
    for i in range(u64(slots), u64(len(actions))):
        actions[i] = amounts[i] = 0


@rule
def write_tokens(table: Table, settings: Settings, observer: int, arrays: Any, row: int) -> None:
    """Write what the seat `observer` can see into one row of each array."""
    hand = table.hand
    cards, position, stacks, posted, actions, amounts, length, figures = arrays
    players, button, unit, row = i64(hand.num_seats), i64(hand.button), 1 / hand.big_blind, u64(row)
    cost, stack = call_cost(hand) if hand.to_act == observer else 0, seat_of(hand, observer).stack
    figures[row, _POT], figures[row, _CALL_COST] = hand.pot * unit, cost * unit
    figures[row, _STACK], figures[row, _PLAYERS] = stack * unit, popcount(hand.live)
    position[row, 0], length[row, 0] = place_from(button, observer, players), hand.actions_played
    _write_cards(hand, observer, cards[row])
    for seat in each(first(players)):
        theirs, place = seat_of(hand, seat), u64(place_from(button, seat, players))
        stacks[row, place], posted[row, place] = (
            (theirs.stack + theirs.committed) * unit,
            theirs.posted * unit,
        )
    _write_actions(hand, unit, actions[row], amounts[row])
