"""One player's results and style in a hand history, and where they differ from an agent."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

import poker_engine as pe
from poker_agents.abilities import agent_name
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
    """The agent is no oracle: `differences` are spots to think about, and no proof of an error."""

    player: str
    agent: str
    hands: int
    skipped: int  #: hands that are bad, or that the files do not settle
    repeated: int  #: further copies of a site's hand, which count once
    results: list[float]  #: in big blinds before rake, hand by hand
    bb_per_100: float
    ci95: float | None  #: the half-width of the 95% interval, given two hands or more
    paid_bb_per_100: float  #: as recorded, so after rake and cash-outs
    money: dict[str, float]  #: what was won as recorded, by the symbol of each currency
    vpip: float  #: these three are as in `MatchResult`
    pfr: float
    aggression: float
    showdowns: int
    showdowns_won: int  #: those that the player left with a gain
    streets: list[StreetChoices]
    differences: list[Difference]
    refusals: dict[str, int]  #: why the agent would not play at some tables, with the decisions made there


class _Record:
    """The player's hands, added up."""

    def __init__(self) -> None:
        self.results: list[float] = []
        self.paid = 0.0
        self.money: dict[str, Decimal] = defaultdict(Decimal)
        self.style = Style()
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

        self.style.add(state, seat)
        if state.outcome is pe.Outcome.SHOWDOWN and not state.folded[seat]:
            self.showdowns.append(won > 0)

    @property
    def half_width(self) -> float | None:
        count = len(self.results)
        return (
            100 * t_975(count - 1) * float(np.std(self.results, ddof=1)) / count**0.5 if count > 1 else None
        )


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

    `decisions` is how many differences to keep. `progress` is told the characters of each hand that is read.
    """
    if player is not None:
        instance("player", player, str)
    comparison, record = Comparison(make_agent(agent, seed=0), whole("decisions", decisions, 0)), _Record()
    seen, names, numbers = Counter[str](), Counter[str](), set[tuple[str, ...]]()
    skipped, repeated, first_fault = 0, 0, None
    for file, text in hand_texts(path, progress):
        hand = replay_text(file, text)
        if hand.state is None or hand.net is None:
            skipped += 1
            first_fault = first_fault or f"hand {hand.name}: {hand.error or hand.incomplete}"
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
        for seat in seats:
            names[hand.players[seat]] += 1
            record.add(hand, hand.state, seat)
        if not hand.unknown_stacks:
            comparison.add(hand, seats)
    if not names:
        raise _nobody(path, player, seen, first_fault)

    hands, style, (streets, differences) = names.total(), record.style, comparison.results()
    return Review(
        player=", ".join(name for name, _ in names.most_common()),
        agent=agent_name(agent),
        hands=hands,
        skipped=skipped,
        repeated=repeated,
        results=record.results,
        bb_per_100=100 * sum(record.results) / hands,
        ci95=record.half_width,
        paid_bb_per_100=100 * record.paid / hands,
        money={symbol: float(total) for symbol, total in record.money.items()},
        vpip=style.vpip,
        pfr=style.pfr,
        aggression=style.aggression,
        showdowns=len(record.showdowns),
        showdowns_won=sum(record.showdowns),
        streets=streets,
        differences=differences,
        refusals=dict(comparison.refusals),
    )
