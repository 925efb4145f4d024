"""Training on several cores.

The networks are too small for torch to spread one operation well, and the tables are not torch's at all.
So each thread takes a share of the tables, and of each minibatch, from start to finish.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch

from poker_env.training.config import TrainConfig

T = TypeVar("T")
R = TypeVar("R")
_FEWEST_ROWS = 512  # for one thread; with fewer, the threads mostly wait for the GIL


@dataclass(frozen=True)
class Threads:
    count: int = 1
    pool: ThreadPoolExecutor | None = None

    def map(self, work: Callable[[T], R], parts: Sequence[T]) -> list[R]:
        """The results in order, so that they do not depend on which thread finishes first."""
        if self.pool is None:
            return [work(part) for part in parts]
        others = [self.pool.submit(work, part) for part in parts[1:]]
        return [work(parts[0]), *(other.result() for other in others)]


@contextmanager
def threads_for(config: TrainConfig, processes: int) -> Iterator[Threads]:
    """Cores that are left over go to torch, whose setting is put back afterwards."""
    before = torch.get_num_threads()
    cores, rows = config.threads or before, min(config.tables, config.minibatch) // processes
    count = max(min(cores, rows // _FEWEST_ROWS), 1) if config.device == "cpu" else 1
    torch.set_num_threads(cores // count)
    try:
        with ThreadPoolExecutor(max(count - 1, 1), "poker-train") as pool:
            yield Threads(count, pool if count > 1 else None)
    finally:
        torch.set_num_threads(before)
