"""The layers of a value network, and its compiled pass. `value_fitting` has the same pass in torch.

A value is what the hand wins if it is checked down, plus a learned correction for the betting to come. A
small perceptron turns each bucket into a vector. A second one reads both ranges' sums of those vectors and
gives a vector for each player, whose product with a bucket's is that bucket's correction.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from poker_engine.compiled.bits import f32
from poker_engine.compiled.jit import DirectKernel, kernel, rule
from poker_engine.rules.records import Array
from poker_engine.solver.buckets import BINS, FEATURES
from poker_engine.solver.products import multiply, panels

_HAND_HIDDEN, _LEARNED, _HIDDEN, _DEPTHS = 96, 32, 256, 4
VECTOR, POWERS = BINS + _LEARNED, 7
_INPUTS, _OUTPUTS = VECTOR + BINS + POWERS, POWERS + 2 * VECTOR  # for each player
#: The inputs and the outputs of each layer. Those in the middle are residual.
_LAYERS = {
    "hand.0": (FEATURES, _HAND_HIDDEN),
    "hand.1": (_HAND_HIDDEN, _HAND_HIDDEN),
    "hand.2": (_HAND_HIDDEN, _LEARNED),
    "leaf.0": (2 * _INPUTS + _DEPTHS, _HIDDEN),
    "leaf.1": (_HIDDEN, _HIDDEN),
    "leaf.2": (_HIDDEN, _HIDDEN),
    "leaf.3": (_HIDDEN, 2 * _OUTPUTS),
}
SHAPES: dict[str, tuple[int, ...]] = {
    f"{name}.{part}": shape[start:]
    for name, shape in _LAYERS.items()
    for start, part in enumerate(("weight", "bias"))
}
_DEEPEST = 20  # pots; more chips behind change little
#: Under each square root, so that it has a slope at 0.
SOFTENING = 1e-4
_ONE, _TWO = np.float32(1), np.float32(2)


def layer(weights: Mapping[str, Any], name: str, inputs: Any) -> Any:
    return inputs @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def hand_vectors(weights: Mapping[str, Any], features: Any, xp: Any = np) -> Any:
    """`[..., buckets, VECTOR]`. `xp` is numpy, or torch for training."""
    hidden = layer(weights, "hand.0", features).clip(min=0)
    learned = abs(layer(weights, "hand.2", hidden + layer(weights, "hand.1", hidden).clip(min=0)))
    return xp.concatenate([features[..., :BINS], learned], -1)


def scale(depths: Any, xp: Any = np) -> Any:
    """The unit of a correction, in pots, for the stack over the pot. With no chips behind it is 0."""
    return xp.log1p(depths.clip(max=_DEEPEST)) / 2


def depth_inputs(depths: Any, xp: Any = np) -> Any:
    """What the network hears of the stack over the pot."""
    parts = xp.log1p(depths) / 2, 2 * scale(depths, xp), 4 / (1 + 2 * depths), depths.clip(max=2)
    return xp.stack(parts, -1) - 1


def powers(equity: Any) -> tuple[Any, ...]:
    """Curves of a number or a tensor, the last ones ever closer to the nuts."""
    eighth = ((((_ONE + equity) / _TWO) ** 2) ** 2) ** 2
    steep = (eighth**2) ** 2
    return equity, equity**2, (_ONE - equity) ** 2, eighth, eighth**2, steep, steep**2


_powers = rule(powers)


def leaf_layers(weights: Mapping[str, Array]) -> tuple[Array, ...]:
    """The second perceptron, for `Pass`."""
    return tuple(panels(weights[f"leaf.{each}.weight"], weights[f"leaf.{each}.bias"]) for each in range(4))


class _Rows(NamedTuple):
    """Scratch space, with rows for the leaves that have chips behind."""

    ranges: Array
    sums: Array
    inputs: Array
    hidden: Array
    added: Array
    outputs: Array
    vectors: Array
    products: Array


@rule
def _describe(weights: Array, sums: Array, equities: Array, inputs: Array) -> None:
    """One player's part of a leaf's inputs."""
    below = a = b = c = d = e = f = g = f32(0)
    for place in range(VECTOR):
        inputs[place] = np.sqrt(sums[place] + f32(SOFTENING))
    for place in range(BINS):
        below += sums[place]
        inputs[VECTOR + place] = _TWO * below - _ONE
    for bucket in range(len(weights)):
        weight, curves = weights[bucket], _powers(equities[bucket])
        a, b, c = a + weight * curves[0], b + weight * curves[1], c + weight * curves[2]
        d, e = d + weight * curves[3], e + weight * curves[4]
        f, g = f + weight * curves[5], g + weight * curves[6]
    for place, mean in enumerate((a, b, c, d, e, f, g)):
        inputs[VECTOR + BINS + place] = f32(3) * np.sqrt(mean + f32(SOFTENING)) - _ONE


@rule
def _perceive(layers: Any, rows: _Rows) -> None:
    for number in range(3):
        multiply(rows.hidden if number else rows.inputs, layers[number], rows.added)
        for row in range(len(rows.hidden)):
            hidden, added = rows.hidden[row], rows.added[row]
            for place in range(_HIDDEN):
                hidden[place] = (hidden[place] if number else f32(0)) + max(added[place], f32(0))
    multiply(rows.hidden, layers[3], rows.outputs)


@rule
def _correct(outputs: Array, plain: Array, sloped: Array, unit: Any, most: Any, values: Array) -> None:
    """From one player's equities to its values."""
    a, b, c, d, e, f, g = outputs[0], outputs[1], outputs[2], outputs[3], outputs[4], outputs[5], outputs[6]
    for bucket in range(len(values)):
        equity = values[bucket]
        curves = _powers(equity)
        correction = plain[bucket] + (_TWO * equity - _ONE) * sloped[bucket] + a * curves[0] + b * curves[1]
        correction += c * curves[2] + d * curves[3] + e * curves[4] + f * curves[5] + g * curves[6]
        values[bucket] = min(max(equity + unit * correction, -most), _ONE + most)


@rule
def _copy(source: Array, target: Array) -> None:
    for place in range(len(target)):
        target[place] = source[place]


@DirectKernel
@kernel
def _run(layers: Any, hands: Any, stacks: Any, ranges: Array, values: Array, rows: _Rows) -> None:
    leaves, depths, units = stacks
    for row in range(len(rows.ranges)):
        _copy(ranges[leaves[row // 2], row % 2], rows.ranges[row])
    multiply(rows.ranges, hands[0], rows.sums)
    for row in range(len(rows.ranges)):
        leaf, player = divmod(row, 2)
        inputs = rows.inputs[leaf, player * _INPUTS :]
        _describe(rows.ranges[row], rows.sums[row], values[leaves[leaf], player], inputs)
    _perceive(layers, rows)
    for row in range(len(rows.vectors)):
        leaf, player, which = row // 4, row // 2 % 2, row % 2
        _copy(rows.outputs[leaf, player * _OUTPUTS + POWERS + which * VECTOR :], rows.vectors[row])
    multiply(rows.vectors, hands[1], rows.products)
    for row in range(len(rows.ranges)):
        leaf, player = divmod(row, 2)
        outputs, products = rows.outputs[leaf, player * _OUTPUTS :], rows.products[2 * row :]
        _correct(outputs, products[0], products[1], units[leaf], depths[leaf], values[leaves[leaf], player])


class Pass:
    """A network on one board, for leaves with these `depths`. One thread may use it again and again.

    `layers` are its `leaf_layers`. `hands` are the `panels` of the `hand_vectors` and of their transpose.
    """

    def __init__(self, layers: Sequence[Array], hands: Sequence[Array], buckets: int, depths: Array) -> None:
        leaves = np.flatnonzero(depths)
        depths = depths[leaves].astype(np.float32)
        self._fixed = tuple(layers), tuple(hands), (leaves, depths, scale(depths))

        def rows(each: int, width: int) -> Array:
            return np.empty((each * len(leaves), width), np.float32)

        self._rows = _Rows(
            ranges=rows(2, buckets),
            sums=rows(2, VECTOR),
            inputs=rows(1, 2 * _INPUTS + _DEPTHS),
            hidden=rows(1, _HIDDEN),
            added=rows(1, _HIDDEN),
            outputs=rows(1, 2 * _OUTPUTS),
            vectors=rows(4, VECTOR),
            products=rows(4, buckets),
        )
        self._rows.inputs[:, -_DEPTHS:] = depth_inputs(depths)

    def correct(self, ranges: Array, equities: Array) -> None:
        """Add what the betting wins to `equities`, in pots. Both are float32 `[leaf, player, bucket]`."""
        _run.call(*self._fixed, ranges, equities, self._rows)
