"""CUDA kernels: one thread a table, calling the rules that the CPU calls."""

import warnings
from collections.abc import Callable
from typing import Any

import numba
from numba import cuda

from poker_agents.bots.strategies import bot_action
from poker_engine.compiled.cache import fingerprint
from poker_engine.compiled.intrinsics import register_each
from poker_engine.rules.records import EPISODE_OVER, PLAYING
from poker_engine.rules.table import next_hand, start_table
from poker_engine.tables.stepping import show_turn, step_table
from poker_env.running.bot_play import play_table

_THREADS_A_BLOCK = 128
#: Slots of the small array in which kernels report to the host.
FIRST_BAD_ROW, ANY_MASKED = 0, 1

if not numba.config.ENABLE_CUDASIM:
    from numba.cuda import extending

    register_each(extending)


def launch(kernel: Any, rows: int, stream: Any, *arguments: Any) -> None:
    with (
        warnings.catch_warnings()
    ):  # a small batch is the user's choice, and they can do nothing else about it
        warnings.filterwarnings("ignore", "(?s).*Grid size")
        kernel[-(-rows // _THREADS_A_BLOCK), _THREADS_A_BLOCK, stream](*arguments)


def _kernel(function: Callable[..., None]) -> Any:
    if not numba.config.ENABLE_CUDASIM:
        # numba-cuda's cache watches only this file. The name of its files must change with the rules too.
        function.__qualname__ += "_" + fingerprint(function)
        try:
            return cuda.jit(function, cache=True)
        except RuntimeError:  # no folder to write to
            return cuda.jit(function)

    def on_plain_arrays(*arguments: Any) -> None:
        """The simulator wraps each array in a class that the compiled rules cannot take."""
        function(*(value._item._ary if hasattr(value, "_item") else value for value in arguments))

    return cuda.jit(on_plain_arrays)


@_kernel
def seed_tables(tables: Any, settings: Any, seed: Any) -> None:
    row = cuda.grid(1)
    if row < len(tables):
        start_table(tables[row], settings[0], seed, row, 0)


@_kernel
def start_episodes(
    tables: Any, settings: Any, observations: Any, masks: Any, seats: Any, rewards: Any, flags: Any
) -> None:
    row = cuda.grid(1)
    if row < len(tables):
        tables[row]["status"] = EPISODE_OVER
        next_hand(tables[row], settings[0])
        seats[row] = show_turn(tables[row], settings[0], observations[row], masks[row])
        for seat in range(rewards.shape[1]):
            rewards[row, seat] = 0
        for flag in range(flags.shape[0]):
            flags[flag, row] = False


@_kernel
def check_actions(tables: Any, actions: Any, num_actions: int, strict: bool, report: Any) -> None:
    row = cuda.grid(1)
    if row < len(tables):
        action = actions[row]
        bad = action < 0 or action >= num_actions
        masked = not bad and tables[row]["menu"] >> action & 1 == 0
        if bad or (masked and strict):
            cuda.atomic.min(report, FIRST_BAD_ROW, row)
        if masked:
            report[ANY_MASKED] = 1


@_kernel
def step(
    tables: Any,
    settings: Any,
    actions: Any,
    observations: Any,
    masks: Any,
    seats: Any,
    rewards: Any,
    flags: Any,
) -> None:
    row = cuda.grid(1)
    if row < len(tables):
        step_table(tables[row], settings[0], actions[row], rewards[row], flags[:, row], None)
        seats[row] = show_turn(tables[row], settings[0], observations[row], masks[row])


@_kernel
def choose(tables: Any, settings: Any, bots: Any, actions: Any) -> None:
    row = cuda.grid(1)
    if row < len(tables):
        table = tables[row]
        actions[row] = bot_action(bots[table["player"][table["hand"]["to_act"]]], table, settings[0])


@_kernel
def play_rows(
    tables: Any, settings: Any, seating: Any, bots: Any, chips: Any, first: bool, moves: int, unfinished: Any
) -> None:
    row = cuda.grid(1)
    if row < len(tables):
        if first:
            next_hand(tables[row], settings[0])
        play_table(tables[row], settings[0], seating, bots, chips[row : row + 1], None, None, False, moves)
        if tables[row]["status"] == PLAYING or tables[row]["unsettled"]:
            unfinished[0] = 1
