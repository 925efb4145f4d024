"""A hand so far, rebuilt from what everyone can see. Its hidden cards are stand-ins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from poker_engine.hand.dealing import new_hand
from poker_engine.hand.events import Acted
from poker_engine.hand.state import State
from poker_engine.observations.views import SimulationData, simulation_data
from poker_engine.terms import Action, TableConfig


@dataclass(frozen=True, slots=True)
class Line:
    """`actions[i]` was taken in `states[i]`. The last state is the present."""

    states: list[State]
    actions: list[Action]

    @classmethod
    def _replayed(
        cls,
        config: TableConfig,
        stacks: Sequence[int],
        button: int,
        board: Sequence[int],
        history: Sequence[Acted],
    ) -> "Line":
        unseen = [card for card in config.rules.deck if card not in board]
        dealt = config.rules.hole_cards * np.count_nonzero(stacks)
        states = [new_hand(config, stacks, button, [*unseen[:dealt], *board, *unseen[dealt:]])]
        actions = [acted.action for acted in history]
        for action in actions:
            states.append(states[-1].child(action))
        return cls(states, actions)

    @classmethod
    def of_state(cls, state: State) -> "Line | None":
        return cls.of_view(simulation_data(state))

    @classmethod
    def of_view(cls, public: SimulationData) -> "Line | None":
        """None if the table's stakes do not explain the hand, as when a recorded hand has a late post."""
        deal = public.round_data
        stakes = deal.small_blind, deal.big_blind, deal.ante, deal.big_blind_ante
        stacks = np.add(public.game_data.chips, deal.total_bets).tolist()
        try:
            config = TableConfig(*stakes, public.variant, deal.first_street, deal.straddle)
            line = cls._replayed(config, stacks, deal.dealer, deal.community_cards, deal.history)
        except ValueError:
            return None
        return (
            line if (line.now.history, tuple(line.now.committed)) == (deal.history, deal.total_bets) else None
        )

    def until(self, count: int) -> "Line":
        """The line after its first `count` actions."""
        return Line(self.states[: count + 1], self.actions[:count])

    @property
    def now(self) -> State:
        return self.states[-1]
