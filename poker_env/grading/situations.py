"""A decision of a recorded hand, in the words and the big blinds that a review shows."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import poker_engine as pe
from poker_engine.observations.text import positions
from poker_env.display.narration import Narrator
from poker_env.histories.playing import ReplayedHand


@dataclass(frozen=True, slots=True)
class Situation:
    """Amounts are in big blinds."""

    hand: str
    file: str
    position: str
    cards: str
    street: str
    board: str
    pot: float  #: what the player can win of it, so without the part of a bet that is above their stack
    to_call: float
    stack: float
    action_so_far: list[str]  #: a line a street, without the folds
    played: str


class Decision(NamedTuple):
    hand: ReplayedHand
    state: pe.State
    acted: pe.Acted

    @property
    def position(self) -> str:
        return positions(pe.simulation_data(self.state))[self.acted.seat]

    @property
    def pot(self) -> float:
        """In big blinds, the part of the pot that the player can win."""
        state = self.state
        live = np.subtract(state.committed, state.dead_antes)
        most = live[state.to_act] + state.stacks[state.to_act]
        return (int(np.minimum(live, most).sum()) + sum(state.dead_antes)) / state.config.big_blind

    @property
    def narrator(self) -> Narrator:
        big_blind = self.state.config.big_blind
        return Narrator(self.hand.players, money=lambda chips: f"{round(chips / big_blind, 1):,g} bb")

    def situation(self) -> dict[str, Any]:
        """The fields of a `Situation`."""
        hand, state, acted = self
        big_blind, streets = state.config.big_blind, defaultdict(list)
        *before, played = (
            line for line in self.narrator.betting(state.child(acted.action)) if line.is_action
        )
        for line, earlier in zip(before, state.history, strict=True):
            if earlier.kind is not pe.Kind.FOLD:
                streets[line.stage].append(line.text)
        return {
            "hand": hand.name,
            "file": str(hand.path),
            "position": self.position,
            "cards": pe.cards_str(state.hole(acted.seat)),
            "street": state.street.name.lower(),
            "board": pe.cards_str(state.board),
            "pot": self.pot,
            "to_call": pe.legal_actions(state).call_cost / big_blind,
            "stack": state.stacks[acted.seat] / big_blind,
            "action_so_far": [f"{street}: {', '.join(lines)}" for street, lines in streets.items()],
            "played": played.text,
        }
