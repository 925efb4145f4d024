"""Compiles every CUDA kernel for an H100 with no GPU or driver, and prints how many came from the cache."""

from types import SimpleNamespace
from unittest.mock import patch

import numba
from numba import types
from numba.cuda import dispatcher
from numba.cuda.cudadrv import devices

from poker_engine import ObservationLayout, Tokens
from poker_engine.observations.observers import FLAT
from poker_env.cuda import kernels

H100 = SimpleNamespace(compute_capability=(9, 0), id=0)
tables, settings, ints = types.uint8[:, ::1], types.uint8[::1], types.int64[::1]
floats = types.float32[::1, :]
outputs = types.int8[::1, :], ints, floats, types.boolean[:, ::1], types.int64[::1, :], types.int8[::1, :]
LAYOUT, TOKENS = ObservationLayout(game=True, tournament=True), Tokens(last_hand=True)
tokens = [
    types.Array(numba.from_dtype(field.dtype), 1 + len(field.shape), "F")
    for field in TOKENS.fields(LAYOUT).values()
]
ARGUMENTS = {
    kernels.seed_tables: (types.int64, types.uint64),
    kernels.start_episodes: outputs,
    kernels.step: (ints, *outputs),
    kernels.observing(FLAT.writer(LAYOUT)): (floats,),
    kernels.observing(TOKENS.writer(LAYOUT)): tokens,
    kernels.choose: (ints, ints),
    kernels.play_rows: (ints, types.int64[:, ::1], types.boolean, types.int64, ints),
}
SIGNATURES = {kernel: (tables, settings, types.Tuple(each)) for kernel, each in ARGUMENTS.items()}
SIGNATURES[kernels.check_actions] = tables, ints, types.int64, types.boolean, ints

with (
    patch.object(dispatcher, "get_current_device", lambda: H100),
    patch.object(devices, "get_context", lambda: SimpleNamespace(device=H100)),
    patch.object(dispatcher._Kernel, "bind", lambda kernel: None),
):
    for kernel, signature in SIGNATURES.items():
        assert ".target sm_90" in kernel.compile(signature).inspect_asm((9, 0))
print(sum(sum(kernel.stats.cache_hits.values()) for kernel in SIGNATURES))
