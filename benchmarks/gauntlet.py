"""What the best of a dozen scripted exploiters wins from an agent, at each of a grid of tables.

One exploiter sits with copies of the agent. The best at a table is chosen on one seed, and then measured on
another, so that the choice adds no bias. The same command carries on after Ctrl-C.
"""

import argparse
import re
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import poker_engine as pe
import poker_env
from poker_agents import make_agent
from poker_env.running.intervals import quiet_intervals
from poker_env.running.journal import Journal

BIG_BLIND = 20  # so that small bets and antes are whole chips
ANTES = {"none": {}, "0.1": {"ante": 2}, "0.5": {"ante": 10}, "big-blind": {"big_blind_ante": 20}}
CHOOSING_SEED, MEASURING_SEED, MEASURING_FACTOR = 2026, 2027, 5
ALL_IN = None
NOTHING, A_PAIR, TOP_PAIR, TWO_PAIR = range(4)  # how good a hand is after the flop


def _percentiles() -> np.ndarray:
    """`[card + 1, card + 1]`: the least percentage of the best starting hands that has those two."""
    shares = np.full((53, 53), 100)
    for share in range(99, 0, -1):
        first, second = (pe.HOLE_PAIRS[pe.range_weights(f"{share}%") > 0] + 1).T
        shares[first, second] = shares[second, first] = share
    return shares


PERCENTILES = _percentiles()


def made_hands(cards: np.ndarray) -> np.ndarray:
    """From NOTHING to TWO_PAIR, for the `cards` of tokens. What the board makes by itself does not count."""
    ranks = np.where(cards > 0, (cards.astype(int) - 1) // 4, -1)
    hole, board = ranks[:, :2], ranks[:, 2:]
    hits, pocket = (hole[:, :, None] == board[:, None]).sum(axis=2), hole[:, 0] == hole[:, 1]
    paired = np.where((hits > 0) | pocket[:, None], hole, -1).max(axis=1)
    made = np.select(
        [hits.sum(axis=1) > 1, paired >= board.max(axis=1), paired >= 0], [TWO_PAIR, TOP_PAIR, A_PAIR]
    )
    counts = (cards > 0).sum(axis=1)
    for count in (5, 6, 7):
        if len(rows := np.flatnonzero(counts == count)):
            strengths = pe.evaluate_batch(cards[rows, :count] - 1)
            made[rows[strengths >= pe.evaluate("Ah2d3c4c5h")]] = TWO_PAIR  # or better: the lowest straight
    return made


@dataclass(frozen=True)
class Exploiter:
    """Before the flop, each range is the best so many percent of hands. Sizes are shares of the pot."""

    name: str
    opens: int  #: raises when nobody has
    reraises: int = 4  #: over one raise; over more, only the best 3% go all-in
    calls: int = 15  #: one raise, or limps when nobody has raised; more raises only with the best 5%
    preflop_size: float | None = 0.75
    bets: int = TOP_PAIR  #: the worst hand that bets after the flop
    raises: int = TWO_PAIR  #: the worst that raises a first bet; a raise is raised only by TWO_PAIR
    continues: int = A_PAIR  #: the worst that calls half of the pot or less; more needs one step better
    size: float | None = 0.66

    observation, stateless = "tokens", True

    @property
    def bet_sizes(self) -> tuple[float, ...]:
        return tuple(sorted(size for size in {self.preflop_size, self.size} if size is not ALL_IN))

    def act_batch(self, seen: dict[str, np.ndarray], masks: np.ndarray) -> np.ndarray:
        cards, (pot, cost) = seen["cards"], seen["figures"][:, :2].T
        streets, _, kinds = pe.Tokens.split(seen["actions"].astype(int))
        street = np.maximum((cards > 0).sum(axis=1) - 4, 0)
        raised = ((seen["actions"] > 0) & (streets == street[:, None]) & (kinds == pe.Kind.RAISE)).sum(axis=1)
        level, preflop = np.minimum(raised, 2), street == 0

        percentile, made = PERCENTILES[cards[:, 0], cards[:, 1]], made_hands(cards)
        raises = np.where(
            preflop,
            percentile <= np.take([self.opens, self.reraises, 3], level),
            made >= np.take([self.bets, self.raises, TWO_PAIR], level),
        )
        calls = np.where(
            preflop,
            percentile <= np.take([self.calls, self.calls, 5], level),
            made >= np.minimum(self.continues + (3 * cost > pot), TWO_PAIR),
        )
        all_in, sizes = masks.shape[1] - 1, self.bet_sizes
        first, later = (
            all_in if size is ALL_IN else 2 + sizes.index(size) for size in (self.preflop_size, self.size)
        )
        sized = np.where(preflop, np.where(level == 2, all_in, first), later)
        # A size is masked if it repeats the one before it. Past the stack it is too, and all-in stands in.
        rows = np.arange(len(masks))
        sized = np.where(masks[rows, sized], sized, np.where(self._repeats(seen, masks), 2, all_in))
        passive = np.where(raises | calls, 1, masks.argmax(axis=1))
        return np.where(raises & (masks[rows, sized] > 0), sized, passive)

    def _repeats(self, seen: dict[str, np.ndarray], masks: np.ndarray) -> np.ndarray:
        pot, cost, stack = seen["figures"][:, :3].T
        return (masks[:, 2] > 0) & (cost + max(self.bet_sizes, default=0) * (pot + cost) < stack)


EXPLOITERS = [
    Exploiter("steals", opens=100),
    Exploiter("steals with a minimum raise", opens=100, preflop_size=0.01, size=0.33),
    Exploiter("steals and barrels", opens=100, bets=NOTHING),
    Exploiter("3-bets any two", opens=25, reraises=100, preflop_size=1.0),
    Exploiter("3-bets and barrels", opens=50, reraises=40, preflop_size=1.0, bets=NOTHING, size=0.5),
    Exploiter("tiny bets", opens=60, calls=40, bets=NOTHING, size=0.1, preflop_size=0.4),
    Exploiter("huge bluffs", opens=40, calls=40, bets=NOTHING, size=4.0),
    Exploiter("huge value bets", opens=15, calls=25, bets=TWO_PAIR, size=4.0),
    Exploiter("raises every bet", opens=30, calls=50, raises=NOTHING, size=0.75),
    Exploiter("limps and stabs", opens=0, calls=100, bets=NOTHING, size=0.5),
    Exploiter("shoves any two", opens=100, reraises=100, preflop_size=ALL_IN, size=ALL_IN),
    Exploiter("shoves the best 30%", opens=30, reraises=15, calls=0, preflop_size=ALL_IN, size=ALL_IN),
    Exploiter("shoves the best 5%", opens=5, reraises=5, calls=0, preflop_size=ALL_IN, size=ALL_IN),
]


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

        def play(exploiter: Exploiter, players: int, ante: str, depth: int, seed: int) -> dict[str, Any]:
            if (key := f"{exploiter!r} {players} {ante} {depth} {seed}") not in done:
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
            best = max(EXPLOITERS, key=lambda exploiter: play(exploiter, *table, CHOOSING_SEED)["wins"])
            found = play(best, *table, MEASURING_SEED)
            beaten += found["wins"] > found["ci95"]
            figure = f"{found['wins']:+7.1f} ± {found['ci95']:.1f}{'*' * found['doubt']}"
            print("{:7} {:>9} {:5}  ".format(*table) + f"{best.name:<28} {figure}", flush=True)
    print(f"\nAn exploiter wins more than its 95% interval at {beaten} of {len(tables)} tables.")
    print("A star marks too few large pots, so the interval may be too narrow.")


if __name__ == "__main__":
    main()
