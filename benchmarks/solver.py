"""The solver's CPU time on one thread, beside its peers. The part `leduc` needs the extra `bench`.

Our time is the whole call to `solve`: building the tree, iterating, and measuring the exploitability.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import poker_agents
import poker_engine as pe
import poker_env

SPOTS = json.loads((Path(__file__).parent.parent / "tests" / "data" / "spots.json").read_text())["spots"]
LEDUC_TARGET = 0.005


def cpu_seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def report(label: str, iterations: int, ours: float, theirs: float) -> None:
    print(f"{label:44} {iterations:10} {ours:9.4f} {theirs:9.4f} {theirs / ours:7.3g}x", flush=True)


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
    for row in SPOTS:
        spot = pe.Spot(row["board"], row["ranges"], row["pot"], row["stack"])

        def ours(spot: pe.Spot = spot, sizes: list[float] = row["bet_sizes"]) -> poker_env.Solution:
            return poker_env.solve(spot=spot, bet_sizes=sizes, threads=1)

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


if __name__ == "__main__":
    parts = {part.__name__: part for part in (leduc, spots, search)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (default: all)")
    names = parser.parse_args().parts or list(parts)
    if unknown := set(names) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    poker_env.solve(variant="kuhn")  # so that no compile is timed
    print(f"{'':44} {'iterations':>10} {'ours, s':>9} {'peer, s':>9} {'ratio':>8}")
    for name in names:
        parts[name]()
