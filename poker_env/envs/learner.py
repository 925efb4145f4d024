"""One learner against agents, at many tables: what the Gymnasium and Stable-Baselines3 adapters share."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from poker_agents.loading import AgentSpec
from poker_engine.rules.menu import MENU_CALL
from poker_engine.rules.records import HAND_OVER, PLAYING, TRUNCATED, Array
from poker_engine.tables.options import TableOptions
from poker_engine.validation import ordered
from poker_env.envs.rendering import render_state
from poker_env.running import kernels
from poker_env.running.dealer import LEARNER, Dealer, seat_agents
from poker_env.running.tables import PathLike, Tables


class Pool:
    """Opponents to draw from, anew for each seat and each hand; by default, with equal chances."""

    def __init__(self, agents: Sequence[AgentSpec], weights: Sequence[float] | None = None) -> None:
        self.agents = ordered("a pool's agents", agents)
        if not self.agents:
            raise ValueError("a pool needs at least one agent")
        shares = np.array([1] * len(self.agents) if weights is None else ordered("weights", weights), float)
        if shares.shape != (len(self.agents),) or not (np.all(shares >= 0) and 0 < shares.sum() < np.inf):
            raise ValueError(
                f"weights must be {len(self.agents)} numbers, none negative and not all 0, got {weights!r}"
            )
        self.weights: list[float] = (shares / shares.sum()).tolist()


Opponents: TypeAlias = AgentSpec | Sequence[AgentSpec] | Pool


class LearnerTables:
    """The learner is player 0. It keeps its seat while the button moves, so it plays every position.

    A table that is not PLAYING between steps holds an episode that the learner has not been paid for.
    """

    def __init__(
        self, count: int, opponents: Opponents, history: PathLike | None, options: dict[str, Any]
    ) -> None:
        self.options = TableOptions.from_keywords(options)
        self.tables = Tables(count, self.options, history)
        self.owed = np.zeros(count)  # in big blinds
        self.started = False
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Opponents) -> None:
        seats = self.options.num_players - 1
        pool = opponents if isinstance(opponents, Pool) else None
        by_seat = isinstance(opponents, Sequence) and not isinstance(opponents, str | os.PathLike)
        specs: Any = pool.agents if pool else opponents if by_seat else [opponents] * seats
        if by_seat and len(specs) != seats:
            raise ValueError(
                f"opponents has {len(specs)} agents for {seats} seats: "
                "give one agent, one a seat, or a Pool to draw from"
            )
        self.dealer = Dealer(self.tables, seat_agents(specs, self.options))
        self.dealer.seating[:] = [LEARNER, *(range(seats) if pool is None else [0] * seats)]
        self._thresholds = None if pool is None else np.cumsum(pool.weights)[:-1]
        self._draw_opponents(self.tables.all_rows())

    def _draw_opponents(self, rows: Array) -> None:
        if self._thresholds is None:
            return
        for player in range(1, self.options.num_players):
            self.dealer.seating[rows, player] = np.searchsorted(
                self._thresholds, self.tables.uniforms(rows), "right"
            )

    def _seats(self, rows: Array) -> Array:
        if not self.options.shuffle_seats:
            return np.zeros(len(rows), np.int64)
        seats: Array = self.tables.players[rows].argmin(axis=1)
        return seats

    def reset(self, rows: Array, seed: int | None = None, spot: Any = None) -> None:
        """Start an episode at these tables. A seed starts every table over; a spot is for a single table."""
        if spot:
            self.tables.set_up(seed, spot, learner=True)
        else:
            if seed is not None:
                self.tables.seed(seed)
            self.tables.abandon(rows)
            self.tables.deal(rows)
        self.owed[rows] = 0
        self._draw_opponents(rows)
        self._run(rows)

    def _run(self, rows: Array) -> None:
        """Play on until it is the learner's turn or its episode is over."""
        tables = self.tables
        self.started = False  # if an opponent raises, its turn must not be taken for the learner's
        while len(rows):
            self.dealer.run(rows)
            rows = rows[tables.status[rows] != PLAYING]
            seats = self._seats(rows)
            self.owed[rows] += tables.results(rows)[np.arange(len(rows)), seats] / self.options.big_blind
            tables.record(rows)
            rows = rows[(tables.status[rows] == HAND_OVER) & self._has_chips(rows)]
            if len(rows):
                tables.deal(rows)
                self._draw_opponents(rows)
        self.started = True

    def _has_chips(self, rows: Array) -> Array:
        seats, hands = self._seats(rows), self.tables.hands
        chips: Array = hands["stack"][rows, seats] + hands["payout"][rows, seats] > 0
        return chips

    def require_reset(self) -> None:
        if not self.started:
            raise ValueError("call reset() first")

    def step(self, rows: Array, indices: Array) -> tuple[Array, Array, Array, Array]:
        """Returns the rewards, and which tables terminated, were truncated, and had a masked action."""
        tables = self.tables
        playing = tables.status[rows] == PLAYING
        tables.refuse_masked(rows, indices, self._menus(rows))
        masked = indices != MENU_CALL  # where the hand was over before the learner's turn
        played = np.empty(playing.sum(), bool)
        tables.change(kernels.play_indices, rows[playing], indices[playing], played)
        masked[playing] = played
        self._run(rows[playing])
        if masked.any():
            tables.warn_masked()
        rewards, status = self.owed[rows], tables.status[rows]
        self.owed[rows] = 0
        truncated = (status == TRUNCATED) & self._has_chips(rows)
        return rewards, (status != PLAYING) & ~truncated, truncated, masked

    def _menus(self, rows: Array) -> Array:
        return np.where(
            self.tables.status[rows] == PLAYING, self.tables.records["menu"][rows], 1 << MENU_CALL
        )

    def observations(self, rows: Array) -> Array:
        return self.tables.observe(rows, self._seats(rows))[0]

    def masks(self, rows: Array) -> Array:
        """New bool masks. Where the hand is over, only check is unmasked."""
        self.require_reset()
        masks: Array = self._menus(rows)[:, None] >> np.arange(self.options.num_actions) & 1 != 0
        return masks

    def render(self, row: int, mode: str | None) -> Any:
        self.require_reset()
        names = [f"player_{player}" if player else "learner" for player in self.tables.players[row]]
        return render_state(self.tables.state(row), names, mode)
