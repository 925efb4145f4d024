"""`simulate(device="cuda")`."""

from numba import cuda

from poker_engine.rules.records import Array
from poker_env.cuda import kernels


def play_rows(tables: Array, settings: Array, bots: Array, counts: Array, totals: Array) -> None:
    """Play `counts[row]` hands at each table, and bring the tables and the totals back."""
    on_device = [cuda.to_device(array) for array in (tables, settings, bots, counts, totals)]
    kernels.launch(kernels.play_rows, len(tables), 0, *on_device)
    on_device[0].copy_to_host(tables)
    on_device[-1].copy_to_host(totals)
