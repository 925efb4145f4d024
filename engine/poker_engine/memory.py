"""Refusing work that would not fit in memory, before the system kills the process for it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import psutil

_ALWAYS_FITS = 2**26
_OWN_GROUPS, _ALL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
#: For the controller of each version of Linux's control groups: the file of the limit, and the line of
#: `memory.stat` that counts what cannot be reclaimed.
_LIMITS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


class TooLargeError(MemoryError, ValueError):
    """The work was not started, because it needs more memory than is free."""


def _free_in_groups() -> Iterator[int]:
    """What is left in this process's control group and in each above it, such as a Slurm job's."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller in _LIMITS:
            (limit, used), own = _LIMITS[controller], Path(name.lstrip("/"))
            for group in (own, *own.parents):
                folder = _ALL_GROUPS / controller / group
                with contextlib.suppress(OSError, KeyError, ValueError):  # it is not visible, or has no limit
                    statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    yield int((folder / limit).read_text()) - int(statistics[used])


def free_memory() -> int:
    """The bytes that this process can still take."""
    process, limits = psutil.Process(), [psutil.virtual_memory().available, *_free_in_groups()]
    if hasattr(process, "rlimit") and (most := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        limits.append(most - process.memory_info().vms)
    return min(limits)


def require_memory(size: float, what: str) -> None:
    """Raise unless `size` more bytes will fit."""
    if size > _ALWAYS_FITS and size > (free := free_memory()):
        raise TooLargeError(f"{what} would take {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free")
