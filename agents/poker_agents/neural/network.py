"""Running a multilayer perceptron with numpy alone."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from poker_engine.compiled.bits import u32, u64
from poker_engine.compiled.jit import kernel
from poker_engine.observations.layout import ObservationLayout
from poker_engine.rules.records import Array

Layers = Sequence[tuple[Array, Array]]  # weight `[out, in]` and bias, as torch stores them
Activation = Callable[[Array], Array]
_ROWS = 256  # at a time, so that the hidden layers stay in the cache
_FEW_ROWS = 8
_FEWEST_TO_MERGE = 32  # fewer rows are not worth searching for equal ones
_GOLDEN = u64(0x9E37_79B9_7F4A_7C15)
_INFINITY_BITS = 0x7F80_0000


def relu(values: Array) -> Array:
    return np.maximum(values, 0, out=values)


def stored_layers(tensors: Mapping[str, Array], prefix: str) -> Layers:
    """The layers that are named `prefix.0.weight`, `prefix.0.bias`, `prefix.1.weight` and so on."""
    count = sum(name.startswith(f"{prefix}.") for name in tensors) // 2
    return [(tensors[f"{prefix}.{i}.weight"], tensors[f"{prefix}.{i}.bias"]) for i in range(count)]


def check_layers(layers: Layers, inputs: int, outputs: int) -> None:
    width = inputs
    for number, (weight, bias) in enumerate(layers):
        if weight.ndim != 2 or weight.shape[1] != width or bias.shape != weight.shape[:1]:
            raise ValueError(f"layer {number} has shape {weight.shape}, but takes {width} values")
        if weight.dtype.kind != "f" or bias.dtype.kind != "f":
            raise ValueError(
                f"layer {number} has weights of type {weight.dtype} and {bias.dtype}, not floats"
            )
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise ValueError(f"layer {number} has weights that are not finite")
        width = weight.shape[0]
    if not layers or width != outputs:
        raise ValueError(f"the network has {width if layers else 0} outputs for a menu of {outputs} actions")


def checked_observations(observations: Any) -> tuple[Array, ObservationLayout]:
    """A caller's observations as an array that is safe to use, and their layout."""
    observations = np.ascontiguousarray(observations, np.float32)
    if observations.ndim != 2:
        raise ValueError(f"expected observations [n, d], got {observations.shape}")
    layout = ObservationLayout.of_size(observations.shape[1])
    # Read as whole numbers, negative, infinite and undefined values all lie above the finite ones.
    suspect = len(observations) and observations.view(np.uint32).max() >= _INFINITY_BITS
    if suspect and not (observations.min() >= 0 and np.isfinite(observations.max())):
        raise ValueError("observations must be finite and not negative")
    return observations, layout


def checked_masks(masks: Any, rows: int, num_actions: int) -> Array:
    """A caller's masks as bools."""
    legal: Array = np.asarray(masks) != 0
    if legal.shape != (rows, num_actions):
        raise ValueError(f"expected masks [{rows}, {num_actions}] for these observations, got {legal.shape}")
    if not np.ascontiguousarray(legal.T).any(axis=0).all():
        raise ValueError("a mask has no legal action: that seat is not to act")
    return legal


@kernel
def _find_distinct(words: Array, salts: Array, slots: Array, firsts: Array, places: Array) -> int:
    """A hash table of the rows. `slots` starts as -1, and its size is a power of two above their number."""
    count, last_slot = 0, u64(len(slots) - 1)
    for i in range(len(words)):
        row, total = words[i], u64(0)
        for column in range(len(row)):
            total += u64(row[column]) * u64(salts[column])
        slot = (total ^ total >> u64(32)) * _GOLDEN >> u64(32) & last_slot
        while slots[slot] >= 0:
            earlier, differences = words[firsts[slots[slot]]], u32(0)
            for column in range(len(row)):
                differences = u32(differences | row[column] ^ earlier[column])
            if not differences:
                break
            slot = slot + u64(1) & last_slot
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, i
            count += 1
        places[i] = slots[slot]
    return count


@functools.cache
def _salts(width: int) -> Array:
    return np.random.default_rng(0).integers(2**32, size=width, dtype=np.uint32)


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """Where each distinct row first is, and which of those each row equals.

    `rows` is contiguous, with four bytes a value.
    """
    slots = np.full(2 << len(rows).bit_length(), -1, np.int64)
    firsts, places = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    count = _find_distinct(rows.view(np.uint32), _salts(rows.shape[1]), slots, firsts, places)
    return firsts[:count], places


def mlp_outputs(layers: Layers, inputs: Array, activation: Activation = relu) -> Array:
    """float32 `[n, outputs]`, with the activation between the layers."""
    if len(inputs) > _ROWS:
        parts = (inputs[start : start + _ROWS] for start in range(0, len(inputs), _ROWS))
        return np.concatenate([mlp_outputs(layers, part, activation) for part in parts])
    # As a stack of single rows, each is a product with a vector, for which BLAS does not repack the weights.
    values = inputs[:, None] if len(inputs) <= _FEW_ROWS else inputs
    for number, (weight, bias) in enumerate(layers):
        values = (activation(values) if number else values) @ weight.T
        values += bias
    return values.reshape(len(inputs), len(bias)).astype(np.float32, copy=False)


def once_each(network: Callable[[Array], Array], inputs: Array) -> Array:
    """A network's outputs, with equal rows going through it once.

    The features of a whole range have only a few hundred distinct rows, and so do those of any number of
    first decisions. An overflow is left for `masked_softmax` to report.
    """
    with np.errstate(all="ignore"):
        if len(inputs) < _FEWEST_TO_MERGE:
            return network(inputs)
        firsts, places = distinct_rows(inputs)
        return network(inputs.take(firsts, axis=0)).take(places, axis=0)


def masked_softmax(logits: Array, legal: Array) -> Array:
    """The softmax of `[n, actions]` over the legal actions."""
    with np.errstate(all="ignore"):
        # With the actions as rows, numpy's maximum and sum run along whole rows, and not nine values.
        logits = np.ascontiguousarray(np.where(legal, logits, np.float32(-np.inf)).T)
        weights = np.exp(logits - logits.max(axis=0))
        totals = weights.sum(axis=0)
    if np.isnan(totals).any():
        raise ValueError("the network's outputs overflow: its weights, or the observations, are too large")
    return np.ascontiguousarray((weights / totals).T)
