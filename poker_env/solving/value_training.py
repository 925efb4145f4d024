"""`train_values`: a network for the end of each street, taught by solves that use the one after it."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.files import check_output, locked_folder
from poker_agents.neural.tensor_files import reading_tensors, write_tensors
from poker_agents.solving.value_networks import (
    LAYERS,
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
from poker_env.running.jobs import one_blas_thread, run_jobs
from poker_env.solving.value_data import Examples, make_examples

#: The boards that taught the shipped networks, for the ends of the turn, the flop and preflop.
BOARDS = (8000, 3000, 1000)
EPOCHS = 30
_BOARDS_A_FILE, _BOARDS_A_STEP = 50, 16
_LEARNING_RATE, _DECAY = 3e-3, 0.1
_OUTSIDE = 0.3  # of the loss is spread over all hands: one that a range lacks may be in the next iteration's


def _read(path: Path) -> Examples:
    with reading_tensors(path, "file of solved leaves") as (tensors, _):
        examples = Examples(**tensors)
    return examples


def inputs_and_targets(examples: Examples, margins: Array | None) -> list[Array]:
    """`features`, `ranges`, `equities`, `depths`, the corrections to learn, and their weights."""
    features = np.zeros((len(examples.boards), MOST_BUCKETS, FEATURES), np.float16)
    ranges = np.square(examples.roots, dtype=np.float32)
    equities, weights = np.zeros((2, *ranges.shape), np.float16)
    for row, board in enumerate(examples.boards.tolist()):
        buckets = Buckets(board, None if board else margins)
        held, size = ranges[row, ..., : len(buckets)], len(buckets)
        features[row, :size], equities[row, ..., :size] = buckets.features, buckets.equities(held)
        mixed = (1 - _OUTSIDE) * held + _OUTSIDE * buckets.sizes / buckets.sizes.sum()
        weights[row, ..., :size] = size * mixed * examples.coverage[row, ..., :size]
        weights[row] /= size / MOST_BUCKETS
    targets = examples.gains / scale(examples.depths)[..., None, None]
    return [features, examples.roots, equities, examples.depths, targets.astype(np.float16), weights]


def fit(
    parts: Sequence[list[Array]], epochs: int, seed: int, progress: Callable[[float], object]
) -> dict[str, Array]:
    """One network's weights, by least squares: its targets are noisy, and only their mean is right."""
    import torch

    generator, weights = torch.Generator().manual_seed(seed), {}
    for name, (inputs, outputs) in LAYERS.items():
        spread = 0 if name == "leaf.2" else inputs**-0.5
        weights[f"{name}.weight"] = spread * torch.randn(inputs, outputs, generator=generator)
        weights[f"{name}.bias"] = torch.zeros(outputs)
    data = [torch.from_numpy(np.concatenate(each)) for each in zip(*parts, strict=True)]
    sizes = (data[0].sum(2) != 0).sum(1)
    optimiser = torch.optim.AdamW(
        [each.requires_grad_() for each in weights.values()], weight_decay=_DECAY, fused=True
    )
    steps = epochs * math.ceil(len(sizes) / _BOARDS_A_STEP)
    for epoch in range(epochs):
        # Boards with about as many buckets go together, so that little of a step is padding.
        order = (sizes + 40 * torch.rand(len(sizes), generator=generator)).argsort()
        batches = torch.split(order, _BOARDS_A_STEP)
        for step, number in enumerate(
            torch.randperm(len(batches), generator=generator).tolist(), epoch * len(batches)
        ):
            rows = batches[number]
            size, (features, roots, equities, depths, targets, shares) = (
                int(sizes[rows].max()),
                (each[rows] for each in data),
            )
            roots, equities, targets, shares = (
                each[..., :size].float() for each in (roots, equities, targets, shares)
            )
            vectors = hand_vectors(weights, features[:, :size].float(), torch)
            errors = corrections(weights, vectors, roots * roots, equities, depths, torch) - targets
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(30 * (step + 1) / steps, 1 - step / steps)
            optimiser.zero_grad()
            (errors * errors * shares).sum().div(MOST_BUCKETS * depths.numel()).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1)
            optimiser.step()
        progress(1)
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
        with (
            one_blas_thread(self._threads > 1),
            closing(run_jobs(solve, missing, threads=self._threads)) as jobs,
        ):
            for done, (number, examples) in enumerate(jobs, files - len(missing) + 1):
                write_tensors(self._file(number), examples._asdict(), {"format": "poker-env-leaves"})
                self._progress(f"solving the ends of the {self._name}", done, files)

    def train(self, networks: ValueNetworks, count: int, epochs: int) -> ValueNetworks:
        tensors, record = networks.tensors, f"{self._name}.fitted"
        if self._street is Street.PREFLOP and "margins" not in tensors:
            networks = ValueNetworks.of(tensors := tensors | {"margins": Buckets(()).margins})
        self._solve(networks, count)
        files = math.ceil(count / _BOARDS_A_FILE)
        if np.array_equal(
            tensors.get(record, ()), fitted := np.array([files, epochs, self._seed % 2**24], np.float32)
        ):
            return networks
        parts = [
            inputs_and_targets(_read(self._file(number)), tensors.get("margins")) for number in range(files)
        ]
        done = iter(range(1, epochs + 1))
        weights = fit(
            parts,
            epochs,
            self._seed,
            lambda _: self._progress(f"fitting the {self._name}'s network", next(done), epochs),
        )
        tensors |= {f"{self._name}.{name}": each for name, each in weights.items()} | {record: fitted}
        ValueNetworks.of(tensors).save(self._path)
        return ValueNetworks.of(
            ValueNetworks(self._path).tensors
        )  # as rounded, which is how a resumed run has them
