"""Magnetic mirror descent (Sokota and others, 2023), as an algorithm of your own. From this folder:

    poker train --algorithm mmd:MMD --variant leduc --cpu-minutes 3 --set magnet=0.15 --out runs/mmd
    poker train --resume runs/mmd --algorithm mmd:MMD

Each update maximises the advantage, less the divergences from the policy that played and from a magnet. The
magnet is a blend of the policy's own average and of uniform play, whose part fades. All is in units of the
pot.
"""

import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

import poker_engine as pe
from poker_agents import critic_features


def pot_and_hidden_cards(hands):
    pots = hands.observation(pe.Tokens(1))["figures"][:, :1] + 1
    return np.hstack([pots, critic_features(hands)])


class MMD:
    @dataclass(frozen=True)
    class Settings:
        magnet: float = 0.15  # the pull of the average: with `uniform`, the paper's alpha
        uniform: float = 0.12  # the pull of uniform play at the start; it falls to a sixth
        trust: float = 0.1  # the pull of the policy that played: one over the paper's eta
        learning_rate: float = 1e-3
        tables: int = 2048

    def __init__(self, setup):
        self.setup, self.settings = setup, setup.settings
        self.net = setup.network(setup.options.num_actions)
        self.average = copy.deepcopy(self.net)
        extras = pot_and_hidden_cards(pe.Hands.deal(1, **setup.options.as_dict())).shape[1]
        self.critic = setup.critic((64, 64), extras - 1)
        groups = [{"params": self.net.parameters()}, {"params": self.critic.parameters()}]
        self.optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
        self.rollouts = setup.rollouts(tables=self.settings.tables)
        self.state = {name: getattr(self, name) for name in ("net", "average", "critic", "optimiser")}

    def step(self, update, progress):
        setup, settings, tensor = self.setup, self.settings, self.setup.tensor
        batch = self.rollouts.collect(partial(setup.probabilities, self.net), 8, extras=pot_and_hidden_cards)
        seen, masks, pots, hidden = batch.observations, batch.action_masks, *np.hsplit(batch.extras, [1])
        with torch.no_grad():
            values = setup.forward(self.critic, seen, hidden)
            magnet = setup.log_policy(self.average, seen, masks)
        advantages = tensor(batch.advantages(values.cpu().numpy() * pots, lam=0.8)[:, None] / pots)
        played, actions = tensor(batch.probabilities).clamp(min=1e-30).log(), tensor(batch.actions)[:, None]

        uniform = settings.uniform * (1 + 5 * (1 - progress) ** 4) / 6
        for group, pace in zip(self.optimiser.param_groups, (1, 3), strict=True):
            group["lr"] = pace * settings.learning_rate * (1 - progress)
        for rows in np.array_split(setup.rng.permutation(len(batch)), max(len(batch) // 4096, 1)):
            logs = setup.log_policy(self.net, seen[rows], masks[rows])
            ratios = (logs - played[rows]).gather(1, actions[rows]).exp().clamp(max=2)
            pulls = settings.magnet * (logs - magnet[rows]) + settings.trust * (logs - played[rows])
            divergence = (logs.exp() * (pulls + uniform * logs)).sum(dim=1).mean()
            errors = setup.forward(self.critic, seen[rows], hidden[rows]) - values[rows] - advantages[rows]
            self.optimiser.zero_grad()
            (divergence - (ratios * advantages[rows]).mean() + errors.square().mean()).backward()
            self.optimiser.step()

        for mean, weight in zip(self.average.parameters(), self.net.parameters(), strict=True):
            mean.data.lerp_(weight.data, 1 / (1 + 0.2 * (update - 1)))  # it lags by a fifth of the run
        return len(batch), {"value_loss": errors.square().mean()}

    def policy(self):
        return self.average
