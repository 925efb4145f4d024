"""On a first start, another process compiles what a network needs, while this one compiles the table."""

import contextlib
import os
import subprocess
import sys
from subprocess import DEVNULL

import numpy as np

import poker_engine as pe
from poker_agents import TrainedAgent
from poker_agents.calling import ask_batch
from poker_engine.tables.tables import Tables
from poker_engine.threads import thread_count


class SecondCore:
    """Only a head start: whatever it fails to compile is compiled here when it is needed."""

    def __init__(self, wanted: bool) -> None:
        self._wanted = wanted and thread_count(None) > 1
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if self._wanted:
            self._wanted = False
            command, env = [sys.executable, "-P", "-m", __name__], {"PYTHONPATH": os.pathsep.join(sys.path)}
            with contextlib.suppress(OSError):
                self._process = subprocess.Popen(
                    command, env=os.environ | env, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
                )

    def busy(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def wait(self) -> int | None:
        return self._process.wait() if self._process else None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


if __name__ == "__main__":
    no_rows = np.zeros(0, np.int64)  # so that nothing has to be dealt, which the other process is compiling
    ask_batch(TrainedAgent(), Tables(1, pe.TableOptions()), no_rows, lambda: (no_rows, no_rows))
