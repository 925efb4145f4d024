"""One player's results and style in a hand history, and where they differ from an agent."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from statistics import stdev
from typing import Any

import poker_engine as pe
from poker_agents.adapter import agent_name
from poker_agents.loading import AgentSpec, make_agent
from poker_engine.validation import PathLike, instance, whole
from poker_env.display.narration import YOU
from poker_env.evaluation.differences import Comparison, Difference, StreetChoices
from poker_env.evaluation.style import Style
from poker_env.histories.playing import ReplayedHand
from poker_env.histories.replaying import hand_texts, replay_text
from poker_env.running.intervals import t_975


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


def _seats(hand: ReplayedHand, player: str | None) -> list[int]:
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
    for file, text in hand_texts(path, progress, passed_over.append):
        hand = replay_text(file, text)
        if hand.state is None or hand.net is None:
            skipped += 1
            first_skipped = first_skipped or f"{file.name}, hand {hand.name}: {hand.error or hand.incomplete}"
            continue
        seen.update(hand.players)
        if not (seats := _seats(hand, player)):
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
