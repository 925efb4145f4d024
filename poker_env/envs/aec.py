"""The PettingZoo AEC environment."""

import copy
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from poker_engine.hand.state import State, refusal
from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.observers import ObserverSpec, map_arrays, observer_of
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.records import EPISODE_OVER, TRUNCATED, Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.setups import restart, setup_in
from poker_engine.tables.stepping import (
    HAND_ENDED,
    PLAYER,
    WAS_MASKED,
    next_player,
    observe_one,
    settle_one,
    start_one,
    step_one,
)
from poker_engine.tables.tables import FIRST_ROW, Tables, checked_all_in_ev
from poker_engine.terms import KINDS, Action, LegalActions
from poker_engine.validation import PathLike, seed_or_entropy, whole
from poker_env.envs.observing import OTHER_KINDS, agent_space, readable_observation
from poker_env.envs.spaces import RENDER_METADATA, check_render_mode, menu_space, render_state, state_space
from poker_env.envs.text import read_reply
from poker_env.running.recording import open_history, record_hands

_BY_AGENT = ("rewards", "_cumulative_rewards", "terminations", "truncations", "_seats")
_SHALLOW = ("agents", "possible_agents", "_totals", *_BY_AGENT)  # they hold only plain values
_SHARED = ("observation_spaces", "state_space", "_lent_spaces")


class HoldemEnv(AECEnv):  # type: ignore[misc]
    """Poker, one decision at a time. Make one with `poker_env.env`.

    `observation` is "flat", "tokens", "box", "structured" or "text". `history` appends finished hands to a
    `.phhs` file. With `all_in_ev`, the reward of an all-in is its expected value. Other keywords are those of
    `TableOptions`. `deepcopy` and pickle keep the hand.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "holdem_v0", "is_parallelizable": False, **RENDER_METADATA}

    def __init__(
        self,
        *,
        render_mode: str | None = None,
        observation: ObserverSpec = "flat",
        history: PathLike | None = None,
        all_in_ev: bool = False,
        **options: Any,
    ) -> None:
        table = TableOptions.from_keywords(options)
        if not (isinstance(observation, str) and observation in OTHER_KINDS):
            observer_of(observation, *OTHER_KINDS)
        self.render_mode, self._kind = check_render_mode(render_mode), observation
        self._all_in_ev = checked_all_in_ev(all_in_ev, table)
        self._tables = Tables(1, table, one_episode=True, rewards=True)
        record_hands(self._tables, open_history(history, table))
        self._size, self._num_actions = table.layout.size, table.num_actions
        self._totals = np.zeros((1, table.num_players))
        self._checks = table.strict or table.check_invariants
        self._listen()

        self.possible_agents = [f"player_{player}" for player in range(table.num_players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._lent_spaces: dict[str, tuple[Any, Any]] | None = None  # see `__deepcopy__`
        self.agents: list[str] = []
        self.agent_selection = self.possible_agents[0]
        self._started = False
        self._rewarded = False  # whether `rewards` holds anything but zeros
        #: In a game or a session, the latest hand to finish; `hand` is then already the next one.
        self.previous_hand: State | None = None

    def _listen(self) -> None:
        if self.options.episode != "hand":
            self._tables.listeners.append(self._keep_hand)

    def _keep_hand(self, rows: Array) -> None:
        self.previous_hand = self._tables.state(0)
        if self.render_mode == "human" and self._tables.status[0] < EPISODE_OVER:
            self.render()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._listen()

    def __deepcopy__(self, memo: dict[int, Any]) -> "HoldemEnv":
        """Search copies an env at every node, so its spaces, which are slow, are shared or copied later."""
        twin = memo[id(self)] = object.__new__(type(self))
        values = vars(self).copy()
        if own := values.pop("action_spaces", None):
            generators = {agent: getattr(space, "_np_random", None) for agent, space in own.items()}
            values["_lent_spaces"] = {
                agent: (own[agent], rng and rng.bit_generator.state) for agent, rng in generators.items()
            }
        for name, value in values.items():
            if name in _SHALLOW:
                values[name] = value.copy()
            elif name == "infos":
                values[name] = {agent: info.copy() for agent, info in value.items()}
            elif not (value is None or type(value) in (bool, int, str) or name in _SHARED):
                values[name] = copy.deepcopy(value, memo)
        twin.__setstate__(values)
        return twin

    @cached_property
    def action_spaces(self) -> dict[str, "spaces.Discrete[Any]"]:
        if self._lent_spaces is None:
            return {agent: menu_space(self.options) for agent in self.possible_agents}
        own = {agent: copy.deepcopy(space) for agent, (space, _) in self._lent_spaces.items()}
        for agent, (_, generator) in self._lent_spaces.items():
            if generator:
                own[agent].np_random.bit_generator.state = generator
        return own

    @cached_property
    def observation_spaces(self) -> dict[str, "spaces.Space[Any]"]:
        return {agent: agent_space(self._kind, self.options) for agent in self.possible_agents}

    @cached_property
    def state_space(self) -> spaces.Box:
        return state_space(self.options)

    def observation_space(self, agent: str) -> Any:
        self._seat(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[Any]":
        self._seat(agent)
        return self.action_spaces[agent]

    @property
    def options(self) -> TableOptions:
        return self._tables.options

    @property
    def layout(self) -> ObservationLayout:
        return self.options.layout

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start an episode.

        `options` may give a `state`; or a `deck` or the `hole` cards and `board`, the `button` and `stacks`.
        """
        tables, table, everyone = self._tables, self._tables.options, self.possible_agents
        if seed is not None or not self._started:
            seed = seed_or_entropy(seed)
        setup = setup_in(options)
        if setup or seed is not None or self._checks:
            restart(tables, FIRST_ROW, seed, {0: setup})
            player = self._turn()
        else:
            player = start_one.call(tables.data, tables.settings)

        if table.shuffle_seats:
            self._seats = {everyone[who]: seat for seat, who in enumerate(tables.players[0].tolist())}
        self.agents = agents = everyone.copy()
        if setup and table.episode == "game" and not table.rebuy:
            out = tables.state(0).out
            self.agents = agents = [agent for agent in everyone if not out[self._seats[agent]]]
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {
            agent: {"seat": self._seats[agent], "masked_action": False} for agent in agents
        }
        self.agent_selection = everyone[player]
        self._started, self._rewarded, self.previous_hand = True, False, None
        if self.render_mode == "human" or self._kind == "box":
            self._show()

    def step(self, action: int | np.integer[Any] | Action | str | None) -> None:
        """Play a menu action, an exact `Action`, or in a text env a reply.

        An agent whose episode is over takes None. A reply that is refused checks or folds: the agent's info
        then has `masked_action`, and the reason as `reply_error`.
        """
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
                if isinstance(action, str) and self._kind == "text":
                    self._play_reply(agent, action)
                    return
                action = whole("action", action, 0, self._num_actions - 1)
            if self._checks:
                masked = tables.play_indices(FIRST_ROW, np.array([action]))[0]
                result = self._turn() | int(masked) * WAS_MASKED
            else:
                tables.make_room()
                result = step_one.call(tables.data, tables.settings, action)

        self._cumulative_rewards[agent] = 0.0
        if self._rewarded:
            self.rewards, self._rewarded = dict.fromkeys(self.agents, 0.0), False
        if result > PLAYER or self.infos[agent]["masked_action"]:
            self._follow_up(agent, result)
        else:
            self.agent_selection = self.possible_agents[result]
        if self.render_mode == "human" or self._kind == "box":
            self._show()

    def _show(self) -> None:
        if self._kind == "box":
            for agent, info in self.infos.items():
                self.infos[agent] = {**info, "action_mask": self._look(self._seats[agent])[1]}
        if self.render_mode == "human":
            self.render()

    def _turn(self) -> int:
        return next_player(self._tables.data)

    def _play_exactly(self, action: Action) -> int:
        legal = self._tables.legal_actions(0)
        if not legal.allows(action):
            raise refusal(action, self._seats[self.agent_selection], legal)
        self._tables.play_actions(FIRST_ROW, np.array([[action.kind, action.amount]], np.int64))
        return self._turn()

    def _play_reply(self, agent: str, reply: str) -> None:
        (kind, amount), error = read_reply(self._tables, 0, reply)
        HoldemEnv.step(self, Action(KINDS[kind], amount))  # a subclass's `step` has seen this move already
        self.infos[agent] = {**self.infos[agent], "masked_action": bool(error), "reply_error": error}

    def _follow_up(self, agent: str, result: int) -> None:
        masked = bool(result & WAS_MASKED)
        if masked != self.infos[agent]["masked_action"]:
            self.infos[agent] = {**self.infos[agent], "masked_action": masked}
        if self.infos[agent].get("reply_error"):
            self.infos[agent] = {**self.infos[agent], "reply_error": ""}
        if result & HAND_ENDED:
            self._end_hand()
        else:
            self.agent_selection = self.possible_agents[result & PLAYER]
        if masked:
            self._tables.warn_masked()

    def _end_hand(self) -> None:
        tables, table, totals = self._tables, self._tables.options, self._totals
        totals.fill(0)
        if tables.listeners or self._checks:
            status = tables.settle(FIRST_ROW, totals, all_in_ev=self._all_in_ev)[0]
        else:
            status = settle_one(tables.data, tables.settings, totals, self._all_in_ev)

        rewards, cumulative, unit = self.rewards, self._cumulative_rewards, table.reward_unit
        for agent, total in zip(self.possible_agents, totals[0].tolist(), strict=True):
            if total and agent in rewards:
                rewards[agent] = total / unit
                cumulative[agent] += total / unit
        self._rewarded = True
        if status == EPISODE_OVER:
            self.terminations = dict.fromkeys(self.agents, True)
        else:
            busted = tables.busted(FIRST_ROW)[0]
            for agent in self.agents:
                self.terminations[agent] = bool(busted[self._seats[agent]])
                self.truncations[agent] = bool(status == TRUNCATED) and not self.terminations[agent]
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

    def _look(self, seat: int) -> tuple[Array, Array]:
        observation, mask = np.empty(self._size, np.float32), np.empty(self._num_actions, np.int8)
        observe_one.call(self._tables.data, self._tables.settings, seat, observation, mask)
        return observation, mask

    def observe(self, agent: str) -> Any:
        """New arrays of what `agent` can see, and of what it may do."""
        seat = self._seats.get(agent)
        if seat is None or not self._started:
            seat = self._seat(agent)
            self._require_reset()
        kind, tables = self._kind, self._tables
        if kind == "flat":
            observation, mask = self._look(seat)
        elif kind == "box":
            return self._look(seat)[0]
        else:
            seats = np.array([seat])
            mask = tables.masks(FIRST_ROW, seats)[0]
            if isinstance(kind, str) and kind in OTHER_KINDS:
                observation = readable_observation(kind, tables, seat, self.previous_hand)
            else:
                observation = map_arrays(lambda rows: rows[0], tables.observations(FIRST_ROW, seats, kind))
        return {"observation": observation, "action_mask": mask}

    def state(self) -> Array:
        """For centralised critics: every seat's hole cards, then the simulation block as seat 0 sees it."""
        hand = self.hand
        cards = np.zeros((hand.num_seats, 52), np.float32)
        for seat in range(hand.num_seats):
            cards[seat, hand.hole(seat)] = 1
        public = self._look(0)[0][self.layout.simulation_block]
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
    """A PettingZoo AEC env. It takes the table options, and the other arguments of `HoldemEnv`."""
    return HoldemEnv(**options)
