"""`Score`: the finished deals of a match, added up in their order and kept in step with its files."""

import copy
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import nullcontext
from itertools import count as count_from
from itertools import pairwise, takewhile
from typing import Any, Self

import numpy as np

from poker_engine.rules.records import Array
from poker_env.evaluation.deals import DealPlayer, Played
from poker_env.running import style
from poker_env.running.intervals import Moments
from poker_env.running.journal import Journal, packed, unpacked
from poker_env.running.match_history import Deal, MatchHistory
from poker_env.running.stopping import uninterrupted

_IN_A_JOURNAL = ("deals", "results", "styles", "dealt_in")


def _hands_in(journal: Journal) -> Iterator[Deal]:
    """A run that had no history kept no hands."""
    for entry in journal.entries:
        hands = unpacked(entry["phh"]) if "phh" in entry else [[] for _ in entry["deals"]]
        yield from zip(entry["deals"], hands, strict=True)


class Score:
    """Up to `wanted` deals, from this run and from its journal. Inside a `with` block, threads may add."""

    def __init__(
        self,
        player: DealPlayer,
        wanted: int,
        keep_deals: bool,
        journal: Journal | None,
        history: MatchHistory | None,
    ) -> None:
        count = len(player.agents)
        self.player, self._wanted, self._journal, self._history = player, wanted, journal, history
        self.styles, self.dealt_in = np.zeros((count, style.NUM_COUNTS), np.int64), np.zeros(count, np.int64)
        #: The results of deals that wait for an earlier one. Sums in one order are the same to the last bit.
        self.early: dict[int, Array] = {}
        self._moments, self._kept = Moments(player.columns), list[Array]() if keep_deals else None
        self._lock, self._closed = threading.Lock(), False
        self._failures_at_start = np.array([agent.failures for agent in player.agents])
        self._earlier_failures = np.zeros(count, np.int64)
        if journal:
            journal.replay(self._count_entry)
            if max(self.early, default=self.deals - 1) >= wanted:
                raise ValueError(
                    f"the journal {journal.path} has more hands than were asked for: ask for more"
                )

    def _count_entry(self, entry: dict[str, Any]) -> None:
        fields: dict[str, Any] = {name: np.array(entry[name]) for name in _IN_A_JOURNAL}
        fields["results"] = fields["results"].reshape(len(entry["deals"]), self.player.columns)
        self._count(Played(**fields))
        self._earlier_failures[:] = entry["failures"]

    def __enter__(self) -> Self:
        if self._journal and self._history:
            self._history.follow(self._journal, _hands_in(self._journal), self._moments.count)
        if self._history and self.deals < self._wanted:
            self._history.open()
        return self

    def __exit__(self, stopped: type[BaseException] | None, *_: object) -> None:
        with self._lock:
            self._closed = True
            if self._history:
                self._history.close(stopped)

    @property
    def has_files(self) -> bool:
        return bool(self._journal or self._history)

    @property
    def deals(self) -> int:
        return self._moments.count + len(self.early)

    @property
    def failures(self) -> list[int]:
        now = np.array([agent.failures for agent in self.player.agents])
        counts: list[int] = (self._earlier_failures + now - self._failures_at_start).tolist()
        return counts

    def add(self, played: Played) -> None:
        with uninterrupted() if self.has_files else nullcontext(), self._lock:
            if self._closed:  # a thread that was left behind; the journal will have its deals played again
                raise CancelledError
            if self._journal:
                flat = played._replace(results=played.results.ravel())  # a list for each deal is slow to make
                entry = {name: getattr(flat, name).tolist() for name in _IN_A_JOURNAL}
                hands = {"phh": packed(played.hands)} if played.hands else {}
                self._journal.add(entry | {"failures": self.failures} | hands)
            self._count(played)
            if self._history:
                self._history.add(zip(played.deals.tolist(), played.hands, strict=True))

    def _count(self, played: Played) -> None:
        deals, results, counted = played.deals, played.results, self._moments.count
        if deals[0] < counted or (self.early and not self.early.keys().isdisjoint(deals.tolist())):
            raise ValueError("a deal is there twice")
        if self.early or deals[-1] != counted + len(deals) - 1:
            self.early.update(zip(deals.tolist(), results, strict=True))
            in_order = takewhile(self.early.__contains__, count_from(counted))
            results = np.array([self.early.pop(deal) for deal in in_order])
        if len(results):
            self._moments.add(results)
            if self._kept is not None:
                self._kept.append(results)
        self.styles, self.dealt_in = self.styles + played.styles, self.dealt_in + played.dealt_in

    def to_play(self) -> Iterator[range]:
        """The deals that it lacks."""
        done = [self._moments.count - 1, *sorted(self.early), self._wanted]
        return (range(before + 1, after) for before, after in pairwise(done))

    def totals(self) -> tuple[Moments, Array | None]:
        """The moments of all its deals, and each one's results if those are kept."""
        moments = copy.deepcopy(self._moments) if self.early else self._moments
        early = [np.array([self.early[deal] for deal in sorted(self.early)])] if self.early else []
        for results in early:
            moments.add(results)
        return moments, None if self._kept is None else np.concatenate([*self._kept, *early])
