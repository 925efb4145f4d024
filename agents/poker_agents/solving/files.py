"""A solution's file: safetensors, with the game in its metadata.

Format 1 has float32 weights for every board. Format 2 compresses them, and adds the tree, mirrored boards and
a depth limit. Format 3 adds the hand that a game starts from, leaves before the deal, locks and both values.
"""

import json
import zlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.neural.tensor_files import reading_tensors, require_version, write_tensors
from poker_agents.solving.games import checked_weights, depth_limit, game_from, menu_of, solvable_game
from poker_engine.hand.dealing import make_deck, new_hand
from poker_engine.hand.events import Posted
from poker_engine.hand.recording import events
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.bet_tree import BetTree
from poker_engine.solver.game import Game
from poker_engine.solver.lanes import unpacked
from poker_engine.solver.profile import Profile
from poker_engine.solver.tree import Round
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Action, PostKind, TableConfig
from poker_engine.threads import thread_count

FORMAT, FORMAT_VERSION = "poker-env-solution", 3
_FEWEST_LEVELS, _MOST_LEVELS = 1023, 16_383
_FIGURES = {"exploitability": float, "iterations": int, "interrupted": bool, "locked": bool}


@dataclass(frozen=True)
class Solved:
    """All that a solution is. `Solution` says what the figures mean."""

    options: TableOptions
    profile: Profile
    tree: BetTree | None
    from_state: bool  #: whether it starts from a hand that was given, and not from the table's first decision
    values: tuple[float, float]
    exploitability: float
    iterations: int
    interrupted: bool
    locked: bool


def _name(depth: int, player: int) -> str:
    return f"round.{depth}.player.{player}"


def _compressed(weights: Array, betting: Round, player: int, levels: int) -> Array:
    """One player's strategy in one round, as the bytes of a file.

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
    """Format 1 has plain float32 weights, and the later ones those of `_compressed`."""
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


def _public_part(state: State) -> dict[str, Any]:
    """A hand without its hidden cards, in types that JSON has."""
    return {
        "config": asdict(replace(state.config, spot=None)),
        "stacks": state.starting_stacks,
        "button": state.button,
        "posts": [(each.seat, each.kind, each.amount) for each in events(state) if isinstance(each, Posted)],
        "board": state.board,
        "actions": [(acted.kind, acted.action.amount) for acted in state.history],
    }


def _replayed(hand: dict[str, Any]) -> State:
    config, stacks, button = TableConfig(**hand["config"]), hand["stacks"], hand["button"]
    deck = make_deck(
        [None if stack else "" for stack in stacks], hand["board"], button, 0, variant=config.variant
    )
    posts = [Posted(seat, PostKind(kind), amount) for seat, kind, amount in hand["posts"]]
    state = new_hand(config, stacks, button, deck, posts=posts)
    for action in hand["actions"]:
        state = state.child(Action(*action))
    return state


def write_solution(path: Path, solved: Solved) -> None:
    profile, game = solved.profile, solved.profile.game
    # Rounding costs about a fifth of the pot over the levels, which this makes a tenth of the gap.
    pot = game.state.pot / solved.options.big_blind
    levels = round(max(2 * pot / max(solved.exploitability, 2 * pot / _MOST_LEVELS), _FEWEST_LEVELS))
    tensors = {
        _name(depth, player): _compressed(matrix, game.rounds[depth], player, levels)
        for depth, matrices in enumerate(profile.weights)
        for player, matrix in enumerate(matrices)
    }
    if solved.from_state or solved.options.config.rules.hole_cards == 1:
        tensors["ranges"] = game.weights
    if profile.leaves is not None:
        tensors["leaves"] = profile.leaves.astype(np.float32)
    shape = {
        "tree": solved.tree and solved.tree.as_dict(),
        "until": game.limit and game.limit.street.name.lower(),
        "deal": not game.limit or game.limit.deal,
        "all_ins": bool(game.limit and game.limit.all_ins),
        "symmetric": len(game.root.symmetries) > 1,
        "state": _public_part(game.state) if solved.from_state else None,
    }
    metadata = {
        "format": FORMAT,
        "format_version": str(FORMAT_VERSION),
        "table_options": json.dumps(solved.options.as_dict()),
        "game": json.dumps(shape),
        "result": json.dumps({name: getattr(solved, name) for name in ("values", *_FIGURES)}),
    }
    write_tensors(path, tensors, metadata)


def _read_game(options: TableOptions, tree: BetTree | None, ranges: Any, shape: dict[str, Any]) -> Game:
    settings = {"symmetric": shape["symmetric"], "solving": False}
    if shape["state"] is None:
        return solvable_game(options, tree, ranges, shape["until"], shape["deal"], **settings)
    root, weights = _replayed(shape["state"]), checked_weights("its ranges", ranges, (2, len(ranges[0])), "")
    if limit := depth_limit(root, shape["until"], shape["deal"]):
        limit = limit._replace(all_ins=bool(shape["all_ins"]))
    return game_from(root, weights, menu_of(options, tree), limit, **settings)


def read_solution(path: Path) -> Solved:
    with reading_tensors(path, "solution") as (tensors, metadata):
        if metadata.get("format") != FORMAT:
            raise ValueError("it is a safetensors file, but not a poker-env solution")
        if (version := metadata["format_version"]) not in ("1", "2"):
            require_version("format", version, FORMAT_VERSION)
        shape: dict[str, Any] = {"tree": None, "until": None, "deal": True, "symmetric": False, "state": None}
        shape |= json.loads(metadata["game"]) if version != "1" else {}
        options = TableOptions.from_keywords(json.loads(metadata["table_options"]))
        tree = None if shape["tree"] is None else BetTree.from_dict(shape["tree"])
        game = _read_game(options, tree, tensors.get("ranges"), shape)

        def weights(depth: int, player: int) -> Array:
            size = len(game.boards[depth]), game.rounds[depth].num_edges[player], game.ranges[player].size
            return _stored_weights(tensors[name := _name(depth, player)], name, size, int(version))

        leaves = tensors["leaves"].astype(np.float64) if game.leaf_shape else None
        if leaves is not None and not (leaves.shape == game.leaf_shape and np.isfinite(leaves).all()):
            raise ValueError(f"its leaves must be finite numbers of shape {game.leaf_shape}")
        by_round = [[weights(depth, player) for player in (0, 1)] for depth in range(len(game.boards))]
        result = {"locked": False} | json.loads(metadata["result"])
        first, second = result["values"] if int(version) > 2 else (result["value"], -result["value"])
        figures: dict[str, Any] = {name: kind(result[name]) for name, kind in _FIGURES.items()}
        profile = Profile(game, by_round, leaves, thread_count(None))
        solved = Solved(
            options, profile, tree, shape["state"] is not None, (float(first), float(second)), **figures
        )
    return solved
