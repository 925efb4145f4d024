"""`review`: one player's results and style in a hand history, and what their decisions cost."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from decimal import Decimal
from statistics import stdev
from typing import Any

import numpy as np

import poker_engine as pe
from poker_agents import notebook
from poker_agents.adapter import agent_name, is_stateless
from poker_agents.loading import BUILT_IN_AGENTS, AgentSpec, make_agent
from poker_agents.solving.value_networks import value_model
from poker_engine.threads import thread_count
from poker_engine.validation import PathLike, flag, instance, whole
from poker_env import __version__
from poker_env.display.narration import YOU
from poker_env.grading.comparison import Comparison, Difference, StreetChoices
from poker_env.grading.costs import Costs, CostTally, Price, price
from poker_env.grading.situations import Decision
from poker_env.histories.playing import ReplayedHand, known_decisions
from poker_env.histories.replaying import replay_text, unparsed_hands
from poker_env.running.intervals import t_975
from poker_env.running.jobs import solving_jobs
from poker_env.running.journal import Journal
from poker_env.running.style import Style

_NOT_KNOWN = "the file does not give the cards or the stacks, or the raise is a site's own"


@dataclass(frozen=True, slots=True)
class Review:
    """One player's hands of one `kind`. The agent is no oracle: `differences` are no proof of an error.

    Attributes:
        player: The names that were reviewed.
        agent: The agent's name.
        hands: How many hands of this kind were reviewed.
        skipped: Hands of any kind that are bad, or that the files do not settle.
        repeated: Further copies of a site's hand, which count once.
        results: Hand by hand, in big blinds before rake.
        bb_per_100: Their mean, in big blinds per 100 hands.
        ci95: The half-width of its 95% interval, given two hands or more.
        paid_bb_per_100: As recorded, so after rake, cash-outs and insurance.
        money: What was won as recorded, by the symbol of each currency.
        vpip: The share of hands in which the player chose to put chips in before the flop.
        pfr: The share in which the player raised before the flop.
        aggression: As in `MatchResult`.
        showdowns: The hands that the player took to a showdown.
        showdowns_won: Those that the player left with a gain.
        streets: For each street, the player's and the agent's shares of folds, calls and raises.
        differences: The decisions where the two differ most.
        refusals: Why the agent would not play at some tables, with the number of decisions made there.
        kind: "cash" or "tournament". Their results do not compare, so they are never pooled.
        other: The review of the kind with fewer hands, if the files have both.
        untrained: What the agent was not trained for, such as "antes", with the number of decisions.
        first_skipped: The first hand that was skipped, and why.
        passed_over: The files in which no hand was found.
        costs: What the decisions cost, unless `grades` was off.
    """

    player: str
    agent: str
    hands: int
    skipped: int
    repeated: int
    results: list[float]
    bb_per_100: float
    ci95: float | None
    paid_bb_per_100: float
    money: dict[str, float]
    vpip: float
    pfr: float
    aggression: float
    showdowns: int
    showdowns_won: int
    streets: list[StreetChoices]
    differences: list[Difference]
    refusals: dict[str, int]
    kind: str = "cash"
    other: "Review | None" = None
    untrained: dict[str, int] = field(default_factory=dict)
    first_skipped: str | None = None
    passed_over: list[str] = field(default_factory=list)
    costs: Costs | None = None

    def _repr_html_(self) -> str:
        rate = notebook.rates([self.bb_per_100], [np.inf if self.ci95 is None else self.ci95])[0]
        caption = f"{self.player}: {rate} bb/100 in {self.hands:,} {self.kind} hands"
        streets = {"street": [f"{row.street}, {row.decisions:,} decisions" for row in self.streets]}
        for kind, name in enumerate(("fold", "check or call", "bet or raise")):
            streets[name] = [f"{row.player[kind]:.0%} ({row.agent[kind]:.0%})" for row in self.streets]
        shown = "hand", "position", "cards", "board", "played"
        spots = {name: [getattr(spot, name) for spot in self.differences] for name in shown}
        spots["the agent's chance"] = notebook.percents(spot.chance for spot in self.differences)
        choices = notebook.table(f"{caption}. The choices of {self.agent} are in brackets.", streets)
        differences = notebook.table("The largest differences", spots)
        return self._costs_html() + choices + differences + (self.other._repr_html_() if self.other else "")

    def _costs_html(self) -> str:
        if not self.costs:
            return ""
        groups, mistakes = [*self.costs.by_street, *self.costs.by_position], self.costs.mistakes
        totals = {
            "street or position": [group.name for group in groups],
            "graded": [f"{group.decisions:,}" for group in groups],
            "cost, bb/100": [f"{group.bb_per_100:,.1f}" for group in groups],
        }
        shown = "hand", "position", "cards", "board", "played", "better"
        dearest = {name: [getattr(spot, name) for spot in mistakes] for name in shown}
        dearest["cost, bb"] = [f"{spot.cost:,.2f}" for spot in mistakes]
        return notebook.table("What the decisions cost", totals) + notebook.table("The dearest", dearest)


class _Record:
    """The player's hands of one kind, added up."""

    def __init__(self, comparison: Comparison, tally: CostTally | None) -> None:
        self.tally = tally
        self.comparison, self.style, self.names = comparison, Style(), Counter[str]()
        self.results: list[float] = []
        self.paid = 0.0
        self.money: dict[str, Decimal] = defaultdict(Decimal)
        self.showdowns: list[bool] = []  # whether each brought a gain

    def add(self, hand: ReplayedHand, state: pe.State, seat: int) -> None:
        assert hand.net is not None
        won = paid = hand.net[seat]
        if hand.finishing_stacks and hand.recorded_stacks and Decimal(hand.recorded_stacks[seat]).is_finite():
            paid += hand.recorded_stacks[seat] - hand.finishing_stacks[seat]
        big_blind = float(hand.amount(state.config.big_blind))
        self.results.append(float(won) / big_blind)
        self.paid += float(paid) / big_blind
        if symbol := hand.fields.get("currency_symbol") or hand.fields.get("currency"):
            self.money[str(symbol)] += paid

        self.names[hand.players[seat]] += 1
        self.style.add(state, seat)
        is_shown_down = state.outcome is pe.Outcome.SHOWDOWN and hand.board_size == len(state.board)
        if is_shown_down and not state.folded[seat]:
            self.showdowns.append(won > 0)

    def review(self, **about_the_files: Any) -> Review:
        hands, (streets, differences) = len(self.results), self.comparison.results()
        return Review(
            player=", ".join(name for name, _ in self.names.most_common()),
            hands=hands,
            results=self.results,
            bb_per_100=100 * sum(self.results) / hands,
            ci95=100 * t_975(hands - 1) * stdev(self.results) / hands**0.5 if hands > 1 else None,
            paid_bb_per_100=100 * self.paid / hands,
            money={symbol: float(total) for symbol, total in self.money.items()},
            vpip=self.style.vpip,
            pfr=self.style.pfr,
            aggression=self.style.aggression,
            showdowns=len(self.showdowns),
            showdowns_won=sum(self.showdowns),
            streets=streets,
            differences=differences,
            refusals=dict(self.comparison.refusals),
            untrained=dict(self.comparison.untrained),
            costs=self.tally.costs(hands) if self.tally else None,
            **about_the_files,
        )


def _kind(hand: ReplayedHand) -> str:
    """PHH gives only a tournament's hands a `level`."""
    is_tournament = "level" in hand.fields or "tournament" in str(hand.fields.get("event")).lower()
    return "tournament" if is_tournament else "cash"


def own_seats(hand: ReplayedHand, player: str | None) -> list[int]:
    """Those of `player`, or else of the one whom a site or `poker play` wrote the hand for."""
    if player is None and hand.hero is not None:
        return [hand.hero]
    return [seat for seat, name in enumerate(hand.players) if name == (YOU if player is None else player)]


def _nobody(path: PathLike, player: str | None, seen: Counter[str], first_fault: str | None) -> ValueError:
    if not seen:
        return ValueError(f"{path} has no hand that could be replayed to its end; {first_fault}")
    whom = "does not say whose hands these are" if player is None else f"has no hand of {player!r}"
    names = ", ".join(repr(name) for name, _ in seen.most_common(6)) + ", ..." * (len(seen) > 6)
    return ValueError(f"{path} {whom}: choose a player from {names}")


class _Reading:
    """Goes through the files, and adds each of the player's hands to the record of its kind."""

    def __init__(self, path: PathLike, player: str | None, new_record: Callable[[], _Record]) -> None:
        self._path, self._player = path, player
        self.records: dict[str, _Record] = defaultdict(new_record)
        #: The fields of a `Review` that are about the files.
        self.about: dict[str, Any] = {"skipped": 0, "repeated": 0, "first_skipped": None, "passed_over": []}

    def decisions(
        self, progress: Callable[[float], object] | None
    ) -> Iterator[tuple[_Record, list[Decision]]]:
        """Those of each hand in which the player's cards and the stacks are known."""
        seen, numbers, about = Counter[str](), set[tuple[str, ...]](), self.about
        for file, text in unparsed_hands(
            self._path, progress, lambda file: about["passed_over"].append(str(file))
        ):
            hand = replay_text(file, text)
            if hand.state is None or hand.net is None:
                about["skipped"] += 1
                fault = f"{file.name}, hand {hand.name}: {hand.error or hand.incomplete}"
                about["first_skipped"] = about["first_skipped"] or fault
                continue
            seen.update(hand.players)
            if not (seats := own_seats(hand, self._player)):
                continue
            if hand.rake is not None and "hand" in hand.fields:
                number = str(hand.fields.get("venue")), str(hand.fields["hand"]), hand.players[seats[0]]
                if number in numbers:
                    about["repeated"] += 1
                    continue
                numbers.add(number)
            record = self.records[_kind(hand)]
            for seat in seats:
                record.add(hand, hand.state, seat)
            known = (
                []
                if hand.unknown_stacks
                else [Decision(hand, *each) for each in known_decisions(hand, seats)]
            )
            record.comparison.add(known)
            if record.tally:
                if unknown := sum(acted.seat in seats for acted in hand.state.history) - len(known):
                    record.tally.not_graded[_NOT_KNOWN] += unknown
                yield record, known
        if not self.records:
            raise _nobody(self._path, self._player, seen, about["first_skipped"])


def graders_of(agent: object) -> list[tuple[str, object]]:
    """All that a review's grades depend on, by name."""
    return [
        ("policy", make_agent("trained")),
        ("value network", value_model("values", "trained")),
        ("agent", agent),
    ]


def review(
    path: PathLike,
    player: str | None = None,
    agent: AgentSpec = "trained",
    *,
    decisions: int = 10,
    grades: bool = True,
    journal: PathLike | None = None,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Review:
    """Review a player in a file or a folder: by default, the one whom a site or `poker play` wrote it for.

    Cash games and tournaments are reviewed apart: the result has the kind with more hands, and `.other`.
    `decisions` is how many mistakes and differences to keep. Nearly all of the time goes to the `grades`, so
    a `journal` keeps each, and a later review reads it from there. `progress` is told the characters of each
    hand that is read.
    """
    if player is not None:
        instance("player", player, str)
    compared, count, grades = (
        make_agent(agent, seed=0),
        whole("decisions", decisions, 0),
        flag("grades", grades),
    )
    reading = _Reading(
        path, player, lambda: _Record(Comparison(compared, count), CostTally(count) if grades else None)
    )
    threads, known = thread_count(threads) if is_stateless(compared) else 1, dict[str, Price]()
    policy = agent if isinstance(agent, str) and agent in BUILT_IN_AGENTS else compared

    def priced(job: tuple[_Record, list[Decision]]) -> tuple[_Record, list[tuple[Decision, Price | str]]]:
        return job[0], [(decision, price(decision, policy, known)) for decision in job[1]]

    with ExitStack() as stack:
        kept = None
        if grades and journal is not None:
            kept = stack.enter_context(
                Journal(journal, {"grades of": __version__}, agents=graders_of(compared))
            )
            kept.replay(lambda entry: known.setdefault(entry["key"], Price(**entry)))
        jobs = stack.enter_context(solving_jobs(priced, reading.decisions(progress), threads))
        for record, prices in jobs:
            for decision, found in prices:
                assert record.tally
                record.tally.add(decision, found)
                if kept and isinstance(found, Price) and found.key not in known:
                    kept.add(known.setdefault(found.key, found)._asdict())

    reviews = [
        each.review(kind=kind, agent=agent_name(agent), **reading.about)
        for kind, each in reading.records.items()
    ]
    most, *others = sorted(reviews, key=lambda each: -each.hands)
    return replace(most, other=next(iter(others), None))
