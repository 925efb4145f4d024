"""A wrapper for each method by which a user's agent may decide, and `adapt`, which picks one."""

import contextlib
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import numpy as np

from poker_agents.adapter.base import DECIDING_METHODS, Adapter, Memory, agent_name, declared_sizes
from poker_agents.adapter.sampled import SampledAdapter
from poker_engine.hand.line import Line, public_key
from poker_engine.hand.state import refusal
from poker_engine.observations.observers import FLAT, Observer, observer_of
from poker_engine.rules.records import Array
from poker_engine.tables.actions import as_indices
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action

F = TypeVar("F", bound=Callable[..., Any])
_BUILT_IN_METHODS: set[Callable[..., Any]] = set()


class BuiltInAgent(ABC):
    """An agent of this library. It brings its own adapter, and so works on states and records."""

    @abstractmethod
    def _adapter(self, table: TableOptions, samples: int) -> Adapter: ...


def built_in(method: F) -> F:
    """Mark a deciding method that a built-in agent has for users to call. A table does not need it."""
    _BUILT_IN_METHODS.add(method)
    return method


def is_overridden(agent: object, name: str) -> bool:
    """Whether an agent has this method from a user's class, subclass or patch."""
    if (method := getattr(agent, name, None)) is None:
        return False
    return not (getattr(method, "__self__", None) is agent and method.__func__ in _BUILT_IN_METHODS)


def can_play(agent: object) -> bool:
    """Whether an object, or a class, has a method that a table could ask."""
    return any(hasattr(agent, name) for name in DECIDING_METHODS)


def adapt(agent: Any, table: TableOptions, samples: int = 16) -> Adapter:
    """The adapter for an agent that has been made. An adapter stands for itself.

    What a user wrote comes before what is built in. A built-in agent's batch methods follow from one another,
    so there a user's `act` comes first of all.
    """
    if isinstance(agent, Adapter):
        return agent
    written = [name for name in DECIDING_METHODS if is_overridden(agent, name)]
    if not written:
        ours: Adapter = agent._adapter(table, samples)
        return ours
    if isinstance(agent, BuiltInAgent) and "act" in written:
        return ActAdapter(agent, table, declared_sizes(agent), samples)
    if written[0] == "act":  # it uses no menu, so any `bet_sizes` that it has are its own business
        return ActAdapter(agent, table, None, samples)
    if written[0] == "action_probabilities":
        return PolicyAdapter(agent, table)
    return (RecurrentAdapter if written[0] == "act_tables" else BatchAdapter)(agent, table, samples)


def _declared_observation(agent: object) -> Observer:
    """An agent may also keep something else under this name, such as the last array that it saw."""
    declared = getattr(agent, "observation", None)
    try:
        return observer_of(declared) if isinstance(declared, str | Observer | type) else FLAT
    except ValueError as error:
        raise ValueError(f"the agent {agent_name(agent)}: {error}") from None


class PolicyAdapter(Adapter):
    """For `action_probabilities(observations, action_masks)`."""

    def __init__(self, agent: Any, table: TableOptions) -> None:
        super().__init__(agent, table, declared_sizes(agent))
        self._observer = _declared_observation(agent)

    def _probabilities(self, tables: Tables, rows: Array) -> Array:
        observations, masks = tables.observe(rows, observation=self._observer)
        probabilities = np.asarray(self._call("action_probabilities", observations, masks.copy()))
        name = f"{self.name}.action_probabilities"
        if probabilities.shape != masks.shape:
            raise ValueError(f"{name} must return shape {masks.shape}, got {probabilities.shape}")
        probabilities = probabilities * masks
        totals = probabilities.sum(axis=1, keepdims=True)
        if not (np.all(probabilities >= 0) and np.all(totals > 0) and np.all(np.isfinite(totals))):
            raise ValueError(f"{name} must be finite, not negative, and above 0 for some unmasked action")
        normalised: Array = probabilities / totals
        return normalised


class BatchAdapter(SampledAdapter):
    """For `act_batch(observations, action_masks)`."""

    def __init__(self, agent: Any, table: TableOptions, samples: int) -> None:
        super().__init__(agent, table, declared_sizes(agent), samples)
        self._observer = _declared_observation(agent)

    def _play(self, tables: Tables, rows: Array, memory: Memory | None) -> Array:
        return self._ask("act_batch", tables, rows)

    def _ask(self, method: str, tables: Tables, rows: Array, *more: Array) -> Array:
        own, places = self.with_own_menu(tables, rows)
        observations, masks = own.observe(places, observation=self._observer)
        answer = self._call(method, observations, masks.copy(), *more)
        indices = as_indices(answer, len(rows), masks.shape[1], f"the actions of {self.name}.{method}")
        own.refuse_masked(places, indices)
        if not masks[np.arange(len(rows)), indices].all():
            tables.warn_masked()
        return own.actions_of(places, indices)


class RecurrentAdapter(BatchAdapter):
    """For `act_tables(observations, action_masks, slots, starts)`."""

    def _play(self, tables: Tables, rows: Array, memory: Memory | None) -> Array:
        return self._ask("act_tables", tables, rows, *(memory() if memory else (rows.copy(), rows >= 0)))

    def _answers(self, tables: Tables, rows: Array, count: int) -> list[Array]:
        """Before each question, its memory is filled with the seat's earlier decisions in that hand."""
        lines: dict[Any, list[int]] = {}
        for place, row in enumerate(rows.tolist()):
            lines.setdefault(public_key(tables.state(row)), []).append(place)
        answers = np.empty((count, len(rows), 2), np.int64)
        for places in lines.values():
            line, holes = Line.of(tables.state(rows[places[0]])), tables.seen_cards(rows[places])[0]
            turns = Tables.holding([at for at in line.states if at.to_act == line.now.to_act], tables.options)
            dealt = [turns.with_cards(np.full(len(places), turn), holes) for turn in range(len(turns) - 1)]
            slots = np.arange(len(places))
            for answer in answers:
                for turn, asked in enumerate([*dealt, tables.take(rows[places])]):
                    starts = np.full(len(places), turn == 0)
                    answer[places] = self._ask("act_tables", asked, slots, slots.copy(), starts)
        return list(answers)


class ActAdapter(SampledAdapter):
    """For `act(player_data, simulation_data, legal_actions)`, which may play what is on no menu."""

    batched = False

    def _act(self, tables: Tables, row: int) -> tuple[int, int]:
        seat, legal = int(tables.to_act[row]), tables.legal_actions(row)
        action = self._call("act", tables.player_data(row, seat), tables.simulation_data(row), legal)
        if not isinstance(action, Action):
            raise TypeError(f"{self.name}.act must return an Action, got {action!r}")
        if not legal.allows(action):
            raise ValueError(f"{self.name} in {refusal(action, seat, legal)}")
        return action.kind, action.amount

    def _play(self, tables: Tables, rows: Array, memory: Memory | None) -> Array:
        if self.concurrency == 1 or len(rows) == 1:
            return np.array([self._act(tables, row) for row in rows.tolist()], np.int64)
        answers: list[Future[tuple[int, int]]] = [Future() for _ in rows]
        waiting = deque(zip(rows.tolist(), answers, strict=True))

        def work() -> None:
            with contextlib.suppress(IndexError):  # nothing is left to ask
                while True:
                    row, answer = waiting.popleft()
                    try:
                        answer.set_result(self._act(tables, row))
                    except BaseException as error:
                        answer.set_exception(error)

        try:
            # A pool's threads would keep the process alive after Ctrl-C for as long as a server took.
            for _ in range(min(self.concurrency, len(rows))):
                threading.Thread(target=work, name="poker-env-ask", daemon=True).start()
            return np.array([answer.result() for answer in answers], np.int64)
        finally:
            waiting.clear()
