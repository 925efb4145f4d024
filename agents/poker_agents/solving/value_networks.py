"""`ValueNetworks`: what each hand is worth at the end of a street, given both ranges. They need no torch.

A value is what the hand wins if it is checked down, plus a learned correction for the betting to come. A
small perceptron turns each bucket into a vector. A second one reads both ranges' sums of those vectors and
gives a vector for each player, whose product with a bucket's is that bucket's correction.
"""

import functools
import os
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from poker_agents.neural.tensor_files import reading_tensors, require_version, write_tensors
from poker_engine.rules.records import Array
from poker_engine.solver.buckets import BINS, FEATURES, Buckets
from poker_engine.solver.leaves import LeafModel, Leaves
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Street

FORMAT, FORMAT_VERSION = "poker-env-values", 1
#: By the size of the board, the street at whose end a network gives the values.
STREET_ENDS = {4: Street.TURN, 3: Street.FLOP, 0: Street.PREFLOP}
_LEARNED, _POWERS, _HIDDEN = 32, 7, 256
_VECTOR = BINS + _LEARNED
#: The inputs and the outputs of each layer.
_LAYERS = {
    "hand.0": (FEATURES, 64),
    "hand.1": (64, _LEARNED),
    "leaf.0": (2 * (_VECTOR + BINS + _POWERS) + 4, _HIDDEN),
    "leaf.1": (_HIDDEN, _HIDDEN),
    "leaf.2": (_HIDDEN, 2 * (2 * _VECTOR + _POWERS)),
}
SHAPES: dict[str, tuple[int, ...]] = {
    f"{name}.{part}": shape[start:]
    for name, shape in _LAYERS.items()
    for start, part in enumerate(("weight", "bias"))
}
_DEEPEST = 20  # pots; more chips behind change little
_BOARDS_KEPT = 64

#: A model, the name "trained" for the shipped networks, or the path of a file of networks.
ValuesSpec: TypeAlias = LeafModel | str | os.PathLike[str]


def _layer(weights: Mapping[str, Any], name: str, inputs: Any) -> Any:
    return inputs @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def hand_vectors(weights: Mapping[str, Any], features: Any, xp: Any = np) -> Any:
    """`[..., buckets, vector]`. `xp` is numpy, or torch for training."""
    learned = abs(_layer(weights, "hand.1", _layer(weights, "hand.0", features).clip(min=0)))
    return xp.concatenate([features[..., :BINS], learned], -1)


def scale(depths: Any, xp: Any = np) -> Any:
    """The unit of a correction, in pots, for the stack over the pot. With no chips behind it is 0."""
    return xp.log1p(depths.clip(max=_DEEPEST)) / 2


def corrections(
    weights: Mapping[str, Any], vectors: Any, ranges: Any, equities: Any, depths: Any, xp: Any = np
) -> Any:
    """In units of `scale`. `ranges`, `equities` and the result are `[..., leaves, 2, buckets]`."""
    *boards, leaves, _, buckets = ranges.shape
    powers = [equities, equities * equities, (1 - equities) ** 2, ((((1 + equities) / 2) ** 2) ** 2) ** 2]
    while len(powers) < _POWERS:  # ever closer to the nuts
        powers.append(powers[-1] * powers[-1])
    curves = xp.stack(powers, -2)
    sums = (ranges.reshape(*boards, -1, buckets) @ vectors).reshape(*boards, leaves, 2, -1)
    moments = (curves @ ranges[..., None])[..., 0]
    parts = xp.sqrt(sums + 1e-4), 2 * sums[..., :BINS].cumsum(-1) - 1, 3 * xp.sqrt(moments + 1e-4) - 1
    deep = xp.log1p(depths) / 2, 2 * scale(depths, xp), 4 / (1 + 2 * depths), depths.clip(max=2)
    inputs = xp.concatenate(
        [xp.concatenate(parts, -1).reshape(*boards, leaves, -1), xp.stack(deep, -1) - 1], -1
    )
    hidden = _layer(weights, "leaf.0", inputs).clip(min=0)
    hidden = hidden + _layer(weights, "leaf.1", hidden).clip(min=0)
    out = _layer(weights, "leaf.2", hidden).reshape(*boards, leaves, 2, -1)
    both = out[..., _POWERS:].reshape(*boards, -1, _VECTOR) @ vectors.swapaxes(-1, -2)
    both = both.reshape(*boards, leaves, 2, 2, buckets)
    return (
        both[..., 0, :]
        + (2 * equities - 1) * both[..., 1, :]
        + (out[..., None, :_POWERS] @ curves)[..., 0, :]
    )


class ValueNetworks:
    """The networks in a file that `poker train-values` wrote; without one, the shipped networks.

    It is a model for `solve(leaf_values=)` and `Search(values=)`, of no-limit leaves before the deal.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        file = Path(__file__).parents[1] / "shipped" / "values.safetensors" if path is None else Path(path)
        with reading_tensors(file.expanduser(), "file of value networks") as (tensors, metadata):
            if metadata.get("format") != FORMAT:
                raise ValueError("it is a safetensors file, but has no value networks")
            require_version("format", metadata["format_version"], FORMAT_VERSION)
            self._use(tensors, os.fspath(file))

    def _use(self, tensors: Mapping[str, Array], file: str | None) -> None:
        self._file = file
        #: As in the file: `STREET.LAYER.weight` and `.bias`, and the `margins` of the starting hands.
        self.tensors = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
        self._weights: dict[Street, dict[str, Array]] = {}
        for street in STREET_ENDS.values():
            if any(name.startswith(prefix := f"{street.name.lower()}.") for name in tensors):
                self._weights[street] = {name: self.tensors[prefix + name] for name in SHAPES}
                for name, tensor in self._weights[street].items():
                    if tensor.shape != SHAPES[name] or not np.isfinite(tensor).all():
                        raise ValueError(f"{prefix}{name} must be finite numbers of shape {SHAPES[name]}")
        self._on_board = functools.lru_cache(_BOARDS_KEPT)(self._first_on_board)

    @classmethod
    def of(cls, tensors: Mapping[str, Array]) -> "ValueNetworks":
        """Networks that are being trained, with these `tensors`. A street that has none is checked down."""
        networks = cls.__new__(cls)
        networks._use(tensors, None)
        return networks

    def __getstate__(self) -> tuple[dict[str, Array], str | None]:
        return self.tensors, self._file

    def __setstate__(self, state: tuple[dict[str, Array], str | None]) -> None:
        self._use(*state)

    def weights(self, street: Street) -> dict[str, Array]:
        """Those of the network for the end of a street, if there is one."""
        return self._weights.get(street, {})

    def require(self, street: Street) -> None:
        """Raise if the file lacks the network for the end of a street."""
        if self._file and street < Street.RIVER and not self.weights(street):
            raise ValueError(f"{self._file} has no network for the end of the {street.name.lower()}")

    def __fingerprint__(self) -> dict[str, Any]:
        return {"weights": self.tensors}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors file, with the weights in half precision."""
        halves = {
            name: each.astype(np.float16) if name.endswith(".weight") else each
            for name, each in self.tensors.items()
        }
        write_tensors(Path(path), halves, {"format": FORMAT, "format_version": str(FORMAT_VERSION)})

    def _first_on_board(self, board: tuple[int, ...]) -> tuple[Buckets, Array | None]:
        buckets = Buckets(board, None if board else self.tensors.get("margins"))
        weights = self.weights(STREET_ENDS[len(board)])
        return buckets, hand_vectors(weights, buckets.features) if weights else None

    def buckets(self, board: tuple[int, ...]) -> Buckets:
        return self._on_board(tuple(sorted(board)))[0]

    def _in_pots(self, board: tuple[int, ...], ranges: Array, depths: Array) -> Array:
        """The values of some leaves on one board."""
        buckets, vectors = self._on_board(board)
        ranges = buckets.sums(ranges)
        ranges /= ranges.sum(axis=2, keepdims=True)
        equities, deep = buckets.equities(ranges), depths[:, None, None]
        values = equities - 0.5
        if vectors is not None and depths.any():
            weights = self.weights(STREET_ENDS[len(board)])
            values += scale(deep) * corrections(weights, vectors, ranges, equities, depths)
        by_hand: Array = values.clip(-0.5 - deep, 0.5 + deep).take(buckets.of, axis=2)
        return by_hand

    def __call__(self, leaves: Leaves) -> Array:
        """`[m, 2, 1326]`, in big blinds. A hand that the board blocks has some other hand's value."""
        boards, ranges = np.sort(leaves.boards), np.asarray(leaves.ranges)
        if leaves.deal or ranges.shape[1:] != (2, 1326) or boards.shape[1] not in STREET_ENDS:
            raise ValueError("value networks are for hold'em leaves before the deal: pass deal=False")
        self.require(STREET_ENDS[boards.shape[1]])
        pots, values, start = np.asarray(leaves.pots, np.float32), np.empty(ranges.shape), 0
        depths = np.asarray(leaves.stacks, np.float32) / pots
        units = pots[:, None, None] / (leaves.big_blind or TableOptions.big_blind)
        for board, same in groupby(boards.tolist()):
            rows = slice(start, start := start + len(list(same)))
            values[rows] = self._in_pots(tuple(board), ranges[rows], depths[rows]) * units[rows]
        return values


shipped_networks = functools.cache(ValueNetworks)


def value_model(name: str, spec: ValuesSpec) -> LeafModel:
    """The model that an argument stands for."""
    if isinstance(spec, str | os.PathLike):
        return shipped_networks() if spec == "trained" else ValueNetworks(spec)
    if not callable(spec):
        raise TypeError(
            f'{name} must be a function of the leaves, "trained" or the path of value networks, got {spec!r}'
        )
    return spec
