"""Keeping duplicate deals honest: no agent may recall another rotation of the deal that it is playing.

The agents that were passed in play the first rotation, and each other rotation has copies of its own. If they
cannot be copied, or a memory turns out to be shared between the copies, the rotations get different deals.
"""

import contextlib
import copy
import functools
import sys
from collections import deque
from collections.abc import Reversible, Sequence
from itertools import islice
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from poker_agents.abilities import is_stateless
from poker_agents.protocol import Agent
from poker_engine.compiled.cache import names_in
from poker_env.running.user_code import OUR_PACKAGES, users_file

_DEEPEST, _MOST_ITEMS, _MOST_BYTES = 7, 64, 2**16


def casts_for(agents: Sequence[Agent], rotations: int) -> list[list[Agent]] | None:
    """The agents for each rotation, or None if they cannot be copied."""
    casts = [list(agents)]
    for _ in range(rotations - 1):
        try:
            cast = copy.deepcopy(casts[0], {id(agent): agent for agent in agents if is_stateless(agent)})
        except Exception:
            return None
        if any(twin is agent and not is_stateless(agent) for twin, agent in zip(cast, agents, strict=True)):
            return None
        casts.append(cast)
    return casts


def _package(value: Any) -> str:
    return str(getattr(value, "__module__", None)).partition(".")[0]


@functools.cache
def _is_users(package: str) -> bool:
    return users_file(package) is not None


def _items(values: Any) -> list[Any]:
    """All of a small collection, and the ends of a large one."""
    if len(values) <= _MOST_ITEMS:
        return list(values)
    return [*islice(values, 8), *(islice(reversed(values), 8) if isinstance(values, Reversible) else ())]


def _attributes(value: Any) -> list[Any]:
    slots = [vars(kind).get("__slots__", ()) for kind in type(value).__mro__]
    named = [name for names in slots for name in ([names] if isinstance(names, str) else names)]
    return [*getattr(value, "__dict__", {}).values(), *(getattr(value, name, None) for name in named)]


def _parts(value: Any, own: set[str]) -> Sequence[Any]:
    """What a value holds or can reach. Only the user's code, and the packages `own`, are looked into."""

    def is_own(thing: Any) -> bool:
        return _package(thing) in own or _is_users(_package(thing))

    if isinstance(value, list | tuple | set | deque | dict):
        return [len(value), *_items(value), *(_items(value.values()) if isinstance(value, dict) else ())]
    if isinstance(value, np.ndarray):
        return [value.tobytes()] if value.nbytes <= _MOST_BYTES else []
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType | staticmethod | classmethod):
        return [value.__func__, getattr(value, "__self__", None)]
    if isinstance(value, FunctionType):
        if not is_own(value):
            return []
        names = names_in(value.__code__)
        used = [value.__globals__.get(name) for name in names]
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):  # it may not have been assigned yet
                used.append(cell.cell_contents)
        modules = [part for part in used if isinstance(part, ModuleType) and _is_users(part.__name__)]
        return [*used, *(vars(module).get(name) for module in modules for name in names), value.__defaults__]
    if isinstance(value, type):
        members = [item for kind in value.__mro__ if is_own(kind) for item in vars(kind).items()]
        return [member for name, member in members if not name.startswith("__") or name == "__call__"]
    if is_own(type(value)) or isinstance(value, SimpleNamespace):
        return [type(value), *_attributes(value)]
    if _package(type(value)) == "poker_agents":  # such as a TextAgent, around a user's function
        return [member for member in _attributes(value) if callable(member)]
    return []


class Recollection:
    """What some agents can reach at one moment: their attributes, class attributes, globals and closures."""

    def __init__(self, agents: Sequence[Agent]) -> None:
        self._agents = [agent for agent in agents if not is_stateless(agent)]
        members = [member for agent in self._agents for member in getattr(agent, "__dict__", {}).values()]
        code = [*(kind for agent in self._agents for kind in type(agent).__mro__), *filter(callable, members)]
        libraries = {*sys.stdlib_module_names, *OUR_PACKAGES, "numpy", "torch"}
        self._own = {_package(part) for part in code} - libraries
        self._then = self._reach()

    def _reach(self) -> list[Any]:
        found: list[Any] = []
        level: list[Any] = list(self._agents)
        seen: set[int] = set()
        for _ in range(_DEEPEST):
            fresh = {
                id(value): value
                for value in level
                if id(value) not in seen and type(value) not in (int, bytes)
            }
            seen |= fresh.keys()
            level = [part for value in fresh.values() for part in _parts(value, self._own)]
            found += level
        return found

    def has_changed(self) -> bool:
        now = self._reach()
        return len(now) != len(self._then) or not all(
            one is other or (type(one) is type(other) and type(one) in (int, bytes) and one == other)
            for one, other in zip(now, self._then, strict=True)
        )
