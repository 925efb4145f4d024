"""`Pool`: an agent that is one of several, drawn anew for each episode."""

import copy
import reprlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from poker_agents.adapter import Adapter, BuiltInAgent, adapt, agent_name, is_stateless
from poker_agents.menu_agent import rows_of_strategy
from poker_agents.ranges import Line, StateCache, action_chances, nearest, reach
from poker_engine.hand.state import State
from poker_engine.rules.records import MAX_BET_SIZES, Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action
from poker_engine.validation import ordered

MOST_MEMBERS, MOST_NESTED = 10_000, 50


class Pool(BuiltInAgent):
    """A mixture of agents, which is itself an agent wherever one is taken.

    A table draws a member for each seat that the pool has and each episode, in proportion to `weights`; by
    default, with equal chances. A member is anything that names an agent. In `train(against=)` it may also be
    `"self"`. Exploitability, LBR and charts measure the mixture: at each decision, every member counts by its
    weight times its chance of having played the hand so far. With those of the pools inside it, a pool has at
    most 10,000 members, and pools nest at most 50 deep.

    >>> Pool(["tight", "call"], [3, 1]).weights
    [0.75, 0.25]
    """

    def __init__(self, agents: Sequence[Any], weights: Sequence[float] | None = None) -> None:
        #: The members, as they were given.
        self.agents = ordered("a pool's agents", agents)
        if not self.agents:
            raise ValueError("a pool needs at least one agent")
        inner = [agent for agent in self.agents if isinstance(agent, Pool)]
        self._size: int = len(self.agents) + sum(pool._size - 1 for pool in inner)
        self._depth: int = 1 + max((pool._depth for pool in inner), default=0)
        if self._size > MOST_MEMBERS:
            raise ValueError(f"a pool has at most {MOST_MEMBERS:,} members, got {self._size:,}")
        if self._depth > MOST_NESTED:
            raise ValueError(f"pools nest at most {MOST_NESTED} deep")
        shares = np.array([1] * len(self.agents) if weights is None else ordered("weights", weights), float)
        if shares.shape != (len(self.agents),) or not (np.all(shares >= 0) and 0 < shares.sum() < np.inf):
            raise ValueError(
                f"weights must be {len(self.agents)} numbers, none negative and not all 0, "
                f"got {reprlib.repr(weights)}"
            )
        #: Each member's chance of being drawn.
        self.weights: list[float] = (shares / shares.sum()).tolist()
        #: Its label in results.
        self.name = f"pool({', '.join(map(agent_name, self.agents))})"
        self._given_names: list[str] | None = None  # once the members have been made from them

    @property
    def names(self) -> list[str]:
        """Each member's label."""
        return self._given_names or [agent_name(agent) for agent in self.agents]

    def __fingerprint__(self) -> dict[str, object]:
        return {"members": self.agents, "weights": self.weights}

    def __repr__(self) -> str:
        return f"Pool({self.names}, {self.weights})"

    def _made_by(self, make: Callable[[Any], object]) -> Self:
        """A copy whose members have been made from their names, which it keeps."""
        made = copy.copy(self)
        made.agents, made._given_names = [make(member) for member in self.agents], self.names
        vars(made)["stateless"] = all(map(is_stateless, made.agents))
        return made

    def _adapter(self, table: TableOptions, samples: int) -> Adapter:
        return Mixture(self, table, samples)


class Mixture(Adapter):
    """The adapter of a `Pool`. A table plays its `members`; its `strategy` is what an opponent then faces."""

    by_range = True

    def __init__(self, pool: Pool, table: TableOptions, samples: int) -> None:
        inner = [adapt(agent, table, samples) for agent in pool.agents]
        members = [member for each in inner for member in each.members]
        shares = [each.weights if isinstance(each, Mixture) else np.ones(1) for each in inner]
        #: Each member's chance, and its place and name in the pool. A pool inside it gives all its members.
        self.weights: Array = np.concatenate([w * each for w, each in zip(pool.weights, shares, strict=True)])
        self.places = np.repeat(np.arange(len(inner)), [len(each.members) for each in inner])
        self.names = np.array(pool.names, object)[self.places]
        self._take_members(members)

        menus = {tuple(each.options.bet_sizes) for each in members}
        sizes = menus.pop() if len(menus) == 1 else tuple(sorted(set[float]().union(*menus)))
        self._too_many_sizes = len(sizes) > MAX_BET_SIZES
        has_own = any(member.own_sizes is not None for member in members) and not self._too_many_sizes
        super().__init__(pool, table, sizes if has_own else None)
        self.batched = all(member.batched for member in members)
        self.states_strategy = all(member.states_strategy for member in members)
        self.trained_for = tuple(tables for member in members for tables in member.trained_for)
        self.stateless = all(member.stateless for member in members)
        self.has_hooks = any(member.has_hooks for member in members)
        self.concurrency = min((member.concurrency for member in members if not member.batched), default=1)

    def _take_members(self, members: list[Adapter]) -> None:
        self._members = members
        self._strategies = [
            StateCache(each.strategy) if each.stateless else each.strategy for each in members
        ]

    def afresh(self, samples: int) -> Self:
        twin = copy.copy(self)
        twin._take_members([member.afresh(samples) for member in self._members])
        return twin

    @property
    def members(self) -> list[Adapter]:
        return self._members

    def member_numbers(self, uniforms: Array) -> Array:
        """For each random number from 0 to 1, a place in `members`."""
        return np.searchsorted(np.cumsum(self.weights)[:-1], uniforms, "right")

    def draw(self, uniform: float) -> Adapter:
        return self._members[int(self.member_numbers(np.array(uniform)))]

    def _distinct(self) -> list[Adapter]:
        return list({id(member.agent): member for member in self._members}.values())

    @property
    def failures(self) -> int:
        return sum(member.failures for member in self._distinct())

    @property
    def mixed(self) -> bool:
        return any(member.mixed for member in self._members)

    @property
    def exact(self) -> bool:
        return all(member.exact for member in self._members)

    def check_table(self) -> None:
        for member in self._distinct():
            member.check_table()

    def start_session(self) -> None:
        for member in self._distinct():
            member.start_session()

    def _probabilities(self, tables: Tables, rows: Array) -> Array:
        """Over a hand, draws from these play as a member that was drawn for the hand would."""
        return rows_of_strategy(self.strategy, tables, rows)

    def strategy(self, state: State) -> Array:
        if self._too_many_sizes:
            raise ValueError(f"{self.name} has no one menu: its members have over {MAX_BET_SIZES} bet sizes")
        line, offered = Line.of(state), self.menu(state)
        # Where no member would have played the line with a holding, the members count by their weights alone.
        by_reach, by_weight = np.zeros((2, len(self.holdings), self.options.num_actions))
        for member, weight, strategy in zip(self._members, self.weights, self._strategies, strict=True):
            if weight:
                theirs, chances = strategy(state), np.zeros_like(by_reach)
                for index, action in member.menu(state).items():
                    chances[:, nearest(action, offered)] += theirs[:, index]
                played = reach(member, line, state.to_act, partial(self._chances, member, strategy))
                by_reach += weight * played[:, None] * chances
                by_weight += weight * chances
        totals = by_reach.sum(axis=1, keepdims=True)
        mixed: Array = np.divide(by_reach, totals, out=by_weight, where=totals > 0)
        return mixed

    def _chances(
        self, member: Adapter, strategy: Callable[[State], Array], state: State, action: Action
    ) -> Array:
        """A bet that only other members have on their menus was not this member's."""
        action = (offered := self.menu(state))[nearest(action, offered)]
        if action not in member.menu(state).values():
            return np.zeros(len(self.holdings))
        return action_chances(member, state, action, strategy)
