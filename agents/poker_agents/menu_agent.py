"""The base of agents that choose from an action menu, and so answer `act` by way of a table record."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from poker_engine.observations.observers import Observation, ObserverSpec
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.records import Array
from poker_engine.tables.from_views import tables_from_views
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import FIRST_ROW, Tables
from poker_engine.terms import KINDS, Action, LegalActions
from poker_engine.validation import instance, seed_value


@functools.lru_cache(maxsize=64)
def _options(num_players: int, bet_sizes: tuple[float, ...], variant: str) -> TableOptions:
    return TableOptions(num_players, bet_sizes=bet_sizes, variant=variant)


def sample_rows(probabilities: Array, uniforms: Array) -> Array:
    """One index a row, drawn with that row's uniform number. An index of probability 0 is never drawn."""
    cumulative = np.cumsum(probabilities, axis=1, dtype=np.float64)
    indices: Array = (cumulative <= (uniforms * cumulative[:, -1])[:, None]).sum(axis=1)
    return indices


def is_built_in(agent: object, name: str) -> bool:
    """Whether a method is this library's own, and not that of a user's class, subclass or patch."""
    method = getattr(agent, name, None)
    package = getattr(method, "__globals__", {}).get("__name__", "").partition(".")[0]
    return getattr(method, "__self__", None) is agent and package in ("poker_agents", "poker_env")


class MenuAgent(ABC):
    """`seed` drives `act` and `act_batch`. A table that runs the agent supplies its own randomness."""

    #: The agent's own menu, or None to use the table's.
    bet_sizes: Sequence[float] | None = None

    def __init__(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(None if seed is None else seed_value(seed))

    def _own_table(self, public: SimulationData, bet_sizes: tuple[float, ...]) -> TableOptions:
        """The options under which `act` builds this agent's observation and menu."""
        return _options(public.num_players, bet_sizes, public.variant)

    @abstractmethod
    def _choose(self, tables: Tables) -> int:
        """A menu action for the seat to act at the one table given."""

    def act(
        self, player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions
    ) -> Action:
        instance("simulation_data", simulation_data, SimulationData)
        sizes = simulation_data.bet_sizes if self.bet_sizes is None else self.bet_sizes
        options = self._own_table(simulation_data, tuple(sizes))
        if (options.num_players, options.variant) != (simulation_data.num_players, simulation_data.variant):
            raise ValueError(f"this agent plays {options.variant} at {options.num_players} seats only")
        tables = tables_from_views(player_data, simulation_data, legal_actions, options)
        kind, amount = tables.actions_of(FIRST_ROW, np.array([self._choose(tables)]))[0].tolist()
        return Action(KINDS[kind], amount)


class MenuPolicy(MenuAgent):
    """An agent that is fully described by `action_probabilities`."""

    #: What `action_probabilities` and `act_batch` take: `"flat"`, `"tokens"` or a `Tokens`.
    observation: ObserverSpec = "flat"

    @abstractmethod
    def action_probabilities(self, observations: Observation, action_masks: Array) -> Array:
        """The chance of each menu action, as `[n, a]`."""

    def act_batch(self, observations: Observation, action_masks: Array) -> Array:
        """A sampled menu action for each row."""
        probabilities = self.action_probabilities(observations, action_masks)
        return sample_rows(probabilities, self._rng.random(len(probabilities)))

    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        """`action_probabilities` at these tables. A policy that reads records overrides it."""
        return self.action_probabilities(*tables.observe(rows, observation=self.observation))

    def _choose(self, tables: Tables) -> int:
        if is_built_in(self, "act_batch") and is_built_in(self, "action_probabilities"):
            return int(sample_rows(self._probabilities_at(tables, FIRST_ROW), self._rng.random(1))[0])
        return int(self.act_batch(*tables.observe(FIRST_ROW, observation=self.observation))[0])
