"""A player's decisions beside what an agent would do in the same spots."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import poker_engine as pe
from poker_agents.adapter import Adapter
from poker_agents.loading import seat as seat_agent
from poker_agents.neural.trained import TrainedAgent
from poker_agents.protocol import Agent
from poker_agents.search.agent import Search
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


def _position(state: pe.State, seat: int) -> str:
    if seat == state.button:
        return "button"
    blinds = {state.small_blind_seat: "small blind", state.big_blind_seat: "big blind"}
    before = state.button - seat
    return blinds.get(seat) or {1: "cutoff", 2: "hijack"}.get(before, f"{before} before the button")


def _pot_at_stake(state: pe.State) -> float:
    """In big blinds, the part of the pot that the seat to act can win."""
    live = np.subtract(state.committed, state.dead_antes)
    most = live[state.to_act] + state.stacks[state.to_act]
    return (int(np.minimum(live, most).sum()) + sum(state.dead_antes)) / state.config.big_blind


def _beyond_training(trained_at: pe.TableOptions, state: pe.State) -> Iterator[str]:
    """How a decision's table differs from those that a network learned at."""
    stacks, seat, config = state.starting_stacks, state.to_act, state.config
    seen = trained_at.stack_range or trained_at.smallest_stacks
    low, high = min(seen) / trained_at.big_blind, max(seen) / trained_at.big_blind
    effective = min(stacks[seat], max(stacks[:seat] + stacks[seat + 1 :])) / config.big_blind
    if state.num_seats > trained_at.num_players:
        yield f"more than {trained_at.num_players} players"
    if (config.ante or config.big_blind_ante) and not (trained_at.config.ante or trained_at.big_blind_ante):
        yield "antes"
    if not low <= effective <= high:
        yield f"stacks {f'outside {low:g} to' if low < high else 'other than'} {high:g} bb"
    posts = (event.kind for event in pe.events(state) if isinstance(event, pe.Posted))
    if not trained_at.straddle and pe.PostKind.STRADDLE in posts:
        yield "a straddle"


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
        self._network = agent.policy if isinstance(agent, Search) else agent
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
        self._largest.sort(key=lambda entry: entry[0])
        del self._largest[self.count :]

    def _note(self, decision: _Decision, chances: Array) -> None:
        state, choice = decision.state, _CHOICE[decision.acted.kind]
        if isinstance(self._network, TrainedAgent):
            self.untrained.update(_beyond_training(self._network.options, state))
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
