"""`ValueNetworks`: what each hand is worth at the end of a street, given both ranges. They need no torch."""

import functools
import os
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from poker_agents.neural.tensor_files import reading_tensors, require_version, write_tensors
from poker_agents.solving.value_layers import SHAPES, Pass, hand_vectors, leaf_layers
from poker_engine.rules.records import Array
from poker_engine.solver.buckets import Buckets
from poker_engine.solver.leaves import BucketModel, LeafModel, Leaves
from poker_engine.solver.products import panels
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Street

FORMAT, FORMAT_VERSION = "poker-env-values", 1
#: By the size of the board, the street at whose end a network gives the values.
STREET_ENDS = {4: Street.TURN, 3: Street.FLOP, 0: Street.PREFLOP}
_BOARDS_KEPT = 64

#: A model, the name "trained" for the shipped networks, or the path of a file of networks.
ValuesSpec: TypeAlias = LeafModel | str | os.PathLike[str]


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
        self._layers = {street: leaf_layers(weights) for street, weights in self._weights.items()}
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

    def _first_on_board(self, board: tuple[int, ...]) -> tuple[Buckets, tuple[Array, Array] | None]:
        buckets = Buckets(board, None if board else self.tensors.get("margins"))
        if not (weights := self.weights(STREET_ENDS[len(board)])):
            return buckets, None
        vectors = hand_vectors(weights, buckets.features)
        return buckets, (panels(vectors), panels(vectors.T))

    def buckets(self, board: tuple[int, ...]) -> Buckets:
        return self._on_board(tuple(sorted(board)))[0]

    def by_bucket(self, board: tuple[int, ...], depths: Array) -> BucketModel | None:
        """The networks for some leaves of one board, whose stacks over their pots are `depths`.

        A solver asks this in place of calling the networks, unless a subclass has changed that call.
        """
        return self._by_bucket(board, depths) if type(self).__call__ is ValueNetworks.__call__ else None

    def _by_bucket(self, board: tuple[int, ...], depths: Array) -> BucketModel:
        self.require(street := STREET_ENDS[len(board)])
        buckets, hands = self._on_board(tuple(sorted(board)))
        network = hands and Pass(self._layers[street], hands, len(buckets), depths)

        def answer(ranges: Array) -> tuple[Array, Array]:
            shares, facing = buckets.check_down(ranges)
            if network:
                network.correct(ranges, shares)
            return shares, facing

        return BucketModel(buckets, answer)

    def __call__(self, leaves: Leaves) -> Array:
        """`[m, 2, 1326]`, in big blinds. A hand that the board blocks has some other hand's value."""
        boards, ranges = np.sort(leaves.boards), np.asarray(leaves.ranges)
        if leaves.deal or ranges.shape[1:] != (2, 1326) or boards.shape[1] not in STREET_ENDS:
            raise ValueError("value networks are for hold'em leaves before the deal: pass deal=False")
        pots, values, start = np.asarray(leaves.pots, np.float32), np.empty(ranges.shape), 0
        depths = np.asarray(leaves.stacks, np.float32) / pots
        units = pots[:, None, None] / (leaves.big_blind or TableOptions.big_blind)
        for board, same in groupby(boards.tolist()):
            rows = slice(start, start := start + len(list(same)))
            buckets, answer = self._by_bucket(tuple(board), depths[rows])
            sums = buckets.sums(ranges[rows])
            shares, _ = answer(sums / sums.sum(axis=2, keepdims=True))
            values[rows] = ((shares - 0.5) * units[rows]).take(buckets.of, axis=2)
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
