"""Our networks in torch, for training. Each takes the widths of its input, hidden layers and output."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from poker_agents.neural import sequence, towers


class MLP(nn.ModuleList):
    """Linear layers with ReLU between them. The last starts near 0, and always multiplies in float32."""

    def __init__(self, widths: Sequence[int], last_gain: float = 0.01) -> None:
        layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths)]
        for layer in layers:
            nn.init.orthogonal_(layer.weight, last_gain if layer is layers[-1] else 1.0)
            nn.init.zeros_(layer.bias)
        super().__init__(layers)

    def below_the_last(self, values: Tensor) -> Tensor:
        for layer in [*self][:-1]:
            values = layer(values).relu_()
        return values

    def forward(self, values: Tensor) -> Tensor:
        values = self.below_the_last(values)
        with torch.autocast(values.device.type, enabled=False):
            outputs: Tensor = self[-1](values.float())
        return outputs


class TowersModule(nn.Module):
    """The network `towers`. `towers.py` describes it, and plays it without torch."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        _, *hidden, outputs = widths
        self.cards = MLP(towers.CARD_LAYERS, last_gain=1.0)
        self.public = MLP([len(towers.PUBLIC_COLUMNS), *hidden, outputs * towers.RANK])

    def forward(self, features: Tensor) -> Tensor:
        holdings = self.cards(features[:, : towers.CARD_LAYERS[0]])
        actions = self.public(features[:, towers.PUBLIC_COLUMNS]).unflatten(1, (-1, towers.RANK))
        outputs: Tensor = (actions * holdings[:, None]).sum(dim=2)
        return outputs


class SequenceModule(nn.Module):
    """The network `sequence`. `sequence.py` describes it, and plays it without torch."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.ranks, self.suits, self.events = (nn.Linear(*sizes) for sizes in sequence.EMBEDDINGS.values())
        self.head = MLP([sequence.HEAD_INPUTS, *widths[1:]])

    def forward(self, encoded: dict[str, Tensor]) -> Tensor:
        direct = encoded["direct"]
        with torch.autocast(direct.device.type, enabled=False):  # bfloat16 gains nothing on layers so small
            ranks = self.ranks(encoded["ranks"].flatten(0, 1)).relu_().unflatten(0, (-1, 13))
            suits = self.suits(encoded["suits"].flatten(0, 1)).relu_().unflatten(0, (-1, 4))
            events = self.events(encoded["events"]).relu_()
        line = events.new_zeros(len(direct), events.shape[1]).index_add_(0, encoded["owners"], events)
        outputs: Tensor = self.head(torch.hstack([ranks.sum(dim=1), suits.sum(dim=1), line, direct]))
        return outputs
