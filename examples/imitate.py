"""Fit a small policy to real hands, such as Pluribus's: python examples/imitate.py pluribus.phhs"""

import argparse

import torch
from torch import nn

import poker_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path", help="a .phhs file whose hands have known hole cards")
parser.add_argument("--epochs", type=int, default=8)
args = parser.parse_args()

data = poker_env.load_dataset(args.path)
inputs, masks, actions = map(torch.from_numpy, (data.observations, data.action_masks != 0, data.actions))
held_out = torch.from_numpy(data.hands % 10 == 0)  # by hand, so that no hand is on both sides
training = (~held_out).nonzero()[:, 0]

torch.manual_seed(0)
policy = nn.Sequential(nn.Linear(inputs.shape[1], 128), nn.ReLU(), nn.Linear(128, masks.shape[1]))
optimizer = torch.optim.AdamW(policy.parameters(), 3e-3, weight_decay=0.1)


def logits(rows):
    return policy(inputs[rows]).masked_fill(~masks[rows], -1e9)


for _ in range(args.epochs):
    for rows in training[torch.randperm(len(training))].split(256):
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits(rows), actions[rows]).backward()
        optimizer.step()

accuracy = (logits(held_out).argmax(dim=1) == actions[held_out]).float().mean()
popularity = actions[training].bincount(minlength=masks.shape[1])
guess = ((masks[held_out] * popularity).argmax(dim=1) == actions[held_out]).float().mean()
print(
    f"{len(data):,} decisions; held-out accuracy {accuracy:.1%}, against {guess:.1%} for the commonest action"
)
