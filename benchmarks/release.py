"""The jobs of `catalogue`, as ratios to the latest release. The two take turns, each in a process."""

import argparse
import contextlib
import functools
import os
import subprocess
import sys
import tarfile
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

from catalogue import JOBS, chosen
from timing import cpu_time, in_turns, rate, report

LATEST_RELEASE = "7e3cbc0"
ROOT = Path(__file__).resolve().parents[1]


def check_out(commit: str, folder: Path) -> None:
    subprocess.run(["git", "archive", "--output", folder / "source.tar", commit], cwd=ROOT, check=True)
    with tarfile.open(folder / "source.tar") as archive:
        archive.extractall(folder, filter="data")


def environment(root: Path) -> dict[str, str]:
    """For a process that imports the checkout at `root`. An idle BLAS thread would spin, and count."""
    paths = os.pathsep.join(str(root.resolve() / part) for part in ("", "engine", "agents"))
    return os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def serve(side: str) -> None:
    """Reads a job's name from each line of the input, and prints its rate or why it has none."""
    warnings.simplefilter("ignore")
    ready = functools.lru_cache(1)(lambda job: ((side == "then" and job.earlier) or job.setup)())
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.stdin:
            try:
                print(rate(ready(JOBS[name.strip()]), 0.2, cpu_time), flush=True)
            except Exception as error:
                print(f"{side}: {error!r:.200}", flush=True)


@contextlib.contextmanager
def timer(root: Path, side: str) -> Iterator[Callable[[str], float]]:
    """A function from a job's name to its rate in the checkout at `root`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, __file__, "--serve", side]
    with subprocess.Popen(command, env=environment(root), **pipes) as worker:

        def measure(name: str) -> float:
            print(name, file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        yield measure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="the jobs whose names have one of these (default: headline)")
    parser.add_argument("--commit", default=LATEST_RELEASE, help="default: the latest release")
    parser.add_argument("--checkout", type=Path, help="an existing checkout, in place of --commit")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        sys.exit(serve(arguments.serve))
    names = chosen(arguments.words or ["headline"]) or parser.error("no job has such a name")
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.checkout:
            check_out(arguments.commit, Path(scratch))
        with timer(ROOT, "now") as now, timer(arguments.checkout or Path(scratch), "then") as then:
            print(f"{'for a CPU second':64} {'now':>14} {'then':>13} {'ratio':>8} (quartiles)")
            for name in names:
                sides = (functools.partial(side, name) for side in (now, then))
                try:
                    report(name, in_turns(*sides, seconds=4, warm_up="cold" not in name))
                except ValueError as error:  # such as for a job that the release lacks
                    print(f"{name}: no ratio, {str(error).partition(': ')[2]}")
