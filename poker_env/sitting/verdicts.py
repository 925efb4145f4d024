"""The solver's verdict on a decision, and the grading of a person's turns while they play."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import poker_engine as pe
from poker_env.display.text import counted
from poker_env.grading.grades import NotGraded, grade


class Verdict(NamedTuple):
    """A `Grade` as plain numbers, which do not keep its solve in memory."""

    actions: list[pe.Action]
    chances: list[float]
    values: list[float]
    cost: float | None  #: of the action that was played, if one was


def judge(state: pe.State, played: pe.Action | None = None, push_fold: bool = False) -> Verdict | str:
    """The verdict on the decision of the seat to act, or why there is none."""
    try:
        graded = grade(state, push_fold=push_fold)
        cost = graded.cost(played) if played else None
    except NotGraded as reason:
        return f"Not graded: {reason}."
    return Verdict(graded.actions, graded.chances.tolist(), graded.values.tolist(), cost)


class Turn:
    """One of the person's decisions. It is judged when it is first asked about, by whichever thread asks."""

    def __init__(self, state: pe.State, push_fold: bool) -> None:
        self.state, self._push_fold, self._lock = state, push_fold, threading.Lock()
        self.played: pe.Action | None = None
        #: The latest verdict, which lacks the cost if it came before the action.
        self.judged: Verdict | str | None = None

    def verdict(self) -> Verdict | str:
        with self._lock:
            lacks_cost = isinstance(self.judged, Verdict) and self.played and self.judged.cost is None
            if self.judged is None or lacks_cost:
                self.judged = judge(self.state, self.played, self._push_fold)
            return self.judged


def total_cost(turns: Sequence[Turn], unit: str) -> str:
    """Of those that have been judged so far."""
    costs = [t.judged.cost for t in turns if isinstance(t.judged, Verdict) and t.judged.cost is not None]
    refused = sum(isinstance(turn.judged, str) for turn in turns)
    others = {"not graded": refused, "to come": len(turns) - len(costs) - refused}
    parts = [f"{sum(costs):,.2f} {unit} in {counted(len(costs), 'decision')}"] * bool(costs)
    return "; ".join(parts + [f"{count:,} {words}" for words, count in others.items() if count])


@contextmanager
def judging_ahead(first: Callable[[], object]) -> Iterator[Callable[[Turn], None]]:
    """A function that has a turn judged on another thread, which starts by calling `first`."""
    waiting, leaving = queue.SimpleQueue[Turn | None](), threading.Event()

    def work() -> None:
        first()
        while (turn := waiting.get()) and not leaving.is_set():
            with suppress(Exception):  # it is raised again for whoever asks about this turn
                turn.verdict()

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        yield waiting.put
    finally:
        leaving.set()
        waiting.put(None)
        worker.join(1)
