"""`BatchEnv`: thousands of tables, stepped in one compiled call."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from poker_engine.hand.state import State
from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.observers import TO_ACT, Observation, ObserverSpec, map_arrays, observer_of
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.records import Array
from poker_engine.tables.actions import as_indices
from poker_engine.tables.hands import Hands
from poker_engine.tables.options import TableOptions
from poker_engine.tables.setups import restart
from poker_engine.tables.stepping import DONE, MASKED, NUM_FLAGS, Stepper, status_flags
from poker_engine.tables.tables import Tables
from poker_engine.threads import thread_count
from poker_engine.validation import PathLike, choice, flag, seed_or_entropy, seed_value, whole
from poker_env.envs.text import Descriptions, is_text, one_a_table, read_moves
from poker_env.running.recording import open_history, record_hands

if TYPE_CHECKING:
    from poker_agents.loading import AgentSpec
    from poker_env.cuda.batch import DeviceBatch
    from poker_env.running.lineup import Lineup

_LINEUPS_KEPT = 16


@dataclass(frozen=True, slots=True)
class Step:
    """What a `BatchEnv` returns. The next call overwrites these arrays: copy what you keep."""

    observation: Any  #: of the seat to act: float32 `[n, d]`, a dict of arrays for tokens, or a list of str
    action_mask: Any  #: int8 `[n, a]`
    seat: Any  #: int64 `[n]`, the seat to act
    rewards: Any  #: float32 `[n, seats]`, in big blinds, of the hands that this step ended
    done: Any  #: bool `[n]`: an episode ended, and the observation is of the next one
    hand_done: Any  #: bool `[n]`: a hand ended; in hand episodes it equals `done`
    truncated: Any  #: bool `[n]`: the game ended because of `max_hands`
    masked: Any  #: bool `[n]`: the action was masked, or the reply refused, so it checked or folded


@dataclass(frozen=True, slots=True)
class TextStep(Step):
    """The `Step` of a batch with `observation="text"`."""

    reply_error: list[str]  #: why each reply was refused, or ""


class BatchEnv:
    """`num_tables` tables, each waiting on one seat. A finished table is redealt in the same step.

    `reset` and `step` return the same `Step` every time, with its arrays overwritten in place.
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
        **options: Any,
    ) -> None:
        self._count = count = whole("num_tables", num_tables, 1, 2**31 - 1)
        self._options = table = TableOptions.from_keywords(options)
        self._observer = observer_of("flat" if is_text(observation) else observation, "text")
        self._threads = thread_count(threads)
        choice("device", device, "cpu", "cuda")
        self._seed: int | None = seed_or_entropy(seed)  # None once it has been used
        self._all_in_ev = flag("all_in_ev", all_in_ev) or None
        self._lineups: dict[tuple[Any, ...], tuple[list[Any], Lineup]] = {}
        self._gpu: DeviceBatch | None = None
        if device == "cuda":
            from poker_env.cuda import require_cuda

            if all_in_ev or history is not None or table.check_invariants or is_text(observation):
                raise ValueError('history, all_in_ev, check_invariants and text need device="cpu"')
            require_cuda()
            from poker_env.cuda import batch

            self._gpu = batch.DeviceBatch(count, table, self._observer)
            self._result = Step(*self._gpu.outputs)
            return
        self._tables = Tables(count, table)
        self._descriptions = Descriptions(self._tables) if is_text(observation) else None
        record_hands(self._tables, open_history(history, table))
        self._bind(
            self._observer.empty(table.layout, count),
            np.zeros((count, table.num_actions), np.int8),
            np.zeros(count, np.int64),
            np.zeros((count, table.num_players), np.float32),
            np.zeros((NUM_FLAGS, count), np.bool_),
        )

    def _bind(self, *arrays: Observation) -> None:
        # The kernels and the user each get views of their own, so that reshaping one cannot mislead a kernel.
        self._outputs, lent = ([map_arrays(np.ndarray.view, each) for each in arrays] for _ in range(2))
        self._result, self._rows = Step(*lent[:4], *lent[4]), self._tables.all_rows()
        if self._descriptions:
            self._texts, self._reply_errors = [""] * self._count, [""] * self._count
            fields = self._texts, *lent[1:4], *lent[4], self._reply_errors
            self._result = TextStep(*fields)
        self._stepper = Stepper(self._tables, self._observer, self._outputs, self._all_in_ev)

    def __getstate__(self) -> dict[str, Any]:
        if self._gpu is not None:
            raise TypeError('a BatchEnv with device="cuda" cannot be copied or pickled')
        return {**self.__dict__, "_result": None, "_stepper": None, "_lineups": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._bind(*self._outputs)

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
            self._gpu.reset(seed)
            return self._result
        restart(self._tables, self._rows, seed)
        self._outputs[3][:] = self._outputs[4][:] = 0
        if self._descriptions:
            self._descriptions.forget(self._rows)
            self._reply_errors[:] = [""] * self._count
        self._show_turns()
        return self._result

    def _show_turns(self) -> None:
        tables, (observations, masks, seats, _, _) = self._tables, self._outputs
        if self._descriptions:
            self._texts[:] = self._descriptions.of(self._rows, tables.to_act)
        else:
            tables.call(self._observer.write, self._rows, TO_ACT, observations)
        masks[:] = tables.masks(self._rows)
        seats[:] = tables.to_act

    def step(self, actions: Any) -> Step:
        """Play one menu action at every table. If any is outside the menu's range, none is played.

        With text, each table takes a reply or a menu action. A reply that is refused checks or folds.
        """
        self._require_reset()
        if self._gpu is not None:
            self._gpu.step(actions)
            return self._result
        tables = self._tables
        if self._descriptions:
            moves = read_moves(tables, self._rows, one_a_table(actions, self._count))
            tables.play_actions(self._rows, moves.actions)
            self._reply_errors[:] = moves.reply_errors.tolist()
            return self._settle_in_stages(moves.masked)
        indices = as_indices(actions, self._count, self._options.num_actions)
        if tables.listeners or self._options.check_invariants:
            if self._settle_in_stages(tables.play_indices(self._rows, indices)).masked.any():
                tables.warn_masked()
            return self._result
        tables.refuse_masked(self._rows, indices)
        if self._stepper.step(indices, self._threads):
            tables.warn_masked()
        return self._result

    def _settle_in_stages(self, masked: Array) -> Step:
        """The rest of a step, with Python looking at each finished hand before it is settled."""
        tables, (_, _, _, rewards, flags) = self._tables, self._outputs
        chips = np.zeros(rewards.shape)
        statuses = tables.settle(self._rows, chips, by_player=False, all_in_ev=self._all_in_ev)
        rewards[:], flags[DONE:MASKED], flags[MASKED] = (
            chips / self._options.big_blind,
            status_flags(statuses),
            masked,
        )
        self._show_turns()
        return self._result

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
            self._forget_lineups()
            self._lineups[key] = specs, Lineup(self._tables, seated)  # holding `specs` keeps their ids in use
        return self._lineups[key][1].choose(self._rows)

    def _forget_lineups(self) -> None:
        """A few are kept, so that agents who take turns keep their memories.

        A file may change, so it is read again.
        """
        for number, (key, (specs, lineup)) in enumerate(reversed([*self._lineups.items()]), 1):
            if number >= _LINEUPS_KEPT or any(
                isinstance(spec, str | os.PathLike) and os.path.isfile(spec) for spec in specs
            ):
                lineup.leave()
                del self._lineups[key]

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
