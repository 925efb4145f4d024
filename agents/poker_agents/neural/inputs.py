"""What a network is fed, in training and in play alike.

Every observation is first packed into one float32 row, so that buffers, minibatches and the merging of equal
rows need not know which it is.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from poker_agents.neural.architectures import ARCHITECTURES, DEFAULT_NETWORK, FEATURES, Architecture, one_hot
from poker_agents.neural.features import PLAIN_FEATURES, features_of_checked, num_features, table_features
from poker_agents.neural.network import checked_observations
from poker_agents.spaces import observation_space
from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.observers import FLAT, Field, Observation, Observer, Tokens, observer_of
from poker_engine.rules.records import MAX_SEATS, Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables

_BY_SEAT = ("stacks", "posted")


@dataclass(frozen=True)
class Inputs:
    """The inputs of a kind of `network` that was made for a table with these `options`."""

    options: TableOptions
    network: str = DEFAULT_NETWORK
    observation: str | Observer = FEATURES
    features_version: int = PLAIN_FEATURES

    @property
    def architecture(self) -> Architecture | None:
        """None for a user's network."""
        return ARCHITECTURES.get(self.network)

    @property
    def is_vector(self) -> bool:
        """Whether the network takes the rows as they are."""
        return self.name != Tokens.name or bool(self.architecture and not self.architecture.encode)

    @property
    def remembers(self) -> bool:
        """Whether the network carries a memory from hand to hand."""
        return bool(self.architecture and self.architecture.summaries)

    def check(self) -> None:
        """Raise a `ValueError` if the network cannot read this observation."""
        name, ours = self.name, self.architecture
        network = f"the network {self.network}"
        if ours and ours.observation not in (None, name):
            raise ValueError(f"{network} needs the observation {ours.observation!r}, got {name!r}")
        if isinstance(self.observer, Tokens) and self.observer.last_hand:
            if ours and ours.any_table:
                raise ValueError(f"{network} does not read the last hand: use mlp, or your own")
            if self.options.episode == "hand":
                raise ValueError('the last hand needs episode="game" or "session"')
        if ours and ours.observation == FEATURES:
            if self.options.config.rules.hole_cards == 1:
                raise ValueError(f"{network} is for hold'em, and cannot play {self.options.variant}")
            if self.features_version != ours.features_version:
                raise ValueError(f"{network} reads version {ours.features_version} of the features")

    @cached_property
    def observer(self) -> Observer:
        """What a caller must give `rows_of`. Tokens have the same length at every table."""
        observer = FLAT if self.observation == FEATURES else observer_of(self.observation, FEATURES)
        if isinstance(observer, Tokens):
            return replace(observer, length=observer.length_at(self.options.layout))
        return observer

    @property
    def name(self) -> str:
        """`"features"`, `"flat"` or `"tokens"`."""
        return FEATURES if self.observation == FEATURES else self.observer.name

    @property
    def fits_any_seats(self) -> bool:
        return self.observation == FEATURES or bool(self.architecture and self.architecture.any_table)

    @cached_property
    def _fields(self) -> dict[str, Field]:
        """The arrays of a row of tokens. Those of a smaller table are padded with empty seats."""
        assert isinstance(self.observer, Tokens)
        layout = self.options.layout
        fields = self.observer.fields(replace(layout, tournament=False) if self.fits_any_seats else layout)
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
        summary = self.architecture.summary_width if self.architecture else 0
        return num_features(layout, self.features_version) + summary if self.name == FEATURES else layout.size

    def space(self) -> "spaces.Space[Any]":
        """One observation, as a user's factory is told of it."""
        if self.name == FEATURES:
            return spaces.Box(-np.inf, np.inf, (self.width,), np.float32)
        return observation_space(self.options, self.observer)

    def check_episode(self, layout: ObservationLayout) -> None:
        """A network that has read the fields of a game or a session cannot do without them."""
        own = self.options.layout
        if self.options.episode == "hand" or self.fits_any_seats:
            return
        if self.name == "flat":
            missing = [name for name in own.fields if name not in layout.fields]
        else:
            missing = ["prizes"] * (own.tournament and not layout.tournament)
        if missing:
            raise ValueError(
                f"this network reads the {self.name} observation of a {self.options.episode}, so it cannot "
                f"play at a table that has no {missing[0]}"
            )

    def _packed(self, observations: Observation) -> Array:
        if self.name == "flat":  # games and sessions add their fields at the end
            return np.ascontiguousarray(observations[:, : self.width])
        rows = np.zeros((len(observations["cards"]), [*self._columns.values()][-1].stop), np.float32)
        for name, columns in self._columns.items():
            values = observations[name].reshape(len(rows), math.prod(observations[name].shape[1:]))
            rows[:, columns][:, : values.shape[1]] = values
        return one_hot(self._unpacked(rows)) if self.is_vector else rows

    def _unpacked(self, rows: Array) -> dict[str, Array]:
        tokens = {}
        for name, field in self._fields.items():
            dtype = np.float32 if np.dtype(field.dtype).kind == "f" else np.int64
            tokens[name] = rows[:, self._columns[name]].astype(dtype).reshape(-1, *field.shape)
        return tokens

    def rows_at(self, tables: Tables, rows: Array) -> Array:
        """float32 `[rows, width]`, for the seats to act."""
        if self.name == FEATURES:
            features = table_features(tables, rows, self.features_version)
            summaries = self.architecture.summaries if self.architecture else None
            return np.hstack([features, summaries(tables, rows)]) if summaries else features
        self.check_episode(tables.options.layout)
        return self._packed(tables.observations(rows, observation=self.observer))

    def rows_of(self, observations: Any) -> tuple[Array, int, str]:
        """The same for a caller's observations, with the seats and the variant of their table."""
        if self.name == "tokens":
            tokens = self._checked_tokens(observations)
            return self._packed(tokens), tokens["stacks"].shape[1], self.options.variant
        flat, layout = checked_observations(observations)
        if self.name == FEATURES:
            rows = features_of_checked(flat, layout, self.features_version)
            rows = np.pad(rows, ((0, 0), (0, self.width - rows.shape[1]))) if self.remembers else rows
            return rows, layout.num_players, layout.variant
        self.check_episode(layout)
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
        if self.is_vector:
            return rows
        tokens, ours = self._unpacked(rows), self.architecture
        return ours.encode(tokens) if ours and ours.encode else tokens
