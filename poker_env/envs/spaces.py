"""The Gymnasium spaces that the envs share."""

import json
from typing import Any

import numpy as np
from gymnasium import spaces

from poker_agents.spaces import observation_space as observation_space
from poker_engine.tables.options import TableOptions


def mask_space(options: TableOptions) -> spaces.Box:
    return spaces.Box(0, 1, (options.num_actions,), np.int8)


def menu_space(options: TableOptions) -> "spaces.Discrete[Any]":
    space: Any = spaces.Discrete(options.num_actions)
    # Stable-Baselines3 saves a space's attributes as text, so a model carries the table that it was made for.
    table = {
        "layout_version": options.layout.version,
        "num_players": options.num_players,
        "episode": options.episode,
        "bet_sizes": options.bet_sizes,
    }
    space.poker_table = json.dumps(
        table if options.variant == "no-limit" else table | {"variant": options.variant}
    )
    return space  # type: ignore[no-any-return]


def state_space(options: TableOptions) -> spaces.Box:
    layout = options.layout
    high = np.concatenate(
        [np.ones(52 * options.num_players, np.float32), layout.high[layout.simulation_block]]
    )
    return spaces.Box(np.zeros_like(high), high, dtype=np.float32)
