"""Deep CFR (Brown, Lerer, Gross and Sandholm, 2019), with thousands of traversals at once.

In each iteration, each player in turn traverses the game by external sampling, and a new network is trained
on all of its sampled regrets so far. A last network learns the average strategy. Samples are weighted by
their iteration, as in Linear CFR. docs/algorithms.md lists where this differs from the paper.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from poker_agents.adapter import sample_rows
from poker_agents.neural.network import distinct_rows
from poker_engine import Hands
from poker_engine.rules.records import Array
from poker_env.training.buffers import Reservoir, bytes_of, rows_of
from poker_env.training.deep_cfr.settings import Settings
from poker_env.training.learner import Abilities, Losses, Setup
from poker_env.training.networks import Optimiser
from poker_env.training.stakes import stakes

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

    Settings = Settings
    abilities = Abilities(opponents=False, long_episodes=False, any_start=False)

    def __init__(self, setup: Setup) -> None:
        self.setup, self.rng, settings = setup, setup.rng, setup.settings
        self.settings: Settings = settings
        size, players = settings.reservoir_size, range(setup.options.num_players)
        samples = (len(players) + 1) * size + settings.traversals
        setup.require_memory(bytes_of(_example(setup), samples) + 2 * setup.network_bytes(settings.minibatch))
        self.advantage_memories = [Reservoir(_example(setup), size, self.rng) for _ in players]
        self.strategy_memory = Reservoir(_example(setup), size, self.rng)
        self.advantages = [setup.network(setup.options.num_actions) for _ in players]
        self.average = setup.network(setup.options.num_actions)
        self.optimiser = Optimiser(self.average)
        self._forward = partial(setup.forward, bfloat16=settings.bfloat16)
        self._log_policy = partial(setup.log_policy, bfloat16=settings.bfloat16)
        self.decisions = 0
        self._fitted = 0  # how many of the players have had an advantage network trained
        networks = {"policy": self.average, "advantage": self.advantages}
        memories = {"strategies": self.strategy_memory, "regrets": self.advantage_memories}
        self.state: dict[str, Any] = {**networks, "iteration": 0, **memories, **self.optimiser.state}

    def step(self, update: int, progress: float) -> tuple[int, Losses]:
        """One iteration."""
        settings, setup = self.settings, self.setup
        self._fitted = len(self.advantages) if self.state["iteration"] else 0
        self.decisions = 0
        self.state["iteration"] += 1
        results = []
        for player, memory in enumerate(self.advantage_memories):
            hands = Hands.deal(settings.traversals, int(self.rng.integers(2**63)), **setup.options.as_dict())
            self.traverse(hands, hands.seat, player)
            self.advantages[player] = network = setup.network(setup.options.num_actions)
            rates = np.linspace(_ADVANTAGE_PACE * settings.learning_rate, 0, settings.gradient_steps, False)
            results.append(self._fit(network, Optimiser(network), memory, self._squared_error, rates))
            self._fitted = max(self._fitted, player + 1)
        steps = int(_POLICY_STEPS * settings.gradient_steps) + 1
        rates = np.full(steps, settings.learning_rate * (1 - progress))
        loss, norm = self._fit(self.average, self.optimiser, self.strategy_memory, self._cross_entropy, rates)
        advantage_loss, advantage_norm = np.mean(results, axis=0).tolist()
        losses = {"advantage_loss": advantage_loss, "policy_loss": loss}
        return self.decisions, losses | {"gradient_norm": norm + advantage_norm}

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
        observations, masks = self.setup.observe(hands), hands.action_mask().view(bool)
        players = (hands.seat - first_seats) % self.setup.options.num_players
        strategy, own = self._strategy(observations, masks, players), (players == traverser)[:, None]
        self.decisions += len(hands)

        sampled = np.arange(masks.shape[1]) == sample_rows(strategy, self.rng.random(len(hands)))[:, None]
        parents, actions = np.nonzero(np.where(own, masks, sampled))
        children = hands[parents]
        children.apply(actions)
        action_values = np.zeros(masks.shape)
        action_values[parents, actions] = self.traverse(children, first_seats[parents], traverser)
        values: Array = (np.where(own, strategy, sampled) * action_values).sum(axis=1)

        regrets = (action_values - values[:, None]) * masks / stakes(hands)[:, :1]
        iterations = np.full(len(hands), self.state["iteration"])
        samples = Samples(observations, masks, np.where(own, regrets, strategy), iterations)
        self.advantage_memories[traverser].add(rows_of(samples, np.flatnonzero(own)))
        self.strategy_memory.add(rows_of(samples, np.flatnonzero(~own)))
        return values

    @torch.no_grad()
    def _strategy(self, observations: Array, masks: Array, players: Array) -> Array:
        """`[n, actions]`. A player that has no regrets yet plays all actions alike."""
        advantages = np.zeros(masks.shape, np.float32)
        for player, network in enumerate(self.advantages[: self._fitted]):
            if len(rows := np.flatnonzero(players == player)):
                advantages[rows] = self._forward(network, observations[rows]).cpu().numpy()
        return regret_matching(np.nan_to_num(advantages), masks)

    def _squared_error(self, network: nn.Module, batch: Samples) -> Tensor:
        errors: Tensor = self._forward(network, batch.observations) - self.setup.tensor(batch.targets)
        return errors.masked_fill(self.setup.tensor(~batch.masks), 0).square().sum(dim=1)

    def _cross_entropy(self, network: nn.Module, batch: Samples) -> Tensor:
        logs = self._log_policy(network, batch.observations, batch.masks)
        return -logs.mul(self.setup.tensor(batch.targets)).sum(dim=1)

    def _fit(
        self,
        network: nn.Module,
        optimiser: Optimiser,
        memory: Reservoir[Samples],
        losses: Callable[[nn.Module, Samples], Tensor],
        learning_rates: Array,
    ) -> tuple[float, float]:
        """Take a gradient step at each of these rates. Returns the last loss, and its gradient's norm."""
        if not len(memory):
            return 0.0, 0.0
        samples, size = merged(memory.contents()), self.settings.minibatch
        batch, cumulative = samples, samples.weights.cumsum()
        drawn = len(cumulative) > size  # where there are too many to take all, they are drawn by weight
        shares = 1 / size if drawn else self.setup.tensor(samples.weights.astype(np.float32))
        for rate in learning_rates.tolist():
            if drawn:
                batch = rows_of(samples, cumulative[:-1].searchsorted(np.sort(self.rng.random(size))))
            loss = (losses(network, batch) * shares).sum()
            norm = optimiser.step(optimiser.gradients(loss), rate)
        return loss.item(), norm.item()

    def policy(self) -> nn.Module:
        return self.average
