"""`Adapter`: an agent at a table, as everything inside the library asks it."""

import copy
import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np

from poker_agents.trained_for import TrainedFor
from poker_engine.branching import menu
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.boards import deck_of
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action

#: Gives the `slots` and `starts` of `act_tables`.
Memory = Callable[[], tuple[Array, Array]]

#: The methods by which a user's agent may decide. The first of them that it has is used.
DECIDING_METHODS = ("act_tables", "action_probabilities", "act_batch", "act")
NOT_COMPILED = -1
_BLAME = "raised by the agent "
MOST_REQUESTS = 1024  #: to one agent at once


def agent_name(spec: object) -> str:
    """A label for results and hand histories."""
    if isinstance(spec, str | os.PathLike):
        return os.fspath(spec)
    name = getattr(spec, "name", None)
    return name if isinstance(name, str) else (spec if isinstance(spec, type) else type(spec)).__name__


def is_stateless(agent: object) -> bool:
    """Whether an agent says that it remembers nothing, and may be asked from several threads at once.

    A subclass or a patched method may have added a memory, so neither inherits the promise.
    """
    own = getattr(agent, "__dict__", {})
    patched = any(name in own for name in ("end_hand", *DECIDING_METHODS))
    return own.get("stateless", not patched and vars(type(agent)).get("stateless")) is True


def is_an_agents_error(error: BaseException) -> bool:
    return any(note.startswith(_BLAME) for note in getattr(error, "__notes__", ()))


def declared_sizes(agent: object) -> tuple[float, ...] | None:
    """An agent's own menu, or None if it uses the table's."""
    sizes = getattr(agent, "bet_sizes", None)
    is_a_menu = isinstance(sizes, Sequence | np.ndarray) and all(isinstance(size, Real) for size in sizes)
    return tuple(sizes) if sizes is not None and is_a_menu else None


def sample_rows(probabilities: Array, uniforms: Array) -> Array:
    """One index a row, drawn with that row's uniform number. An index of probability 0 is never drawn."""
    cumulative = np.cumsum(probabilities, axis=1, dtype=np.float64)
    indices: Array = (cumulative <= (uniforms * cumulative[:, -1])[:, None]).sum(axis=1)
    return indices


@functools.lru_cache(maxsize=64)
def with_sizes(options: TableOptions, sizes: tuple[float, ...]) -> TableOptions:
    return replace(options, bet_sizes=sizes)


class Adapter(ABC):
    """An agent at one kind of table, with three questions: `choose`, `probabilities` and `strategy`.

    A subclass answers `_probabilities`, and the others follow. An adapter holds nothing about any hand, so
    threads may share that of a stateless agent. What the agent declares is looked up once, here.
    """

    #: The compiled strategy that stands for it.
    bot = NOT_COMPILED
    #: For a `StyledBot`, one record with the numbers that its compiled strategy reads.
    habits: Array | None = None
    #: Whether it is asked about many tables at once. If not, it follows one hand at a time.
    batched = True
    #: Whether it works out all holdings at once, as a search does, which may be slow.
    by_range = False
    #: Whether one answer is its very strategy. If not, that is estimated from samples of its play.
    states_strategy = True
    #: Agents with equal families, other than None, are quicker to ask together, by `choose_together`.
    family: Hashable = None

    def __init__(self, agent: Any, table: TableOptions, sizes: tuple[float, ...] | None) -> None:
        self.agent, self.name, self.stateless = agent, agent_name(agent), is_stateless(agent)
        #: The options of its table, and its own bet sizes or else None.
        self.table, self.own_sizes = table, sizes
        self._hooks = [name for name in ("start_session", "end_hand") if hasattr(agent, name)]
        self.has_hooks = bool(self._hooks)
        count = getattr(agent, "concurrency", 1)
        #: How many calls of its `act` may be under way at once.
        self.concurrency = min(max(count, 1), MOST_REQUESTS) if type(count) is int else 1
        declared = getattr(agent, "trained_for", None)
        declared = declared if type(declared) is tuple else (declared,)
        #: The tables that it learned at: none if it does not say, or several if it is made of several agents.
        self.trained_for = tuple(each for each in declared if isinstance(each, TrainedFor))

    def __repr__(self) -> str:
        return f"<Adapter of {self.name}>"

    # The three questions

    def choose(self, tables: Tables, rows: Array, memory: Memory | None = None) -> Array:
        """What it plays at each of these tables, as int64 `[rows, 2]`: the kind, and the amount.

        Its randomness comes from each table's generator. Without `memory`, a recurrent policy starts afresh.
        """
        own, places = self.with_own_menu(tables, rows)
        return own.actions_of(places, sample_rows(self._probabilities(own, places), tables.uniforms(rows)))

    def choose_together(self, peers: Sequence[tuple["Adapter", slice]], tables: Tables, rows: Array) -> Array:
        """`choose`, where each of some agents of its family has a slice of `rows`."""
        return np.concatenate([peer.choose(tables, rows[part]) for peer, part in peers])

    def probabilities(self, tables: Tables, rows: Array) -> Array:
        """`[rows, menu]`: the chance of each action of its menu at each of these tables."""
        return self._probabilities(*self.with_own_menu(tables, rows))

    def strategy(self, state: State) -> Array:
        """float64 `[holdings, menu]`: each action's chance for each holding of the seat to act.

        No hidden card of `state` is read. A holding that the board blocks gets zeros.
        """
        possible = np.flatnonzero(self.possible(state.board))
        strategy = np.zeros((len(self.holdings), self.options.num_actions))
        dealt = self.tables([state]).with_cards(np.zeros_like(possible), self.holdings[possible])
        strategy[possible] = self._probabilities(dealt, dealt.all_rows())
        return strategy

    def sample(self, tables: Tables, rows: Array) -> list[Array]:
        """What it would play at tables that have its menu and that it is not playing at, once or more."""
        return [self.choose(tables, rows)]

    @abstractmethod
    def _probabilities(self, tables: Tables, rows: Array) -> Array:
        """`probabilities`, at tables that have its menu."""

    def _call(self, method: str, *arguments: Any) -> Any:
        """An error keeps its type and its traceback, and gains the agent's name."""
        try:
            try:
                return getattr(self.agent, method)(*arguments)
            except StopIteration as error:  # any iterator on the way up would take this for its own end
                raise RuntimeError(f"{self.name}.{method} raised StopIteration") from error
        except Exception as error:
            error.add_note(f"{_BLAME}{self.name}, in {method}")
            raise

    # Its menu, and the holdings

    @functools.cached_property
    def options(self) -> TableOptions:
        """The options of its table, with its own bet sizes if it has any."""
        return self.table if self.own_sizes is None else with_sizes(self.table, self.own_sizes)

    def with_own_menu(self, tables: Tables, rows: Array) -> tuple[Tables, Array]:
        if (sizes := self.own_sizes) is None or sizes == tables.options.bet_sizes:
            return tables, rows
        return tables.take(rows, with_sizes(tables.options, sizes)), np.arange(len(rows))

    def menu(self, state: State) -> dict[int, Action]:
        """The agent's unmasked actions, by menu index."""
        return menu(state, self.options.bet_sizes, push_fold=self.options.push_fold)

    def tables(self, states: Sequence[State]) -> Tables:
        """Tables with the agent's menu, around copies of unfinished hands."""
        return Tables.holding(states, self.options)

    @property
    def holdings(self) -> Array:
        """The rows of `strategy`: `HOLE_PAIRS`, or in Kuhn and Leduc the cards of the deck."""
        return deck_of(self.table.variant).holdings

    def possible(self, board: Sequence[int]) -> Array:
        """bool `[holdings]`: which share no card with a board."""
        return deck_of(self.table.variant).possible(board)

    def place_of(self, cards: Sequence[int]) -> int:
        """The row of some hole cards in `holdings`."""
        return int(deck_of(self.table.variant).places[cards[0], cards[-1]])

    # What else an agent may have

    @property
    def members(self) -> "list[Adapter]":
        """Whoever may really play: itself, or the members of a pool."""
        return [self]

    def draw(self, uniform: float) -> "Adapter":
        """Whoever plays an episode, given a random number from 0 to 1."""
        return self

    def duplicate(self) -> Self:
        """The same, around a deep copy of the agent."""
        twin = copy.copy(self)
        twin.agent = copy.deepcopy(self.agent)
        return twin

    @property
    def failures(self) -> int:
        """The agent's own count of decisions that it could not make."""
        count = getattr(self.agent, "failures", 0)
        return count if isinstance(count, int) else 0

    @property
    def mixed(self) -> bool:
        """Whether it has given two answers to one question, so that its samples only estimate a strategy."""
        return False

    @property
    def exact(self) -> bool:
        """Whether all that was read so far was its very strategy, as far as its samples can show."""
        return True

    def afresh(self, samples: int) -> Self:
        """The same agent, read from new samples that are independent of those so far."""
        return self

    def check_table(self) -> None:
        """Raise if the agent refuses the table."""
        if check := getattr(self.agent, "check_table", None):
            check(self.table)

    def untrained(self, state: State) -> list[str]:
        """What it was not trained for about the hand of the seat to act, as phrases such as "antes"."""
        return list(dict.fromkeys(miss for tables in self.trained_for for miss in tables.misses(state)))

    def start_session(self) -> None:
        if "start_session" in self._hooks:
            self._call("start_session")

    def end_hand(self, tables: Tables, row: int, seat: int) -> None:
        """Tell the agent in a seat how a hand ended, if it was dealt in."""
        if "end_hand" in self._hooks and (own := tables.player_data(row, seat)).hole_cards:
            public = tables.simulation_data(row)
            chips = public.round_data.payouts[seat] - public.round_data.total_bets[seat]
            self._call("end_hand", own, public, chips / tables.options.big_blind)
