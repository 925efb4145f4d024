"""ReBeL (Brown and others, 2020) in Leduc: search with a learned value of both ranges, measured exactly.

The first round is solved with a network at its leaves. The network learns from the leaves that those solves
ask about, whose true values come from solving the second round. It needs torch, and about two CPU minutes.

    python examples/rebel.py
"""

import argparse
from collections import defaultdict

import numpy as np
import torch

import poker_engine as pe
import poker_env
from poker_env import Leaves

DECK = np.array(pe.TableOptions(variant="leduc").config.rules.deck)


def inputs(leaves: Leaves) -> torch.Tensor:
    parts = leaves.boards == DECK, leaves.pots[:, None] == [2, 6, 10], 3 * leaves.ranges.reshape(-1, 12)
    return torch.tensor(np.hstack(parts), dtype=torch.float32)


class Values(torch.nn.Sequential):
    """From a board, a pot and both ranges, to what each player expects with each card."""

    def __init__(self) -> None:
        linear, gelu = torch.nn.Linear, torch.nn.GELU
        super().__init__(
            linear(21, 128), gelu(), linear(128, 128), gelu(), linear(128, 128), gelu(), linear(128, 12)
        )

    def search(self, iterations: int) -> tuple[poker_env.Solution, list[Leaves]]:
        """The first round, solved with these values, and the leaves of each iteration."""
        asked = []

        @torch.no_grad()
        def leaf_values(leaves: Leaves) -> np.ndarray:
            asked.append(leaves)
            return self(inputs(leaves)).numpy().reshape(-1, 2, 6)

        return poker_env.solve(
            variant="leduc", until="flop", leaf_values=leaf_values, iterations=iterations
        ), asked


def explore(asked: list[Leaves], count: int, rng: np.random.Generator) -> Leaves:
    """Some of the leaves that a search asked about, with noise on their ranges."""
    rows = rng.integers(sum(map(len, asked)), size=count)
    boards, pots, stacks, ranges = (
        np.concatenate([getattr(leaves, name) for leaves in asked])[rows]
        for name in ("boards", "pots", "stacks", "ranges")
    )
    noise = rng.dirichlet([0.5] * 3, (count, 2)).repeat(2, axis=2) * rng.random((count, 2, 1)) ** 3
    ranges = (ranges + noise) * (boards != DECK)[:, None]
    return Leaves(boards, pots, stacks, ranges / ranges.sum(axis=2, keepdims=True))


def train(generations: int, spots: int, steps: int) -> Values:
    network, rng, xs, ys = Values(), np.random.default_rng(0), [], []
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=generations * steps)
    for generation in range(1, generations + 1):
        leaves = explore(network.search(100)[1], spots, rng)
        values = poker_env.spot_values(leaves, variant="leduc", iterations=300, threads=1)
        xs.append(inputs(leaves))
        ys.append(torch.tensor(values.reshape(-1, 12), dtype=torch.float32))
        x, y = torch.cat(xs), torch.cat(ys)
        for _ in range(steps):
            rows = torch.randint(len(x), (256,))
            loss = torch.nn.functional.smooth_l1_loss(network(x[rows]), y[rows], beta=0.5)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        print(f"generation {generation}: {len(x):,} solved spots, loss {loss.item():.4f}", flush=True)
    return network


def policy(network: Values, iterations: int) -> poker_env.Solution:
    """What ReBeL plays, as one strategy.

    It draws one iteration of its search, plays the first round as that does, and solves the second with that
    iteration's ranges. The mean over the draws is safe, where one solve with the mean ranges would not be.
    """
    first_round, asked = network.search(iterations)
    sums = defaultdict(float)

    def add(root: poker_env.Node, before: list[str], weights: np.ndarray) -> None:
        for node in root.decisions():
            key = ", ".join([*before, *map(str, node.line)]), pe.cards_str(node.board)
            sums[key] += weights[node.player] * node.reach[node.player, :, None] * node.strategy

    add(first_round.at(), [], np.ones(2))
    for number, leaves in enumerate(asked, 1):
        roots = poker_env.solve_spots(leaves, variant="leduc", iterations=300, threads=1)
        for root, line, reach in zip(roots, leaves.lines, leaves.reach * leaves.ranges.max(2), strict=True):
            add(root, [line], number**3 * reach)  # the solver's own weights
    # With every decision locked there is nothing left to solve, and the solution is just this strategy.
    locks = {key: (total + 1e-30) / (total + 1e-30).sum(axis=1, keepdims=True) for key, total in sums.items()}
    return poker_env.solve(variant="leduc", lock=locks, iterations=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--generations", type=int, default=10)
    parser.add_argument("--spots", type=int, default=3000, help="solved in each generation")
    parser.add_argument("--steps", type=int, default=1500, help="of training in each generation")
    parser.add_argument("--iterations", type=int, default=300, help="of the search that plays")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    agent = policy(train(args.generations, args.spots, args.steps), args.iterations)
    print(f"exploitability, in antes a hand: {poker_env.exploitability(agent).exploitability:.4f}")
