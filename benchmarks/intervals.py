"""How honest a match's intervals are, and how far duplicate deals and all-in values narrow them."""

import itertools
import sys
import warnings

import numpy as np

import poker_env

SEEDS = 2000
METHODS = {
    "neither": {"duplicate": False, "all_in_ev": False},
    "duplicate deals": {"duplicate": True, "all_in_ev": False},
    "all-in values": {"duplicate": False, "all_in_ev": True},
    "both": {"duplicate": True, "all_in_ev": True},
}


def coverage() -> None:
    """Equal agents win nothing from each other, so the true value is 0."""
    for agents in (["random"] * 2, ["tight"] * 2, ["random"] * 6):
        for method in ("neither", "both"):
            if agents[0] == "tight" and method == "both":
                continue  # a deterministic agent's duplicates cancel exactly
            results = [poker_env.match(agents, 1200, seed=seed, **METHODS[method]) for seed in range(SEEDS)]
            share = np.mean([abs(result.bb_per_100[0]) <= result.ci95[0] for result in results])
            print(f"{len(agents)} x {agents[0]}, {method}: {share:.1%} of {SEEDS:,} intervals cover 0")


class RareJammer:
    """It checks or folds, but jams at one turn in 500.

    Its true rate rests on pots that a match seldom sees.
    """

    stateless = True

    def action_probabilities(self, observations, masks):
        chances = np.zeros(masks.shape)
        chances[np.arange(len(masks)), 1 - masks[:, 0]], chances[:, -1] = 0.998, 0.002
        return chances


def rare_pots() -> None:
    agents = [RareJammer(), "tight"]
    truth = poker_env.match(agents, 10_000_000, seed=10**6, stack=10_000).bb_per_100[0]
    for hands in (1000, 10_000):
        results = [poker_env.match(agents, hands, seed=seed, stack=10_000) for seed in range(300)]
        misses = [result for result in results if abs(result.bb_per_100[0] - truth) > result.ci95[0]]
        silent = sum(not result.warning for result in misses)
        print(
            f"a rare jammer, {hands:,} hands: {len(misses)} of 300 intervals miss, {silent} with no warning"
        )
    pairs = itertools.combinations_with_replacement(
        ("random", "call", "fold", "maniac", "tight", "equity"), 2
    )
    results = [poker_env.match(pair, 10_000, seed=seed) for pair in pairs for seed in range(10)]
    warned = sum(bool(result.warning) for result in results)
    print(f"bots, 10,000 hands: {warned} of {len(results)} matches warn")


def variance() -> None:
    for agents in (
        ["trained", "tight"],
        ["trained", "maniac"],
        ["tight", "equity"],
        ["trained", *["tight"] * 5],
    ):
        widths = {
            name: poker_env.match(agents, 240_000, seed=1, **how).ci95[0] for name, how in METHODS.items()
        }
        plain = widths.pop("neither")
        gains = ", ".join(f"{name} {(plain / width) ** 2:.2f}" for name, width in widths.items())
        print(f"{' '.join(agents)}: variance divided by, with {gains}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", poker_env.FewLargePotsWarning)
    for part in (coverage, rare_pots, variance):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
