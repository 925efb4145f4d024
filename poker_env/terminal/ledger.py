"""The finished hands of a sitting, and what they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import poker_engine as pe
from poker_env.display.all_in import all_in_luck
from poker_env.display.graph import line_graph
from poker_env.display.screen import REPORT_WIDTH
from poker_env.evaluation.style import Style

_GRAPH_ROWS = 7


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass
class FinishedHand:
    state: pe.State

    @cached_property
    def chips(self) -> list[int]:
        """The stacks that the hand left."""
        return [stack + paid for stack, paid in zip(self.state.stacks, pe.payouts(self.state), strict=True)]

    @cached_property
    def net(self) -> list[int]:
        return [after - before for after, before in zip(self.chips, self.state.starting_stacks, strict=True)]

    @cached_property
    def luck(self) -> float | None:
        return all_in_luck(self.state, 0)

    def in_big_blinds(self, chips: float) -> float:
        return chips / self.state.config.big_blind


@dataclass
class Ledger:
    """Seat 0 is the person's. Big blinds are those of each hand, as a game's blinds rise."""

    names: Sequence[str]
    unit: str = "bb"
    hands: list[FinishedHand] = field(default_factory=list)

    def total(self, seat: int) -> int:
        return sum(hand.net[seat] for hand in self.hands)

    def _big_blinds(self, seat: int) -> list[float]:
        return [hand.in_big_blinds(hand.net[seat]) for hand in self.hands]

    def report(self) -> list[str]:
        width = max(map(len, self.names))
        lines = [f"Totals after {counted(len(self.hands), 'finished hand')}:"]
        for seat, name in enumerate(self.names):
            chips, big_blinds = self.total(seat), sum(self._big_blinds(seat))
            lines.append(f"  {name:{width}} {chips:+9,} chips {big_blinds:+9,.1f} {self.unit}")
        if self.hands:
            lines += ["", *self._rates(), *self._style()]
        if len(self.hands) > 1:
            graph = line_graph([0, *accumulate(self._big_blinds(0))], REPORT_WIDTH - 12, _GRAPH_ROWS)
            lines += ["", f"Your total in {self.unit}, hand by hand:", *(f"  {row}" for row in graph)]
        return lines

    def _rates(self) -> list[str]:
        def result(chips: float, big_blinds: float) -> str:
            return f"{chips:+z,.0f} chips, {100 * big_blinds / len(self.hands):+z,.1f} {self.unit}/100"

        lucks = [(hand.luck, hand.in_big_blinds(hand.luck)) for hand in self.hands if hand.luck is not None]
        chips, big_blinds = self.total(0), sum(self._big_blinds(0))
        fair = result(chips - sum(luck for luck, _ in lucks), big_blinds - sum(luck for _, luck in lucks))
        return [
            f"Your result: {result(chips, big_blinds)}",
            f"Without all-in luck: {fair}",
            f"All-ins with cards to come: {len(lucks):,}",
        ]

    def _style(self) -> list[str]:
        style = Style()
        for hand in self.hands:
            style.add(hand.state, 0)
        parts = [f"VPIP {style.vpip:.0%}", f"PFR {style.pfr:.0%}"] if style.preflop_turns else []
        if style.later_choices:
            parts.append(f"aggression {style.aggression:.0%}")
        return [f"Your style: {', '.join(parts)}"] if parts else []

    def place(self, over: bool) -> str:
        """The person's place in a freezeout. Of two who bust in one hand, the larger stack places higher."""
        last = self.hands[-1]
        standings = [
            (chips, 0 if chips else before)
            for chips, before in zip(last.chips, last.state.starting_stacks, strict=True)
        ]
        rank = 1 + sum(standing > standings[0] for standing in standings)
        ordinal = f"{rank}{({1: 'st', 2: 'nd', 3: 'rd'}).get(rank, 'th')}"
        place = f"{'joint ' * (standings.count(standings[0]) > 1)}{ordinal} of {len(standings)}"
        return f"You finished {place}." if over else f"You left the game {place} in chips."
