"""The other packages' names that `poker_env` offers too."""

from poker_agents import Pool, Solution
from poker_engine import ObservationLayout, TableOptions
from poker_engine.tables.actions import MaskedActionWarning

__all__ = ["MaskedActionWarning", "ObservationLayout", "Pool", "Solution", "TableOptions"]
