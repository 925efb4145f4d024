"""Measuring two things side by side on a machine whose speed drifts."""

import math
import os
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


def cpu_time() -> float:
    """The CPU seconds of this process, and of its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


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


def in_turns(
    ours: Callable[[], float], theirs: Callable[[], float] | None = None, *, seconds: float, warm_up: bool
) -> Comparison:
    """Takes rates from each side in turn, twice and then until the time is up."""
    sides, pairs = (ours, theirs or (lambda: math.nan)), []
    for side in sides if warm_up else ():
        side()
    start = time.perf_counter()
    while len(pairs) < 2 or time.perf_counter() - start < seconds:
        pairs.append((sides[0](), sides[1]()))
    return summarise(pairs)


def report(label: str, result: Comparison, remark: str = "") -> None:
    ours, theirs = (f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in result[:2])
    beside = f"{theirs:>13} {result.ratio:7.3g}x ({result.low:.3g} to {result.high:.3g}) {remark}"
    print(f"{label:64} {ours:>14} {'' if math.isnan(result.theirs) else beside}".rstrip(), flush=True)
