"""CUDA kernels: one thread a table, calling the rules that the CPU calls."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numba
from numba import cuda

from poker_agents.bots.strategies import bot_action
from poker_engine.compiled.bits import i64
from poker_engine.compiled.cache import fingerprint
from poker_engine.compiled.intrinsics import register_each
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.games import write_standings
from poker_engine.rules.menu import write_mask
from poker_engine.rules.records import (
    EPISODE_OVER,
    PLAYING,
    Settings,
    Table,
    history_is_full,
    settings_in,
    table_at,
)
from poker_engine.rules.table import next_hand, play_index, settle_all, start_table
from poker_engine.tables.stepping import DONE, step_table

_THREADS_A_BLOCK = 4 if numba.config.ENABLE_CUDASIM else 128  # the simulator starts a Python thread for each
#: Slots of the small array in which kernels report to the host.
FIRST_BAD_ROW, ANY_MASKED, ANY_FULL = range(3)
# The simulator runs a CUDA kernel as Python, which can call our CPU kernels and not our rules.
_device_function = kernel if numba.config.ENABLE_CUDASIM else rule

if not numba.config.ENABLE_CUDASIM:
    from numba.cuda import extending

    register_each(extending)


def launch(launched: Any, rows: int, stream: Any, *arguments: Any) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Grid size")  # a small batch is the user's choice
        launched[-(-rows // _THREADS_A_BLOCK), _THREADS_A_BLOCK, stream](*arguments)


def _plain(value: Any) -> Any:
    """The simulator wraps each array in a class that the compiled rules cannot take."""
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    value = vars(value).get("_item", value) if hasattr(value, "__dict__") else value
    return getattr(value, "_ary", value)


def _kernel(function: Callable[..., None]) -> Any:
    if numba.config.ENABLE_CUDASIM:
        return cuda.jit(lambda *arguments: function(*_plain(arguments)))
    # numba-cuda's cache watches only this file. The name of its files must change with the rules too.
    function.__qualname__ += "_" + fingerprint(function)
    try:
        launched = cuda.jit(function, cache=True)
    except RuntimeError:  # no folder to write to
        return cuda.jit(function)
    # The name then says all. The key must leave out the closure, which pickles differently in each process.
    launched._cache._py_func = lambda: None
    return launched


def _for_each_table(work: Callable[..., None]) -> Any:
    """A kernel that runs `work(tables, settings, row, ...)` with a thread for each row."""
    compiled = _device_function(work)

    def for_each_table(tables: Any, settings: Any, arguments: tuple[Any, ...]) -> None:
        row = cuda.grid(1)
        if row < len(tables):
            compiled(tables, settings, row, arguments)

    return _kernel(for_each_table)


@rule
def _show_turn(table: Table, settings: Settings, row: int, outputs: Any) -> None:
    masks, seats, _, flags, stacks, places = outputs
    seats[row] = table.hand.to_act
    write_mask(table, settings, table.hand.to_act, masks[row])
    if settings.game:
        write_standings(table, settings, flags[DONE, row], stacks[row], places[row])


@_for_each_table
def seed_tables(tables: Any, settings: Any, row: int, arguments: Any) -> None:
    slots, seed = arguments
    start_table(table_at(tables, row), settings_in(settings), slots, seed, row, 0)


@_for_each_table
def start_episodes(tables: Any, settings: Any, row: int, arguments: Any) -> None:
    table, (rewards, flags) = table_at(tables, row), arguments[2:4]
    table.status = EPISODE_OVER
    next_hand(table, settings_in(settings))
    for seat in range(rewards.shape[1]):
        rewards[row, seat] = 0
    for flag in range(flags.shape[0]):
        flags[flag, row] = False
    _show_turn(table, settings_in(settings), row, arguments)


@_device_function
def _menu_and_fullness(tables: Any, row: int) -> tuple[int, bool]:
    return table_at(tables, row).menu, history_is_full(table_at(tables, row).hand)


@_kernel
def check_actions(tables: Any, actions: Any, num_actions: int, strict: bool, report: Any) -> None:
    row = cuda.grid(1)
    if row < len(tables):
        action, (menu, full) = actions[row], _menu_and_fullness(tables, row)
        bad = action < 0 or action >= num_actions
        masked = not bad and menu >> action & 1 == 0
        if bad or (masked and strict):
            cuda.atomic.min(report, FIRST_BAD_ROW, row)
        if masked:
            report[ANY_MASKED] = 1
        if full:
            report[ANY_FULL] = 1


@_for_each_table
def step(tables: Any, settings: Any, row: int, arguments: Any) -> None:
    table, actions, outputs = table_at(tables, row), arguments[0], arguments[1:]
    rewards, flags = outputs[2:4]
    step_table(table, settings_in(settings), actions[row], rewards[row], flags[:, row])
    _show_turn(table, settings_in(settings), row, outputs)


@functools.cache
def observing(writer: Any) -> Any:
    """The kernel around an observer's writer."""

    def observe(tables: Any, settings: Any, row: int, arrays: Any) -> None:
        table = table_at(tables, row)
        writer(table, settings_in(settings), i64(table.hand.to_act), arrays, row)

    return _for_each_table(observe)


@_for_each_table
def choose(tables: Any, settings: Any, row: int, arguments: Any) -> None:
    table, (bots, actions) = table_at(tables, row), arguments
    actions[row] = bot_action(bots[table.player[table.hand.to_act]], table, settings_in(settings))


@_for_each_table
def play_rows(tables: Any, settings: Any, row: int, arguments: Any) -> None:
    table, (bots, chips, first, moves, unfinished) = table_at(tables, row), arguments
    if first:
        next_hand(table, settings_in(settings))
    for _ in range(moves):
        settle_all(table, settings_in(settings), chips[row], True, None)
        if table.status != PLAYING:
            return
        bot = bots[table.player[table.hand.to_act]]
        play_index(table, settings_in(settings), bot_action(bot, table, settings_in(settings)))
    unfinished[0] = 1
