"""Refusing a run that will not fit in memory, in words that say which settings to lower."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import torch

from poker_env.training.config import TrainConfig

_INPUTS, _OUTPUTS = 136, 9  # those of the default table; near enough for any


def _weights(hidden: tuple[int, ...]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise((_INPUTS, *hidden, _OUTPUTS)))


def bytes_needed(config: TrainConfig, tables: int) -> int:
    """A low estimate, for one process with this many tables."""
    critic = config.critic_hidden or ()
    # Each weight has a gradient and two moments, and saving copies all but the gradient twice.
    weights = 10 * (_weights(config.hidden) + _weights(critic))
    decisions = tables * config.rollout
    activations = max(min(config.minibatch, decisions), tables) * (sum(config.hidden) + sum(critic))
    return 4 * (weights + 3 * _INPUTS * decisions + activations)


def _bytes_available() -> float:
    limits = [float("inf")]
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):  # a container's limit
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


@contextmanager
def within_memory(config: TrainConfig, tables: int) -> Iterator[None]:
    """Raise a `MemoryError` at once if the run cannot fit, or later if an allocation fails."""
    needed = bytes_needed(config, tables)
    error = MemoryError(
        f"not enough memory for hidden={config.hidden}, tables={config.tables}, rollout={config.rollout} "
        f"and minibatch={config.minibatch}, which need {needed / 1e9:,.1f} GB or more"
    )
    if config.device == "cpu" and needed > _bytes_available():
        raise error
    try:
        yield
    except (MemoryError, torch.OutOfMemoryError):
        raise error from None
    except RuntimeError as failure:  # torch has no class for a failed allocation on the CPU
        if any(words in str(failure) for words in ("DefaultCPUAllocator", "bad_alloc")):
            raise error from None
        raise
