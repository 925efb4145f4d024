"""One record for each kind of network. Nothing else knows a network by its name."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from poker_agents.neural import recurrent, sequence
from poker_agents.neural.features import LATEST_FEATURES, PLAIN_FEATURES
from poker_agents.neural.network import check_layers, mlp_outputs, stored_layers
from poker_agents.neural.towers import TowersNetwork
from poker_engine.observations.observers import Tokens
from poker_engine.rules.records import Array
from poker_engine.tables.tables import Tables

FEATURES = "features"
Arrays = Mapping[str, Array]
#: From what the encoder gives to the outputs `[n, outputs]`.
Forward = Callable[[Any], Array]


@dataclass(frozen=True)
class Architecture:
    """What a network reads, how it plays in numpy, and how it learns in torch."""

    #: From the tensors `policy.*` and the widths of the input and the output. It raises if they do not fit.
    in_numpy: Callable[[Arrays, int, int], Forward]
    torch_class: str  #: in `torch_networks.py`, which only training imports
    observation: str | None = None  #: the only one that it reads
    features_version: int = PLAIN_FEATURES  #: in a new run
    #: From tokens to what it takes. Without an encoder it takes one vector, with tokens as one-hots.
    encode: Callable[[Arrays], Arrays] | None = None
    any_table: bool = False  #: whether it reads only the hand's own tokens, and of any number of seats
    #: For a network with a memory, what it is told of the hand before. That follows the features in a row.
    summaries: Callable[[Tables, Array], Array] | None = None
    summary_width: int = 0

    def in_torch(self, widths: Sequence[int]) -> Any:
        """A new module, with these widths of its input, hidden layers and output."""
        module = importlib.import_module("poker_agents.neural.torch_networks")
        return getattr(module, self.torch_class)(widths)


def _perceptron(tensors: Arrays, inputs: int, outputs: int) -> Forward:
    layers = stored_layers(tensors, "policy")
    check_layers(layers, inputs, outputs)
    return partial(mlp_outputs, layers)


def _hand_one_hot(tokens: Arrays, prefix: str = "") -> list[Array]:
    actions, seats = tokens[f"{prefix}actions"][..., None], np.arange(tokens["stacks"].shape[1])
    cards = tokens[f"{prefix}cards"][..., None] == np.arange(1, 53)
    parts = [cards[:, places].any(axis=1) for places in (slice(2), slice(2, 5), slice(5, 6), slice(6, 7))]
    for part, values in zip(Tokens.split(actions), (np.arange(4), seats, np.arange(4)), strict=True):
        parts.append(((part == values) & (actions > 0)).reshape(len(actions), actions.shape[1] * len(values)))
    amounts = [np.log1p(tokens[prefix + name]) / 2 for name in ("stacks", "posted", "amounts")]
    return [*parts, tokens[f"{prefix}position"] == seats, *amounts]


def one_hot(tokens: Arrays) -> Array:
    """Tokens for a perceptron: cards and the parts of actions as one-hots, and amounts as logarithms."""
    amounts = ("figures", "prizes", "level", "last_total_bets", "last_payouts")
    parts = _hand_one_hot(tokens) + [np.log1p(tokens[name]) / 2 for name in amounts if name in tokens]
    if "last_cards" in tokens:
        shown = (tokens["last_shown"][..., None] == np.arange(1, 53)).any(axis=2)
        parts += [*_hand_one_hot(tokens, "last_"), *shown.swapaxes(0, 1)]
    return np.hstack(parts, dtype=np.float32)


#: Our networks. Any other name is that of a user's factory.
ARCHITECTURES = {
    "mlp": Architecture(_perceptron, "MLP"),
    "sequence": Architecture(
        sequence.SequenceNetwork, "SequenceModule", Tokens.name, encode=sequence.encode, any_table=True
    ),
    "towers": Architecture(TowersNetwork, "TowersModule", FEATURES, LATEST_FEATURES),
    "recurrent": Architecture(
        recurrent.RecurrentNetwork,
        "RecurrentModule",
        FEATURES,
        summaries=recurrent.summaries,
        summary_width=recurrent.SUMMARY + 1,
    ),
}
DEFAULT_NETWORK = "mlp"
