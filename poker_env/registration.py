"""Entries in PettingZoo's and Gymnasium's registries.

Importing either library takes time that `poker --help` should not spend, so each entry is made
when its library is imported, whether that is before `poker_env` or after.
"""

from typing import Any

import wrapt

#: For each variant, its name in PettingZoo's registry and in Gymnasium's.
_IDS = {
    "no-limit": ("holdem", "Holdem"),
    "limit": ("limit", "LimitHoldem"),
    "flop": ("flop", "FlopHoldem"),
    "leduc": ("leduc", "Leduc"),
    "kuhn": ("kuhn", "Kuhn"),
}


def _pettingzoo(library: Any) -> None:
    for variant, (name, _) in _IDS.items() if hasattr(library, "register") else ():  # it has one from 1.28
        library.register("aec", f"poker_env/{name}-v0", "poker_env.envs.aec:env", kwargs={"variant": variant})


def _gymnasium(library: Any) -> None:
    for variant, (_, name) in _IDS.items():
        library.register(
            f"{name}-v0",
            entry_point="poker_env.envs.gym:HoldemGymEnv",
            vector_entry_point="poker_env.envs.gym:HoldemVectorEnv",
            kwargs={"variant": variant},
        )


def register() -> None:
    wrapt.register_post_import_hook(_pettingzoo, "pettingzoo")
    wrapt.register_post_import_hook(_gymnasium, "gymnasium")
