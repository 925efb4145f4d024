"""`Rollouts`: whole episodes of a policy's play, with each player's decisions linked for learning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from poker_agents.loading import AgentSpec, seat_all
from poker_agents.neural.architectures import FEATURES
from poker_agents.neural.inputs import Inputs
from poker_agents.pool import Pool
from poker_engine import recycling
from poker_engine.compiled.jit import DirectKernel
from poker_engine.memory import require_memory
from poker_engine.observations.observers import TO_ACT, ObserverSpec, map_arrays, observer_of
from poker_engine.rules.records import Array
from poker_engine.tables.hands import Hands
from poker_engine.tables.options import TableOptions
from poker_engine.tables.stepping import fixed_shape
from poker_engine.tables.tables import Tables, checked_all_in_ev
from poker_engine.validation import real, seed_or_entropy, whole
from poker_env.envs import linking
from poker_env.envs.learner import one_a_seat
from poker_env.running.descriptions import Descriptions, is_text
from poker_env.running.lineup import LEARNER, Lineup

_LONGEST_EPISODE = 100_000  # decisions
_READ_AS_THEY_ARE = (np.bool_, np.float64)
_SEEN = "observations."


@dataclass(frozen=True, slots=True)
class RolloutBatch:
    """Whole episodes, with a row for each decision of the policy. Rewards are in big blinds, or in prizes.

    A player's rows are in the order of play. The arrays are the caller's to keep.
    """

    observations: Any  #: float32 `[n, d]`, a dict of arrays for tokens, or an array of str for text
    action_masks: Array  #: bool `[n, actions]`
    actions: Array  #: int64 `[n]`
    probabilities: Array  #: float32 `[n, actions]`, with which the action was drawn
    rewards: Array  #: float32 `[n]`: of the hands that ended from here until this player's next decision
    next: Array  #: int64 `[n]`: the row of that decision, or -1 after the player's last in the episode
    returns: Array  #: float32 `[n]`: the sum of the player's rewards from here to the end of the episode
    episodes: Array  #: int64 `[n]`: a number for each episode of this batch, below `steps * num_tables`
    players: Array  #: int64 `[n]`: who decided. With opponents, that is always player 0.
    extras: Any = None  #: what the `extras` of `collect` gave

    def __len__(self) -> int:
        return len(self.actions)

    def advantages(self, values: Any, lam: float = 0.95, gamma: float = 1.0) -> Array:
        """float32 `[n]`: generalised advantages (GAE), along each player's own decisions.

        `values` is a critic's forecast of `returns`, for each row. Add it to the result for the λ-returns.
        """
        values = np.asarray(values, np.float32)
        if values.shape not in ((len(self),), (len(self), 1)):
            raise ValueError(
                f"values must have one number a decision, shape {(len(self),)}, got {values.shape}"
            )
        return linking.advantages(
            self.rewards, self.next, values.ravel(), real("lam", lam, 0, 1), real("gamma", gamma, 0, 1)
        )


def _of_player_0(batch: RolloutBatch) -> RolloutBatch:
    rows, new_rows = np.flatnonzero(batch.players == 0), np.cumsum(batch.players == 0) - 1
    columns = {
        each.name: map_arrays(lambda column: column[rows], columns)
        for each in fields(batch)
        if (columns := getattr(batch, each.name)) is not None
    }
    columns["next"] = np.where(columns["next"] < 0, -1, new_rows[columns["next"]])
    return RolloutBatch(**columns)


def without_self(opponent: Any) -> tuple[Any, float]:
    """An opponent with the member `"self"` taken out, or None if that is all; and the share that it had."""

    def is_self(agent: object) -> bool:
        return isinstance(agent, str) and agent == "self"

    if not (isinstance(opponent, Pool) and any(map(is_self, opponent.agents))):
        return (None, 1.0) if opponent is None or is_self(opponent) else (opponent, 0.0)
    members = zip(opponent.agents, opponent.weights, strict=True)
    others = [(agent, weight) for agent, weight in members if weight and not is_self(agent)]
    return Pool(*zip(*others, strict=True)) if others else None, 1 - sum(weight for _, weight in others)


class _Columns:
    """A batch's arrays while it grows. Each step writes its rows in place."""

    def __init__(self, examples: dict[str, Array], room: int) -> None:
        self.arrays, self.count, self.room = examples, 0, 0
        self.make_room(room)

    def make_room(self, more: int) -> None:
        if self.count + more <= self.room:
            return
        self.room = max(self.count + more, 2 * self.room)
        size = sum(array.itemsize * int(np.prod(array.shape[1:])) for array in self.arrays.values())
        require_memory(self.room * size, f"a batch of {self.room:,} decisions")
        for name, array in self.arrays.items():
            self.arrays[name] = self._like(array)
            self.arrays[name][: self.count] = array[: self.count]
        self.seen = tuple(array for name, array in self.arrays.items() if name.startswith(_SEEN))

    def _like(self, array: Array) -> Array:
        make = np.empty if array.dtype.hasobject else recycling.empty
        return make((self.room, *array.shape[1:]), array.dtype)

    def put(self, name: str, rows: slice, values: Array) -> None:
        """Write to a column, which the first values give its shape and type."""
        if name not in self.arrays:
            self.arrays[name] = self._like(values)
        self.arrays[name][rows] = values

    def observations(self, rows: slice) -> Any:
        parts = {name[len(_SEEN) :]: x[rows] for name, x in self.arrays.items() if name.startswith(_SEEN)}
        return parts.get("", parts)


class Rollouts:
    """`num_tables` tables at which a policy plays, for a learning loop of your own. It needs only numpy.

    The policy plays every seat. With `opponents`, it is player 0 and they are the others: one agent, one for
    each other player, or a `Pool`, in which `"self"` is the policy. `observation` is "flat", "tokens",
    "text", or "features" for `poker_agents.features(flat, version=2)`. With `all_in_ev`, the reward of an
    all-in is its expected value over the cards to come. Other keywords are those of `TableOptions`.

    >>> batch = Rollouts(64, variant="kuhn", seed=1).collect(lambda observations, masks: masks, steps=8)
    >>> batch.probabilities[0].tolist()
    [0.0, 0.5, 0.5]
    """

    def __init__(
        self,
        num_tables: int,
        *,
        observation: ObserverSpec | Inputs = "flat",
        opponents: AgentSpec | Sequence[AgentSpec] | None = None,
        seed: int | None = None,
        all_in_ev: bool = False,
        **options: Any,
    ) -> None:
        self.num_tables = whole("num_tables", num_tables, 1, 2**31 - 1)
        self.options = table = TableOptions.from_keywords(options)
        if table.episode == "game" and table.rebuy and table.max_hands is None:
            raise ValueError("a batch holds whole episodes, and a game with rebuy never ends: give max_hands")
        self._all_in_ev = checked_all_in_ev(all_in_ev, table)
        by_seat = one_a_seat(opponents, table.num_players - 1)
        others, self._self_shares = zip(*map(without_self, by_seat), strict=True)
        self_play = all(other is None for other in others)
        tables = Tables(self.num_tables, table, one_episode=True, learner=not self_play, rewards=True)
        self._tables = tables
        tables.seed(seed_or_entropy(seed))
        # A player that is always the policy never asks its stand-in.
        agents = ["call" if other is None else other for other in others]
        self._lineup = None if self_play else Lineup(tables, seat_all(agents, table))
        self._descriptions = Descriptions(tables) if is_text(observation) else None
        self._inputs = Inputs(table) if isinstance(observation, str) and observation == FEATURES else None
        self._inputs = observation if isinstance(observation, Inputs) else self._inputs
        in_place = not (self._descriptions or self._inputs)
        self._observer = observer_of(observation, FEATURES, "text") if in_place else None
        self._rows, self._actions, self._usual_size = tables.all_rows(), np.zeros(len(tables), np.int64), 0
        self._whole_step = None  # where nothing has to look at the tables from Python
        if self._observer and self_play and not table.check_invariants:
            writer = self._observer.writer(table.layout)
            if shape := fixed_shape(len(tables), table.layout, tables.settings, self._observer):
                self._whole_step = DirectKernel(linking.self_play_kernel(writer, shape))

    @property
    def num_actions(self) -> int:
        return self.options.num_actions

    def collect(
        self,
        policy: Callable[..., Any],
        steps: int = 32,
        *,
        extras: Callable[[Hands], Any] | None = None,
        identify: bool = False,
    ) -> RolloutBatch:
        """Deal new episodes for `steps` decisions at every table, and play all of them to their ends.

        So no episode is cut or left out for being long, and all of a batch was played by this one policy.
        `policy(observations, masks)` returns probabilities `[n, actions]`, which are masked and scaled to sum
        to 1. With `identify` it is also given each row's `episodes` and `players`, by which it can keep a
        memory or a role. `extras(hands)` gives an array with a row for each of some `Hands`, hidden cards
        included: `poker_agents.critic_features`, say. An episode may have up to 100,000 decisions.
        """
        steps, tables, count = whole("steps", steps, 1, 2**31 - 1), self._tables, self.num_tables
        columns = self._new_columns(max(self._usual_size, count * (steps + 4)))
        seats = count, self.options.num_players
        self._by_table = np.zeros(seats), np.full(seats, -1), tables.all_rows()
        self._start_episodes(tables.all_rows())
        rows, step = self._open_decisions(columns), 0
        while len(rows) or step < steps:
            if step >= steps + _LONGEST_EPISODE:
                raise ValueError(
                    f"an episode has not ended after {_LONGEST_EPISODE:,} decisions: give max_hands"
                )
            if len(rows):
                self._decide(policy, rows, columns, extras, identify)
                step += 1
            columns.make_room(count)
            rows = self._advance(rows, columns, step * count if step < steps else -1)
        return self._batch(columns)

    def _new_columns(self, room: int) -> _Columns:
        by_action = 0, self.num_actions
        examples = {name: np.empty(0, np.int64) for name in ("actions", "next", "episodes", "players")}
        examples |= {"action_masks": np.empty(by_action, bool), "rewards": np.empty(0, np.float32)}
        examples["probabilities"] = np.empty(by_action, np.float32)
        if self._observer:
            seen = self._observer.empty(self.options.layout, 0)
            named = seen if isinstance(seen, dict) else {"": seen}
            examples |= {_SEEN + name: array for name, array in named.items()}
        return _Columns(examples, room)

    def _links(self, columns: _Columns) -> linking.Links:
        linked = [columns.arrays[name] for name in ("rewards", "next", "episodes", "players")]
        return linking.Links._make([*self._by_table, *linked, columns.arrays["action_masks"].view(np.int8)])

    def _start_episodes(self, rows: Array) -> None:
        tables, lineup = self._tables, self._lineup
        tables.start_episodes(rows)
        if self._descriptions:
            self._descriptions.forget(rows)
        if lineup:
            lineup.seating[rows, 0] = LEARNER
            for other, share in enumerate(self._self_shares):
                lineup.seating[rows, 1 + other] = np.where(tables.uniforms(rows) < share, LEARNER, other)
            lineup.run(rows, self._by_table[0], all_in_ev=self._all_in_ev)

    def _open_decisions(self, columns: _Columns) -> Array:
        """Add a row for each table that is playing, and return those tables."""
        tables, first = self._tables, columns.count
        rows = self._rows[: tables.call(linking.open_decisions, self._links(columns), first, self._rows)]
        new = slice(first, first + len(rows))
        if self._observer:
            tables.call(self._observer.write, self.options.layout, rows, TO_ACT, columns.observations(new))
        elif self._inputs:
            columns.put(_SEEN, new, self._inputs.rows_at(tables, rows))
        elif self._descriptions:
            columns.put(_SEEN, new, np.array(self._descriptions.of(rows, tables.to_act[rows]), object))
        return rows

    def _decide(
        self, policy: Callable[..., Any], rows: Array, columns: _Columns, extras: Any, identify: bool
    ) -> None:
        """Ask the policy about the newest rows, and draw its actions."""
        tables, arrays, new = self._tables, columns.arrays, slice(columns.count, columns.count + len(rows))
        if extras:
            if (more := np.asarray(extras(Hands(tables.take(rows))))).shape[:1] != rows.shape:
                raise ValueError(f"extras must return a row for each of {len(rows)} hands, got {more.shape}")
            columns.put("extras", new, more)
        masks, who = arrays["action_masks"][new], (arrays["episodes"][new], arrays["players"][new]) * identify
        given = np.asarray(policy(columns.observations(new), masks, *who))
        if given.shape != masks.shape or given.dtype.kind not in "biuf":
            raise ValueError(
                f"the policy must return probabilities of shape [n, actions], here {masks.shape}, "
                f"got {given.dtype} of shape {given.shape}"
            )
        given = np.ascontiguousarray(given, given.dtype if given.dtype in _READ_AS_THEY_ARE else np.float32)
        drawn = arrays["probabilities"][new], arrays["actions"][new], self._actions
        if (bad := tables.call(linking.draw_actions, rows, given, *drawn)) >= 0:
            raise ValueError(
                "the policy's probabilities must be finite, not negative, and above 0 for some unmasked "
                f"action, got {given[bad].tolist()} for the mask {masks[bad].astype(int).tolist()}"
            )
        columns.count = new.stop

    def _advance(self, rows: Array, columns: _Columns, first_episode: int) -> Array:
        """Play what was drawn, deal on unless `first_episode` is -1, and open the next decisions."""
        tables, links = self._tables, self._links(columns)
        if self._whole_step:
            tables.make_room()
            arguments = self._actions, links, columns.seen, columns.count, self._rows, first_episode
            return self._rows[: tables.call(self._whole_step.call, *arguments, self._all_in_ev)]
        tables.play_indices(rows, self._actions[rows])
        if self._lineup:
            self._lineup.run(rows, links.won, all_in_ev=self._all_in_ev)
        else:
            tables.settle(rows, links.won, all_in_ev=self._all_in_ev)
        ended = self._rows[: tables.call(linking.close_episodes, links, self._rows)]
        if first_episode >= 0:
            links.episode[ended] = first_episode + ended
            self._start_episodes(ended)
        return self._open_decisions(columns)

    def _batch(self, columns: _Columns) -> RolloutBatch:
        rows, self._usual_size = slice(columns.count), columns.count + columns.count // 16 + self.num_tables
        arrays = {name: x[rows] for name, x in columns.arrays.items() if not name.startswith(_SEEN)}
        no_values = np.zeros(columns.count, np.float32)
        returns = linking.advantages(arrays["rewards"], arrays["next"], no_values, 1, 1)
        batch = RolloutBatch(columns.observations(rows), returns=returns, **arrays)
        return _of_player_0(batch) if self._lineup and any(self._self_shares) else batch
