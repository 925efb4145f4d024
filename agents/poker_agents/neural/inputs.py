"""What a network is fed, in training and in play alike.

Every observation is first packed into one float32 row, so that buffers, minibatches and the merging of equal
rows need not know which it is.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from poker_agents.neural import sequence
from poker_agents.neural.features import PLAIN_FEATURES, features_of_checked, num_features, table_features
from poker_agents.neural.network import checked_observations
from poker_agents.spaces import observation_space
from poker_engine.observations.observers import FLAT, Field, Observation, Observer, Tokens, observer_of
from poker_engine.rules.records import MAX_SEATS, Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables

#: Our own networks. Any other name is that of a user's factory.
MLP, SEQUENCE, TOWERS = OUR_NETWORKS = "mlp", "sequence", "towers"
FEATURES = "features"
_BY_SEAT = ("stacks", "posted")


def _one_hot(tokens: Mapping[str, Array]) -> Array:
    """Tokens for a perceptron: cards and the parts of actions as one-hots, and amounts as logarithms."""
    actions, seats = tokens["actions"][..., None], np.arange(tokens["stacks"].shape[1])
    cards = tokens["cards"][..., None] == np.arange(1, 53)
    parts = [cards[:, places].any(axis=1) for places in (slice(2), slice(2, 5), slice(5, 6), slice(6, 7))]
    for part, values in zip(Tokens.split(actions), (np.arange(4), seats, np.arange(4)), strict=True):
        parts.append(((part == values) & (actions > 0)).reshape(len(actions), actions.shape[1] * len(values)))
    amounts = [np.log1p(tokens[name]) / 2 for name in (*_BY_SEAT, "amounts", "figures")]
    return np.hstack([*parts, tokens["position"] == seats, *amounts], dtype=np.float32)


@dataclass(frozen=True)
class Inputs:
    """The inputs of a kind of `network` that was made for a table with these `options`."""

    options: TableOptions
    network: str = MLP
    observation: str | Observer = FEATURES
    features_version: int = PLAIN_FEATURES

    @cached_property
    def observer(self) -> Observer:
        """What a caller must give `rows_of`. Tokens have the same length at every table."""
        observer = FLAT if self.observation == FEATURES else observer_of(self.observation, FEATURES)
        return Tokens(observer.length_at(self.options.layout)) if isinstance(observer, Tokens) else observer

    @property
    def name(self) -> str:
        """`"features"`, `"flat"` or `"tokens"`."""
        return FEATURES if self.observation == FEATURES else self.observer.name

    @property
    def fits_any_seats(self) -> bool:
        return self.observation == FEATURES or self.network == SEQUENCE

    @cached_property
    def _fields(self) -> dict[str, Field]:
        """The arrays of a row of tokens. Those of a smaller table are padded with empty seats."""
        assert isinstance(self.observer, Tokens)
        fields = self.observer.fields(self.options.layout)
        if self.fits_any_seats:
            fields |= {name: fields[name]._replace(shape=(MAX_SEATS,)) for name in _BY_SEAT}
            fields["position"] = fields["position"]._replace(high=MAX_SEATS - 1)
        return fields

    @cached_property
    def _columns(self) -> dict[str, slice]:
        ends = np.cumsum([math.prod(field.shape) for field in self._fields.values()]).tolist()
        return dict(zip(self._fields, map(slice, [0, *ends], ends), strict=False))

    @cached_property
    def width(self) -> int:
        """The values in one row."""
        layout = self.options.layout
        if self.name == "tokens":
            return int(self._packed(self.observer.empty(layout, 0)).shape[1])
        return num_features(layout, self.features_version) if self.name == FEATURES else layout.size

    def space(self) -> "spaces.Space[Any]":
        """One observation, as a user's factory is told of it."""
        if self.name == FEATURES:
            return spaces.Box(-np.inf, np.inf, (self.width,), np.float32)
        return observation_space(self.options, self.observer)

    def _packed(self, observations: Observation) -> Array:
        if self.name == "flat":  # games and sessions add their fields at the end
            return np.ascontiguousarray(observations[:, : self.width])
        rows = np.zeros((len(observations["cards"]), [*self._columns.values()][-1].stop), np.float32)
        for name, columns in self._columns.items():
            rows[:, columns][:, : observations[name].shape[1]] = observations[name]
        return _one_hot(self._unpacked(rows)) if self.network == MLP else rows

    def _unpacked(self, rows: Array) -> dict[str, Array]:
        types = {name: np.result_type(field.dtype).kind for name, field in self._fields.items()}
        return {
            name: rows[:, columns].astype(np.float32 if types[name] == "f" else np.int64)
            for name, columns in self._columns.items()
        }

    def rows_at(self, tables: Tables, rows: Array) -> Array:
        """float32 `[rows, width]`, for the seats to act."""
        if self.name == FEATURES:
            return table_features(tables, rows, self.features_version)
        return self._packed(tables.observations(rows, observation=self.observer))

    def rows_of(self, observations: Any) -> tuple[Array, int, str]:
        """The same for a caller's observations, with the seats and the variant of their table."""
        if self.name == "tokens":
            tokens = self._checked_tokens(observations)
            return self._packed(tokens), tokens["stacks"].shape[1], self.options.variant
        flat, layout = checked_observations(observations)
        if self.name == FEATURES:
            return (
                features_of_checked(flat, layout, self.features_version),
                layout.num_players,
                layout.variant,
            )
        return self._packed(flat), layout.num_players, layout.variant

    def _checked_tokens(self, given: Any) -> dict[str, Array]:
        if not isinstance(given, Mapping) or self._fields.keys() - given.keys():
            raise ValueError(f"this network reads {self.observer}: a dict of {', '.join(self._fields)}")
        tokens = {name: np.asarray(given[name]) for name in self._fields}
        count, seats = [*tokens["stacks"].shape, 0, 0][:2]
        for name, field in self._fields.items():
            shape = (count, min(seats, field.shape[0])) if name in _BY_SEAT else (count, *field.shape)
            if (found := tokens[name].shape) != shape:
                raise ValueError(f"this network reads {self.observer}, whose {name} is {shape}, got {found}")
            if not np.all((tokens[name] >= 0) & (tokens[name] <= field.high)):
                raise ValueError(f"the {name} of tokens must be from 0 to {field.high}")
        if not tokens["stacks"].any(axis=1).all():
            raise ValueError("an observation has no stacks: that seat is not to act")
        return tokens

    def arrays(self, rows: Array) -> Observation:
        """What the network itself takes: the rows, or a dict of arrays in which whole numbers are int64."""
        if self.name != "tokens" or self.network == MLP:
            return rows
        tokens = self._unpacked(rows)
        return sequence.encode(tokens) if self.network == SEQUENCE else tokens
