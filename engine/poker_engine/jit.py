"""How code is compiled: `rule` for building blocks, `kernel` for what Python calls.

Compiled code checks no bounds and counts no references, so it cannot allocate arrays, and
everything that reaches it must have been checked in Python first.
"""

import functools
import hashlib
import logging
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# The CUDA simulator runs device code as Python, so there the rules need Python entry points too.
_RULE_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": not numba.config.ENABLE_CUDASIM}
_PROJECT_IMPORT = re.compile(rb"^(?:from|import) (poker_\w+\.[\w.]+)", re.MULTILINE)


def rule(function: F) -> F:
    """Compile a function into each of its callers, on the CPU or on a GPU. Python cannot call it."""
    return cast(F, numba.njit(forceinline=True, **_RULE_OPTIONS)(function))


def routine(function: F) -> F:
    """A `rule` that is too large to be worth copying into its callers."""
    return cast(F, numba.njit(**_RULE_OPTIONS)(function))


def kernel(function: F) -> F:
    """Compile an entry point on first use. It releases the GIL and is cached on disk."""
    try:
        # numba watches only the kernel's own file. With the digest in its name, a change to
        # a callee in another file cannot leave old rules running.
        function.__qualname__ += "_" + _digest(function.__module__)
        return cast(F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except (OSError, RuntimeError):  # no source to read, or no cache folder to write to
        return cast(F, numba.njit(nogil=True, **_OPTIONS)(function))


@functools.cache
def _source(module: str) -> bytes:
    return Path(sys.modules[module].__file__ or "").read_bytes()


@functools.cache
def _digest(module: str) -> str:
    """A hash of `module` and of every project module that it imports from, directly or not."""
    modules = [module]
    for name in modules:
        imported = (found.decode() for found in _PROJECT_IMPORT.findall(_source(name)))
        modules.extend(other for other in imported if other not in modules)
    sources = b"".join(_source(name) for name in sorted(modules))
    return hashlib.sha256(sources + repr(numba.config.BOUNDSCHECK).encode()).hexdigest()[:12]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once a process, when a kernel is not in the cache."""

    given = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith(("poker_engine", "poker_agents", "poker_env")):
            self.given = True
            logging.getLogger("poker_engine").warning(
                "poker-env: compiling for this machine; later runs start from the cache"
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
