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


def rate(work: Work, seconds: float, clock: Callable[[], float] = time.perf_counter) -> float:
    done, start = 0, clock()
    while not done or clock() - start < seconds:
        done += work()
    return done / (clock() - start)


def summarise(pairs: list[tuple[float, float]]) -> Comparison:
    low, middle, high = statistics.quantiles([a / b for a, b in pairs], n=4, method="inclusive")
    return Comparison(*map(statistics.median, zip(*pairs, strict=True)), middle, low, high)


def compare(ours: Work, theirs: Work, rounds: int = 15, seconds: float = 0.1) -> Comparison:
    """Medians over rounds in which the two take turns, after a warm-up."""
    ours(), theirs()
    return summarise([(rate(ours, seconds), rate(theirs, seconds)) for _ in range(rounds)])


def report(label: str, result: Comparison) -> None:
    spread, digits = f"({result.low:.3g} to {result.high:.3g})", 0 if result.theirs >= 100 else 3
    rates = f"{result.ours:14,.{digits}f} {result.theirs:13,.{digits}f}"
    print(f"{label:56} {rates} {result.ratio:7.3g}x {spread}", flush=True)
