"""One player's results and style in a hand history, and their decisions beside an agent's."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from statistics import stdev
from typing import Any, NamedTuple

import numpy as np

import poker_engine as pe
from poker_agents import notebook
from poker_agents.adapter import Adapter, agent_name
from poker_agents.loading import AgentSpec, make_agent
from poker_agents.loading import seat as seat_agent
from poker_agents.protocol import Agent
from poker_engine.observations.text import positions
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.rules.records import Array
from poker_engine.validation import PathLike, instance, whole
from poker_env.display.narration import YOU, Narrator
from poker_env.histories.playing import ReplayedHand, known_decisions
from poker_env.histories.replaying import replay_text, unparsed_hands
from poker_env.running.intervals import t_975
from poker_env.running.style import Style

_BATCH = 256
_CHOICE = {pe.Kind.FOLD: 0, pe.Kind.CHECK: 1, pe.Kind.CALL: 1, pe.Kind.RAISE: 2}


@dataclass(frozen=True, slots=True)
class StreetChoices:
    """The shares of folds, of checks and calls, and of bets and raises, over one street's decisions."""

    street: str
    decisions: int
    player: list[float]
    agent: list[float]


@dataclass(frozen=True, slots=True)
class Difference:
    """A choice that the agent makes less than half of the time. Amounts are in big blinds."""

    hand: str
    file: str
    position: str
    cards: str
    street: str
    board: str
    pot: float  #: what the player can win of it, so without the part of a bet that is above their stack
    to_call: float
    stack: float
    action_so_far: list[str]  #: a line a street, without the folds
    played: str
    chance: float  #: that the agent makes the same kind of choice
    agent: list[float]  #: its chances of a fold, a check or call, and a bet or raise


class _Decision(NamedTuple):
    hand: ReplayedHand
    state: pe.State
    acted: pe.Acted


def _pot_at_stake(state: pe.State) -> float:
    """In big blinds, the part of the pot that the seat to act can win."""
    live = np.subtract(state.committed, state.dead_antes)
    most = live[state.to_act] + state.stacks[state.to_act]
    return (int(np.minimum(live, most).sum()) + sum(state.dead_antes)) / state.config.big_blind


def _described(decision: _Decision, chances: Array) -> Difference:
    hand, state, acted = decision
    big_blind, seat = state.config.big_blind, acted.seat
    narrator = Narrator(hand.players, money=lambda chips: f"{round(chips / big_blind, 1):,g} bb")
    *before, played = (line for line in narrator.betting(state.child(acted.action)) if line.is_action)
    streets = defaultdict(list)
    for line, earlier in zip(before, state.history, strict=True):
        if earlier.kind is not pe.Kind.FOLD:
            streets[line.stage].append(line.text)
    return Difference(
        hand=hand.name,
        file=str(hand.path),
        position=positions(pe.simulation_data(state))[seat],
        cards=pe.cards_str(state.hole(seat)),
        street=state.street.name.lower(),
        board=pe.cards_str(state.board),
        pot=_pot_at_stake(state),
        to_call=pe.legal_actions(state).call_cost / big_blind,
        stack=state.stacks[seat] / big_blind,
        action_so_far=[f"{street}: {', '.join(lines)}" for street, lines in streets.items()],
        played=played.text,
        chance=float(chances[_CHOICE[acted.kind]]),
        agent=chances.tolist(),
    )


class Comparison:
    """Takes hands one at a time, asks the agent in batches, and keeps the `count` largest differences."""

    def __init__(self, agent: Agent, count: int) -> None:
        self.agent, self.count = agent, count
        #: Why the agent would not play at some tables, with the number of decisions made there.
        self.refusals: dict[str, int] = defaultdict(int)
        #: What the agent was not trained for, with the number of decisions that had it.
        self.untrained = Counter[str]()
        self._batch = 1  # until the agent turns out to be quick, so that progress shows
        self._adapters: dict[tuple[int, str], Adapter | str] = {}
        self._waiting: list[_Decision] = []
        self._largest: list[tuple[tuple[int, float], _Decision, Array]] = []
        self._totals = np.zeros((len(pe.Street), 2, 3))  # by street, the player's choices and the agent's

    def add(self, hand: ReplayedHand, seats: list[int]) -> None:
        self._waiting += [_Decision(hand, *decision) for decision in known_decisions(hand, seats)]
        if len(self._waiting) >= self._batch:
            self._ask()

    def _seated(self, seats: int, variant: str) -> Adapter | str:
        """The agent at this kind of table, or why it refuses."""
        if (seats, variant) not in self._adapters:
            try:
                adapter = seat_agent(self.agent, pe.TableOptions(seats, variant=variant))
                self._adapters[seats, variant] = adapter
                self._batch = _BATCH if adapter.batched and not adapter.by_range else 1
            except ValueError as error:
                self._adapters[seats, variant] = str(error)
        return self._adapters[seats, variant]

    def _ask(self) -> None:
        tables = defaultdict(list)
        for decision in self._waiting:
            tables[decision.state.num_seats, decision.state.config].append(decision)
        self._waiting = []
        for (seats, config), decisions in tables.items():
            adapter = self._seated(seats, config.variant)
            if isinstance(adapter, str):
                self.refusals[adapter] += len(decisions)
                continue
            asked = adapter.tables([decision.state for decision in decisions])
            menu = adapter.probabilities(asked, asked.all_rows())
            kinds = np.column_stack([menu[:, :FIRST_RAISE], menu[:, FIRST_RAISE:].sum(axis=1)])
            for decision, chances in zip(decisions, kinds.astype(np.float64), strict=True):
                self._note(decision, chances)
                self.untrained.update(adapter.untrained(decision.state))
        self._largest.sort(key=lambda entry: entry[0])
        del self._largest[self.count :]

    def _note(self, decision: _Decision, chances: Array) -> None:
        state, choice = decision.state, _CHOICE[decision.acted.kind]
        self._totals[state.street, 0, choice] += 1
        self._totals[state.street, 1] += chances
        # Many choices are all but unheard of to the agent. Among those, the pot says which matter.
        if chances[choice] < 0.5:
            rank = int(10 * chances[choice]), -_pot_at_stake(state)
            self._largest.append((rank, decision, chances))

    def results(self) -> tuple[list[StreetChoices], list[Difference]]:
        self._ask()
        streets = [
            StreetChoices(street.name.lower(), count, (player / count).tolist(), (agent / count).tolist())
            for street, (player, agent) in zip(pe.Street, self._totals, strict=True)
            if (count := int(player.sum()))
        ]
        return streets, [_described(decision, chances) for _, decision, chances in self._largest]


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
        return choices + differences + (self.other._repr_html_() if self.other else "")


class _Record:
    """The player's hands of one kind, added up."""

    def __init__(self, comparison: Comparison) -> None:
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


def review(
    path: PathLike,
    player: str | None = None,
    agent: AgentSpec = "trained",
    *,
    decisions: int = 10,
    progress: Callable[[float], object] | None = None,
) -> Review:
    """Review a player in a file or a folder: by default, the one whom a site or `poker play` wrote it for.

    Cash games and tournaments are reviewed apart: the result has the kind with more hands, and `.other`.
    `decisions` is how many differences to keep. `progress` is told the characters of each hand that is read.
    """
    if player is not None:
        instance("player", player, str)
    compared, count = make_agent(agent, seed=0), whole("decisions", decisions, 0)
    records: dict[str, _Record] = defaultdict(lambda: _Record(Comparison(compared, count)))
    seen, numbers, passed_over = Counter[str](), set[tuple[str, ...]](), list[Path]()
    skipped, repeated, first_skipped = 0, 0, None
    for file, text in unparsed_hands(path, progress, passed_over.append):
        hand = replay_text(file, text)
        if hand.state is None or hand.net is None:
            skipped += 1
            first_skipped = first_skipped or f"{file.name}, hand {hand.name}: {hand.error or hand.incomplete}"
            continue
        seen.update(hand.players)
        if not (seats := own_seats(hand, player)):
            continue
        if hand.rake is not None and "hand" in hand.fields:
            number = str(hand.fields.get("venue")), str(hand.fields["hand"]), hand.players[seats[0]]
            if number in numbers:
                repeated += 1
                continue
            numbers.add(number)
        record = records[_kind(hand)]
        for seat in seats:
            record.add(hand, hand.state, seat)
        if not hand.unknown_stacks:
            record.comparison.add(hand, seats)
    if not records:
        raise _nobody(path, player, seen, first_skipped)

    about = {"skipped": skipped, "repeated": repeated, "first_skipped": first_skipped}
    reviews = [
        record.review(kind=kind, agent=agent_name(agent), passed_over=[*map(str, passed_over)], **about)
        for kind, record in records.items()
    ]
    most, *others = sorted(reviews, key=lambda each: -each.hands)
    return replace(most, other=next(iter(others), None))
