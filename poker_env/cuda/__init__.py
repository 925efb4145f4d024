"""The same rules in CUDA kernels. Internal: use `device="cuda"`."""

from importlib.util import find_spec

import numba


class NoGpuError(ValueError, RuntimeError):
    """`device="cuda"` was asked for, and something that it needs is missing."""


def require_cuda() -> None:
    if numba.config.ENABLE_CUDASIM:
        return
    if find_spec("numba_cuda") is None:
        raise NoGpuError(
            'device="cuda" needs an NVIDIA GPU and numba-cuda, which is not installed: '
            "install poker-env's extra 'cuda' (in a clone, pip install '.[cuda]')"
        )
    from numba import cuda

    if not cuda.is_available():
        raise NoGpuError('device="cuda" needs an NVIDIA GPU and its driver, and numba-cuda found none')
