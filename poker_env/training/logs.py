"""TensorBoard logs, written in the caller's thread so that a full disk is an ordinary error."""

import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog  # type: ignore[import-untyped]
from tensorboard.compat.proto.summary_pb2 import Summary  # type: ignore[import-untyped]
from tensorboard.summary.writer.record_writer import RecordWriter  # type: ignore[import-untyped]


class Log:
    """A new event file. It replaces whatever an interrupted run logged after `steps`."""

    def __init__(self, folder: Path, steps: int) -> None:
        self.path = folder / f"events.out.tfevents.{time.time():.0f}.{uuid.uuid4().hex[:8]}"
        self._append(file_version="brain.Event:2")
        self._append(step=steps + 1, session_log=SessionLog(status=SessionLog.START))

    def write(self, steps: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in scalars.items()]
        self._append(step=steps, summary=Summary(value=values))

    def _append(self, **fields: Any) -> None:
        try:
            with self.path.open("ab") as file:
                RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
