"""Neural Fictitious Self-Play (Heinrich and Silver, 2016).

In each hand, a seat plays its best response with the chance η, and otherwise its average policy. The best
response is learned by DQN, and the average policy by imitating all past best responses.
docs/training.md lists where this differs from the paper.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from poker_env.training.buffers import ReplayBuffer, Reservoir, bytes_of, rows_of
from poker_env.training.learner import Losses, Setup, mean_losses
from poker_env.training.networks import Array, Arrays, Network, Optimiser
from poker_env.training.playing import Decisions, TrainingBatch, draw, log_probabilities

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

    def __init__(self, setup: Setup) -> None:
        self.setup, self.config, self.rng = setup, setup.config, setup.rng
        config, options = setup.config, setup.options
        assert config.reservoir_size is not None
        self.tables = TrainingBatch(setup, config.tables)
        self.q, self.average = setup.network(options.num_actions), setup.network(options.num_actions)
        self.target = self.q.copy()
        # Q's targets never stop moving. Under Adam most of its ReLUs die, and a long run then gets worse.
        self.optimiser = Optimiser(self.q, self.average, soap=True)
        transitions, behaviour = _examples(setup)
        self.replay = ReplayBuffer(transitions, config.replay_size, self.rng)
        self.reservoir = Reservoir(behaviour, config.reservoir_size, self.rng)

        seats = config.tables, options.num_players
        #: For each table and seat: whether it plays the best response in this hand, and whether it explores.
        self.responding, self.exploring = np.zeros((2, *seats), bool)
        self._draw_roles(self.tables.rows)
        #: And its latest decision, if that is to be learned from.
        self.has_acted, self.last_actions = np.zeros(seats, bool), np.zeros(seats, np.uint8)
        self.last_observations = np.zeros((*seats, setup.width), np.float32)
        self.last_pots, self.last_invested = np.zeros((2, *seats), np.float32)

    @staticmethod
    def bytes_needed(setup: Setup) -> int:
        config, (transitions, behaviour) = setup.config, _examples(setup)
        assert config.reservoir_size is not None
        buffers = bytes_of(transitions, config.replay_size) + bytes_of(behaviour, config.reservoir_size)
        latest = 4 * config.tables * setup.options.num_players * setup.width
        return buffers + latest + 2 * setup.network_bytes(max(config.tables, config.minibatch))

    def step(self, update: int, progress: float) -> tuple[int, Losses]:
        config = self.config
        assert config.gradient_steps is not None
        for _ in range(config.rollout):
            self.play()
        # Early on, the best response has to keep up with the average, and later it has to be precise. It must
        # never stand still, or the average fills with one pure strategy.
        q_rate = config.learning_rate / (1 + update / _SLOWING) ** 0.5
        history = []
        for _ in range(config.gradient_steps if len(self.replay) and len(self.reservoir) else 0):
            losses = torch.stack([self._q_loss(), self._policy_loss()])
            norm = self.optimiser.step(
                self.optimiser.gradients(losses.sum()), q_rate, q_rate * (1 - progress)
            )
            history.append(torch.cat([losses.detach(), norm[None]]))
        if update % config.target_every == 0:
            self.target = self.q.copy()
        return config.tables * config.rollout, mean_losses(_LOSSES, history)

    def _draw_roles(self, rows: Array) -> None:
        """For the new hands at these tables. In a share of them, one seat explores."""
        config, seats = self.config, self.setup.options.num_players
        explorers = self.rng.random((len(rows), 1)) * seats // config.exploring_share
        self.exploring[rows] = explorers == np.arange(seats)
        self.responding[rows] = self.rng.random((len(rows), seats)) < config.anticipatory

    def play(self) -> None:
        """Play one decision at every table, and store what it completes."""
        now, rows = self.tables.decisions(self.tables.hands()), self.tables.rows
        seats = rows, now.seats
        again = np.flatnonzero(self.has_acted[seats])
        self._store_transitions(again, now.seats[again], now, -now.invested[again], now.pots[again])

        actions = draw(np.exp(log_probabilities(self.average, now.observations, now.masks)), self.rng)
        responding, exploring = self.responding[seats], self.exploring[seats]
        if (greedy := responding | exploring).any():
            values = self._values(self.q, now.observations[greedy], now.masks[greedy])
            actions[greedy] = values.argmax(dim=1).cpu().numpy()
        behaviour = Behaviour(now.observations, now.masks, actions)
        self.reservoir.add(rows_of(behaviour, np.flatnonzero(responding & ~exploring)))
        at_random = exploring & (self.rng.random(len(rows)) < self.config.epsilon)
        actions[at_random] = draw(now.masks[at_random], self.rng)

        # Q-learning is off-policy in a seat's own actions, but not in those of its opponents.
        self.has_acted[seats] = exploring | ~self.exploring.any(axis=1)
        self.last_observations[seats], self.last_actions[seats] = now.observations, actions
        self.last_pots[seats], self.last_invested[seats] = now.pots, now.invested

        rewards, done = self.tables.step(actions)
        ended = np.nonzero(self.has_acted & done[:, None])
        self._store_transitions(ended[0], ended[1], now, rewards[ended], np.zeros(len(ended[0])))
        self.has_acted[done] = False
        self._draw_roles(np.flatnonzero(done))

    def _store_transitions(self, rows: Array, seats: Array, now: Decisions, won: Array, pots: Array) -> None:
        """From these seats' latest decisions to `now`, by when they have `won` this much in the hand."""
        then = rows, seats
        transitions = Transitions(
            observations=self.last_observations[then],
            actions=self.last_actions[then],
            rewards=(won + self.last_invested[then]) / self.last_pots[then],
            discounts=pots / self.last_pots[then],
            next_observations=now.observations[rows],
            next_masks=now.masks[rows],
        )
        self.replay.add(transitions)

    @torch.no_grad()
    def _values(self, network: Network, observations: Array, masks: Array) -> Tensor:
        return network(observations).masked_fill(self.setup.tensor(~masks), -torch.inf)

    def _q_loss(self) -> Tensor:
        batch, tensor = self.replay.sample(self.config.minibatch), self.setup.tensor
        best_next = self._values(self.target, batch.next_observations, batch.next_masks).amax(dim=1)
        targets = tensor(batch.rewards) + tensor(batch.discounts) * best_next
        values = self.q(batch.observations).gather(1, tensor(batch.actions).long()[:, None])[:, 0]
        return (values - targets).square().mean()

    def _policy_loss(self) -> Tensor:
        batch = self.reservoir.sample(self.config.minibatch)
        logs = self.average.log_policy(batch.observations, batch.masks)
        return -logs.gather(1, self.setup.tensor(batch.actions).long()[:, None]).mean()

    def policy(self) -> Network:
        return self.average

    def state_dict(self) -> Arrays:
        arrays = self.average.arrays("policy") | self.q.arrays("q") | self.target.arrays("target")
        arrays |= self.replay.arrays("replay") | self.reservoir.arrays("reservoir")
        return arrays | self.optimiser.arrays()

    def load_state_dict(self, arrays: Arrays) -> None:
        self.average.load("policy", arrays)
        self.q.load("q", arrays)
        self.target.load("target", arrays)
        self.replay.load("replay", arrays)
        self.reservoir.load("reservoir", arrays)
        self.optimiser.load(arrays)
