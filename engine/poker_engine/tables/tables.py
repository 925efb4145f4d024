"""`Tables`: an array of table records, with what Python keeps beside them. Everything that plays uses it."""

import functools
import itertools
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from poker_engine.cards.text import card_str
from poker_engine.compiled.known import Known
from poker_engine.hand.checks import REPLAY, broken_invariants, rejection
from poker_engine.hand.events import Posted
from poker_engine.hand.state import State, is_terminal
from poker_engine.observations.observers import TO_ACT, Observation, ObserverSpec, observer_of
from poker_engine.observations.views import PlayerData, SimulationData, Surroundings, player_data, public_view
from poker_engine.rules.records import EPISODE_OVER, HAND_AT, MAX_SEATS, NO_CARD, PLAYING, Array
from poker_engine.tables import kernels
from poker_engine.tables.actions import MaskedActionWarning, refuse_masked
from poker_engine.tables.options import TableOptions, settings_of
from poker_engine.tables.rows import FIRST_SLOTS, RowFormat
from poker_engine.terms import NO_ACTIONS, LegalActions, legal_from, risen_blinds

T = TypeVar("T")
FIRST_ROW = np.zeros(1, np.int64)
_SEEDINGS = itertools.count()
_VIEWS = ("records", "hands", "status", "to_act", "players")


def no_decision(stacks: list[int]) -> ValueError:
    return ValueError(
        f"with stacks {stacks}, the forced bets alone can end the hand: give the players more chips"
    )


@functools.lru_cache(maxsize=256)
def require_a_decision(options: TableOptions) -> None:
    """Refuse options under which an episode could be over before anybody acts."""
    if options.spot or min(options.smallest_stacks) > options.most_forced:
        return
    if any(is_terminal(options.new_hand(button)) for button in range(options.num_players)):
        raise no_decision(options.smallest_stacks)


class Tables:
    """Many tables with the same options. `rows` is always an int64 array of table numbers.

    A table deals hand after hand. With `one_episode` it stops at the end of an episode, and with `learner`
    also when player 0 has busted.

    `data` has a row of bytes for each table, which `records` shows field by field. When a hand outgrows its
    row, every row moves to a wider array. So keep no view of them while an action is played.
    """

    def __init__(
        self, count: int, options: TableOptions, *, one_episode: bool = False, learner: bool = False
    ) -> None:
        require_a_decision(options)
        self._set_up(count, options, one_episode, learner)

    def _set_up(self, count: int, options: TableOptions, one_episode: bool, learner: bool) -> None:
        self.options, self.config, self.settings = (
            options,
            options.config,
            settings_of(options, one_episode, learner),
        )
        self.format = RowFormat.of(options, FIRST_SLOTS)
        self.data = self.format.zeros(count)
        #: Each is called with the rows whose hands are over, just before those are settled.
        self.listeners: list[Callable[[Array], object]] = []
        #: Kernels release the GIL. Whoever runs one holds this, so that none sees a row half changed.
        self.lock = threading.RLock()
        self.seeding = -1  # changes whenever the deals start over
        #: Set where bots will play so many hands that a kernel for this shape of table is worth compiling.
        self.shape: Known = ()
        self.has_learner, self._one_episode = learner, one_episode
        self._room = 0  # every hand has room for at least this many more actions
        self._posts: dict[
            int, tuple[int, tuple[Posted, ...]]
        ] = {}  # a hand's number, and its own forced bets
        self._good: Array | None = None  # in checked mode, `data` after the last verified change
        self._warned = False

    @classmethod
    def holding(cls, states: Sequence[State], options: TableOptions) -> "Tables":
        """New tables with no past, around copies of hands. One with too few seats gets empty ones."""
        tables = object.__new__(cls)
        tables._set_up(len(states), options, False, False)
        tables.records["player"], tables.records["episode_hands"] = np.arange(MAX_SEATS), 1
        if states:
            if states[0].config != options.config:
                tables.config = states[0].config
            tables.put(tables.all_rows(), states)
        return tables

    def _around(self, data: Array, parents: Array) -> "Tables":
        """Tables like these, without the listeners, around rows that were copied from the rows `parents`."""
        copies = object.__new__(Tables)
        copies.__setstate__({**self.__getstate__(), "data": data, "_posts": {}, "_good": None})
        if self._posts:
            for child in np.flatnonzero(np.isin(parents, list(self._posts))).tolist():
                copies._posts[child] = self._posts[int(parents[child])]
        copies.trust()
        return copies

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self).copy()
        for name in ("listeners", "lock", *_VIEWS):
            state.pop(name, None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, listeners=[], lock=threading.RLock())

    def __deepcopy__(self, memo: Any) -> "Tables":
        return self.take(self.all_rows())

    def __len__(self) -> int:
        return len(self.data)

    def all_rows(self) -> Array:
        return np.arange(len(self.data))

    @functools.cached_property
    def records(self) -> Array:
        return np.ndarray(len(self.data), self.format.dtype, self.data)

    @functools.cached_property
    def hands(self) -> Array:
        return self.records["hand"]

    @functools.cached_property
    def status(self) -> Array:
        return self.records["status"]

    @functools.cached_property
    def to_act(self) -> Array:
        return self.hands["to_act"]

    @functools.cached_property
    def players(self) -> Array:
        """Who sits in each seat."""
        return self.records["player"][:, : self.options.num_players]

    def tally(self, name: str) -> Array:
        """int64 `[tables, players]`: one of the counters."""
        players = self.options.num_players
        if name != "hands_missed":
            counts: Array = self.records["tally"][name]
        elif self.format.has_episode:
            counts = self.records["episode"][name][:, :players]
        else:
            counts = np.zeros((len(self), players))
        return counts.astype(np.int64)

    # Room for long hands

    def _move_to(self, data: Array, format: RowFormat) -> None:
        self.data, self.format = data, format
        for name in _VIEWS:
            vars(self).pop(name, None)

    def widen(self, actions: int) -> None:
        """Make every row hold more than this many actions."""
        if actions >= self.format.slots:
            wider = RowFormat.of(self.options, 1 << actions.bit_length())
            data = self.format.widened(self.data, wider)
            if self._good is not None:
                self._good = self.format.widened(self._good, wider)
            self._move_to(data, wider)

    def make_room(self) -> None:
        """Called before an action is played at any or all of the tables. It seldom has to look at them."""
        if self._room <= 0:
            longest = int(self.hands["actions_played"].max(initial=0))
            self.widen(longest)
            self._room = self.format.slots - longest
        self._room -= 1

    def forget_room(self) -> None:
        """Called after a kernel has played several actions at a table."""
        self._room = 0

    # Copying

    def put(self, rows: Array, states: Sequence[State]) -> None:
        """Replace the hands at these tables."""
        with self.lock:
            self.widen(max(state._number("actions_played") for state in states))
            self.format.write_hands(self.data, rows, states)
            self.forget_room()
            for row, state in zip(rows.tolist(), states, strict=True):
                if state._posts is not None:
                    self._posts[row] = int(self.records["hand_number"][row]), state._posts
            self.call(kernels.set_menus, rows)
            self.trust()

    def finish(self, rows: Array, states: Sequence[State]) -> None:
        """`put`, as if the hands had been played here: one that is over is counted, and awaits `settle`."""
        self.put(rows, states)
        self.change(kernels.catch_up_rows, rows)

    def take(self, rows: Array, options: TableOptions | None = None) -> "Tables":
        """Copies of these tables, without the listeners. Other `options` give them another menu."""
        with self.lock:
            data = self.data.take(rows, axis=0, out=self.format.empty(len(rows)), mode="clip")
            copies = self._around(data, rows)
        if options is not None:
            copies.options, copies.settings = (
                options,
                settings_of(options, self._one_episode, self.has_learner),
            )
            copies.call(kernels.set_menus, copies.all_rows())
            copies.trust()
        return copies

    def expand(self) -> tuple["Tables", Array, Array]:
        """A copy of each table after each of its unmasked actions, with their parents and those actions."""
        with self.lock:
            self.make_room()
            count = self.call(kernels.count_children)
            children = self.format.empty(count, f"expanding {len(self):,} hands into {count:,}")
            parents, actions = np.empty(count, np.int64), np.empty(count, np.int64)
            self.call(kernels.expand, children, parents, actions)
            return self._around(children, parents), parents, actions

    def with_cards(self, rows: Array, holes: Array | None, board: Any = ()) -> "Tables":
        """Copies of unfinished rows, in which the seat to act holds `holes[i]` and the board starts so.

        `board` is one for all, or one a row. Hidden cards that are in the way are swapped out.
        """
        copies, board = self.take(rows), np.asarray(board, np.uint8)
        holes = np.empty((len(rows), 0), np.uint8) if holes is None else np.array(holes, np.uint8, order="C")
        boards = np.broadcast_to(board, (len(rows), board.shape[-1])).copy()
        row, card = copies.call(kernels.place_cards, holes, boards)
        if row >= 0:
            raise ValueError(f"duplicate card {card_str(card)} in row {row}")
        copies.trust()
        return copies

    def replace_with(self, copy: "Tables") -> None:
        """Keep the changes that were made to a copy of all these tables."""
        with self.lock:
            self._move_to(copy.data, copy.format)
            self.seeding, self._posts, self._room = copy.seeding, copy._posts, copy._room
            self.trust()

    # Playing

    def seed(
        self,
        seed: Any,
        *,
        rows: Array | None = None,
        numbers: Any = None,
        first_hands: Any = 0,
        generator_streams: Any = 0,
        hands: Any = 0,
    ) -> None:
        """Start tables afresh: each is its seed's table of that number, by default that of its row.

        A table stops after `hands` hands, unless that is 0. Each argument is one value, or one a row.
        """
        rows = self.all_rows() if rows is None else rows
        plans = np.empty((4, len(rows)), np.int64)
        plans[0] = rows if numbers is None else numbers
        plans[1], plans[2], plans[3] = first_hands, generator_streams, hands
        self.call(kernels.start_tables, rows, self.format.slots, np.full(len(rows), seed, np.uint64), plans)
        self.seeding = next(_SEEDINGS)
        self._posts.clear()
        self.trust()

    def seed_agents(self, seeds: Any) -> None:
        """Set the generators that agents draw from: one uint64, or one a table."""
        self.records["generator"] = seeds

    def trust(self) -> None:
        """In checked mode, take the records as they now are to be good."""
        if self.options.check_invariants:
            self._good = self.data.copy()

    def call(self, kernel: Callable[..., T], *arguments: Any) -> T:
        """Run a kernel on the records and the settings."""
        with self.lock:
            return kernel(self.data, self.settings, *arguments)

    def change(self, kernel: Callable[..., object], rows: Array, *arguments: Any) -> None:
        """`call`, for a kernel that moves `rows` on. Checked mode undoes one that breaks an invariant."""
        if self._good is None:
            self.call(kernel, rows, *arguments)
            return
        data, good = self.data, self._good
        # Agents draw from the generators between changes.
        np.ndarray(len(good), self.format.dtype, good)["generator"][rows] = self.records["generator"][rows]
        faults = broken_invariants(data, HAND_AT, rows)  # a corrupt record must not reach the rules
        faults[(faults == 0) & (data[rows] != good[rows]).any(axis=1)] = 1 << REPLAY
        if not faults.any():
            self.call(kernel, rows, *arguments)
            faults = broken_invariants(data, HAND_AT, rows)
        if faults.any():
            data[rows], first = good[rows], np.flatnonzero(faults)[0]
            raise rejection(int(faults[first]), f"table {rows[first]}: ")
        good[rows] = data[rows]

    def play(self, kernel: Callable[..., object], rows: Array, *arguments: Any) -> None:
        """`change`, for a kernel that plays an action at each of `rows`."""
        with self.lock:
            self.make_room()
            self.change(kernel, rows, *arguments)

    def start_episodes(self, rows: Array) -> None:
        """Deal the first hand of a new episode, whatever was being played."""
        self.change(kernels.start_episodes, rows)

    def refuse_masked(self, rows: Array, indices: Array) -> None:
        """With `strict=True`, raise if any of these actions is masked."""
        if self.options.strict:
            refuse_masked(self.options, rows, indices, self.records["menu"][rows])

    def warn_masked(self) -> None:
        if not self._warned:
            self._warned = True
            message = "a masked action was played as check, or else fold; strict=True raises instead"
            warnings.warn(message, MaskedActionWarning, stacklevel=3)

    def play_indices(self, rows: Array, indices: Array) -> Array:
        """Play menu actions that are in range, with a stand-in for each masked one. Returns which were."""
        self.refuse_masked(rows, indices)
        masked = np.empty(len(rows), np.bool_)
        self.play(kernels.play_indices, rows, indices, masked)
        return masked

    def play_actions(self, rows: Array, actions: Array) -> None:
        """Play legal actions, given as rows of kind and amount."""
        self.play(kernels.play_actions, rows, actions)

    def settle(
        self,
        rows: Array,
        chips: Array,
        *,
        by_player: bool = True,
        all_in_ev: bool | None = None,
        once: bool = False,
    ) -> Array:
        """Add finished hands' results to `chips[row]`, and deal on until each table has a turn or stops.

        With `once`, it stops after one hand even if the next is over as soon as it is dealt.
        Returns, for every table, the highest status that a settled hand had.
        """
        statuses = np.zeros(len(self), np.uint8)
        while len(rows := rows[self.records["unsettled"][rows]]):
            for listener in self.listeners:
                listener(rows)
            self.change(kernels.settle_rows, rows, chips, by_player, all_in_ev, statuses)
            if once:
                break
        return statuses

    # Reading

    def observations(
        self, rows: Array, seats: Array = TO_ACT, observation: ObserverSpec = "flat"
    ) -> Observation:
        """New observations for these seats, by default those to act: all zeros where there is none."""
        observer, layout = observer_of(observation), self.options.layout
        out = observer.empty(layout, len(rows))
        self.call(observer.write, rows, seats, out)
        return out

    def masks(self, rows: Array, seats: Array = TO_ACT) -> Array:
        """int8 `[rows, actions]`, likewise."""
        masks = np.empty((len(rows), self.options.num_actions), np.int8)
        self.call(kernels.write_masks, rows, seats, masks)
        return masks

    def observe(
        self, rows: Array, seats: Array | None = None, observation: ObserverSpec = "flat"
    ) -> tuple[Observation, Array]:
        """`observations` and `masks` together."""
        seats = TO_ACT if seats is None else seats
        return self.observations(rows, seats, observation), self.masks(rows, seats)

    def actions_of(self, rows: Array, indices: Array) -> Array:
        """Menu actions as rows of kind and amount."""
        actions = np.zeros((len(rows), 2), np.int64)
        self.call(kernels.actions_of, rows, indices, actions)
        return actions

    def nearest(self, rows: Array, actions: Array) -> Array:
        """The unmasked menu actions that are closest to rows of kind and amount; -1 where a hand is over."""
        indices = np.full(len(rows), -1)
        self.call(kernels.nearest_indices, rows, actions, indices)
        return indices

    def uniforms(self, rows: Array) -> Array:
        """A random number for each row, from that table's own generator."""
        out = np.empty(len(rows))
        self.call(kernels.draw_uniforms, rows, out)
        return out

    def busted(self, rows: Array) -> Array:
        """`[rows, seats]`: who is out of a game."""
        out = np.empty((len(rows), self.options.num_players), np.bool_)
        self.call(kernels.find_busted, rows, out)
        return out

    def episodes(self, rows: Array) -> Array:
        """A number for each table that changes with each of its episodes."""
        numbers: Array = self.records["hand_number"][rows] - self.records["episode_hands"][rows]
        return numbers

    def state(self, row: int) -> State:
        """A copy of one table's hand."""
        with self.lock:
            state = State(self.format.read_hand(self.data, row), self.config, None)
        if row in self._posts and self._posts[row][0] == self.records["hand_number"][row]:
            state._posts = self._posts[row][1]
        blinds = state._number("small_blind"), state._number("big_blind")
        if blinds != (self.config.small_blind, self.config.big_blind):
            state._config = risen_blinds(self.config, *blinds)
        return state

    def line_keys(self, rows: Array) -> Array:
        """uint64 `[rows]`: a hash of every action of the hand, and of nothing else."""
        keys = np.empty(len(rows), np.uint64)
        self.call(kernels.write_line_keys, rows, keys)
        return keys

    def boards(self, rows: Array) -> Array:
        """uint8 `[rows, 5]`, in the order dealt, with NO_CARD for the cards that are not showing."""
        shown = np.take(self.options.config.rules.board_sizes, self.hands["street"][rows])
        return np.where(np.arange(5) < shown[:, None], self.hands["board"][rows], np.uint8(NO_CARD))

    def seen_cards(self, rows: Array) -> tuple[Array, Array]:
        """The cards of the seat to act, uint8 `[rows, hole cards]`, and `boards`."""
        holes = self.hands["seats"]["hole"][rows, self.to_act[rows], : self.options.config.rules.hole_cards]
        return holes, self.boards(rows)

    def legal_actions(self, row: int) -> LegalActions:
        return legal_from(*self.call(kernels.offered, row)) if self.status[row] == PLAYING else NO_ACTIONS

    def player_data(self, row: int, seat: int) -> PlayerData:
        return player_data(self.state(row), seat)

    def simulation_data(self, row: int) -> SimulationData:
        options, players, tallies = (
            self.options,
            self.players[row].tolist(),
            self.records["tally"][row].tolist(),
        )
        amounts, chip_wins, wins = zip(*[tallies[player] for player in players], strict=True)
        won = options.episode == "game" and self.status[row] == EPISODE_OVER
        around = Surroundings(
            players, wins, chip_wins, amounts, tuple(options.bet_sizes), options.add_blind, won
        )
        return public_view(self.state(row), around)
