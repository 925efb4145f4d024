"""What an agent would do in one spot, with each of the 1,326 starting hands."""

import numpy as np

from poker_agents.bots.agents import strategy_of
from poker_agents.bots.strategies import RANDOM
from poker_agents.protocol import Agent
from poker_engine.cards.enumeration import HOLDING_CARDS, HOLDINGS
from poker_engine.cards.evaluator import card_set
from poker_engine.hand.state import State
from poker_engine.observations.views import table_of
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.terms import KINDS, Action
from poker_env.running import kernels
from poker_env.running.dealer import Dealer, acts_in_batches, agent_menu, checked_probabilities
from poker_env.running.tables import FIRST_ROW, Tables

_PARTS = 5


def table_around(state: State, options: TableOptions) -> Tables:
    """One table that holds this unfinished hand and offers these options' menu."""
    tables = Tables(1, options)
    tables.records[:] = table_of(state)
    kernels.set_menus(tables.records, tables.settings)
    return tables


def menu_actions(state: State, options: TableOptions) -> dict[int, Action]:
    """The unmasked menu of the seat to act."""
    tables = table_around(state, options)
    indices = np.flatnonzero(tables.records["menu"][0] >> np.arange(options.num_actions) & 1)
    actions = np.empty((len(indices), 2), np.int64)
    kernels.actions_of(tables.records, tables.settings, np.zeros_like(indices), indices, actions)
    return {
        i: Action(KINDS[kind], amount)
        for i, (kind, amount) in zip(indices.tolist(), actions.tolist(), strict=True)
    }


def nearest_menu_index(state: State, options: TableOptions, action: Action) -> int:
    tables, index = table_around(state, options), np.empty(1, np.int64)
    kernels.nearest_indices(
        tables.records, tables.settings, FIRST_ROW, np.array([[action.kind, action.amount]]), index
    )
    return int(index[0])


class Probe:
    """Reads an agent's strategy: exactly if it states its probabilities, otherwise from `samples` choices."""

    def __init__(self, agent: Agent, options: TableOptions, samples: int = 1) -> None:
        self.agent, self.samples = agent, samples
        self.menu = agent_menu(agent, options)
        self._states_them = hasattr(agent, "action_probabilities") and acts_in_batches(agent)
        self.exact = self._states_them or strategy_of(agent) == RANDOM

    def probabilities(self, state: State) -> Array:
        """`[holding, action]` for the seat to act. Holdings that share a card with the board get zeros."""
        possible = np.flatnonzero(HOLDINGS & np.uint64(card_set(state.board)) == 0)
        spot = table_around(state, self.menu).records
        out = np.zeros((len(HOLDINGS), self.menu.num_actions), np.float32)
        # In parts, as the allocator would get larger arrays from the system, page by page, each time.
        for holdings in np.array_split(possible, _PARTS):
            tables = Tables(len(holdings), self.menu)
            tables.records.view(np.uint8).reshape(len(holdings), -1)[:] = spot.view(np.uint8)
            tables.hands["hole"][:, state.to_act] = HOLDING_CARDS[holdings]
            tables.records["luck"] = holdings << 32
            if state._earlier:
                tables.earlier.update(dict.fromkeys(range(len(holdings)), state._earlier))
            out[holdings] = self._ask(tables)
        return out

    def _ask(self, tables: Tables) -> Array:
        rows = tables.all_rows()
        if self.exact:
            observations, masks = tables.observe(rows)
            stated = self._states_them
            return (
                checked_probabilities(self.agent, observations, masks) if stated else masks / masks[0].sum()
            )
        dealer, shares = Dealer(tables, [self.agent]), np.zeros((len(rows), self.menu.num_actions))
        for _ in range(self.samples):
            shares[rows, dealer.choose(rows)] += 1 / self.samples
        return shares
