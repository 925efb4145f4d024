"""Refusing work that would not fit in memory, before the system kills the process for it."""

import contextlib
import re
from pathlib import Path

_ALWAYS_FITS = 2**26
#: The files that give a container's limit and its use, under each version of Linux's control groups.
_CONTAINERS = (
    ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory.stat", "anon"),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "/sys/fs/cgroup/memory/memory.stat", "total_rss"),
)


class TooLargeError(MemoryError, ValueError):
    """The work was not started, because it needs more memory than is free."""


def _number(path: str, label: str = "") -> int:
    found = re.search(rf"(?m)^{label}[:\s]*(\d+)", Path(path).read_text())
    if not found:
        raise OSError(f"{path} gives no {label or 'limit'}")
    return int(found[1])


def free_memory() -> int | None:
    """The bytes that this process can still take, or None where the system does not say."""
    limits = []
    with contextlib.suppress(OSError):
        limits.append(1024 * _number("/proc/meminfo", "MemAvailable"))
    with contextlib.suppress(OSError):
        mapped = 1024 * _number("/proc/self/status", "VmSize")
        limits.append(_number("/proc/self/limits", "Max address space") - mapped)
    for limit, statistics, used in _CONTAINERS:
        with contextlib.suppress(OSError):
            limits.append(_number(limit) - _number(statistics, used))
    return min(limits, default=None)


def require_memory(size: float, what: str) -> None:
    """Raise unless `size` more bytes will fit."""
    if size > _ALWAYS_FITS and (free := free_memory()) is not None and size > free:
        raise TooLargeError(f"{what} would take {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free")
