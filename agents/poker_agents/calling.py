"""Calling an agent's own code, and checking what it answers."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from poker_agents.abilities import agent_menu, agent_name, concurrency
from poker_agents.menu_agent import sample_rows
from poker_engine.hand.state import refusal
from poker_engine.rules.records import Array
from poker_engine.tables.actions import as_indices
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action

_BLAME = "raised by the agent "


def call(agent: Any, method: str, *arguments: Any) -> Any:
    """An agent's answer. An error keeps its type and its traceback, and gains the agent's name."""
    try:
        try:
            return getattr(agent, method)(*arguments)
        except StopIteration as error:  # any iterator on the way up would take this for its own end
            raise RuntimeError(f"{agent_name(agent)}.{method} raised StopIteration") from error
    except Exception as error:
        error.add_note(f"{_BLAME}{agent_name(agent)}, in {method}")
        raise


def is_an_agents_error(error: BaseException) -> bool:
    return any(note.startswith(_BLAME) for note in getattr(error, "__notes__", ()))


def checked_probabilities(agent: Any, observations: Array, masks: Array) -> Array:
    probabilities = np.asarray(call(agent, "action_probabilities", observations, masks.copy()))
    name = f"{agent_name(agent)}.action_probabilities"
    if probabilities.shape != masks.shape:
        raise ValueError(f"{name} must return shape {masks.shape}, got {probabilities.shape}")
    probabilities = probabilities * masks
    totals = probabilities.sum(axis=1, keepdims=True)
    if not (np.all(probabilities >= 0) and np.all(totals > 0) and np.all(np.isfinite(totals))):
        raise ValueError(f"{name} must be finite, not negative, and above 0 for some unmasked action")
    normalised: Array = probabilities / totals
    return normalised


def ask_one(agent: Any, tables: Tables, row: int) -> tuple[int, int]:
    """The kind and the amount that `act` plays at one table."""
    seat, legal = int(tables.to_act[row]), tables.legal_actions(row)
    seen = tables.player_data(row, seat), tables.simulation_data(row), legal
    if hasattr(agent, "act_drawing"):  # it takes its randomness from the table, so that a seed repeats it
        action = call(agent, "act_drawing", *seen, float(tables.uniforms(np.array([row]))[0]))
    else:
        action = call(agent, "act", *seen)
    if not isinstance(action, Action):
        raise TypeError(f"{agent_name(agent)}.act must return an Action, got {action!r}")
    if not legal.allows(action):
        raise ValueError(f"{agent_name(agent)} in {refusal(action, seat, legal)}")
    return action.kind, action.amount


def ask_each(agent: Any, tables: Tables, rows: Array) -> Array:
    """What `act` plays at each table, as rows of kind and amount."""
    if concurrency(agent) == 1 or len(rows) == 1:
        return np.array([ask_one(agent, tables, row) for row in rows.tolist()], np.int64)
    answers: list[Future[tuple[int, int]]] = [Future() for _ in rows]
    waiting = deque(zip(rows.tolist(), answers, strict=True))

    def work() -> None:
        with contextlib.suppress(IndexError):  # nothing is left to ask
            while True:
                row, answer = waiting.popleft()
                try:
                    answer.set_result(ask_one(agent, tables, row))
                except BaseException as error:
                    answer.set_exception(error)

    try:
        # A pool's threads would keep the process alive after Ctrl-C for as long as a server took to answer.
        for _ in range(min(concurrency(agent), len(rows))):
            threading.Thread(target=work, name="poker-env-ask", daemon=True).start()
        return np.array([answer.result() for answer in answers], np.int64)
    finally:
        waiting.clear()


def ask_batch(agent: Any, tables: Tables, rows: Array, memory: Callable[[], tuple[Array, Array]]) -> Array:
    """What a batch agent plays at these tables. `memory` gives the slots and starts of `act_tables`."""
    menu, source, places = agent_menu(agent, tables.options), tables, rows
    if menu is not tables.options:
        source, places = tables.take(rows, menu), np.arange(len(rows))
    observations, masks = source.observe(places)
    recurrent = hasattr(agent, "act_tables")
    if hasattr(agent, "action_probabilities") and not recurrent:
        indices = sample_rows(checked_probabilities(agent, observations, masks), tables.uniforms(rows))
        return source.actions_of(places, indices)
    method, more = ("act_tables", memory()) if recurrent else ("act_batch", ())
    answer = call(agent, method, observations, masks.copy(), *more)
    indices = as_indices(answer, len(rows), menu.num_actions, f"the actions of {agent_name(agent)}.{method}")
    source.refuse_masked(places, indices)
    if not masks[np.arange(len(rows)), indices].all():
        tables.warn_masked()
    return source.actions_of(places, indices)
