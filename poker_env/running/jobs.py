"""Long runs as a fixed list of jobs, so that where the jobs run cannot change the result."""

import pickle
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from itertools import chain, islice
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from poker_agents.adapter import Adapter
from poker_agents.adapter.base import NOT_COMPILED
from poker_env.running.cluster import cluster, pack, restore_home

Job = TypeVar("Job")
Result = TypeVar("Result")
Progress = Callable[[int], object]  # called with the number of hands just finished

_this_thread = threading.local()


def stop_if_abandoned() -> None:
    """Long loops call this. Only the main thread sees Ctrl-C, so it has to pass the word on."""
    if (abandoned := getattr(_this_thread, "abandoned", None)) and abandoned.is_set():
        raise CancelledError


def one_blas_thread(needed: bool) -> AbstractContextManager[object]:
    """Our networks' products are too small to share out, and idle BLAS threads would spin on our cores."""
    return threadpool_limits(1, "blas") if needed else nullcontext()


def in_jobs(numbers: range, size: int) -> Iterator[range]:
    """Hands, deals or tables, at most `size` at a time."""
    return (numbers[start : start + size] for start in range(0, len(numbers), size))


def _in_order(
    start: Callable[[Job], Any], finish: Callable[[Any], Result], jobs: Iterable[Job], most: int
) -> Iterator[Result]:
    running: deque[Any] = deque()
    for job in jobs:
        running.append(start(job))
        if len(running) >= most:
            yield finish(running.popleft())
    while running:
        yield finish(running.popleft())


def _on_threads(work: Callable[[Job], Result], jobs: Iterable[Job], threads: int) -> Iterator[Result]:
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads, "poker-env-job", lambda: setattr(_this_thread, "abandoned", abandoned))
    try:
        yield from _in_order(
            lambda job: pool.submit(work, job), lambda future: future.result(), jobs, 4 * threads
        )
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _unpack_and_run(work: bytes, job: Any) -> Any:
    restore_home()
    return pickle.loads(work)(job)


def run_jobs(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    ray: str | bool | None = None,
    threads: int = 1,
    agents: Sequence[object] = (),
) -> Generator[Result, None, None]:
    """`work` on each job, here or on a cluster, with the results in the order of the jobs.

    `agents` are those inside `work`, whose modules a cluster's nodes may lack. Close the result when done.
    """
    with cluster(ray) as library:
        if library is not None:
            remote, shared = library.remote(_unpack_and_run), library.put(pack(work, agents))
            most = 4 * max(int(library.cluster_resources().get("CPU", 1)), 1)
            yield from _in_order(lambda job: remote.remote(shared, job), library.get, jobs, most)
        elif threads > 1:
            yield from _on_threads(work, jobs, threads)
        else:
            for job in jobs:
                yield work(job)


@contextmanager
def solving_jobs(
    work: Callable[[Job], Result], jobs: Iterable[Job], threads: int
) -> Iterator[Iterator[Result]]:
    """`run_jobs` on this machine, for work that asks our networks."""
    with one_blas_thread(True), closing(run_jobs(work, jobs, threads=threads)) as results:
        yield results


@contextmanager
def playing_jobs(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    agents: Sequence[Adapter],
    ray: str | bool | None,
    threads: int,
) -> Iterator[Iterator[Result]]:
    """`run_jobs` for work in which agents play. They are shared between threads only if all are stateless."""
    members = [member for agent in agents for member in agent.members]
    stateless, jobs = all(agent.stateless for agent in agents), iter(jobs)
    first = list(islice(jobs, threads if stateless else 1))  # one job needs no thread
    results = run_jobs(work, chain(first, jobs), ray, len(first), [member.agent for member in members])
    with one_blas_thread(stateless and any(each.bot == NOT_COMPILED for each in members)), closing(results):
        yield results
