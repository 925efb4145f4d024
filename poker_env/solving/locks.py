"""Locks: decisions that are played as the user says, while the rest of the tree adapts."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from poker_agents.loading import seat
from poker_agents.ranges import AgentWeights
from poker_agents.solving.games import checked_weights
from poker_agents.solving.nodes import action_name, follow, later_cards
from poker_engine.cards.text import cards_str
from poker_engine.solver.cfr import Solver
from poker_engine.solver.passes import shares
from poker_engine.tables.options import TableOptions
from poker_engine.validation import instance, whole

_TOLERANCE = 1e-3  # of a row's sum


def _lock_player(solver: Solver, table: TableOptions, player: int, agent: Any) -> None:
    game = solver.game
    if isinstance(agent, np.ndarray | list):
        raise TypeError(f"the lock of player {player} must be an agent: a strategy goes under a line")
    asked, held = AgentWeights(seat(agent, table), game), game.ranges[player]
    for betting, boards in zip(game.rounds, game.boards, strict=False):
        for board in boards:
            weights = asked(player, board, held.weights)
            for decision in betting.decisions:
                if decision.player == player:
                    solver.lock(board, decision, shares(weights[decision.edges]))


def _lock_line(solver: Solver, key: Any, strategy: Any) -> None:
    game, name = solver.game, f"the lock at {key!r}"
    line, cards = key if isinstance(key, tuple) and len(key) == 2 else (key, "")
    if not isinstance(line, str):
        raise TypeError(f"a lock's key is a line, (line, cards) or a player, got {key!r}")
    try:
        (_, depth, row), start = follow(game, line), (*game.root.cards, *later_cards(game, cards))
    except ValueError as error:
        raise ValueError(f"cannot use {name}: {error}") from None
    if (decision := game.rounds[depth].decision_at.get(row)) is None:
        raise ValueError(f"cannot use {name}: the tree has no decision there")
    if len(start) > game.rounds[depth].board_size:
        raise ValueError(f"cannot use {name}: it has more cards than the line deals")

    names = ", ".join(action_name(action, decision.state) for action in decision.menu.values())
    shape, held = (len(game.deck.holdings), len(decision.menu)), game.ranges[decision.player]
    chances = checked_weights(name, strategy, shape, f"each hand's chance of {names}", blank_rows=True)
    free = np.isnan(chances[:, 0])
    wrong = (np.abs(chances.sum(axis=1) - 1) > _TOLERANCE) & (game.weights[decision.player] > 0)
    if (wrong := wrong & game.deck.possible(start)).any():
        hand = wrong.argmax()
        raise ValueError(
            f"in {name}, the chances of each hand in the range must sum to 1, "
            f"and those of {cards_str(game.deck.holdings[hand].tolist())} sum to {chances[hand].sum():.4g}"
        )
    for board in game.boards[depth]:
        if board.cards[: len(start)] == start:
            solver.lock(board, decision, np.where(free, np.nan, shares(chances.T))[:, held.places])


def apply_locks(solver: Solver, table: TableOptions, locks: Mapping[Any, Any]) -> None:
    """Where two locks meet, a line with cards holds over one without, and that over a player."""
    instance("lock", locks, Mapping)
    for key in sorted(locks, key=lambda key: (not isinstance(key, Integral), isinstance(key, tuple))):
        if isinstance(key, Integral):
            _lock_player(solver, table, whole("a locked player", key, 0, 1), locks[key])
        else:
            _lock_line(solver, key, locks[key])
