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
        data, settings, seated, won = (cuda.to_device(array, stream=stream) for array in arrays)
        unfinished, first = np.ones(1, np.int64), True
        while unfinished[0]:
            report = cuda.to_device(np.zeros(1, np.int64), stream=stream)
            arguments = seated, won, first, _MOVES, report
            kernels.launch(kernels.play_rows, len(tables), stream, data, settings, arguments)
            report.copy_to_host(unfinished, stream=stream)
            stream.synchronize()
            first = False
        data.copy_to_host(tables.data, stream=stream)
        won.copy_to_host(chips, stream=stream)
        stream.synchronize()
