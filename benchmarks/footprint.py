"""Start-up time, compile time and memory, each in a new process. For Linux."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import poker_env

FIRST_RESET = "import poker_env; poker_env.env().reset()"
COLD = {
    "AEC env": "env = poker_env.env(); env.reset(); env.last(); env.step(1)",
    "BatchEnv": "batch = poker_env.BatchEnv(2); batch.reset(); batch.step([1, 1])",
    "simulate": "poker_env.simulate(['random'] * 2, 1)",
}
PEAK = "; print([line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')][0])"


def run(code: str, **env: str) -> tuple[float, int]:
    """Seconds, and peak bytes."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", code + PEAK], env=os.environ | env, capture_output=True, check=True
    )
    return time.perf_counter() - start, 1024 * int(done.stdout.split()[-1])


def start_up() -> None:
    run(FIRST_RESET)
    pairs = [(run(FIRST_RESET)[0], run("import numba, pettingzoo")[0]) for _ in range(9)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"import and first reset: {ours:.2f} s, {ours / theirs:.2f}x importing numba and pettingzoo")
    for name, code in COLD.items():
        with tempfile.TemporaryDirectory() as cache:
            seconds, _ = run("import poker_env; " + code, NUMBA_CACHE_DIR=cache)
            print(f"with an empty cache, {name}: {seconds:.1f} s")


def table_memory() -> None:
    """Here and below, the first of the three runs is there to compile."""
    for seats in (2, 10):
        code = "import numpy, poker_env; b = poker_env.BatchEnv({n}, num_players={seats}); b.reset()"
        code += "; b.step(numpy.ones({n}, int))"
        _, small, large = (run(code.format(n=count, seats=seats))[1] for count in (1000, 1000, 10**6))
        each = (large - small) / (10**6 - 1000) - 4 * poker_env.ObservationLayout(seats).size
        print(f"a million tables of {seats} seats: {each:.0f} bytes a table, besides its observation")


def growth() -> None:
    code = "import poker_env; poker_env.simulate(['random'] * 2, {})"
    _, few, many = (run(code.format(hands))[1] for hands in (10**6, 10**6, 5 * 10**7))
    print(f"simulate, 50x the hands: {many / few:.2f}x the memory")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hands.phhs")
        poker_env.simulate(["tight"] * 6, 1000, seed=1, history=path)
        text, results = path.read_text(), []
        for copies in (1, 1, 11, 101):
            path.write_text(text * copies)
            results.append(run(f"import poker_env; all(poker_env.read_hands({str(path)!r}))"))
    (base, _), (short, few), (long, many) = results[1:]
    print(
        f"replay, 10x the hands: {(long - base) / (short - base):.1f}x the time, {many / few:.2f}x the memory"
    )


if __name__ == "__main__":
    start_up()
    table_memory()
    growth()
