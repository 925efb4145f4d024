"""`Tables`: an array of table records, with what Python keeps beside them. Everything that plays uses it."""

import functools
import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from poker_engine import recycling
from poker_engine.cards.text import card_str
from poker_engine.hand.checks import checked_change
from poker_engine.hand.events import Acted, Posted, history_with
from poker_engine.hand.state import State
from poker_engine.hand.transitions import is_terminal
from poker_engine.memory import require_memory
from poker_engine.observations.views import PlayerData, SimulationData, Surroundings, player_data, public_view
from poker_engine.rules.records import EPISODE_OVER, HAND, MAX_SEATS, PLAYING, RECENT_ACTIONS, TABLE, Array
from poker_engine.tables import kernels
from poker_engine.tables.actions import MaskedActionWarning, refuse_masked
from poker_engine.tables.options import TableOptions
from poker_engine.tables.settings import settings_of
from poker_engine.terms import NO_ACTIONS, LegalActions, legal_from, risen_blinds

T = TypeVar("T")
FIRST_ROW = np.zeros(1, np.int64)
_BYTES = np.dtype((np.void, TABLE.itemsize))  # numpy copies this whole, and a record field by field
_SEEDINGS = itertools.count()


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
    """

    def __init__(
        self, count: int, options: TableOptions, *, one_episode: bool = False, learner: bool = False
    ) -> None:
        require_a_decision(options)
        require_memory(count * TABLE.itemsize, f"{count:,} tables")
        self._set(recycling.zeros((count,), TABLE), options)
        self._stops, self._blank = (one_episode, learner), True

    def _set(self, records: Array, options: TableOptions) -> None:
        self.records, self.options, self.settings = records, options, settings_of(options)
        self.config = options.config
        #: Each is called with the rows whose hands are over, just before those are settled.
        self.listeners: list[Callable[[Array], object]] = []
        self.seeding = -1  # changes whenever the deals start over
        self._stops, self._blank = (False, False), False
        self._saved_history: dict[
            int, tuple[Acted, ...]
        ] = {}  # the history of a long hand when its ring last filled
        self._posts: dict[
            int, tuple[int, tuple[Posted, ...]]
        ] = {}  # a hand's number, and its own forced bets
        self._good: Array | None = None  # in checked mode, the records after the last verified change
        self._warned = False

    @classmethod
    def around(cls, records: Array, options: TableOptions) -> "Tables":
        tables = cls.__new__(cls)
        tables._set(records, options)
        return tables

    @classmethod
    def holding(cls, states: Sequence[State], options: TableOptions) -> "Tables":
        """New tables with no past, around copies of hands. One with too few seats gets empty ones."""
        tables = cls.around(np.zeros(len(states), TABLE), options)
        tables.records["player"] = np.arange(MAX_SEATS)
        tables.records["episode_hands"] = 1
        if states:
            tables.config = states[0].config
            tables.put(tables.all_rows(), states)
        return tables

    def put(self, rows: Array, states: Sequence[State]) -> None:
        """Replace the hands at these tables."""
        self.hands[rows] = np.frombuffer(b"".join([state._record for state in states]), HAND)
        self.hands["num_seats"][rows] = self.options.num_players
        for row, state in zip(rows.tolist(), states, strict=True):
            if state._saved_history:
                self._saved_history[row] = state._saved_history
            if state._posts is not None:
                self._posts[row] = int(self.records["hand_number"][row]), state._posts
        kernels.set_menus(self.records, self.settings, rows)
        self.trust()

    def take(self, rows: Array, options: TableOptions | None = None) -> "Tables":
        """Copies of these tables, without the listeners. Other `options` give them another menu."""
        require_memory(len(rows) * TABLE.itemsize, f"{len(rows):,} hands")
        records = recycling.empty((len(rows),), TABLE)
        self.records.view(_BYTES).take(rows, out=records.view(_BYTES), mode="clip")
        copies = self.offspring(records, rows, options)
        if options is not None:
            kernels.set_menus(copies.records, copies.settings, copies.all_rows())
        copies.trust()
        return copies

    def offspring(self, records: Array, parents: Array, options: TableOptions | None = None) -> "Tables":
        """Tables around records that came from the rows `parents`, and share their past."""
        copies = Tables.around(records, options or self.options)
        copies.config, copies.seeding, copies._stops, copies._warned = (
            self.config,
            self.seeding,
            self._stops,
            self._warned,
        )
        if self._saved_history or self._posts:
            for child in np.flatnonzero(np.isin(parents, [*self._saved_history, *self._posts])).tolist():
                parent = int(parents[child])
                if parent in self._saved_history:
                    copies._saved_history[child] = self._saved_history[parent]
                if parent in self._posts:
                    copies._posts[child] = self._posts[parent]
        return copies

    def become(self, other: "Tables") -> None:
        """Take over all that a copy of these tables now holds."""
        self.records.view(_BYTES)[:] = other.records.view(_BYTES)
        self._blank = False
        self.seeding, self._saved_history, self._posts = other.seeding, other._saved_history, other._posts
        self.trust()

    def __deepcopy__(self, memo: Any) -> "Tables":
        return self.take(self.all_rows())

    def __getstate__(self) -> dict[str, Any]:
        kept = ("records", "options", "config", "_stops", "_saved_history", "_posts", "_good", "_warned")
        return {name: getattr(self, name) for name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(state["records"], state["options"])
        vars(self).update(state)

    def __len__(self) -> int:
        return len(self.records)

    def all_rows(self) -> Array:
        return np.arange(len(self.records))

    @functools.cached_property
    def hands(self) -> Array:
        return self.records["hand"]

    @functools.cached_property
    def as_bytes(self) -> tuple[Array, Array]:
        """The records and the settings, for the kernels in `single.py`."""
        return self.records.view(np.uint8), self.settings.view(np.uint8)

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
        if not self._blank:
            self.records.view(np.uint8).reshape(len(self), -1)[slice(None) if rows is None else rows] = 0
        self._blank = False
        rows = self.all_rows() if rows is None else rows
        plans = np.empty((4, len(rows)), np.int64)
        plans[0], plans[1], plans[2], plans[3] = (
            rows if numbers is None else numbers,
            first_hands,
            generator_streams,
            hands,
        )
        kernels.start_tables(self.records, self.settings, rows, np.full(len(rows), seed, np.uint64), plans)
        if any(self._stops):
            self.records["one_episode"], self.records["has_learner"] = self._stops
        self.seeding = next(_SEEDINGS)
        self._posts.clear()
        self.trust()

    def trust(self) -> None:
        """In checked mode, take the records as they now are to be good."""
        if self.options.check_invariants:
            self._good = self.records.copy()

    def call(self, kernel: Callable[..., T], *arguments: Any) -> T:
        """Run a kernel on the records and the settings. It must play no action: `change` is for that."""
        return kernel(self.records, self.settings, *arguments)

    def seed_agents(self, seeds: Any) -> None:
        """Set the generators that agents draw from: one uint64, or one a table."""
        self.records["generator"] = seeds

    def tally(self, name: str) -> Array:
        """`[tables, players]`: one of the counters."""
        counts: Array = self.records[name][:, : self.options.num_players].astype(np.int64)
        return counts

    def with_cards(self, rows: Array, holes: Array | None, board: Any = ()) -> "Tables":
        """Copies of unfinished rows, in which the seat to act holds `holes[i]` and the board starts so.

        `board` is one for all, or one a row. Hidden cards that are in the way are swapped out.
        """
        copies, board = self.take(rows), np.asarray(board, np.uint8)
        holes = np.empty((len(rows), 0), np.uint8) if holes is None else np.array(holes, np.uint8, order="C")
        boards = np.broadcast_to(board, (len(rows), board.shape[-1])).copy()
        row, card = kernels.place_cards(copies.records, holes, boards)
        if row >= 0:
            raise ValueError(f"duplicate card {card_str(card)} in row {row}")
        copies.trust()
        return copies

    def change(self, kernel: Callable[..., object], rows: Array, *arguments: Any) -> None:
        """Run a kernel that moves `rows` on, by no more actions than fill their rings."""
        if self._good is None:
            kernel(self.records, self.settings, rows, *arguments)
        else:
            self._good["generator"][rows] = self.records["generator"][
                rows
            ]  # agents draw from it between changes
            checked_change(
                self.records, self._good, rows, lambda: kernel(self.records, self.settings, rows, *arguments)
            )
        self.save_rings(rows)

    def save_rings(self, rows: Array) -> None:
        counts = self.hands["actions_played"][rows]
        if len(rows) and counts.max() >= RECENT_ACTIONS:
            for row in rows[(counts % RECENT_ACTIONS == 0) & (counts > 0)].tolist():
                ring, count = self.hands["history"][row].tolist(), int(self.hands["actions_played"][row])
                self._saved_history[row] = history_with(self._saved_history.get(row, ()), ring, count)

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
        """Play menu actions that are in range, and a stand-in for each masked one.

        Returns which were masked.
        """
        self.refuse_masked(rows, indices)
        masked = np.empty(len(rows), np.bool_)
        self.change(kernels.play_indices, rows, indices, masked)
        return masked

    def play_actions(self, rows: Array, actions: Array) -> None:
        """Play legal actions, given as rows of kind and amount."""
        self.change(kernels.play_actions, rows, actions)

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
        statuses, unsettled = np.zeros(len(self), np.uint8), self.records["unsettled"]
        while len(rows := rows[unsettled[rows]]):
            for listener in self.listeners:
                listener(rows)
            self.change(kernels.settle_rows, rows, chips, by_player, all_in_ev, statuses)
            if once:
                break
        return statuses

    def observe(self, rows: Array, seats: Array | None = None) -> tuple[Array, Array]:
        """New observations and masks for these seats, by default those to act."""
        observations = recycling.empty((len(rows), self.options.layout.size), np.float32)
        masks = np.empty((len(rows), self.options.num_actions), np.int8)
        seats = np.full(len(rows), -1) if seats is None else seats
        kernels.observe_rows(self.records, self.settings, rows, seats, observations, masks)
        return observations, masks

    def actions_of(self, rows: Array, indices: Array) -> Array:
        """Menu actions as rows of kind and amount."""
        actions = np.empty((len(rows), 2), np.int64)
        kernels.actions_of(self.records, self.settings, rows, indices, actions)
        return actions

    def nearest(self, rows: Array, actions: Array) -> Array:
        """The unmasked menu actions that are closest to rows of kind and amount."""
        indices = np.empty(len(rows), np.int64)
        kernels.nearest_indices(self.records, self.settings, rows, actions, indices)
        return indices

    def uniforms(self, rows: Array) -> Array:
        """A random number for each row, from that table's own generator."""
        out = np.empty(len(rows))
        kernels.draw_uniforms(self.records, rows, out)
        return out

    def busted(self, rows: Array) -> Array:
        """`[rows, seats]`: who is out of a game."""
        out = np.empty((len(rows), self.options.num_players), np.bool_)
        kernels.find_busted(self.records, self.settings, rows, out)
        return out

    def episodes(self, rows: Array) -> Array:
        """A number for each table that changes with each of its episodes."""
        numbers: Array = self.records["hand_number"][rows] - self.records["episode_hands"][rows]
        return numbers

    def state(self, row: int) -> State:
        """A copy of one table's hand."""
        state = State(bytearray(HAND.itemsize), self.config, None, ())
        kernels.copy_hand(self.records, row, state._record)
        if row in self._saved_history:
            count = state._number("actions_played")
            state._saved_history = self._saved_history[row][: count - count % RECENT_ACTIONS]
        if row in self._posts and self._posts[row][0] == self.records["hand_number"][row]:
            state._posts = self._posts[row][1]
        blinds = state._number("small_blind"), state._number("big_blind")
        if blinds != (self.config.small_blind, self.config.big_blind):
            state._config = risen_blinds(self.config, *blinds)
        return state

    def legal_actions(self, row: int) -> LegalActions:
        if self.status[row] != PLAYING:
            return NO_ACTIONS
        return legal_from(*kernels.offered(self.records, self.settings, row))

    def player_data(self, row: int, seat: int) -> PlayerData:
        return player_data(self.state(row), seat)

    def simulation_data(self, row: int) -> SimulationData:
        options, table, players = self.options, self.records[row], self.players[row].tolist()
        wins, chip_wins, amounts = (
            table[name].take(players).tolist() for name in ("wins", "chip_wins", "chip_win_amounts")
        )
        won = options.episode == "game" and self.status[row] == EPISODE_OVER
        around = Surroundings(
            players, wins, chip_wins, amounts, tuple(options.bet_sizes), options.add_blind, won
        )
        return public_view(self.state(row), around)
