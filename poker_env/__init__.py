"""No-limit Texas hold'em for reinforcement learning. `__init__.pyi` lists the public API."""

import lazy_loader

from poker_env import registration

__version__ = "0.4.0"

# Each name is imported on first use, so that `poker --help` loads neither numba nor PettingZoo.
_export, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
_extra = lazy_loader.attach(__name__, ["jax", "openenv", "openspiel", "rllib", "sb3", "training"])[
    0
]  # `import *` must not need these


def __getattr__(name: str) -> object:
    return _export(name) if name in __all__ else _extra(name)


registration.register()
