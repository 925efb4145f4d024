"""PPO (Schulman and others, 2017) in self-play: one masked policy plays every seat.

`Rollouts` plays hands and works out each decision's advantage. `PPO` learns from them. docs/training.md lists
what is added to the paper, and why.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from poker_agents import critic_features
from poker_agents.neural.modules import arrays_under
from poker_env.training.buffers import rows_of
from poker_env.training.learner import Losses, Setup, mean_losses
from poker_env.training.networks import Array, Arrays, Network, Optimiser
from poker_env.training.playing import Decisions, TrainingBatch, draw, log_probabilities

_CRITIC_PACE = 3  # times the policy's step size: the critic has to keep up with a policy that moves
_LOSSES = ("policy_loss", "value_loss", "entropy", "kl", "clipped_share", "ratio_change", "gradient_norm")


class Batch(NamedTuple):
    """Decisions to learn from, one a row."""

    observations: Array
    critic_inputs: Array  # what the critic sees besides: how the seat stands against the hidden cards
    masks: Array
    actions: Array
    log_probabilities: Array  # of the action, when it was taken
    advantages: Array  # in pots
    returns: Array  # what the seat went on to win or lose from here, in pots


@dataclass
class Turn:
    """One decision at every table, and what came of it. Amounts are in the unit of the rewards."""

    decisions: Decisions
    critic_inputs: Array
    actions: Array
    log_probabilities: Array
    values: Array  # the critic's forecast of the hand's result
    own: Array  # whether the policy under training made the decision
    waiting: Array  # own, and not yet learned from
    rewards: Array
    done: Array


class Rollouts:
    """Tables at which the policy plays every seat, or with an opponent, seat 0 alone."""

    def __init__(self, setup: Setup, count: int) -> None:
        self.setup, self.tables = setup, TrainingBatch(setup, count)
        self.rng, self.rows = self.tables.rng, self.tables.rows
        self.turns: list[Turn] = []
        #: The tables at which seat 0 faces a snapshot.
        self.against_snapshot = self.rng.permutation(count) < setup.config.snapshot_share * count
        #: For each table and seat: whether the policy itself was drawn from the pool for this hand.
        self.mirrored = self.rng.random((count, setup.options.num_players)) < setup.self_share

    @torch.no_grad()
    def play(self, policy: Network, critic: Network, snapshot: Network | None) -> None:
        """Play one decision at every table."""
        hands, rows = self.tables.hands(), self.rows
        now, own = self.tables.decisions(hands), np.ones(len(rows), bool)
        logs = log_probabilities(policy, now.observations, now.masks)
        if snapshot is not None and (theirs := self.against_snapshot & (now.seats != 0)).any():
            logs[theirs], own = (
                log_probabilities(snapshot, now.observations[theirs], now.masks[theirs]),
                ~theirs,
            )
        actions = draw(np.exp(logs), self.rng)
        if self.setup.opponent is not None:
            own = now.seats == 0
            actions = np.where(own | self.mirrored[rows, now.seats], actions, self.tables.opponent_actions())

        critic_inputs = np.concatenate([critic_features(some) for some in hands])
        forecasts = critic(np.hstack([now.observations, critic_inputs]))[:, 0].cpu().numpy()
        rewards, done = self.tables.step(actions)
        if self.setup.self_share:
            self.mirrored[done] = self.rng.random(self.mirrored[done].shape) < self.setup.self_share
        turn = Turn(
            decisions=now,
            critic_inputs=critic_inputs,
            actions=actions,
            log_probabilities=logs[rows, actions],
            values=forecasts * now.pots - now.invested,
            own=own,
            waiting=own.copy(),
            rewards=rewards,
            done=done,
        )
        self.turns.append(turn)

    def finished(self) -> list[Batch]:
        """The decisions of finished hands, turn by turn, with generalised advantages. The rest wait.

        Going backwards, each seat's λ-return starts as its result, and is blended with the critic's forecast
        at each of its own decisions. A seat that folded early is thus paid like any other.
        """
        rows, gae_lambda = self.rows, self.setup.config.gae_lambda
        by_seat, over = np.zeros_like(self.turns[-1].rewards), np.zeros(len(rows), bool)
        batches = []
        for turn in reversed(self.turns):
            then = turn.decisions
            np.copyto(by_seat, turn.rewards, where=turn.done[:, None])
            over |= turn.done
            returns = by_seat[rows, then.seats]
            blended = gae_lambda * returns + (1 - gae_lambda) * turn.values
            by_seat[rows, then.seats] = np.where(turn.own, blended, returns)
            ready = np.flatnonzero(over & turn.waiting)
            turn.waiting[ready] = False
            batch = Batch(
                observations=then.observations,
                critic_inputs=turn.critic_inputs,
                masks=then.masks,
                actions=turn.actions,
                log_probabilities=turn.log_probabilities,
                advantages=(returns - turn.values) / then.pots,
                returns=(returns + then.invested) / then.pots,
            )
            batches.append(rows_of(batch, ready))
        for dropped, turn in product(self.tables.redraw(), self.turns):
            turn.waiting[dropped] = False
        while self.turns and not self.turns[0].waiting.any():
            self.turns.pop(0)
        return batches


def _mean(tensors: Sequence[Tensor]) -> Tensor:
    return tensors[0] if len(tensors) == 1 else sum(tensors[1:], tensors[0]) / len(tensors)


class PPO:
    """The policy and its critic, a moving average of the policy, and snapshots of it to play against."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.config = setup, setup.config
        tables = np.arange(setup.processes.share(self.config.tables))
        #: The tables of each thread. An opponent need not be thread-safe, so it gets only one.
        threads = setup.threads.count if setup.opponent is None else 1
        self.shares = [Rollouts(setup, len(share)) for share in np.array_split(tables, threads)]
        self.actor = setup.network(setup.options.num_actions)
        self.critic = setup.critic(critic_features(self.shares[0].tables.hands()[0]).shape[1])
        self.optimiser = Optimiser(self.actor, self.critic, soap=self.config.optimiser == "soap")
        #: The actor's recent weights, averaged. It is the magnet, and the agent that a run delivers.
        self.average = self.actor.copy()
        self.snapshots: list[Network] = []

    @staticmethod
    def bytes_needed(setup: Setup) -> int:
        config, tables = setup.config, setup.processes.share(setup.config.tables)
        decisions = tables * config.rollout
        at_once = max(min(config.minibatch, decisions), tables)
        return setup.network_bytes(at_once) + 3 * 4 * setup.width * decisions

    def step(self, update: int, progress: float) -> tuple[int, Losses]:
        config = self.config
        assert config.averaging is not None
        losses = self.learn(self.play(), progress)
        # The average lags by a fixed share of the run so far.
        self.average.move_towards(self.actor, 1 / (1 + config.averaging * (update - 1)))
        if update % config.snapshot_every == 0 and self.setup.opponent is None:
            if len(self.snapshots) >= config.snapshots:  # a random one goes, so that some old ones stay
                self.snapshots.pop(self.setup.rng.integers(len(self.snapshots)))
            self.snapshots.append(self.actor.copy())
        return config.tables * config.rollout, losses

    def play(self) -> Batch:
        """Play a rollout, and return the decisions of the hands that have finished."""
        rng, threads = self.setup.rng, self.setup.threads
        snapshot = self.snapshots[rng.integers(len(self.snapshots))] if self.snapshots else None
        for _ in range(self.config.rollout):
            threads.map(lambda share: share.play(self.actor, self.critic, snapshot), self.shares)
        batches = chain.from_iterable(threads.map(Rollouts.finished, self.shares))
        return Batch(*map(np.concatenate, zip(*batches, strict=True)))

    def learn(self, batch: Batch, progress: float) -> Losses:
        """Take gradient steps on a batch, and return the means of the losses."""
        config, processes, threads = self.config, self.setup.processes, self.setup.threads
        bonus, rate = config.entropy_at(progress), config.learning_rate * (1 - progress)

        def gradients_of(rows: Array) -> tuple[Tensor, ...]:
            loss, losses = self._loss(rows_of(batch, rows), bonus)
            return losses, *self.optimiser.gradients(loss)

        smallest = processes.least(len(batch.actions))  # every process must take the same number of steps
        minibatches = min(max(round(smallest * processes.count / config.minibatch), 1), smallest)
        history = []
        for _ in range(config.epochs if minibatches else 0):
            for rows in np.array_split(self.setup.rng.permutation(len(batch.actions)), minibatches):
                parts = threads.map(gradients_of, np.array_split(rows, min(threads.count, len(rows))))
                losses, *gradients = map(_mean, zip(*parts, strict=True))
                norm = self.optimiser.step(processes.mean(gradients), rate, _CRITIC_PACE * rate)
                history.append(torch.cat([losses, norm[None]]))
        return mean_losses(_LOSSES, history)

    def _loss(self, batch: Batch, bonus: float) -> tuple[Tensor, Tensor]:
        """What to minimise, and all of `_LOSSES` but the gradient's norm."""
        config, tensor = self.config, self.setup.tensor
        logs, advantages = self.actor.log_policy(batch.observations, batch.masks), tensor(batch.advantages)
        probabilities = logs.exp()
        log_ratios = logs.gather(1, tensor(batch.actions)[:, None])[:, 0] - tensor(batch.log_probabilities)
        ratios = log_ratios.exp()
        clipped = ratios.clamp(1 - config.clip, 1 + config.clip)
        policy_loss = -torch.min(ratios * advantages, clipped * advantages).mean()
        entropy = -(probabilities * logs).sum() / len(logs)
        forecasts = self.critic(np.hstack([batch.observations, batch.critic_inputs]))[:, 0]
        value_loss = (forecasts - tensor(batch.returns)).square().mean()
        loss = policy_loss - bonus * entropy + value_loss
        if config.barrier:  # unlike the entropy's, its gradient does not vanish as an action dies out
            loss -= config.barrier * (logs * tensor(batch.masks)).sum() / len(logs)
        if config.magnet:
            with torch.no_grad():
                magnet = self.average.log_policy(batch.observations, batch.masks)
            loss += config.magnet * (probabilities * (logs - magnet)).sum() / len(logs)
        with torch.no_grad():
            kl = (ratios - 1 - log_ratios).mean()  # unbiased, and never negative
            clipped_share, ratio_change = (clipped != ratios).float().mean(), (ratios - 1).abs().mean()
            return loss, torch.stack([policy_loss, value_loss, entropy, kl, clipped_share, ratio_change])

    def policy(self) -> Network:
        return self.average

    def state_dict(self) -> Arrays:
        arrays = self.actor.arrays("policy") | self.critic.arrays("critic") | self.average.arrays("average")
        for number, snapshot in enumerate(self.snapshots):
            arrays |= snapshot.arrays(f"snapshot.{number}")
        return arrays | self.optimiser.arrays()

    def load_state_dict(self, arrays: Arrays) -> None:
        """A policy's own file will do too, though it has no critic, average, snapshots or optimiser."""
        self.actor.load("policy", arrays)
        self.average.load("average" if arrays_under("average", arrays) else "policy", arrays)
        if arrays_under("critic", arrays):
            self.critic.load("critic", arrays)
        for number in range(self.config.snapshots if self.setup.opponent is None else 0):
            if not arrays_under(f"snapshot.{number}", arrays):
                break
            self.snapshots.append(self.actor.copy())
            self.snapshots[-1].load(f"snapshot.{number}", arrays)
        self.optimiser.load(arrays)
