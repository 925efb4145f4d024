"""The policy and the critic."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

_MASKED_LOGIT = -1e9


class Network(nn.ModuleList):
    """Linear layers with ReLU between them. With `few_states`, equal rows go through them only once."""

    def __init__(self, widths: Sequence[int], bfloat16: bool, few_states: bool = False) -> None:
        layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths)]
        for layer in layers:
            nn.init.orthogonal_(layer.weight, 0.01 if layer is layers[-1] else 1.0)
            nn.init.zeros_(layer.bias)
        super().__init__(layers)
        self.use_bfloat16 = bfloat16
        self.salts = torch.rand(widths[0], dtype=torch.float64) if few_states else None

    def forward(self, values: Tensor) -> Tensor:
        if self.salts is None:
            return self._through_layers(values)
        keys, places = torch.unique(values.double() @ self.salts.to(values.device), return_inverse=True)
        examples = torch.empty_like(keys, dtype=torch.int64)
        examples[places] = torch.arange(len(values), device=values.device)
        return self._through_layers(values.index_select(0, examples)).index_select(0, places)

    def _through_layers(self, values: Tensor) -> Tensor:
        *hidden, last = self
        with torch.autocast(values.device.type, torch.bfloat16, enabled=self.use_bfloat16):
            for layer in hidden:
                values = layer(values).relu_()
        outputs: Tensor = last(values.float())
        return outputs


def log_policy(policy: Network, features: Tensor, masks: Tensor) -> Tensor:
    """The logarithm of each action's probability."""
    logits: Tensor = policy(features)
    return logits.masked_fill(~masks, _MASKED_LOGIT).log_softmax(dim=1)
