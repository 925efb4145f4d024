"""Entries in PettingZoo's and Gymnasium's registries.

Importing either library takes time that `poker --help` should not spend, so each entry is made
when its library is imported, whether that is before `poker_env` or after.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any


def _pettingzoo(library: Any) -> None:
    library.register("aec", "poker_env/holdem-v0", "poker_env.envs.aec:env")


def _gymnasium(library: Any) -> None:
    library.register(
        "Holdem-v0",
        entry_point="poker_env.envs.gym:HoldemGymEnv",
        vector_entry_point="poker_env.envs.gym:HoldemVectorEnv",
    )


class _RegisterOnImport:
    """An import finder that leaves the finding to the others, and registers once the module has run."""

    def __init__(self) -> None:
        self.pending = {"pettingzoo": _pettingzoo, "gymnasium": _gymnasium}
        self.finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name not in self.pending or name in self.finding:
            return None
        self.finding.add(name)
        try:
            spec = find_spec(name)
        finally:
            self.finding.remove(name)
        if spec is not None and spec.loader is not None:
            run = spec.loader.exec_module

            def run_and_register(module: ModuleType) -> None:
                run(module)
                self.register(module.__name__)

            spec.loader.exec_module = run_and_register  # type: ignore[method-assign]
        return spec

    def register(self, name: str) -> None:
        if name in self.pending and name in sys.modules:
            self.pending.pop(name)(sys.modules[name])


def register() -> None:
    hook = _RegisterOnImport()
    for name in list(hook.pending):
        hook.register(name)
    if hook.pending:
        sys.meta_path.insert(0, hook)
