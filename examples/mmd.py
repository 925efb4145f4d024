"""Magnetic mirror descent (Sokota and others, 2023), as an algorithm of your own. From this folder:

    poker train --algorithm mmd:MMD --variant leduc --cpu-minutes 5 --set magnet=0.8 --out runs/mmd
    poker train --resume runs/mmd --algorithm mmd:MMD

Each update maximises the advantage, less the divergences from the policy that played and from a magnet. With
a uniform magnet the policy settles at a soft equilibrium. Here the magnet trails the policy, which takes that
softness away. The run loop brings the budget, the checkpoints and the curves.
"""

import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch


class MMD:
    @dataclass(frozen=True)
    class Settings:
        magnet: float = 1.0  # the pull of the magnet, in the unit of the rewards: the paper's alpha
        trust: float = 1.0  # the pull of the policy that played: one over the paper's eta
        entropy: float = 0.5  # a pull towards uniform play at the start, which falls to a tenth
        magnet_pace: float = 0.01  # the share of the way to the policy that the magnet moves in an update
        learning_rate: float = 1e-3
        tables: int = 512
        minibatches: int = 4

    def __init__(self, setup):
        self.setup, self.settings = setup, setup.settings
        self.net, self.critic = setup.network(setup.options.num_actions), setup.network(1)
        self.magnet = copy.deepcopy(self.net)
        self.optimiser = torch.optim.Adam([*self.net.parameters(), *self.critic.parameters()])
        self.rollouts = setup.rollouts(tables=self.settings.tables)
        self.state = {name: getattr(self, name) for name in ("net", "critic", "magnet", "optimiser")}

    def step(self, update, progress):
        setup, settings, tensor = self.setup, self.settings, self.setup.tensor
        batch = self.rollouts.collect(partial(setup.probabilities, self.net), steps=16)
        with torch.no_grad():
            values = setup.forward(self.critic, batch.observations)[:, 0]
            magnet = setup.log_policy(self.magnet, batch.observations, batch.action_masks)
        advantages = tensor(batch.advantages(values.cpu(), lam=0.8))
        played, actions = tensor(batch.probabilities).clamp(min=1e-30).log(), tensor(batch.actions)

        self.optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
        bonus = settings.entropy * (0.1 + 0.9 * (1 - progress) ** 4)
        for rows in np.array_split(setup.rng.permutation(len(batch)), settings.minibatches):
            logs = setup.log_policy(self.net, batch.observations[rows], batch.action_masks[rows])
            ratios = (logs - played[rows]).gather(1, actions[rows, None])[:, 0].exp()
            from_magnet = (logs.exp() * (logs - magnet[rows])).sum(dim=1).mean()
            entropy = -(logs.exp() * logs).sum(dim=1).mean()
            from_played = (logs.exp() * (logs - played[rows])).sum(dim=1).mean()
            forecasts = setup.forward(self.critic, batch.observations[rows])[:, 0]
            value_loss = (forecasts - values[rows] - advantages[rows]).square().mean()
            loss = value_loss - (ratios * advantages[rows]).mean() - bonus * entropy
            self.optimiser.zero_grad()
            (loss + settings.magnet * from_magnet + settings.trust * from_played).backward()
            self.optimiser.step()

        with torch.no_grad():
            for trailing, weight in zip(self.magnet.parameters(), self.net.parameters(), strict=True):
                trailing.lerp_(weight, settings.magnet_pace)
        return len(batch), {"value_loss": value_loss, "kl_from_magnet": from_magnet}

    def policy(self):
        return self.magnet  # as an average of the weights, it has less noise than the latest
