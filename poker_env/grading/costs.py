"""What one player's decisions cost over many recorded hands."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import poker_engine as pe
from poker_agents.loading import AgentSpec
from poker_env.grading.grades import NotGraded, grader_for
from poker_env.grading.situations import Decision, Situation
from poker_env.running.jobs import stop_if_abandoned


class Price(NamedTuple):
    """The grade of a decision that was made, in types that JSON has."""

    key: str  #: the same wherever the same decision is made, so that a journal outlives changes to the files
    cost: float
    best_kind: int
    best_amount: int


def price(decision: Decision, policy: AgentSpec, known: Mapping[str, Price]) -> Price | str:
    """A decision's price, or why it is not graded. `policy` gives the ranges where `trained` cannot."""
    stop_if_abandoned()
    _, state, acted = decision
    try:
        grader = grader_for(state, "trained" if state.config.variant == "no-limit" else policy)
        grader.check(state)
        seen = pe.player_data(state, acted.seat), pe.simulation_data(state), acted
        if (key := hashlib.sha256(repr(seen).encode()).hexdigest()[:20]) in known:
            return known[key]
        graded = grader.grade(state)
        return Price(key, round(graded.cost(acted.action), 4), int(graded.best.kind), graded.best.amount)
    except NotGraded as reason:
        return str(reason)


@dataclass(frozen=True, slots=True)
class CostGroup:
    """The graded decisions of one street, or of one position."""

    name: str
    decisions: int
    big_blinds: float  #: what they cost together
    bb_per_100: float  #: that, in 100 of all the hands reviewed


@dataclass(frozen=True, slots=True)
class Mistake(Situation):
    """A decision that gave something up."""

    cost: float
    better: str  #: the action that was worth the most


@dataclass(frozen=True, slots=True)
class Costs:
    """What the decisions of a review cost, by `grade`."""

    by_street: list[CostGroup]
    by_position: list[CostGroup]  #: the dearest first
    mistakes: list[Mistake]  #: the dearest decisions
    not_graded: dict[str, int]  #: how many decisions could not be graded, by the reason


class CostTally:
    """Adds prices up, and keeps the `count` dearest."""

    def __init__(self, count: int) -> None:
        self._count, self._graded = count, 0
        self.not_graded = Counter[str]()
        self._by_street: dict[pe.Street, list[float]] = defaultdict(list)
        self._by_position: dict[str, list[float]] = defaultdict(list)
        self._dearest: list[tuple[float, int, Decision, Price]] = []  # a heap. Of equals, the first stays.

    def add(self, decision: Decision, found: Price | str) -> None:
        if isinstance(found, str):
            self.not_graded[found] += 1
            return
        self._graded += 1
        self._by_street[decision.state.street].append(found.cost)
        self._by_position[decision.position].append(found.cost)
        if found.cost:
            heapq.heappush(self._dearest, (found.cost, -self._graded, decision, found))
            if len(self._dearest) > self._count:
                heapq.heappop(self._dearest)

    def costs(self, hands: int) -> Costs:
        def group(name: str, costs: list[float]) -> CostGroup:
            return CostGroup(name, len(costs), sum(costs), 100 * sum(costs) / hands)

        def mistake(decision: Decision, found: Price) -> Mistake:
            better = decision.narrator.choice(
                pe.Action(pe.Kind(found.best_kind), found.best_amount), decision.state
            )
            return Mistake(**decision.situation(), cost=found.cost, better=better)

        return Costs(
            [group(street.name.lower(), costs) for street, costs in sorted(self._by_street.items())],
            sorted((group(*each) for each in self._by_position.items()), key=lambda each: -each.big_blinds),
            [mistake(decision, found) for _, _, decision, found in sorted(self._dearest, reverse=True)],
            dict(self.not_graded),
        )
