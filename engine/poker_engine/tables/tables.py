"""`Tables`: many tables that deal, play and settle hands. Everything that plays on uses it."""

import functools
import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from poker_engine.cards.text import card_str
from poker_engine.compiled.known import Known
from poker_engine.hand.state import State, is_terminal
from poker_engine.rules.records import MAX_SEATS, Array
from poker_engine.tables import kernels
from poker_engine.tables.actions import MaskedActionWarning, refuse_masked
from poker_engine.tables.options import TableOptions
from poker_engine.tables.reading import TableReader
from poker_engine.tables.settings import settings_of
from poker_engine.terms import TableConfig
from poker_engine.validation import flag

FIRST_ROW = np.zeros(1, np.int64)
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


def checked_all_in_ev(all_in_ev: Any, options: TableOptions) -> bool | None:
    """An env's `all_in_ev`, as `Tables.settle` takes it: None leaves that code out of the kernels."""
    if flag("all_in_ev", all_in_ev) and options.reward == "prize":
        raise ValueError('all_in_ev applies to the rewards "chips" and "icm", but not to "prize"')
    return bool(all_in_ev) or None


class Tables(TableReader):
    """Many tables with the same options, each of which deals hand after hand.

    With `one_episode` a table stops at the end of an episode, and with `learner` also when player 0 has
    busted. Settling hands out chips; or with `rewards`, the table's `reward`, which may be in prizes.
    """

    def __init__(
        self,
        count: int,
        options: TableOptions,
        *,
        one_episode: bool = False,
        learner: bool = False,
        rewards: bool = False,
    ) -> None:
        require_a_decision(options)
        self._set_up(count, options, (one_episode, learner, rewards))

    def _set_up(self, count: int, options: TableOptions, modes: tuple[bool, bool, bool]) -> None:
        super().__init__(count, options, settings_of(options, *modes))
        self._modes, self.has_learner = modes, modes[1]
        #: Each is called with the rows whose hands are over, just before those are settled.
        self.listeners: list[Callable[[Array], object]] = []
        self.seeding = -1  # changes whenever the deals start over
        #: Set where bots will play so many hands that a kernel for this shape of table is worth compiling.
        self.shape: Known = ()
        self._warned = False

    @classmethod
    def holding(cls, states: Sequence[State], options: TableOptions) -> "Tables":
        """New tables with no past, around copies of hands. One with too few seats gets empty ones."""
        tables = object.__new__(cls)
        tables._set_up(len(states), options, (False, False, False))
        tables.records["player"], tables.records["episode_hands"] = np.arange(MAX_SEATS), 1
        if states:
            if states[0].config != options.config:
                tables.config = states[0].config
            tables.put(tables.all_rows(), states)
        return tables

    def _around(self, data: Array, parents: Array) -> "Tables":
        """Tables like these, without the listeners, around rows that were copied from the rows `parents`."""
        copies = object.__new__(Tables)
        copies.__setstate__(self.__getstate__())
        copies.data, copies._posts = data, {}
        if self._posts:
            for child in np.flatnonzero(np.isin(parents, list(self._posts))).tolist():
                copies._posts[child] = self._posts[int(parents[child])]
        copies.mark_verified()
        return copies

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state["listeners"] = []
        return state

    def __deepcopy__(self, memo: Any) -> "Tables":
        return self.take(self.all_rows())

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
                if self.options.levels:
                    self._set_level(row, state.config)
            self.call(kernels.set_menus, rows)
            self.mark_verified()

    def _set_level(self, row: int, config: TableConfig) -> None:
        """Move a table to the start of the level that has these stakes, unless it is at such a level."""
        stakes, levels = (config.small_blind, config.big_blind, config.ante), self.options.levels
        if stakes in levels and stakes != levels[self.call(kernels.level_at, row)[0]]:
            self.records["episode"]["clock"][row] = levels.index(stakes) * (self.options.level_hands or 0)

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
            copies.options, copies.settings = options, settings_of(options, *self._modes)
            copies.call(kernels.set_menus, copies.all_rows())
            copies.mark_verified()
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
        copies.mark_verified()
        return copies

    def replace_with(self, copy: "Tables") -> None:
        """Keep the changes that were made to a copy of all these tables."""
        with self.lock:
            self._move_to(copy.data, copy.format)
            self.seeding, self._posts, self._room = copy.seeding, copy._posts, copy._room
            self.mark_verified()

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
        self._posts = {row: posts for row, posts in self._posts.items() if row not in rows}
        self.mark_verified()

    def seed_agents(self, seeds: Any) -> None:
        """Set the generators that agents draw from: one uint64, or one a table."""
        self.records["generator"] = seeds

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
        totals: Array,
        *,
        by_player: bool = True,
        all_in_ev: bool | None = None,
        once: bool = False,
    ) -> Array:
        """Add finished hands' results to `totals[row]`, and deal on until each table has a turn or stops.

        With `once`, it stops after one hand even if the next is over as soon as it is dealt.
        Returns, for every table, the highest status that a settled hand had.
        """
        statuses = np.zeros(len(self), np.uint8)
        while len(rows := rows[self.records["unsettled"][rows]]):
            for listener in self.listeners:
                listener(rows)
            self.change(kernels.settle_rows, rows, totals, by_player, all_in_ev, statuses)
            if once:
                break
        return statuses

    def uniforms(self, rows: Array) -> Array:
        """A random number for each row, from that table's own generator."""
        out = np.empty(len(rows))
        self.call(kernels.draw_uniforms, rows, out)
        return out
