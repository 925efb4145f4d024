"""The solver's CPU time on one thread, beside its peers and beside an earlier commit.

The part `leduc` needs the extra `bench`. The part `release` runs the earlier commit in a second process.
Our time is the whole call to `solve`: building the tree, iterating, and measuring the exploitability.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import poker_agents
import poker_engine as pe
import poker_env

SPOTS = json.loads((Path(__file__).parent.parent / "tests" / "data" / "spots.json").read_text())["spots"]
LEDUC_TARGET = 0.005
RIVERS, FLOP = SPOTS[:2], SPOTS[3]
TURN = SPOTS[1] | {"name": "turn-connected", "board": "Td9d6hTc"}
#: postflop-solver's memory for the flop, and its time as a multiple of what f7f5e51 took for the turn.
PEER_MEGABYTES, PEER_TURNS = 337, 92 / 3.2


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


def search() -> None:
    """The CPU time of `trained+search` for each decision on the turn and the river, against `trained`."""
    agent, opponent = poker_agents.make_agent("trained+search", 1), poker_agents.make_agent("trained", 1)
    times: dict[pe.Street, list[float]] = {pe.Street.TURN: [], pe.Street.RIVER: []}
    for number in range(100):
        state = pe.new_hand(pe.TableConfig(), [1000, 1000], number % 2, pe.shuffled_deck(number))
        while (seat := state.to_act) >= 0:
            views = pe.player_data(state, seat), pe.simulation_data(state), pe.legal_actions(state)
            start, street = time.process_time(), state.street
            pe.apply(state, (opponent if seat else agent).act(*views))
            if not seat and street in times:
                times[street].append(time.process_time() - start)
    for street, seconds in times.items():
        del seconds[0]  # it may include compiling
        mean, most = statistics.mean(seconds), max(seconds)
        print(
            f"search, {street.name.lower()}: {len(seconds)} decisions, mean {mean:.2f} s, most {most:.2f} s"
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


def solve_the_flop() -> list[float]:
    """Its CPU seconds, its value in chips, and the process's peak memory before and after."""
    solver_of(FLOP | {"ranges": ["AA", "KK"], "stack": 10, "bets": [1]})()  # loads the kernels
    before, start = peak_megabytes(), time.process_time()
    value = FLOP["pot"] / 2 + 10 * solver_of(FLOP)().values[0]
    return [time.process_time() - start, value, before, peak_megabytes()]


def serve() -> None:
    """In a second process: for each name that is read, do that job and print its CPU seconds."""
    jobs = {row["name"]: solver_of(row) for row in (*RIVERS, TURN)} | {
        "leduc": lambda: poker_env.solve(variant="leduc", threads=1),
        "LBR": lambda: poker_env.local_best_response("random", 100, seed=1, threads=1),
    }
    for name in map(str.strip, sys.stdin):
        print(json.dumps(solve_the_flop() if name == "flop" else cpu_seconds(jobs[name], 1)), flush=True)


@contextmanager
def worker(root: Path) -> Iterator[Callable]:
    from release import environment

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-W", "ignore", __file__, "--serve"]
    with subprocess.Popen(command, env=environment(root), **pipes) as process:

        def ask(name: str) -> object:
            print(name, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def cost_of_reading(solver: Callable[[], poker_env.Solution]) -> tuple[float, float]:
    """As shares of the solve: reading the root's values, and reading all of its arrays."""
    start, solution, solved = time.process_time(), solver(), time.process_time()
    root = solution.at()
    _, read = root.values, time.process_time()
    _ = root.ranges, root.strategy, root.action_values, root.equities
    return (read - solved) / (solved - start), (time.process_time() - solved) / (solved - start)


def release(checkout: Path | None) -> None:
    """Each job beside f7f5e51, taking turns. Then the flop, and what it costs to read a river's values."""
    from release import check_out

    here, rounds = Path(__file__).resolve().parent.parent, {"LBR": 8, TURN["name"]: 4}
    with tempfile.TemporaryDirectory() as scratch:
        if not checkout:
            check_out("f7f5e51", checkout := Path(scratch))
        with worker(here) as ours, worker(checkout) as theirs:
            for name in ("leduc", *(row["name"] for row in RIVERS), "LBR", TURN["name"]):
                pairs = [(ours(name), theirs(name)) for _ in range(rounds.get(name, 40))]
                now, then = map(statistics.median, zip(*pairs[1:], strict=True))  # the first may compile
                report(f"{name} / f7f5e51", "", now, then)
    with worker(here) as fresh:
        seconds, value, before, peak = fresh("flop")
    report(f"{FLOP['name']} to 0.5% / postflop-solver", "", seconds, PEER_TURNS * then)
    low, high = FLOP["first_player_chips"]
    print(f"  its value is {value:.4f} chips, and the peer's bounds are {low} and {high}")
    print(f"  the process grows from {before:.0f} MB to {peak:.0f}, and the peer takes {PEER_MEGABYTES} MB")

    for row in RIVERS:
        solver = solver_of(row)
        shares = [cost_of_reading(solver) for _ in range(40)]
        values, everything = map(statistics.median, zip(*shares, strict=True))
        print(f"{row['name']}: its values add {values:.0%} to its solve, and all arrays {everything:.0%}")


if __name__ == "__main__":
    parts = {
        "leduc": leduc,
        "spots": spots,
        "search": search,
        "files": files,
        "release": lambda: release(arguments.checkout),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (default: all)")
    parser.add_argument("--checkout", type=Path, help="an existing checkout of f7f5e51")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    if arguments.serve:
        sys.exit(serve())
    poker_env.solve(variant="kuhn")  # so that no compile is timed
    print(f"{'':44} {'iterations':>10} {'ours, s':>9} {'peer, s':>9} {'ratio':>8}")
    for name in arguments.parts or parts:
        parts[name]()
