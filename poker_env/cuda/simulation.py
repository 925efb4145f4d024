"""`simulate(device="cuda")`."""

from collections.abc import Sequence

import numpy as np
from numba import cuda

from poker_agents.bots.strategies import STYLED
from poker_engine.rules.records import Array
from poker_engine.tables.tables import Tables
from poker_env.cuda import kernels
from poker_env.cuda.devices import Gpu

_MOVES = 1024  # of each table in one launch. Ctrl-C is seen between launches.


def play_on_gpu(tables: Tables, bots: Sequence[int], chips: Array) -> None:
    """Play seeded tables until they stop, and bring them and each player's winnings back."""
    if STYLED in bots:
        raise ValueError('device="cuda" runs the six named bots, and no StyledBot')
    with Gpu().stream() as stream:
        arrays = tables.data, tables.settings, np.array(bots), chips
        on_device = [cuda.to_device(array, stream=stream) for array in arrays]
        unfinished, first = np.ones(1, np.int64), True
        while unfinished[0]:
            report = cuda.to_device(np.zeros(1, np.int64), stream=stream)
            kernels.launch(
                kernels.play_rows,
                len(tables),
                stream,
                *on_device[:2],
                (*on_device[2:], first, _MOVES, report),
            )
            report.copy_to_host(unfinished, stream=stream)
            stream.synchronize()
            first = False
        on_device[0].copy_to_host(tables.data, stream=stream)
        on_device[-1].copy_to_host(chips, stream=stream)
        stream.synchronize()
