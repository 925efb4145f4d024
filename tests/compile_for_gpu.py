"""Compiles every CUDA kernel for an H100 with no GPU or driver, and prints how many came from the cache."""

from types import SimpleNamespace
from unittest.mock import patch

import numba
from numba import types
from numba.cuda import dispatcher
from numba.cuda.cudadrv import devices

from poker_engine.rules.records import SETTINGS, TABLE
from poker_env.cuda import kernels

H100 = SimpleNamespace(compute_capability=(9, 0), id=0)
tables, settings, ints = numba.from_dtype(TABLE)[::1], numba.from_dtype(SETTINGS)[::1], types.int64[::1]
floats = types.float32[::1, :]
outputs = floats, types.int8[::1, :], ints, floats, types.boolean[:, ::1]
SIGNATURES = {
    kernels.seed_tables: (tables, settings, types.uint64),
    kernels.start_episodes: (tables, settings, *outputs),
    kernels.check_actions: (tables, ints, types.int64, types.boolean, ints),
    kernels.step: (tables, settings, ints, *outputs),
    kernels.choose: (tables, settings, ints, ints),
    kernels.play_rows: (tables, settings, ints, ints, types.int64[:, ::1], types.boolean, types.int64, ints),
}

with (
    patch.object(dispatcher, "get_current_device", lambda: H100),
    patch.object(devices, "get_context", lambda: SimpleNamespace(device=H100)),
    patch.object(dispatcher._Kernel, "bind", lambda kernel: None),
):
    for kernel, signature in SIGNATURES.items():
        assert ".target sm_90" in kernel.compile(signature).inspect_asm((9, 0))
print(sum(sum(kernel.stats.cache_hits.values()) for kernel in SIGNATURES))
