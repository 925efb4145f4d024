"""Masked PPO self-play: play hands, give each seat credit along its own decisions, and update."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from poker_agents.menu_agent import sample_rows
from poker_agents.neural.betting_features import NUM_FEATURES
from poker_agents.neural.features import features
from poker_engine.observations.flat import UNIT_BIG_BLINDS
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_env.envs.batch import BatchEnv
from poker_env.training.config import TrainConfig
from poker_env.training.oracle import NUM_SECRETS, secrets

_MASKED_LOGIT = -1e9
_MOST_GRADIENT = 1.0


class Network(nn.ModuleList):
    """Linear layers with ReLU between them."""

    def __init__(self, widths: Sequence[int], bfloat16: bool) -> None:
        layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths)]
        for layer in layers:
            nn.init.orthogonal_(layer.weight, 0.01 if layer is layers[-1] else 1.0)
            nn.init.zeros_(layer.bias)
        super().__init__(layers)
        self.use_bfloat16 = bfloat16

    def forward(self, values: Tensor) -> Tensor:
        *hidden, last = self
        with torch.autocast(values.device.type, torch.bfloat16, enabled=self.use_bfloat16):
            for layer in hidden:
                values = layer(values).relu_()
        outputs: Tensor = last(values.float())
        return outputs


def log_policy(policy: Network, inputs: Tensor, masks: Tensor) -> Tensor:
    logits: Tensor = policy(inputs[:, :NUM_FEATURES])
    return logits.masked_fill(~masks, _MASKED_LOGIT).log_softmax(dim=1)


@dataclass
class Turn:
    """One decision at every table."""

    inputs: Array  # the policy's features, then the critic's secrets
    masks: Array
    actions: Array
    log_probabilities: Array
    values: Array  # the critic's forecast of the hand's result, in big blinds
    scales: Array  # the pot plus one big blind
    sunk: Array  # what the seat has already put in
    seats: Array
    own: Array  # whether the policy under training made the decision
    unused: Array  # own, and not yet learned from
    rewards: Array
    done: Array


class SelfPlay:
    def __init__(self, config: TrainConfig, options: TableOptions, seed: int) -> None:
        self.config, self.options = config, options
        self.device = torch.device(config.device)
        self.rng = np.random.default_rng(seed)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.policy = Network([NUM_FEATURES, *config.hidden, options.num_actions], config.bfloat16)
            self.critic = Network([NUM_FEATURES + NUM_SECRETS, *config.hidden, 1], config.bfloat16)
        self.networks = nn.ModuleDict({"policy": self.policy, "critic": self.critic}).to(self.device)
        self.optimizer = torch.optim.Adam(self.networks.parameters(), betas=(0.9, 0.99), fused=True)
        self.snapshots: list[Network] = []

        self.env = BatchEnv(config.tables, seed=seed, all_in_ev=True, **asdict(options))
        self.step = self.env.reset()
        self.turns: list[Turn] = []

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    @torch.no_grad()
    def play(self) -> None:
        """Play a rollout. At the first few tables, seat 0 faces one of the earlier snapshots."""
        config, layout, rows = self.config, self.options.layout, np.arange(self.config.tables)
        rival = self.snapshots[self.rng.integers(len(self.snapshots))] if self.snapshots else None
        for _ in range(config.rollout):
            observations, masks = self.step.observation, self.step.action_mask.astype(bool)
            inputs = np.hstack([features(observations), secrets(self.env._tables.records)])
            x, legal = self._tensor(inputs), self._tensor(masks)
            log_probabilities = log_policy(self.policy, x, legal)
            own = np.ones(config.tables, bool)
            if rival is not None:
                own = (rows >= config.snapshot_share * config.tables) | (self.step.seat == 0)
                theirs = self._tensor(np.flatnonzero(~own))
                log_probabilities[theirs] = log_policy(rival, x[theirs], legal[theirs])
            logs = log_probabilities.cpu().numpy()
            actions = sample_rows(np.exp(logs), self.rng.random(config.tables))

            # The critic forecasts, in pots, what is still to be won or lost.
            scales = observations[:, layout["pot"].start] * UNIT_BIG_BLINDS + 1
            sunk = observations[:, layout["total_bets"].start] * UNIT_BIG_BLINDS
            values = self.critic(x)[:, 0].cpu().numpy() * scales - sunk
            decision = (
                inputs,
                masks,
                actions,
                logs[rows, actions],
                values,
                scales,
                sunk,
                self.step.seat.copy(),
            )
            step = self.env.step(actions)
            self.turns.append(Turn(*decision, own, own.copy(), step.rewards.copy(), step.done.copy()))

    def credit(self) -> list[Tensor]:
        """The decisions of finished hands, with their advantages. The rest wait for the next rollout.

        Going backwards, each seat's target starts as its result and is blended with the critic's forecast
        at each of its own decisions. A seat that folded early is thus credited like any other.
        """
        rows, blend = np.arange(self.config.tables), self.config.gae_lambda
        targets = np.zeros_like(self.step.rewards)
        finished = np.zeros(len(rows), bool)
        batches = []
        for turn in reversed(self.turns):
            targets[turn.done] = turn.rewards[turn.done]
            finished |= turn.done
            returns = targets[rows, turn.seats]
            targets[rows, turn.seats] = np.where(
                turn.own, blend * returns + (1 - blend) * turn.values, returns
            )
            ready = np.flatnonzero(finished & turn.unused)
            turn.unused[ready] = False
            # Measured in pots, small pots are learned as carefully as large ones. Scaling all the actions
            # of one decision alike does not move the equilibrium.
            advantages, outcomes = (returns - turn.values) / turn.scales, (returns + turn.sunk) / turn.scales
            columns = turn.inputs, turn.masks, turn.actions, turn.log_probabilities, advantages, outcomes
            batches.append([column[ready] for column in columns])
        while self.turns and not self.turns[0].unused.any():
            self.turns.pop(0)
        return [self._tensor(np.concatenate(column)) for column in zip(*batches, strict=True)]

    def update(self, batch: list[Tensor], progress: float) -> dict[str, float]:
        """Learn from a batch. `progress` is the share of the budget that has been spent."""
        config, size = self.config, len(batch[0])
        final = config.final_entropy
        if final is None:  # push/fold's equilibrium is almost pure; the full game's needs mixing
            final = 0.002 if self.options.push_fold else 0.02
        bonus = final + (config.entropy - final) * (1 - progress) ** 2
        for group in self.optimizer.param_groups:
            group["lr"] = config.learning_rate * (1 - progress)

        measures = []
        for _ in range(config.epochs if size else 0):
            for chosen in self._tensor(self.rng.permutation(size)).chunk(
                max(round(size / config.minibatch), 1)
            ):
                inputs, masks, actions, old_logs, advantages, outcomes = (column[chosen] for column in batch)
                logs = log_policy(self.policy, inputs, masks)
                ratios = (logs.gather(1, actions[:, None])[:, 0] - old_logs).exp()
                clipped = ratios.clamp(1 - config.clip, 1 + config.clip)
                policy_loss = -torch.min(ratios * advantages, clipped * advantages).mean()
                entropy = -(logs.exp() * logs).sum(dim=1).mean()
                value_loss = (self.critic(inputs)[:, 0] - outcomes).square().mean()

                self.optimizer.zero_grad()
                (policy_loss - bonus * entropy + value_loss).backward()
                for network in (self.policy, self.critic):
                    nn.utils.clip_grad_norm_(network.parameters(), _MOST_GRADIENT)
                self.optimizer.step()
                measures.append(
                    torch.stack([policy_loss, value_loss, entropy, (ratios - 1).abs().mean()]).detach()
                )
        if not measures:
            return {}
        means = torch.stack(measures).mean(dim=0).tolist()
        return dict(zip(("policy_loss", "value_loss", "entropy", "ratio_change"), means, strict=True))

    def take_snapshot(self) -> None:
        """Keep a copy of the policy. When the pool is full a random one goes, so some old ones stay."""
        if len(self.snapshots) >= self.config.snapshots:
            self.snapshots.pop(self.rng.integers(len(self.snapshots)))
        self.snapshots.append(copy.deepcopy(self.policy))
