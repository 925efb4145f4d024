"""PPO (Schulman and others, 2017) in self-play: one masked policy plays every seat.

docs/algorithms.md lists what is added to the paper, and why.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from poker_agents import critic_features
from poker_agents.neural.recurrent import MEMORY
from poker_engine import Hands, ObservationLayout
from poker_engine.rules.records import Array
from poker_env import RolloutBatch, Rollouts
from poker_env.training.buffers import rows_of
from poker_env.training.learner import Abilities, Losses, Setup
from poker_env.training.networks import Optimiser, mean_losses, update_average
from poker_env.training.ppo.settings import Settings, entropy_at
from poker_env.training.stakes import hand_numbers, stakes

_CRITIC_PACE = 3  # times the policy's step size: the critic has to keep up with a policy that moves
_FEWEST_ROWS = 512  # for one thread; with fewer, the threads mostly wait for the GIL
_FORECAST_ROWS = 2048  # at a time, so that the hidden layers stay in the cache
_LATER_POTS = 4  # of the size that an episode begins with
_DRAWN_KINDS = 4  # of table in one update
_LOSSES = ("policy_loss", "value_loss", "entropy", "kl", "clipped_share", "ratio_change", "gradient_norm")


class Samples(NamedTuple):
    """Decisions to learn from, one a row."""

    observations: Array
    critic_inputs: Array  # what the critic sees besides: how the seat stands against the hidden cards
    masks: Array
    slots: Array  # a number for each player of each episode
    actions: Array
    log_probabilities: Array  # of the action, when it was taken
    advantages: Array  # in pots
    returns: Array  # the critic's targets: what the seat won from here in this hand, and in any later ones


def _extras(hands: Hands) -> Array:
    """The stakes, the hand's number, and for the critic the hidden cards and how the episode stands."""
    parts, options = [stakes(hands), hand_numbers(hands), critic_features(hands)], hands.options
    if options.episode != "hand":
        one_hand = ObservationLayout(options.num_players, variant=options.variant)
        parts.append(np.log1p(hands.observation("flat")[:, one_hand.size :]))
    return np.hstack(parts)


def _mean(tensors: Sequence[Tensor]) -> Tensor:
    return tensors[0] if len(tensors) == 1 else sum(tensors[1:], tensors[0]) / len(tensors)


def _split(total: int, parts: int) -> list[int]:
    return [count for part in range(parts) if (count := len(range(part, total, parts)))]


class PPO:
    """The policy and its critic, a moving average of the policy, and snapshots of it to play against."""

    Settings = Settings
    abilities = Abilities(draw_tables=True, torchrun=True, memory=True)

    def __init__(self, setup: Setup) -> None:
        self.setup, settings, processes = setup, setup.settings, setup.processes
        self.settings: Settings = settings
        if settings.tables < processes.count:
            raise ValueError(
                f"tables must be at least the {processes.count} processes, got {settings.tables}"
            )
        tables = processes.share(settings.tables)
        decisions = tables * settings.rollout
        at_once = max(min(settings.minibatch, decisions), tables)
        setup.require_memory(setup.network_bytes(at_once) + 3 * 4 * setup.width * decisions)
        self.threads = setup.threads(
            min(settings.tables, settings.minibatch) // processes.count // _FEWEST_ROWS
        )
        #: The tables of each thread. An opponent need not be thread-safe, so it gets only one.
        self._sizes = _split(tables, self.threads.count if setup.opponents is None else 1)
        self.shares = [self._new_tables(count) for count in self._sizes]
        self._rngs = setup.rng.spawn(len(self.shares))

        self._log_policy = partial(setup.log_policy, bfloat16=settings.bfloat16)
        self.actor: Any = setup.network(setup.options.num_actions)
        example = _extras(Hands.deal(8, 0, **setup.options.as_dict()))
        #: The critic forecasts this hand's result in pots, and that of any later hands in this unit.
        self._later_unit = _LATER_POTS * float(example[:, 0].mean())
        extras = example.shape[1] - 3 + MEMORY * setup.remembers
        self.critic = setup.critic(settings.critic_hidden, extras, 1 + (setup.options.episode != "hand"))
        self.optimiser = Optimiser(self.actor, self.critic, soap=settings.optimiser == "soap")
        #: The actor's recent weights, averaged. It is the magnet, and the agent that a run delivers.
        self.average = copy.deepcopy(self.actor)
        self.snapshots: list[nn.Module] = []
        networks = {"policy": self.actor, "critic": self.critic, "average": self.average}
        self.state = {**networks, "snapshot": self.snapshots, **self.optimiser.state}

    def _new_tables(self, count: int) -> list[Rollouts]:
        """All-ins pay their expected value, which takes that luck out of the rewards."""
        setup, rollouts = (
            self.setup,
            partial(self.setup.rollouts, all_in_ev=self.setup.options.reward != "prize"),
        )
        if setup.config.draw_tables:
            kinds = -(-_DRAWN_KINDS // len(self._sizes))
            return [rollouts(part, **setup.draw_table().as_dict()) for part in _split(count, kinds)]
        short = round(
            self.settings.short_share * count
        )  # drawn evenly from a wide range, short stacks are rare
        low, high = setup.options.stack_range or (0, 0)
        groups = [(count - short, {}), (short, {"stack_range": (low, isqrt(low * high))})]
        return [rollouts(part, **options) for part, options in groups if part]

    def step(self, update: int, progress: float) -> tuple[int, Losses]:
        settings, setup = self.settings, self.setup
        decisions, samples = self.play()
        losses = self.learn(samples, progress)
        update_average(self.average, self.actor, update, settings.averaging)
        if update % settings.snapshot_every == 0 and setup.opponents is None:
            while len(self.snapshots) >= settings.snapshots:  # a random one goes, so that some old ones stay
                self.snapshots.pop(setup.rng.integers(len(self.snapshots)))
            self.snapshots.append(copy.deepcopy(self.actor))
        if setup.config.draw_tables:
            self.shares = [self._new_tables(count) for count in self._sizes]
        return setup.processes.total(decisions), losses

    def play(self) -> tuple[int, Samples]:
        """Play a rollout. Returns how many decisions that took, and the policy's own."""
        snapshots = self.snapshots if self.setup.opponents is None else []
        snapshot = snapshots[self.setup.rng.integers(len(snapshots))] if snapshots else None

        def play_share(number: int) -> list[tuple[int, Samples]]:
            return [self._play_at(tables, snapshot, self._rngs[number]) for tables in self.shares[number]]

        counts, parts = zip(*chain(*self.threads.map(play_share, range(len(self.shares)))), strict=True)
        return sum(counts), parts[0] if len(parts) == 1 else Samples(
            *map(np.concatenate, zip(*parts, strict=True))
        )

    @torch.no_grad()
    def _play_at(
        self, tables: Rollouts, snapshot: nn.Module | None, rng: np.random.Generator
    ) -> tuple[int, Samples]:
        settings = self.settings
        seats, first_slot = tables.options.num_players, int(rng.integers(2**62))
        networks: list[Any] = [self.actor, snapshot]
        memories = {each: each.memories() for each in networks if each and self.setup.remembers}

        def chances_of(network: nn.Module, observations: Array, masks: Array, slots: Array) -> Array:
            given = memories[network].added_to(observations, slots) if memories else observations
            return self.setup.probabilities(network, given, masks, bfloat16=settings.bfloat16)

        # By episode: whether the snapshot plays all but player 0.
        faces_snapshot = rng.random(settings.rollout * tables.num_tables) < settings.snapshot_share * bool(
            snapshot
        )

        def policy(observations: Array, masks: Array, episodes: Array, players: Array) -> Array:
            slots = episodes * seats + players
            chances = chances_of(self.actor, observations, masks, slots)
            if snapshot and (theirs := faces_snapshot[episodes] & (players != 0)).any():
                chances[theirs] = chances_of(snapshot, observations[theirs], masks[theirs], slots[theirs])
            return chances

        batch = tables.collect(policy, settings.rollout, extras=_extras, identify=True)
        hidden = batch.extras[:, 3:]
        slots = first_slot + batch.episodes * seats + batch.players
        if memories:  # the critic has the policy's memory too
            hidden = np.hstack(
                [hidden, self.actor.with_memories(batch.observations, slots)[:, -MEMORY:].cpu()]
            )
        parts = [slice(first, first + _FORECAST_ROWS) for first in range(0, len(batch), _FORECAST_ROWS)]
        forecasts = torch.cat([self._forecasts(batch.observations[part], hidden[part]) for part in parts])
        advantages, returns = self._advantages(batch, forecasts.cpu().numpy())
        samples = Samples(
            observations=batch.observations,
            critic_inputs=hidden,
            masks=batch.action_masks,
            slots=slots,
            actions=batch.actions,
            log_probabilities=np.log(batch.probabilities[np.arange(len(batch)), batch.actions]),
            advantages=advantages,
            returns=returns,
        )
        own = ~faces_snapshot[batch.episodes] | (batch.players == 0)
        return len(batch), samples if own.all() else rows_of(samples, np.flatnonzero(own))

    def _advantages(self, batch: RolloutBatch, forecasts: Array) -> tuple[Array, Array]:
        """The advantages in pots, and the critic's targets.

        The later hands count through the critic's forecast at the next one's first decision. Their real
        results would be nearly all luck, and drown what this hand has to teach.
        """
        (pots, invested, numbers), lam = batch.extras[:, :3].T, self.settings.gae_lambda
        hand_ends = (batch.next >= 0) & (numbers[batch.next] != numbers)
        by_hand = replace(batch, next=np.where(hand_ends, -1, batch.next))
        values = forecasts[:, 0] * pots - invested
        advantages = by_hand.advantages(values, lam)
        returns = [(advantages + values + invested) / pots]
        if forecasts.shape[1] > 1:
            later = forecasts[:, 1] * self._later_unit
            ahead = self.settings.hand_discount * (values + later)[batch.next] * hand_ends
            gains = replace(by_hand, rewards=ahead).advantages(later, lam)
            advantages += gains
            returns.append((later + gains) / self._later_unit)
        return advantages / pots, np.column_stack(returns)

    def _forecasts(self, observations: Array, critic_inputs: Array) -> Tensor:
        return self.setup.forward(self.critic, observations, critic_inputs, bfloat16=self.settings.bfloat16)

    def learn(self, batch: Samples, progress: float) -> Losses:
        """Take gradient steps on a batch, and return the means of the losses."""
        settings, processes, threads = self.settings, self.setup.processes, self.threads
        bonus = entropy_at(progress, settings.entropy, settings.final_entropy, settings.entropy_decay)
        rate = settings.learning_rate * (1 - progress)

        def gradients_of(rows: Array) -> tuple[Tensor, ...]:
            loss, losses = self._loss(rows_of(batch, rows), bonus)
            return losses, *self.optimiser.gradients(loss)

        # A memory is learned from whole episodes, so there the decisions of a slot stay together.
        remembers = self.setup.remembers
        units = np.unique(batch.slots, return_inverse=True)[1] if remembers else np.arange(len(batch.slots))
        count = int(units.max(initial=-1)) + 1
        wanted = max(round(len(units) * processes.count / settings.minibatch), 1)
        minibatches = processes.least(min(wanted, count))  # every process must take the same number of steps
        history = []
        for _ in range(settings.epochs if minibatches else 0):
            for rows in np.array_split(self.setup.rng.permutation(count), minibatches):
                shares = np.array_split(rows, min(threads.count, len(rows)))
                parts = threads.map(
                    gradients_of, [np.flatnonzero(np.isin(units, x)) for x in shares] if remembers else shares
                )
                losses, *gradients = map(_mean, zip(*parts, strict=True))
                norm = self.optimiser.step(processes.mean(gradients), rate, _CRITIC_PACE * rate)
                history.append(torch.cat([losses, norm[None]]))
        return mean_losses(_LOSSES, history)

    def _loss(self, batch: Samples, bonus: float) -> tuple[Tensor, Tensor]:
        """What to minimise, and all of `_LOSSES` but the gradient's norm."""
        settings, tensor = self.settings, self.setup.tensor
        seen: Any = batch.observations
        if self.setup.remembers:
            seen = self.actor.with_memories(seen, batch.slots)
        logs, advantages = self._log_policy(self.actor, seen, batch.masks), tensor(batch.advantages)
        probabilities = logs.exp()
        log_ratios = logs.gather(1, tensor(batch.actions)[:, None])[:, 0] - tensor(batch.log_probabilities)
        ratios = log_ratios.exp()
        clipped = ratios.clamp(1 - settings.clip, 1 + settings.clip)
        policy_loss = -torch.min(ratios * advantages, clipped * advantages).mean()
        entropy = -(probabilities * logs).sum() / len(logs)
        forecasts = self._forecasts(batch.observations, batch.critic_inputs)
        value_loss = (forecasts - tensor(batch.returns)).square().mean()
        loss = policy_loss - bonus * entropy + value_loss
        if settings.barrier:  # unlike the entropy's, its gradient does not vanish as an action dies out
            loss -= settings.barrier * (logs * tensor(batch.masks)).sum() / len(logs)
        if settings.magnet:
            with torch.no_grad():
                magnet = self._log_policy(self.average, seen, batch.masks)
            loss += settings.magnet * (probabilities * (logs - magnet)).sum() / len(logs)
        with torch.no_grad():
            kl = (ratios - 1 - log_ratios).mean()  # unbiased, and never negative
            clipped_share, ratio_change = (clipped != ratios).float().mean(), (ratios - 1).abs().mean()
            return loss, torch.stack([policy_loss, value_loss, entropy, kl, clipped_share, ratio_change])

    def policy(self) -> nn.Module:
        return self.average
