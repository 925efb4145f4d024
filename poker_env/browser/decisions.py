"""A decision as the pages show it: its actions, and a range on the grid."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

import poker_engine as pe
from poker_agents.adapter import Adapter
from poker_agents.grid import action_colours, cell_fills, cell_labels, cell_means, cells_of
from poker_agents.ranges import Line, StateCache, action_chances, nearest, reach
from poker_engine.rules.records import Array
from poker_env.browser.page import Data
from poker_env.display.narration import Narrator

_LEAST_SHARE = 0.005  # an action that is rarer, both in the range and with the hand itself, is left out


def action_rows(
    actions: Sequence[pe.Action], names: Sequence[str], columns: Mapping[str, Sequence[float] | Array]
) -> list[Data]:
    """A row for each action. A page draws the columns `chance` and `value` wherever it is sent them."""
    colours = action_colours([action.kind for action in actions])
    return [
        {"name": name, "colour": colour} | {key: round(float(each[i]), 4) for key, each in columns.items()}
        for i, (name, colour) in enumerate(zip(names, colours, strict=True))
    ]


def grid_cells(held: Array, possible: Array, weights: Array, strategy: Array) -> list[list[int]]:
    """For each cell that is held, in percent: how much of it is, and then each action's chance."""
    cells = np.rint(100 * np.column_stack([cell_fills(held, possible), cell_means(strategy, weights)]))
    return [cell if cell[0] else [] for cell in cells.astype(int).tolist()]


class AgentView:
    """What an agent makes of decisions. It is told only what the seat to act may know."""

    def __init__(self, agent: Adapter) -> None:
        self._agent, self._strategy = agent, StateCache(agent.strategy)
        self.labels = cell_labels(agent.holdings)

    def decision(
        self, line: Line, cards: Sequence[int] | None, narrator: Narrator, played: pe.Action | None = None
    ) -> Data:
        """The decision at the end of a line, for the seat's range and for its cards, if they are known.

        `range` is what everyone may know. `own` has the same actions for the cards, and gives them away.
        `facts` are the columns of the list of a hand's decisions.
        """
        agent, state = self._agent, line.now
        strategy, menu, possible = self._strategy(state), agent.menu(state), agent.possible(state.board)
        held = reach(agent, line, state.to_act, partial(action_chances, agent, strategy=self._strategy))
        notes = (
            [f"It was not trained for {', or '.join(misses)}."] if (misses := agent.untrained(state)) else []
        )
        if not held.any():
            held = 1.0 * possible
            notes.append("It never plays this line, so every hand is shown.")

        place = None if cards is None else agent.place_of(cards)
        shares = held @ strategy / held.sum()
        marked = None if played is None else nearest(played, menu)
        likeliest = shares if place is None else np.maximum(shares, strategy[place])
        kept = [index for index in menu if likeliest[index] >= _LEAST_SHARE or index == marked]
        actions = [menu[index] for index in kept]
        names = [narrator.choice(action, state) for action in actions]
        if played and marked is not None and played != menu[marked]:
            notes.append(f"It has no {narrator.choice(played, state)}, so its nearest size is marked.")

        decision = {
            "agent": agent.name,
            "seat": state.to_act,
            "street": state.street.name.title(),
            "played": None if marked is None else kept.index(marked),
            "range": action_rows(actions, names, {"chance": shares[kept]}),
            "cells": grid_cells(held, possible, held, strategy[:, kept]),
            "notes": notes,
        }
        if place is not None:
            decision["own"] = action_rows(actions, names, {"chance": strategy[place, kept]})
            decision["cell"] = int(cells_of(len(held))[place])
            if played:
                chance = f"{strategy[place, marked]:.1%}"
                decision["facts"] = {"Played": narrator.choice(played, state), "Its chance": chance}
        return decision
