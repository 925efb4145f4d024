"""`Solution`: a solved game, as an agent and as a file."""

import json
import os
import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents import notebook
from poker_agents.adapter import built_in
from poker_agents.menu_agent import MenuPolicy
from poker_agents.neural.network import checked_masks, checked_observations
from poker_agents.neural.tensor_files import metadata_of, reading_tensors, require_version, write_tensors
from poker_agents.solving.games import GAME_OPTIONS, solvable_game
from poker_agents.solving.lookup import Lookup
from poker_agents.solving.nodes import Cards, Node, TypedLine
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.bet_tree import BetTree
from poker_engine.solver.game import Game
from poker_engine.solver.lanes import unpacked
from poker_engine.solver.profile import Profile
from poker_engine.solver.tree import Round
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.threads import thread_count

FORMAT, FORMAT_VERSION = "poker-env-solution", 2
_FEWEST_LEVELS, _MOST_LEVELS = 1023, 16_383
_FIGURES = {"exploitability": float, "value": float, "iterations": int, "interrupted": bool}


def _name(depth: int, player: int) -> str:
    return f"round.{depth}.player.{player}"


def _compressed(weights: Array, betting: Round, player: int, levels: int) -> Array:
    """One player's strategy in one round, as the bytes of format 2.

    Each weight becomes the square root of its ratio to the hand's likeliest action, so that rare actions keep
    their precision. That is rounded to a 16-bit number from 0 to `levels`, which a reader need not know. Each
    board gives its low bytes and then its high ones, to one zlib stream.
    """
    decisions = [decision for decision in betting.decisions if decision.player == player]
    firsts, counts = [each.first_edge for each in decisions], [len(each.menu) for each in decisions]
    stream, parts = zlib.compressobj(strategy=zlib.Z_RLE), []
    for board in map(unpacked, weights if decisions else ()):
        largest = np.maximum.reduceat(board, firsts).repeat(counts, axis=0)
        rounded = np.rint(levels * np.sqrt(board / np.where(largest > 0, largest, 1))).astype("<u2")
        parts.append(stream.compress(rounded.view(np.uint8).reshape(-1, 2).T.tobytes()))
    return np.frombuffer(b"".join([*parts, stream.flush()]), np.uint8)


def _stored_weights(tensor: Array, name: str, shape: tuple[int, int, int], version: int) -> Array:
    """Format 1 has plain float32 weights, and format 2 those of `_compressed`."""
    if version == 1:
        if tensor.shape != shape or tensor.dtype != np.float32:
            raise ValueError(f"{name} is {tensor.dtype} {tensor.shape}, and its game needs float32 {shape}")
        if tensor.size and not (tensor.min() >= 0 and np.isfinite(tensor.max())):
            raise ValueError(f"{name} has weights that are negative or not finite")
        return tensor
    weights = np.empty(shape, np.float32)
    try:
        planes = np.frombuffer(
            zlib.decompressobj().decompress(tensor.tobytes(), 2 * weights.size + 1), np.uint8
        )
    except zlib.error as error:
        raise ValueError(f"{name} cannot be decompressed ({error})") from None
    if len(planes) != 2 * weights.size:
        raise ValueError(f"{name} has another size than the {shape} that its game needs")
    for board, (low, high) in zip(weights, planes.reshape(shape[0], 2, *shape[1:]), strict=True):
        board[:] = np.square(high * np.float32(256) + low)
    return weights


class Solution(MenuPolicy):
    """What `solve` found. It plays both seats of the game that was solved, with its own bet sizes.

    Amounts are in big blinds a hand, or antes in Kuhn and Leduc. `weights[round][player]` is the strategy as
    `[board, action, holding]`, in the order of the game's tree; actions are played in proportion to them.
    It has every board, or only one of each set of mirror images.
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
        tree: BetTree | None = None,
        leaves: Array | None = None,
        threads: int | None = None,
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
        #: The `BetTree` that was solved, or None if every decision had the table's whole menu.
        self.tree = tree
        #: The street at which a depth limit stopped it, or None.
        self.until = game.until
        if len(weights[-1][0]) != len(game.boards[-1]):
            game = game.with_cards(game.root.cards, game.weights, symmetric=False)
        self._profile = Profile(game, weights, leaves, thread_count(threads))
        self._checksum: str | None = None  # of the file that it was loaded from

    def __fingerprint__(self) -> dict[str, object]:
        if self._checksum:
            return {"file": self._checksum}
        return {
            "table": self.options,
            "tree": self.tree and self.tree.as_dict(),
            "weights": self._profile.weights,
        }

    def __repr__(self) -> str:
        return (
            f"<Solution: exploitability {self.exploitability:.4g}, values {self.values[0]:+.4f} and "
            f"{self.values[1]:+.4f}, after {self.iterations:,} iterations>"
        )

    def _repr_html_(self) -> str:
        return notebook.paragraph(repr(self).strip("<>")) + self.at()._repr_html_()

    def check_table(self, options: TableOptions) -> None:
        """Raise `ValueError` for a table that differs from the solved one in more than its bet sizes."""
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

    def at(self, line: TypedLine = "", cards: Cards = "") -> Node:
        """The `Node` after a line, such as `"check, bet 50%, call"`, and the `cards` that it deals.

        Without arguments it is the root. A line that is not in the tree raises `ValueError`.
        """
        return Node(self._profile, line, cards)

    def nearest(self, state: State) -> Node:
        """The `Node` whose strategy it plays in a hand: the hand's own, or off its tree the most similar."""
        line = [acted.action for acted in self._lookup.decision_for(state).state.history]
        return self.at(line, state.board[len(self._profile.game.root.cards) :])

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.options, self._profile)

    def _require_game(self, variant: str, players: int) -> None:
        if (variant, players) != (self.options.variant, 2):
            raise ValueError(
                f"{self.name} was solved for heads-up {self.options.variant}, "
                f"and these are observations of {variant} with {players} seats"
            )

    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        self._require_game(tables.options.variant, tables.options.num_players)
        return self._lookup.at_tables(tables, rows)

    @built_in
    def action_probabilities(self, observations: Array, action_masks: Array) -> Array:
        """The chance of each menu action, as `[n, a]`, from flat observations.

        Those forget all but the last 12 actions, and the order of the board. At a table it reads the hand.
        """
        observations, layout = checked_observations(observations)
        self._require_game(layout.variant, layout.num_players)
        masks = checked_masks(action_masks, len(observations), self.options.num_actions)
        return self._lookup.from_observations(observations, masks)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors file, whole or not at all. `make_agent(path)` loads it.

        Each chance is rounded by less than 0.001, and more finely the closer it is to an equilibrium.
        """
        profile, game = self._profile, self._profile.game
        # Rounding costs about a fifth of the pot over the levels, which this makes a tenth of the gap.
        pot = self.at().pot / self.options.big_blind
        levels = round(max(2 * pot / max(self.exploitability, 2 * pot / _MOST_LEVELS), _FEWEST_LEVELS))
        tensors = {
            _name(depth, player): _compressed(matrix, game.rounds[depth], player, levels)
            for depth, matrices in enumerate(profile.weights)
            for player, matrix in enumerate(matrices)
        }
        if self.options.config.rules.hole_cards == 1:
            tensors["ranges"] = game.weights
        if profile.leaves is not None:
            tensors["leaves"] = profile.leaves.astype(np.float32)
        figures = self.exploitability, self.values[0], self.iterations, self.interrupted
        shape = {
            "tree": self.tree and self.tree.as_dict(),
            "until": self.until and self.until.name.lower(),
            "symmetric": len(game.root.symmetries) > 1,
        }
        metadata = {
            "format": FORMAT,
            "format_version": str(FORMAT_VERSION),
            "table_options": json.dumps(self.options.as_dict()),
            "game": json.dumps(shape),
            "result": json.dumps(dict(zip(_FIGURES, figures, strict=True))),
        }
        write_tensors(Path(path), tensors, metadata)

    @classmethod
    def load(cls, path: str | os.PathLike[str], seed: int | None = None) -> "Solution":
        """Read a file that `save` wrote, in this release or an earlier one."""
        with reading_tensors(Path(path), "solution") as (tensors, metadata):
            if metadata.get("format") != FORMAT:
                raise ValueError("it is a safetensors file, but not a poker-env solution")
            shape: dict[str, Any] = {"tree": None, "until": None, "symmetric": False}
            if metadata["format_version"] != "1":
                require_version("format", metadata["format_version"], FORMAT_VERSION)
                shape = json.loads(metadata["game"])
            options = TableOptions.from_keywords(json.loads(metadata["table_options"]))
            tree, ranges = shape["tree"] and BetTree.from_dict(shape["tree"]), tensors.get("ranges")
            game = solvable_game(
                options, tree, ranges, shape["until"], symmetric=shape["symmetric"], solving=False
            )
            weights = _read_weights(tensors, game, int(metadata["format_version"]))
            leaves = tensors["leaves"] if game.until else None
            if leaves is not None and not (leaves.shape == game.leaf_shape and np.isfinite(leaves).all()):
                raise ValueError(f"its leaves must be finite numbers of shape {game.leaf_shape}")
            result = json.loads(metadata["result"])
            figures: dict[str, Any] = {name: kind(result[name]) for name, kind in _FIGURES.items()}
            solution = cls(options, game, weights, **figures, seed=seed, tree=tree, leaves=leaves)
        solution.name, solution._checksum = os.fspath(path), metadata_of(Path(path)).get("sha256")
        return solution


def _read_weights(tensors: dict[str, Array], game: Game, version: int) -> list[list[Array]]:
    def read(depth: int, player: int) -> Array:
        shape = len(game.boards[depth]), game.rounds[depth].num_edges[player], game.ranges[player].size
        return _stored_weights(tensors[name := _name(depth, player)], name, shape, version)

    return [[read(depth, player) for player in (0, 1)] for depth in range(len(game.boards))]
