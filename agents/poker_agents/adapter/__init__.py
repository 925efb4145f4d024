"""The one way to ask an agent: the protocol `Adapter`, and a wrapper for each style that users write."""

from poker_agents.adapter.base import (
    Adapter,
    Memory,
    agent_name,
    is_an_agents_error,
    is_stateless,
    sample_rows,
)
from poker_agents.adapter.styles import BuiltInAgent, adapt, built_in, can_play, is_overridden

__all__ = [
    "Adapter",
    "BuiltInAgent",
    "Memory",
    "adapt",
    "agent_name",
    "built_in",
    "can_play",
    "is_an_agents_error",
    "is_overridden",
    "is_stateless",
    "sample_rows",
]
