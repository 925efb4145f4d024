"""`Lineup`: who sits where at many tables, with what the agents remember of each table."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, adapt
from poker_agents.adapter.base import NOT_COMPILED
from poker_agents.bots.agents import bot_choices
from poker_agents.loading import AgentSpec, seat_all
from poker_agents.pool import Mixture
from poker_agents.protocol import Agent
from poker_engine.rules.records import PLAYING, Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables, require_a_decision
from poker_engine.validation import ordered, whole
from poker_env.running.bot_play import Bots, choose_for_bots, play_bots
from poker_env.running.jobs import stop_if_abandoned
from poker_env.running.style import count_actions

LEARNER = -1  # in `seating`: a player whose actions come from outside
_LONE_EPISODES = 16  # in a batch of tables, for the members of pools that follow one hand at a time


def table_for(
    specs: Sequence[AgentSpec | Adapter], options: Mapping[str, Any]
) -> tuple[list[Adapter], TableOptions]:
    """The seated agents, one a player, and the options of their table."""
    specs = ordered("agents", specs)
    players = whole("the number of agents", len(specs), 2, 10)
    if options.get("num_players", players) != players:
        raise ValueError(f"num_players is {options['num_players']!r}, but {players} agents were given")
    table = TableOptions.from_keywords({**options, "num_players": players})
    require_a_decision(table)
    return seat_all(specs, table), table


def _follows_one_hand(agent: Adapter) -> bool:
    return not agent.batched and agent.concurrency == 1


def tables_at_once(agents: Sequence[Adapter], most: int) -> int:
    """An agent that is asked one decision at a time may be following the hand, so it gets one table.

    In a pool it holds up only the tables that have drawn it, which `Lineup.run` plays one after another.
    """

    def limit(agent: Adapter) -> int:
        if isinstance(agent, Mixture) and _follows_one_hand(agent) and not agent.has_hooks:
            chance = float(agent.weights @ [not member.batched for member in agent.members])
            return int(_LONE_EPISODES / max(chance, 1 / most))
        return 1 if agent.has_hooks else most if agent.batched else 2 * agent.concurrency - 1

    return min(most, *map(limit, agents))


def players_of(agents: Sequence[Adapter]) -> list[Adapter]:
    """Every agent that may play, once each. A pool stands for its members."""
    return list({id(member.agent): member for agent in agents for member in agent.members}.values())


def start_sessions(agents: Sequence[Adapter]) -> None:
    """Tell each agent, once, that it has new opponents."""
    for agent in players_of(agents):
        agent.start_session()


def _one_a_table(agent: Adapter, count: int) -> list[Adapter]:
    try:
        return [agent, *[agent.duplicate() for _ in range(count - 1)]]
    except Exception as error:
        raise TypeError(
            f"{agent.name} has start_session or end_hand, so each of the {count} tables needs its own "
            f"copy of it, and it cannot be copied: {error}"
        ) from error


class Lineup:
    """`seating[row, player]` is an index into `agents`, or LEARNER. By default, each player has its own.

    A pool's member is drawn for each episode. An agent with hooks follows one table: it plays the first, and
    a copy of it plays each other. Its `end_hand` is called whenever a table is settled, until `leave`.
    """

    def __init__(
        self, tables: Tables, agents: Sequence[Adapter | Agent], *, new_opponents: bool = True
    ) -> None:
        self.tables, players = tables, tables.options.num_players
        given = [adapt(agent, tables.options) for agent in agents]
        self.seating = np.zeros((len(tables), players), np.int64)
        if len(given) == players:
            self.seating[:] = np.arange(players)

        # The members of pools follow the agents that were given. `_playing` is `seating` after the draws.
        self._agents = list(given)
        self._pools: dict[int, tuple[Mixture, int]] = {}  # each, and where its members start
        for index, agent in enumerate(given):
            if isinstance(agent, Mixture):
                self._pools[index] = agent, len(self._agents)
                self._agents += agent.members
        self._playing = self.seating.copy() if self._pools else self.seating
        self._drawn_for = -1, np.full(len(tables), -1)  # the seeding, and each table's episode

        playing = players_of(given)
        self._bots = Bots.of(self._agents)
        self._any_bots = any(agent.bot != NOT_COMPILED for agent in playing)
        self._only_bots = all(agent.bot != NOT_COMPILED for agent in playing)
        # An agent that fills several places is asked once for all of them.
        first = {id(agent.agent): i for i, agent in reversed(list(enumerate(self._agents)))}
        self._same_as = np.array([first[id(agent.agent)] for agent in self._agents] + [LEARNER])
        # Networks of one family are asked together, under the first one's index.
        heads: dict[Hashable, int] = {}
        together = [
            heads.setdefault(agent.family, i) if agent.family and not agent.has_hooks else i
            for i, agent in enumerate(self._agents)
        ]
        self._head, self._has_families = np.array([*together, LEARNER]), len(set(together)) < len(together)

        self._copies = {first[id(a.agent)]: _one_a_table(a, len(tables)) for a in playing if a.has_hooks}
        self._sessions: dict[tuple[int, int], tuple[int, int]] = {}  # the one that each copy was last told of
        self._slots: tuple[int, Array] | None = None  # the seeding, and each slot's episode and agent
        if self._copies:
            tables.listeners.append(self._end_hands)
            if new_opponents and tables.options.episode == "hand":
                start_sessions([agent for copies in self._copies.values() for agent in copies])

    def leave(self) -> None:
        if self._copies:
            self.tables.listeners.remove(self._end_hands)

    def draw(self, rows: Array) -> None:
        """Draw a member for each seat that a pool has at these tables, with the tables' own generators."""
        if not self._pools:
            return
        self._playing[rows] = seating = self.seating[rows]
        for player in range(seating.shape[1]):
            for index, (pool, first) in self._pools.items():
                if len(theirs := rows[seating[:, player] == index]):
                    self._playing[theirs, player] = first + pool.member_numbers(self.tables.uniforms(theirs))
        self._drawn_for[1][rows] = self.tables.episodes(rows)
        self._drawn_for = self.tables.seeding, self._drawn_for[1]

    def _draw_for_new_episodes(self, rows: Array) -> None:
        if self._pools:
            seeding, episodes = self._drawn_for
            if seeding != self.tables.seeding:
                episodes[:] = -1
            self.draw(rows[episodes[rows] != self.tables.episodes(rows)])

    def drawn(self, rows: Array, players: slice) -> tuple[Array, Array]:
        """The names and the places in their pool of some players, who must all come from the same pool."""
        pool, first = next(iter(self._pools.values()))
        members = (self._playing[rows, players] - first) % len(pool.members)
        return pool.names[members], pool.places[members]

    def _to_act(self, rows: Array) -> Array:
        who: Array = self._same_as[self._playing[rows, self.tables.players[rows, self.tables.to_act[rows]]]]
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
        tables, has_learner = self.tables, (self.seating[0] == LEARNER).any()
        # With nobody to look at the hands, the bots settle them too, and their histories need not be kept.
        bots_alone = self._only_bots and not self._pools and not has_learner
        watched = bool(tables.listeners) or tables.options.check_invariants or not bots_alone

        def let_bots_play(rows: Array) -> None:
            stop_if_abandoned()
            if self._any_bots:
                play_bots(tables, rows, self._playing, self._bots, chips, styles, all_in_ev, watched)
            if len(over := rows[tables.records["unsettled"][rows]]):
                tables.settle(over, chips, all_in_ev=all_in_ev)
                if after_settling:
                    after_settling(over)

        def play(rows: Array, actions: Array) -> None:
            tables.play_actions(rows, actions)
            if styles is not None:
                tables.call(count_actions, rows, styles)

        def play_alone(rows: Array, episode: int | None = None) -> None:
            """One table, with plain numbers in place of arrays. It stops at the end of any `episode`."""
            row = int(rows[0])
            while True:
                let_bots_play(rows)
                if tables.status[row] != PLAYING:
                    return
                self._draw_for_new_episodes(rows)
                index = int(self._same_as[self._playing[row, tables.players[row, tables.to_act[row]]]])
                if index == LEARNER or (episode is not None and episode != tables.episodes(rows)[0]):
                    return
                if self._agents[index].bot == NOT_COMPILED:
                    play(rows, self._actions(index, rows))

        self._draw_for_new_episodes(rows)
        while len(rows) > 1:
            let_bots_play(rows)
            rows = rows[tables.status[rows] == PLAYING]
            self._draw_for_new_episodes(rows)
            who = self._to_act(rows)
            rows, who = rows[who != LEARNER], who[who != LEARNER]
            for index, places in self._to_ask(who):
                if self._pools and not has_learner and _follows_one_hand(self._agents[index]):
                    for row in rows[places, None]:
                        play_alone(row, tables.episodes(row)[0])
                else:
                    play(rows[places], self._actions_of(who[places], rows[places]))
        if len(rows):
            play_alone(rows)

    def _to_ask(self, who: Array) -> list[tuple[int, Array]]:
        """The agents among these that are not compiled, or the heads of their families, with their places."""
        if self._only_bots:
            return []
        heads = self._head[who]
        present = np.bincount(heads).nonzero()[0].tolist()
        return [
            (head, (heads == head).nonzero()[0]) for head in present if self._agents[head].bot == NOT_COMPILED
        ]

    def _actions_of(self, who: Array, rows: Array) -> Array:
        """`_actions`, for one agent or several of one family."""
        if not self._has_families or who.min() == who.max():
            return self._actions(int(who[0]), rows)
        order, counts = np.argsort(who), np.bincount(who)
        indices = np.flatnonzero(counts)
        ends = counts[indices].cumsum().tolist()
        parts = map(slice, [0, *ends], ends)
        peers = [(self._agents[i], part) for i, part in zip(indices.tolist(), parts, strict=True)]
        actions = np.empty((len(rows), 2), np.int64)
        actions[order] = peers[0][0].choose_together(peers, self.tables, rows[order])
        return actions

    def play_turn(self, row: int) -> None:
        """Play one action at one table, and leave a finished hand unsettled."""
        rows = np.array([row])
        self._draw_for_new_episodes(rows)
        self.tables.play_actions(rows, self._actions(int(self._to_act(rows)[0]), rows))

    def choose(self, rows: Array) -> Array:
        """The menu actions nearest to what the agents would play, without playing them."""
        tables = self.tables
        if self._only_bots and len(self._agents) == 1 and self._bots.habits is None:
            return bot_choices(tables, rows, self._agents[0].bot)
        self._draw_for_new_episodes(rows)
        indices = np.zeros(len(rows), np.int64)
        if self._any_bots:
            indices = choose_for_bots(tables, rows, self._playing, self._bots)
        if not self._only_bots:
            who = self._to_act(rows)
            for _, places in self._to_ask(who):
                indices[places] = tables.nearest(rows[places], self._actions_of(who[places], rows[places]))
        return indices

    def turns(self, rows: Array) -> Iterator[tuple[Adapter, Array, Callable[[], Array]]]:
        """Each agent that is to act at these tables, its places in `rows`, and a call that asks it there."""
        self._draw_for_new_episodes(rows)
        who = self._to_act(rows)
        for index in np.flatnonzero(np.bincount(who)).tolist():
            theirs = np.flatnonzero(who == index)
            has_copies = index in self._copies
            for places in theirs[:, None] if has_copies else [theirs]:
                agent = self._copy_at(index, int(rows[places[0]])) if has_copies else self._agents[index]
                yield agent, places, partial(self._actions, index, rows[places])

    def _actions(self, index: int, rows: Array) -> Array:
        """What an agent plays at these tables, as rows of kind and amount."""

        def ask(agent: Adapter, rows: Array) -> Array:
            return agent.choose(self.tables, rows, lambda: self._slots_and_starts(index, rows))

        if index not in self._copies:
            return ask(self._agents[index], rows)
        return np.concatenate([ask(self._copy_at(index, row), np.array([row])) for row in rows.tolist()])

    def _copy_at(self, index: int, row: int) -> Adapter:
        """The agent with hooks at a table, once it knows of the session or game that is being played."""
        agent, tables = self._copies[index][row], self.tables
        if tables.options.episode != "hand":
            session = tables.seeding, int(tables.episodes(np.array([row]))[0])
            if self._sessions.get((index, row)) != session:
                self._sessions[index, row] = session
                agent.start_session()
        return agent

    def _end_hands(self, rows: Array) -> None:
        self._draw_for_new_episodes(rows)  # a hand may be over as soon as it is dealt
        for row in rows.tolist():
            by_seat = self._same_as[self._playing[row, self.tables.players[row]]]
            for seat, index in enumerate(by_seat.tolist()):
                if index in self._copies:
                    self._copy_at(index, row).end_hand(self.tables, row, seat)

    def _slots_and_starts(self, index: int, rows: Array) -> tuple[Array, Array]:
        """Each row's slot, and whether this is the agent's first decision there in this episode."""
        tables = self.tables
        if self._slots is None or self._slots[0] != tables.seeding:
            self._slots = tables.seeding, np.full((2, self.seating.size), -1)
        slots = rows * tables.options.num_players + tables.players[rows, tables.to_act[rows]]
        before, now = self._slots[1], np.stack([tables.episodes(rows), np.full(len(rows), index)])
        starts = (before[:, slots] != now).any(axis=0)
        before[:, slots] = now
        return slots, starts
