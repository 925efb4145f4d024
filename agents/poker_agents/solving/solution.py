"""`Solution`: a solved game, as an agent and as a file."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.menu_agent import MenuPolicy
from poker_agents.neural.network import checked_masks, checked_observations
from poker_agents.neural.tensor_files import reading_tensors, require_version, write_tensors
from poker_agents.solving.games import GAME_OPTIONS, solvable_game
from poker_agents.solving.lookup import Lookup
from poker_engine.rules.records import Array
from poker_engine.solver.game import Game
from poker_engine.tables.options import TableOptions

FORMAT, FORMAT_VERSION = "poker-env-solution", 1


def _name(depth: int, player: int) -> str:
    return f"round.{depth}.player.{player}"


class Solution(MenuPolicy):
    """What `solve` found. It plays both seats of the game that was solved, with its own bet sizes.

    Amounts are in big blinds a hand, or antes in Kuhn and Leduc. `weights[round][player]` is the strategy as
    `[board, action, holding]`, in the order of the game's tree; actions are played in proportion to them.
    """

    stateless = True

    def __init__(
        self,
        options: TableOptions,
        game: Game,
        weights: Sequence[Sequence[Array]],
        *,
        exploitability: float,
        value: float,
        iterations: int,
        interrupted: bool = False,
        seed: int | None = None,
    ) -> None:
        super().__init__(seed)
        self.name, self.options, self.bet_sizes = "solution", options, options.bet_sizes
        #: What a best response wins from it, as the mean of the two seats.
        self.exploitability = exploitability
        #: What each player wins when both play it, with the first to act first.
        self.values = value, -value
        self.iterations = iterations
        #: Whether Ctrl-C stopped the solver short of its target.
        self.interrupted = interrupted
        self.decision_nodes = game.num_decisions
        self._game, self._weights = game, weights

    def __repr__(self) -> str:
        return (
            f"<Solution: exploitability {self.exploitability:.4g}, values {self.values[0]:+.4f} and "
            f"{self.values[1]:+.4f}, after {self.iterations:,} iterations>"
        )

    def check_table(self, options: TableOptions) -> None:
        if options.episode == "game" or options.rebuy:
            raise ValueError(
                f"{self.name} was solved for fixed stacks, so it plays no game and no rebuy table"
            )
        same_stacks = self.options.smallest_stacks == options.smallest_stacks
        for name in GAME_OPTIONS:
            if name == "bet_sizes" or (name == "stack" and same_stacks):
                continue
            if (ours := getattr(self.options, name)) != (theirs := getattr(options, name)):
                raise ValueError(
                    f"{self.name} was solved for {name}={ours!r}, and this table has {name}={theirs!r}"
                )

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.options, self._game, self._weights)

    def action_probabilities(self, observations: Array, action_masks: Array) -> Array:
        observations, layout = checked_observations(observations)
        if (layout.variant, layout.num_players) != (self.options.variant, 2):
            raise ValueError(
                f"{self.name} was solved for heads-up {self.options.variant}, "
                f"and these are observations of {layout.variant} with {layout.num_players} seats"
            )
        masks = checked_masks(action_masks, len(observations), self.options.num_actions)
        return self._lookup.probabilities(observations, masks)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors file, whole or not at all. `make_agent(path)` loads it."""
        tensors = {
            _name(depth, player): matrix
            for depth, matrices in enumerate(self._weights)
            for player, matrix in enumerate(matrices)
        }
        result = {
            "exploitability": self.exploitability,
            "value": self.values[0],
            "iterations": self.iterations,
        }
        metadata = {
            "format": FORMAT,
            "format_version": str(FORMAT_VERSION),
            "table_options": json.dumps(self.options.as_dict()),
            "result": json.dumps(result | {"interrupted": self.interrupted}),
        }
        write_tensors(Path(path), tensors, metadata)

    @classmethod
    def load(cls, path: str | os.PathLike[str], seed: int | None = None) -> "Solution":
        with reading_tensors(Path(path), "solution") as (tensors, metadata):
            if metadata.get("format") != FORMAT:
                raise ValueError("it is a safetensors file, but not a poker-env solution")
            require_version("format", metadata["format_version"], FORMAT_VERSION)
            options = TableOptions.from_keywords(json.loads(metadata["table_options"]))
            game, result = solvable_game(options, solving=False), json.loads(metadata["result"])
            weights = [
                [_checked(tensors, game, depth, player) for player in (0, 1)]
                for depth in range(len(game.boards))
            ]
            figures: dict[str, Any] = {
                name: kind(result[name])
                for name, kind in (
                    ("exploitability", float),
                    ("value", float),
                    ("iterations", int),
                    ("interrupted", bool),
                )
            }
            solution = cls(options, game, weights, **figures, seed=seed)
        solution.name = os.fspath(path)
        return solution


def _checked(tensors: dict[str, Array], game: Game, depth: int, player: int) -> Array:
    name = _name(depth, player)
    boards = sum(1 + len(board.mirrors) for board in game.boards[depth])
    matrix, shape = tensors[name], (boards, game.rounds[depth].num_edges[player], game.ranges[player].size)
    if matrix.shape != shape or matrix.dtype != np.float32:
        raise ValueError(f"{name} is {matrix.dtype} {matrix.shape}, and its game needs float32 {shape}")
    if matrix.size and not (matrix.min() >= 0 and np.isfinite(matrix.max())):
        raise ValueError(f"{name} has weights that are negative or not finite")
    return matrix
