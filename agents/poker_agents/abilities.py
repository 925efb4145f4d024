"""What an agent offers and promises, which decides how it is asked."""

import functools
import os
from dataclasses import replace

from poker_agents.menu_agent import MenuAgent
from poker_engine.tables.options import TableOptions

_BATCH_METHODS = ("act_tables", "action_probabilities", "act_batch")
_MOST_REQUESTS = 1024


def agent_name(spec: object) -> str:
    """A label for results and hand histories."""
    if isinstance(spec, str | os.PathLike):
        return os.fspath(spec)
    name = getattr(spec, "name", None)
    return name if isinstance(name, str) else (spec if isinstance(spec, type) else type(spec)).__name__


def is_stateless(agent: object) -> bool:
    """Whether an agent says that it remembers nothing, and may be asked from several threads at once.

    A subclass or a patched method may have added a memory, so neither inherits the promise.
    """
    own = getattr(agent, "__dict__", {})
    patched = any(name in own for name in ("act", "end_hand", *_BATCH_METHODS))
    return own.get("stateless", not patched and vars(type(agent)).get("stateless")) is True


def has_hooks(agent: object) -> bool:
    return hasattr(agent, "end_hand") or hasattr(agent, "start_session")


def acts_in_batches(agent: object) -> bool:
    if isinstance(agent, MenuAgent):  # a subclass that overrides `act` means it to be called
        return getattr(agent.act, "__func__", None) is MenuAgent.act
    return any(hasattr(agent, name) for name in _BATCH_METHODS)


def concurrency(agent: object) -> int:
    """How many calls of an agent's `act` may be under way at once."""
    count = getattr(agent, "concurrency", 1)
    return min(max(count, 1), _MOST_REQUESTS) if type(count) is int else 1


@functools.lru_cache(maxsize=64)
def _with_sizes(options: TableOptions, sizes: tuple[float, ...]) -> TableOptions:
    return replace(options, bet_sizes=sizes)


def agent_menu(agent: object, options: TableOptions) -> TableOptions:
    """The table's options with the agent's own `bet_sizes`, if it has any."""
    sizes = agent.bet_sizes if isinstance(agent, MenuAgent) else None
    return (
        options if sizes is None or tuple(sizes) == options.bet_sizes else _with_sizes(options, tuple(sizes))
    )
