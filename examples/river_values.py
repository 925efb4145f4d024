"""A value network for the river, as in DeepStack, which then solves turns without walking their rivers.

Unlike the shipped networks, it is asked after the river is dealt. It needs torch, and a few CPU minutes.

    python examples/river_values.py
"""

import argparse
import functools

import numpy as np
import torch

import poker_engine as pe
import poker_env
from poker_env import Leaves

TREE = pe.BetTree(bets=[0.5, 1], raises=[[1], ["all-in"]], cap=3)
BUCKETS = 64  # of hands, by their strength on the board; one more has the hands that it blocks


@functools.lru_cache(maxsize=64)
def buckets_on(board: tuple[int, ...]) -> np.ndarray:
    possible = ~np.isin(pe.HOLE_PAIRS, board).any(axis=1)
    strengths = pe.evaluate_batch(np.hstack([pe.HOLE_PAIRS[possible], np.tile(np.uint8(board), (1081, 1))]))
    buckets = np.full(1326, BUCKETS)
    buckets[possible] = np.searchsorted(np.sort(strengths), strengths) * BUCKETS // 1081
    return buckets


def slots(leaves: Leaves) -> np.ndarray:
    """`[m, 2, 1326]`: where each hand's bucket is, in a flattened `[m, 2, BUCKETS + 1]`."""
    buckets = np.array([buckets_on(tuple(board)) for board in leaves.boards.tolist()])
    return buckets[:, None] + (BUCKETS + 1) * np.arange(2 * len(leaves)).reshape(-1, 2, 1)


def by_bucket(where: np.ndarray, weights: np.ndarray) -> torch.Tensor:
    sums = np.bincount(where.ravel(), weights.ravel()).reshape(len(where), 2, BUCKETS + 1)
    return torch.tensor(sums, dtype=torch.float32)


class RiverValues(torch.nn.Module):
    """Each bucket's value in pots: what it wins if the river is checked down, plus a learned correction."""

    def __init__(self) -> None:
        super().__init__()
        linear, gelu, size = torch.nn.Linear, torch.nn.GELU, 2 * (BUCKETS + 1)
        self.layers = torch.nn.Sequential(
            linear(2 * size + 2, 256), gelu(), linear(256, 256), gelu(), linear(256, size)
        )
        torch.nn.init.zeros_(self.layers[-1].weight)
        torch.nn.init.zeros_(self.layers[-1].bias)

    def forward(self, ranges: torch.Tensor, depths: torch.Tensor) -> torch.Tensor:
        """`ranges` is `[m, 2, buckets]`, and `depths` is `[m, 1]`: the stack over the pot."""
        beaten = ranges.cumsum(2) - ranges / 2 - 0.5
        inputs = [ranges.sqrt().flatten(1), beaten.flatten(1), depths.log() / 2, depths.clamp(max=2) - 1]
        return beaten.flip(1) + self.layers(torch.cat(inputs, 1)).view(ranges.shape)

    @torch.no_grad()
    def leaf_values(self, leaves: Leaves) -> np.ndarray:
        where = slots(leaves)
        in_pots = self(by_bucket(where, leaves.ranges), depths_of(leaves)).numpy()
        return (in_pots * leaves.pots[:, None, None] / leaves.big_blind).take(where)


def depths_of(leaves: Leaves) -> torch.Tensor:
    return torch.tensor(leaves.stacks / leaves.pots, dtype=torch.float32)[:, None]


def in_pots(leaves: Leaves, values: np.ndarray) -> np.ndarray:
    return values * leaves.big_blind / leaves.pots[:, None, None]


def train(rivers: int, steps: int) -> RiverValues:
    parts = []
    for first in range(0, rivers, 1000):  # a part at a time, as whole ranges take much memory
        leaves = poker_env.sample_leaves(min(rivers - first, 1000), deal=True, seed=1 + first)
        values, where = in_pots(leaves, poker_env.spot_values(leaves, tree=TREE)), slots(leaves)
        counts = by_bucket(where, np.ones(where.shape))
        targets = by_bucket(where, values) / counts.clamp(min=1)
        parts.append((by_bucket(where, leaves.ranges), depths_of(leaves), targets, counts))
        print(f"{sum(len(part[0]) for part in parts):,} rivers solved", flush=True)
    ranges, depths, targets, counts = map(torch.cat, zip(*parts, strict=True))
    # A hand that is not held now may be in the next iteration.
    weights = (counts / 1081 + ranges)[:, :, :BUCKETS]

    network = RiverValues()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps)
    for _ in range(steps):
        rows = torch.randint(len(ranges), (128,))
        errors = (network(ranges[rows], depths[rows]) - targets[rows])[:, :, :BUCKETS]
        optimiser.zero_grad()
        (errors.abs() * weights[rows]).sum(2).mean().backward()
        optimiser.step()
        schedule.step()
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rivers", type=int, default=12_000, help="to learn from")
    parser.add_argument("--steps", type=int, default=15_000, help="of training")
    parser.add_argument("--turn", action="store_true", help="then solve a turn with and without the network")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = train(args.rivers, args.steps)

    unseen = poker_env.sample_leaves(min(args.rivers, 200), deal=True, seed=0)
    truth = poker_env.spot_values(unseen, tree=TREE)
    for name, model in (("checking down", RiverValues()), ("the network", network)):
        errors = np.abs(in_pots(unseen, model.leaf_values(unseen) - truth))
        print(f"{name} is off by {(errors * unseen.ranges).sum(axis=2).mean():.1%} of the pot for a hand")

    spot = pe.Spot("Kh8h3h5c", ("40%", "30%"), pot=200, stack=900)
    if args.turn:
        for name, limit in (
            ("whole", {}),
            ("with the network", {"until": "river", "leaf_values": network.leaf_values}),
        ):
            print(
                f"a turn is worth {poker_env.solve(spot=spot, tree=TREE, **limit).values[0]:+.2f} bb, {name}"
            )
