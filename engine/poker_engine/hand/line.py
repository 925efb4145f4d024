"""`Line`: a hand played again from what everyone sees of it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from poker_engine.hand.dealing import dealt_hand
from poker_engine.hand.events import Acted, Posted
from poker_engine.hand.state import State, complete_bet
from poker_engine.terms import Action, Kind, TableConfig


def betting_key(state: State) -> Hashable:
    """A key for a hand without its cards."""
    return state.config, state._posts, state.button, *state.starting_stacks, state.history


def public_key(state: State) -> Hashable:
    """A key for all that everyone sees of a hand."""
    return betting_key(state), tuple(state.board)


@dataclass(frozen=True, slots=True)
class Line:
    """`actions[i]` was taken in `states[i]`. The last state is the present."""

    states: list[State]
    actions: list[Action]

    @classmethod
    def of(cls, state: State) -> "Line":
        """The line of a hand, with stand-ins for the hole cards and for the cards to come."""
        stacks = state.starting_stacks
        return cls.replay(state.config, stacks, state.button, state._posts, {}, state.board, state.history)

    @classmethod
    def replay(
        cls,
        config: TableConfig,
        stacks: list[int],
        button: int,
        posts: Sequence[Posted] | None,
        holes: Mapping[int, Sequence[int]],
        board: Sequence[int],
        history: Sequence[Acted],
    ) -> "Line":
        """`holes` has the seats whose cards are known. The other cards are the lowest that are left."""
        known = {*board, *(card for cards in holes.values() for card in cards)}
        unseen, deck = (card for card in config.rules.deck if card not in known), list[int]()
        for seat in (*range(button + 1, len(stacks)), *range(button + 1)):
            if stacks[seat]:
                deck += holes.get(seat) or [next(unseen) for _ in range(config.rules.hole_cards)]
        states = [dealt_hand(config, stacks, button, np.array([*deck, *board, *unseen], np.uint8), posts)]
        actions = [acted.action for acted in history]
        for action in actions:
            states.append(_after(states[-1], action))
        return cls(states, actions)

    def until(self, count: int) -> "Line":
        """The line after its first `count` actions."""
        return Line(self.states[: count + 1], self.actions[:count])

    @property
    def now(self) -> State:
        return self.states[-1]


def _after(state: State, action: Action) -> State:
    """A hand from a poker site may have a raise that only the house rule of `complete_bet` allows."""
    try:
        return state.child(action)
    except ValueError:
        if action.kind is Kind.RAISE and complete_bet(completed := state.copy(), action.amount):
            return completed
        raise
