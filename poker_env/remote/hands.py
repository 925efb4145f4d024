"""A hand that is dealt somewhere else, as far as the server has shown it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import poker_engine as pe
from poker_env.histories.acpc import Game, Holes

SHORTEST_TIMEOUT, LONGEST_WAIT = 0.001, 1e6  # in seconds


class RemoteError(OSError):
    """The server cannot be reached, or has sent what is garbled or contradicts our rules."""


@dataclass(frozen=True)
class SeenHand:
    """Seats are the server's positions. In `state`, the cards that it has not shown have stand-ins."""

    state: pe.State
    position: int  #: the agent's
    holes: Holes  #: by position, and None where hidden
    board: Sequence[int]

    @property
    def own_cards(self) -> list[int]:
        return sorted(self.holes[self.position] or ())

    @property
    def is_over(self) -> bool:
        return self.state.to_act < 0

    @property
    def is_our_turn(self) -> bool:
        return self.state.to_act == self.position

    @property
    def shown_down(self) -> list[int]:
        """The positions whose cards everyone at the table has seen."""
        showdown = self.state.outcome is pe.Outcome.SHOWDOWN
        return [seat for seat, folded in enumerate(self.state.folded) if showdown and not folded]

    def after(self, action: pe.Action) -> Self:
        """What the server's next message has to begin with."""
        return replace(self, state=self.state.child(action))

    def check(self, before: Self | None) -> None:
        """Raise unless this has the cards that it should, and follows on from what came before."""
        for position in (self.position, *self.shown_down):
            if not self.holes[position]:
                raise ValueError(f"the cards of position {position} are missing")
        if before is None:
            return
        if (self.position, self.own_cards) != (before.position, before.own_cards):
            raise ValueError("our position or cards have changed within the hand")
        if set(self.board[: len(before.board)]) != set(before.board):
            raise ValueError("the board has changed within the hand")
        moves = self.state.history
        for number, acted in enumerate(before.state.history):
            if moves[number : number + 1] != (acted,):
                raise ValueError(f"move {number + 1} of the hand should be '{acted.action}'")

    def from_seat_zero(self, visible: Sequence[int]) -> pe.State:
        """The hand with the table turned so that the agent has seat 0, where it stays from hand to hand.

        Only the board and the cards of the `visible` positions are in it. The others have stand-ins.
        """
        state, seats = self.state, self.state.num_seats
        order = [(self.position + seat) % seats for seat in range(seats)]
        stacks, button = state.starting_stacks, (state.button - self.position) % seats
        holes = [self.holes[position] if position in visible else None for position in order]
        deck = pe.make_deck(holes, self.board, button, 0, variant=state.config.variant)
        turned = pe.new_hand(state.config, [stacks[position] for position in order], button, deck)
        for acted in state.history:
            pe.apply(turned, acted.action)
        return turned

    def as_dict(self) -> dict[str, Any]:
        """The hand in types that JSON has."""
        return {
            "position": self.position,
            "holes": [cards and pe.cards_str(cards) for cards in self.holes],
            "board": pe.cards_str(self.board),
            "actions": [[acted.kind, acted.action.amount] for acted in self.state.history],
        }

    @classmethod
    def from_dict(cls, game: Game, fields: dict[str, Any]) -> Self:
        holes = [cards and pe.parse_cards(cards) for cards in fields["holes"]]
        state = game.deal(holes, board := pe.parse_cards(fields["board"]))
        for kind, amount in fields["actions"]:
            pe.apply(state, pe.Action(kind, amount))
        return cls(state, fields["position"], holes, board)
