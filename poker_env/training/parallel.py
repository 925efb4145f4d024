"""Training on several cores: the processes that `torchrun` starts, and the threads within each.

The networks are too small for torch to spread one operation well, and the tables are not torch's at all.
So each process or thread takes a share of the tables, and of each minibatch, from start to finish.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from poker_agents.neural.devices import torch_device

T = TypeVar("T")
R = TypeVar("R")
# The others wait while the first process measures, however long that takes. One that dies is noticed at once.
_PATIENCE = timedelta(days=7)


@dataclass(frozen=True)
class Processes:
    """This process among those of one run. The first keeps the clock and the files."""

    rank: int = 0
    count: int = 1
    #: A gloo group for all that is sent between CPUs. A caller's own group may take only GPU tensors.
    cpu_group: Any = None

    @property
    def first(self) -> bool:
        return self.rank == 0

    @cached_property
    def _gpu_group(self) -> Any:
        return dist.new_group(backend="nccl") if dist.is_nccl_available() else self.cpu_group

    def share(self, total: int) -> int:
        """This process's part of `total` things."""
        return len(range(self.rank, total, self.count))

    def from_first(self, work: Callable[[], T]) -> T:
        """Do `work` in the first process. Every process gets its result, or its error."""
        if self.count == 1:
            return work()
        outcome: list[Any] = [None, None]
        if self.first:
            try:
                outcome[0] = work()
            except (MemoryError, OSError, TypeError, ValueError) as error:
                outcome[1] = error
        dist.broadcast_object_list(outcome, src=0, group=self.cpu_group, device=torch.device("cpu"))
        if outcome[1] is not None:
            raise outcome[1]
        result: T = outcome[0]
        return result

    def _reduced(self, number: int, operation: str) -> int:
        numbers = torch.tensor(number)
        if self.count > 1:
            dist.all_reduce(numbers, getattr(dist.ReduceOp, operation), self.cpu_group)
        return int(numbers)

    def least(self, number: int) -> int:
        """The smallest of the processes' numbers."""
        return self._reduced(number, "MIN")

    def total(self, number: int) -> int:
        """The sum of the processes' numbers."""
        return self._reduced(number, "SUM")

    def mean(self, gradients: Sequence[Tensor]) -> Sequence[Tensor]:
        """The mean of each tensor over the processes."""
        if self.count == 1:
            return gradients
        flat = torch.cat([gradient.flatten() for gradient in gradients]) / self.count
        dist.all_reduce(flat, group=self._gpu_group if flat.is_cuda else self.cpu_group)
        means = torch.split(flat, [gradient.numel() for gradient in gradients])
        return [mean.view(gradient.shape) for mean, gradient in zip(means, gradients, strict=True)]

    def device(self, name: str) -> torch.device:
        """The device that the setting `device` names. Processes on one machine take a GPU each."""
        if (device := torch_device(name)).type == "cpu" or self.count == 1:
            return device
        number, gpus = int(os.environ["LOCAL_RANK"]), torch.cuda.device_count()
        if number >= gpus:
            raise ValueError(f"each process needs a GPU of its own, and this machine has {gpus}")
        return torch.device("cuda", number)


def launched_as() -> Processes:
    """Where `torchrun` has put this process. Without it, the process is alone."""
    if dist.is_available() and dist.is_torchelastic_launched():
        return Processes(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    return Processes()


@contextmanager
def joined() -> Iterator[Processes]:
    """Connect to the run's other processes. A default group that the caller has made is left as it is."""
    place = launched_as()
    if place.count == 1:
        yield place
        return
    callers = dist.is_initialized()
    if not callers:
        dist.init_process_group("gloo")
    group = dist.new_group(backend="gloo", timeout=_PATIENCE)
    try:
        yield Processes(place.rank, place.count, group)
    finally:
        dist.destroy_process_group(group if callers else None)


@dataclass(frozen=True)
class Threads:
    """The calling thread, and a pool of `count - 1` more."""

    count: int = 1
    pool: ThreadPoolExecutor | None = None

    def map(self, work: Callable[[T], R], parts: Sequence[T]) -> list[R]:
        """The results in order, so that they do not depend on which thread finishes first."""
        if self.pool is None:
            return [work(part) for part in parts]
        others = [self.pool.submit(work, part) for part in parts[1:]]
        return [work(parts[0]), *(other.result() for other in others)]


@contextmanager
def threads_for(cores: int | None, most: int) -> Iterator[Threads]:
    """Up to `most` threads. Cores that are left over go to torch, whose setting is put back afterwards."""
    before = torch.get_num_threads()
    cores = cores or before
    count = max(min(cores, most), 1)
    torch.set_num_threads(cores // count)
    try:
        with ThreadPoolExecutor(max(count - 1, 1), "poker-train") as pool:
            yield Threads(count, pool if count > 1 else None)
    finally:
        torch.set_num_threads(before)
