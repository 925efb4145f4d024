"""The solver's CPU time on one thread, beside its peers.

The part `leduc` needs the extra `bench`.
Our time is the whole call to `solve`: building the tree, iterating, and measuring the exploitability.
"""

import argparse
import json
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import poker_engine as pe
import poker_env

SPOTS = json.loads((Path(__file__).parent.parent / "tests" / "data" / "spots.json").read_text())["spots"]
LEDUC_TARGET = 0.005
RIVERS, FLOP = SPOTS[:2], SPOTS[3]
TURN = SPOTS[1] | {"name": "turn-connected", "board": "Td9d6hTc"}
PEER_MEGABYTES = 337  # postflop-solver's, for the flop


def cpu_seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def report(label: str, iterations: int | str, ours: float, theirs: float) -> None:
    print(f"{label:44} {iterations:10} {ours:9.4f} {theirs:9.4f} {theirs / ours:7.3g}x", flush=True)


def solver_of(row: dict) -> Callable[[], poker_env.Solution]:
    spot = pe.Spot(row["board"], row["ranges"], row["pot"], row["stack"])
    if "bet_sizes" in row:
        return lambda: poker_env.solve(spot=spot, bet_sizes=row["bet_sizes"], threads=1)
    return lambda: poker_env.solve(spot=spot, tree=pe.BetTree(row["bets"], row["raises"]), threads=1)


def leduc() -> None:
    """OpenSpiel is timed for its iterations alone, once it is known how many it needs."""
    import pyspiel

    def ours() -> poker_env.Solution:
        return poker_env.solve(variant="leduc", target=LEDUC_TARGET, threads=1)

    game = pyspiel.load_game("leduc_poker")
    peer, theirs = pyspiel.CFRPlusSolver(game), 0.0
    while pyspiel.exploitability(game, peer.average_policy()) > LEDUC_TARGET:
        theirs += cpu_seconds(lambda: [peer.evaluate_and_update_policy() for _ in range(5)], 1)
    report("Leduc to 0.005 / OpenSpiel's C++ CFR+", ours().iterations, cpu_seconds(ours, 21), theirs)


def spots() -> None:
    """The peer's times are recorded ones, from a similar machine."""
    for row in SPOTS[:3]:
        ours = solver_of(row)
        iterations, rounds = ours().iterations, 21 if row["peer_seconds"] < 1 else 3
        report(
            f"{row['name']} to 0.5% / postflop-solver",
            iterations,
            cpu_seconds(ours, rounds),
            row["peer_seconds"],
        )


def files() -> None:
    """The size of a saved solution, beside four bytes a weight, and what its rounding costs."""
    with tempfile.TemporaryDirectory() as folder:
        for row in (*RIVERS, TURN):
            solution, path = solver_of(row)(), Path(folder, "solution")
            solution.save(path)
            game = solution._profile.game
            weights = sum(
                edges * held.size * boards
                for betting, boards in zip(game.rounds, (1, 48), strict=False)
                for edges, held in zip(betting.num_edges, game.ranges, strict=True)
            )
            size, change = (
                path.stat().st_size,
                poker_env.exploitability(path).exploitability - solution.exploitability,
            )
            print(
                f"{row['name']}: {size / 1e3:,.0f} kB, {size / weights / 4:.0%} of four bytes a weight; "
                f"exploitability changes by {1000 * change / row['pot']:+.5f}% of the pot"
            )


def peak_megabytes() -> float:
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def flop() -> None:
    """It comes first, as it reports the process's peak memory."""
    solver_of(FLOP | {"ranges": ["AA", "KK"], "stack": 10, "bets": [1]})()  # loads the kernels
    before, start = peak_megabytes(), time.process_time()
    solution = solver_of(FLOP)()
    print(f"{FLOP['name']} to 0.5%: {solution.iterations} iterations, {time.process_time() - start:.1f} s")
    low, high = FLOP["first_player_chips"]
    value = FLOP["pot"] / 2 + 10 * solution.values[0]
    print(f"  its value is {value:.4f} chips, and the peer's bounds are {low} and {high}")
    print(
        f"  the process grows from {before:.0f} MB to {peak_megabytes():.0f}; the peer takes {PEER_MEGABYTES}"
    )


def limited() -> None:
    """A flop with wide ranges and two sizes a street, solved as far as the turn."""
    tree = pe.BetTree([0.33, 0.75], [["3x"], ["all-in"]])
    for board in ("Ks7h2d", FLOP["board"]):  # the first loads the networks
        spot, start = pe.Spot(board, FLOP["ranges"], 55, 975), time.process_time()
        solution = poker_env.solve(spot=spot, tree=tree, until="turn", leaf_values="trained", threads=1)
    print(f"a flop to the turn: {solution.iterations} iterations, {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    parts = {"flop": flop, "leduc": leduc, "spots": spots, "limited": limited, "files": files}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (default: all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    poker_env.solve(variant="kuhn")  # so that no compile is timed
    print(f"{'':44} {'iterations':>10} {'ours, s':>9} {'peer, s':>9} {'ratio':>8}")
    for name in arguments.parts or parts:
        parts[name]()
