"""The render modes that the envs share."""

import warnings
from collections.abc import Sequence
from typing import Any

from poker_engine.hand.state import State
from poker_engine.validation import choice
from poker_env.extras import require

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
