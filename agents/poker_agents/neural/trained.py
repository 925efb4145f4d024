"""Agents made by `poker train`. Playing them needs no torch."""

import functools
import os
from pathlib import Path

from poker_agents.menu_agent import MenuPolicy
from poker_agents.neural.betting_features import SEATS_DEALT_IN
from poker_agents.neural.checkpoint import Checkpoint
from poker_agents.neural.features import features_of_checked
from poker_agents.neural.network import checked_masks, checked_observations, masked_policy
from poker_engine.observations.views import SimulationData
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions


@functools.cache
def _shipped(name: str) -> Checkpoint:
    return Checkpoint.load(Path(__file__).parents[1] / "shipped" / f"{name}.safetensors")


class TrainedAgent(MenuPolicy):
    """The policy in a checkpoint; without one, the shipped heads-up or multi-seat policy, as the hand needs.

    It plays its variant at any number of seats, stakes and stacks, and keeps its own bet sizes.
    """

    stateless = True

    def __init__(
        self, checkpoint: str | os.PathLike[str] | Checkpoint | None = None, seed: int | None = None
    ) -> None:
        super().__init__(seed)
        if checkpoint is None:
            self.name, policy, heads_up = "trained", _shipped("multi_seat"), _shipped("heads_up")
        elif isinstance(checkpoint, Checkpoint):
            self.name, policy, heads_up = "policy", checkpoint, checkpoint
        else:
            self.name = os.fspath(checkpoint)
            policy = heads_up = Checkpoint.load(Path(checkpoint))
        #: The table that the policy was trained at.
        self.options = policy.options
        self.bet_sizes = policy.options.bet_sizes
        self._layers = policy.layers
        self._heads_up_layers = None if heads_up is policy else heads_up.layers

    def _require_variant(self, variant: str) -> None:
        if variant != self.options.variant:
            raise ValueError(
                f"{self.name} has learned {self.options.variant}, so it cannot play {variant}: "
                f"pass --variant {self.options.variant}, or train an agent with --variant {variant}"
            )

    def _own_table(self, public: SimulationData, bet_sizes: tuple[float, ...]) -> TableOptions:
        self._require_variant(public.variant)
        return super()._own_table(public, bet_sizes)

    def check_table(self, options: TableOptions) -> None:
        self._require_variant(options.variant)
        if self.options.push_fold and not options.push_fold:
            raise ValueError(f"{self.name} has only learned push/fold, so it needs a table with push_fold on")

    def action_probabilities(self, observations: Array, action_masks: Array) -> Array:
        observations, layout = checked_observations(observations)
        self._require_variant(layout.variant)
        legal = checked_masks(action_masks, len(observations), self.options.num_actions)
        inputs = features_of_checked(observations, layout)
        if self._heads_up_layers is None:
            return masked_policy(self._layers, inputs, legal)
        two = inputs[:, SEATS_DEALT_IN] < 0.25
        if two.all():
            return masked_policy(self._heads_up_layers, inputs, legal)
        probabilities = masked_policy(self._layers, inputs, legal)
        if two.any():
            probabilities[two] = masked_policy(self._heads_up_layers, inputs[two], legal[two])
        return probabilities
