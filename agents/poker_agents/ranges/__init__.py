"""What each player may hold: a line, the reach of each holding along it, and an agent as solver weights."""

from poker_agents.ranges.line import Line, StateCache, action_chances, closest, reach, starting_range
from poker_agents.ranges.weights import AgentWeights, OffMenu, decision_weights, table_menu

__all__ = [
    "AgentWeights",
    "Line",
    "OffMenu",
    "StateCache",
    "action_chances",
    "closest",
    "decision_weights",
    "reach",
    "starting_range",
    "table_menu",
]
