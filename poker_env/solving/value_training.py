"""`train_values`: a network for the end of each street, taught by solves that use the one after it."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from poker_agents.files import check_output, locked_folder
from poker_agents.neural.tensor_files import reading_tensors, write_tensors
from poker_agents.solving.value_networks import (
    SHAPES,
    STREET_ENDS,
    ValueNetworks,
    corrections,
    hand_vectors,
    scale,
)
from poker_engine.rules.records import Array
from poker_engine.solver.buckets import FEATURES, MOST_BUCKETS, Buckets
from poker_engine.terms import Street
from poker_engine.threads import thread_count
from poker_engine.validation import PathLike, ordered, seed_value, whole
from poker_env.running.jobs import solving_jobs
from poker_env.solving.value_data import Examples, make_examples

#: As many boards as taught the shipped networks, for the ends of the turn, the flop and preflop.
BOARDS = (12_000, 3000, 600)
EPOCHS = 16
_BOARDS_A_FILE, _BOARDS_A_STEP = 50, 32
_LEARNING_RATE, _DECAY = 3e-3, 0.1
_SHALLOW = 0.7  # errors count in pots where the `scale` is less than this, and in its units where it is more
_OUTSIDE = 0.3  # of the loss is spread over all hands: one that a range lacks may be in the next iteration's


def _read(path: Path) -> Examples:
    with reading_tensors(path, "file of solved leaves") as (tensors, _):
        examples = Examples(**tensors)
    return examples


class Lesson(NamedTuple):
    """`Examples` as a network takes them. Each has a row for each board, and zeros after its buckets."""

    features: Any  #: `[board, bucket, feature]`
    depths: Any  #: `[board, leaf]`
    roots: Any  #: `[board, leaf, 2, bucket]`, like the rest
    equities: Any
    targets: Any  #: the corrections to learn
    shares: Any  #: of the loss


def lesson_of(examples: Examples, margins: Array | None) -> Lesson:
    features = np.zeros((len(examples.boards), MOST_BUCKETS, FEATURES), np.float16)
    ranges, units = np.square(examples.roots, dtype=np.float32), scale(examples.depths)[..., None, None]
    equities, shares = np.zeros((2, *ranges.shape), np.float16)
    for row, board in enumerate(examples.boards.tolist()):
        buckets = Buckets(board, None if board else margins)
        held, size = ranges[row, ..., : len(buckets)], len(buckets)
        features[row, :size], equities[row, ..., :size] = buckets.features, buckets.equities(held)
        mixed = (1 - _OUTSIDE) * held + _OUTSIDE * buckets.sizes / buckets.sizes.sum()
        shares[row, ..., :size] = MOST_BUCKETS * mixed * examples.coverage[row, ..., :size]  # near 1
    targets = (examples.gains / units).astype(np.float16)
    return Lesson(features, examples.depths, examples.roots, equities, targets, shares)


def _loss(weights: dict[str, Any], batch: Lesson, xp: Any) -> Any:
    """Least squares, as the targets are noisy and only their mean is right."""
    size = int((batch.features.sum(2) != 0).sum(1).max())
    roots, equities, targets, shares = (each[..., :size].float() for each in batch[2:])
    vectors = hand_vectors(weights, batch.features[:, :size].float(), xp)
    errors = corrections(weights, vectors, roots * roots, equities, batch.depths, xp) - targets
    errors = errors / (1 + _SHALLOW / scale(batch.depths, xp))[..., None, None]
    return (errors * errors * shares).sum() / (MOST_BUCKETS * batch.depths.numel())


def fit(
    lessons: Sequence[Lesson],
    start: dict[str, Array],
    epochs: int,
    seed: int,
    progress: Callable[[int], object],
) -> dict[str, Array]:
    """One network's weights, from those in `start` if it has any. `progress` is given the epochs done."""
    import torch

    from poker_agents.neural.soap import Soap

    generator, weights = torch.Generator().manual_seed(seed), {}
    for name, shape in SHAPES.items():  # it starts with no correction
        spread = 0 if name.startswith("leaf.2") or len(shape) == 1 else shape[0] ** -0.5
        weights[name] = spread * torch.randn(shape, generator=generator)
    weights |= {name: torch.tensor(each) for name, each in start.items()}
    parameters = [each.requires_grad_() for each in weights.values()]
    optimiser = Soap([{"params": parameters}])  # it learns as much as Adam does in four times the epochs
    data = Lesson(*(torch.from_numpy(np.concatenate(each)) for each in zip(*lessons, strict=True)))
    sizes = (data.features.sum(2) != 0).sum(1)
    step, steps = 0, epochs * math.ceil(len(sizes) / _BOARDS_A_STEP)
    for epoch in range(epochs):
        # Boards with about as many buckets go together, so that little of a step is padding.
        order = (sizes + 40 * torch.rand(len(sizes), generator=generator)).argsort()
        batches = torch.split(order, _BOARDS_A_STEP)
        for number in torch.randperm(len(batches), generator=generator).tolist():
            rate = _LEARNING_RATE * min(30 * (step + 1) / steps, 1 - step / steps)
            optimiser.param_groups[0]["lr"] = rate
            optimiser.zero_grad()
            _loss(weights, Lesson(*(each[batches[number]] for each in data)), torch).backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1)
            optimiser.step()
            for each in parameters:
                each.detach().mul_(1 - rate * _DECAY)
            step += 1
        progress(epoch + 1)
    return {name: each.detach().numpy() for name, each in weights.items()}


def train_values(
    out: PathLike,
    boards: Sequence[int] = BOARDS,
    *,
    epochs: int = EPOCHS,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[str, int, int], object] | None = None,
) -> ValueNetworks:
    """Solve leaves and fit value networks to them, in the folder `out`. It needs torch.

    `boards` is how many to learn from, for the ends of the turn, the flop and preflop; the last two may be 0.
    The result is also saved as `out/values.safetensors`, which `leaf_values=` and `values=` take.

    Solved leaves are saved as they come. So the same call carries on after Ctrl-C, and one with more `boards`
    or other `epochs` solves only what is missing and fits again. `progress` takes `(stage, done, total)`.
    """
    if len(counts := ordered("boards", boards)) != len(STREET_ENDS):
        raise ValueError("boards takes three numbers: for the ends of the turn, the flop and preflop")
    counts = [whole("boards", count, int(not place), 10**7) for place, count in enumerate(counts)]
    if counts[2] and not counts[1]:
        raise ValueError("the flop's network teaches preflop's, so it needs some boards too")
    epochs, seed, threads = whole("epochs", epochs, 1, 10**4), seed_value(seed), thread_count(threads)
    import torch  # noqa: F401  # not an hour later

    (folder := Path(out)).mkdir(parents=True, exist_ok=True)
    check_output(path := folder / "values.safetensors", "values")
    with locked_folder(folder, f"another run is using {folder}"):
        networks = ValueNetworks.of(ValueNetworks(path).tensors if path.exists() else {})
        for street, count in zip(STREET_ENDS.values(), counts, strict=True):
            run = _Stage(path, street, seed, threads, progress or (lambda *_: None))
            networks = run.train(networks, count, epochs) if count else networks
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

    def train(self, networks: ValueNetworks, count: int, epochs: int) -> ValueNetworks:
        tensors, files = networks.tensors, math.ceil(count / _BOARDS_A_FILE)
        if self._street is Street.PREFLOP and "margins" not in tensors:
            networks = ValueNetworks.of(tensors := tensors | {"margins": Buckets(()).margins})
        self._solve(networks, count)
        record, fitted = f"{self._name}.fitted", np.array([files, epochs, self._seed % 2**24], np.float32)
        if np.array_equal(tensors.get(record, ()), fitted):
            return networks

        def report(done: int) -> None:
            self._progress(f"fitting the end of the {self._name}", done, epochs)

        lessons = [lesson_of(_read(self._file(number)), tensors.get("margins")) for number in range(files)]
        # An earlier street has less data, and much in common with the one after it.
        weights = fit(lessons, networks.weights(Street(self._street + 1)), epochs, self._seed, report)
        tensors |= {f"{self._name}.{name}": each for name, each in weights.items()} | {record: fitted}
        ValueNetworks.of(tensors).save(self._path)
        return ValueNetworks.of(ValueNetworks(self._path).tensors)  # rounded, as a resumed run has them
