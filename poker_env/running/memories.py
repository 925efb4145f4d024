"""Agents that remember: their hooks, and the slots of recurrent policies."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from poker_agents.abilities import has_hooks
from poker_agents.calling import call
from poker_agents.loading import agent_name
from poker_agents.protocol import Agent
from poker_engine.rules.records import Array
from poker_engine.tables.tables import Tables


def start_sessions(agents: Sequence[Agent]) -> None:
    """Tell each agent, once, that it has new opponents."""
    for agent in {id(agent): agent for agent in agents}.values():
        if hasattr(agent, "start_session"):
            call(agent, "start_session")


def _one_a_table(agent: Agent, count: int) -> list[Agent]:
    try:
        return [agent, *[copy.deepcopy(agent) for _ in range(count - 1)]]
    except Exception as error:
        raise TypeError(
            f"{agent_name(agent)} has start_session or end_hand, so each of the {count} tables needs its own "
            f"copy of it, and it cannot be copied: {error}"
        ) from error


class Memories:
    """An agent with hooks follows one table. It plays the first itself, and a copy of it plays each other."""

    def __init__(self, tables: Tables, agents: Sequence[Agent], seating: Array, new_opponents: bool) -> None:
        self.tables, self.seating = tables, seating
        remembering = {id(agent): agent for agent in agents if has_hooks(agent)}
        copies = {key: _one_a_table(agent, len(tables)) for key, agent in remembering.items()}
        #: For the index of each agent with hooks, who plays at each table.
        self.copies = {index: copies[id(agent)] for index, agent in enumerate(agents) if id(agent) in copies}
        self._sessions: dict[int, tuple[int, int]] = {}  # the one that each copy was last told of
        self._slots: tuple[int, Array] | None = None  # the seeding, and each slot's episode and agent
        if new_opponents and tables.options.episode == "hand":
            start_sessions([agent for row in copies.values() for agent in row])

    def agent_at(self, index: int, row: int) -> Any:
        """The agent with hooks at a table, once it knows of the session or game that is being played."""
        agent, tables = self.copies[index][row], self.tables
        if tables.options.episode != "hand":
            session = tables.seeding, int(tables.episodes(np.array([row]))[0])
            if self._sessions.get(id(agent)) != session:
                self._sessions[id(agent)] = session
                start_sessions([agent])
        return agent

    def end_hands(self, rows: Array) -> None:
        tables = self.tables
        for row in rows.tolist():
            public = tables.simulation_data(row)
            deal = public.round_data
            for seat, index in enumerate(self.seating[row, tables.players[row]].tolist()):
                if index in self.copies and (own := tables.player_data(row, seat)).hole_cards:
                    agent = self.agent_at(index, row)
                    if hasattr(agent, "end_hand"):
                        reward = (deal.payouts[seat] - deal.total_bets[seat]) / tables.options.big_blind
                        call(agent, "end_hand", own, public, reward)

    def slots(self, index: int, rows: Array) -> tuple[Array, Array]:
        """Each row's slot, and whether this is the agent's first decision there in this episode."""
        tables = self.tables
        if self._slots is None or self._slots[0] != tables.seeding:
            self._slots = tables.seeding, np.full((2, self.seating.size), -1)
        slots = rows * tables.options.num_players + tables.players[rows, tables.to_act[rows]]
        before, now = self._slots[1], np.stack([tables.episodes(rows), np.full(len(rows), index)])
        starts = (before[:, slots] != now).any(axis=0)
        before[:, slots] = now
        return slots, starts
