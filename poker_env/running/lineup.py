"""`Lineup`: the agents at many tables, each asked for its actions in the fastest way that it allows."""

from collections.abc import Callable, Sequence

import numpy as np

from poker_agents.abilities import acts_in_batches
from poker_agents.bots.agents import NOT_COMPILED, bot_choices, strategy_of
from poker_agents.calling import ask_batch, ask_each
from poker_agents.protocol import Agent
from poker_engine.rules.records import PLAYING, Array
from poker_engine.tables.tables import Tables
from poker_env.running.bot_play import choose_for_bots, play_bots
from poker_env.running.jobs import stop_if_abandoned
from poker_env.running.memories import Memories
from poker_env.running.style import count_actions

LEARNER = -1  # in `seating`: a player whose actions come from outside


class Lineup:
    """`seating[row, player]` is an index into `agents`, or LEARNER.

    With an agent for each player, it is theirs. Agents' `end_hand` hooks are called whenever the tables are
    settled, until `leave`.
    """

    def __init__(self, tables: Tables, agents: Sequence[Agent], *, new_opponents: bool = True) -> None:
        self.tables, self.agents = tables, list(agents)
        players = tables.options.num_players
        self.seating = np.zeros((len(tables), players), np.int64)
        if len(agents) == players:
            self.seating[:] = np.arange(players)
        strategies = [strategy_of(agent) for agent in agents]
        self._bots = np.array([*strategies, NOT_COMPILED])  # LEARNER indexes the last
        self._any_bots, self._only_bots = set(strategies) != {NOT_COMPILED}, NOT_COMPILED not in strategies
        self._one_bot = self._only_bots and len(agents) == 1
        # An agent that fills several places is asked once for all of them.
        first = {id(agent): i for i, agent in reversed(list(enumerate(agents)))}
        self._same_as = np.array([first[id(agent)] for agent in agents] + [LEARNER])
        self._memories = Memories(tables, agents, self.seating, new_opponents)
        if self._memories.copies:
            tables.listeners.append(self._memories.end_hands)

    def leave(self) -> None:
        if self._memories.copies:
            self.tables.listeners.remove(self._memories.end_hands)

    def agents_to_act(self, rows: Array) -> Array:
        who: Array = self._same_as[self.seating[rows, self.tables.players[rows, self.tables.to_act[rows]]]]
        return who

    def run(
        self,
        rows: Array,
        chips: Array,
        *,
        all_in_ev: bool | None = None,
        styles: Array | None = None,
        after_settling: Callable[[Array], object] | None = None,
    ) -> None:
        """Play and settle until each table stops, or it is the learner's turn.

        `chips[row]` gains each player's results.
        """
        tables, checked = self.tables, self.tables.options.check_invariants
        # With nobody to look at the hands, the bots settle them too, and their histories need not be kept.
        watched = bool(
            tables.listeners or checked or not self._only_bots or (self.seating[0] == LEARNER).any()
        )
        while len(rows):
            stop_if_abandoned()
            if self._any_bots:
                play_bots(tables, rows, self.seating, self._bots, chips, styles, all_in_ev, watched)
            if len(over := rows[tables.records["unsettled"][rows]]):
                tables.settle(over, chips, all_in_ev=all_in_ev)
                if after_settling:
                    after_settling(over)
            rows = rows[tables.status[rows] == PLAYING]
            who = self.agents_to_act(rows)
            rows, who = rows[who != LEARNER], who[who != LEARNER]
            for index in self._to_ask(who):
                asked = rows[who == index]
                tables.play_actions(asked, self._actions(index, asked))
                if styles is not None:
                    tables.call(count_actions, asked, styles)

    def _to_ask(self, who: Array) -> list[int]:
        """The agents among these that are not compiled."""
        if self._only_bots:
            return []
        return [
            index for index in np.flatnonzero(np.bincount(who)).tolist() if self._bots[index] == NOT_COMPILED
        ]

    def play_turn(self, row: int) -> None:
        """Play one action at one table, and leave a finished hand unsettled."""
        rows = np.array([row])
        index = int(self.agents_to_act(rows)[0])
        if self._bots[index] == NOT_COMPILED:
            self.tables.play_actions(rows, self._actions(index, rows))
        else:
            self.tables.play_actions(rows, self.tables.actions_of(rows, self.choose(rows)))

    def choose(self, rows: Array) -> Array:
        """The menu actions nearest to what the agents would play, without playing them."""
        tables = self.tables
        if self._one_bot:
            return bot_choices(tables, rows, self._bots[0])
        indices = np.zeros(len(rows), np.int64)
        if self._any_bots:
            indices = choose_for_bots(tables, rows, self.seating, self._bots)
        if not self._only_bots:
            who = self.agents_to_act(rows)
            for index in self._to_ask(who):
                asked = rows[who == index]
                indices[who == index] = tables.nearest(asked, self._actions(index, asked))
        return indices

    def _actions(self, index: int, rows: Array) -> Array:
        """What an agent that is not compiled plays at these tables, as rows of kind and amount."""
        if index not in self._memories.copies:
            return self._ask(self.agents[index], index, rows)
        each_alone = [
            self._ask(self._memories.agent_at(index, row), index, np.array([row])) for row in rows.tolist()
        ]
        return np.concatenate(each_alone)

    def _ask(self, agent: Agent, index: int, rows: Array) -> Array:
        if acts_in_batches(agent):
            return ask_batch(agent, self.tables, rows, lambda: self._memories.slots(index, rows))
        return ask_each(agent, self.tables, rows)
