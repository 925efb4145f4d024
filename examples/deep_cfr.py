"""Deep CFR (Brown and others, 2019) on `Hands`: thousands of traversals at once, a network call a level.

It needs the extra `train`. To stay short it keeps every sample, where the paper keeps a reservoir.
"""

import sys

import numpy as np
import torch

import poker_engine as pe
import poker_env


class Network:
    """It predicts regrets, or the average strategy.

    Either way, it plays in proportion to its positive outputs.
    """

    def __init__(self, table: pe.TableOptions) -> None:
        sizes = table.layout.size, 64, 64, table.num_actions
        layers = [part for i in range(3) for part in (torch.nn.ReLU(), torch.nn.Linear(*sizes[i : i + 2]))]
        self.layers, self.samples = torch.nn.Sequential(*layers[1:]), []
        self.optimizer = torch.optim.Adam(self.layers.parameters(), 3e-3)

    def action_probabilities(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            weights = (self.layers(torch.from_numpy(observations)).relu().numpy() + 1e-9) * action_masks
        return weights / weights.sum(axis=1, keepdims=True)

    def fit(self, steps: int) -> None:
        inputs, masks, targets = (
            torch.from_numpy(np.concatenate(part)).float() for part in zip(*self.samples, strict=True)
        )
        for _ in range(steps):
            rows = torch.randint(len(inputs), (1024,))
            self.optimizer.zero_grad()
            ((self.layers(inputs[rows]) - targets[rows]) * masks[rows]).square().mean().backward()
            self.optimizer.step()


def traverse(
    hands: pe.Hands, seat: int, regrets: Network, average: Network, rng: np.random.Generator
) -> np.ndarray:
    """What each hand is worth to `seat`, which tries every action while its opponent samples one."""
    values, playing = hands.rewards[:, seat], ~hands.done
    if not playing.any():
        return values
    hands = hands[playing]
    observations, masks, own = hands.observation(), hands.action_mask(), hands.seat == seat
    strategy = regrets.action_probabilities(observations, masks)
    sampled = (strategy * rng.exponential(size=strategy.shape) ** -1).argmax(axis=1)

    children, parents, actions = hands.expand()
    kept = own[parents] | (actions == sampled[parents])
    results = np.zeros(masks.shape)
    results[parents[kept], actions[kept]] = traverse(children[kept], seat, regrets, average, rng)
    expected = np.where(own, (strategy * results).sum(axis=1), results.sum(axis=1))

    regrets.samples.append((observations[own], masks[own], (results - expected[:, None])[own]))
    average.samples.append((observations[~own], masks[~own], strategy[~own]))
    values[playing] = expected
    return values


if __name__ == "__main__":
    variant, iterations = sys.argv[1] if sys.argv[1:] else "kuhn", 20
    table, rng = pe.TableOptions(variant=variant), np.random.default_rng(0)
    torch.manual_seed(0)
    regrets, average = Network(table), Network(table)
    for iteration in range(1, iterations + 1):
        for seat in (0, 1):
            traverse(
                pe.Hands.deal(1000, seed=2 * iteration + seat, variant=variant), seat, regrets, average, rng
            )
        regrets.fit(60)
        if iteration % 10 == 0:
            average.fit(300)
            gap = poker_env.exploitability(average, variant=variant).exploitability
            print(f"{iteration} iterations: exploitability {gap:.4f}")
