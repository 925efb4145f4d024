"""The finished hands of a sitting, and the results that they add up to. Seat 0 is the person's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import poker_engine as pe
from poker_env.display.scene import all_in_luck
from poker_env.display.screen import REPORT_WIDTH, line_graph
from poker_env.display.text import counted, ordinal
from poker_env.running.style import Style
from poker_env.sitting.verdicts import Turn, total_cost

_GRAPH_ROWS = 7


@dataclass
class FinishedHand:
    state: pe.State
    turns: Sequence[Turn] = ()
    places: Sequence[int] = ()  #: in a freezeout: by seat, 0 until its place is decided
    prizes: Sequence[float] = ()  #: and what each has been paid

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

    def __init__(self, names: Sequence[str], unit: str = "bb", prizes: Sequence[float] = ()) -> None:
        self.names, self.unit, self.prizes = names, unit, prizes
        self.hands: list[FinishedHand] = []
        self.turns: list[Turn] = []
        #: By seat, what has been won.
        self.chips, self.big_blinds = [0] * len(names), [0.0] * len(names)
        #: The person's total in big blinds: before the first hand, and after each.
        self.curve = [0.0]
        self._lucks: list[tuple[float, float]] = []  # of each all-in, in chips and in big blinds
        self._style, self._rake = Style(), 0

    def add(self, hand: FinishedHand) -> None:
        big_blind = hand.state.config.big_blind
        self.hands.append(hand)
        self.turns += hand.turns
        for seat, net in enumerate(hand.net):
            self.chips[seat] += net
            self.big_blinds[seat] += net / big_blind
        self.curve.append(self.big_blinds[0])
        self._style.add(hand.state, 0)
        self._rake += hand.state.rake
        if hand.luck is not None:
            self._lucks.append((hand.luck, hand.luck / big_blind))

    def figures(self, with_cost: bool = False) -> dict[str, str]:
        """The person's results and style, by label. The cost is of the turns that have been judged so far."""
        if not self.hands:
            return {}

        def result(chips: float, big_blinds: float) -> str:
            return f"{chips:+z,.0f} chips, {100 * big_blinds / len(self.hands):+z,.1f} {self.unit}/100"

        chips, big_blinds, style = self.chips[0], self.big_blinds[0], self._style
        habits = [f"VPIP {style.vpip:.0%}", f"PFR {style.pfr:.0%}"] if style.preflop_turns else []
        habits += [f"aggression {style.aggression:.0%}"] if style.later_choices else []
        lucky_chips, lucky_big_blinds = (sum(luck[unit] for luck in self._lucks) for unit in (0, 1))
        figures = {
            "Your result": result(chips, big_blinds),
            "Without all-in luck": result(chips - lucky_chips, big_blinds - lucky_big_blinds),
            "All-ins with cards to come": f"{len(self._lucks):,}",
            "Your style": ", ".join(habits),
            "Your choices cost": total_cost(self.turns, self.unit) if with_cost and self.turns else "",
            "Rake from the table": f"{self._rake:,} chips" * bool(self._rake),
        }
        return {label: text for label, text in figures.items() if text}

    def totals(self) -> dict[str, list[str]]:
        """Columns with a row for each seat. A seat's prize is its equity, by ICM, until it has been paid."""
        columns = {"chips": [f"{chips:+,}" for chips in self.chips]}
        columns[self.unit] = [f"{won:+z,.1f}" for won in self.big_blinds]
        if self.hands and (last := self.hands[-1]).places:
            if self.prizes:
                equities = zip(last.places, last.prizes, pe.icm(last.chips, self.prizes), strict=True)
                columns["prize"] = [f"{paid if place else equity:,.2f}" for place, paid, equity in equities]
            columns["place"] = [ordinal(place) if place else "" for place in last.places]
        return columns

    def report(self, with_cost: bool = False) -> list[str]:
        width, totals = max(map(len, self.names)), self.totals()
        lines = [f"Totals after {counted(len(self.hands), 'finished hand')}:"]
        for seat, name in enumerate(self.names):
            row = {heading: column[seat] for heading, column in totals.items()}
            prize = f"  prize {row['prize']}" if "prize" in row else ""
            won = f"{row['chips']:>9} chips {row[self.unit]:>9} {self.unit}"
            lines.append(f"  {name:{width}} {won}{prize} {row.get('place', '')}".rstrip())
        if self.hands:
            lines += ["", *(f"{label}: {text}" for label, text in self.figures(with_cost).items())]
        if len(self.hands) > 1:
            graph = line_graph(self.curve, REPORT_WIDTH - 12, _GRAPH_ROWS)
            lines += ["", f"Your total in {self.unit}, hand by hand:", *(f"  {row}" for row in graph)]
        return lines

    def place(self, over: bool) -> str:
        """The person's place in a freezeout. Until the rules have decided it, it goes by chips."""
        last = self.hands[-1]
        rank = last.places[0] or 1 + sum(chips > last.chips[0] for chips in last.chips)
        equals = last.places.count(rank) if last.places[0] else last.chips.count(last.chips[0])
        place = f"{'joint ' * (equals > 1)}{ordinal(rank)} of {len(last.chips)}"
        prize = self.totals()["prize"][0] if self.prizes else None
        if over:
            return f"You finished {place}" + (f", and won {prize}." if prize and last.prizes[0] else ".")
        return f"You left the game {place} in chips" + (f", with an equity of {prize}." if prize else ".")
