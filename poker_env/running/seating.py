"""Making the agents for a table."""

from collections.abc import Mapping, Sequence
from typing import Any

from poker_agents.abilities import acts_in_batches, concurrency, has_hooks, is_stateless
from poker_agents.loading import AgentSpec, make_agent
from poker_agents.protocol import Agent
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import require_a_decision
from poker_engine.validation import ordered, whole


def seat_agents(specs: Sequence[AgentSpec], options: TableOptions) -> list[Agent]:
    """The agents for these specs, each of which has accepted the table.

    Seats that name one of our own agents share it, so that it answers for all of them in one batch.
    """
    shared: dict[str, Agent] = {}
    agents = []
    for spec in specs:
        agent = shared[spec] if isinstance(spec, str) and spec in shared else make_agent(spec)
        if isinstance(spec, str) and is_stateless(agent):
            shared[spec] = agent
        if check := getattr(agent, "check_table", None):
            check(options)
        agents.append(agent)
    return agents


def table_for(specs: Sequence[AgentSpec], options: Mapping[str, Any]) -> tuple[list[Agent], TableOptions]:
    """The agents, one a player, and the options of their table."""
    specs = ordered("agents", specs)
    players = whole("the number of agents", len(specs), 2, 10)
    if options.get("num_players", players) != players:
        raise ValueError(f"num_players is {options['num_players']!r}, but {players} agents were given")
    table = TableOptions.from_keywords({**options, "num_players": players})
    require_a_decision(table)
    return seat_agents(specs, table), table


def tables_at_once(agents: Sequence[Agent], most: int) -> int:
    """An agent that is asked one decision at a time may be following the hand, so it gets one table."""

    def limit(agent: Agent) -> int:
        if has_hooks(agent):
            return 1
        return most if acts_in_batches(agent) else 2 * concurrency(agent) - 1

    return min(most, *[limit(agent) for agent in agents])
