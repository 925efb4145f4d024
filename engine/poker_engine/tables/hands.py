"""`Hands`: many hands at once, which can be copied and branched."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from poker_engine.hand.state import State
from poker_engine.observations.observers import Observation, ObserverSpec
from poker_engine.rules.records import NO_CARD, Array
from poker_engine.tables import kernels
from poker_engine.tables.actions import as_indices, as_integers, refuse_masked
from poker_engine.tables.options import TableOptions
from poker_engine.tables.setups import require_same_table
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action
from poker_engine.validation import instance, ordered, seed_or_entropy, whole


class RowError(IndexError, ValueError):
    """There is no such row."""


class Hands:
    """Hands at one kind of table, a row each. Make them with `deal` or `of`. Every array returned is new.

    >>> children, parents, actions = Hands.deal(2, seed=1, variant="kuhn").expand()
    >>> parents.tolist(), actions.tolist()
    ([0, 0, 1, 1], [1, 2, 1, 2])
    """

    __slots__ = ("_tables",)

    def __init__(self, tables: Tables) -> None:
        if not isinstance(tables, Tables):
            raise TypeError("make Hands with Hands.deal(count) or Hands.of(states)")
        self._tables = tables

    @classmethod
    def deal(cls, count: int, seed: int | None = None, **options: Any) -> "Hands":
        """New hands: those that a `BatchEnv` with this seed starts with. Keywords are table options."""
        tables = Tables(whole("count", count, 1, 2**31 - 1), TableOptions.from_keywords(options))
        tables.seed(seed_or_entropy(seed))
        tables.start_episodes(tables.all_rows())
        return cls(tables)

    @classmethod
    def of(cls, states: Sequence[State], **options: Any) -> "Hands":
        """Copies of states. They give the variant, seats and stakes; keywords are other table options."""
        states = ordered("states", states)
        if not states:
            raise ValueError("Hands.of needs at least one state")
        instance("state 0", states[0], State)
        config = states[0].config
        names = ["variant", "small_blind", "big_blind", "rake", "rake_cap"]
        names += [] if options.get("spot") else ["ante", "big_blind_ante", "straddle"]
        known = {"num_players": states[0].num_seats} | {name: getattr(config, name) for name in names}
        table = TableOptions.from_keywords(known | options)
        # Without its ranges, a spot is a hand that starts on a later street, for which there is no option.
        wanted = table.config if table.spot else table.config.starting_on(config.first_street)
        for number, state in enumerate(states):
            require_same_table(state, config if config == wanted else wanted, table, f"state {number}")
        return cls(Tables.holding(states, table))

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"<Hands: {len(self):,} of {self.options.variant}, {self.done.sum():,} of them over>"

    def __copy__(self) -> "Hands":
        return self[:]

    @property
    def options(self) -> TableOptions:
        return self._tables.options

    @property
    def seat(self) -> Array:
        """int64 `[n]`: the seat to act, or -1 where the hand is over."""
        return self._tables.to_act.astype(np.int64)

    @property
    def done(self) -> Array:
        """bool `[n]`"""
        return self._tables.to_act < 0

    @property
    def rewards(self) -> Array:
        """float64 `[n, seats]`, in big blinds: 0 until the hand is over."""
        rewards = np.empty((len(self), self.options.num_players))
        self._tables.call(kernels.write_rewards, rewards)
        return rewards

    def _seats_in(self, field: str) -> Array:
        seats: Array = self._tables.hands[field][:, None] >> np.arange(self.options.num_players) & 1 != 0
        return seats

    @property
    def in_hand(self) -> Array:
        """bool `[n, seats]`: dealt in, and has not folded."""
        return self._seats_in("live")

    @property
    def hole_cards(self) -> Array:
        """uint8 `[n, seats, 2]`, hidden cards included, with 255 where there is no card."""
        cards: Array = self._tables.hands["seats"]["hole"].copy()
        cards[~self._seats_in("seated")] = NO_CARD
        cards[:, :, self.options.config.rules.hole_cards :] = NO_CARD
        return cards

    @property
    def board(self) -> Array:
        """uint8 `[n, 5]`, with 255 for the cards that are not showing."""
        return self._tables.boards(self._tables.all_rows())

    def observation(self, observation: ObserverSpec = "flat") -> Observation:
        """What the seat to act sees: float32 `[n, d]`, or for `"tokens"` a dict of arrays with a row a hand.

        A finished row is all zeros.
        """
        return self._tables.observations(self._tables.all_rows(), observation=observation)

    def action_mask(self) -> Array:
        """int8 `[n, a]`. A finished row is all zeros."""
        return self._tables.masks(self._tables.all_rows())

    def info_keys(self) -> Array:
        """uint64 `[n]`: the `info_key` of each row, and 0 where the hand is over."""
        keys = np.empty(len(self), np.uint64)
        self._tables.call(kernels.write_keys, keys)
        return keys

    def _rows(self, rows: Any) -> Array:
        if isinstance(rows, slice):
            return np.arange(*rows.indices(len(self)))
        chosen = np.atleast_1d(np.asarray(rows))
        if chosen.dtype == bool:
            if chosen.shape != (len(self),):
                raise RowError(f"a boolean mask of rows must have shape ({len(self)},), got {chosen.shape}")
            return np.flatnonzero(chosen)
        chosen = as_integers(chosen, len(chosen), "rows")
        if (outside := (chosen >= len(self)) | (chosen < -len(self))).any():
            raise RowError(f"row {chosen[outside][0]} is out of range for {len(self):,} hands")
        return chosen.astype(np.int64) % max(len(self), 1)

    def __getitem__(self, rows: Any) -> "Hands":
        """Copies of some rows: a slice, a boolean mask, or row numbers, which may repeat."""
        return Hands(self._tables.take(self._rows(rows)))

    def state(self, row: int) -> State:
        """A copy of one hand."""
        return self._tables.state(int(self._rows(whole("row", row, -(2**62)))[0]))

    def apply(self, indices: Any) -> None:
        """Play a menu action in each row, in place. Finished rows are left alone, whatever their index."""
        tables, given = self._tables, as_integers(indices, len(self), "indices")
        with tables.lock:
            playing = ~self.done
            chosen = as_indices(given * playing, len(self), self.options.num_actions, "indices")
            rows = np.flatnonzero(playing)
            refuse_masked(self.options, rows, chosen[rows], tables.records["menu"][rows], "row")
            tables.play_indices(rows, chosen[rows])

    def expand(self) -> tuple["Hands", Array, Array]:
        """The children by every unmasked action of every unfinished row, their parents, and the actions."""
        children, parents, actions = self._tables.expand()
        return Hands(children), parents, actions

    def resample(self, seed: int | None = None) -> "Hands":
        """Deal anew, in place, all that the seat to act cannot see. Returns these hands.

        Each row gets its own deal, which does not depend on the cards that it replaces. In a spot, the other
        hand is drawn from its range. Finished rows are left alone.
        """
        if (row := self._tables.call(kernels.redeal_hidden, np.uint64(seed_or_entropy(seed)))) >= 0:
            raise ValueError(f"in row {row}, the cards in sight leave no hand in the other player's range")
        self._tables.mark_verified()
        return self

    def _cards(self, name: str, cards: Any, widths: range) -> Array:
        given = np.asarray(cards)
        if given.ndim != 2 or len(given) != len(self) or given.shape[1] not in widths:
            width = widths[0] if len(widths) == 1 else f"up to {widths[-1]}"
            raise ValueError(f"{name} must have shape [{len(self)}, {width}], got {given.shape}")
        in_deck = np.zeros(53, bool)
        in_deck[list(self.options.config.rules.deck)] = True
        if given.size and not (
            given.dtype.kind in "iu"
            and given.min() >= 0
            and in_deck.take(given.astype(np.int64), mode="clip").all()
        ):
            raise ValueError(f"{name} must be cards of the deck of {self.options.variant}")
        return given.astype(np.uint8)

    def with_cards(self, hole: Any = None, board: Any = None) -> "Hands":
        """Copies in which the seat to act holds `hole[row]`, and the board starts with `board[row]`.

        It is for asking about a whole range at once. Hidden cards that are in the way are swapped out.
        """
        rules = self.options.config.rules
        if self.done.any():
            raise ValueError(f"the hand in row {self.done.argmax()} is over, so no seat is to act")
        if hole is not None:
            hole = self._cards("hole", hole, range(rules.hole_cards, rules.hole_cards + 1))
        board = () if board is None else self._cards("board", board, range(rules.board_sizes[-1] + 1))
        return Hands(self._tables.with_cards(self._tables.all_rows(), hole, board))

    def nearest(self, actions: Sequence[Action]) -> Array:
        """For an exact action in each row, the closest unmasked menu action.

        It is -1 where the hand is over.
        """
        actions = ordered("actions", actions)
        if len(actions) != len(self):
            raise ValueError(f"expected an action for each of {len(self):,} hands, got {len(actions):,}")
        for action in actions:
            instance("an action", action, Action)
        exact = np.array([(action.kind, action.amount) for action in actions], np.int64).reshape(-1, 2)
        return self._tables.nearest(self._tables.all_rows(), exact)


def tables_of(hands: Hands) -> Tables:
    """The tables behind some hands, for the packages that seat agents at them."""
    return hands._tables
