"""The PettingZoo AEC environment."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from poker_engine.compiled.jit import kernel, rule
from poker_engine.hand.state import State
from poker_engine.hand.transitions import refusal
from poker_engine.observations.flat import observe, write_mask
from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.pots import net_chips
from poker_engine.rules.records import (
    EPISODE_OVER,
    HAND_OVER,
    PLAYING,
    RECENT_ACTIONS,
    TRUNCATED,
    Array,
    Table,
)
from poker_engine.rules.table import next_hand, play_index
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Action, LegalActions
from poker_engine.validation import choice, seed_value, whole
from poker_env.envs.rendering import RENDER_METADATA, check_render_mode, render_state
from poker_env.envs.spaces import flat_space, mask_space, menu_space, structured, structured_space
from poker_env.running.tables import FIRST_ROW, PathLike, Tables, seed_or_entropy, spot_in

# A step's result is the next player, with these bits above it.
_PLAYER, _MASKED, _HAND_ENDED, _FULL_RING = 15, 16, 32, 64


@rule
def _next_player(table: Table) -> Any:
    return table.player[table.hand.to_act] + 0 if table.status == PLAYING else _HAND_ENDED


@kernel
def _start_episode(tables: Array, settings: Array) -> int:
    tables[0].status = EPISODE_OVER
    next_hand(tables[0], settings[0])
    return int(_next_player(tables[0]))


@kernel
def _step(tables: Array, settings: Array, index: int) -> int:
    table = tables[0]
    masked = table.status == PLAYING and play_index(table, settings[0], index)  # see `kernels.play_indices`
    return int(
        _next_player(table) | masked * _MASKED | (table.hand.num_actions % RECENT_ACTIONS == 0) * _FULL_RING
    )


@kernel
def _observe(tables: Array, settings: Array, seat: int, observation: Array, mask: Array) -> None:
    observe(tables[0], settings[0], seat, observation)
    write_mask(tables[0], seat, mask)


@kernel
def _add_results(tables: Array, totals: Array) -> int:
    table = tables[0]
    for seat in range(len(totals)):
        totals[table.player[seat]] += net_chips(table.hand, seat)
    return int(table.status)


class HoldemEnv(AECEnv):  # type: ignore[misc]
    """No-limit Texas hold'em, one decision at a time. Make one with `poker_env.env`.

    `observation` is "flat" or "structured". `history` appends finished hands to a `.phhs` file.
    Other keywords are those of `TableOptions`. `deepcopy` and pickle keep the hand.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "holdem_v0", "is_parallelizable": False, **RENDER_METADATA}

    def __init__(
        self,
        *,
        render_mode: str | None = None,
        observation: str = "flat",
        history: PathLike | None = None,
        **options: Any,
    ) -> None:
        self.options = table = TableOptions.from_keywords(options)
        choice("observation", observation, "flat", "structured")
        self.render_mode = check_render_mode(render_mode)
        self._structured = observation == "structured"
        self._tables = Tables(1, table, history)
        self._size, self._num_actions = table.layout.size, table.num_actions
        self._plain = not (table.strict or table.check_invariants)

        self.possible_agents = [f"player_{player}" for player in range(table.num_players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        make_space = structured_space if self._structured else flat_space
        self.observation_spaces = {
            agent: spaces.Dict(observation=make_space(table), action_mask=mask_space(table))
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: menu_space(table) for agent in self.possible_agents}
        high = np.concatenate(
            [np.ones(52 * table.num_players), table.layout.high[table.layout.simulation_block]]
        )
        self.state_space = spaces.Box(
            np.zeros(len(high), np.float32), high.astype(np.float32), dtype=np.float32
        )

        self.agents: list[str] = []
        self.agent_selection = self.possible_agents[0]
        self._started = False
        self._rewarded = False  # whether `rewards` holds anything but zeros
        #: In a game, the latest hand to finish; `hand` is then already the next one.
        self.previous_hand: State | None = None

    def observation_space(self, agent: str) -> spaces.Dict:
        self._seat(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[Any]":
        self._seat(agent)
        return self.action_spaces[agent]

    @property
    def layout(self) -> ObservationLayout:
        return self.options.layout

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start an episode. `options` may give its `deck`, `button` and `stacks`; other keys are ignored."""
        tables = self._tables
        if seed is not None or not self._started:
            seed = seed_or_entropy(seed)
        spot = spot_in(options)
        if spot or self.options.check_invariants:
            tables.set_up(seed, spot)
            player = int(tables.players[0, tables.to_act[0]])
        else:
            if seed is not None:
                tables.seed(seed_value(seed))
            player = _start_episode(tables.records, tables.settings)

        everyone = self.possible_agents
        if self.options.shuffle_seats:
            self._seats = {everyone[who]: seat for seat, who in enumerate(tables.players[0].tolist())}
        self.agents = agents = everyone.copy()
        if spot and self.options.episode == "game":
            out = self._tables.state(0).out
            self.agents = agents = [agent for agent in everyone if not out[self._seats[agent]]]
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = self.terminations.copy()
        self.infos = {agent: {"seat": self._seats[agent], "masked_action": False} for agent in agents}
        self.agent_selection = everyone[player]
        self._started, self._rewarded, self.previous_hand = True, False, None
        if self.render_mode == "human":
            self.render()

    def step(self, action: int | np.integer[Any] | Action | None) -> None:
        """Play a menu action, or an exact `Action`. An agent whose episode is over takes None."""
        if not self.agents:
            raise ValueError("the episode is over: call reset()" if self._started else "call reset() first")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._retire(agent, action)
            return
        tables = self._tables
        if isinstance(action, Action):
            result = self._play_exactly(action)
        else:
            if type(action) is not int or not 0 <= action < self._num_actions:
                action = whole("action", action, 0, self._num_actions - 1)
            if self._plain:
                result = _step(tables.records, tables.settings, action)
            else:
                masked = tables.play_indices(FIRST_ROW, np.array([action]))[0]
                result = self._turn() | int(masked) * _MASKED

        self._cumulative_rewards[agent] = 0.0
        if self._rewarded:
            self.rewards, self._rewarded = dict.fromkeys(self.agents, 0.0), False
        if result > _PLAYER or self.infos[agent]["masked_action"]:
            self._follow_up(agent, result)
        else:
            self.agent_selection = self.possible_agents[result]
        if self.render_mode == "human":
            self.render()

    def _turn(self) -> int:
        tables = self._tables
        return int(tables.players[0, tables.to_act[0]]) if tables.status[0] == PLAYING else _HAND_ENDED

    def _play_exactly(self, action: Action) -> int:
        legal = self._tables.legal_actions(0)
        if not legal.allows(action):
            raise refusal(action, self._seats[self.agent_selection], legal)
        self._tables.play_actions(FIRST_ROW, np.array([[action.kind, action.amount]], np.int64))
        return self._turn()

    def _follow_up(self, agent: str, result: int) -> None:
        masked = bool(result & _MASKED)
        if masked != self.infos[agent]["masked_action"]:
            self.infos[agent] = {**self.infos[agent], "masked_action": masked}
        if result & _FULL_RING:
            self._tables.save_rings(FIRST_ROW)
        if result & _HAND_ENDED:
            self._end_hand()
        else:
            self.agent_selection = self.possible_agents[result & _PLAYER]
        if masked:
            self._tables.warn_masked()

    def _end_hand(self) -> None:
        tables, game = self._tables, self.options.episode == "game"
        totals = np.zeros(len(self.possible_agents), np.int64)
        status = HAND_OVER
        while status == HAND_OVER:  # in a game, forced bets alone can finish several hands in a row
            status = _add_results(tables.records, totals)
            tables.record(FIRST_ROW)
            if game:
                self.previous_hand = tables.state(0)
            if status == HAND_OVER:
                if self.render_mode == "human":
                    self.render()
                tables.deal(FIRST_ROW)
                status = PLAYING if tables.status[0] == PLAYING else HAND_OVER

        big_blind, rewards, cumulative = self.options.big_blind, self.rewards, self._cumulative_rewards
        for agent, chips in zip(self.possible_agents, totals.tolist(), strict=True):
            if chips:
                rewards[agent] = chips / big_blind
                cumulative[agent] += chips / big_blind
        self._rewarded = True
        if status == EPISODE_OVER:
            self.terminations = dict.fromkeys(self.agents, True)
        else:
            out = self.simulation_data().game_data.out
            for agent in self.agents:
                self.terminations[agent] = out[self._seats[agent]]
                self.truncations[agent] = status == TRUNCATED and not self.terminations[agent]
        self._select_next()

    def _select_next(self) -> None:
        """Agents whose episode is over come first, so that each sees its last reward."""
        for agent in self.agents:
            if self.terminations[agent] or self.truncations[agent]:
                self.agent_selection = agent
                return
        if self.agents:
            self.agent_selection = self.possible_agents[self._turn()]

    def _retire(self, agent: str, action: object) -> None:
        if action is not None:
            raise ValueError(f"the episode is over for {agent}, whose only action is None, got {action!r}")
        del self.terminations[agent], self.truncations[agent], self.infos[agent]
        del self.rewards[agent], self._cumulative_rewards[agent]
        self.agents.remove(agent)
        if self._rewarded:
            self.rewards, self._rewarded = dict.fromkeys(self.agents, 0.0), False
        self._select_next()

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """The selected agent, until the episode is over or `max_iter` turns have passed."""
        self._require_reset()
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def observe(self, agent: str) -> dict[str, Any]:
        """New arrays of what `agent` can see, and of what it may do."""
        seat = self._seats.get(agent)
        if seat is None or not self._started:
            seat = self._seat(agent)
            self._require_reset()
        tables = self._tables
        observation, mask = np.empty(self._size, np.float32), np.empty(self._num_actions, np.int8)
        _observe(tables.records, tables.settings, seat, observation, mask)
        if self._structured:
            return {
                "observation": structured(self.player_data(agent), self.simulation_data()),
                "action_mask": mask,
            }
        return {"observation": observation, "action_mask": mask}

    def state(self) -> Array:
        """For centralised critics: every seat's hole cards, then the simulation block as seat 0 sees it."""
        hand = self.hand
        cards = np.zeros((hand.num_seats, 52), np.float32)
        for seat in range(hand.num_seats):
            cards[seat, hand.hole(seat)] = 1
        public = self._tables.observe(FIRST_ROW, FIRST_ROW)[0][0, self.layout.simulation_block]
        return np.concatenate([cards.ravel(), public])

    def _require_reset(self) -> None:
        if not self._started:
            raise ValueError("call reset() first")

    def _seat(self, agent: str) -> int:
        if agent not in self._seats:
            raise ValueError(f"unknown agent {agent!r}: the agents are {', '.join(self.possible_agents)}")
        return self._seats[agent]

    @property
    def hand(self) -> State:
        """A copy of the engine's state, hidden cards included."""
        self._require_reset()
        return self._tables.state(0)

    def player_data(self, agent: str | None = None) -> PlayerData:
        """What only `agent` sees; by default, the selected agent."""
        self._require_reset()
        return self._tables.player_data(0, self._seat(self.agent_selection if agent is None else agent))

    def simulation_data(self) -> SimulationData:
        """What everyone sees."""
        self._require_reset()
        return self._tables.simulation_data(0)

    def legal_actions(self) -> LegalActions:
        """The exact actions open to the seat to act."""
        self._require_reset()
        return self._tables.legal_actions(0)

    def render(self) -> Any:
        """The table as a spectator sees it, with every hand face up."""
        names = sorted(self.possible_agents, key=self._seats.__getitem__)
        return render_state(self.hand, names, self.render_mode)

    def close(self) -> None:
        """There is nothing to release: no window is opened, and a history is written hand by hand."""


def env(**options: Any) -> HoldemEnv:
    """A PettingZoo AEC env. It takes the table options, `render_mode`, `observation` and `history`."""
    return HoldemEnv(**options)
