"""One learner against agents, at many tables: what the Gymnasium and Stable-Baselines3 adapters share."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from poker_agents.loading import AgentSpec, seat_all
from poker_agents.pool import Pool
from poker_agents.spaces import observation_space
from poker_engine.observations.observers import Observation, ObserverSpec, observer_of
from poker_engine.rules.menu import MENU_CALL
from poker_engine.rules.records import PLAYING, TRUNCATED, Array
from poker_engine.tables.actions import as_indices, refuse_masked
from poker_engine.tables.options import TableOptions
from poker_engine.tables.setups import restart
from poker_engine.tables.tables import Tables, checked_all_in_ev
from poker_engine.validation import PathLike
from poker_env.envs.spaces import render_state
from poker_env.envs.text import one_a_table, read_moves, text_space
from poker_env.running.descriptions import Descriptions, is_text
from poker_env.running.lineup import LEARNER, Lineup
from poker_env.running.recording import open_history, record_hands

Opponents: TypeAlias = AgentSpec | Sequence[AgentSpec]


def one_a_seat(opponents: Any, seats: int) -> list[Any]:
    """The learner's opponents, given as one for all of the other seats or as one for each."""
    if not isinstance(opponents, Sequence) or isinstance(opponents, str | os.PathLike):
        return [opponents] * seats
    if len(opponents) != seats:
        raise ValueError(
            f"opponents has {len(opponents)} agents for {seats} seats: "
            "give one agent, one a seat, or a Pool to draw from"
        )
    return list(opponents)


class LearnerTables:
    """The learner is player 0. It keeps its seat while the button moves, so it plays every position.

    A table that is not PLAYING between steps holds an episode that the learner has not been paid for.
    With the observation "text", the learner reads descriptions and may answer with replies.
    """

    def __init__(
        self,
        count: int,
        opponents: Opponents,
        history: PathLike | None,
        all_in_ev: bool,
        options: dict[str, Any],
        observation: ObserverSpec,
    ) -> None:
        self.in_text = is_text(observation)
        self._observer = observer_of("flat" if self.in_text else observation, "text")
        self.options = table = TableOptions.from_keywords(options)
        self._all_in_ev = checked_all_in_ev(all_in_ev, table)
        #: Of one table.
        self.observation_space = text_space() if self.in_text else observation_space(table, self._observer)
        self.tables = Tables(count, table, one_episode=True, learner=True, rewards=True)
        self.started = False
        self._owed = np.zeros((count, table.num_players))  # before the division by `reward_unit`
        self._seat_opponents(opponents)
        record_hands(self.tables, open_history(history, table))
        self._descriptions = Descriptions(self.tables) if self.in_text else None
        #: For each table, why the latest reply that it was given was refused, or "".
        self.reply_errors = np.full(count, "", object)

    def _seat_opponents(self, opponents: Opponents) -> None:
        seats = self.options.num_players - 1
        self._lineup = Lineup(self.tables, seat_all(one_a_seat(opponents, seats), self.options))
        self._lineup.seating[:] = [LEARNER, *range(seats)]
        self._lineup.draw(self.tables.all_rows())
        self._one_pool = isinstance(opponents, Pool)

    def set_opponents(self, opponents: Opponents) -> None:
        before = self._lineup
        self._seat_opponents(opponents)
        before.leave()

    def _draw_for_new_hands(self, rows: Array) -> None:
        self._lineup.draw(rows[self.tables.status[rows] == PLAYING])

    def drawn(self, rows: Array) -> dict[str, Array]:
        """With a `Pool`, whom it drew for players 1 and up: their names, and their places in the pool."""
        if not self._one_pool:
            return {}
        names, places = self._lineup.drawn(rows, slice(1, None))
        return {"opponents": names, "opponent_indices": places}

    def _seats(self, rows: Array) -> Array:
        if not self.options.shuffle_seats:
            return np.zeros(len(rows), np.int64)
        seats: Array = self.tables.players[rows].argmin(axis=1)
        return seats

    def reset(
        self,
        rows: Array,
        seed: int | Sequence[int | None] | None = None,
        setups: Mapping[int, Mapping[str, Any]] | None = None,
    ) -> None:
        """Start an episode at these tables. The arguments are those of `restart`."""
        restart(self.tables, rows, seed, setups)
        if self._descriptions:
            self._descriptions.forget(rows)
        self._owed[rows] = 0
        self._lineup.draw(rows)
        self._run(rows)

    def _run(self, rows: Array) -> None:
        """Play on until it is the learner's turn or its episode is over."""
        self.started = False  # if an opponent raises, its turn must not be taken for the learner's
        redraw = self._draw_for_new_hands if self.options.episode == "game" else None
        self._lineup.run(rows, self._owed, all_in_ev=self._all_in_ev, after_settling=redraw)
        self.started = True

    def require_reset(self) -> None:
        if not self.started:
            raise ValueError("call reset() first")

    def checked_actions(self, actions: Any) -> Array:
        """An action for each table, as `step` takes them."""
        if self.in_text:
            return one_a_table(actions, len(self.tables))
        return as_indices(actions, len(self.tables), self.options.num_actions)

    def _play(self, rows: Array, actions: Array, playing: Array) -> Array:
        """Play the learner's actions and the opponents' answers. Returns which actions were masked."""
        if self.in_text:
            moves = read_moves(self.tables, rows, actions)
            self.tables.play_actions(rows[playing], moves.actions[playing])
            self.reply_errors[rows] = moves.reply_errors
            self._run(rows[playing])
            return moves.masked
        if self.options.strict:
            refuse_masked(self.options, rows, actions, self._menus(rows))
        masked: Array = actions != MENU_CALL  # where the hand was over before the learner's turn
        masked[playing] = self.tables.play_indices(rows[playing], actions[playing])
        self._run(rows[playing])
        if masked.any():
            self.tables.warn_masked()
        return masked

    def step(self, rows: Array, actions: Array) -> tuple[Array, Array, Array, Array]:
        """Returns the rewards, and which tables terminated, were truncated, and had a masked action."""
        tables = self.tables
        masked = self._play(rows, actions, tables.status[rows] == PLAYING)
        rewards, status = self._owed[rows, 0] / self.options.reward_unit, tables.status[rows]
        self._owed[rows] = 0
        truncated = status == TRUNCATED
        if truncated.any():
            truncated &= ~tables.busted(rows)[np.arange(len(rows)), self._seats(rows)]
        return rewards, (status != PLAYING) & ~truncated, truncated, masked

    def _menus(self, rows: Array) -> Array:
        playing = self.tables.status[rows] == PLAYING
        return np.where(playing, self.tables.records["menu"][rows], 1 << MENU_CALL)

    def observations(self, rows: Array) -> Observation:
        if self._descriptions:
            return tuple(self._descriptions.of(rows, self._seats(rows)))
        return self.tables.observations(rows, self._seats(rows), self._observer)

    def each_observation(self, rows: Array) -> list[Observation]:
        """`observations`, as one for each row."""
        together = self.observations(rows)
        if isinstance(together, dict):
            return [dict(zip(together, row, strict=True)) for row in zip(*together.values(), strict=True)]
        return list(together)

    def masks(self, rows: Array) -> Array:
        """New bool masks. Where the hand is over, only check is unmasked."""
        self.require_reset()
        masks: Array = self._menus(rows)[:, None] >> np.arange(self.options.num_actions) & 1 != 0
        return masks

    def render(self, row: int, mode: str | None) -> Any:
        self.require_reset()
        names = [f"player_{player}" if player else "learner" for player in self.tables.players[row]]
        return render_state(self.tables.state(row), names, mode)
