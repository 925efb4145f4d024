"""`BatchEnv(device="cuda")`: the tables and every output stay on the device."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import cuda

from poker_agents.adapter import Adapter
from poker_agents.bots.agents import NOT_COMPILED
from poker_engine.observations.observers import Field, Observer, arrays_of, map_arrays
from poker_engine.rules.records import Array
from poker_engine.tables.actions import as_indices, refuse_masked
from poker_engine.tables.options import TableOptions
from poker_engine.tables.rows import RowFormat
from poker_engine.tables.stepping import NUM_FLAGS
from poker_engine.tables.tables import Tables
from poker_env.cuda import kernels
from poker_env.cuda.devices import Gpu


class DeviceBatch:
    def __init__(self, count: int, options: TableOptions, observer: Observer) -> None:
        self.count, self.options, self._gpu = count, options, Gpu()
        self._host = Tables(1, options)  # checks the options, and gives the warning
        self._format, self._observe = self._host.format, kernels.observing(observer.writer)
        with self._gpu.stream() as stream:

            def by_table(field: Field) -> Any:
                """Column-major, so that neighbouring threads write neighbouring addresses."""
                return cuda.device_array((count, *field.shape), field.dtype, order="F", stream=stream)

            self._tables = cuda.device_array((count, self._format.dtype.itemsize), np.uint8, stream=stream)
            self._settings = cuda.to_device(self._host.settings, stream=stream)
            self._observations = map_arrays(by_table, observer.fields(options.layout))
            self._buffers = (
                by_table(Field((options.num_actions,), np.int8, 1)),
                cuda.device_array(count, np.int64, stream=stream),
                by_table(Field((options.num_players,), np.float32, None)),
                cuda.device_array((NUM_FLAGS, count), np.bool_, stream=stream),
            )
            self._chosen = cuda.device_array(count, np.int64, stream=stream)
            self._report = cuda.device_array(3, np.int64, stream=stream)
            # Users get views, so that nothing they do to them can change the shapes that kernels trust.
            *views, self._choices = (
                map_arrays(lambda array: array.bind(stream), each)
                for each in (self._observations, *self._buffers[:3], self._chosen)
            )
            self.outputs = (*views, *(self._buffers[3][flag] for flag in range(NUM_FLAGS)))
        self._lent = [array for each in (*self.outputs, self._choices) for array in arrays_of(each)]
        self._bots: dict[tuple[int, ...], Any] = {}

    def _launch(self, kernel: Any, stream: Any, *arguments: Any) -> None:
        kernels.launch(kernel, self.count, stream, self._tables, self._settings, arguments)

    def _fetch_tables(self, stream: Any) -> Array:
        data: Array = self._tables.copy_to_host(stream=stream)
        stream.synchronize()
        return data

    @contextmanager
    def _stream(self) -> Iterator[Any]:
        with self._gpu.stream() as stream:
            for array in self._lent:
                array.stream = stream  # what `__cuda_array_interface__` tells a reader to wait for
            yield stream

    def reset(self, seed: int | None) -> None:
        with self._stream() as stream:
            if seed is not None:
                self._tables.copy_to_device(self._format.zeros(self.count), stream=stream)
                self._launch(kernels.seed_tables, stream, self._format.slots, np.uint64(seed))
            self._launch(kernels.start_episodes, stream, *self._buffers)
            self._launch(self._observe, stream, *arrays_of(self._observations))

    def _on_device(self, actions: Any, stream: Any) -> Any:
        if hasattr(actions, "__cuda_array_interface__") and not hasattr(actions, "copy_to_host"):
            self._gpu.require_same(actions)
            actions = cuda.as_cuda_array(actions)
        elif not hasattr(actions, "copy_to_host"):
            return cuda.to_device(as_indices(actions, self.count, self.options.num_actions), stream=stream)
        elif actions is not self._choices and actions.stream:
            actions.stream.synchronize()
        if actions.dtype.kind != "i":
            raise TypeError(f"actions on the device must be signed integers, got dtype {actions.dtype}")
        if actions.shape != (self.count,):
            raise ValueError(f"actions must have shape ({self.count},), got {actions.shape}")
        return actions

    def step(self, actions: Any) -> None:
        options = self.options
        with self._stream() as stream:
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
            self._launch(kernels.step, stream, actions, *self._buffers)
            self._launch(self._observe, stream, *arrays_of(self._observations))
        if report[kernels.ANY_MASKED]:
            self._host.warn_masked()

    def bot_actions(self, agents: Sequence[Adapter]) -> Any:
        bots = tuple(agent.bot for agent in agents)
        if NOT_COMPILED in bots:
            raise ValueError('with device="cuda", only the built-in bots can be asked for actions')
        with self._stream() as stream:
            if bots not in self._bots:
                self._bots[bots] = cuda.to_device(np.resize(bots, self.options.num_players), stream=stream)
            self._launch(kernels.choose, stream, self._bots[bots], self._chosen)
        return self._choices
