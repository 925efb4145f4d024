"""Spreading kernels over threads.

Kernels release the GIL and run on a plain thread pool. numba's own `parallel=True` is avoided: its
OpenMP layer kills forked children, and its workqueue layer aborts when two threads call it.
"""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from poker_engine.validation import whole

T = TypeVar("T")
PIECES = 8
_MOST_THREADS = 1024


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MOST_THREADS, "poker-env")  # threads start only as they are needed


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits the pool without its threads


def thread_count(threads: int | None) -> int:
    """`threads`, or for None every core that this process may use."""
    if threads is not None:
        return whole("threads", threads, 1, _MOST_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_split(
    work: Callable[[int, int], T], count: int, threads: int, least: int = 1, pieces: int = PIECES
) -> list[T]:
    """`work(start, stop)` over `range(count)`, in parts of at least `least`, with results in any order.

    There are up to `pieces` parts a thread, so that a fast core can take over from a slow one.
    """
    parts = min(threads * pieces, count // least)
    if threads == 1 or parts <= 1:
        return [work(0, count)]
    edges = [count * part // parts for part in range(parts + 1)]
    numbers = itertools.count()

    def take_parts() -> list[T]:
        results = []
        while (part := next(numbers)) < parts:
            results.append(work(edges[part], edges[part + 1]))
        return results

    others = [_pool().submit(take_parts) for _ in range(min(threads, parts) - 1)]
    try:
        own = take_parts()
    finally:
        wait(others)  # even after Ctrl-C, nothing may still be writing to the caller's arrays
    return [*own, *(result for other in others for result in other.result())]
