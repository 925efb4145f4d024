"""`search_gain`: what an agent wins from a policy by taking over its hands from some street on.

Spots are sampled from the policy's own play. From there on, each player has its whole range in place of its
cards, so that little luck is left. Only rare lines, and the cards to come, are sampled too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, agent_name
from poker_agents.loading import AgentSpec, make_agent, seat
from poker_agents.search.agent import Search
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.showdowns import Runouts
from poker_engine.solver.tree import live_seats
from poker_engine.tables.tables import FIRST_ROW
from poker_engine.terms import Action, Kind, Street
from poker_engine.validation import choice, seed_or_entropy
from poker_env.evaluation.check_down import answerer_values, at_risk, stake_if_called
from poker_env.evaluation.spots import measure_spots
from poker_env.evaluation.street_response import table_with_a_river
from poker_env.running.jobs import stop_if_abandoned

#: A line is always followed if its chance, times the growth of its stake, is at least this. A search has to
#: solve again on most lines, and each later street too.
_ALWAYS_FOLLOWED = {Street.PREFLOP: 2, Street.FLOP: 0.6, Street.TURN: 0.3, Street.RIVER: 0.03}
_RUNOUTS = 200  # at the most, for a check-down


@dataclass(frozen=True, slots=True)
class GainResult:
    """What the agent wins from the policy, as the mean of the seats, over all the hands dealt."""

    agent: str  #: its name
    against: str  #: the policy's name
    street: str  #: where the agent takes over
    bb_per_100: float  #: the big blinds that it wins in 100 hands
    ci95: float  #: the half-width of the 95% interval of that
    share_of_pot: float  #: on average, over the spots
    spots: int  #: how many were measured
    hands: int  #: how many were dealt to reach them
    seed: int  #: repeats the run


class _Walk:
    """The rest of one hand between two agents, in the order of their seats. Values are the first one's chips,
    times the ranges' weight.

    Each line first counts as if it were checked down. Following it adds a correction. A line that matters
    little is followed only now and then, and its correction is scaled up to match, so there is no bias.
    """

    def __init__(self, agents: list[Adapter], root: State, ranges: Array, seed: int) -> None:
        self._agents, self._root, self._seats = agents, root, live_seats(root)
        self._ranges = ranges[self._seats]
        self._seed = seed
        self._runouts = Runouts(root.config.variant, root.board, _RUNOUTS, self._luck(root))
        self._whole = _weight(self._runouts, self._ranges)
        self._always = _ALWAYS_FOLLOWED[root.street] * self._whole * min(at_risk(root))

    def _luck(self, state: State) -> np.random.Generator:
        """Walks with one seed meet the same luck on the same line, so it cancels in their difference."""
        return np.random.default_rng([self._seed, *(acted.amount + 1 for acted in state.history)])

    def chips(self) -> float:
        """What the first wins a hand, beyond half of any dead money."""
        return self._value(self._root, self._ranges, self._runouts, 1.0) / self._whole

    def _value(self, state: State, ranges: Array, runouts: Runouts, scale: float) -> float:
        """`scale` is how many lines this one stands for."""
        stop_if_abandoned()
        actor = self._seats.index(state.to_act)
        agent, total = self._agents[actor], 0.0
        strategy = agent.strategy(state)
        for index, action in agent.menu(state).items():
            taking = ranges.copy()
            taking[actor] *= strategy[:, index]
            if (weight := _weight(runouts, taking)) <= 0:
                continue
            guess, child = _checked_down(state, actor, action, taking, runouts), state.child(action)
            total += guess
            if child.to_act < 0:
                continue
            chance = min(scale * weight * stake_if_called(state, action) / self._always, 1)
            if (generator := self._luck(child)).random() < chance:
                if child.street is state.street:
                    correction = self._value(child, taking, runouts, scale / chance) - guess
                else:
                    correction = self._next_street(child, taking, state.board, scale / chance, generator)
                total += correction / chance
        return total

    def _next_street(
        self, state: State, ranges: Array, before: list[int], scale: float, generator: np.random.Generator
    ) -> float:
        """What the rest of the betting adds to a check-down, on one deal that is drawn for it."""
        unseen = [card for card in state.config.rules.deck if card not in before]
        count = len(state.board) - len(before)
        board = [*before, *generator.choice(unseen, count, replace=False).tolist()]
        state = self._agents[0].tables([state]).with_cards(FIRST_ROW, _any_holding(board), board).state(0)
        runouts = Runouts(state.config.variant, board, _RUNOUTS, generator)
        scale_up = comb(len(unseen), count) / comb(len(unseen) - 4, count)  # both players hold two
        ranges = ranges * runouts.possible
        guess = _checked_down(state, self._seats.index(state.to_act), Action(Kind.CHECK), ranges, runouts)
        return (self._value(state, ranges, runouts, scale * scale_up) - guess) * scale_up


def _any_holding(board: list[int]) -> Array:
    return np.setdiff1d(np.arange(7), board)[None, :2]


def _weight(runouts: Runouts, ranges: Array) -> float:
    """Of all the pairs of holdings that can be dealt together."""
    return float(ranges[0] @ runouts.unblocked(ranges[1:])[0])


def _checked_down(state: State, actor: int, action: Action, ranges: Array, runouts: Runouts) -> float:
    """The value of an action if no more is bet. Each holding answers a raise as is better for it."""
    wins = answerer_values(state, [action], ranges[[actor]], runouts)[0]
    return float(wins @ ranges[1 - actor]) * (1 if actor else -1)


def search_gain(
    agent: AgentSpec,
    spots: int = 100,
    *,
    against: AgentSpec | None = None,
    street: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> GainResult:
    """What a `Search` wins from its own policy, with far less noise than a match would have.

    The policy plays itself until `spots` hands have two players left on the first street that is searched,
    or later. On each, the agent takes each of the two seats in turn, with both ranges. At a fuller table, the
    result is that of one seat among copies of the policy. One `seed` gives the same spots to any search on
    that policy, so their results can be compared closely.

    Any other agent can be measured as it takes over from the policy `against` on `street`, by default
    `"river"`. Both must state their strategies. `progress` is given 1 after each spot. Other keywords
    are table options.
    """
    made, table, seed = make_agent(agent), table_with_a_river("search_gain", options), seed_or_entropy(seed)
    names = [each.name.lower() for each in Street]
    first = names[min(made.solves if isinstance(made, Search) else (), default=Street.RIVER)]
    choice("street", street := street or first, *names)
    if names.index(street) > names.index(first):
        raise ValueError(f"{agent_name(agent)} also searches the {first}, so it must be measured from there")
    if against is None:
        if not isinstance(made, Search):
            raise ValueError(f"{agent_name(agent)} is no search: add +search, or name a policy as against=")
        against = made.policy
    ours, theirs = seat(made, table), seat(against, table)
    for each in (ours, theirs):
        if not each.states_strategy:
            raise TypeError(f"search_gain needs agents with action_probabilities, and {each.name} has none")

    def gain(root: State, ranges: Array, generator: np.random.Generator) -> float:
        lines = int(generator.integers(2**63))
        first, second = (
            _Walk(agents, root, ranges, lines).chips() for agents in ([ours, theirs], [theirs, ours])
        )
        return (first - second) / table.num_players

    count = threads if ours.stateless else 1
    found = measure_spots(theirs, Street[street.upper()], gain, spots, seed, count, progress, or_later=True)
    found = found._replace(share_of_pot=found.share_of_pot * table.num_players / 2)  # where it is in the hand
    return GainResult(agent_name(agent), agent_name(against), street, *found, seed)
