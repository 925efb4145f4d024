"""The finished hands of a sitting, and the results that they add up to. Seat 0 is the person's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import poker_engine as pe
from poker_env.display.scene import all_in_luck
from poker_env.display.screen import REPORT_WIDTH, line_graph
from poker_env.display.text import counted
from poker_env.running.style import Style

_GRAPH_ROWS = 7


@dataclass
class FinishedHand:
    state: pe.State
    turns: Sequence[pe.State] = ()  #: the hand at each of the person's decisions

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


class Ledger:
    """Big blinds are those of each hand, as a game's blinds rise."""

    def __init__(self, names: Sequence[str], unit: str = "bb") -> None:
        self.names, self.unit = names, unit
        self.hands: list[FinishedHand] = []
        #: By seat, what has been won.
        self.chips, self.big_blinds = [0] * len(names), [0.0] * len(names)
        #: The person's total in big blinds: before the first hand, and after each.
        self.curve = [0.0]
        self._lucks: list[tuple[float, float]] = []  # of each all-in, in chips and in big blinds
        self._style = Style()

    def add(self, hand: FinishedHand) -> None:
        big_blind = hand.state.config.big_blind
        self.hands.append(hand)
        for seat, net in enumerate(hand.net):
            self.chips[seat] += net
            self.big_blinds[seat] += net / big_blind
        self.curve.append(self.big_blinds[0])
        self._style.add(hand.state, 0)
        if hand.luck is not None:
            self._lucks.append((hand.luck, hand.luck / big_blind))

    def figures(self) -> dict[str, str]:
        """The person's results and style, by label."""
        if not self.hands:
            return {}

        def result(chips: float, big_blinds: float) -> str:
            return f"{chips:+z,.0f} chips, {100 * big_blinds / len(self.hands):+z,.1f} {self.unit}/100"

        chips, big_blinds, style = self.chips[0], self.big_blinds[0], self._style
        habits = [f"VPIP {style.vpip:.0%}", f"PFR {style.pfr:.0%}"] if style.preflop_turns else []
        habits += [f"aggression {style.aggression:.0%}"] if style.later_choices else []
        return {
            "Your result": result(chips, big_blinds),
            "Without all-in luck": result(
                chips - sum(luck for luck, _ in self._lucks),
                big_blinds - sum(luck for _, luck in self._lucks),
            ),
            "All-ins with cards to come": f"{len(self._lucks):,}",
        } | ({"Your style": ", ".join(habits)} if habits else {})

    def report(self) -> list[str]:
        width = max(map(len, self.names))
        lines = [f"Totals after {counted(len(self.hands), 'finished hand')}:"]
        for name, chips, big_blinds in zip(self.names, self.chips, self.big_blinds, strict=True):
            lines.append(f"  {name:{width}} {chips:+9,} chips {big_blinds:+9,.1f} {self.unit}")
        if self.hands:
            lines += ["", *(f"{label}: {text}" for label, text in self.figures().items())]
        if len(self.hands) > 1:
            graph = line_graph(self.curve, REPORT_WIDTH - 12, _GRAPH_ROWS)
            lines += ["", f"Your total in {self.unit}, hand by hand:", *(f"  {row}" for row in graph)]
        return lines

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
