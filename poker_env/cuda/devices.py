"""Which GPU and which stream our kernels run on: torch's, if torch is using a GPU."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numba
from numba import cuda


def _torch() -> Any:
    torch = sys.modules.get("torch")
    return torch if torch is not None and torch.cuda.is_initialized() else None


class Gpu:
    """The device that is current when this is made. Work stays on it, whichever is current later."""

    def __init__(self) -> None:
        self.number: int | None = None  # in the simulator
        self._latest: tuple[int, Any] | None = None
        if not numba.config.ENABLE_CUDASIM:
            torch = _torch()
            self.number = torch.cuda.current_device() if torch else int(cuda.get_current_device().id)

    def _stream(self) -> Any:
        """torch's current stream, so that its work and ours stay in order."""
        torch = _torch()
        handle = torch.cuda.current_stream(self.number).cuda_stream if torch else 0
        if self._latest is None or self._latest[0] != handle:
            if self._latest is not None:
                self._latest[1].synchronize()  # our earlier work must not be overtaken on the new stream
            # Arrays on stream 0 would tell their readers that there is nothing to wait for.
            self._latest = handle, cuda.external_stream(handle) if handle else cuda.legacy_default_stream()
        return self._latest[1]

    @contextmanager
    def stream(self) -> Iterator[Any]:
        """Make this the current device, and give the stream to work on."""
        if self.number is None:
            yield cuda.stream()
            return
        with cuda.gpus[self.number]:
            yield self._stream()

    def require_same(self, array: Any) -> None:
        """Refuse a torch or CuPy array that is on another GPU."""
        device = getattr(array, "device", None)
        number = getattr(device, "index", getattr(device, "id", None))
        if isinstance(number, int) and self.number not in (None, number):
            raise ValueError(f"the actions are on GPU {number}, and this batch is on GPU {self.number}")
