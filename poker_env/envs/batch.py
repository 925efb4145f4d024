"""`BatchEnv`: thousands of tables, stepped in one compiled call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from poker_engine.compiled.bits import u32, u64
from poker_engine.compiled.jit import kernel
from poker_engine.hand.state import State
from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.records import EPISODE_OVER, PLAYING, RECENT_ACTIONS, TRUNCATED, Array
from poker_engine.tables.options import TableOptions
from poker_engine.threads import run_split, thread_count
from poker_engine.validation import choice, flag, seed_value, whole
from poker_env.running.stepping import DONE, HAND_DONE, IS_TRUNCATED, MASKED, NUM_FLAGS, show_turn, step_table
from poker_env.running.tables import PathLike, Tables, as_indices, seed_or_entropy

if TYPE_CHECKING:
    from poker_agents.loading import AgentSpec
    from poker_env.cuda.batch import DeviceBatch
    from poker_env.running.dealer import Dealer

_TABLES_PER_THREAD = 2048  # below this, waking a thread costs more than it saves
_ANY_MASKED, _ANY_FULL_RING = 1, 2


@dataclass(frozen=True, slots=True)
class Step:
    """What a `BatchEnv` returns. The next call overwrites these arrays: copy what you keep."""

    observation: Any  #: float32 `[n, d]`, of the seat to act
    action_mask: Any  #: int8 `[n, a]`
    seat: Any  #: int64 `[n]`, the seat to act
    rewards: Any  #: float32 `[n, seats]`, in big blinds, of the hands that this step ended
    done: Any  #: bool `[n]`: an episode ended, and the observation is of the next one
    hand_done: Any  #: bool `[n]`: a hand ended; in hand episodes it equals `done`
    truncated: Any  #: bool `[n]`: the game ended because of `max_hands`
    masked: Any  #: bool `[n]`: the action was masked, and played as check or fold


@kernel
def _step(
    tables: Array,
    settings: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    seats: Array,
    rewards: Array,
    flags: Array,
    start: int,
    stop: int,
) -> int:
    notices = 0
    for row in range(u64(start), u64(stop)):
        table = tables[row]
        step_table(table, settings[0], actions[row], rewards[row], flags[:, row])
        seats[row] = show_turn(table, settings[0], observations[row], masks[row])
        full_ring = (table.hand.num_actions > 0) & (table.hand.num_actions % u32(RECENT_ACTIONS) == 0)
        notices |= flags[MASKED, row] * _ANY_MASKED | full_ring * _ANY_FULL_RING
    return notices


@kernel
def _show_turns(tables: Array, settings: Array, observations: Array, masks: Array, seats: Array) -> None:
    for row in range(len(tables)):
        seats[row] = show_turn(tables[row], settings[0], observations[row], masks[row])


class BatchEnv:
    """`num_tables` tables, each waiting on one seat. A finished table is redealt in the same step.

    `reset` and `step` return the same `Step` every time, with its arrays overwritten in place.
    `threads=None` uses every core. A table's deals depend only on `seed` and the table's number.
    `history` appends finished hands to a `.phhs` file. With `all_in_ev`, the reward of an all-in is its
    expected value over the cards to come. Other keywords are those of `TableOptions`.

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
        **options: Any,
    ) -> None:
        self.num_tables = whole("num_tables", num_tables, 1, 2**31 - 1)
        self.options = TableOptions.from_keywords(options)
        self.threads = thread_count(threads)
        choice("device", device, "cpu", "cuda")
        self.device = device
        self._seed: int | None = seed_or_entropy(seed)  # None once it has been used
        self._all_in_ev = flag("all_in_ev", all_in_ev)
        self._in_stages = all_in_ev or history is not None or self.options.check_invariants
        self._dealer: tuple[list[Any], Dealer] | None = None
        self._gpu: DeviceBatch | None = None
        if device == "cuda":
            from poker_env.cuda import require_cuda

            if self._in_stages:
                raise ValueError('history, all_in_ev and check_invariants need device="cpu"')
            require_cuda()
            from poker_env.cuda import batch

            self._gpu = batch.DeviceBatch(self.num_tables, self.options)
            self._result = Step(*self._gpu.outputs)
            return
        self._tables = Tables(self.num_tables, self.options, history)
        self._outputs = (
            np.zeros((self.num_tables, self.layout.size), np.float32),
            np.zeros((self.num_tables, self.num_actions), np.int8),
            np.zeros(self.num_tables, np.int64),
            np.zeros((self.num_tables, self.num_players), np.float32),
            np.zeros((NUM_FLAGS, self.num_tables), np.bool_),
        )
        self._bind()

    def _bind(self) -> None:
        self._result = Step(*self._outputs[:4], *self._outputs[4])

    def __getstate__(self) -> dict[str, Any]:
        if self._gpu is not None:
            raise TypeError('a BatchEnv with device="cuda" cannot be copied or pickled')
        return {**self.__dict__, "_result": None, "_dealer": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._bind()

    @property
    def num_players(self) -> int:
        return self.options.num_players

    @property
    def num_actions(self) -> int:
        return self.options.num_actions

    @property
    def layout(self) -> ObservationLayout:
        return self.options.layout

    def reset(self, seed: int | None = None) -> Step:
        """Start a new episode at every table. A seed starts the deals over and clears the counters."""
        seed = self._seed if seed is None else seed_value(seed)
        self._seed = None
        if self._gpu is not None:
            self._gpu.reset(seed)
            return self._result
        tables = self._tables
        if seed is not None:
            tables.seed(seed)
        tables.abandon(tables.all_rows())
        tables.deal(tables.all_rows())
        self._outputs[3][:] = self._outputs[4][:] = 0
        _show_turns(tables.records, tables.settings, *self._outputs[:3])
        return self._result

    def step(self, actions: Any) -> Step:
        """Play one menu action at every table. If any is outside the menu's range, none is played."""
        self._require_reset()
        if self._gpu is not None:
            self._gpu.step(actions)
            return self._result
        tables, outputs = self._tables, self._outputs
        indices = as_indices(actions, self.num_tables, self.options.num_actions)
        if self._in_stages:
            self._step_in_stages(indices)
            return self._result
        if self.options.strict:
            tables.refuse_masked(tables.all_rows(), indices)

        def work(start: int, stop: int) -> int:
            return _step(tables.records, tables.settings, indices, *outputs, start, stop)

        notices = run_split(work, self.num_tables, self.threads, _TABLES_PER_THREAD)
        if any(notices):
            if any(notice & _ANY_FULL_RING for notice in notices):
                tables.save_rings(tables.all_rows())
            if any(notice & _ANY_MASKED for notice in notices):
                tables.warn_masked()
        return self._result

    def _step_in_stages(self, indices: Array) -> None:
        """`step_table`, with Python looking at each finished hand before it is redealt."""
        tables, (_, _, _, rewards, flags) = self._tables, self._outputs
        rows = tables.all_rows()
        masked = tables.play_indices(rows, indices)
        rewards[:] = flags[:] = 0
        flags[MASKED] = masked
        while len(rows := rows[tables.status[rows] != PLAYING]):
            rewards[rows] += tables.results(rows, self._all_in_ev) / self.options.big_blind
            flags[HAND_DONE, rows] = True
            flags[DONE, rows] |= tables.status[rows] >= EPISODE_OVER
            flags[IS_TRUNCATED, rows] |= tables.status[rows] == TRUNCATED
            tables.record(rows)
            tables.deal(rows)
        _show_turns(tables.records, tables.settings, *self._outputs[:3])

    def actions(self, agents: "AgentSpec | Sequence[AgentSpec]") -> Any:
        """The menu action that an agent, or one agent a player, would take at every table.

        An exact amount is rounded to the nearest unmasked action. On a GPU, only bots can be asked.
        """
        from poker_env.running.dealer import Dealer, seat_agents

        self._require_reset()
        specs: list[Any] = list(agents) if isinstance(agents, list | tuple) else [agents]
        if isinstance(agents, list | tuple) and len(specs) != self.num_players:
            raise ValueError(
                f"expected one agent, or one for each of {self.num_players} players, got {len(specs)}"
            )
        if self._gpu is not None:
            return self._gpu.bot_actions(seat_agents(specs, self.options))
        if self._dealer is None or self._dealer[0] != specs:
            self._dealer = specs, Dealer(self._tables, seat_agents(specs, self.options))
            self._dealer[1].seating[:] = np.arange(len(specs))
        return self._dealer[1].choose(self._tables.all_rows())

    def _require_reset(self) -> None:
        if self._seed is not None:
            raise ValueError("call reset() first")

    def _host(self, table: int = 0) -> Tables:
        self._require_reset()
        whole("table", table, 0, self.num_tables - 1)
        if self._gpu is not None:
            raise ValueError('looking at single tables needs device="cpu"')
        return self._tables

    @property
    def players(self) -> Array:
        """Who sits in each seat, as `[n, seats]`. Only `shuffle_seats` changes it."""
        return self._host().players.astype(np.int64)

    def hand(self, table: int) -> State:
        """A copy of one table's hand, hidden cards included."""
        return self._host(table).state(int(table))

    def player_data(self, table: int, seat: int) -> PlayerData:
        return self._host(table).player_data(int(table), whole("seat", seat, 0, self.num_players - 1))

    def simulation_data(self, table: int) -> SimulationData:
        return self._host(table).simulation_data(int(table))
