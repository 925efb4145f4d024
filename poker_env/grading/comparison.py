"""A player's choices in recorded hands, beside those that an agent would make."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

import poker_engine as pe
from poker_agents.adapter import Adapter
from poker_agents.loading import seat as seat_agent
from poker_agents.protocol import Agent
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.rules.records import Array
from poker_env.grading.situations import Decision, Situation

_BATCH = 256
_CHOICE = {pe.Kind.FOLD: 0, pe.Kind.CHECK: 1, pe.Kind.CALL: 1, pe.Kind.RAISE: 2}


@dataclass(frozen=True, slots=True)
class StreetChoices:
    """The shares of folds, of checks and calls, and of bets and raises, over one street's decisions."""

    street: str
    decisions: int
    player: list[float]
    agent: list[float]


@dataclass(frozen=True, slots=True)
class Difference(Situation):
    """A choice that the agent makes less than half of the time."""

    chance: float  #: that the agent makes the same kind of choice
    agent: list[float]  #: its chances of a fold, a check or call, and a bet or raise


class Comparison:
    """Takes hands one at a time, asks the agent in batches, and keeps the `count` largest differences."""

    def __init__(self, agent: Agent, count: int) -> None:
        self.agent, self.count = agent, count
        #: Why the agent would not play at some tables, with the number of decisions made there.
        self.refusals: dict[str, int] = defaultdict(int)
        #: What the agent was not trained for, with the number of decisions that had it.
        self.untrained = Counter[str]()
        self._batch = 1  # until the agent turns out to be quick, so that progress shows
        self._adapters: dict[tuple[int, str], Adapter | str] = {}
        self._waiting: list[Decision] = []
        self._largest: list[tuple[tuple[int, float], Decision, Array]] = []
        self._totals = np.zeros((len(pe.Street), 2, 3))  # by street, the player's choices and the agent's

    def add(self, decisions: list[Decision]) -> None:
        self._waiting += decisions
        if len(self._waiting) >= self._batch:
            self._ask()

    def _seated(self, seats: int, variant: str) -> Adapter | str:
        """The agent at this kind of table, or why it refuses."""
        if (seats, variant) not in self._adapters:
            try:
                adapter = seat_agent(self.agent, pe.TableOptions(seats, variant=variant))
                self._adapters[seats, variant] = adapter
                self._batch = _BATCH if adapter.batched and not adapter.by_range else 1
            except ValueError as error:
                self._adapters[seats, variant] = str(error)
        return self._adapters[seats, variant]

    def _ask(self) -> None:
        tables = defaultdict(list)
        for decision in self._waiting:
            tables[decision.state.num_seats, decision.state.config].append(decision)
        self._waiting = []
        for (seats, config), decisions in tables.items():
            adapter = self._seated(seats, config.variant)
            if isinstance(adapter, str):
                self.refusals[adapter] += len(decisions)
                continue
            asked = adapter.tables([decision.state for decision in decisions])
            menu = adapter.probabilities(asked, asked.all_rows())
            kinds = np.column_stack([menu[:, :FIRST_RAISE], menu[:, FIRST_RAISE:].sum(axis=1)])
            for decision, chances in zip(decisions, kinds.astype(np.float64), strict=True):
                self._note(decision, chances)
                self.untrained.update(adapter.untrained(decision.state))
        self._largest.sort(key=lambda entry: entry[0])
        del self._largest[self.count :]

    def _note(self, decision: Decision, chances: Array) -> None:
        state, choice = decision.state, _CHOICE[decision.acted.kind]
        self._totals[state.street, 0, choice] += 1
        self._totals[state.street, 1] += chances
        # Many choices are all but unheard of to the agent. Among those, the pot says which matter.
        if chances[choice] < 0.5:
            rank = int(10 * chances[choice]), -decision.pot
            self._largest.append((rank, decision, chances))

    def results(self) -> tuple[list[StreetChoices], list[Difference]]:
        self._ask()
        streets = [
            StreetChoices(street.name.lower(), count, (player / count).tolist(), (agent / count).tolist())
            for street, (player, agent) in zip(pe.Street, self._totals, strict=True)
            if (count := int(player.sum()))
        ]
        return streets, [
            Difference(
                **each.situation(), chance=float(chances[_CHOICE[each.acted.kind]]), agent=chances.tolist()
            )
            for _, each, chances in self._largest
        ]
