"""The moments of a replayed hand at which somebody had to choose."""

from collections.abc import Container, Iterator

import poker_engine as pe
from poker_env.histories.playing import ReplayedHand


def known_decisions(hand: ReplayedHand, seats: Container[int]) -> Iterator[tuple[pe.State, pe.Acted]]:
    """The state before each action of these seats, where the file gives their cards and the board."""
    if hand.state is None:
        return
    log = pe.events(hand.state)
    opening = sum(isinstance(event, pe.Started | pe.Posted | pe.Dealt) for event in log)
    state = pe.replay(log[:opening])
    for acted in hand.state.history:
        if acted.seat in seats and hand.known_cards.issuperset(state.hole(acted.seat) + state.board):
            yield state, acted
        state = state.child(acted.action)
