"""The same rules in CUDA kernels. Internal: use `device="cuda"`."""

import sys
from importlib.util import find_spec

import numba

_INSTALL = "install poker-env's extra 'cuda' (in a clone, pip install '.[cuda]')"


class NoGpuError(ValueError, RuntimeError):
    """`device="cuda"` was asked for, and something that it needs is missing."""


def require_cuda() -> None:
    if numba.config.ENABLE_CUDASIM:
        return
    if sys.platform == "darwin":
        raise NoGpuError('device="cuda" needs an NVIDIA GPU, and macOS has no CUDA')
    if find_spec("numba_cuda") is None:
        raise NoGpuError(
            f'device="cuda" needs an NVIDIA GPU and numba-cuda, which is not installed: {_INSTALL}'
        )
    from numba import cuda
    from numba.cuda.cudadrv import nvvm

    if not cuda.is_available():  # which is false without NVVM too
        if not nvvm.is_available():
            raise NoGpuError(
                f'device="cuda" needs an NVIDIA GPU and the compiler NVVM, which was not found: {_INSTALL}'
            )
        raise NoGpuError('device="cuda" needs an NVIDIA GPU and its driver, and numba-cuda found none')
