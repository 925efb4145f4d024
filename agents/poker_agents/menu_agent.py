"""The bases of the built-in agents. Tables ask them on records and states; `act` is for users to call."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, BuiltInAgent, built_in, is_overridden, sample_rows
from poker_agents.adapter.base import declared_sizes
from poker_engine.hand.line import public_key
from poker_engine.hand.state import State
from poker_engine.observations.observers import Observation, ObserverSpec
from poker_engine.observations.views import PlayerData, SimulationData, state_from
from poker_engine.rules.records import Array
from poker_engine.solver.boards import deck_of
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import FIRST_ROW, Tables
from poker_engine.terms import KINDS, Action, LegalActions
from poker_engine.validation import instance, seed_value

_options = functools.lru_cache(maxsize=64)(TableOptions)


class MenuAgent(BuiltInAgent):
    """One that chooses from a menu. `seed` drives `act`; a table supplies its own randomness."""

    #: The agent's own menu, or None to use the table's.
    bet_sizes: Sequence[float] | None = None

    def __init__(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(None if seed is None else seed_value(seed))

    @abstractmethod
    def _choose(self, tables: Tables) -> int:
        """A menu action at the one table given, by the agent's own randomness."""

    @built_in
    def act(
        self, player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions
    ) -> Action:
        """An action from its menu, for the seat whose views these are."""
        state = state_from(player_data, simulation_data)
        instance("legal_actions", legal_actions, LegalActions)
        if state.to_act != player_data.seat:
            raise ValueError(f"it is not the turn of seat {player_data.seat}")
        table = _options(
            state.num_seats,
            bet_sizes=tuple(simulation_data.bet_sizes if self.bet_sizes is None else self.bet_sizes),
            push_fold=not (legal_actions.can_check or legal_actions.can_call),
            variant=simulation_data.variant,
            spot=state.config.spot,
        )
        tables = Tables.holding([state], table)
        kind, amount = tables.actions_of(FIRST_ROW, np.array([self._choose(tables)]))[0].tolist()
        return Action(KINDS[kind], amount)


class RecordPolicy(MenuAgent):
    """One that states its strategy. A subclass writes `_probabilities_at`."""

    @abstractmethod
    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        """`[rows, menu]`, at tables that have its menu. It must read no card that the seat cannot see."""

    def _adapter(self, table: TableOptions, samples: int) -> Adapter:
        return RecordAdapter(self, table, declared_sizes(self))

    def _choose(self, tables: Tables) -> int:
        return int(sample_rows(self._probabilities_at(tables, FIRST_ROW), self._rng.random(1))[0])


class MenuPolicy(RecordPolicy):
    """One that users may also ask about observations. A subclass marks `action_probabilities` `built_in`."""

    #: What `action_probabilities` and `act_batch` take: `"flat"`, `"tokens"` or a `Tokens`.
    observation: ObserverSpec = "flat"

    @abstractmethod
    def action_probabilities(self, observations: Observation, action_masks: Array) -> Array:
        """The chance of each menu action, as `[n, a]`."""

    @built_in
    def act_batch(self, observations: Observation, action_masks: Array) -> Array:
        """A sampled menu action for each row."""
        probabilities = self.action_probabilities(observations, action_masks)
        return sample_rows(probabilities, self._rng.random(len(probabilities)))

    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        return self.action_probabilities(*tables.observe(rows, observation=self.observation))

    def _choose(self, tables: Tables) -> int:
        if is_overridden(self, "act_batch") or is_overridden(self, "action_probabilities"):
            return int(self.act_batch(*tables.observe(FIRST_ROW, observation=self.observation))[0])
        return super()._choose(tables)


class RangePolicy(RecordPolicy):
    """One that works out all holdings at once. A subclass writes `_strategy_at`."""

    @abstractmethod
    def _strategy_at(self, state: State, table: TableOptions) -> Array:
        """`[holdings, menu]` for the seat to act, at a table that has its menu. It reads no hole card."""

    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        return rows_of_strategy(lambda state: self._strategy_at(state, tables.options), tables, rows)

    def _adapter(self, table: TableOptions, samples: int) -> Adapter:
        return RangeAdapter(self, table, declared_sizes(self))


def rows_of_strategy(strategy: Callable[[State], Array], tables: Tables, rows: Array) -> Array:
    """Each table's row of a strategy for all holdings. Tables that differ only in those share a question."""
    strategies: dict[Any, Array] = {}
    places = deck_of(tables.options.variant).places
    probabilities = np.empty((len(rows), tables.options.num_actions))
    for i, state in enumerate(map(tables.state, rows.tolist())):
        if (key := public_key(state)) not in strategies:
            strategies[key] = strategy(state)
        hole = state.hole(state.to_act)
        probabilities[i] = strategies[key][places[hole[0], hole[-1]]]
    return probabilities


class RecordAdapter(Adapter):
    def _probabilities(self, tables: Tables, rows: Array) -> Array:
        probabilities: Array = self._call("_probabilities_at", tables, rows)
        return probabilities


class RangeAdapter(RecordAdapter):
    batched, by_range = False, True

    def strategy(self, state: State) -> Array:
        strategy: Array = self._call("_strategy_at", state, self.options)
        return strategy
