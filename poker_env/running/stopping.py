"""What a long run leaves behind when Ctrl-C or an error stops it."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


def partial_result(error: BaseException) -> Any:
    """The result so far of the run that an exception stopped, or None."""
    return vars(error).get("partial_result")


@contextmanager
def attaching_partial_result(so_far: Callable[[Any], object]) -> Iterator[None]:
    """An exception from the block gets `so_far(the partial result that it has, or None)` as its own."""
    try:
        yield
    except BaseException as error:
        vars(error)["partial_result"] = so_far(partial_result(error))
        raise


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C waits until the end of a short block, so that a score and its files stay in step."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    pressed: list[Any] = []
    signal.signal(signal.SIGINT, lambda *arguments: pressed.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            handler(*pressed[0])
