"""The token observation, version 0: a hand as its cards, its stacks and the sequence of its actions.

Stored networks depend on this layout. A different one needs a new version beside it.
"""

from typing import Any

from poker_engine.compiled.bits import f32, first, has, i64, place_from, u64
from poker_engine.compiled.intrinsics import each, popcount
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.betting import call_cost
from poker_engine.rules.records import FLOP, MAX_SEATS, Hand, cards_on_board, history_entry, seat_of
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
    cards[0] = (min(one, other) + 1) * dealt_in
    cards[1] = (max(one, other) + 1) * (one != other)
    cards[2] = (low + 1) * (shown > 0)
    cards[3] = (a + b + c - low - high + 1) * (shown > 1)
    cards[4] = (high + 1) * (shown > 2)
    cards[5] = (turn + 1) * (shown > 3)
    cards[6] = (river + 1) * (shown > 4)
    if hand.structure.first_street > FLOP:
        _sort_first_board(hand, cards)


@rule
def write_tokens(hand: Hand, observer: int, out: Any, row: int) -> None:
    """Write what the seat `observer` can see into one row of the arrays `out`.

    That row of `actions` and `amounts` must be zeros.
    """
    cards, position, stacks, posted, actions, amounts, length, figures = out
    players, button, big_blind = i64(hand.num_seats), i64(hand.button), f32(hand.big_blind)
    played, row = i64(hand.actions_played), u64(row)
    _write_cards(hand, observer, cards[row])
    position[row, 0], length[row, 0] = place_from(button, observer, players), played
    figures[row, _POT] = f32(hand.pot) / big_blind
    figures[row, _CALL_COST] = f32(call_cost(hand) if hand.to_act == observer else 0) / big_blind
    figures[row, _STACK] = f32(seat_of(hand, observer).stack) / big_blind
    figures[row, _PLAYERS] = popcount(hand.live)
    for seat in each(first(players)):
        theirs, place = seat_of(hand, seat), u64(place_from(button, seat, players))
        stacks[row, place] = f32(theirs.stack + theirs.committed) / big_blind
        posted[row, place] = f32(theirs.posted) / big_blind
    oldest = max(played - actions.shape[1], 0)
    for number in range(oldest, played):
        seat, kind, street, amount = history_entry(hand, number)
        actions[row, u64(number - oldest)] = _token(street, place_from(button, seat, players), kind)
        amounts[row, u64(number - oldest)] = f32(amount) / big_blind
