"""`train_values`: a network for the end of each street, taught by solves that use the one after it."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.files import check_output, locked_folder
from poker_agents.neural.tensor_files import reading_tensors, write_tensors
from poker_agents.solving.value_networks import STREET_ENDS, ValueNetworks
from poker_engine.solver.buckets import Buckets
from poker_engine.terms import Street
from poker_engine.threads import thread_count
from poker_engine.validation import PathLike, ordered, seed_value, whole
from poker_env.running.jobs import solving_jobs
from poker_env.solving.value_data import Examples, make_examples

#: As many boards as taught the shipped networks, for the ends of the turn, the flop and preflop.
BOARDS = (12_700, 6050, 1100)
EPOCHS = 16
_BOARDS_A_FILE = 50


def _read(path: Path) -> Examples:
    with reading_tensors(path, "file of solved leaves") as (tensors, _):
        examples = Examples(**tensors)
    return examples


def train_values(
    out: PathLike,
    boards: Sequence[int] = BOARDS,
    *,
    epochs: int = EPOCHS,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    progress: Callable[[str, int, int], object] | None = None,
) -> ValueNetworks:
    """Solve leaves and fit value networks to them, in the folder `out`. It needs torch.

    `boards` is how many to learn from, for the ends of the turn, the flop and preflop; the last two may be 0.
    The result is also saved as `out/values.safetensors`, which `leaf_values=` and `values=` take.

    Solved leaves are saved as they come. So the same call carries on after Ctrl-C, and one with more `boards`
    or other `epochs` solves only what is missing and fits again. `progress` takes `(stage, done, total)`.
    With `device="cuda"` the fitting runs on a GPU.
    """
    if len(counts := ordered("boards", boards)) != len(STREET_ENDS):
        raise ValueError("boards takes three numbers: for the ends of the turn, the flop and preflop")
    counts = [whole("boards", count, int(not place), 10**7) for place, count in enumerate(counts)]
    if counts[2] and not counts[1]:
        raise ValueError("the flop's network teaches preflop's, so it needs some boards too")
    epochs, seed, threads = whole("epochs", epochs, 1, 10**4), seed_value(seed), thread_count(threads)
    from poker_agents.neural.devices import torch_device

    torch_device(device)  # not an hour later

    (folder := Path(out)).mkdir(parents=True, exist_ok=True)
    check_output(path := folder / "values.safetensors", "values")
    with locked_folder(folder, f"another run is using {folder}"):
        networks = ValueNetworks.of(ValueNetworks(path).tensors if path.exists() else {})
        for street, count in zip(STREET_ENDS.values(), counts, strict=True):
            run = _Stage(path, street, seed, threads, progress or (lambda *_: None))
            networks = run.train(networks, count, epochs, device) if count else networks
    return ValueNetworks(path)


class _Stage:
    """The training of one street's network, whose files lie beside the networks' `path`."""

    def __init__(
        self, path: Path, street: Street, seed: int, threads: int, progress: Callable[[str, int, int], Any]
    ) -> None:
        self._path, self._street, self._name = path, street, street.name.lower()
        self._seed, self._threads, self._progress = seed, threads, progress

    def _file(self, number: int) -> Path:
        return self._path.with_name(f"{self._name}-{number:05}.safetensors")

    def _solve(self, networks: ValueNetworks, count: int) -> None:
        def solve(number: int) -> tuple[int, Examples]:
            generator = np.random.default_rng([self._seed, self._street, number])
            return number, make_examples(self._street, min(_BOARDS_A_FILE, count), networks, generator)

        files = math.ceil(count / _BOARDS_A_FILE)
        missing = [number for number in range(files) if not self._file(number).exists()]
        with solving_jobs(solve, missing, self._threads) as jobs:
            for done, (number, examples) in enumerate(jobs, files - len(missing) + 1):
                write_tensors(self._file(number), examples._asdict(), {"format": "poker-env-leaves"})
                self._progress(f"solving the ends of the {self._name}", done, files)

    def train(self, networks: ValueNetworks, count: int, epochs: int, device: str) -> ValueNetworks:
        from poker_env.solving.value_fitting import fit, lesson_of

        tensors, files = networks.tensors, math.ceil(count / _BOARDS_A_FILE)
        if self._street is Street.PREFLOP and "margins" not in tensors:
            networks = ValueNetworks.of(tensors := tensors | {"margins": Buckets(()).margins})
        self._solve(networks, count)
        record, fitted = f"{self._name}.fitted", np.array([files, epochs, self._seed % 2**24], np.float32)
        if np.array_equal(tensors.get(record, ()), fitted):
            return networks

        def report(done: int) -> None:
            self._progress(f"fitting the end of the {self._name}", done, epochs)

        def lesson(number: int) -> Any:
            return lesson_of(_read(self._file(number)), tensors.get("margins"))

        lessons = []
        with solving_jobs(lesson, range(files), self._threads) as jobs:
            for each in jobs:
                lessons.append(each)
                self._progress(f"reading the ends of the {self._name}", len(lessons), files)
        # An earlier street has less data, and much in common with the one after it.
        weights = fit(lessons, networks.weights(Street(self._street + 1)), epochs, self._seed, device, report)
        tensors |= {f"{self._name}.{name}": each for name, each in weights.items()} | {record: fitted}
        ValueNetworks.of(tensors).save(self._path)
        return ValueNetworks.of(ValueNetworks(self._path).tensors)  # rounded, as a resumed run has them
