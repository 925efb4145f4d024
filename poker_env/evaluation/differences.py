"""A player's decisions beside what an agent would do in the same spots."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import poker_engine as pe
from poker_agents.abilities import acts_in_batches
from poker_agents.protocol import Agent
from poker_agents.search.asking import Asker
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.rules.records import Array
from poker_env.display.narration import Narrator
from poker_env.histories.playing import ReplayedHand, known_decisions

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
    pot: float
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


def _position(state: pe.State, seat: int) -> str:
    if seat == state.button:
        return "button"
    blinds = {state.small_blind_seat: "small blind", state.big_blind_seat: "big blind"}
    before = state.button - seat
    return blinds.get(seat) or {1: "cutoff", 2: "hijack"}.get(before, f"{before} before the button")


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
        position=_position(state, seat),
        cards=pe.cards_str(state.hole(seat)),
        street=state.street.name.lower(),
        board=pe.cards_str(state.board),
        pot=state.pot / big_blind,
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
        is_quick = acts_in_batches(agent) and not hasattr(agent, "range_probabilities")
        self._batch = _BATCH if is_quick else 1
        self._askers: dict[tuple[int, str], Asker | str] = {}
        self._waiting: list[_Decision] = []
        self._largest: list[tuple[tuple[int, float], _Decision, Array]] = []
        self._totals = np.zeros((len(pe.Street), 2, 3))  # by street, the player's choices and the agent's

    def add(self, hand: ReplayedHand, seats: list[int]) -> None:
        self._waiting += [_Decision(hand, *decision) for decision in known_decisions(hand, seats)]
        if len(self._waiting) >= self._batch:
            self._ask()

    def _asker(self, seats: int, variant: str) -> Asker | str:
        if (seats, variant) not in self._askers:
            options = pe.TableOptions(seats, variant=variant)
            try:
                if check := getattr(self.agent, "check_table", None):
                    check(options)
                self._askers[seats, variant] = Asker(self.agent, options)
            except ValueError as error:
                self._askers[seats, variant] = str(error)
        return self._askers[seats, variant]

    def _ask(self) -> None:
        tables = defaultdict(list)
        for decision in self._waiting:
            tables[decision.state.num_seats, decision.state.config].append(decision)
        self._waiting = []
        for (seats, config), decisions in tables.items():
            asker = self._asker(seats, config.variant)
            if isinstance(asker, str):
                self.refusals[asker] += len(decisions)
                continue
            menu = asker.rows(asker.hands([decision.state for decision in decisions]))
            kinds = np.column_stack([menu[:, :FIRST_RAISE], menu[:, FIRST_RAISE:].sum(axis=1)])
            for decision, chances in zip(decisions, kinds.astype(np.float64), strict=True):
                self._note(decision, chances)
        self._largest.sort(key=lambda entry: entry[0])
        del self._largest[self.count :]

    def _note(self, decision: _Decision, chances: Array) -> None:
        state, choice = decision.state, _CHOICE[decision.acted.kind]
        self._totals[state.street, 0, choice] += 1
        self._totals[state.street, 1] += chances
        # Many choices are all but unheard of to the agent. Among those, the pot says which matter.
        if chances[choice] < 0.5:
            rank = int(10 * chances[choice]), -state.pot / state.config.big_blind
            self._largest.append((rank, decision, chances))

    def results(self) -> tuple[list[StreetChoices], list[Difference]]:
        self._ask()
        streets = [
            StreetChoices(street.name.lower(), count, (player / count).tolist(), (agent / count).tolist())
            for street, (player, agent) in zip(pe.Street, self._totals, strict=True)
            if (count := int(player.sum()))
        ]
        return streets, [_described(decision, chances) for _, decision, chances in self._largest]
