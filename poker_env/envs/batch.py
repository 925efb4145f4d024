"""`BatchEnv`: thousands of tables, stepped in one compiled call."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import FIFOCache

from poker_engine.hand.state import State
from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.observers import TO_ACT, ObserverSpec, observer_of
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.records import PLAYING, Array
from poker_engine.tables import kernels
from poker_engine.tables.actions import as_indices
from poker_engine.tables.hands import Hands
from poker_engine.tables.options import TableOptions
from poker_engine.tables.setups import restart
from poker_engine.tables.stepping import (
    DONE,
    HAND_DONE,
    IS_TRUNCATED,
    MASKED,
    OBSERVATION,
    Stepper,
    status_flags,
)
from poker_engine.tables.tables import Tables, checked_all_in_ev
from poker_engine.threads import thread_count
from poker_engine.validation import PathLike, choice, flag, seed_or_entropy, seed_value, whole
from poker_env.envs.steps import Outputs, Step, arrays_in, with_text
from poker_env.envs.text import one_a_table, read_moves
from poker_env.running.descriptions import Descriptions, is_text
from poker_env.running.recording import open_history, record_hands

if TYPE_CHECKING:
    from poker_agents.loading import AgentSpec
    from poker_env.cuda.batch import DeviceBatch
    from poker_env.running.lineup import Lineup

_LINEUPS_KEPT = 16


class _Lineups(FIFOCache[tuple[Any, ...], tuple[list[Any], "Lineup"]]):
    """The latest lineups and their specs, kept so that agents who take turns keep their memories."""

    def __delitem__(self, key: tuple[Any, ...]) -> None:
        self[key][1].leave()
        super().__delitem__(key)


class BatchEnv:
    """`num_tables` tables, each waiting on one seat. A finished table is redealt in the same step.

    What a call returns never changes. With `copy=False`, each call overwrites the arrays of the one before.
    `threads=None` uses every core. A table's deals depend only on `seed` and the table's number.
    `history` appends finished hands to a `.phhs` file. With `all_in_ev`, the reward of an all-in is its
    expected value over the cards to come. `observation` is "flat", "tokens" or "text". Other keywords are
    those of `TableOptions`.

    >>> batch = BatchEnv(64, num_players=6, seed=1)
    >>> step = batch.reset()
    >>> batch.step(batch.actions("random")).rewards.shape
    (64, 6)
    """

    def __init__(
        self,
        num_tables: int,
        *,
        seed: int | None = None,
        threads: int | None = None,
        device: str = "cpu",
        history: PathLike | None = None,
        all_in_ev: bool = False,
        observation: ObserverSpec = "flat",
        copy: bool = True,
        **options: Any,
    ) -> None:
        self._count = count = whole("num_tables", num_tables, 1, 2**31 - 1)
        self._options = table = TableOptions.from_keywords(options)
        self._observer = observer_of("flat" if is_text(observation) else observation, "text")
        self._threads = thread_count(threads)
        choice("device", device, "cpu", "cuda")
        self._seed: int | None = seed_or_entropy(seed)  # None once it has been used
        self._all_in_ev = checked_all_in_ev(all_in_ev, table)
        self._copy = flag("copy", copy)
        self._lineups = _Lineups(_LINEUPS_KEPT)
        self._gpu: DeviceBatch | None = None
        if device == "cuda":
            from poker_env.cuda import require_cuda

            if all_in_ev or history is not None or table.check_invariants or is_text(observation):
                raise ValueError('history, all_in_ev, check_invariants and text need device="cpu"')
            require_cuda()
            from poker_env.cuda import batch

            self._gpu = batch.DeviceBatch(count, table, self._observer, self._copy)
            self._outputs = Outputs(table, self._observer, count, self._copy, self._gpu.empty)
            return
        self._tables = Tables(count, table, rewards=True)
        self._descriptions = Descriptions(self._tables) if is_text(observation) else None
        record_hands(self._tables, open_history(history, table))
        self._bind()

    def _bind(self) -> None:
        self._rows = self._tables.all_rows()
        self._outputs = Outputs(self._options, self._observer, self._count, self._copy)
        self._stepper = Stepper(self._count, self._options, self._observer, self._all_in_ev)

    def __getstate__(self) -> dict[str, Any]:
        if self._gpu is not None:
            raise TypeError('a BatchEnv with device="cuda" cannot be copied or pickled')
        return {**self.__dict__, "_outputs": None, "_stepper": None, "_lineups": _Lineups(_LINEUPS_KEPT)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._bind()

    @property
    def num_tables(self) -> int:
        return self._count

    @property
    def options(self) -> TableOptions:
        return self._options

    @property
    def device(self) -> str:
        return "cpu" if self._gpu is None else "cuda"

    @property
    def threads(self) -> int:
        return self._threads

    @threads.setter
    def threads(self, threads: int | None) -> None:
        self._threads = thread_count(threads)

    @property
    def num_players(self) -> int:
        return self._options.num_players

    @property
    def num_actions(self) -> int:
        return self._options.num_actions

    @property
    def layout(self) -> ObservationLayout:
        return self._options.layout

    def reset(self, seed: int | None = None) -> Step:
        """Start a new episode at every table. A seed starts the deals over and clears the counters."""
        seed = self._seed if seed is None else seed_value(seed)
        self._seed = None
        if self._gpu is not None:
            arrays, step = self._outputs.next()
            self._gpu.reset(seed, arrays, arrays_in(step))
            return step
        restart(self._tables, self._rows, seed)
        if self._descriptions:
            self._descriptions.forget(self._rows)
        return self._show(0, np.array(PLAYING), False, [""] * self._count)

    def _show(self, rewards: Any, statuses: Array, masked: Any, reply_errors: list[str]) -> Step:
        """The step that the tables now stand at, where no single kernel writes it."""
        tables, (arrays, step) = self._tables, self._outputs.next()
        masks, seats, paid, flags, stacks, places = arrays[:OBSERVATION]
        masks[:], seats[:], paid[:] = tables.masks(self._rows), tables.to_act, rewards
        flags[DONE], flags[HAND_DONE], flags[IS_TRUNCATED] = status_flags(statuses)
        flags[MASKED] = masked
        if self._options.episode == "game":
            tables.call(kernels.write_all_standings, flags[DONE], stacks, places)
        if self._descriptions:
            return with_text(step, self._descriptions.of(self._rows, tables.to_act), reply_errors)
        observation = self._outputs.observation_in(arrays)
        tables.call(self._observer.write, self.layout, self._rows, TO_ACT, observation)
        return step

    def step(self, actions: Any) -> Step:
        """Play one menu action at every table. If any is outside the menu's range, none is played.

        With text, each table takes a reply or a menu action. A reply that is refused checks or folds.
        """
        self._require_reset()
        if self._gpu is not None:
            arrays, step = self._outputs.next()
            self._gpu.step(actions, arrays, arrays_in(step))
            return step
        tables = self._tables
        if self._descriptions:
            moves = read_moves(tables, self._rows, one_a_table(actions, self._count))
            tables.play_actions(self._rows, moves.actions)
            return self._settle_in_stages(moves.masked, moves.reply_errors.tolist())
        indices = as_indices(actions, self._count, self._options.num_actions)
        if tables.listeners or self._options.check_invariants:
            step = self._settle_in_stages(tables.play_indices(self._rows, indices), [])
            any_masked = step.masked.any()
        else:
            if self._options.strict:
                tables.refuse_masked(self._rows, indices)
            arrays, step = self._outputs.next()
            with tables.lock:
                tables.make_room()
                any_masked = self._stepper.step(tables.data, indices, arrays, self._threads)
        if any_masked:
            tables.warn_masked()
        return step

    def _settle_in_stages(self, masked: Array, reply_errors: list[str]) -> Step:
        """The rest of a step, with Python looking at each finished hand before it is settled."""
        totals = np.zeros((self._count, self.num_players))
        statuses = self._tables.settle(self._rows, totals, by_player=False, all_in_ev=self._all_in_ev)
        return self._show(totals / self._options.reward_unit, statuses, masked, reply_errors)

    def actions(self, agents: "AgentSpec | Sequence[AgentSpec]") -> Any:
        """The menu action that an agent, or one agent a player, would take at every table.

        An exact amount is rounded to the nearest unmasked action. On a GPU, only bots can be asked.
        """
        self._require_reset()
        specs: list[Any] = list(agents) if isinstance(agents, list | tuple) else [agents]
        if isinstance(agents, list | tuple) and len(specs) != self.num_players:
            raise ValueError(
                f"expected one agent, or one for each of {self.num_players} players, got {len(specs)}"
            )
        # An agent's own `==` is never used: it may compare arrays, or call two different agents equal.
        key = tuple([os.fspath(spec) if isinstance(spec, str | os.PathLike) else id(spec) for spec in specs])
        if key not in self._lineups:
            from poker_agents.loading import seat_all
            from poker_env.running.lineup import Lineup

            seated = seat_all(specs, self._options)
            if self._gpu is not None:
                return self._gpu.bot_actions(seated)
            for old in list(self._lineups):  # a file may change, so it is read again
                if any(isinstance(name, str) and os.path.isfile(name) for name in old):
                    del self._lineups[old]
            self._lineups[key] = specs, Lineup(self._tables, seated)  # holding `specs` keeps their ids in use
        return self._lineups[key][1].choose(self._rows)

    def _require_reset(self) -> None:
        if self._seed is not None:
            raise ValueError("call reset() first")

    def _host(self, table: int = 0) -> Tables:
        self._require_reset()
        whole("table", table, 0, self._count - 1)
        if self._gpu is not None:
            raise ValueError('looking at the tables needs device="cpu"')
        return self._tables

    @property
    def players(self) -> Array:
        """Who sits in each seat, as `[n, seats]`. Only `shuffle_seats` changes it."""
        return self._host().players.astype(np.int64)

    def hands(self) -> Hands:
        """Copies of every table's hand, to branch from."""
        return Hands(self._host().take(self._rows))

    def hand(self, table: int) -> State:
        """A copy of one table's hand, hidden cards included."""
        return self._host(table).state(int(table))

    def player_data(self, table: int, seat: int) -> PlayerData:
        """What only that seat sees at one table."""
        return self._host(table).player_data(int(table), whole("seat", seat, 0, self.num_players - 1))

    def simulation_data(self, table: int) -> SimulationData:
        """What everyone sees at one table."""
        return self._host(table).simulation_data(int(table))
