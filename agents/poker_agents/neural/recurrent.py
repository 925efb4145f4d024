"""The network `recurrent`, in numpy. `torch_networks.py` has it in torch.

A GRU takes one step for each hand of a game or a session, on a summary of the hand before. A perceptron reads
its state, the *memory*, beside the features. A row of inputs has the features, the summary and the hands
played so far.

The summary pools the opponents, and a hand is missed if the player makes no decision in the next one.
Checkpoints depend on `summaries`, so a change to it needs a new name for the network.
"""

from collections.abc import Callable, Mapping

import numpy as np

from poker_agents.neural.betting_features import NUM_FEATURES
from poker_agents.neural.network import check_layers, mlp_outputs, stored_layers
from poker_engine.observations.observers import Tokens
from poker_engine.rules.records import RAISE, Array
from poker_engine.tables.tables import Tables

MEMORY, SUMMARY = 32, 43
#: The columns of a row. A memory may follow them; without one, it is that of an episode's first hand.
SUMMARY_COLUMNS, HANDS_COLUMN = slice(NUM_FEATURES, NUM_FEATURES + SUMMARY), NUM_FEATURES + SUMMARY
WIDTH = HANDS_COLUMN + 1
_TOKENS = Tokens(last_hand=True)


def summaries(tables: Tables, rows: Array) -> Array:
    """What follows the features: all that the seats to act saw of the hand before, in a few numbers."""
    out = np.zeros((len(rows), SUMMARY + 1), np.float32)
    if tables.options.episode == "hand":
        return out
    seen, numbers = tables.observations(rows, observation=_TOKENS), np.arange(len(rows))
    own = seen["last_position"][:, 0]
    row, place = np.nonzero(seen["last_actions"])
    street, position, kind = Tokens.split(seen["last_actions"][row, place].astype(np.int64))
    theirs = position != own[row]
    np.add.at(out, (row, 16 * theirs + 4 * street + kind), 1)  # each side's actions, by street and kind
    raised = theirs & (kind == RAISE)
    out[row[raised], 32 + street[raised]] = seen["last_amounts"][row[raised], place[raised]]
    np.log1p(out, out=out)

    shown = seen["last_shown"].astype(np.int64)
    shown[numbers, own] = 0
    cards = shown[numbers, shown[:, :, 0].argmax(axis=1)]  # of one opponent who showed
    ranks, board, showed = (cards + 3) // 4, (seen["last_cards"][:, 2:] + 3) // 4, cards[:, 0] > 0
    hit = (ranks[:, :, None] == board[:, None]).any(axis=(1, 2))
    pair, won = ranks[:, 0] == ranks[:, 1], (seen["last_payouts"] - seen["last_total_bets"])[numbers, own]
    ending = [showed, ranks.max(axis=1) / 13, ranks.min(axis=1) / 13, showed & pair, showed & hit]
    hands = (tables.records["episode_hands"][rows] - 1) / 100
    out[:, 36:] = np.column_stack([*ending, np.arcsinh(won) / 3, own == 0, hands])
    return out


class Memories:
    """A memory for each slot, such as a player at a table. `step(summaries, memories)` moves some on."""

    def __init__(self, step: Callable[[Array, Array], Array]) -> None:
        self._step, self._slots = (
            step,
            np.zeros((0, 1 + MEMORY), np.float32),
        )  # the hands seen, and the memory

    def added_to(self, inputs: Array, slots: Array, starts: Array | None = None) -> Array:
        """The rows, each with its slot's memory, which moves on once a hand. `starts` clears it."""
        if (more := int(slots.max(initial=0)) + 1 - len(self._slots)) > 0:
            self._slots = np.pad(self._slots, ((0, more), (0, 0)))
        if starts is not None:
            self._slots[slots[starts]] = 0
        if len(new := np.flatnonzero(inputs[:, HANDS_COLUMN] != self._slots[slots, 0])):
            self._slots[slots[new], 1:] = self._step(
                inputs[new, SUMMARY_COLUMNS], self._slots[slots[new], 1:]
            )
            self._slots[slots[new], 0] = inputs[new, HANDS_COLUMN]
        return np.hstack([inputs, self._slots[slots, 1:]])


class RecurrentNetwork:
    """The weights that are stored under `policy.`, checked for a menu of `outputs` actions."""

    def __init__(self, tensors: Mapping[str, Array], inputs: int, outputs: int) -> None:
        self._gates = [
            [(tensors[f"policy.gru.weight_{side}_l0"], tensors[f"policy.gru.bias_{side}_l0"])]
            for side in ("ih", "hh")
        ]
        for layers, width in zip(self._gates, (SUMMARY, MEMORY), strict=True):
            check_layers(layers, width, 3 * MEMORY)
        self._head = stored_layers(tensors, "policy.head")
        check_layers(self._head, NUM_FEATURES + MEMORY, outputs)

    def step(self, summaries: Array, memories: Array) -> Array:
        """One step of torch's GRU."""
        given, kept = mlp_outputs(self._gates[0], summaries), mlp_outputs(self._gates[1], memories)
        reset, update = np.hsplit(0.5 + 0.5 * np.tanh((given + kept)[:, : 2 * MEMORY] / 2), 2)
        new: Array = np.tanh(given[:, 2 * MEMORY :] + reset * kept[:, 2 * MEMORY :])
        new += update * (memories - new)
        return new

    def __call__(self, rows: Array) -> Array:
        memories = rows[:, WIDTH:] if rows.shape[1] > WIDTH else np.zeros((len(rows), MEMORY), np.float32)
        return mlp_outputs(self._head, np.hstack([rows[:, :NUM_FEATURES], memories]))
