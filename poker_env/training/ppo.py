"""Masked PPO self-play: play a rollout, credit each seat along its own decisions, and update."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from math import isqrt

import numpy as np
import torch
from torch import Tensor, nn

from poker_agents import Agent, critic_features, features
from poker_engine import TableOptions
from poker_env.training.config import TrainConfig
from poker_env.training.networks import Network, log_policy
from poker_env.training.processes import Processes, device_of
from poker_env.training.rollouts import Batch, Rollouts
from poker_env.training.threads import Threads

_MOST_GRADIENT = 1.0
_CRITIC_PACE = 3  # times the policy's step size: the critic has to keep up with a policy that moves
_MEASURES = ("policy_loss", "value_loss", "entropy", "kl", "clipped_share", "ratio_change", "gradient_norm")


def _mean(tensors: Sequence[Tensor]) -> Tensor:
    return tensors[0] if len(tensors) == 1 else sum(tensors[1:], tensors[0]) / len(tensors)


def _table_groups(config: TrainConfig, options: TableOptions, tables: int) -> list[tuple[int, TableOptions]]:
    """How many tables have which options. Drawn evenly from a wide range, short stacks are too rare."""
    if options.stack_range is None:
        return [(tables, options)]
    short, (low, high) = round(config.short_share * tables), options.stack_range
    groups = [(tables - short, options), (short, replace(options, stack_range=(low, isqrt(low * high))))]
    return [(count, table) for count, table in groups if count]


class Learner:
    """The networks, and the tables that they learn at. `config` has been through `for_table`."""

    def __init__(
        self,
        config: TrainConfig,
        options: TableOptions,
        seed: int,
        opponent: Agent | None,
        processes: Processes,
        threads: Threads,
    ) -> None:
        self.config, self.opponent, self.processes, self.threads = config, opponent, processes, threads
        self.device = device_of(config.device, processes)
        self.rng = np.random.default_rng([seed, processes.rank])
        #: The tables of each thread. An opponent need not be thread-safe, so it gets only one.
        self.shares = [
            [
                Rollouts(count, table, config, opponent, self.device, self.rng.spawn(1)[0])
                for count, table in _table_groups(config, options, len(share))
            ]
            for share in np.array_split(
                np.arange(processes.share(config.tables)), threads.count if opponent is None else 1
            )
        ]
        first = self.shares[0][0]
        inputs = features(first.step.observation).shape[1]
        secrets = critic_features(first.env.hands()).shape[1]

        assert config.critic_hidden is not None
        few = options.variant in ("kuhn", "leduc")
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would reseed the caller's GPUs
            self.policy = Network([inputs, *config.hidden, options.num_actions], config.bfloat16, few)
            self.critic = Network([inputs + secrets, *config.critic_hidden, 1], config.bfloat16, few)
        self.parameters = list(nn.ModuleList([self.policy, self.critic]).to(self.device).parameters())
        groups = [{"params": network.parameters()} for network in (self.policy, self.critic)]
        self.optimizer = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
        #: The policy's recent weights, averaged. It is the magnet, and the agent that a run delivers.
        self.average = copy.deepcopy(self.policy)
        self.snapshots: list[Network] = []

    def play(self) -> Batch:
        """Play a rollout, and return the decisions of the hands that have finished."""
        snapshot = self.snapshots[self.rng.integers(len(self.snapshots))] if self.snapshots else None

        def play_turn(share: list[Rollouts]) -> None:
            for tables in share:
                tables.play(self.policy, self.critic, snapshot)

        def credit(share: list[Rollouts]) -> list[Batch]:
            return [batch for tables in share for batch in tables.credit()]

        for _ in range(self.config.rollout):
            self.threads.map(play_turn, self.shares)
        batches = chain.from_iterable(self.threads.map(credit, self.shares))
        return Batch(*map(torch.cat, zip(*batches, strict=True)))

    def update(self, batch: Batch, progress: float) -> dict[str, float]:
        """Learn from a batch, and return the means of the losses. `progress` is the budget's share spent."""
        config, size = self.config, len(batch.actions)
        assert config.final_entropy is not None and config.entropy_decay is not None
        left = (1 - progress) ** config.entropy_decay
        bonus = config.final_entropy + (config.entropy - config.final_entropy) * left
        for group, pace in zip(self.optimizer.param_groups, (1, _CRITIC_PACE), strict=True):
            group["lr"] = pace * config.learning_rate * (1 - progress)

        def gradients_of(rows: Tensor) -> tuple[tuple[Tensor, ...], Tensor]:
            loss, measures = self._loss(Batch(*(column.index_select(0, rows) for column in batch)), bonus)
            return torch.autograd.grad(loss, self.parameters), measures

        smallest = self.processes.least(size)  # every process must take the same number of steps
        minibatches = min(max(round(smallest * self.processes.count / config.minibatch), 1), smallest)
        history = []
        for _ in range(config.epochs if minibatches else 0):
            for rows in (
                torch.from_numpy(self.rng.permutation(size)).to(self.device).tensor_split(minibatches)
            ):
                gradients, measures = zip(
                    *self.threads.map(gradients_of, rows.chunk(self.threads.count)), strict=True
                )
                for parameter, parts in zip(self.parameters, zip(*gradients, strict=True), strict=True):
                    parameter.grad = _mean(parts)
                self.processes.average_gradients(self.parameters)
                norms = [
                    nn.utils.clip_grad_norm_(network.parameters(), _MOST_GRADIENT, foreach=True)
                    for network in (self.policy, self.critic)
                ]
                self.optimizer.step()
                history.append(torch.cat([_mean(measures), torch.hypot(*norms)[None]]))
        return dict(zip(_MEASURES, _mean(history).tolist(), strict=True)) if history else {}

    def _loss(self, batch: Batch, bonus: float) -> tuple[Tensor, Tensor]:
        """What to minimise, and all of `_MEASURES` but the gradient's norm."""
        config = self.config
        logs = log_policy(self.policy, batch.features, batch.masks)
        probabilities = logs.exp()
        log_ratios = logs.gather(1, batch.actions[:, None])[:, 0] - batch.log_probabilities
        ratios = log_ratios.exp()
        clipped = ratios.clamp(1 - config.clip, 1 + config.clip)
        policy_loss = -torch.min(ratios * batch.advantages, clipped * batch.advantages).mean()
        entropy = -(probabilities * logs).sum() / len(logs)
        forecasts = self.critic(torch.hstack([batch.features, batch.secrets]))[:, 0]
        value_loss = (forecasts - batch.outcomes).square().mean()
        loss = policy_loss - bonus * entropy + value_loss
        if config.barrier:  # unlike the entropy's, its gradient does not vanish as an action dies out
            loss -= config.barrier * (logs * batch.masks).sum() / len(logs)
        if config.magnet:
            with torch.no_grad():
                magnet = log_policy(self.average, batch.features, batch.masks)
            loss += config.magnet * (probabilities * (logs - magnet)).sum() / len(logs)
        with torch.no_grad():
            kl = (ratios - 1 - log_ratios).mean()  # unbiased, and never negative
            clipped_share, ratio_change = (clipped != ratios).float().mean(), (ratios - 1).abs().mean()
            return loss, torch.stack([policy_loss, value_loss, entropy, kl, clipped_share, ratio_change])

    @torch.no_grad()
    def follow_policy(self, updates: int) -> None:
        """Move the average on after this many updates. It lags by a fixed share of the run so far."""
        assert self.config.averaging is not None
        rate = 1 / (1 + self.config.averaging * (updates - 1))
        for mean, weight in zip(self.average.parameters(), self.policy.parameters(), strict=True):
            mean.lerp_(weight, rate)

    def take_snapshot(self) -> None:
        """Keep a copy of the policy. When the pool is full a random one goes, so some old ones stay."""
        if len(self.snapshots) >= self.config.snapshots:
            self.snapshots.pop(self.rng.integers(len(self.snapshots)))
        self.snapshots.append(copy.deepcopy(self.policy))
