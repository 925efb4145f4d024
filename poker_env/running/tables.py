"""`Tables`: an array of table records, with what Python keeps beside them."""

import os
import secrets
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

import poker_engine as pe
from poker_engine.cards.text import as_deck
from poker_engine.hand.checks import rejection
from poker_engine.hand.events import save_ring
from poker_engine.hand.state import State, state_of
from poker_engine.observations.views import PlayerData, SimulationData, player_view, table_view
from poker_engine.rules.invariants import REPLAY
from poker_engine.rules.records import EPISODE_OVER, PLAYING, RECENT_ACTIONS, TABLE, Array
from poker_engine.tables.options import TableOptions
from poker_engine.terms import NO_ACTIONS, LegalActions, legal_from
from poker_engine.validation import instance, ordered, seating, seed_value
from poker_env.running import kernels

PathLike = str | os.PathLike[str]
FIRST_ROW = np.zeros(1, np.int64)


class MaskedActionWarning(UserWarning):
    """A masked action was played as check, or else fold. Each env gives it once."""


def seed_or_entropy(seed: int | None) -> int:
    # A drawn seed is reported in JSON, whose readers may keep only 53 bits.
    return secrets.randbits(53) if seed is None else seed_value(seed)


def require_a_decision(options: TableOptions) -> None:
    """Refuse options under which an episode could be over before anybody acts."""
    stacks = options.smallest_stacks
    if min(stacks) > options.ante + options.big_blind + options.big_blind_ante:
        return
    for button in range(options.num_players):
        if pe.is_terminal(pe.new_hand(options.config, stacks, button, range(52))):
            raise _no_decision(stacks)


def _no_decision(stacks: list[int]) -> ValueError:
    return ValueError(
        f"with stacks {stacks}, the forced bets alone can end the hand: give the players more chips"
    )


def spot_in(options: Mapping[str, Any] | None) -> dict[str, Any]:
    """The part of a reset's options that sets up a spot. PettingZoo wants other keys ignored."""
    if options is None:
        return {}
    instance("options", options, Mapping)
    return {name: options[name] for name in ("deck", "button", "stacks") if options.get(name) is not None}


def as_indices(actions: Any, count: int, num_actions: int, name: str = "actions") -> Array:
    """Menu actions as contiguous int64, after checking their type, shape and range."""
    try:
        indices = np.asarray(actions)
    except ValueError as error:
        raise ValueError(f"{name} must have shape ({count},): {error}") from None
    if indices.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, got dtype {indices.dtype}")
    if indices.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},), got {indices.shape}")
    wide = np.ascontiguousarray(indices, np.int64)
    if (row := kernels.first_outside(wide, num_actions)) >= 0:
        raise ValueError(f"{name}[{row}] is {indices[row]}, outside the action range 0 to {num_actions - 1}")
    return wide


class Tables:
    """Many tables with the same options. `rows` is always an int64 array of distinct table numbers."""

    def __init__(self, count: int, options: TableOptions, history: PathLike | None = None) -> None:
        require_a_decision(options)
        self.options = options
        self.records = np.zeros(count, TABLE)
        self.earlier: dict[int, list[int]] = defaultdict(list)  # only for tables that have had a long hand
        self.writer = None
        if history is not None:
            from poker_env.histories.writer import HistoryWriter

            self.writer = HistoryWriter(history)
        self._good: Array | None = None  # in checked mode, the records after the last verified transition
        self._warned = False
        self._bind()

    def _bind(self) -> None:
        self.settings = self.options._settings
        self.hands = self.records["hand"]
        self.status = self.records["status"]
        self.to_act = self.hands["to_act"]
        self.num_actions = self.hands["num_actions"]
        self.players = self.records["player"][:, : self.options.num_players]

    def __getstate__(self) -> dict[str, Any]:
        """A copy does not write to the history: its hands would be mixed up with the original's."""
        kept = {name: getattr(self, name) for name in ("options", "records", "earlier", "_good", "_warned")}
        return {**kept, "writer": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._bind()

    def all_rows(self) -> Array:
        return np.arange(len(self.records))

    def seed(self, seed: int, numbers: Any = None, first_hands: Any = 0, luck_streams: Any = 0) -> None:
        """Start every table afresh. Row i is the seed's table `numbers[i]`, by default table i."""
        count = len(self.records)
        numbers = self.all_rows() if numbers is None else np.full(count, numbers, np.int64)
        self.records.view(np.uint8)[:] = 0
        kernels.set_tables(
            self.records, self.settings, np.uint64(seed), numbers, np.full(count, first_hands, np.int64)
        )
        self.records["luck_stream"] = luck_streams
        self._trust()

    def _trust(self) -> None:
        if self.options.check_invariants:
            self._good = self.records.copy()

    def abandon(self, rows: Array) -> None:
        """Make the next deal start a new episode."""
        self.status[rows] = EPISODE_OVER
        if self._good is not None:
            self._good["status"][rows] = EPISODE_OVER

    def change(self, kernel: Callable[..., None], rows: Array, *arguments: Any) -> None:
        """Run a kernel that moves `rows` on, by no more actions than fill their rings."""
        if self._good is not None:
            self._verify(rows, self._good, untouched=True)
        kernel(self.records, self.settings, rows, *arguments)
        if self._good is not None:
            self._verify(rows, self._good, untouched=False)
            self._good[rows] = self.records[rows]
        self.save_rings(rows)

    def save_rings(self, rows: Array) -> None:
        counts = self.num_actions[rows]
        for row in rows[(counts % RECENT_ACTIONS == 0) & (counts > 0)].tolist():
            save_ring(self.hands[row], self.earlier[row])

    def _verify(self, rows: Array, good: Array, untouched: bool) -> None:
        """On any fault, rebuild all of `rows` from their last good events and raise."""
        faults = np.empty(len(rows), np.int64)
        kernels.find_broken(self.records, rows, faults)
        if untouched:
            now, then = (
                tables.view(np.uint8).reshape(len(tables), -1)[rows] for tables in (self.records, good)
            )
            drawn = slice(TABLE.fields["luck"][1], TABLE.fields["luck"][1] + 8)  # type: ignore[index]
            now[:, drawn] = then[:, drawn]
            faults[(faults == 0) & (now != then).any(axis=1)] = 1 << REPLAY
        if not faults.any():
            return
        self.records[rows] = good[rows]
        for row in rows[faults != 0].tolist():
            if self.hands["seated"][row]:
                self.hands[row] = pe.replay(pe.events(self.state(row)))._hands[0]
                good[row] = self.records[row]
        first = int(np.argmax(faults != 0))
        raise rejection(int(faults[first]), f"table {rows[first]}: ")

    def deal(self, rows: Array) -> None:
        self.change(kernels.deal, rows)

    def set_up(self, seed: int | None, spot: Mapping[str, Any], learner: bool = False) -> None:
        """Start an episode at the only table, with the `deck`, `button` or `stacks` that `spot` gives."""
        trial = Tables(1, self.options)
        if seed is None:
            trial.records[:] = self.records
            trial.abandon(FIRST_ROW)
        else:
            trial.seed(seed)
        deck_seed = np.uint64(kernels.seat_first(trial.records, self.settings))
        hand, players = trial.hands[0], self.options.num_players
        stacks = hand["stack"][:players].tolist() if spot.get("stacks") is None else spot["stacks"]
        button = spot.get("button")
        if button is None:
            order = np.roll(np.arange(players), -int(hand["button"])).tolist()
            with_chips = {seat for seat, chips in enumerate(ordered("stacks", stacks)) if chips != 0}
            button = next((seat for seat in order if seat in with_chips), 0)
        stacks, hand["button"] = seating(stacks, button)
        if len(stacks) != players:
            raise ValueError(f"stacks has {len(stacks)} values for num_players={players}")
        if learner and not stacks[trial.players[0].argmin()]:
            raise ValueError(f"the learner needs chips, got stacks {stacks}")
        hand["stack"][:players] = stacks
        shuffle = spot.get("deck") is None
        deck = np.empty(52, np.uint8) if shuffle else as_deck(spot["deck"])
        kernels.deal_first(trial.records, self.settings, deck_seed, deck, shuffle)
        if trial.status[0] != PLAYING:
            raise _no_decision(stacks)
        self.records[:] = trial.records
        self._trust()

    def refuse_masked(self, rows: Array, indices: Array, menus: Array | None = None) -> None:
        """With `strict=True`, raise if any of these actions is masked."""
        if not self.options.strict:
            return
        menus = self.records["menu"][rows] if menus is None else menus
        masked = menus >> indices & 1 == 0
        if masked.any():
            i = int(np.argmax(masked))
            names = self.options.action_names
            legal = ", ".join(
                f"{index} ({name})" for index, name in enumerate(names) if menus[i] >> index & 1
            )
            where = f" at table {rows[i]}" if len(rows) > 1 else ""
            raise ValueError(
                f"action {indices[i]} ({names[indices[i]]}) is masked{where}; the legal actions are {legal}"
            )

    def warn_masked(self) -> None:
        if not self._warned:
            self._warned = True
            message = "a masked action was played as check, or else fold; strict=True raises instead"
            warnings.warn(message, MaskedActionWarning, stacklevel=3)

    def play_indices(self, rows: Array, indices: Array) -> Array:
        """Play menu actions that are in range. Returns which were masked."""
        self.refuse_masked(rows, indices)
        masked = np.empty(len(rows), np.bool_)
        self.change(kernels.play_indices, rows, indices, masked)
        if masked.any():
            self.warn_masked()
        return masked

    def play_actions(self, rows: Array, actions: Array) -> None:
        """Play legal actions, given as rows of kind and amount."""
        self.change(kernels.play_actions, rows, actions)

    def observe(self, rows: Array, seats: Array | None = None) -> tuple[Array, Array]:
        """New arrays of observations and masks, by default of the seats to act."""
        seats = (self.to_act[rows] if seats is None else seats).astype(np.int64)
        observations = np.empty((len(rows), self.options.layout.size), np.float32)
        masks = np.empty((len(rows), self.options.num_actions), np.int8)
        kernels.observe_rows(self.records, self.settings, rows, seats, observations, masks)
        return observations, masks

    def with_menu(self, rows: Array, options: TableOptions) -> "Tables":
        """Copies of these tables that offer another action menu."""
        copies = Tables(len(rows), options)
        copies.records[:] = self.records[rows]
        kernels.set_menus(copies.records, copies.settings)
        return copies

    def uniforms(self, rows: Array) -> Array:
        """A random number for each row, from that table's own generator."""
        out = np.empty(len(rows))
        kernels.draw_uniforms(self.records, rows, out)
        return out

    def results(self, rows: Array, all_in_ev: bool = False) -> Array:
        """The chips that each seat won or lost in finished hands."""
        players = self.options.num_players
        if all_in_ev:
            expected = np.empty((len(rows), players))
            kernels.expected_results(self.records, self.records[rows], rows, expected)
            return expected
        net: Array = self.hands["payout"][rows, :players] - self.hands["committed"][rows, :players]
        return net

    def record(self, rows: Array, names: Callable[[int], Sequence[str]] | None = None) -> None:
        """Append finished hands to the history, if there is one. `names(row)` lists the players."""
        if self.writer is None:
            return
        for row in rows.tolist():
            players = self.players[row].tolist()
            labels = [f"player_{player}" for player in range(len(players))] if names is None else names(row)
            self.writer.write(self.state(row), [labels[player] for player in players])

    def state(self, row: int) -> State:
        return state_of(self.hands[row], self.options.config, self.earlier.get(row, []))

    def legal_actions(self, row: int) -> LegalActions:
        if self.status[row] != PLAYING:
            return NO_ACTIONS
        return legal_from(*kernels.offered(self.records, self.settings, row))

    def player_data(self, row: int, seat: int) -> PlayerData:
        return player_view(self.hands[row], seat)

    def simulation_data(self, row: int) -> SimulationData:
        return table_view(self.records[row], self.earlier.get(row, []), self.options)
