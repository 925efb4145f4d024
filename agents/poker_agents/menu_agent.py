"""The base of agents that choose from an action menu, and so answer `act` by way of a table record."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from poker_engine.compiled.jit import kernel
from poker_engine.observations.flat import observe, write_mask
from poker_engine.observations.views import PlayerData, SimulationData, table_from_views
from poker_engine.rules.menu import MENU_CALL, menu_action, menu_for
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.terms import KINDS, Action, LegalActions
from poker_engine.validation import instance, seed_value


@kernel
def _set_menu(tables: Array, settings: Array, can_stay: bool, cost: int, low: int, high: int) -> None:
    menu = menu_for(tables[0].hand, settings[0], cost, low, high)
    tables[0].menu = menu if can_stay else menu & ~(1 << MENU_CALL) | 1


@kernel
def _action_of(tables: Array, settings: Array, index: int) -> tuple[int, int]:
    return menu_action(tables[0].hand, settings[0], index)


@kernel
def _observe(tables: Array, settings: Array, observations: Array, masks: Array) -> None:
    observe(tables[0], settings[0], tables[0].hand.to_act, observations[0])
    write_mask(tables[0], tables[0].hand.to_act, masks[0])


@functools.lru_cache(maxsize=64)
def _options(num_players: int, bet_sizes: tuple[float, ...]) -> TableOptions:
    return TableOptions(num_players, bet_sizes=bet_sizes)


def sample_rows(probabilities: Array, uniforms: Array) -> Array:
    """One index a row, drawn with that row's uniform number. An index of probability 0 is never drawn."""
    cumulative = np.cumsum(probabilities, axis=1, dtype=np.float64)
    indices: Array = (cumulative <= (uniforms * cumulative[:, -1])[:, None]).sum(axis=1)
    return indices


class MenuAgent(ABC):
    """`seed` drives `act` and `act_batch`. A table that runs the agent supplies its own randomness."""

    #: The agent's own menu, or None to use the table's.
    bet_sizes: Sequence[float] | None = None

    def __init__(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(None if seed is None else seed_value(seed))

    def _own_table(self, public: SimulationData, bet_sizes: tuple[float, ...]) -> TableOptions:
        """The options under which `act` builds this agent's observation and menu."""
        return _options(public.num_players, bet_sizes)

    @abstractmethod
    def _choose(self, tables: Array, options: TableOptions) -> int:
        """A menu action for the seat to act at the one table given."""

    def act(
        self, player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions
    ) -> Action:
        instance("legal_actions", legal_actions, LegalActions)
        tables, legal = table_from_views(player_data, simulation_data), legal_actions
        sizes = simulation_data.bet_sizes if self.bet_sizes is None else self.bet_sizes
        options = self._own_table(simulation_data, tuple(sizes))
        can_stay = legal.can_check or legal.can_call
        _set_menu(
            tables, options._settings, can_stay, legal.call_cost, legal.min_raise_to, legal.max_raise_to
        )
        kind, amount = _action_of(tables, options._settings, self._choose(tables, options))
        return Action(KINDS[kind], amount)


class MenuPolicy(MenuAgent):
    """An agent that is fully described by `action_probabilities`."""

    @abstractmethod
    def action_probabilities(self, observations: Array, action_masks: Array) -> Array:
        """The chance of each menu action, as `[n, a]`."""

    def act_batch(self, observations: Array, action_masks: Array) -> Array:
        """A sampled menu action for each row."""
        probabilities = self.action_probabilities(observations, action_masks)
        return sample_rows(probabilities, self._rng.random(len(probabilities)))

    def _choose(self, tables: Array, options: TableOptions) -> int:
        observations = np.empty((1, options.layout.size), np.float32)
        masks = np.empty((1, options.num_actions), np.int8)
        _observe(tables, options._settings, observations, masks)
        return int(self.act_batch(observations, masks)[0])
