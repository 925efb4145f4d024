"""The kernels of `Rollouts`: drawing actions, and linking each player's decisions and rewards."""

import functools
from typing import Any, NamedTuple

import numpy as np

from poker_engine.compiled.bits import f32, first, has, i64
from poker_engine.compiled.generator import draw_fraction
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import kernel, routine, rule
from poker_engine.compiled.known import Known, fixing
from poker_engine.rules.menu import write_mask
from poker_engine.rules.records import EPISODE_OVER, PLAYING, Array, Settings, Table, settings_in, table_at
from poker_engine.rules.stages import GROUP, play_together
from poker_engine.rules.table import next_hand, settle_all


class Links(NamedTuple):
    """What is known of each table while a batch grows, and the batch's columns that follow from it."""

    won: Array  # `[tables, players]`: since the player's latest decision
    latest: Array  # `[tables, players]`: that decision's row in the batch, or -1
    episode: Array  # `[tables]`: the number of the one that it plays
    rewards: Array
    next: Array
    episodes: Array
    players: Array
    masks: Array  # as int8


@rule
def _pay(settings: Settings, links: Links, row: int, player: int, next_decision: int) -> None:
    latest = links.latest[row, player]
    if latest >= 0:
        links.rewards[latest] = links.won[row, player] / settings.reward_unit
        links.next[latest] = next_decision
    links.won[row, player], links.latest[row, player] = 0, next_decision


@rule
def _open_decision(table: Table, settings: Settings, links: Links, row: int, decision: int) -> None:
    seat = i64(table.hand.to_act) & 15
    player = i64(table.player[seat])
    _pay(settings, links, row, player, decision)
    links.episodes[decision], links.players[decision] = links.episode[row], player
    write_mask(table, settings, seat, links.masks[decision])


@rule
def _close_episode(settings: Settings, links: Links, row: int) -> None:
    for player in range(settings.num_players):
        _pay(settings, links, row, player, -1)


@kernel
def open_decisions(tables: Array, settings: Array, links: Links, start: int, rows: Array) -> int:
    """Give each table that is playing a row of the batch, from `start` on. Lists them in `rows`."""
    count = 0
    for row in range(len(tables)):
        if table_at(tables, row).status == PLAYING:
            _open_decision(table_at(tables, row), settings_in(settings), links, row, start + count)
            rows[count] = row
            count += 1
    return count


@kernel
def close_episodes(tables: Array, settings: Array, links: Links, rows: Array) -> int:
    """Pay each player's last decision at the tables that have stopped. Lists them in `rows`."""
    count = 0
    for row in range(len(tables)):
        if table_at(tables, row).status != PLAYING:
            _close_episode(settings_in(settings), links, row)
            rows[count] = row
            count += 1
    return count


@functools.cache
def self_play_kernel(writer: Any, shape: Known) -> Any:
    """A whole step of self-play in one pass over the tables, around an observer's writer.

    It plays `actions[table]`, deals the episodes `first_episode + table` unless that is negative, and then
    does as `open_decisions`, with the observations.
    """
    fix_shape = fixing(shape)

    @routine
    def end_hands(
        tables: Array,
        settings: Settings,
        low: int,
        over: int,
        links: Links,
        first_episode: int,
        all_in_ev: Any,
    ) -> int:
        playing = 0
        for i in each(over):
            table = table_at(tables, low + i)
            settle_all(table, settings, links.won[low + i], True, all_in_ev)
            if table.status != PLAYING:
                _close_episode(settings, links, low + i)
                if first_episode >= 0:
                    table.status, links.episode[low + i] = EPISODE_OVER, first_episode + low + i
                    next_hand(table, settings)
            playing |= (table.status == PLAYING) << i
        return playing

    def play_step(
        tables: Array,
        options: Array,
        actions: Array,
        links: Links,
        observations: Any,
        start: int,
        rows: Array,
        first_episode: int,
        all_in_ev: bool | None,
    ) -> int:
        fix_shape()
        settings, count = settings_in(options), 0
        for low in range(0, len(tables), GROUP):
            high = min(low + GROUP, len(tables))
            playing = play_together(tables[low:high], settings, actions[low:high])[0]
            over = first(high - low) ^ playing
            for i in each(playing | end_hands(tables, settings, low, over, links, first_episode, all_in_ev)):
                table, rows[count] = table_at(tables, low + i), low + i
                _open_decision(table, settings, links, low + i, start + count)
                writer(table, settings, i64(table.hand.to_act) & 15, observations, start + count)
                count += 1
        return count

    return kernel(play_step)


@kernel
def draw_actions(
    tables: Array,
    settings: Array,
    rows: Array,
    given: Array,
    probabilities: Array,
    actions: Array,
    by_table: Array,
) -> int:
    """Mask and scale each row that is `given`, and draw from it. Returns the first that is no use, or -1."""
    for i in range(len(rows)):
        table, chances = table_at(tables, rows[i]), probabilities[i]
        total = least = f32(0)
        for action in range(len(chances)):
            chances[action] = chance = f32(given[i, action]) * f32(has(table.menu, action))
            total, least = total + chance, min(least, chance)
        if not (least >= 0 and 0 < total < np.inf):
            return i
        table.generator, fraction = draw_fraction(table.generator)
        below, scale, drawn = f32(0), 1 / total, 0
        for action in range(len(chances)):
            below += chances[action]
            drawn += below <= fraction * total
            chances[action] *= scale
        actions[i] = by_table[rows[i]] = drawn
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
