"""What a search gains over `trained` with each of a few trees and budgets, all on the same spots."""

import argparse
import time

import poker_env
from poker_agents import Search
from poker_engine import BetTree

ALL_IN = "all-in"


def turn_tree(bets: list[float], river_bets: list[float]) -> BetTree:
    raises = {"turn": [[1], [ALL_IN]], "river": [1]}
    return BetTree(bets={"turn": bets, "river": river_bets}, raises=raises, cap={"river": 2})


#: For each street, the arguments of `Search` that differ from its defaults.
CHOICES = {
    "river": {
        "the defaults": {},
        "50 iterations": {"river_iterations": 50},
        "400 iterations": {"river_iterations": 400},
        "bets of 0.5 and 1": {"river_tree": BetTree(bets=[0.5, 1], raises=[[1], [ALL_IN]])},
    },
    "turn": {
        "the defaults": {},
        "25 iterations": {"turn_iterations": 25},
        "one bet of 0.75": {"turn_tree": turn_tree([0.75], [0.75])},
        "bets of 0.33, 0.75 and 1.5": {"turn_tree": turn_tree([0.33, 0.75, 1.5], [0.75])},
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("street", choices=CHOICES)
    parser.add_argument("--spots", type=int, default=40)
    parser.add_argument("--seed", type=int, default=2026)
    args = parser.parse_args()
    streets = ("turn", "river") if args.street == "turn" else ("river",)
    for label, settings in CHOICES[args.street].items():
        began = time.process_time()
        gain = poker_env.search_gain(Search(streets=streets, **settings), args.spots, seed=args.seed)
        figures = f"{gain.bb_per_100:5.1f} ± {gain.ci95:4.1f} bb/100, {gain.share_of_pot:.2%} of the pot"
        print(f"{label:28} {figures}, {(time.process_time() - began) / args.spots:.1f} s a spot", flush=True)


if __name__ == "__main__":
    main()
