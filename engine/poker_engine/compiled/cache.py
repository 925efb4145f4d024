"""The disk cache of compiled kernels.

numba's own cache watches only a kernel's file, so it would run old rules after a change to a callee, and it
fails on a damaged file. Here a file is named after everything that the kernel reaches, and has a checksum.
"""

import contextlib
import functools
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, serialize

from poker_engine.files import write_atomically

_CHECKSUM_BYTES = 32


def _is_ours(module: str | None) -> bool:
    return (module or "").startswith("poker_")


@functools.cache
def _source(module: str) -> bytes:
    return Path(inspect.getfile(sys.modules[module])).read_bytes()


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that some code, or code nested in it, looks up."""
    nested = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for inner in nested for name in names_in(inner))]


def _describe(value: Any, names: list[str], seen: set[Any]) -> Iterator[object]:
    """All that compiled code can learn from a value. `names` are the attributes that it may look up."""
    if isinstance(value, numba.core.dispatcher.Dispatcher):
        yield sorted(value.targetoptions.items(), key=str), value.locals
        value = value.py_func
    elif hasattr(value, "_defn"):  # an intrinsic, which Python code anywhere in its file may help to build
        yield _source(value._defn.__module__)
        value = value._defn.__name__, [cell.cell_contents for cell in value._defn.__closure__ or ()]

    if isinstance(value, FunctionType) and _is_ours(value.__module__):
        yield value.__module__, value.__name__
        if value not in seen:
            seen.add(value)
            used = names_in(value.__code__)
            found = [value.__globals__[name] for name in used if name in value.__globals__]
            captured = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _describe((value.__code__, value.__defaults__, *found, *captured), used, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
        yield from _describe(value.co_consts, names, seen)
    elif isinstance(value, ModuleType) and _is_ours(value.__name__):
        if (key := (value, *names)) not in seen:
            seen.add(key)
            yield from _describe([vars(value).get(name) for name in names], names, seen)
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, numba.types.BaseTuple):  # the name of a named tuple's type leaves its fields out
        yield from _describe((getattr(value, "fields", None), *value), names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, type) and _is_ours(value.__module__):
        yield _source(value.__module__), value.__name__
    elif repr(value) == object.__repr__(value):  # its address differs in each process
        yield type(value).__name__
    else:
        yield getattr(value, "__name__", value)


def fingerprint(function: Callable[..., Any], *context: Any) -> str:
    """A hash of a function, of every function and constant that it reaches, and of the compiler."""
    versions = numba.__version__, llvmlite.__version__, sys.version
    compiler = *versions, numba.config.BOUNDSCHECK, int(numba.config.OPT)
    parts = _describe((function, compiler, context), [], set())
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:24]


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """One file for each signature. A file that cannot be read or written only costs a compile."""

    def __init__(self, dispatcher: Any) -> None:
        super().__init__(dispatcher.py_func)
        self._dispatcher = dispatcher
        shared = numba.config.CACHE_DIR
        self._folder = Path(shared, "poker-env") if shared else Path(self.cache_path)

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = fingerprint(self._dispatcher, signature, codegen.magic_tuple())
        return self._folder / f"{self._py_func.__name__}-{key}.nbc"

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # numba's own cache first loads the whole compiler, and SciPy with it, which takes 50 MB. Kernels use
        # nothing of numba's runtime, so that can wait until something has to be compiled.
        with contextlib.suppress(OSError):
            stored = self._path(signature, target_context.codegen()).read_bytes()
            checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == hashlib.sha256(data).digest():
                return self._impl.rebuild(target_context, pickle.loads(data))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._impl.check_cachable(compiled):
            return
        data = serialize.dumps(self._impl.reduce(compiled))
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            stored = hashlib.sha256(data).digest() + data
            write_atomically(self._path(signature, compiled.codegen), stored, sync=False)
