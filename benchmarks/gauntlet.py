"""What the best of a dozen scripted exploiters wins from an agent, at each of a grid of tables.

One exploiter sits with copies of the agent. The best at a table is chosen on one seed, and then measured on
another, so that the choice adds no bias. The same command carries on after Ctrl-C.
"""

import argparse
import re
from itertools import product
from pathlib import Path
from typing import Any

import poker_env
from poker_agents import StyledBot, exploiters, make_agent
from poker_env.running.intervals import quiet_intervals
from poker_env.running.journal import Journal

BIG_BLIND = 20  # so that small bets and antes are whole chips
ANTES = {"none": {}, "0.1": {"ante": 2}, "0.5": {"ante": 10}, "big-blind": {"big_blind_ante": 20}}
CHOOSING_SEED, MEASURING_SEED, MEASURING_FACTOR = 2026, 2027, 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("agent", nargs="?", default="trained")
    add("--players", type=int, nargs="+", default=[2, 3, 6, 9])
    add("--antes", nargs="+", choices=ANTES, default=list(ANTES), help="in big blinds")
    add("--depths", type=int, nargs="+", default=[10, 25, 100, 200, 500], help="in big blinds")
    add(
        "--hands",
        type=int,
        default=20_000,
        help=f"to choose with; the best plays {MEASURING_FACTOR}x as many",
    )
    add("--threads", type=int)
    add(
        "--journal",
        type=Path,
        help="default: runs/gauntlet/AGENT-HANDS.jsonl. Delete it if the agent changes.",
    )
    args = parser.parse_args()
    agent, stem = make_agent(args.agent), re.sub(r"\W+", "-", args.agent)
    path = args.journal or Path("runs/gauntlet") / f"{stem}-{args.hands}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)

    with Journal(path, {"agent": args.agent, "hands": args.hands}) as journal, quiet_intervals():
        done = {entry["match"]: entry for entry in journal.entries}

        def play(exploiter: StyledBot, players: int, ante: str, depth: int, seed: int) -> dict[str, Any]:
            if (key := f"{exploiter.name} {players} {ante} {depth} {seed}") not in done:
                hands = args.hands * (MEASURING_FACTOR if seed == MEASURING_SEED else 1)
                table = {"small_blind": BIG_BLIND // 2, "big_blind": BIG_BLIND, "stack": depth * BIG_BLIND}
                agents = [exploiter, *[agent] * (players - 1)]
                result = poker_env.match(
                    agents, hands, seed=seed, threads=args.threads, **table, **ANTES[ante]
                )
                found = {"wins": result.bb_per_100[0], "ci95": result.ci95[0], "doubt": bool(result.warning)}
                done[key] = {"match": key, **found}
                journal.add(done[key])
            return done[key]

        print(f"{'players':>7} {'ante':>9} {'depth':>5}  {'the best exploiter':<28} wins, bb/100")
        tables, beaten = list(product(args.players, args.antes, args.depths)), 0
        for table in tables:
            best = max(exploiters(), key=lambda exploiter: play(exploiter, *table, CHOOSING_SEED)["wins"])
            found = play(best, *table, MEASURING_SEED)
            beaten += found["wins"] > found["ci95"]
            figure = f"{found['wins']:+7.1f} ± {found['ci95']:.1f}{'*' * found['doubt']}"
            print("{:7} {:>9} {:5}  ".format(*table) + f"{best.name:<28} {figure}", flush=True)
    print(f"\nAn exploiter wins more than its 95% interval at {beaten} of {len(tables)} tables.")
    print("A star marks too few large pots, so the interval may be too narrow.")


if __name__ == "__main__":
    main()
