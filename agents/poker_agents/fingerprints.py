"""Fingerprints: what makes an agent or a table the one that it is, as plain JSON.

Journals and runs store them, so that work is never carried on by another agent under the same name. They are
compared across releases, so a built-in class states its own in `__fingerprint__`, from what the user gave it.
A part that is added there must be None for every agent that could be made before, as None is left out.
"""

import dataclasses
import enum
import functools
import hashlib
import inspect
import io
import json
import logging
import os
import random
import re
import sys
import sysconfig
import threading
import weakref
from collections import deque
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from numbers import Number
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_UNKNOWN, _CHECKSUM = "unknown", "checksum"
_OURS = ("poker_engine", "poker_agents", "poker_env")
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
#: What an agent may hold that is no part of its strategy.
_INCIDENTAL = (
    *(np.random.Generator, np.random.RandomState, random.Random, io.IOBase, logging.Logger, weakref.ref),
    *(type(threading.Lock()), type(threading.RLock()), threading.Semaphore, threading.Event),
)
_LOGS = (".log", ".jsonl", ".phhs", ".journal")  # files that an agent writes, and does not play by
_MOST_ITEMS = 2000  # of a list or a dict, beyond which only its checksum is kept


def fingerprint(value: object) -> Any:
    """The fingerprint of an agent that has been made, of `TableOptions`, or of a list or dict of such.

    A built-in agent gives its class, arguments, members, and the checksums of its weights. Your own gives
    its class, its code with the globals that the code uses, and its attributes, with the contents of any file
    that one names. Its text is stored only as checksums, as it may be a secret. A class may instead have a
    method `__fingerprint__()`, which returns a dict of all that decides its play.

    What cannot be read, such as the client of a server, is marked as unknown: see `unknown_part`.

    >>> from poker_agents import Pool, make_agent
    >>> fingerprint(make_agent(Pool(["tight", "call"], [3, 1])))
    {'class': 'Pool', 'members': [{'class': 'TightBot'}, {'class': 'CallBot'}], 'weights': [0.75, 0.25]}
    """
    try:
        return _Reader().read(value)
    except RuntimeError:
        return {_UNKNOWN: "its parts are nested too deep, or another thread is changing them"}


def unknown_part(taken: Any) -> str | None:
    """Why a fingerprint does not settle what it was taken of, or None if it does."""
    if isinstance(taken, dict) and _UNKNOWN in taken:
        return str(taken[_UNKNOWN])
    parts = taken.values() if isinstance(taken, dict) else taken if isinstance(taken, list) else ()
    return next(filter(None, map(unknown_part, parts)), None)


def difference(before: Any, now: Any, name: str = "") -> str | None:
    """In words, the first thing that differs between two fingerprints, or None. Unknown parts do not count.

    >>> difference({"class": "TrainedAgent", "trim": 0.4}, {"class": "TrainedAgent", "trim": 0}, "agent")
    'agent.trim was 0.4, and is now 0'
    """
    if before == now or any(isinstance(side, dict) and side.keys() == {_UNKNOWN} for side in (before, now)):
        return None
    if isinstance(before, dict) and isinstance(now, dict):
        if before.get("python") != now.get("python"):  # the same source compiles differently
            return None
        keys = [key for key in {**before, **now} if key != _UNKNOWN]
        pairs = [
            (before.get(key), now.get(key), name if key == _CHECKSUM else f"{name}.{key}") for key in keys
        ]
        if _CHECKSUM in keys and before.get(_CHECKSUM) != now.get(_CHECKSUM):
            return f"{name.lstrip('.') or 'it'} has changed"
    elif isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        pairs = [(old, new, f"{name}[{i}]") for i, (old, new) in enumerate(zip(before, now, strict=True))]
    else:
        return f"{name.lstrip('.') or 'it'} was {_brief(before)}, and is now {_brief(now)}"
    return next(filter(None, (difference(*pair) for pair in pairs)), None)


def _brief(part: Any) -> str:
    if isinstance(part, dict):
        return repr(part["class"])[:80] if "class" in part else "set"
    if isinstance(part, list) and len(repr(part)) > 80:
        return f"a list of {len(part):,}"
    return "the default" if part is None else repr(part)[:80]


def _checksum(part: Any) -> dict[str, str]:
    if isinstance(part, dict) and part.keys() == {_UNKNOWN}:
        return part
    digest = {_CHECKSUM: hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()[:16]}
    return digest | ({_UNKNOWN: why} if (why := unknown_part(part)) else {})


def _package(thing: Any) -> str:
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    return str(name).partition(".")[0]


def _is_users(thing: Any) -> bool:
    """Whether a class, a function or a module is the user's own, and not ours or that of a library."""
    if (package := _package(thing)) in _OURS or (package in sys.stdlib_module_names):
        return False
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    plays = any(hasattr(thing, name) for name in ("act", "act_batch", "act_tables", "action_probabilities"))
    return plays or not (file.startswith(_INSTALLED) or "site-packages" in file)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _attributes(value: object) -> dict[str, Any]:
    slots = (name for name, _ in inspect.getmembers(type(value), inspect.ismemberdescriptor))
    held = {name: getattr(value, name) for name in slots if name[:2] != "__" and hasattr(value, name)}
    return held | dict(getattr(value, "__dict__", {}))


class _Reader:
    """Reads each object once, however often it is met, even inside itself."""

    def __init__(self) -> None:
        self._met: dict[int, tuple[object, Any]] = {}  # it keeps the object, so that its id is not used again
        self._used_names: set[str] = set()  # by the user's code

    def read(self, value: Any) -> Any:
        if isinstance(value, enum.Enum):
            return value.name
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, float):
            return value if np.isfinite(value) else repr(value)
        if id(value) not in self._met:
            self._met[id(value)] = value, "itself"
            self._met[id(value)] = value, self._read_anew(value)
        return self._met[id(value)][1]

    def _read_anew(self, value: Any) -> Any:
        if (kind := type(value)) in (np.ndarray, list, tuple, dict):  # a strategy's table may have millions
            return self._array(value) if kind is np.ndarray else self._collection(value)
        if isinstance(value, type | FunctionType | ModuleType) or inspect.isbuiltin(value):
            return self._code(value) if _is_users(value) else f"{_package(value)}:{value.__name__}"
        is_collection = isinstance(value, dict | list | tuple)
        if hasattr(kind, "__fingerprint__") or (_is_users(kind) and not is_collection):
            return self._instance(value)
        if isinstance(value, Mapping | list | tuple | deque | Set):
            return self._collection(value)
        if isinstance(value, _INCIDENTAL):
            return None
        if isinstance(value, Number | range | re.Pattern | np.dtype):
            return repr(value)
        if isinstance(value, os.PathLike):
            return self._private(os.fspath(value))
        if isinstance(value, bytes | bytearray) or hasattr(kind, "__array__"):
            return self._array(value)
        if isinstance(value, CodeType):
            return self._compiled(value)
        if isinstance(value, MethodType):
            return _checksum([self.read(value.__func__), self.read(value.__self__)])
        if isinstance(value, functools.partial):
            return _checksum([self.read(value.func), *map(self._private, (*value.args, value.keywords))])
        if isinstance(value, property | functools.cached_property):
            return self.read(value.fget if isinstance(value, property) else value.func)
        if "__wrapped__" in dir(value):  # such as a static method, a cached function or one of numba's
            return self.read(value.__wrapped__)
        if dataclasses.is_dataclass(kind):
            fields = [(field, getattr(value, field.name)) for field in dataclasses.fields(kind) if field.init]
            parts = {field.name: self.read(part) for field, part in fields if field.name[0] != "_"}
            usual = {field.name: self.read(field.default) for field, _ in fields}
            return {"class": kind.__name__} | {name: x for name, x in parts.items() if x != usual[name]}
        if isinstance(value, SimpleNamespace) or hasattr(kind, "named_modules"):
            return self._instance(value)
        # A library's model, such as one of SB3, still counts by the torch modules that it holds.
        modules = {name: x for name, x in _attributes(value).items() if hasattr(type(x), "named_modules")}
        unknown = {_UNKNOWN: f"an object of class {kind.__name__} cannot be fingerprinted"}
        return {name: self._private(module) for name, module in modules.items()} | unknown

    def _collection(self, values: Any) -> Any:
        parts: Any
        if isinstance(values, Mapping):
            if all(isinstance(key, str) and key not in (_UNKNOWN, _CHECKSUM, "python") for key in values):
                parts = {key: self.read(values[key]) for key in values}
            else:
                parts = sorted((self.read(item) for item in values.items()), key=json.dumps)
        else:
            parts = [self.read(item) for item in values]
            if isinstance(values, Set):
                parts.sort(key=json.dumps)
        return parts if len(parts) <= _MOST_ITEMS else _checksum(parts)

    def _array(self, value: Any) -> Any:
        if hasattr(value, "detach"):  # torch's, which numpy cannot read on a GPU or as bfloat16
            value = value.detach().cpu()
            value = value.double() if value.is_floating_point() else value
        try:
            array = np.asarray(value, order="C")
        except (TypeError, ValueError, RuntimeError):
            return {_UNKNOWN: f"an object of class {type(value).__name__} cannot be read as an array"}
        if array.dtype.hasobject:
            return _checksum(self.read(array.tolist()))
        values = hashlib.sha256(array.reshape(-1).view(np.uint8).data).hexdigest()
        return _checksum([array.dtype.str, array.shape, values])

    def _private(self, value: Any) -> Any:
        """A value in the user's code or attributes. Only a number is stored as it is."""
        if isinstance(value, str) and not value.endswith(_LOGS) and os.path.isfile(value):
            try:
                with open(value, "rb") as file:
                    return _checksum(hashlib.file_digest(file, "sha256").hexdigest())
            except OSError:
                return {_UNKNOWN: "a file that it names cannot be read"}
        part = self.read(value)
        return _checksum(part) if isinstance(part, str | list | dict) else part

    def _instance(self, value: Any) -> Any:
        kind, parts, held = type(value), {}, _attributes(value)
        states = next((each for each in kind.__mro__ if "__fingerprint__" in vars(each)), None)
        if states and (parts := value.__fingerprint__()) is None:
            return {_UNKNOWN: f"this {kind.__name__} cannot be fingerprinted"}
        taken = {"class": kind.__name__} | {name: self.read(part) for name, part in parts.items()}
        if states is None or not _is_users(states):
            if _is_users(kind):
                taken["code"] = self.read(kind)
            if states:  # what a subclass or a patch has added to one of ours
                own = self._used_names if _is_users(kind) else ()
                held = {
                    name: x for name, x in held.items() if name in own or callable(getattr(kind, name, 0))
                }
            elif hasattr(kind, "named_modules"):  # a torch module, whose hooks and mode are not its weights
                hooks = [name for name in held if name[0] == "_" and "hook" in name]
                held = {name: x for name, x in held.items() if name not in (*hooks, "training")}
            taken |= {name: self._private(x) for name, x in held.items() if name not in (*taken, _UNKNOWN)}
        return {name: part for name, part in taken.items() if part is not None}

    def _code(self, thing: Any) -> Any:
        """What really runs, so comments do not count, and neither does a file that was edited since."""
        if isinstance(thing, type):
            parts: Any = [
                {
                    name: self._private(member)
                    for name, member in vars(each).items()
                    if isinstance(member, FunctionType)
                    or not (name.startswith(("__", "_abc_")) or inspect.ismemberdescriptor(member))
                }
                for each in thing.__mro__
                if _is_users(each)
            ]
        elif isinstance(thing, FunctionType):
            parts = self._function(thing)
        else:
            return thing.__name__  # a function reads those members of a module that it uses
        return {"python": "{}.{}".format(*sys.version_info), **_checksum(parts)}

    def _function(self, function: FunctionType) -> list[Any]:
        names = sorted(set(_names_in(function.__code__)))
        self._used_names.update(names)
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # it has no value yet
                used[name] = cell.cell_contents
        for module in [each for each in used.values() if isinstance(each, ModuleType) and _is_users(each)]:
            used |= {
                f"{module.__name__}.{name}": vars(module)[name] for name in names if name in vars(module)
            }
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        return [
            self._compiled(function.__code__, function.__doc__),
            [self._private(each) for each in defaults],
            {name: self._private(each) for name, each in used.items() if not name.startswith("__")},
        ]

    def _compiled(self, code: CodeType, docstring: str | None = None) -> list[Any]:
        constants = [None if each is docstring else self.read(each) for each in code.co_consts]
        return [code.co_code.hex(), list(code.co_names), constants]
