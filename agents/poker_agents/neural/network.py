"""Running a multilayer perceptron with numpy alone."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from poker_engine.observations.layout import ObservationLayout
from poker_engine.rules.records import Array

Layers = Sequence[tuple[Array, Array]]  # weight `[out, in]` and bias, as torch stores them
_ROWS = 256  # at a time, so that the hidden layers stay in the cache


def relu(values: Array) -> Array:
    return np.maximum(values, 0, out=values)


def check_layers(layers: Layers, inputs: int, outputs: int) -> None:
    width = inputs
    for number, (weight, bias) in enumerate(layers):
        if weight.ndim != 2 or weight.shape[1] != width or bias.shape != weight.shape[:1]:
            raise ValueError(f"layer {number} has shape {weight.shape}, but takes {width} values")
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise ValueError(f"layer {number} has weights that are not finite")
        width = weight.shape[0]
    if not layers or width != outputs:
        raise ValueError(f"the network has {width if layers else 0} outputs for a menu of {outputs} actions")


def checked_batch(observations: Any, masks: Any, num_actions: int) -> tuple[Array, Array, ObservationLayout]:
    """A caller's observations and masks as arrays that are safe to use, and their layout."""
    observations, masks = np.ascontiguousarray(observations, np.float32), np.asarray(masks)
    if observations.ndim != 2 or masks.shape != (len(observations), num_actions):
        raise ValueError(
            f"expected observations [n, d] and masks [n, {num_actions}], "
            f"got {observations.shape} and {masks.shape}"
        )
    layout = ObservationLayout.of_size(observations.shape[1])
    if len(observations) and not (observations.min() >= 0 and np.isfinite(observations.max())):
        raise ValueError("observations must be finite and not negative")
    if not masks.any(axis=1).all():
        raise ValueError("a mask has no legal action: that seat is not to act")
    return observations, masks, layout


def masked_policy(
    layers: Layers, inputs: Array, masks: Array, activation: Callable[[Array], Array] = relu
) -> Array:
    """The softmax of the network's outputs over the unmasked actions."""
    logits = np.empty(masks.shape, np.float32)
    for start in range(0, len(inputs), _ROWS):
        values = inputs[start : start + _ROWS]
        for number, (weight, bias) in enumerate(layers):
            values = (activation(values) if number else values) @ weight.T
            values += bias
        logits[start : start + _ROWS] = values
    logits[masks == 0] = -np.inf
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities: Array = weights / weights.sum(axis=1, keepdims=True)
    return probabilities
