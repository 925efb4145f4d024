"""Neural Fictitious Self-Play (Heinrich and Silver, 2016).

In each hand, a seat plays its best response with the chance η, and otherwise its average policy. The best
response is learned by DQN, and the average policy by imitating all past best responses.
docs/algorithms.md lists where this differs from the paper.
"""

import copy
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from poker_engine.rules.records import Array
from poker_env.training.buffers import ReplayBuffer, Reservoir, bytes_of, rows_of
from poker_env.training.learner import Abilities, Losses, Setup
from poker_env.training.networks import Optimiser, mean_losses
from poker_env.training.nfsp.settings import Settings
from poker_env.training.stakes import stakes

_SLOWING = 100  # the updates after which the step size falls as their root
_LOSSES = ("q_loss", "policy_loss", "gradient_norm")


class Transitions(NamedTuple):
    """From one decision of a seat to its next: the paper's M_RL.

    Q is what the seat will win from a decision on, in the pots of that decision. So the reward is less than 0
    by the chips put in, and the discount converts the next decision's pots into this one's.
    """

    observations: Array
    actions: Array
    rewards: Array
    discounts: Array  # 0 where the hand ended
    next_observations: Array
    next_masks: Array


class Behaviour(NamedTuple):
    """What the best response chose: the paper's M_SL."""

    observations: Array
    masks: Array
    actions: Array


def _examples(setup: Setup) -> tuple[Transitions, Behaviour]:
    observations = np.zeros((1, setup.width), np.float32)
    masks = np.zeros((1, setup.options.num_actions), bool)
    actions, amounts = np.zeros(1, np.uint8), np.zeros(1, np.float32)
    transitions = Transitions(observations, actions, amounts, amounts, observations, masks)
    return transitions, Behaviour(observations, masks, actions)


class NFSP:
    """One Q-network and one average policy, which all seats share."""

    Settings = Settings
    abilities = Abilities(opponents=False, long_episodes=False, any_start=False)

    def __init__(self, setup: Setup) -> None:
        self.setup, self.rng, settings, actions = setup, setup.rng, setup.settings, setup.options.num_actions
        self.settings: Settings = settings
        transitions, behaviour = _examples(setup)
        buffers = bytes_of(transitions, settings.replay_size) + bytes_of(behaviour, settings.reservoir_size)
        played = bytes_of(transitions, settings.tables * settings.rollout)
        rows = max(settings.tables, settings.minibatch)
        setup.require_memory(buffers + played + 2 * setup.network_bytes(rows))
        self.rollouts = setup.rollouts(settings.tables, all_in_ev=True)
        self._forward = partial(setup.forward, bfloat16=settings.bfloat16)
        self._log_policy = partial(setup.log_policy, bfloat16=settings.bfloat16)
        self.q, self.average = setup.network(actions), setup.network(actions)
        self.target = copy.deepcopy(self.q)
        # Q's targets never stop moving. Under Adam most of its ReLUs die, and a long run then gets worse.
        self.optimiser = Optimiser(self.q, self.average, soap=True)
        self.replay = ReplayBuffer(transitions, settings.replay_size, self.rng)
        self.reservoir = Reservoir(behaviour, settings.reservoir_size, self.rng)
        networks = {"policy": self.average, "q": self.q, "target": self.target}
        self.state = {**networks, "replay": self.replay, "reservoir": self.reservoir, **self.optimiser.state}

    def step(self, update: int, progress: float) -> tuple[int, Losses]:
        settings, decisions = self.settings, self.play()
        # Early on, the best response has to keep up with the average, and later it has to be precise. It must
        # never stand still, or the average fills with one pure strategy.
        q_rate = settings.learning_rate / (1 + update / _SLOWING) ** 0.5
        history = []
        for _ in range(settings.gradient_steps if len(self.replay) and len(self.reservoir) else 0):
            losses = torch.stack([self._q_loss(), self._policy_loss()])
            gradients = self.optimiser.gradients(losses.sum())
            norm = self.optimiser.step(gradients, q_rate, q_rate * (1 - progress))
            history.append(torch.cat([losses.detach(), norm[None]]))
        if update % settings.target_every == 0:
            self.target.load_state_dict(self.q.state_dict())
        return decisions, mean_losses(_LOSSES, history)

    def play(self) -> int:
        """Play a rollout and store it. Returns the number of its decisions."""
        settings, seats = self.settings, self.setup.options.num_players
        # By hand and player. In a share of the hands, one player explores.
        hands = settings.rollout * settings.tables
        explores = self.rng.random((hands, 1)) * seats // settings.exploring_share == np.arange(seats)
        responds = self.rng.random((hands, seats)) < settings.anticipatory

        def policy(observations: Array, masks: Array, episodes: Array, players: Array) -> Array:
            chances = self.setup.probabilities(self.average, observations, masks, bfloat16=settings.bfloat16)
            exploring = explores[episodes, players]
            if (greedy := responds[episodes, players] | exploring).any():
                best = self._values(self.q, observations[greedy], masks[greedy]).argmax(dim=1).cpu().numpy()
                chances[greedy] = best[:, None] == np.arange(masks.shape[1])
            at_random = exploring & (self.rng.random(len(masks)) < settings.epsilon)
            chances[at_random] = masks[at_random]
            return chances

        batch = self.rollouts.collect(policy, settings.rollout, extras=stakes, identify=True)
        exploring = explores[batch.episodes, batch.players]
        responding = np.flatnonzero(responds[batch.episodes, batch.players] & ~exploring)
        behaviour = Behaviour(batch.observations, batch.action_masks, batch.actions)
        self.reservoir.add(rows_of(behaviour, responding))

        # Q-learning is off-policy in a seat's own actions, but not in those of its opponents.
        rows = np.flatnonzero(exploring | ~explores.any(axis=1)[batch.episodes])
        later, (pots, invested) = batch.next[rows], batch.extras.T
        transitions = Transitions(
            observations=batch.observations[rows],
            actions=batch.actions[rows],
            rewards=(batch.rewards[rows] + invested[rows] - invested[later] * (later >= 0)) / pots[rows],
            discounts=pots[later] * (later >= 0) / pots[rows],
            next_observations=batch.observations[later],
            next_masks=batch.action_masks[later],
        )
        self.replay.add(transitions)
        return len(batch)

    @torch.no_grad()
    def _values(self, network: nn.Module, observations: Array, masks: Array) -> Tensor:
        return self._forward(network, observations).masked_fill(self.setup.tensor(~masks), -torch.inf)

    def _q_loss(self) -> Tensor:
        batch, tensor = self.replay.sample(self.settings.minibatch), self.setup.tensor
        best_next = self._values(self.target, batch.next_observations, batch.next_masks).amax(dim=1)
        targets = tensor(batch.rewards) + tensor(batch.discounts) * best_next
        values = self._taken(self._forward(self.q, batch.observations), batch.actions)
        return nn.functional.mse_loss(values, targets)

    def _policy_loss(self) -> Tensor:
        batch = self.reservoir.sample(self.settings.minibatch)
        logs = self._log_policy(self.average, batch.observations, batch.masks)
        return -self._taken(logs, batch.actions).mean()

    def _taken(self, outputs: Tensor, actions: Array) -> Tensor:
        return outputs.gather(1, self.setup.tensor(actions).long()[:, None])[:, 0]

    def policy(self) -> nn.Module:
        return self.average
