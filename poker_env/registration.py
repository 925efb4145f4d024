"""Entries in PettingZoo's and Gymnasium's registries.

Importing either library takes time that `poker --help` should not spend, so each entry is made
when its library is imported, whether that is before `poker_env` or after.
"""

from typing import Any

import wrapt


def _pettingzoo(library: Any) -> None:
    if hasattr(library, "register"):  # PettingZoo has a registry from 1.28
        library.register("aec", "poker_env/holdem-v0", "poker_env.envs.aec:env")


def _gymnasium(library: Any) -> None:
    library.register(
        "Holdem-v0",
        entry_point="poker_env.envs.gym:HoldemGymEnv",
        vector_entry_point="poker_env.envs.gym:HoldemVectorEnv",
    )


def register() -> None:
    wrapt.register_post_import_hook(_pettingzoo, "pettingzoo")
    wrapt.register_post_import_hook(_gymnasium, "gymnasium")
