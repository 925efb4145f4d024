"""Which hands go on a replayer's page, and what their decisions cost."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import poker_engine as pe
from poker_engine.threads import thread_count
from poker_engine.validation import whole
from poker_env.display.text import counted
from poker_env.grading.reviewing import own_seats
from poker_env.histories.playing import ReplayedHand, known_decisions
from poker_env.running.jobs import solving_jobs, stop_if_abandoned
from poker_env.sitting.verdicts import Verdict, judge

MOST_HANDS, MOST_WITH_AN_AGENT = 10_000, 2_000


@dataclass
class Entry:
    """A hand that can be replayed."""

    hand: ReplayedHand
    state: pe.State
    seats: Sequence[int]  #: those that the page is about: the player's, or else all
    wants_grades: bool
    verdicts: dict[int, Verdict | str] = field(default_factory=dict)  #: by the number of the action

    def graded(self) -> "Entry":
        for state, acted in known_decisions(self.hand, self.seats if self.wants_grades else ()):
            stop_if_abandoned()
            self.verdicts[len(state.history)] = judge(state, acted.action)
        return self

    def big_blinds(self, seat: int) -> float:
        """What it won; nothing, if the file does not say."""
        net = self.hand.net[seat] if self.hand.net else 0
        return float(net) / float(self.hand.amount(self.state.config.big_blind))

    def cost(self, seat: int) -> float | None:
        """Of all its decisions, if any was graded."""
        own = (found for number, found in self.verdicts.items() if self.state.history[number].seat == seat)
        costs = [found.cost or 0 for found in own if isinstance(found, Verdict)]
        return sum(costs) if costs else None

    def badness(self) -> tuple[float, float]:
        """Where nothing is graded, the loss tells the worst."""
        return max((self.cost(seat) or 0, -self.big_blinds(seat)) for seat in self.seats)


def _graded(entries: Iterable[Entry]) -> Iterator[Entry]:
    with solving_jobs(Entry.graded, entries, thread_count(None)) as jobs:
        yield from jobs


class Choice:
    """The arguments are those of `view`. With an agent, `grades` says whether to grade a hand."""

    def __init__(
        self,
        hands: Iterable[ReplayedHand],
        player: str | None,
        worst: int | None,
        grades: Callable[[ReplayedHand], bool] | None,
    ) -> None:
        self._bad, self._first_fault, self._others = 0, "", Counter[str]()
        most, found = MOST_WITH_AN_AGENT if grades else MOST_HANDS, self._entries(hands, player, grades)
        if worst is not None:
            count = whole("the number of worst hands", worst, 1, most)
            self.entries = heapq.nlargest(count, _graded(found) if grades else found, Entry.badness)
        else:
            self.entries = list(islice(found, most + 1))
        self._to_grade = bool(grades) and worst is None
        if len(self.entries) > most:
            raise ValueError(f"this page takes at most {most:,} hands: choose some with --worst or --player")
        if self._others and not self.entries:
            names = ", ".join(repr(name) for name, _ in self._others.most_common(8))
            raise ValueError(f"no hand has {player!r}: the players are {names}")
        if not self.entries:
            raise ValueError(f"there is no hand that can be replayed. {self._first_fault}".strip())
        self.notes = [f"Left out: {counted(self._bad, 'bad hand')}. {self._first_fault}"] * bool(self._bad)

    def _entries(
        self, hands: Iterable[ReplayedHand], player: str | None, grades: Callable[[ReplayedHand], bool] | None
    ) -> Iterator[Entry]:
        for hand in hands:
            if hand.error or hand.state is None:
                self._bad += 1
                if self._bad == 1:
                    self._first_fault = f"The first is hand {hand.name}: {hand.error or hand.incomplete}"
            elif player is None or player in hand.players:
                seats = own_seats(hand, player) or range(len(hand.players))
                yield Entry(hand, hand.state, seats, bool(grades and grades(hand)))
            else:
                self._others.update(hand.players)

    def __iter__(self) -> Iterator[Entry]:
        """The entries, each with its grades."""
        return _graded(self.entries) if self._to_grade else iter(self.entries)
