"""`Dealer`: asks the agents at many tables for their actions, each in the fastest way that it allows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from poker_agents.bots.agents import NOT_COMPILED, choose_bot_actions, strategy_of
from poker_agents.bots.strategies import bot_action
from poker_agents.loading import AgentSpec, agent_name, make_agent
from poker_agents.menu_agent import MenuAgent, sample_rows
from poker_agents.protocol import Agent
from poker_engine.compiled.jit import kernel
from poker_engine.hand.transitions import refusal
from poker_engine.rules.records import PLAYING, RECENT_ACTIONS, Array
from poker_engine.rules.table import play_index
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Action
from poker_env.running import kernels
from poker_env.running.tables import Tables, as_indices

LEARNER = -1  # in `seating`: a player whose actions come from outside


@kernel
def _play_bots(tables: Array, settings: Array, rows: Array, seating: Array, bots: Array, most: int) -> None:
    """Play until a table needs Python: for another kind of agent, or to save its ring of actions."""
    for row in rows:
        table = tables[row]
        for _ in range(most):
            if table.status != PLAYING:
                break
            agent = seating[row, table.player[table.hand.to_act]]
            if agent == LEARNER or bots[agent] == NOT_COMPILED:
                break
            play_index(table, settings[0], bot_action(bots[agent], table, settings[0]))
            if table.hand.num_actions % RECENT_ACTIONS == 0:
                break


def seat_agents(specs: Sequence[AgentSpec], options: TableOptions) -> list[Agent]:
    """The agents for these specs, each of which has accepted the table.

    Seats that name one of our own agents share it, so that it answers for all of them in one batch.
    """
    shared: dict[str, Agent] = {}
    agents = []
    for spec in specs:
        agent = shared[spec] if isinstance(spec, str) and spec in shared else make_agent(spec)
        if isinstance(spec, str) and isinstance(agent, MenuAgent):
            shared[spec] = agent
        if check := getattr(agent, "check_table", None):
            check(options)
        agents.append(agent)
    return agents


def acts_in_batches(agent: Agent) -> bool:
    if isinstance(agent, MenuAgent):  # a subclass that overrides `act` means it to be called
        return getattr(agent.act, "__func__", None) is MenuAgent.act
    return hasattr(agent, "act_batch") or hasattr(agent, "action_probabilities")


def agent_menu(agent: Agent, options: TableOptions) -> TableOptions:
    """The table's options with the agent's own `bet_sizes`, if it has any."""
    sizes = agent.bet_sizes if isinstance(agent, MenuAgent) else None
    return (
        options if sizes is None or tuple(sizes) == options.bet_sizes else replace(options, bet_sizes=sizes)
    )


def checked_probabilities(agent: Any, observations: Array, masks: Array) -> Array:
    probabilities = np.asarray(agent.action_probabilities(observations, masks))
    name = f"{agent_name(agent)}.action_probabilities"
    if probabilities.shape != masks.shape:
        raise ValueError(f"{name} must return shape {masks.shape}, got {probabilities.shape}")
    probabilities = probabilities * masks
    totals = probabilities.sum(axis=1, keepdims=True)
    if not (np.all(probabilities >= 0) and np.all(totals > 0) and np.all(np.isfinite(totals))):
        raise ValueError(f"{name} must be finite, not negative, and above 0 for some unmasked action")
    normalised: Array = probabilities / totals
    return normalised


class Dealer:
    """`seating[row, player]` is an index into `agents`, or LEARNER."""

    def __init__(self, tables: Tables, agents: Sequence[Agent]) -> None:
        self.tables, self.agents = tables, list(agents)
        self.seating = np.zeros((len(tables.records), tables.options.num_players), np.int64)
        self._bots = np.array([strategy_of(agent) for agent in agents], np.int64)
        self._any_bots = bool((self._bots != NOT_COMPILED).any())
        self._menus = [agent_menu(agent, tables.options) for agent in agents]
        # An agent that fills several places is asked once for all of them.
        first = {id(agent): i for i, agent in reversed(list(enumerate(agents)))}
        self._same_as = np.array([first[id(agent)] for agent in agents] + [LEARNER])

    def agents_to_act(self, rows: Array) -> Array:
        who: Array = self._same_as[self.seating[rows, self.tables.players[rows, self.tables.to_act[rows]]]]
        return who

    def run(self, rows: Array) -> None:
        """Play each table until its hand is over or it is the learner's turn."""
        tables = self.tables
        most = 1 if tables.options.check_invariants else RECENT_ACTIONS
        while len(rows):
            if self._any_bots:
                tables.change(_play_bots, rows, self.seating, self._bots, most)
            rows = rows[tables.status[rows] == PLAYING]
            who = self.agents_to_act(rows)
            rows, who = rows[who != LEARNER], who[who != LEARNER]
            for index in sorted(set(who.tolist())):
                if self._bots[index] == NOT_COMPILED:
                    asked = rows[who == index]
                    tables.play_actions(asked, self._actions(index, asked))

    def play_turn(self, row: int) -> None:
        """Play one action at one table."""
        rows = np.array([row])
        index = int(self.agents_to_act(rows)[0])
        if self._bots[index] == NOT_COMPILED:
            self.tables.play_actions(rows, self._actions(index, rows))
        else:
            self.tables.play_indices(rows, self.choose(rows))

    def choose(self, rows: Array) -> Array:
        """The menu actions nearest to what the agents would play, without playing them."""
        tables, who = self.tables, self.agents_to_act(rows)
        indices = np.empty(len(rows), np.int64)
        for index in np.flatnonzero(np.bincount(who)).tolist():
            asked = rows[who == index]
            chosen = np.empty(len(asked), np.int64)
            if self._bots[index] == NOT_COMPILED:
                actions = self._actions(index, asked)
                kernels.nearest_indices(tables.records, tables.settings, asked, actions, chosen)
            else:
                choose_bot_actions(tables.records, tables.settings, asked, self._bots[index], chosen)
            indices[who == index] = chosen
        return indices

    def _actions(self, index: int, rows: Array) -> Array:
        """What an agent that is not compiled plays at these tables, as rows of kind and amount."""
        agent = self.agents[index]
        if acts_in_batches(agent):
            return self._ask_batch(agent, self._menus[index], rows)
        return np.array([self._ask(agent, row) for row in rows.tolist()], np.int64)

    def _ask(self, agent: Agent, row: int) -> tuple[int, int]:
        tables = self.tables
        seat, legal = int(tables.to_act[row]), tables.legal_actions(row)
        action = agent.act(tables.player_data(row, seat), tables.simulation_data(row), legal)
        if not isinstance(action, Action):
            raise TypeError(f"{agent_name(agent)}.act must return an Action, got {action!r}")
        if not legal.allows(action):
            raise ValueError(f"{agent_name(agent)} in {refusal(action, seat, legal)}")
        return action.kind, action.amount

    def _ask_batch(self, agent: Any, menu: TableOptions, rows: Array) -> Array:
        source, places = self.tables, rows
        if menu is not self.tables.options:
            source, places = self.tables.with_menu(rows, menu), np.arange(len(rows))
        observations, masks = source.observe(places)
        if hasattr(agent, "action_probabilities"):
            indices = sample_rows(
                checked_probabilities(agent, observations, masks), self.tables.uniforms(rows)
            )
        else:
            name = f"the actions of {agent_name(agent)}.act_batch"
            indices = as_indices(
                agent.act_batch(observations, masks.copy()), len(rows), menu.num_actions, name
            )
            source.refuse_masked(places, indices)
            if not masks[np.arange(len(rows)), indices].all():
                self.tables.warn_masked()
        actions = np.empty((len(rows), 2), np.int64)
        kernels.actions_of(source.records, source.settings, places, indices, actions)
        return actions
