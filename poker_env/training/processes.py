"""Training in several processes, as `torchrun` starts them. Each plays a share of the tables."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
import torch.distributed as dist

T = TypeVar("T")


@dataclass(frozen=True)
class Processes:
    """This process among those of one run. The first keeps the clock and the files."""

    rank: int = 0
    count: int = 1

    @property
    def first(self) -> bool:
        return self.rank == 0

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
        dist.broadcast_object_list(outcome, device=torch.device("cpu"))
        if outcome[1] is not None:
            raise outcome[1]
        result: T = outcome[0]
        return result

    def least(self, number: int) -> int:
        """The smallest of the processes' numbers."""
        numbers = torch.tensor(number)
        if self.count > 1:
            dist.all_reduce(numbers, dist.ReduceOp.MIN)
        return int(numbers)

    def average_gradients(self, parameters: Iterable[torch.nn.Parameter]) -> None:
        if self.count == 1:
            return
        gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients]) / self.count
        dist.all_reduce(flat)
        for gradient, mean in zip(gradients, torch.split(flat, [g.numel() for g in gradients]), strict=True):
            gradient.copy_(mean.view_as(gradient))


def launched_as() -> Processes:
    """Where `torchrun` has put this process. Without it, the process is alone."""
    if dist.is_available() and dist.is_torchelastic_launched():
        return Processes(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    return Processes()


@contextmanager
def joined() -> Iterator[Processes]:
    """Connect to the run's other processes, unless the caller has done so."""
    processes = launched_as()
    if processes.count == 1 or dist.is_initialized():
        yield processes
        return
    dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
    try:
        yield processes
    finally:
        dist.destroy_process_group()


def device_of(name: str, processes: Processes) -> torch.device:
    """The device that the setting `device` names. Processes on one machine take a GPU each."""
    if name == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise ValueError(
            'device is "cuda", but torch finds no GPU: it needs an NVIDIA driver and a CUDA build'
        )
    if processes.count == 1:
        return torch.device("cuda")
    number, gpus = int(os.environ["LOCAL_RANK"]), torch.cuda.device_count()
    if number >= gpus:
        raise ValueError(f"each process needs a GPU of its own, and this machine has {gpus}")
    return torch.device("cuda", number)
