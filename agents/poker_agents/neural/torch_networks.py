"""Our networks in torch, for training. Each takes the widths of its input, hidden layers and output."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from poker_agents.neural import recurrent, sequence, towers
from poker_agents.neural.betting_features import NUM_FEATURES
from poker_engine.rules.records import Array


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
        mixed = torch.is_autocast_enabled(values.device.type)
        with torch.autocast(values.device.type, enabled=False) if mixed else nullcontext():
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


class RecurrentModule(nn.Module):
    """The network `recurrent`. `recurrent.py` describes it, and plays it without torch."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        size = recurrent.MEMORY
        self.gru, self.head = (
            nn.GRU(recurrent.SUMMARY, size, batch_first=True),
            MLP([NUM_FEATURES + size, *widths[1:]]),
        )
        # The memory begins as averages over 3 to 50 hands, which is what reading an opponent needs.
        weights = self.gru.state_dict()
        weights["bias_hh_l0"][size : 2 * size] = torch.linspace(1, 4, size)
        weights["weight_ih_l0"][2 * size :] *= 4

    def forward(self, rows: Tensor) -> Tensor:
        has_memory = rows.shape[1] > recurrent.WIDTH
        memories = rows[:, recurrent.WIDTH :] if has_memory else rows.new_zeros(len(rows), recurrent.MEMORY)
        outputs: Tensor = self.head(torch.hstack([rows[:, :NUM_FEATURES], memories]))
        return outputs

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)

    def memories(self) -> recurrent.Memories:
        """Blank memories to play with: give the module `memories.added_to(observations, slots)`."""

        @torch.no_grad()
        def step(summaries: Array, memories: Array) -> Array:
            new: Array = (
                self.gru(self._tensor(summaries)[:, None], self._tensor(memories)[None])[1][0].cpu().numpy()
            )
            return new

        return recurrent.Memories(step)

    def with_memories(self, rows: Array, slots: Array) -> Tensor:
        """The same, with gradients, from all of some slots' decisions in the order of play."""
        order = slots.argsort(kind="stable")
        slots, hands = slots[order], rows[order, recurrent.HANDS_COLUMN]
        firsts = np.r_[True, slots[1:] != slots[:-1]]
        moves_on = hands != np.where(firsts, 0, np.roll(hands, 1))
        sequence, steps = firsts.cumsum() - 1, moves_on.cumsum()
        steps -= (steps - moves_on)[firsts][sequence]  # now counted within each slot
        summaries = np.zeros((firsts.sum(), max(steps.max(), 1), recurrent.SUMMARY), np.float32)
        summaries[sequence[moves_on], steps[moves_on] - 1] = rows[order[moves_on], recurrent.SUMMARY_COLUMNS]
        self.gru.train()  # or cuDNN gives no gradients
        states = nn.functional.pad(self.gru(self._tensor(summaries))[0], (0, 0, 1, 0))
        places = (sequence * states.shape[1] + steps)[order.argsort()]
        return torch.hstack([self._tensor(rows), states.flatten(0, 1).index_select(0, self._tensor(places))])
