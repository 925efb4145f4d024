"""`Adapter`: the one way to ask any agent what it plays. Nothing else looks at what an agent offers."""

import contextlib
import copy
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from poker_agents.bots.agents import NOT_COMPILED, Bot, bot_choices, strategy_of
from poker_agents.bots.strategies import EQUITY, RANDOM
from poker_agents.menu_agent import MenuAgent, is_built_in, sample_rows
from poker_agents.protocol import SEATED_AT
from poker_agents.trained_for import TrainedFor
from poker_engine.branching import menu
from poker_engine.hand.state import State, refusal
from poker_engine.observations.observers import FLAT, Observer, observer_of
from poker_engine.rules.records import Array
from poker_engine.solver.boards import deck_of
from poker_engine.tables.actions import as_indices
from poker_engine.tables.hands import Hands
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action
from poker_engine.validation import whole

#: Gives the `slots` and `starts` of `act_tables`.
Memory = Callable[[], tuple[Array, Array]]

_BATCH_METHODS = ("act_tables", "action_probabilities", "act_batch")
_ONE_BY_ONE = ("act_drawing", "act")
_COMPILED, _ON_RECORDS = "compiled", "_probabilities_at"
_BLAME = "raised by the agent "
_MOST_REQUESTS = 1024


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
    patched = any(name in own for name in ("end_hand", *_ONE_BY_ONE, *_BATCH_METHODS))
    return own.get("stateless", not patched and vars(type(agent)).get("stateless")) is True


def can_play(agent: object) -> bool:
    """Whether an object, or a class, has a method that a table could ask."""
    return any(hasattr(agent, name) for name in ("act", *_BATCH_METHODS))


def is_an_agents_error(error: BaseException) -> bool:
    return any(note.startswith(_BLAME) for note in getattr(error, "__notes__", ()))


def _deciding_method(agent: object) -> str:
    """The order in which an agent's methods count. What a user wrote comes before what was inherited."""
    if isinstance(agent, MenuAgent) and not is_built_in(agent, "act"):
        return "act"
    for name in _BATCH_METHODS:
        if hasattr(agent, name) and not is_built_in(agent, name):
            return name
    if isinstance(agent, Bot):
        return _COMPILED
    return next(name for name in (_ON_RECORDS, *_BATCH_METHODS, *_ONE_BY_ONE) if hasattr(agent, name))


def _states_whole_ranges(agent: object, method: str) -> bool:
    """An inherited `range_probabilities` no longer tells how an agent plays once a user decides for it."""
    name = "range_probabilities"
    return hasattr(agent, name) and (is_built_in(agent, method) or not is_built_in(agent, name))


@functools.lru_cache(maxsize=64)
def with_sizes(options: TableOptions, sizes: tuple[float, ...]) -> TableOptions:
    return replace(options, bet_sizes=sizes)


class Adapter:
    """An agent at one kind of table. What it offers is looked up once, here, and kept as attributes.

    It holds nothing about any hand, so threads may share the adapter of a stateless agent. An agent that
    does not state its strategy is read by asking it `samples` times, as if each time were its first decision.
    """

    def __init__(self, agent: Any, table: TableOptions, samples: int = 16) -> None:
        self.agent, self.name, self.samples = agent, agent_name(agent), whole("samples", samples, 1)
        self._method = method = _deciding_method(agent)
        #: The compiled strategy that stands for it, or NOT_COMPILED.
        self.bot = strategy_of(agent) if method == _COMPILED else NOT_COMPILED
        #: Whether it is asked about many tables at once. If not, it may also play what is on no menu.
        self.batched = method not in _ONE_BY_ONE
        #: Whether it states its strategy for all holdings at once, as a search does, which may be slow.
        self.by_range = _states_whole_ranges(agent, method)
        #: Whether it states its probabilities.
        self.stated = self.by_range or method in (_ON_RECORDS, "action_probabilities") or self.bot == RANDOM
        #: Whether one answer is its very strategy: it states that, or is a bot that never mixes.
        self.known = self.stated or self.bot not in (NOT_COMPILED, EQUITY)
        self.stateless = is_stateless(agent)
        self._hooks = [name for name in ("start_session", "end_hand") if hasattr(agent, name)]
        self.has_hooks = bool(self._hooks)
        count = getattr(agent, "concurrency", 1)
        #: How many calls of its `act` may be under way at once.
        self.concurrency = min(max(count, 1), _MOST_REQUESTS) if type(count) is int else 1
        declared = getattr(agent, "trained_for", None)
        #: The tables that it learned at: none if it does not say, or several if it is made of several agents.
        self.trained_for = tuple(
            each
            for each in (declared if type(declared) is tuple else [declared])
            if isinstance(each, TrainedFor)
        )
        #: What its batch method is given.
        self.observation = self._declared_observation()
        self._seat_at(table, self._declared_sizes())

    def _seat_at(self, table: TableOptions, sizes: tuple[float, ...] | None) -> None:
        #: The options of its table, and its own bet sizes or else None.
        self.table, self.own_sizes = table, sizes
        #: Whether sampling has shown it to mix its actions, and to play one that had to be rounded.
        self._mixed = self._rounded = False

    def _declared_observation(self) -> Observer:
        """An agent may also keep something else under this name, such as the last array that it saw."""
        declared = getattr(self.agent, "observation", None)
        if not (self.batched and isinstance(declared, str | Observer | type)):
            return FLAT
        try:
            return observer_of(declared)
        except ValueError as error:
            raise ValueError(f"the agent {self.name}: {error}") from None

    def _declared_sizes(self) -> tuple[float, ...] | None:
        """An agent that has only `act` uses no menu, so any `bet_sizes` that it has are its own business."""
        sizes = getattr(self.agent, "bet_sizes", None)
        uses_a_menu = self.batched or self.by_range or isinstance(self.agent, MenuAgent)
        if (
            uses_a_menu
            and isinstance(sizes, Sequence | np.ndarray)
            and all(isinstance(x, Real) for x in sizes)
        ):
            return tuple(sizes)
        return None

    @functools.cached_property
    def options(self) -> TableOptions:
        """The options of its table, with its own bet sizes if it has any."""
        return self.table if self.own_sizes is None else with_sizes(self.table, self.own_sizes)

    def __repr__(self) -> str:
        return f"<Adapter of {self.name}>"

    @property
    def members(self) -> "list[Adapter]":
        """Whoever may really play: itself, or the members of a pool."""
        return [self]

    def draw(self, uniform: float) -> "Adapter":
        """Whoever plays an episode, given a random number from 0 to 1."""
        return self

    def duplicate(self) -> "Adapter":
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
        return self._mixed

    @property
    def exact(self) -> bool:
        """Whether all that was read so far was its very strategy, as far as its samples can show."""
        return self.known or (self.samples > 1 and not (self._mixed or self._rounded))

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

    # Playing

    def choose(self, tables: Tables, rows: Array, memory: Memory | None = None) -> Array:
        """What it plays at each of these tables, as int64 `[rows, 2]`: the kind, and the amount.

        Its randomness comes from each table's generator. Without `memory`, a recurrent policy starts afresh.
        """
        if not self.batched:
            return self._act_at_each(tables, rows)
        own, places = self._with_own_menu(tables, rows)
        if self.bot != NOT_COMPILED:
            indices = bot_choices(own, places, self.bot)
        elif self._method in (_ON_RECORDS, "action_probabilities"):
            indices = sample_rows(self._stated(own, places), tables.uniforms(rows))
        else:
            observations, masks = own.observe(places, observation=self.observation)
            more = () if self._method == "act_batch" else memory() if memory else (rows.copy(), rows >= 0)
            answer = self._call(self._method, observations, masks.copy(), *more)
            label = f"the actions of {self.name}.{self._method}"
            indices = as_indices(answer, len(rows), own.options.num_actions, label)
            own.refuse_masked(places, indices)
            if not masks[np.arange(len(rows)), indices].all():
                tables.warn_masked()
        return own.actions_of(places, indices)

    def _with_own_menu(self, tables: Tables, rows: Array) -> tuple[Tables, Array]:
        if (sizes := self.own_sizes) is None or sizes == tables.options.bet_sizes:
            return tables, rows
        return tables.take(rows, with_sizes(tables.options, sizes)), np.arange(len(rows))

    def _stated(self, tables: Tables, rows: Array) -> Array:
        if self._method == _ON_RECORDS:
            on_records: Array = self._call(_ON_RECORDS, tables, rows)
            return on_records
        observations, masks = tables.observe(rows, observation=self.observation)
        probabilities = np.asarray(self._call("action_probabilities", observations, masks.copy()))
        name = f"{self.name}.action_probabilities"
        if probabilities.shape != masks.shape:
            raise ValueError(f"{name} must return shape {masks.shape}, got {probabilities.shape}")
        probabilities = probabilities * masks
        totals = probabilities.sum(axis=1, keepdims=True)
        if not (np.all(probabilities >= 0) and np.all(totals > 0) and np.all(np.isfinite(totals))):
            raise ValueError(f"{name} must be finite, not negative, and above 0 for some unmasked action")
        normalised: Array = probabilities / totals
        return normalised

    def _act(self, tables: Tables, row: int) -> tuple[int, int]:
        seat, legal = int(tables.to_act[row]), tables.legal_actions(row)
        arguments: list[Any] = [tables.player_data(row, seat), tables.simulation_data(row), legal]
        if self._method == "act_drawing":  # it takes its randomness from the table, so that a seed repeats it
            arguments.append(float(tables.uniforms(np.array([row]))[0]))
        before = SEATED_AT.set(self.table)
        try:
            action = self._call(self._method, *arguments)
        finally:
            SEATED_AT.reset(before)
        if not isinstance(action, Action):
            raise TypeError(f"{self.name}.act must return an Action, got {action!r}")
        if not legal.allows(action):
            raise ValueError(f"{self.name} in {refusal(action, seat, legal)}")
        return action.kind, action.amount

    def _act_at_each(self, tables: Tables, rows: Array) -> Array:
        if self.concurrency == 1 or len(rows) == 1:
            return np.array([self._act(tables, row) for row in rows.tolist()], np.int64)
        answers: list[Future[tuple[int, int]]] = [Future() for _ in rows]
        waiting = deque(zip(rows.tolist(), answers, strict=True))

        def work() -> None:
            with contextlib.suppress(IndexError):  # nothing is left to ask
                while True:
                    row, answer = waiting.popleft()
                    try:
                        answer.set_result(self._act(tables, row))
                    except BaseException as error:
                        answer.set_exception(error)

        try:
            # A pool's threads would keep the process alive after Ctrl-C for as long as a server took.
            for _ in range(min(self.concurrency, len(rows))):
                threading.Thread(target=work, name="poker-env-ask", daemon=True).start()
            return np.array([answer.result() for answer in answers], np.int64)
        finally:
            waiting.clear()

    # Reading its strategy

    @property
    def holdings(self) -> Array:
        """The rows of `strategy`: `HOLE_PAIRS`, or in Kuhn and Leduc the cards of the deck."""
        return deck_of(self.table.variant).holdings

    def menu(self, state: State) -> dict[int, Action]:
        """The agent's unmasked actions, by menu index."""
        return menu(state, self.options.bet_sizes, push_fold=self.options.push_fold)

    def tables(self, states: Sequence[State]) -> Tables:
        """Tables with the agent's menu, around copies of unfinished hands."""
        return Tables.holding(states, self.options)

    def nearest(self, state: State, action: Action) -> int:
        """The index of its unmasked action that is closest to any action."""
        for index, offered in self.menu(state).items():
            if offered == action:
                return index
        return int(Hands(self.tables([state])).nearest([action])[0])

    def possible(self, board: Sequence[int]) -> Array:
        """bool `[holdings]`: which share no card with a board."""
        return deck_of(self.table.variant).possible(board)

    def place_of(self, cards: Sequence[int]) -> int:
        """The row of some hole cards in `holdings`."""
        return int(deck_of(self.table.variant).places[cards[0], cards[-1]])

    def strategy(self, state: State) -> Array:
        """float64 `[holdings, menu]`: each action's chance for each holding of the seat to act.

        No hidden card of `state` is read. A holding that the board blocks gets zeros.
        """
        if state.to_act < 0:
            raise ValueError("the hand is over, so no seat is to act")
        if self.by_range:
            stated: Array = self._call("range_probabilities", state, self.options)
            return stated
        possible = np.flatnonzero(self.possible(state.board))
        strategy = np.zeros((len(self.holdings), self.options.num_actions))
        dealt = self.tables([state]).with_cards(np.zeros_like(possible), self.holdings[possible])
        strategy[possible] = self.probabilities(dealt, dealt.all_rows())
        return strategy

    def probabilities(self, tables: Tables, rows: Array) -> Array:
        """`[rows, menu]`: the chance of each action of its menu at each of these tables.

        An action that is not on its menu counts as the nearest.
        """
        if self.by_range:
            return self._probabilities_by_range(tables, rows)
        tables, rows = self._with_own_menu(tables, rows)
        if self.bot == RANDOM:
            masks = tables.masks(rows)
            even: Array = masks / masks.sum(axis=1, keepdims=True)
            return even
        if self.stated:
            return self._stated(tables, rows)
        shares, samples = np.zeros((len(rows), self.options.num_actions)), self.sample(tables, rows)
        for actions in samples:
            indices = tables.nearest(rows, actions)
            shares[np.arange(len(rows)), indices] += 1
            if not self.batched and not np.array_equal(tables.actions_of(rows, indices), actions):
                self._rounded = True
        return shares / len(samples)

    def sample(self, tables: Tables, rows: Array) -> list[Array]:
        """What `choose` gives, `samples` times over, or once for a bot that never mixes."""
        if self.bot == EQUITY:  # its randomness follows from what it sees, and not from its place in a batch
            tables, rows = tables.take(rows), np.arange(len(rows))
            tables.seed_agents(Hands(tables).info_keys())
        first, *others = (self.choose(tables, rows) for _ in range(1 if self.known else self.samples))
        self._mixed |= any(not np.array_equal(first, other) for other in others)
        return [first, *others]

    def _probabilities_by_range(self, tables: Tables, rows: Array) -> Array:
        """Rows that differ only in the hole cards share one question."""
        strategies: dict[Any, Array] = {}
        probabilities = np.empty((len(rows), self.options.num_actions))
        for i, state in enumerate(map(tables.state, rows.tolist())):
            if (key := public_key(state)) not in strategies:
                strategies[key] = self.strategy(state)
            probabilities[i] = strategies[key][self.place_of(state.hole(state.to_act))]
        return probabilities


def public_key(state: State) -> tuple[Any, ...]:
    """A key for all that everyone sees of a hand."""
    return state.config, state.button, *state.starting_stacks, tuple(state.board), state.history
