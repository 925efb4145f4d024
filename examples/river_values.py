"""A value network for the river, as in DeepStack, which then solves turns without walking their rivers.

It learns from solved rivers of `trained`'s own play. It needs torch, and five or six CPU minutes.

    python examples/river_values.py
"""

import argparse
import functools
import itertools
import time
from collections.abc import Iterator

import numpy as np
import torch

import poker_agents
import poker_engine as pe
import poker_env
from poker_env import Leaves

TREE = pe.BetTree(bets=[0.5, 1], raises=[[1], ["all-in"]], cap=3)
BUCKETS = 64  # of hands, by their strength on the board; one more has the hands that it blocks
BIG_BLIND = 10


def own_play(street: pe.Street, first_seed: int) -> Iterator[pe.Spot]:
    """Starts of a street that `trained` reaches against itself, with the ranges that its play gives."""
    agent = poker_agents.make_agent("trained", first_seed)
    for seed in itertools.count(first_seed):
        state = pe.TableOptions().new_hand(0, pe.shuffled_deck(seed))
        while state.to_act >= 0 and state.street < street:
            views = pe.player_data(state, state.to_act), pe.simulation_data(state), pe.legal_actions(state)
            pe.apply(state, agent.act(*views))
        if state.to_act >= 0:
            ranges = poker_env.ranges(agent, state)[[state.to_act, 1 - state.to_act]]
            yield pe.Spot(state.board, ranges, state.pot, min(state.stacks))


@functools.lru_cache(maxsize=64)
def buckets_on(board: tuple[int, ...]) -> np.ndarray:
    possible = ~np.isin(pe.HOLE_PAIRS, board).any(axis=1)
    strengths = pe.evaluate_batch(np.hstack([pe.HOLE_PAIRS[possible], np.tile(np.uint8(board), (1081, 1))]))
    buckets = np.full(1326, BUCKETS)
    buckets[possible] = np.searchsorted(np.sort(strengths), strengths) * BUCKETS // 1081
    return buckets


def rivers(count: int, first_seed: int, copies: int) -> Leaves:
    """Rivers of own play. A solver tries far stranger ranges, so each also gets `copies` with them bent."""
    rng, rows = np.random.default_rng(first_seed), []
    for spot in itertools.islice(own_play(pe.Street.RIVER, first_seed), count):
        for copy in range(1 + copies):
            knots = rng.normal(0, 2 * bool(copy), (2, 8))
            bends = [np.interp(buckets_on(spot.board), np.linspace(0, BUCKETS, 8), row) for row in knots]
            ranges = spot.weights * np.exp(bends)
            rows.append((spot.board, spot.pot, spot.stack, ranges / ranges.sum(axis=1, keepdims=True)))
    return Leaves(*map(np.array, zip(*rows, strict=True)))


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
        return (in_pots * leaves.pots[:, None, None] / BIG_BLIND).take(where)


def depths_of(leaves: Leaves) -> torch.Tensor:
    return torch.tensor(leaves.stacks / leaves.pots, dtype=torch.float32)[:, None]


def in_pots(leaves: Leaves, values: np.ndarray) -> np.ndarray:
    return values * BIG_BLIND / leaves.pots[:, None, None]


def train(lines: int, steps: int) -> RiverValues:
    parts = []
    for first in range(0, lines, 100):  # a part at a time, as whole ranges take much memory
        leaves = rivers(min(lines - first, 100), 10**6 + 1000 * first, copies=5)
        values, where = in_pots(leaves, poker_env.spot_values(leaves, tree=TREE)), slots(leaves)
        counts = by_bucket(where, np.ones(where.shape))
        targets = by_bucket(where, values) / counts.clamp(min=1)
        parts.append((by_bucket(where, leaves.ranges), depths_of(leaves), targets, counts))
        print(f"{sum(len(part[0]) for part in parts):,} rivers solved", flush=True)
    ranges, depths, targets, counts = map(torch.cat, zip(*parts, strict=True))
    weights = (counts / 1081 + ranges)[
        :, :, :BUCKETS
    ]  # a hand that is not held now may be in the next iteration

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


def turn_decisions(node: poker_env.Node) -> Iterator[poker_env.Node]:
    yield node
    for action in node.actions:
        if action.kind is pe.Kind.RAISE or (action.kind is pe.Kind.CHECK and node.player == 0):
            yield from turn_decisions(node.at([action]))


def turn_exploitability(spot: pe.Spot, solution: poker_env.Solution) -> float:
    """What a best response wins from a solution's turn, if every river is then played perfectly."""
    values = []
    for player in (0, 1):
        nodes = [node for node in turn_decisions(solution.at()) if node.player == player]
        locks = {", ".join(map(str, node.line)): node.strategy for node in nodes}
        values.append(poker_env.solve(spot=spot, tree=TREE, lock=locks).values[0])
    return (values[1] - values[0]) / 2


def compare_on_a_turn(spot: pe.Spot, network: RiverValues) -> list[float]:
    """CPU seconds without and with the network, and in pots its error in the value and its exploitability."""
    start = time.process_time()
    whole = poker_env.solve(spot=spot, tree=TREE, threads=1)
    middle = time.process_time()
    limited = poker_env.solve(spot=spot, tree=TREE, until="river", leaf_values=network.leaf_values, threads=1)
    seconds, pot = [middle - start, time.process_time() - middle], spot.pot / BIG_BLIND
    return [
        *seconds,
        abs(limited.values[0] - whole.values[0]) / pot,
        turn_exploitability(spot, limited) / pot,
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lines", type=int, default=2000, help="hands that reach the river, to learn from")
    parser.add_argument("--steps", type=int, default=15_000, help="of training")
    parser.add_argument("--turns", type=int, default=5, help="to solve with and without the network")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = train(args.lines, args.steps)

    unseen = rivers(min(args.lines, 200), 0, copies=0)
    truth = poker_env.spot_values(unseen, tree=TREE)
    for name, model in (("checking down", RiverValues()), ("the network", network)):
        errors = np.abs(in_pots(unseen, model.leaf_values(unseen) - truth))
        print(f"{name} is off by {(errors * unseen.ranges).sum(axis=2).mean():.1%} of the pot for a hand")

    spots = itertools.islice(own_play(pe.Street.TURN, 500_000), args.turns)
    if rows := [compare_on_a_turn(spot, network) for spot in spots]:
        whole, limited, error, exploitability = np.mean(rows, axis=0)
        print(f"a turn takes {whole:.1f} CPU seconds whole, and {limited:.1f} with the network")
        print(f"its value is then off by {error:.1%} of the pot, and it is {exploitability:.1%} exploitable")
