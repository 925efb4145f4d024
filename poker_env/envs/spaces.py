"""What the envs share: their Gymnasium spaces and their render modes."""

import json
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from poker_engine.hand.state import State
from poker_engine.tables.options import TableOptions
from poker_engine.validation import choice
from poker_env.extras import require


def menu_space(options: TableOptions) -> "spaces.Discrete[Any]":
    space: Any = spaces.Discrete(options.num_actions)
    # Stable-Baselines3 saves a space's attributes as text, so a model carries the table that it was made for.
    table: dict[str, Any] = {
        "layout_version": options.layout.version,
        "num_players": options.num_players,
        "episode": options.episode,
        "bet_sizes": options.bet_sizes,
    }
    if options.variant != "no-limit":
        table["variant"] = options.variant
    space.poker_table = json.dumps(table)
    return space  # type: ignore[no-any-return]


def state_space(options: TableOptions) -> spaces.Box:
    layout = options.layout
    cards = np.ones(52 * options.num_players, np.float32)
    high = np.concatenate([cards, layout.high[layout.simulation_block]])
    return spaces.Box(np.zeros_like(high), high, dtype=np.float32)


RENDER_METADATA: dict[str, Any] = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 2}


def check_render_mode(mode: str | None) -> str | None:
    choice("render_mode", mode, None, "human", "ansi", "rgb_array")
    if mode == "rgb_array":
        require("PIL", "render", 'render_mode="rgb_array"')
    return mode


def render_state(state: State, names: Sequence[str], mode: str | None) -> Any:
    if mode == "rgb_array":
        from poker_env.display.image import draw_table

        return draw_table(state, names)
    if mode is None:
        warnings.warn("render() does nothing without a render_mode", stacklevel=3)
        return None
    text = repr(state)
    for seat, name in enumerate(names):
        text = text.replace(f"\nseat {seat}  ", f"\nseat {seat}  {name:{max(map(len, names))}}  ")
    if mode == "ansi":
        return text
    print(text, end="\n\n")
    return None
