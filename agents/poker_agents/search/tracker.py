"""`Tracker`: both ranges along a hand, and the solve that holds each of its decisions."""

import threading
from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from poker_agents.adapter import Adapter
from poker_agents.ranges import Line, StateCache, action_chances, starting_range
from poker_agents.search.street import Method, SolvedStreet, solved_after_a_bet
from poker_agents.solving.nodes import Node
from poker_agents.solving.solution import Solution
from poker_engine.hand.line import public_key
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.tree import live_seats
from poker_engine.terms import STREETS, Action, Kind, Street

# The opponent need not play as expected, and a solve has no good answer to a holding that it thinks
# impossible. So a share of those who take an action hold whatever they could before, and a share any cards.
_SURPRISE, _ANY_TWO = 0.01, 0.005
# Nor need it play like our solves. These are the odds, before a street's actions, that it plays the policy.
_LIKE_THE_POLICY = 2.0
_GOOD_ENOUGH = 0.005  # of the pot: a solution that gives away no more cannot be bettered by a quick solve
_RARE = 0.02  # of a range: self-play hardly teaches the answer to a raise that less of it makes
_KEPT_PREFLOP, _KEPT_LATER = 512, 48


class _Belief(NamedTuple):
    """What one seat makes of a point of a hand."""

    ranges: Array  #: `[seats, holdings]`: its own as it really is, and its opponent's as it guesses
    street: SolvedStreet | None  #: the solve that holds this point, if one has been made
    as_policy: Array | None = None  #: on a solved street, the opponent's range if it plays the policy


class _Latest(threading.local):
    """Each thread follows its own hand."""

    def __init__(self) -> None:
        self.beliefs: LRUCache[Hashable, _Belief] = LRUCache(_KEPT_LATER)


class Tracker:
    """Follows hands from their public actions alone, for a `policy` and the `streets` to search.

    Any other street that `methods` has is solved only after a raise that the policy rarely makes.
    It keeps what it has worked out, but only to save time. Hands repeat before the flop, so there all threads
    share that.
    """

    def __init__(
        self, policy: Adapter, methods: Mapping[Street, Method], streets: Collection[Street] = STREETS
    ) -> None:
        self._streets = methods.keys() & streets
        self.policy, self._methods, self._strategy = policy, methods, StateCache(policy.strategy)
        self._preflop: LRUCache[Hashable, _Belief] = LRUCache(_KEPT_PREFLOP)
        self._later, self._lock = _Latest(), threading.Lock()
        self._solution: Node | None = None
        if isinstance(agent := policy.agent, Solution) and not agent.locked:
            good = agent.exploitability * agent.options.big_blind <= _GOOD_ENOUGH * agent.at().pot
            self._solution = agent.at() if good else None

    def _solved_already(self, state: State) -> Node | None:
        """The decision in the policy's own tree, if the policy is a good solution."""
        if (root := self._solution) is None:
            return None
        try:
            node = root.at([acted.action for acted in state.history], state.board[len(root.board) :])
        except ValueError:
            return None
        return None if node.player is None else node

    def _may_solve(self, state: State, streets: Collection[Street]) -> bool:
        return state.street in streets and len(live_seats(state)) == 2 and not self._solved_already(state)

    def searches(self, state: State) -> bool:
        """Whether the seat to act follows a solve."""
        if state.street in self._streets:
            return self._may_solve(state, self._streets)
        raises = (
            acted for acted in state.history if acted.kind is Kind.RAISE and acted.street is state.street
        )
        return (
            any(acted.seat != state.to_act for acted in raises)
            and self._may_solve(state, self._methods)
            and self._belief(state, state.to_act).street is not None
        )

    def solved(self, state: State, seat: int | None = None) -> SolvedStreet:
        """The solve of a seat, by default the one to act, in a state that it `searches`."""
        street = self._belief(state, state.to_act if seat is None else seat).street
        assert street
        return street

    def ranges(self, state: State, seat: int | None = None) -> Array:
        """`[seats, holdings]`: those that the seat would solve with, where two players are left."""
        seat = state.to_act if seat is None else seat
        return self._with_doubt(self._belief(state, seat).ranges, sum(live_seats(state)) - seat, state)

    def _belief(self, state: State, seat: int) -> _Belief:
        line, seats = Line.of(state), (seat, sum(live_seats(state)) - seat)
        keys: list[Hashable] = []
        for known in range(len(line.actions), -1, -1):
            keys.append((seats, public_key(line.states[known])))
            with self._lock:
                if belief := self._kept(line.states[known]).get(keys[-1]):
                    break
        else:
            ranges = np.zeros((state.num_seats, len(self.policy.holdings)))
            ranges[list(seats)] = [starting_range(self.policy.table, state, each) for each in seats]
            belief = _Belief(ranges, None)
        for number in range(known, len(line.states)):
            here = line.states[number]
            if number > known:
                belief = self._after(belief, seats, line.states[number - 1], line.actions[number - 1], here)
            if belief.street is None and self._may_solve(here, self._streets):
                ranges = self._with_doubt(belief.ranges, seats[1], here)
                belief = belief._replace(street=SolvedStreet(here, ranges, self._methods[here.street]))
            with self._lock:
                self._kept(here)[keys.pop()] = belief
        return belief

    def _kept(self, state: State) -> LRUCache[Hashable, _Belief]:
        return self._later.beliefs if state.street else self._preflop

    def _with_doubt(self, ranges: Array, other: int, state: State) -> Array:
        """The ranges to solve with. A hand that was set up with cards from outside a spot may leave none."""
        possible = self.policy.possible(state.board)
        dealt, ranges = starting_range(self.policy.table, state, other) * possible, ranges * possible
        ranges[~ranges.any(axis=1)] = possible
        if dealt.any():
            ranges[other] += _ANY_TWO * ranges[other].sum() / dealt.sum() * dealt
        return ranges

    def _after(
        self, belief: _Belief, seats: tuple[int, int], state: State, action: Action, child: State
    ) -> _Belief:
        (ranges, street, as_policy), actor = belief, state.to_act
        if actor not in seats:
            return belief
        before = self._with_doubt(ranges, seats[1], state)
        if street:
            street, chances = street.after(state, action, before, actor == seats[0])
        else:
            chances = action_chances(self.policy, state, action, self._strategy)
            if action.kind is Kind.RAISE and self._may_solve(child, self._methods):
                method, rare = (
                    self._methods[state.street],
                    before[actor] @ chances < _RARE * before[actor].sum(),
                )
                if node := self._solved_already(state):
                    declining = node.action_values.max(axis=1) * state.config.big_blind
                    street, chances = solved_after_a_bet(state, action, before, method, declining, chances)
                elif rare and actor == seats[1]:
                    street, chances = SolvedStreet(state, before, method).after(state, action, before)
        ranges = (ranges if street is belief.street else before).copy()
        if actor == seats[1] and street and state.street < Street.RIVER:
            known = action in self.policy.menu(state).values()
            as_policy = (ranges[actor] if as_policy is None else as_policy) * (
                action_chances(self.policy, state, action, self._strategy) if known else chances
            )
        if actor == seats[1]:
            held = ranges[actor] * self.policy.possible(state.board)
            chances = chances + _SURPRISE * max(held @ chances / max(held.sum(), 1e-300), _SURPRISE)
        if (narrower := ranges[actor] * chances).any():
            ranges[actor] = narrower
        if child.street is state.street:
            return _Belief(ranges, street, as_policy)
        if as_policy is not None:
            ranges[seats[1]] += _LIKE_THE_POLICY * as_policy
        return _Belief(ranges, None)
