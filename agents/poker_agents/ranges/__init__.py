"""What each player may hold: a line, the reach of each holding along it, and an agent as solver weights."""

from poker_agents.ranges.reach import StateCache, action_chances, nearest, reach, starting_range
from poker_agents.ranges.weights import AgentWeights, OffMenu, decision_weights, table_menu
from poker_engine.hand.line import Line

__all__ = [
    "AgentWeights",
    "Line",
    "OffMenu",
    "StateCache",
    "action_chances",
    "decision_weights",
    "nearest",
    "reach",
    "starting_range",
    "table_menu",
]
