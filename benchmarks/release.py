"""Speed as ratios to an earlier commit, which is checked out and run in a second process. They take turns."""

import argparse
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jobs import JOBS, TRAINING
from timing import report, summarise

HERE = Path(__file__).resolve().parent
#: Commands that are timed by the clock, with an empty cache.
COLD_STARTS = {
    "first poker sim, starts": ["sim", "--hands", "1000000"],
    "first poker play, starts": ["play", "--seed", "1", "--hands", "1"],
}


def check_out(commit: str, folder: Path) -> None:
    subprocess.run(["git", "archive", "--output", folder / "source.tar", commit], cwd=HERE.parent, check=True)
    with tarfile.open(folder / "source.tar") as archive:
        archive.extractall(folder, filter="data")


def environment(root: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": os.pathsep.join(str(root / part) for part in ("", "engine", "agents"))}


def cold_start(root: Path, arguments: list[str]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        start, env = time.perf_counter(), environment(root) | {"NUMBA_CACHE_DIR": cache}
        command = [sys.executable, "-m", "poker_env", *arguments]
        subprocess.run(command, input=b"\n" * 20, env=env, cwd=cache, capture_output=True, check=True)
        return 1 / (time.perf_counter() - start)


@contextmanager
def timer(root: Path) -> Iterator[Callable[[str], float]]:
    """A function from a job's name to its rate in the checkout at `root`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, HERE / "jobs.py"], env=environment(root), **pipes) as worker:

        def measure(name: str) -> float:
            if name in COLD_STARTS:
                return cold_start(root, COLD_STARTS[name])
            print(name, file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        yield measure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the jobs whose names have one of these")
    parser.add_argument("--commit", default="f7f5e51", help="default: the latest release")
    parser.add_argument("--checkout", type=Path, help="an existing checkout, in place of --commit")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.checkout:
            check_out(arguments.commit, Path(scratch))
        with timer(HERE.parent) as ours, timer(arguments.checkout or Path(scratch)) as theirs:
            print(f"{'per second':56} {'now':>14} {'then':>13} {'ratio':>8} (quartiles)")
            for name in (*JOBS, TRAINING, *COLD_STARTS):
                if any(word in name for word in arguments.words or [""]):
                    slow = name in (TRAINING, *COLD_STARTS) or "equity" in name
                    pairs = [(ours(name), theirs(name)) for _ in range(4 if slow else 16)]
                    report(name, summarise(pairs[1:]))  # the first round includes compiling
