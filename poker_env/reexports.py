"""The engine's names that `poker_env` offers too."""

from poker_engine import ObservationLayout, TableOptions

__all__ = ["ObservationLayout", "TableOptions"]
