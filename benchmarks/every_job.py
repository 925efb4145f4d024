"""Each job of `catalogue` for a CPU second, beside its floor. The worst gaps have the lowest ratios."""

import argparse
import contextlib
import tempfile
import warnings

from threadpoolctl import threadpool_limits

from catalogue import JOBS, chosen
from timing import cpu_time, in_turns, rate, report


def measure(name: str) -> None:
    job = JOBS[name]
    setups = [job.setup, job.floor[1]] if job.floor else [job.setup]
    sides = [lambda work=work: rate(work, 0.1, cpu_time) for work in (setup() for setup in setups)]
    report(name, in_turns(*sides, seconds=1, warm_up="cold" not in name), job.floor[0] if job.floor else "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the jobs whose names have one of these, or: headline")
    names = chosen(parser.parse_args().words) or parser.error("no job has such a name")
    warnings.simplefilter("ignore")
    print(f"{'for a CPU second':64} {'the job':>14} {'its floor':>13} {'ratio':>8} (quartiles)")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), threadpool_limits(1):
        for name in names:
            try:
                measure(name)
            except Exception as error:  # such as for an extra that is not installed
                print(f"{name}: {error!r:.300}")
