"""`BatchEnv(device="cuda")`: the tables and every output stay on the device."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numba import cuda

from poker_agents.adapter import Adapter
from poker_agents.adapter.base import NOT_COMPILED
from poker_agents.bots.strategies import STYLED
from poker_engine.observations.observers import Observer
from poker_engine.rules.records import Array
from poker_engine.tables.actions import as_indices, refuse_masked
from poker_engine.tables.options import TableOptions
from poker_engine.tables.rows import RowFormat
from poker_engine.tables.stepping import OBSERVATION
from poker_engine.tables.tables import Tables
from poker_env.cuda import kernels
from poker_env.cuda.devices import Gpu


class DeviceBatch:
    """`reset` and `step` write `arrays`, those of `output_fields`. `lent` is what the user gets of them."""

    def __init__(self, count: int, options: TableOptions, observer: Observer, copy: bool) -> None:
        self.count, self.options, self._gpu = count, options, Gpu()
        self._host = Tables(1, options, rewards=True)  # checks the options, and gives the warning
        self._format, self._observe = self._host.format, kernels.observing(observer.writer(options.layout))
        with self._gpu.stream() as stream:
            self._tables = cuda.device_array((count, self._format.dtype.itemsize), np.uint8, stream=stream)
            self._settings = cuda.to_device(self._host.settings, stream=stream)
            self._report = cuda.device_array(3, np.int64, stream=stream)
        self._choices = None if copy else self.empty((count,), np.int64)
        self._bots: dict[tuple[int, ...], Any] = {}

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        """An array in which neighbouring threads write neighbouring addresses."""
        shape = tuple(max(length, 1) for length in shape)  # numba has no use for an empty device array
        order = "C" if dtype is np.bool_ else "F"  # only the flags have the tables as their last axis
        with self._gpu.stream() as stream:
            return cuda.device_array(shape, dtype, order=order, stream=stream)

    def _launch(self, kernel: Any, stream: Any, *arguments: Any) -> None:
        kernels.launch(kernel, self.count, stream, self._tables, self._settings, arguments)

    def _fetch_tables(self, stream: Any) -> Array:
        data: Array = self._tables.copy_to_host(stream=stream)
        stream.synchronize()
        return data

    def _show(self, stream: Any, arrays: Sequence[Any], lent: Iterable[Any]) -> None:
        self._launch(self._observe, stream, *arrays[OBSERVATION:])
        for array in lent:
            array.stream = stream  # what `__cuda_array_interface__` tells a reader to wait for

    def reset(self, seed: int | None, arrays: Sequence[Any], lent: Iterable[Any]) -> None:
        with self._gpu.stream() as stream:
            if seed is not None:
                self._tables.copy_to_device(self._format.zeros(self.count), stream=stream)
                self._launch(kernels.seed_tables, stream, self._format.slots, np.uint64(seed))
            self._launch(kernels.start_episodes, stream, *arrays[:OBSERVATION])
            self._show(stream, arrays, lent)

    def _on_device(self, actions: Any, stream: Any) -> Any:
        if hasattr(actions, "__cuda_array_interface__") and not hasattr(actions, "copy_to_host"):
            self._gpu.require_same(actions)
            actions = cuda.as_cuda_array(actions)
        elif not hasattr(actions, "copy_to_host"):
            return cuda.to_device(as_indices(actions, self.count, self.options.num_actions), stream=stream)
        elif actions.stream and actions.stream is not stream:
            actions.stream.synchronize()
        if actions.dtype.kind != "i":
            raise TypeError(f"actions on the device must be signed integers, got dtype {actions.dtype}")
        if actions.shape != (self.count,):
            raise ValueError(f"actions must have shape ({self.count},), got {actions.shape}")
        return actions

    def step(self, actions: Any, arrays: Sequence[Any], lent: Iterable[Any]) -> None:
        options = self.options
        with self._gpu.stream() as stream:
            actions = self._on_device(actions, stream)
            # Reading the verdict is the one wait of a step. It is what lets a bad action change no table.
            report = np.array([self.count, 0, 0], np.int64)
            self._report.copy_to_device(report, stream=stream)
            arguments = self._tables, actions, options.num_actions, options.strict, self._report
            kernels.launch(kernels.check_actions, self.count, stream, *arguments)
            self._report.copy_to_host(report, stream=stream)
            stream.synchronize()
            if report[kernels.FIRST_BAD_ROW] < self.count:
                given = actions.copy_to_host(stream=stream)
                menus = np.ndarray(self.count, self._format.dtype, self._fetch_tables(stream))["menu"]
                indices = as_indices(given, self.count, options.num_actions)
                refuse_masked(options, np.arange(self.count), indices, menus)
            if report[kernels.ANY_FULL]:
                wider = RowFormat.of(options, 2 * self._format.slots)
                data = self._format.widened(self._fetch_tables(stream), wider)
                self._tables, self._format = cuda.to_device(data, stream=stream), wider
            self._launch(kernels.step, stream, actions, *arrays[:OBSERVATION])
            self._show(stream, arrays, lent)
        if report[kernels.ANY_MASKED]:
            self._host.warn_masked()

    def bot_actions(self, agents: Sequence[Adapter]) -> Any:
        bots = tuple(agent.bot for agent in agents)
        if NOT_COMPILED in bots or STYLED in bots:
            raise ValueError('with device="cuda", only the six named bots can be asked for actions')
        with self._gpu.stream() as stream:
            if bots not in self._bots:
                self._bots[bots] = cuda.to_device(np.resize(bots, self.options.num_players), stream=stream)
            chosen = self.empty((self.count,), np.int64) if self._choices is None else self._choices[:]
            chosen.stream = stream
            self._launch(kernels.choose, stream, self._bots[bots], chosen)
        return chosen
