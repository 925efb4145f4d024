"""What an agent would do at one decision, with each of the 1,326 starting hands."""

import numpy as np

import poker_engine as pe
from poker_agents.abilities import acts_in_batches, agent_menu
from poker_agents.bots.agents import strategy_of
from poker_agents.bots.strategies import RANDOM
from poker_agents.calling import checked_probabilities
from poker_agents.protocol import Agent
from poker_engine.rules.records import Array
from poker_engine.tables.hands import tables_of
from poker_engine.tables.tables import Tables
from poker_env.running.lineup import Lineup


def menu_actions(state: pe.State, options: pe.TableOptions) -> dict[int, pe.Action]:
    return pe.menu(state, options.bet_sizes, push_fold=options.push_fold)


def nearest_menu_index(state: pe.State, options: pe.TableOptions, action: pe.Action) -> int:
    return int(pe.Hands(Tables.holding([state], options)).nearest([action])[0])


class Probe:
    """Reads an agent's strategy: exactly if it states its probabilities, otherwise from `samples` choices."""

    def __init__(self, agent: Agent, options: pe.TableOptions, samples: int = 1) -> None:
        self.agent, self.samples = agent, samples
        self.menu = agent_menu(agent, options)
        self._states_them = hasattr(agent, "action_probabilities") and acts_in_batches(agent)
        self.exact = self._states_them or strategy_of(agent) == RANDOM

    def probabilities(self, state: pe.State) -> Array:
        """`[holding, action]` for the seat to act. Holdings that share a card with the board get zeros."""
        possible = np.flatnonzero(~np.isin(pe.HOLE_PAIRS, state.board).any(axis=1))
        hands = pe.Hands(Tables.holding([state], self.menu))[0 * possible]
        tables = tables_of(hands.with_cards(pe.HOLE_PAIRS[possible]))
        tables.records["luck"] = possible << 32
        out = np.zeros((len(pe.HOLE_PAIRS), self.menu.num_actions), np.float32)
        out[possible] = self._ask(tables)
        return out

    def _ask(self, tables: Tables) -> Array:
        rows = tables.all_rows()
        if self.exact:
            observations, masks = tables.observe(rows)
            stated = self._states_them
            return (
                checked_probabilities(self.agent, observations, masks) if stated else masks / masks[0].sum()
            )
        lineup, shares = Lineup(tables, [self.agent]), np.zeros((len(rows), self.menu.num_actions))
        for _ in range(self.samples):
            shares[rows, lineup.choose(rows)] += 1 / self.samples
        return shares
