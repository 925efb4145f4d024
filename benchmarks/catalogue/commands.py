"""Commands. Each is a new process, which has its kernels in the cache unless it is a cold start."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import poker_env
from catalogue.common import JOBS, Setup, history, job, new_path, solved_turn
from timing import Work


def python(*arguments: object, units: int = 1, cold: bool = False) -> Work:
    def work() -> int:
        with tempfile.TemporaryDirectory(dir=".") as folder:
            env = os.environ | ({"NUMBA_CACHE_DIR": str(Path(folder).resolve())} if cold else {})
            line = [sys.executable, *map(str, arguments)]
            done = subprocess.run(line, input="\n" * 50, env=env, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        return units

    return work


def poker(line: str, path: Callable[[], Path] | None = None, **settings) -> Setup:
    """`path` gives the file for a `{}` in the line."""
    return lambda: python(
        "-m", "poker_env", *shlex.split(line.format(path and json.dumps(str(path().resolve())))), **settings
    )


def curves() -> Path:
    config = poker_env.training.TrainConfig(steps=2000, tables=64, threads=1)
    return poker_env.training.train(new_path("run"), config, variant="kuhn").parent


start = "importing numba", lambda: python("-c", "import numba")
with_torch = "importing torch too", lambda: python("-c", "import numba, torch")
job("poker --help, runs", poker("--help"), ("starting Python", lambda: python("-c", "")))
for line in (
    "eval AhKd7c8c9h",
    "equity AdAc KhKs",
    "sim --hands 100",
    "match tight call --hands 100",
    "match trained tight --hands 100",
    "match trained --lbr --hands 4",
    "match random --exploitability --variant leduc",
    "solve --variant leduc",
    "adaptation tight --sessions 40",
    "leaks tight --spots 2 --streets river",
    "decisions 10 --street river --out rows.jsonl",
    "chart trained",
    "play --seed 1 --hands 1",
):
    job(f"poker {line}, runs", poker(line), start)
for line in ("replay {}", "view {} --out page.html", "review {} --player tight"):
    job(f"poker {line.split()[0]}, 10 hands, runs", poker(line, lambda: history(10)), start)
job("poker chart, a turn's solution, runs", poker("chart {}", solved_turn), start)
job(
    "poker train, one update, runs", poker("train --steps 1 --eval-hands 0 --threads 1 --out run"), with_torch
)
job("poker plot, runs", poker("plot {} --out figure.png", curves), start)


def large(name: str, flags: str, units: int, same: str, path: Callable[[], Path] | None = None) -> None:
    job(f"poker {name}, large", poker(f"{name} {flags}", path, units=units), ("in Python", JOBS[same].setup))


table = "--stakes 1/2 --stack 200 --bet-sizes 0.5 1"
large("sim", f"random random {table} --threads 1 --hands 20000000", 2 * 10**7, "simulate, 2 seats, hands")
large("match", "tight tight --threads 1 --hands 10000000", 10**7, "match, bots, hands")
large("match --history", "h.phhs tight tight --hands 50000", 50_000, "match, bots with a history, hands")
large("replay", "{} --json", 20_000, "read_hands, 2,000 hands", lambda: history(20_000))
large("view", "{} --out page.html", 5000, "view, 2,000 hands", lambda: history(5000))
large("review", "{} --player tight", 5000, "review, 2,000 hands", lambda: history(5000))
large("train", "--steps 1000000 --eval-hands 0 --threads 1 --out run", 10**6, "train, PPO, decisions")

first_step = (
    "import poker_env; b = poker_env.BatchEnv(1024, observation='tokens'); b.reset(); b.step([1] * 1024)"
)
job("cold start, BatchEnv, runs", lambda: python("-c", first_step, cold=True), headline=True)
job("cold start, poker sim, runs", poker("sim --hands 1000000", cold=True), headline=True)
job("cold start, poker solve, runs", poker("solve --variant leduc", cold=True))
job("cold start, poker play, runs", poker("play --seed 1 --hands 1", cold=True))
