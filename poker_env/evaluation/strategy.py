"""`strategy`: what an agent does with each hand that it could hold."""

from typing import Any

from poker_agents.loading import AgentSpec, make_agent
from poker_agents.search.asking import Asker
from poker_agents.search.games import GAME_OPTIONS
from poker_agents.search.solution import Solution
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.tables.hands import Hands
from poker_engine.validation import instance
from poker_env.running.seating import seat_agents


def solved_table(agent: object) -> dict[str, Any]:
    """The options of the only table that a solution plays at. Other agents have none."""
    return (
        {name: getattr(agent.options, name) for name in GAME_OPTIONS} if isinstance(agent, Solution) else {}
    )


def strategy(agent: AgentSpec, state: State, *, samples: int = 16, **options: Any) -> Array:
    """The chance of each menu action for each holding of the seat to act, as float64 `[1326, menu]`.

    Rows are in the order of `HOLE_PAIRS`, or in Kuhn and Leduc of the deck. A holding that the board blocks
    has zeros, and no hidden card of `state` is read. The menu is the agent's own, if it has one. An agent
    without `action_probabilities` is asked up to `samples` times a holding, and a bet of its own counts as
    the nearest on the menu. Other keywords are table options that a state lacks, such as `bet_sizes`.

    >>> from poker_engine import TableOptions
    >>> strategy("call", TableOptions(variant="kuhn").new_hand()).tolist()
    [[0.0, 1.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 0.0]]
    """
    instance("state", state, State)
    if state.to_act < 0:
        raise ValueError("no seat is to act in this hand, so there is no strategy to give")
    player = make_agent(agent)
    table = Hands.of([state], **solved_table(player) | options).options
    return Asker(seat_agents([player], table)[0], table, samples).probabilities(state)
