"""`BatchEnv(device="cuda")`: the tables and every output stay on the device."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import cuda

from poker_agents.bots.agents import NOT_COMPILED, strategy_of
from poker_agents.protocol import Agent
from poker_engine.rules.records import TABLE
from poker_engine.tables.actions import as_indices, refuse_masked
from poker_engine.tables.options import TableOptions
from poker_engine.tables.stepping import NUM_FLAGS
from poker_engine.tables.tables import Tables
from poker_env.cuda import kernels
from poker_env.cuda.devices import Gpu


class DeviceBatch:
    def __init__(self, count: int, options: TableOptions) -> None:
        self.count, self.options, self._gpu = count, options, Gpu()
        self._host = Tables(1, options)  # checks the options, and gives the warning
        with self._gpu.stream() as stream:
            self._tables = cuda.device_array(count, TABLE, stream=stream)
            self._settings = cuda.to_device(self._host.settings, stream=stream)
            # Column-major, so that neighbouring threads write neighbouring addresses.
            self._buffers = (
                cuda.device_array((count, options.layout.size), np.float32, order="F", stream=stream),
                cuda.device_array((count, options.num_actions), np.int8, order="F", stream=stream),
                cuda.device_array(count, np.int64, stream=stream),
                cuda.device_array((count, options.num_players), np.float32, order="F", stream=stream),
                cuda.device_array((NUM_FLAGS, count), np.bool_, stream=stream),
            )
            self._chosen = cuda.device_array(count, np.int64, stream=stream)
            self._report = cuda.device_array(2, np.int64, stream=stream)
            # Users get views, so that nothing they do to them can change the shapes that kernels trust.
            views = [array.bind(stream) for array in (*self._buffers[:4], self._chosen)]
            self.outputs = (*views[:4], *(self._buffers[4][flag] for flag in range(NUM_FLAGS)))
            self._choices = views[4]
        self._bots: dict[tuple[int, ...], Any] = {}

    @contextmanager
    def _stream(self) -> Iterator[Any]:
        with self._gpu.stream() as stream:
            for array in (*self.outputs, self._choices):
                array.stream = stream  # what `__cuda_array_interface__` tells a reader to wait for
            yield stream

    def reset(self, seed: int | None) -> None:
        with self._stream() as stream:
            if seed is not None:
                self._tables.copy_to_device(np.zeros(self.count, TABLE), stream=stream)
                kernels.launch(
                    kernels.seed_tables, self.count, stream, self._tables, self._settings, np.uint64(seed)
                )
            kernels.launch(
                kernels.start_episodes, self.count, stream, self._tables, self._settings, *self._buffers
            )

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
            report = np.array([self.count, 0], np.int64)
            self._report.copy_to_device(report, stream=stream)
            arguments = self._tables, actions, options.num_actions, options.strict, self._report
            kernels.launch(kernels.check_actions, self.count, stream, *arguments)
            self._report.copy_to_host(report, stream=stream)
            stream.synchronize()
            if report[kernels.FIRST_BAD_ROW] < self.count:
                given, tables = actions.copy_to_host(stream=stream), self._tables.copy_to_host(stream=stream)
                stream.synchronize()
                refuse_masked(
                    options,
                    np.arange(self.count),
                    as_indices(given, self.count, options.num_actions),
                    tables["menu"],
                )
            kernels.launch(
                kernels.step, self.count, stream, self._tables, self._settings, actions, *self._buffers
            )
        if report[kernels.ANY_MASKED]:
            self._host.warn_masked()

    def bot_actions(self, agents: Sequence[Agent]) -> Any:
        bots = tuple(strategy_of(agent) for agent in agents)
        if NOT_COMPILED in bots:
            raise ValueError('with device="cuda", only the built-in bots can be asked for actions')
        with self._stream() as stream:
            if bots not in self._bots:
                self._bots[bots] = cuda.to_device(np.resize(bots, self.options.num_players), stream=stream)
            kernels.launch(
                kernels.choose,
                self.count,
                stream,
                self._tables,
                self._settings,
                self._bots[bots],
                self._chosen,
            )
        return self._choices
