"""Playing hands, and giving each seat credit along its own decisions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from poker_agents import Agent, critic_features, features
from poker_engine import TableOptions
from poker_env import BatchEnv
from poker_env.training.config import TrainConfig
from poker_env.training.networks import Network, log_policy

Array = np.ndarray


class Batch(NamedTuple):
    """Decisions to learn from, one a row."""

    features: Tensor
    secrets: Tensor  # what only the critic sees
    masks: Tensor
    actions: Tensor
    log_probabilities: Tensor  # of the action, when it was taken
    advantages: Tensor  # in pots
    outcomes: Tensor  # what the seat went on to win or lose, in pots


@dataclass
class Turn:
    """One decision at every table. Amounts are in the unit of the rewards."""

    features: Array
    secrets: Array
    masks: Array
    actions: Array
    log_probabilities: Array
    values: Array  # the critic's forecast of the hand's result
    scales: Array  # the pot plus one big blind
    sunk: Array  # what the seat has already put in
    seats: Array
    own: Array  # whether the policy under training made the decision
    unused: Array  # own, and not yet learned from
    rewards: Array
    done: Array


class Rollouts:
    """Tables at which the policy plays every seat, or with an `opponent`, seat 0 alone."""

    def __init__(
        self,
        tables: int,
        options: TableOptions,
        config: TrainConfig,
        opponent: Agent | None,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        self.config, self.device, self.rng = config, device, rng
        seed = int(rng.integers(2**63))
        self.env = BatchEnv(tables, seed=seed, threads=1, all_in_ev=True, **options.as_dict())
        self.step = self.env.reset()
        self.rows = np.arange(tables)
        # Seat 0's answer is thrown away, so the cheapest bot gives it.
        self.lineup: list[str | Agent] = []
        if opponent is not None:
            self.lineup = ["call", *[opponent] * (options.num_players - 1)]
            self.env.actions(self.lineup)  # so that it refuses the table before a run writes anything
        self.turns: list[Turn] = []

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    @torch.no_grad()
    def play(self, policy: Network, critic: Network, snapshot: Network | None) -> None:
        """Play one decision at every table. At the first few, seat 0 faces the `snapshot`."""
        observations, seats, rows = self.step.observation, self.step.seat.copy(), self.rows
        inputs, secrets = features(observations), critic_features(self.env.hands())
        masks, own = self.step.action_mask.astype(bool), np.ones(len(rows), bool)
        x, legal = self._tensor(inputs), self._tensor(masks)

        logs = log_policy(policy, x, legal)
        if snapshot is not None:
            own = (rows >= self.config.snapshot_share * len(rows)) | (seats == 0)
            theirs = self._tensor(np.flatnonzero(~own))
            logs[theirs] = log_policy(snapshot, x[theirs], legal[theirs])
        log_probabilities = logs.cpu().numpy()
        cumulative = np.exp(log_probabilities.T, order="C").cumsum(axis=0, dtype=np.float64)
        actions = (cumulative <= self.rng.random(len(rows)) * cumulative[-1]).sum(axis=0)
        if self.lineup:
            own = seats == 0
            actions = np.where(own, actions, self.env.actions(self.lineup))

        # The critic forecasts, in pots, what is still to be won or lost.
        layout = self.env.layout
        scales = observations[:, layout["pot"].start] * layout.unit + 1
        sunk = observations[:, layout["total_bets"].start] * layout.unit
        forecasts = critic(torch.hstack([x, self._tensor(secrets)]))[:, 0].cpu().numpy()

        step = self.env.step(actions)
        turn = Turn(
            features=inputs,
            secrets=secrets,
            masks=masks,
            actions=actions,
            log_probabilities=log_probabilities[rows, actions],
            values=forecasts * scales - sunk,
            scales=scales,
            sunk=sunk,
            seats=seats,
            own=own,
            unused=own.copy(),
            rewards=step.rewards.copy(),
            done=step.done.copy(),
        )
        self.turns.append(turn)

    def credit(self) -> list[Batch]:
        """The decisions of finished hands, with their advantages, turn by turn. The rest wait.

        Going backwards, each seat's target starts as its result and is blended with the critic's forecast
        at each of its own decisions. A seat that folded early is thus credited like any other.
        """
        rows, blend = self.rows, self.config.gae_lambda
        targets = np.zeros_like(self.step.rewards)
        finished = np.zeros(len(rows), bool)
        batches = []
        for turn in reversed(self.turns):
            np.copyto(targets, turn.rewards, where=turn.done[:, None])
            finished |= turn.done
            returns = targets[rows, turn.seats]
            blended = blend * returns + (1 - blend) * turn.values
            targets[rows, turn.seats] = np.where(turn.own, blended, returns)
            ready = np.flatnonzero(finished & turn.unused)
            turn.unused[ready] = False
            # Measured in pots, small pots are learned as carefully as large ones. Scaling all the actions
            # of one decision alike does not move the equilibrium.
            batch = Batch(
                features=self._tensor(turn.features[ready]),
                secrets=self._tensor(turn.secrets[ready]),
                masks=self._tensor(turn.masks[ready]),
                actions=self._tensor(turn.actions[ready]),
                log_probabilities=self._tensor(turn.log_probabilities[ready]),
                advantages=self._tensor(((returns - turn.values) / turn.scales)[ready]),
                outcomes=self._tensor(((returns + turn.sunk) / turn.scales)[ready]),
            )
            batches.append(batch)
        while self.turns and not self.turns[0].unused.any():
            self.turns.pop(0)
        return batches
