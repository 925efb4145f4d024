"""The other packages' names that `poker_env` offers too."""

from poker_agents import Pool, Solution
from poker_agents.solving.nodes import Node
from poker_engine import ObservationLayout, TableOptions
from poker_engine.solver.leaves import Leaves
from poker_engine.tables.actions import MaskedActionWarning

__all__ = [
    "Leaves",
    "MaskedActionWarning",
    "Node",
    "ObservationLayout",
    "Pool",
    "Solution",
    "TableOptions",
]
