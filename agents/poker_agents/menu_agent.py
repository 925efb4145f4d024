"""The base of agents that choose from an action menu, and so answer `act` by way of a table record."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from poker_engine.compiled.jit import quick_kernel
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.menu import menu_action, menu_for
from poker_engine.rules.records import Array, Records, Settings, Table
from poker_engine.tables import single
from poker_engine.tables.from_views import table_from_views
from poker_engine.tables.options import TableOptions
from poker_engine.tables.settings import settings_of
from poker_engine.terms import KINDS, Action, LegalActions
from poker_engine.validation import instance, seed_value


@quick_kernel
def _set_menu(tables: Records[Table], settings: Records[Settings], cost: int, low: int, high: int) -> None:
    tables[0].menu = menu_for(tables[0].hand, settings[0], cost, low, high)


@quick_kernel
def _action_of(tables: Records[Table], settings: Records[Settings], index: int) -> tuple[int, int]:
    return menu_action(tables[0].hand, settings[0], index)


@functools.lru_cache(maxsize=64)
def _options(num_players: int, bet_sizes: tuple[float, ...], variant: str) -> TableOptions:
    return TableOptions(num_players, bet_sizes=bet_sizes, variant=variant)


@functools.lru_cache(maxsize=64)
def _as_push_fold(options: TableOptions) -> TableOptions:
    return replace(options, push_fold=True)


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
        return _options(public.num_players, bet_sizes, public.variant)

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
        if (options.num_players, options.variant) != (simulation_data.num_players, simulation_data.variant):
            raise ValueError(f"this agent plays {options.variant} at {options.num_players} seats only")
        if not (legal.can_check or legal.can_call):
            options = _as_push_fold(options)
        settings = settings_of(options)
        _set_menu(tables, settings, legal.call_cost, legal.min_raise_to, legal.max_raise_to)
        kind, amount = _action_of(tables, settings, self._choose(tables, options))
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
        record, settings = tables.view(np.uint8), settings_of(options).view(np.uint8)
        single.observe(record, settings, int(tables["hand"]["to_act"][0]), observations[0], masks[0])
        return int(self.act_batch(observations, masks)[0])
