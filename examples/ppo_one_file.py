"""Self-play PPO on no-limit in one file, with `poker_env.Rollouts` and torch alone.

    python examples/ppo_one_file.py --cpu-seconds 60

One network plays every seat. `Rollouts` links each player's decisions, which is all that self-play adds.
"""

import argparse
import time

import numpy as np
import torch
from torch import nn

import poker_agents
import poker_env

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--cpu-seconds", type=float, default=60, help="the budget for training")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--tables", type=int, default=1024)
parser.add_argument("--steps", type=int, default=16, help="decisions at each table between updates")
parser.add_argument("--minibatch", type=int, default=1024)
parser.add_argument("--learning-rate", type=float, default=1e-3)
parser.add_argument("--gae-lambda", type=float, default=0.8)
parser.add_argument("--clip", type=float, default=0.2)
parser.add_argument("--entropy", type=float, default=0.02)
parser.add_argument("--hands", type=int, default=100_000, help="in each match at the end")
args = parser.parse_args()
REWARD_UNIT = 20  # big blinds


class Agent(nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU())
        self.actor, self.critic = nn.Linear(128, actions), nn.Linear(128, 1)

    def forward(self, features, masks):
        """The logarithm of each action's probability, and the value."""
        hidden = self.body(features)
        return self.actor(hidden).masked_fill(~masks, -1e9).log_softmax(dim=1), self.critic(hidden)[:, 0]

    @torch.no_grad()
    def policy(self, features, masks):
        return self(torch.from_numpy(features), torch.from_numpy(masks))[0].exp().numpy()

    def action_probabilities(self, observations, masks):
        """This makes it an agent for `match`, which gives flat observations."""
        return self.policy(poker_agents.features(observations, version=2), masks != 0)


torch.manual_seed(args.seed)
torch.set_num_threads(1)  # the network is too small to gain from more
rollouts = poker_env.Rollouts(args.tables, observation="features", all_in_ev=True, seed=args.seed)
example = rollouts.collect(lambda features, masks: masks, steps=1)
agent = Agent(example.observations.shape[1], rollouts.num_actions)
optimiser = torch.optim.Adam(agent.parameters())

began, update, decisions = time.process_time(), 0, 0
while (progress := (time.process_time() - began) / args.cpu_seconds) < 1:
    batch = rollouts.collect(agent.policy, steps=args.steps)
    features, masks, actions = map(torch.from_numpy, (batch.observations, batch.action_masks, batch.actions))
    old_logs = torch.from_numpy(batch.probabilities[np.arange(len(batch)), batch.actions]).log()
    with torch.no_grad():
        values = agent(features, masks)[1]
    advantages = torch.from_numpy(batch.advantages(values * REWARD_UNIT, lam=args.gae_lambda)) / REWARD_UNIT
    returns = values + advantages

    optimiser.param_groups[0]["lr"] = args.learning_rate * (1 - progress)
    for rows in torch.randperm(len(batch)).tensor_split(max(len(batch) // args.minibatch, 1)):
        logs, forecasts = agent(features[rows], masks[rows])
        ratios = (logs.gather(1, actions[rows, None])[:, 0] - old_logs[rows]).exp()
        clipped = ratios.clamp(1 - args.clip, 1 + args.clip)
        policy_loss = -torch.min(ratios * advantages[rows], clipped * advantages[rows]).mean()
        value_loss = (forecasts - returns[rows]).square().mean()
        entropy = -(logs.exp() * logs).sum(dim=1).mean()
        optimiser.zero_grad()
        (policy_loss + 0.5 * value_loss - args.entropy * entropy).backward()
        nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
        optimiser.step()

    update, decisions = update + 1, decisions + len(batch)
    if update % 50 == 0:
        print(f"{progress:4.0%}  {decisions:,} decisions  entropy {entropy.item():.2f}", flush=True)

for bot in ("call", "random"):
    result = poker_env.match([agent, bot], args.hands, seed=args.seed)
    print(f"against {bot}: {result.bb_per_100[0]:+.0f} ± {result.ci95[0]:.0f} bb/100")
