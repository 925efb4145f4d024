"""Forwarding, until its callers take adapters from `poker_agents.loading.seat_all`."""

from collections.abc import Mapping, Sequence
from typing import Any

from poker_agents.loading import AgentSpec, seat_all
from poker_agents.pool import adapt
from poker_agents.protocol import Agent
from poker_engine.tables.options import TableOptions
from poker_env.running import lineup


def seat_agents(specs: Sequence[AgentSpec], options: TableOptions) -> list[Agent]:
    return [adapter.agent for adapter in seat_all(specs, options)]


def table_for(specs: Sequence[AgentSpec], options: Mapping[str, Any]) -> tuple[list[Agent], TableOptions]:
    adapters, table = lineup.table_for(specs, options)
    return [adapter.agent for adapter in adapters], table


def tables_at_once(agents: Sequence[Agent], most: int) -> int:
    return lineup.tables_at_once([adapt(agent, TableOptions()) for agent in agents], most)


def start_sessions(agents: Sequence[Agent]) -> None:
    lineup.start_sessions([adapt(agent, TableOptions()) for agent in agents])
