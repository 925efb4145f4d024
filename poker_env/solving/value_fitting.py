"""Fitting one value network to solved leaves, in torch."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from poker_agents.neural.soap import Soap
from poker_agents.solving.value_layers import (
    POWERS,
    SHAPES,
    SOFTENING,
    VECTOR,
    depth_inputs,
    hand_vectors,
    layer,
    powers,
    scale,
)
from poker_engine.rules.records import Array
from poker_engine.solver.buckets import BINS, FEATURES, MOST_BUCKETS, Buckets
from poker_env.solving.value_data import Examples

_STEPS_AN_EPOCH, _FEWEST_BOARDS_A_STEP = 200, 32
_LEARNING_RATE, _DECAY = 3e-3, 0.1
_SHALLOW = 0.7  # errors count in pots where the `scale` is less than this, and in its units where it is more
_OUTSIDE = 0.3  # of the loss is spread over all hands: one that a range lacks may be in the next iteration's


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


def corrections(
    weights: Mapping[str, Tensor], features: Tensor, ranges: Tensor, equities: Tensor, depths: Tensor
) -> Tensor:
    """What `Pass` adds, in units of `scale`. `ranges`, `equities` and the result are as in a `Lesson`."""
    boards, leaves, _, buckets = ranges.shape
    vectors, curves = hand_vectors(weights, features, torch), torch.stack(powers(equities), -2)
    sums = (ranges.reshape(boards, -1, buckets) @ vectors).reshape(boards, leaves, 2, -1)
    means = (curves * ranges[..., None, :]).sum(-1)
    parts = (sums + SOFTENING).sqrt(), 2 * sums[..., :BINS].cumsum(-1) - 1, 3 * (means + SOFTENING).sqrt() - 1
    inputs = torch.cat([torch.cat(parts, -1).flatten(2), depth_inputs(depths, torch)], -1)
    hidden = layer(weights, "leaf.0", inputs).relu()
    for name in ("leaf.1", "leaf.2"):
        hidden = hidden + layer(weights, name, hidden).relu()
    out = layer(weights, "leaf.3", hidden).reshape(boards, leaves, 2, -1)
    products = out[..., POWERS:].reshape(boards, -1, VECTOR) @ vectors.mT
    plain, sloped = products.reshape(boards, leaves, 2, 2, buckets).unbind(3)
    total: Tensor = plain + (2 * equities - 1) * sloped + (out[..., :POWERS, None] * curves).sum(-2)
    return total


def loss(weights: Mapping[str, Tensor], batch: Lesson, buckets: int = MOST_BUCKETS) -> Tensor:
    """Least squares, as the targets are noisy and only their mean is right. No board has more `buckets`."""
    roots, equities, targets, shares = (each[..., :buckets].float() for each in batch[2:])
    features = batch.features[:, :buckets].float()
    errors = corrections(weights, features, roots * roots, equities, batch.depths) - targets
    errors = errors / (1 + _SHALLOW / scale(batch.depths, torch))[..., None, None]
    mean: Tensor = (errors * errors * shares).sum() / (MOST_BUCKETS * batch.depths.numel())
    return mean


def fit(
    lessons: Sequence[Lesson],
    start: dict[str, Array],
    epochs: int,
    seed: int,
    device: str,
    progress: Callable[[int], object],
) -> dict[str, Array]:
    """One network's weights, from those in `start` if it has any. `progress` is given the epochs done."""
    generator, weights = torch.Generator().manual_seed(seed), {}
    for name, shape in SHAPES.items():  # it starts with no correction
        spread = 0 if name.startswith("leaf.3") or len(shape) == 1 else shape[0] ** -0.5
        first = spread * torch.randn(shape, generator=generator)
        weights[name] = (torch.tensor(start[name]) if start else first).to(device).requires_grad_()
    parameters = list(weights.values())
    optimiser = Soap([{"params": parameters}])  # it learns as much as Adam does in four times the epochs
    data = Lesson(*(torch.from_numpy(np.concatenate(each)).to(device) for each in zip(*lessons, strict=True)))
    sizes = data.features.any(2).sum(1).cpu()
    at_a_time = max(len(sizes) // _STEPS_AN_EPOCH, _FEWEST_BOARDS_A_STEP)
    step, steps = 0, epochs * math.ceil(len(sizes) / at_a_time)
    for epoch in range(epochs):
        # Boards with about as many buckets go together, so that little of a step is padding.
        order = (sizes + 40 * torch.rand(len(sizes), generator=generator)).argsort()
        batches, widths = order.to(device).split(at_a_time), sizes[order].split(at_a_time)
        for number in torch.randperm(len(batches), generator=generator).tolist():
            rate = _LEARNING_RATE * min(30 * (step + 1) / steps, 1 - step / steps)
            optimiser.param_groups[0]["lr"] = rate
            optimiser.zero_grad()
            batch = Lesson(*(each[batches[number]] for each in data))
            torch.autograd.backward(loss(weights, batch, int(widths[number].max())))
            torch.nn.utils.clip_grad_norm_(parameters, 1)
            optimiser.step()
            for each in parameters:
                each.detach().mul_(1 - rate * _DECAY)
            step += 1
        progress(epoch + 1)
    return {name: each.detach().cpu().numpy() for name, each in weights.items()}
