"""Plots throughput against batch size, beside the peers: python benchmarks/batch_sizes.py FILE.png"""

import statistics
import sys

from matplotlib.figure import Figure

import workloads
from timing import Work, rate

SIZES = [4**power for power in range(9)]


def median_rate(work: Work) -> float:
    work()
    return statistics.median(rate(work, 0.1) for _ in range(5))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for axes, seats in zip(figure.subplots(1, 2, sharey=True), (2, 6), strict=True):
        for threads in (1, 2):
            rates = [median_rate(workloads.batch_loop(seats, size, threads=threads)) for size in SIZES]
            axes.loglog(SIZES, rates, marker="o", label=f"BatchEnv, threads={threads}")
        loops = {
            "OpenSpiel": (workloads.openspiel, "C3"),
            "poker_env.env": (workloads.our_aec, "C2"),
            "PettingZoo hold'em": (workloads.pettingzoo_aec, "C4"),
        }
        for name, (workload, colour) in loops.items():
            axes.axhline(median_rate(workload(seats)), linestyle="--", color=colour, label=name)
        axes.set(title=f"{seats} seats", xlabel="tables")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("decisions a second")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(sys.argv[1], dpi=110)
