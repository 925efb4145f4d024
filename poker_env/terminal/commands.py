"""The results of a sitting, and what a person may ask for at any prompt, such as hint, stats or rebuy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import poker_engine as pe
from poker_agents import human
from poker_env.display.scene import all_in_luck, closing_scenes
from poker_env.display.screen import REPORT_WIDTH, line_graph
from poker_env.display.text import printable
from poker_env.histories.writer import HistoryWriter
from poker_env.running.style import Style
from poker_env.terminal.advice import Adviser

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


HELP = f"""\
{human.HELP}

hint                What the trained agent would do with your hand.
last                The last hand, with the agent's view of each of your turns.
stats               Your results and style so far.
rebuy               Top your stack up to the buy-in, from the next hand.
save FILE           Write the finished hands to FILE.phhs."""


@dataclass
class Commands:
    options: pe.TableOptions
    ledger: Ledger
    adviser: Adviser
    history: str | None = None  # the file that gets every hand anyway
    #: The hand at each of the person's turns in the last finished hand.
    last_turns: Sequence[pe.State] = ()
    buy_in: int | None = None  #: None unless this is a cash game
    wants_rebuy: bool = False
    _saved: dict[Path, int] = field(default_factory=dict)

    def answer(self, line: str, turn: pe.State | None) -> str | None:
        """The reply to a line, or None if it is none of these commands. `turn` is None between hands."""
        word, _, rest = line.strip().partition(" ")
        word = word.lower()
        if word == "save":
            return printable(self._save(rest.strip()))
        if rest:
            return None
        if word in human.HELP_WORDS:
            return HELP
        if word == "hint":
            return printable(self.adviser.hint(turn)) if turn else "It is not your turn. Try last."
        if word == "rebuy":
            return self._rebuy(turn)
        if word == "last":
            return self._last()
        return "\n".join(self.ledger.report()) if word == "stats" else None

    def _rebuy(self, turn: pe.State | None) -> str:
        if self.buy_in is None:
            return "Only a cash game, where stacks carry over, has rebuys."
        if turn is None and self.ledger.hands[-1].chips[0] >= self.buy_in:
            return f"You already have the buy-in of {self.buy_in:,}, or more."
        self.wants_rebuy = True
        return f"You will start the next hand with {'at least ' * bool(turn)}{self.buy_in:,}."

    def _last(self) -> str:
        if not self.ledger.hands:
            return "No hand has finished yet."
        hand, turns = self.ledger.hands[-1], {len(state.history): state for state in self.last_turns}
        held, actions = pe.cards_str(hand.state.hole(0)), 0
        lines = [f"Review of hand {len(self.ledger.hands):,}: you held {held}"]
        for line in closing_scenes(hand.state, self.ledger.names)[-1].lines:
            lines.append(line.text if line.heading else f"  {line.text}")
            if line.is_action:
                if actions in turns and self.adviser.policy:
                    lines.append(f"      {printable(self.adviser.hint(turns[actions]))}")
                actions += 1
        lines.append(f"Your net: {hand.net[0]:+,}")
        if hand.luck is not None:
            lines[-1] += f", or {hand.net[0] - hand.luck:+z,.0f} without all-in luck"
        return "\n".join(lines)

    def _save(self, name: str) -> str:
        """Saving twice to one file adds only the hands in between."""
        hands = self.ledger.hands
        if not name:
            return "Save to which file? For example: save mine.phhs"
        if not hands:
            return "No hand has finished yet, so there is nothing to save."
        try:
            HistoryWriter.check_table(self.options)
            path = Path(name.strip("'\"")).expanduser()
            path = path if path.suffix else path.with_suffix(".phhs")
            key = path.resolve()
            if self.history and key == Path(self.history).resolve():
                return f"Every hand is already in {path}, because of --history."
            saved = self._saved.get(key, 0) if path.exists() else 0
            verb = "Added" if path.exists() else "Saved"
            writer = HistoryWriter(path)
            for count, hand in enumerate(hands[saved:], saved + 1):
                writer.write(hand.state, self.ledger.names)
                self._saved[key] = count
        except (OSError, ValueError, RuntimeError) as error:  # the last is for an unknown ~user
            return f"Cannot save to {name}: {getattr(error, 'strerror', None) or error}."
        return f"{verb} {counted(len(hands) - saved, 'hand')} to {path}."
