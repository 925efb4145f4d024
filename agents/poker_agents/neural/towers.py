"""The network `towers`, in numpy. `torch_networks.py` has it in torch.

One perceptron turns a holding, with the board, into a short vector. Another turns all that is public into
such a vector for each action. A logit is the product of the two. So a whole range costs little more than one
hand: the large tower runs once for a decision, and the small one once for each holding on a street.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from poker_agents.neural.card_features import BOARD_COLUMNS, NUM_CARD_FEATURES
from poker_agents.neural.detail_features import NUM_DETAILED
from poker_agents.neural.network import check_layers, mlp_outputs, once_each, stored_layers
from poker_engine.rules.records import Array

RANK = 32  #: the length of the vectors
CARD_LAYERS = (NUM_CARD_FEATURES, 128, 64, RANK)
PUBLIC_COLUMNS = np.r_[BOARD_COLUMNS, NUM_CARD_FEATURES:NUM_DETAILED]


class TowersNetwork:
    """From features of version 3 to logits. It raises a `ValueError` if the weights do not fit."""

    def __init__(self, tensors: Mapping[str, Array], inputs: int, outputs: int) -> None:
        cards, public = (stored_layers(tensors, f"policy.{name}") for name in ("cards", "public"))
        check_layers(cards, NUM_CARD_FEATURES, RANK)
        check_layers(public, len(PUBLIC_COLUMNS), outputs * RANK)
        self._cards, self._public = partial(mlp_outputs, cards), partial(mlp_outputs, public)

    def __call__(self, features: Array) -> Array:
        holdings = once_each(self._cards, np.ascontiguousarray(features[:, :NUM_CARD_FEATURES]))
        actions = once_each(self._public, features.take(PUBLIC_COLUMNS, axis=1))
        logits: Array = np.einsum("nar,nr->na", actions.reshape(len(features), -1, RANK), holdings)
        return logits
