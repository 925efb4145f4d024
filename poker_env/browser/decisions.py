"""A decision as the pages show it: its actions, and a range on the grid."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

import poker_engine as pe
from poker_agents.adapter import Adapter
from poker_agents.grid import action_colours, cell_fills, cell_labels, cell_means, cells_of
from poker_agents.ranges import Line, StateCache, action_chances, nearest, reach
from poker_engine.rules.records import Array
from poker_engine.tables.tables import FIRST_ROW
from poker_env.browser.page import Data
from poker_env.display.narration import Narrator
from poker_env.display.scene import unit_of
from poker_env.sitting.verdicts import Verdict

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


def with_grade(
    decision: Data, verdict: Verdict | str, state: pe.State, narrator: Narrator, played: pe.Action | None
) -> Data:
    """A decision with the solver's verdict on the seat's cards, or with the reason why there is none."""
    graded: Data
    if isinstance(verdict, str):
        cost, graded = "", {"notes": [*decision["notes"], verdict]}
    else:
        cost = "" if verdict.cost is None else f"{verdict.cost:,.2f} {unit_of(state.config)}"
        names = [narrator.choice(action, state) for action in verdict.actions]
        columns = {"chance": verdict.chances, "value": verdict.values}
        grade = {
            "actions": action_rows(verdict.actions, names, columns),
            "played": verdict.actions.index(played) if played in verdict.actions else None,
            "cost": f"{narrator.choice(played, state).capitalize()} cost {cost}." if played else "",
        }
        graded = {"grade": grade}
    return decision | graded | ({"facts": decision["facts"] | {"Cost": cost}} if played else {})


class AgentView:
    """What an agent makes of decisions. It is told only what the seat to act may know."""

    def __init__(self, agent: Adapter) -> None:
        self._agent, self._strategy = agent, StateCache(agent.strategy)
        self.labels = cell_labels(agent.holdings)

    def _chances(self, state: pe.State, place: int) -> Array:
        """`[menu]`, with one holding."""
        if self._agent.states_strategy:
            stated: Array = self._strategy(state)[place]
            return stated
        dealt = self._agent.tables([state]).with_cards(FIRST_ROW, self._agent.holdings[[place]])
        sampled: Array = self._agent.probabilities(dealt, FIRST_ROW)[0]
        return sampled

    def _range(self, line: Line, notes: list[str]) -> Array | None:
        """What the seat to act holds, if the agent has played it so far."""
        if not self._agent.states_strategy:  # every holding would have to be sampled
            notes.append("It states no strategy, so its chances are sampled, and its range is not shown.")
            return None
        chances = partial(action_chances, self._agent, strategy=self._strategy)
        if (held := reach(self._agent, line, line.now.to_act, chances)).any():
            return held
        notes.append("It never plays this line, so every hand is shown.")
        return 1.0 * self._agent.possible(line.now.board)

    def decision(
        self, line: Line, cards: Sequence[int] | None, narrator: Narrator, played: pe.Action | None = None
    ) -> Data:
        """The decision at the end of a line, for the seat's range and for its cards, if they are known.

        `range` has the actions as everyone may know them. `own` has the same ones for the cards, and so gives
        those away. `facts` are the columns of the list of a hand's decisions.
        """
        agent, state = self._agent, line.now
        menu, misses = agent.menu(state), agent.untrained(state)
        notes = [f"It was not trained for {', or '.join(misses)}."] * bool(misses)
        chances: dict[str, Array] = {}
        if (held := self._range(line, notes)) is not None:
            chances["range"] = held @ self._strategy(state) / held.sum()
        if cards:
            chances["own"] = self._chances(state, agent.place_of(cards))

        marked = nearest(played, menu) if played else -1
        kept = [i for i in menu if i == marked or any(each[i] >= _LEAST_SHARE for each in chances.values())]
        actions = [menu[index] for index in kept]
        names = [narrator.choice(action, state) for action in actions]
        decision: Data = {"agent": agent.name, "seat": state.to_act, "street": state.street.name.title()}
        for key, each in chances.items():
            decision[key] = action_rows(actions, names, {"chance": each[kept]})
        if held is not None:
            possible = agent.possible(state.board)
            decision["cells"] = grid_cells(held, possible, held, self._strategy(state)[:, kept])
            decision["cell"] = int(cells_of(len(held))[agent.place_of(cards)]) if cards else None
        if played:
            decision["played"], said = kept.index(marked), narrator.choice(played, state)
            notes += [f"It has no {said}, so its nearest choice is marked."] * (played != menu[marked])
            decision["facts"] = cards and {"Played": said, "Its chance": f"{chances['own'][marked]:.1%}"}
        return decision | {"notes": notes}
