"""How code is compiled: `rule` for building blocks, `kernel` for what Python calls.

Compiled code checks no bounds and counts no references, so it cannot allocate arrays, and
everything that reaches it must have been checked in Python first.
"""

import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any, ClassVar, TypeVar, cast

import numba
from llvmlite import binding
from numba.core import codegen, compiler, event

from poker_engine.compiled import known
from poker_engine.compiled.cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _LinkOnlyLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A rule's LLVM code, which is optimised and turned into machine code only as part of a kernel.

    numba would do both for every rule, each time with all that it calls, which is half of LLVM's time.
    """

    codegen = SimpleNamespace(set_env=lambda name, env: None)  # the code is never loaded

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            is_own = not function.is_declaration and self.name in function.name
            if is_own and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code. It shares no rule with other kernels, as it may be for one shape of table."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            is_fixed = function.name.startswith(known.PREFIX)
            if is_fixed or function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = "internal"
        super()._optimize_final_module()


def _compiling_into(library: type) -> type:
    class Compiler(compiler.Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Callable[..., Any]) -> Any:
            self.state.library = library(self.state.targetctx.codegen(), function.__name__)
            self.state.library.enable_object_caching()
            return super().compile_extra(function)

    return Compiler


_RuleCompiler, _KernelCompiler = map(_compiling_into, (_LinkOnlyLibrary, _KernelLibrary))


def _building_block(function: F, **options: Any) -> F:
    options |= {"no_cpython_wrapper": True, "pipeline_class": _RuleCompiler}
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    if resolve := getattr(dispatcher, "get_call_template", None):
        # numba would compile it again for each constant that it is called with. LLVM folds those anyway.
        dispatcher.get_call_template = lambda args, keywords: resolve(
            tuple(map(numba.types.unliteral, args)), keywords
        )
    return cast(F, dispatcher)


def rule(function: F) -> F:
    """Compile a function into each of its callers, on the CPU or on a GPU. Python cannot call it."""
    return _building_block(function, forceinline=True)


def routine(function: F) -> F:
    """A `rule` that stays a function of its own: one that is rare, or a loop that needs all the registers."""
    return _building_block(function)


def _entry_point(function: F, **options: Any) -> F:
    dispatcher = numba.njit(**_OPTIONS, pipeline_class=_KernelCompiler, **options)(function)
    if not numba.config.DISABLE_JIT:
        with suppress(OSError, RuntimeError):  # no source, or no folder to write to
            dispatcher._cache = KernelCache(dispatcher)
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    """Compile an entry point on first use. It releases the GIL and is cached on disk."""
    return _entry_point(function, nogil=True)


def quick_kernel(function: F) -> F:
    """A `kernel` that is over sooner than the GIL could be handed on and taken back."""
    return _entry_point(function)


class DirectKernel:
    """A kernel that is always given the same types, as `kernel.call(...)`. By default, a `quick_kernel`.

    After the first call it skips numba's choice of a signature, which takes as long as the call itself.
    """

    __slots__ = ("call", "dispatcher")

    def __init__(self, function: Callable[..., Any]) -> None:
        self.dispatcher: Any = function if hasattr(function, "py_func") else quick_kernel(function)
        self.call: Callable[..., Any] = self._first_call

    def _first_call(self, *arguments: Any) -> Any:
        jit = hasattr(self.dispatcher, "compile")
        self.call = self.dispatcher.compile(tuple(map(numba.typeof, arguments))) if jit else self.dispatcher
        return self.call(*arguments)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once a process, when a kernel is not in the cache.

    It also holds the garbage collector off meanwhile, which would spend seconds on the compiler's objects.
    """

    given = False
    _collecting: ClassVar[list[bool]] = []  # before each of the compiles that are under way
    callback: Callable[[str], object] | None = None

    def on_start(self, started: Any) -> None:
        self._collecting.append(gc.isenabled())
        function = started.data["dispatcher"].py_func
        if not (function.__module__ or "").startswith("poker_"):
            return
        gc.disable()
        if self.callback:
            self.callback(function.__name__)
        elif not self.given:
            logging.getLogger("poker_engine").warning(
                "poker-env: compiling for this machine; later runs start from the cache"
            )
        self.given = True

    def on_end(self, ended: Any) -> None:
        if self._collecting.pop():
            gc.enable()


_NOTICE = _CompileNotice()
event.register("numba:compile", _NOTICE)


@contextmanager
def on_compile(callback: Callable[[str], object]) -> Iterator[None]:
    """In place of the usual notice, call back with the name of each function that has to be compiled."""
    before, _NOTICE.callback = _NOTICE.callback, callback
    try:
        yield
    finally:
        _NOTICE.callback = before
