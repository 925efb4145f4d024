"""How honest a match's intervals are, and how far duplicate deals and all-in values narrow them."""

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
    coverage()
    variance()
