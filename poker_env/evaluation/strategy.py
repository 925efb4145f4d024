"""`strategy` and `ranges`: what an agent does with each hand, and which hands it has after a line."""

from typing import Any

import numpy as np

from poker_agents.adapter import Adapter
from poker_agents.loading import AgentSpec, make_agent, seat
from poker_agents.ranges import Line, reach
from poker_agents.solving.games import GAME_OPTIONS
from poker_agents.solving.solution import Solution
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.tables.hands import Hands
from poker_engine.validation import instance


def solved_table(agent: object) -> dict[str, Any]:
    """The options of the only table that a solution plays at. Other agents have none."""
    if not isinstance(agent, Solution):
        return {}
    return {name: getattr(agent.options, name) for name in GAME_OPTIONS}


def _seated_at(state: State, agent: AgentSpec, samples: int, options: dict[str, Any]) -> Adapter:
    player = make_agent(agent)
    return seat(player, Hands.of([state], **solved_table(player) | options).options, samples)


def strategy(agent: AgentSpec, state: State, *, samples: int = 16, **options: Any) -> Array:
    """The chance of each menu action for each holding of the seat to act, as float64 `[1326, menu]`.

    Rows are in the order of `HOLE_PAIRS`, or in Kuhn and Leduc of the deck. A holding that the board blocks
    has zeros, and no hidden card of `state` is read. The menu is the agent's own, if it has one. An agent
    without `action_probabilities` is asked `samples` times a holding, and a bet of its own counts as the
    nearest on the menu. Other keywords are table options that a state lacks, such as `bet_sizes`.

    >>> from poker_engine import TableOptions
    >>> strategy("call", TableOptions(variant="kuhn").new_hand()).tolist()
    [[0.0, 1.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 0.0]]
    """
    instance("state", state, State)
    if state.to_act < 0:
        raise ValueError("no seat is to act in this hand, so there is no strategy to give")
    return _seated_at(state, agent, samples, options).strategy(state)


def ranges(agent: AgentSpec, state: State, *, samples: int = 16, **options: Any) -> Array:
    """What each seat holds if all play as this agent does, as float64 `[seats, 1326]`. Each row sums to 1.

    A holding's weight is its chance of taking every action that its seat has taken, and 0 if the board blocks
    it. Cards that the other seats may hold are not counted, and no hidden card of `state` is read. A seat
    that was not dealt in has zeros. The holdings and the other arguments are those of `strategy`; in a spot,
    pass `spot=` to start from its ranges. It is an error if the agent never plays a seat's actions.

    >>> from poker_engine import TableOptions
    >>> (3 * ranges("call", TableOptions(variant="kuhn").new_hand())).tolist()
    [[1.0, 1.0, 1.0], [1.0, 1.0, 1.0]]
    """
    instance("state", state, State)
    seated, line = _seated_at(state, agent, samples, options), Line.of(state)
    weights = np.zeros((state.num_seats, len(seated.holdings)))
    for place in np.flatnonzero(np.logical_not(state.out)).tolist():
        if not (held := reach(seated, line, place)).any():
            actions = ", ".join(str(acted.action) for acted in state.history if acted.seat == place)
            raise ValueError(
                f"{seated.name} has no holding with which it plays as seat {place} did: {actions}"
            )
        weights[place] = held / held.sum()
    return weights
