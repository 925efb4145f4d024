"""A line is the public actions of a hand so far. A holding's reach is its chance of having played them."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, public_key
from poker_engine.hand.dealing import new_hand
from poker_engine.hand.events import Acted
from poker_engine.hand.state import State
from poker_engine.observations.views import SimulationData, simulation_data
from poker_engine.rules.records import Array
from poker_engine.solver.boards import deck_of
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Action, TableConfig

_STATES_KEPT = 128


@dataclass(frozen=True, slots=True)
class Line:
    """`actions[i]` was taken in `states[i]`. The last state is the present. Hidden cards are stand-ins."""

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


class StateCache(threading.local):
    """A function of what everyone sees of a hand, with its latest answers kept. They must not be changed.

    Each thread follows its own hand, so each has its own answers. A copy starts with none.
    """

    def __init__(self, function: Callable[[State], Array]) -> None:
        self._function = function
        self._answers: dict[Any, Array] = {}  # the latest used is last

    def __reduce__(self) -> tuple[Any, ...]:
        return StateCache, (self._function,)

    def __call__(self, state: State) -> Array:
        answers, key = self._answers, public_key(state)
        answers[key] = answer = answers.pop(key) if key in answers else self._function(state)
        if len(answers) > _STATES_KEPT:
            del answers[next(iter(answers))]
        return answer

    def clear(self) -> None:
        self._answers.clear()


def closest(action: Action, actions: Iterable[Action]) -> Action:
    """The one of `actions` that is most like `action`: by its kind first, and then by its amount."""
    return min(actions, key=lambda other: (abs(other.kind - action.kind), abs(other.amount - action.amount)))


def starting_range(options: TableOptions, state: State, seat: int) -> Array:
    """float64 `[holdings]`: each one's weight when a seat is dealt in. That is 1, except in a spot."""
    if options.spot:
        weights: Array = options.spot.weights[int(seat == state.button)]
        return weights
    return np.ones(len(deck_of(options.variant).holdings))


def action_chances(
    agent: Adapter, state: State, action: Action, strategy: Callable[[State], Array] | None = None
) -> Array:
    """`[holdings]`: each one's chance of taking an action, or the nearest on the agent's menu.

    `strategy` stands in for `agent.strategy`, as a `StateCache` of it does.
    """
    chances: Array = (strategy or agent.strategy)(state)[:, agent.nearest(state, action)]
    return chances


def reach(
    agent: Adapter,
    line: Line,
    seat: int,
    chances: Callable[[State, Action], Array] | None = None,
    *,
    never_empty: bool = False,
) -> Array:
    """float64 `[holdings]`: each one's starting weight, times its chance of taking the seat's actions.

    Holdings that the board blocks get 0. `chances(state, action)` stands in for the agent's `action_chances`.
    With `never_empty`, a starting range or an action that would leave no holding at all is passed over.
    """
    possible = agent.possible(line.now.board)
    weights: Array = starting_range(agent.table, line.now, seat) * possible
    if never_empty and not weights.any():
        weights = possible.astype(np.float64)
    for state, action in zip(line.states, line.actions, strict=False):
        if state.to_act == seat:
            narrower = weights * (chances(state, action) if chances else action_chances(agent, state, action))
            if narrower.any() or not never_empty:
                weights = narrower
    return weights
