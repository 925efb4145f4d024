"""Measuring two things side by side on a machine whose speed drifts."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

#: Does a few milliseconds of work, and returns how many units it did.
Work = Callable[[], int]


class Comparison(NamedTuple):
    ours: float
    theirs: float
    ratio: float
    low: float  # the quartiles of the ratio
    high: float


def rate(work: Work, seconds: float) -> float:
    done, start = 0, time.perf_counter()
    while not done or time.perf_counter() - start < seconds:
        done += work()
    return done / (time.perf_counter() - start)


def compare(ours: Work, theirs: Work, rounds: int = 15, seconds: float = 0.1) -> Comparison:
    """Medians over rounds in which the two take turns, after a warm-up."""
    ours(), theirs()
    pairs = [(rate(ours, seconds), rate(theirs, seconds)) for _ in range(rounds)]
    low, middle, high = statistics.quantiles([a / b for a, b in pairs], n=4)
    return Comparison(*map(statistics.median, zip(*pairs, strict=True)), middle, low, high)


def report(label: str, result: Comparison) -> None:
    spread = f"({result.low:.3g} to {result.high:.3g})"
    print(f"{label:52} {result.ours:14,.0f} {result.theirs:13,.0f} {result.ratio:7.3g}x {spread}", flush=True)
