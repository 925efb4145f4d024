"""Agents made by `poker train`. Playing them needs no torch."""

import functools
import os
from pathlib import Path

import numpy as np

from poker_agents.menu_agent import MenuPolicy
from poker_agents.neural.betting_features import SEATS_DEALT_IN
from poker_agents.neural.checkpoint import Checkpoint
from poker_agents.neural.features import features_of_checked
from poker_agents.neural.network import checked_masks, checked_observations, masked_policy
from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.views import SimulationData
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions

_SHIPPED = ("multi_seat", "heads_up", "short_stack")
_SHORT_BELOW = 15.001  # big blinds, with room for the rounding of an observation


@functools.cache
def _shipped(name: str) -> Checkpoint:
    return Checkpoint.load(Path(__file__).parents[1] / "shipped" / f"{name}.safetensors")


def _shipped_for(observations: Array, layout: ObservationLayout, inputs: Array) -> Array:
    """The place in `_SHIPPED` of each row's policy. It stays the same throughout a hand."""
    stacks = observations[:, layout["chips"]] + observations[:, layout["total_bets"]]
    short = ((stacks > 0) & (stacks < _SHORT_BELOW / layout.unit)).any(axis=1)
    return np.where(inputs[:, SEATS_DEALT_IN] < 0.25, 1 + short, 0)


class TrainedAgent(MenuPolicy):
    """The policy in a checkpoint; without one, the shipped policy for each hand's seats and stacks.

    It plays its variant at any number of seats, stakes and stacks, and keeps its own bet sizes.
    """

    stateless = True

    def __init__(
        self, checkpoint: str | os.PathLike[str] | Checkpoint | None = None, seed: int | None = None
    ) -> None:
        super().__init__(seed)
        if checkpoint is None:
            self.name, policies = "trained", [_shipped(name) for name in _SHIPPED]
        elif isinstance(checkpoint, Checkpoint):
            self.name, policies = "policy", [checkpoint]
        else:
            self.name, policies = os.fspath(checkpoint), [Checkpoint.load(Path(checkpoint))]
        #: The table that the policy was trained at.
        self.options = policies[0].options
        self.bet_sizes = self.options.bet_sizes
        self._networks = [policy.layers for policy in policies]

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
        if len(self._networks) == 1:
            return masked_policy(self._networks[0], inputs, legal)
        places = _shipped_for(observations, layout, inputs)
        probabilities = np.empty(legal.shape, np.float32)
        for place, network in enumerate(self._networks):
            rows = places == place
            if rows.all():
                return masked_policy(network, inputs, legal)
            if rows.any():
                probabilities[rows] = masked_policy(network, inputs[rows], legal[rows])
        return probabilities
