"""The odds of a hand whose betting ended before its board did. They use only the cards that are face up."""

from collections.abc import Sequence

import poker_engine as pe
from poker_env.display.narration import in_the_hand


def runout_boards(state: pe.State) -> list[tuple[int, ...]]:
    """The board before each street that was dealt after the last action of a showdown."""
    last_bet = state.history[-1].street if state.history else state.config.first_street
    boards, board = [], tuple[int, ...]()
    for event in pe.events(state):
        if isinstance(event, pe.StreetDealt):
            if event.street > last_bet:
                boards.append(board)
            board += event.cards
    return boards


def equities(state: pe.State, seats: Sequence[int], board: Sequence[int]) -> dict[int, float]:
    """By seat, the exact share that each of `seats` expects of a pot between them."""
    if len(seats) == 1:
        return {seats[0]: 1.0}
    dead = [card for seat in in_the_hand(state) if seat not in seats for card in state.hole(seat)]
    result = pe.equity([state.hole(seat) for seat in seats], board, dead, exact=True)
    return dict(zip(seats, result.equity, strict=True))


def all_in_luck(state: pe.State, seat: int) -> float | None:
    """The chips that the runout gave a seat above its equity, or None if it was not in one."""
    boards = runout_boards(state)
    if not boards or seat not in in_the_hand(state):
        return None
    return sum(
        pot.shares[seat] - pot.amount * equities(state, pot.contenders, boards[0])[seat]
        for pot in pe.pots(state)
        if seat in pot.contenders
    )
