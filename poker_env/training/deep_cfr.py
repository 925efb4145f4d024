"""Deep CFR (Brown, Lerer, Gross and Sandholm, 2019), with thousands of traversals at once.

In each iteration, each player in turn traverses the game by external sampling, and a new network is trained
on all of its sampled regrets so far. A last network learns the average strategy. Samples are weighted by
their iteration, as in Linear CFR. docs/training.md lists where this differs from the paper.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from poker_agents.neural.network import distinct_rows
from poker_engine import Hands
from poker_env.training.buffers import Reservoir, bytes_of, rows_of
from poker_env.training.learner import Losses, Setup
from poker_env.training.networks import Array, Arrays, Network, Optimiser
from poker_env.training.playing import Decisions, decisions_in, draw

_MOST_ROWS = 2**14  # hands on one level of the tree at a time, which bounds the memory of a traversal
_ADVANTAGE_PACE = 3  # times the step size: these networks start from nothing, and get few steps
_POLICY_STEPS = 1 / 4  # of `gradient_steps`: the average strategy's network goes on from where it was


class Samples(NamedTuple):
    observations: Array
    masks: Array
    targets: Array  # `[n, actions]`: regrets in pots, or a strategy
    weights: Array  # the iteration


def _example(setup: Setup) -> Samples:
    targets = np.zeros((1, setup.options.num_actions), np.float32)
    return Samples(np.zeros((1, setup.width), np.float32), targets > 0, targets, np.zeros(1, np.float32))


def regret_matching(advantages: Array, masks: Array) -> Array:
    """Each action in proportion to its positive advantage; where none has any, the best."""
    advantages = np.where(masks, advantages, -np.inf)
    best = advantages.max(axis=1, keepdims=True)
    weights = np.where(best > 0, np.maximum(advantages, 0), advantages == best)
    strategy: Array = weights / weights.sum(axis=1, keepdims=True)
    return strategy


def merged(samples: Samples) -> Samples:
    """One sample for each distinct decision, with the total weight and the mean target of those that it had.

    Both losses keep their gradients, and lose the noise of the targets.
    """
    _, observed = distinct_rows(samples.observations)
    keys = np.column_stack([observed, np.packbits(samples.masks, axis=1)]).astype(np.int32)
    firsts, places = distinct_rows(keys)
    weights = np.bincount(places, samples.weights)
    means = np.column_stack([np.bincount(places, samples.weights * column) for column in samples.targets.T])
    targets = (means / weights[:, None]).astype(np.float32)
    return Samples(samples.observations[firsts], samples.masks[firsts], targets, weights / weights.sum())


class DeepCFR:
    """An advantage network and memory for each player, and one for the average strategy of all.

    The players are numbered by position, from the first to act.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, self.config, self.rng = setup, setup.config, setup.rng
        size, players = setup.config.reservoir_size, range(setup.options.num_players)
        assert size is not None
        self.advantage_memories = [Reservoir(_example(setup), size, self.rng) for _ in players]
        self.strategy_memory = Reservoir(_example(setup), size, self.rng)
        self.advantages = [setup.network(setup.options.num_actions) for _ in players]
        self.average = setup.network(setup.options.num_actions)
        self.optimiser = Optimiser(self.average)
        self.iteration = self.decisions = 0
        self._fitted = 0  # how many of the players have had an advantage network trained
        self._deal(1)  # so that a table with no decision is refused before a run writes anything

    @staticmethod
    def bytes_needed(setup: Setup) -> int:
        config, example = setup.config, _example(setup)
        assert config.reservoir_size is not None and config.traversals is not None
        samples = (setup.options.num_players + 1) * config.reservoir_size + config.traversals
        return bytes_of(example, samples) + 2 * setup.network_bytes(config.minibatch)

    def _deal(self, count: int) -> Hands:
        return Hands.deal(count, int(self.rng.integers(2**63)), **self.setup.options.as_dict())

    def step(self, update: int, progress: float) -> tuple[int, Losses]:
        """One iteration."""
        config, setup = self.config, self.setup
        assert config.traversals is not None and config.gradient_steps is not None
        self.iteration, self.decisions = self.iteration + 1, 0
        results = []
        for player, memory in enumerate(self.advantage_memories):
            hands = self._deal(config.traversals)
            self.traverse(hands, hands.seat, player)
            self.advantages[player] = network = setup.network(setup.options.num_actions)
            rates = np.linspace(_ADVANTAGE_PACE * config.learning_rate, 0, config.gradient_steps, False)
            results.append(self._fit(network, Optimiser(network), memory, self._squared_error, rates))
            self._fitted = max(self._fitted, player + 1)
        rates = np.full(int(_POLICY_STEPS * config.gradient_steps) + 1, config.learning_rate * (1 - progress))
        loss, norm = self._fit(self.average, self.optimiser, self.strategy_memory, self._cross_entropy, rates)
        advantage_loss, advantage_norm = np.mean(results, axis=0).tolist()
        losses = {
            "advantage_loss": advantage_loss,
            "policy_loss": loss,
            "gradient_norm": norm + advantage_norm,
        }
        return self.decisions, losses

    def traverse(self, hands: Hands, first_seats: Array, traverser: int) -> Array:
        """What each hand is worth to the traverser, who tries every action where the others sample one.

        `first_seats` has the seat of player 0 in each hand.
        """
        count = self.setup.options.num_players
        values: Array = hands.rewards[np.arange(len(hands)), (first_seats + traverser) % count]
        playing = np.flatnonzero(~hands.done)
        for start in range(0, len(playing), _MOST_ROWS):
            rows = playing[start : start + _MOST_ROWS]
            values[rows] = self._traverse_decisions(hands[rows], first_seats[rows], traverser)
        return values

    def _traverse_decisions(self, hands: Hands, first_seats: Array, traverser: int) -> Array:
        now = decisions_in(self.setup, hands)
        players = (now.seats - first_seats) % self.setup.options.num_players
        strategy, own = self._strategy(now, players), (players == traverser)[:, None]
        self.decisions += len(hands)

        sampled = np.arange(now.masks.shape[1]) == draw(strategy, self.rng)[:, None]
        parents, actions = np.nonzero(np.where(own, now.masks, sampled))
        children = hands[parents]
        children.apply(actions)
        action_values = np.zeros(now.masks.shape)
        action_values[parents, actions] = self.traverse(children, first_seats[parents], traverser)
        values: Array = (np.where(own, strategy, sampled) * action_values).sum(axis=1)

        regrets = (action_values - values[:, None]) * now.masks / now.pots[:, None]
        iterations = np.full(len(hands), self.iteration)
        samples = Samples(now.observations, now.masks, np.where(own, regrets, strategy), iterations)
        self.advantage_memories[traverser].add(rows_of(samples, np.flatnonzero(own)))
        self.strategy_memory.add(rows_of(samples, np.flatnonzero(~own)))
        return values

    @torch.no_grad()
    def _strategy(self, now: Decisions, players: Array) -> Array:
        """`[n, actions]`. A player that has no regrets yet plays all actions alike."""
        advantages = np.zeros(now.masks.shape, np.float32)
        for player, network in enumerate(self.advantages[: self._fitted]):
            if len(rows := np.flatnonzero(players == player)):
                advantages[rows] = network(now.observations[rows]).cpu().numpy()
        return regret_matching(np.nan_to_num(advantages), now.masks)

    def _squared_error(self, network: Network, batch: Samples) -> Tensor:
        errors = network(batch.observations) - self.setup.tensor(batch.targets)
        return (errors * self.setup.tensor(batch.masks)).square().sum(dim=1)

    def _cross_entropy(self, network: Network, batch: Samples) -> Tensor:
        logs = network.log_policy(batch.observations, batch.masks)
        return -(self.setup.tensor(batch.targets) * logs).sum(dim=1)

    def _fit(
        self,
        network: Network,
        optimiser: Optimiser,
        memory: Reservoir[Samples],
        losses: Callable[[Network, Samples], Tensor],
        learning_rates: Array,
    ) -> tuple[float, float]:
        """Take a gradient step at each of these rates. Returns the last loss, and its gradient's norm."""
        if not len(memory):
            return 0.0, 0.0
        samples, size = merged(memory.contents()), self.config.minibatch
        batch, cumulative = samples, samples.weights.cumsum()
        drawn = len(cumulative) > size  # where there are too many to take all, they are drawn by weight
        shares = 1 / size if drawn else self.setup.tensor(samples.weights.astype(np.float32))
        for rate in learning_rates.tolist():
            if drawn:
                batch = rows_of(samples, cumulative[:-1].searchsorted(np.sort(self.rng.random(size))))
            loss = (losses(network, batch) * shares).sum()
            norm = optimiser.step(optimiser.gradients(loss), rate)
        return loss.item(), norm.item()

    def policy(self) -> Network:
        return self.average

    def state_dict(self) -> Arrays:
        arrays = self.average.arrays("policy") | self.strategy_memory.arrays("strategies")
        for player, (network, memory) in enumerate(
            zip(self.advantages, self.advantage_memories, strict=True)
        ):
            arrays |= network.arrays(f"advantage.{player}") | memory.arrays(f"regrets.{player}")
        return arrays | self.optimiser.arrays() | {"iteration": np.array(self.iteration)}

    def load_state_dict(self, arrays: Arrays) -> None:
        self.average.load("policy", arrays)
        self.strategy_memory.load("strategies", arrays)
        for player, (network, memory) in enumerate(
            zip(self.advantages, self.advantage_memories, strict=True)
        ):
            network.load(f"advantage.{player}", arrays)
            memory.load(f"regrets.{player}", arrays)
        self.optimiser.load(arrays)
        if arrays.get("iteration", np.zeros(0)).shape != ():
            raise ValueError("it does not say which iteration it has reached")
        self.iteration = int(arrays["iteration"])
        self._fitted = len(self.advantages) if self.iteration else 0
