"""A holding's reach is its chance of having played a line: the public actions of a hand so far."""

import threading
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from cachetools import LRUCache

from poker_agents.adapter import Adapter
from poker_engine.hand.line import Line, public_key
from poker_engine.hand.state import State
from poker_engine.rules.menu import distance
from poker_engine.rules.records import Array
from poker_engine.solver.boards import deck_of
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Action

_STATES_KEPT = 128


class StateCache(threading.local):
    """A function of what everyone sees of a hand, with its latest answers kept. They must not be changed.

    Each thread follows its own hand, so each has its own answers. A copy starts with none.
    """

    def __init__(self, function: Callable[[State], Array]) -> None:
        self._function = function
        self._answers: LRUCache[Hashable, Array] = LRUCache(_STATES_KEPT)

    def __reduce__(self) -> tuple[Any, ...]:
        return StateCache, (self._function,)

    def __call__(self, state: State) -> Array:
        if (answer := self._answers.get(key := public_key(state))) is None:
            answer = self._answers[key] = self._function(state)
        return answer

    def clear(self) -> None:
        self._answers.clear()


def nearest(action: Action, menu: Mapping[int, Action]) -> int:
    """The index of the action on a menu that is most like any action."""
    return min(
        menu, key=lambda index: distance(action.kind, action.amount, menu[index].kind, menu[index].amount)
    )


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
    chances: Array = (strategy or agent.strategy)(state)[:, nearest(action, agent.menu(state))]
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
