"""The kernels of `Rollouts`: drawing actions, and linking each player's decisions and rewards.

`won[table, player]` has what a player has won since its latest decision, and
`latest[table, player]` has that decision's row in the batch, or -1.
"""

from typing import Any

import numpy as np

from poker_engine.compiled.bits import f32, has, i64
from poker_engine.compiled.generator import draw_fraction
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.records import PLAYING, Array, Settings, settings_in, table_at


@rule
def _pay(settings: Settings, won: Array, latest: Array, player: int, rewards: Array) -> None:
    if latest[player] >= 0:
        rewards[latest[player]] = won[player] / settings.reward_unit
    won[player] = 0


@kernel
def open_decisions(
    tables: Array,
    settings: Array,
    first: int,
    won: Array,
    latest: Array,
    episodes: Array,
    links: Any,
    rows: Array,
) -> int:
    """Give each table that is playing a row of the batch, from `first` on. Lists them in `rows`."""
    (rewards, next_rows, episode_column, player_column), count = links, 0
    for row in range(len(tables)):
        table = table_at(tables, row)
        if table.status == PLAYING:
            player, new = i64(table.player[table.hand.to_act]), first + count
            _pay(settings_in(settings), won[row], latest[row], player, rewards)
            if latest[row, player] >= 0:
                next_rows[latest[row, player]] = new
            latest[row, player], rows[count] = new, row
            next_rows[new], episode_column[new], player_column[new] = -1, episodes[row], player
            count += 1
    return count


@kernel
def close_episodes(
    tables: Array, settings: Array, won: Array, latest: Array, rewards: Array, rows: Array
) -> int:
    """Pay each player's last decision at the tables that have stopped. Lists them in `rows`."""
    count = 0
    for row in range(len(tables)):
        rows[count] = row
        count += table_at(tables, row).status != PLAYING
    for row in rows[:count]:
        for player in range(won.shape[1]):
            _pay(settings_in(settings), won[row], latest[row], player, rewards)
            latest[row, player] = -1
    return count


@kernel
def write_masks(tables: Array, settings: Array, rows: Array, masks: Array) -> None:
    for i in range(len(rows)):
        menu = table_at(tables, rows[i]).menu
        for action in range(masks.shape[1]):
            masks[i, action] = has(menu, action)


@kernel
def draw_actions(tables: Array, settings: Array, rows: Array, probabilities: Array, actions: Array) -> int:
    """Mask and scale each row in place, and draw from it. Returns the first row that is no use, or -1."""
    for i in range(len(rows)):
        table, chances = table_at(tables, rows[i]), probabilities[i]
        total = least = 0.0
        for action in range(len(chances)):
            chances[action] *= f32(has(table.menu, action))
            total, least = total + chances[action], min(least, chances[action])
        if not (least >= 0 and 0 < total < np.inf):
            return i
        table.generator, fraction = draw_fraction(table.generator)
        below, scale, drawn = 0.0, 1 / total, 0
        for action in range(len(chances)):
            below += chances[action]
            drawn += below <= fraction * total
            chances[action] *= scale
        actions[i] = drawn
    return -1


@kernel
def _write_advantages(
    rewards: Array, next_rows: Array, values: Array, lam: float, gamma: float, out: Array
) -> None:
    for row in range(len(out) - 1, -1, -1):
        later = next_rows[row]
        ahead = values[later] + lam * out[later] if row < later < len(out) else 0.0
        out[row] = rewards[row] + gamma * ahead - values[row]


def advantages(rewards: Array, next_rows: Array, values: Array, lam: float, gamma: float) -> Array:
    """GAE. With values of 0 and `lam` of 1, those are the returns."""
    if not rewards.shape == next_rows.shape == values.shape:
        raise ValueError("a batch's rewards and next must have a row for each decision")
    out = np.empty(len(values), np.float32)
    _write_advantages(rewards, next_rows, np.ascontiguousarray(values), float(lam), float(gamma), out)
    return out
