"""`Reader`: an agent's strategy at the decisions of a hand, each asked for once."""

import threading
from collections.abc import Callable
from typing import Any

from poker_agents.abilities import is_stateless
from poker_agents.bots.agents import strategy_of
from poker_agents.bots.strategies import CALLER, FOLDER, MANIAC, TIGHT
from poker_agents.search.asking import Asker
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_env.running.jobs import stop_if_abandoned

_NEVER_MIX = (CALLER, FOLDER, MANIAC, TIGHT)
_ANSWERS_KEPT = 128


class Recent(threading.local):
    """The latest answers about what everyone sees of a hand. Each thread has its own, and a copy has none."""

    def __init__(self) -> None:
        self.answers: dict[Any, Array] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Recent, ()

    def get(self, state: State, work_out: Callable[[State], Array]) -> Array:
        key = state.button, *state.starting_stacks, tuple(state.board), state.history
        answer = self.answers.pop(key) if key in self.answers else work_out(state)
        self.answers[key] = answer
        if len(self.answers) > _ANSWERS_KEPT:
            del self.answers[next(iter(self.answers))]
        return answer


class Reader:
    def __init__(self, agent: Any, options: TableOptions) -> None:
        self.asker, self._recent = Asker(agent, options, samples=1), Recent()
        #: Whether the answers are the agent's very strategy: it states them, or is a bot that never mixes.
        self.known = self.asker.exact or strategy_of(agent) in _NEVER_MIX

    def _ask(self, state: State) -> Array:
        stop_if_abandoned()
        return self.asker.probabilities(state)

    def strategy(self, state: State) -> Array:
        """`[holding, menu index]` where the agent is to act. It is shared, and must not be changed."""
        return self._recent.get(state, self._ask)

    def comes_cheap(self, state: State) -> bool:
        """Whether it is worth asking about a decision that never arose. A search would have to solve it."""
        return self.known and not hasattr(self.asker.agent, "range_probabilities")

    def hand_over(self) -> None:
        """An agent that may learn has to be asked afresh in the next hand."""
        if not is_stateless(self.asker.agent):
            self._recent.answers.clear()
