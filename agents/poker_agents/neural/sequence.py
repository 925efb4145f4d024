"""The network `sequence`, in numpy. It reads tokens, and knows nothing of how hands rank.

Three small layers each embed the items of a set, and the sums go through a multilayer perceptron:

| Layer | An item is |
|---|---|
| `ranks` | A rank, and how many cards of it and of its four neighbours each street brought |
| `suits` | A suit, as the ranks that each street brought in it |
| `events` | A seat with its stack and forced bet, or an action with its amount and its age |

All suits share one layer, so renaming them changes nothing. `torch_networks.py` has it in torch.
Checkpoints depend on `encode`, so a change to it needs a new name for the network.
"""

from collections.abc import Mapping

import numpy as np

from poker_agents.neural.network import Layers, check_layers, mlp_outputs, relu, stored_layers
from poker_engine.observations.observers import Tokens
from poker_engine.rules.records import MAX_SEATS, Array

_STREETS = np.array([0, 0, 1, 1, 1, 2, 3])  # of each place in `cards`; the hole cards count as the first
# For each rank, the five around it. The ace also lies below the two, and 13 stands for a rank that is none.
_NEIGHBOURS = np.array([[13, 12, *range(13), 13, 13][rank : rank + 5] for rank in range(13)])
_AGES = 12  # older actions share the last
#: Where each part of an event begins: its seat counted from the observer's, and then its kind, street, how
#: many actions have followed it, and three amounts.
_KIND, _STREET, _AGE, _AMOUNTS = np.cumsum([MAX_SEATS, 5, 4, _AGES]).tolist()
_SEATED = 4  # the kind of an event that is a seat
#: The inputs and the outputs of each embedding.
EMBEDDINGS = {"ranks": (5 * 4 + 1, 32), "suits": (13 * 4, 24), "events": (_AMOUNTS + 3, 64)}
#: The perceptron takes the three sums, the cards' ranks by street, the position, and the current figures.
HEAD_INPUTS = sum(outputs for _, outputs in EMBEDDINGS.values()) + 13 * 4 + MAX_SEATS + 5


def _scaled(big_blinds: Array) -> Array:
    """Amounts span several orders of magnitude."""
    scaled: Array = np.log1p(big_blinds) / 2
    return scaled


def _events(tokens: Mapping[str, Array]) -> tuple[Array, Array]:
    """The events of all rows, `[m, values]`, and the row that each belongs to, in order."""
    stacks, actions, pots = tokens["stacks"], tokens["actions"], tokens["figures"][:, 0]
    seats, seated = stacks.shape[1], stacks > 0
    rows, places = np.nonzero(np.hstack([seated, actions > 0]))
    events, is_action = np.zeros((len(rows), _AMOUNTS + 3), np.float32), places >= seats

    acted, row, number = np.flatnonzero(is_action), rows[is_action], places[is_action] - seats
    street, position, kind = Tokens.split(actions[row, number])
    age = np.minimum(tokens["length"][row, 0], actions.shape[1]) - 1 - number
    for column in (_KIND + kind, _STREET + street, _AGE + age.clip(0, _AGES - 1)):
        events[acted, column] = 1
    events[~is_action, _KIND + _SEATED] = 1
    events[~is_action, _AMOUNTS + 2] = _scaled(stacks[seated])

    amounts = np.hstack([tokens["posted"], tokens["amounts"]])[rows, places]
    events[:, _AMOUNTS], events[:, _AMOUNTS + 1] = _scaled(amounts), 2 * amounts / (pots[rows] + 1)
    places[is_action] = position
    events[np.arange(len(rows)), (places - tokens["position"][rows, 0]) % MAX_SEATS] = 1
    return events, rows


def encode(tokens: Mapping[str, Array]) -> dict[str, Array]:
    """The items of each embedding, the `owners` of the events, and what goes `direct` to the perceptron."""
    count = len(tokens["cards"])
    rows, places = np.nonzero(tokens["cards"])
    cards = tokens["cards"][rows, places] - 1
    planes = np.zeros((count, 4, 13, 4), np.float32)  # by suit, rank and street
    planes[rows, cards & 3, cards >> 2, _STREETS[places]] = 1
    by_rank = np.zeros((count, 14, 4), np.float32)
    np.sum(planes, axis=1, out=by_rank[:, :13])
    ranks = np.empty((count, 13, 5 * 4 + 1), np.float32)
    ranks[:, :, :-1] = by_rank.take(_NEIGHBOURS, axis=1).reshape(count, 13, 5 * 4)
    ranks[:, :, -1] = np.linspace(-1, 1, 13)

    pot, call_cost, stack, players = tokens["figures"].T
    figures = [*map(_scaled, (pot, call_cost, stack, players)), 4 * call_cost / (pot + call_cost + 1)]
    position = tokens["position"] == np.arange(MAX_SEATS)
    direct = np.column_stack([by_rank[:, :13].reshape(count, 13 * 4), position, *figures])
    events, owners = _events(tokens)
    suits = planes.reshape(count, 4, 13 * 4)
    return {"ranks": ranks, "suits": suits, "events": events, "owners": owners, "direct": direct}


class SequenceNetwork:
    """The weights that are stored under `policy.`, checked for a menu of `outputs` actions."""

    def __init__(self, tensors: Mapping[str, Array], inputs: int, outputs: int) -> None:
        self._embeddings: dict[str, Layers] = {
            name: [(tensors[f"policy.{name}.weight"], tensors[f"policy.{name}.bias"])] for name in EMBEDDINGS
        }
        for name, layers in self._embeddings.items():
            check_layers(layers, *EMBEDDINGS[name])
        self._head = stored_layers(tensors, "policy.head")
        check_layers(self._head, HEAD_INPUTS, outputs)

    def _embedded(self, name: str, items: Array) -> Array:
        ((weight, bias),) = self._embeddings[name]
        embedded = relu(items.reshape(-1, items.shape[-1]) @ weight.T + bias)
        return embedded.reshape(*items.shape[:-1], len(bias))

    def __call__(self, encoded: Mapping[str, Array]) -> Array:
        """float32 `[n, outputs]`, for what `encode` gave."""
        ranks, suits, events = (self._embedded(name, encoded[name]) for name in EMBEDDINGS)
        starts = encoded["owners"].searchsorted(np.arange(len(ranks)))  # every row has its seats as events
        sums = [ranks.sum(axis=1), suits.sum(axis=1), np.add.reduceat(events, starts)]
        return mlp_outputs(self._head, np.hstack([*sums, encoded["direct"]]))
