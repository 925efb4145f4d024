"""The Gymnasium space of each observation, for envs and for the networks that read it."""

from typing import Any

import numpy as np
from gymnasium import spaces

from poker_engine.observations.observers import Field, ObserverSpec, map_arrays, observer_of
from poker_engine.tables.options import TableOptions


def _box(field: Field) -> spaces.Box:
    low, high = (np.full(field.shape, bound, field.dtype) for bound in (0, field.high))
    return spaces.Box(low, high, dtype=field.dtype)


def observation_space(options: TableOptions, observation: ObserverSpec = "flat") -> "spaces.Space[Any]":
    """A `Box` for the flat vector, or a `Dict` of them for tokens."""
    boxes = map_arrays(_box, observer_of(observation).fields(options.layout))
    space: spaces.Space[Any] = spaces.Dict(boxes) if isinstance(boxes, dict) else boxes
    return space
