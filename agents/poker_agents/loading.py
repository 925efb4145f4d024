"""Making agents, and seating them at a table."""

import os
from collections.abc import Sequence
from functools import partial
from typing import cast

from poker_agents.adapter import Adapter, adapt
from poker_agents.names import BUILT_IN_AGENTS as BUILT_IN_AGENTS
from poker_agents.names import AgentSpec as AgentSpec
from poker_agents.names import agent_or_pool, split_search
from poker_agents.pool import Pool
from poker_agents.protocol import Agent
from poker_agents.search.agent import Search
from poker_engine.tables.options import TableOptions


def make_agent(spec: AgentSpec, seed: int | None = None) -> Agent:
    """The agent for a name, a class, an object or a `Pool`. `seed` drives a built-in agent's own `act`.

    A name is a built-in agent, a file's path, `module:Class`, or `module:factory@path` for a checkpoint of
    your own network. A built-in agent or a class may take literal arguments, as in `bots:Mine(greedy=True)`,
    which are never run as code. `+search` after any name gives a `Search` on top of that agent.
    """
    if isinstance(spec, str | os.PathLike) and (search := split_search(os.fspath(spec))):
        policy, arguments, keywords = search
        keywords.setdefault("seed", seed)
        return Search(policy, *arguments, **keywords)
    agent = agent_or_pool(spec, seed)
    return cast(Agent, agent._made_by(partial(make_agent, seed=seed)) if isinstance(agent, Pool) else agent)


def seat(spec: AgentSpec | Adapter, table: TableOptions, samples: int = 16) -> Adapter:
    """The adapter of an agent that has accepted a table. One that is seated already stays as it is."""
    if isinstance(spec, Adapter):
        return spec
    adapter = adapt(make_agent(spec), table, samples)
    adapter.check_table()
    return adapter


def seat_all(specs: Sequence[AgentSpec | Adapter], table: TableOptions) -> list[Adapter]:
    """An adapter for each spec. Seats share one for one object, or one name of a stateless agent."""
    shared: dict[str | int, Adapter] = {}
    adapters = []
    for spec in specs:
        key = spec if isinstance(spec, str) else id(spec)
        adapter = shared.get(key) or seat(spec, table)
        if adapter.stateless or not isinstance(spec, str | os.PathLike | type):
            shared[key] = adapter
        adapters.append(adapter)
    return adapters
