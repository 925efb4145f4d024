"""`BatchEnv(device="cuda")`: the tables and every output stay on the device."""

import sys
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numba import cuda

from poker_agents.bots.agents import NOT_COMPILED, strategy_of
from poker_agents.protocol import Agent
from poker_engine.rules.records import TABLE
from poker_engine.tables.options import TableOptions
from poker_env.cuda import kernels
from poker_env.running.stepping import NUM_FLAGS
from poker_env.running.tables import Tables, as_indices


def _stream() -> Any:
    """torch's current stream, if torch is using the GPU, so that its work and ours stay in order."""
    torch = sys.modules.get("torch")
    if torch is None or numba.config.ENABLE_CUDASIM or not torch.cuda.is_initialized():
        return 0
    handle = torch.cuda.current_stream().cuda_stream
    return cuda.external_stream(handle) if handle else 0


class DeviceBatch:
    def __init__(self, count: int, options: TableOptions) -> None:
        self.count, self.options = count, options
        self._host = Tables(1, options)  # checks the options, and words the warning and the errors
        self._tables = cuda.device_array(count, TABLE)
        self._settings = cuda.to_device(options._settings)
        # Column-major, so that neighbouring threads write neighbouring addresses.
        self._buffers = (
            cuda.device_array((count, options.layout.size), np.float32, order="F"),
            cuda.device_array((count, options.num_actions), np.int8, order="F"),
            cuda.device_array(count, np.int64),
            cuda.device_array((count, options.num_players), np.float32, order="F"),
            cuda.device_array((NUM_FLAGS, count), np.bool_),
        )
        self.outputs = (*self._buffers[:4], *(self._buffers[4][flag] for flag in range(NUM_FLAGS)))
        self._chosen = cuda.device_array(count, np.int64)
        self._report = cuda.device_array(2, np.int64)
        self._bots: dict[tuple[int, ...], Any] = {}

    def reset(self, seed: int | None) -> None:
        stream = _stream()
        if seed is not None:
            self._tables.copy_to_device(np.zeros(self.count, TABLE), stream=stream)
            kernels.launch(
                kernels.seed_tables, self.count, stream, self._tables, self._settings, np.uint64(seed)
            )
        kernels.launch(
            kernels.start_episodes, self.count, stream, self._tables, self._settings, *self._buffers
        )

    def _on_device(self, actions: Any, stream: Any) -> Any:
        if hasattr(actions, "__cuda_array_interface__"):
            actions = cuda.as_cuda_array(actions)
        elif not hasattr(actions, "copy_to_host"):
            return cuda.to_device(as_indices(actions, self.count, self.options.num_actions), stream=stream)
        if actions.dtype.kind != "i":
            raise TypeError(f"actions on the device must be signed integers, got dtype {actions.dtype}")
        if actions.shape != (self.count,):
            raise ValueError(f"actions must have shape ({self.count},), got {actions.shape}")
        return actions

    def step(self, actions: Any) -> None:
        stream, options = _stream(), self.options
        actions = self._on_device(actions, stream)
        # Reading the verdict is the one wait of a step. It is what lets a bad action change no table.
        report = np.array([self.count, 0], np.int64)
        self._report.copy_to_device(report, stream=stream)
        arguments = self._tables, actions, options.num_actions, options.strict, self._report
        kernels.launch(kernels.check_actions, self.count, stream, *arguments)
        self._report.copy_to_host(report, stream=stream)
        if stream:
            stream.synchronize()
        if report[kernels.FIRST_BAD_ROW] < self.count:
            indices = as_indices(actions.copy_to_host(), self.count, options.num_actions)
            self._host.refuse_masked(np.arange(self.count), indices, self._tables.copy_to_host()["menu"])
        kernels.launch(
            kernels.step, self.count, stream, self._tables, self._settings, actions, *self._buffers
        )
        if report[kernels.ANY_MASKED]:
            self._host.warn_masked()

    def bot_actions(self, agents: Sequence[Agent]) -> Any:
        bots = tuple(map(strategy_of, agents))
        if NOT_COMPILED in bots:
            raise ValueError('with device="cuda", only the built-in bots can be asked for actions')
        if bots not in self._bots:
            self._bots[bots] = cuda.to_device(np.resize(bots, self.options.num_players))
        arguments = self._tables, self._settings, self._bots[bots], self._chosen
        kernels.launch(kernels.choose, self.count, _stream(), *arguments)
        return self._chosen
