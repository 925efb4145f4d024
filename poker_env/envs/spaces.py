"""Gymnasium spaces, and the typed views as the nested arrays of `observation="structured"`."""

import dataclasses
import json
from typing import Any

import numpy as np
from gymnasium import spaces

from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.tables.options import TableOptions
from poker_engine.terms import MAX_TABLE_CHIPS

STRUCTURED_HISTORY = 64  # rows of seat, kind, amount and street
_MOST_CHIPS = 4 * MAX_TABLE_CHIPS
_MOST = 2**62


def flat_space(options: TableOptions) -> spaces.Box:
    return spaces.Box(np.zeros(options.layout.size, np.float32), options.layout.high, dtype=np.float32)


def mask_space(options: TableOptions) -> spaces.Box:
    return spaces.Box(0, 1, (options.num_actions,), np.int8)


def menu_space(options: TableOptions) -> "spaces.Discrete[Any]":
    space: Any = spaces.Discrete(options.num_actions)
    # Stable-Baselines3 saves a space's attributes as text, so a model carries the table that it was made for.
    space.poker_table = json.dumps(
        {
            "layout_version": options.layout.version,
            "num_players": options.num_players,
            "episode": options.episode,
            "bet_sizes": options.bet_sizes,
        }
    )
    return space  # type: ignore[no-any-return]


def structured_space(options: TableOptions) -> spaces.Dict:
    n = options.num_players

    def box(high: int, *shape: int, low: int = 0) -> spaces.Box:
        return spaces.Box(low, high, shape, np.int64)

    def group(**parts: Any) -> spaces.Dict:
        return spaces.Dict(parts)

    def each(names: str, high: int, *shape: int) -> dict[str, spaces.Box]:
        return {name: box(high, *shape) for name in names.split()}

    player = group(
        seat=box(n - 1),
        hole_cards=box(51, 2, low=-1),
        strength=box(1 << 24),
        category=box(8),
        **each("suited pocket_pair", 1),
    )
    game = group(
        chips=box(_MOST_CHIPS, n),
        non_out_players=box(n),
        out=box(1, n),
        players=box(n - 1, n),
        **each("wins chip_wins chip_win_amounts", _MOST, n),
    )
    hand = group(
        community_cards=box(51, 5, low=-1),
        total_bets=box(_MOST_CHIPS, n),
        history=box(_MOST_CHIPS, STRUCTURED_HISTORY, 4, low=-1),
        **each("small_blind big_blind big_blind_bet add_blind ante big_blind_ante pot", _MOST_CHIPS),
        **each("dealer small_blind_seat big_blind_seat", n - 1),
        **each("players_in_round all_in_players", n),
        **each("folded all_in", 1, n),
        **each("outcome bet_round", 3),
    )
    street = group(
        to_act=box(n - 1, low=-1), bets=box(_MOST_CHIPS, n), **each("current_bet min_raise", _MOST_CHIPS)
    )
    public = group(num_players=box(n), game_data=game, round_data=hand, bet_round_data=street)
    return group(player_data=player, simulation_data=public)


def _padded(values: Any, *shape: int) -> Any:
    out = np.full(shape, -1, np.int64)
    if len(values):
        out[: len(values)] = values
    return out


def _arrays(view: Any) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for field in dataclasses.fields(view):
        name, value = field.name, getattr(view, field.name)
        if dataclasses.is_dataclass(value):
            arrays[name] = _arrays(value)
        elif name == "history":
            rows = [
                (acted.seat, acted.kind, acted.amount, acted.street) for acted in value[-STRUCTURED_HISTORY:]
            ]
            arrays[name] = _padded(rows, STRUCTURED_HISTORY, 4)
        elif name.endswith("_cards"):
            arrays[name] = _padded(value, 2 if name == "hole_cards" else 5)
        elif name != "bet_sizes":
            arrays[name] = np.array(value, np.int64)
    return arrays


def structured(player: PlayerData, public: SimulationData) -> dict[str, Any]:
    return {"player_data": _arrays(player), "simulation_data": _arrays(public)}
