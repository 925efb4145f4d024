"""`Step`, which a batch returns, and the memory that it is written to."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from poker_engine.memory import require_memory
from poker_engine.observations.observers import Observation, Observer, arrays_of
from poker_engine.recycling import Reusable
from poker_engine.tables.options import TableOptions
from poker_engine.tables.stepping import DONE, HAND_DONE, IS_TRUNCATED, MASKED, OBSERVATION, output_fields


@dataclass(slots=True)
class Step:
    """What a `BatchEnv` returns, with a row for each table."""

    observation: Any  #: of the seat to act: float32 `[n, d]`, a dict of arrays for tokens, or a list of str
    action_mask: Any  #: int8 `[n, a]`
    seat: Any  #: int64 `[n]`, the seat to act
    rewards: Any  #: float32 `[n, seats]`, in big blinds or prizes, of the hands that this step ended
    done: Any  #: bool `[n]`: an episode ended, and the observation is of the next one
    hand_done: Any  #: bool `[n]`: a hand ended; in hand episodes it equals `done`
    truncated: Any  #: bool `[n]`: the game ended because of `max_hands`
    masked: Any  #: bool `[n]`: the action was masked, or the reply refused, so it checked or folded


@dataclass(slots=True)
class TextStep(Step):
    """The `Step` of a batch with `observation="text"`."""

    reply_error: list[str]  #: why each reply was refused, or ""


@dataclass(slots=True)
class GameStep(Step):
    """The `Step` of a batch with `episode="game"`. Where a game is `done`, these tell how it ended."""

    stacks: Any  #: int64 `[n, seats]`: the chips after the game's latest finished hand
    places: Any  #: int8 `[n, seats]`: 1 for the winner, and 0 until a seat's place is decided


@dataclass(slots=True)
class TextGameStep(GameStep):
    """The `GameStep` of a batch with `observation="text"`."""

    reply_error: list[str]  #: why each reply was refused, or ""


def with_text(step: Step, descriptions: list[str], reply_errors: list[str]) -> Step:
    values = {field.name: getattr(step, field.name) for field in fields(step)}
    values |= {"observation": descriptions, "reply_error": reply_errors}
    return TextGameStep(**values) if isinstance(step, GameStep) else TextStep(**values)


def arrays_in(step: Step) -> list[Any]:
    return [array for field in fields(step) for array in arrays_of(getattr(step, field.name))]


class StepFormat:
    """From the arrays of `output_fields`, whoever made them, to their `Step`."""

    def __init__(self, options: TableOptions, observer: Observer) -> None:
        named = observer.fields(options.layout)
        self._names, self._games = tuple(named) if isinstance(named, dict) else (), options.episode == "game"

    def observation_in(self, arrays: Sequence[Any]) -> Observation:
        seen = arrays[OBSERVATION:]
        return dict(zip(self._names, seen, strict=True)) if self._names else seen[0]

    def step_of(self, arrays: Sequence[Any], view: Callable[[Any], Any]) -> Step:
        """The step has a `view` of each array, so that reshaping one cannot change what a kernel trusts."""
        masks, seats, rewards, flags, stacks, places, *seen = arrays
        observation = dict(zip(self._names, map(view, seen))) if self._names else view(seen[0])  # noqa: B905
        values = (
            observation, view(masks), view(seats), view(rewards),
            flags[DONE], flags[HAND_DONE], flags[IS_TRUNCATED], flags[MASKED],
        )  # fmt: skip
        return GameStep(*values, view(stacks), view(places)) if self._games else Step(*values)


class Outputs(StepFormat):
    """The arrays that a batch's kernels write, in the order of `output_fields`, and the `Step` around them.

    They are numpy's, unless `empty(shape, dtype)` makes others.
    """

    def __init__(
        self, options: TableOptions, observer: Observer, count: int, copy: bool, empty: Any = None
    ) -> None:
        super().__init__(options, observer)
        shapes = output_fields(options, observer, count)
        self._sources: Iterator[Callable[[], tuple[Any, ...]]]
        if empty:
            self._view: Callable[[Any], Any] = operator.itemgetter(slice(None))
            self._sources = itertools.repeat(lambda: tuple(itertools.starmap(empty, shapes)))
        else:
            sets = 1 + copy  # a loop still holds one step while it asks for the next
            size = sum(math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in shapes)
            require_memory(sets * size, f"{count:,} observations")
            self._view = np.ndarray.view
            self._sources = itertools.cycle([Reusable(shapes).take for _ in range(sets)])
        self._only: tuple[tuple[Any, ...], Step] | None = None
        if not copy:
            self._only = self.next()

    def next(self) -> tuple[tuple[Any, ...], Step]:
        """Arrays to fill, and their step. With `copy`, no earlier step shares them."""
        if self._only:
            return self._only
        arrays = next(self._sources)()
        return arrays, self.step_of(arrays, self._view)
