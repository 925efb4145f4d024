"""A fixed opponent to measure agents against: three small policies that were trained by PPO.

From the repository's root, its name is `benchmarks.old_agents:Trained`.
"""

from pathlib import Path

import numpy as np

import poker_engine as pe
from poker_agents import TrainedAgent

_FOLDER = Path(__file__).parents[1] / "tests" / "release" / "0.2"
_SHORT_BELOW = 15.001  # big blinds, with room for the rounding of an observation


class Trained:
    """One of three policies plays each hand, by the players dealt in and their stacks."""

    name, stateless = "old trained", True

    def __init__(self) -> None:
        names = ("multi_seat", "heads_up", "short_stack")
        self._policies = [TrainedAgent(_FOLDER / f"{name}.safetensors") for name in names]
        self.bet_sizes = self._policies[0].bet_sizes
        self.check_table = self._policies[0].check_table

    def action_probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        layout = pe.ObservationLayout.of_size(observations.shape[1])
        stacks = (observations[:, layout["chips"]] + observations[:, layout["total_bets"]]) * layout.unit
        short = ((stacks > 0) & (stacks < _SHORT_BELOW)).any(axis=1)
        places = np.where((stacks > 0).sum(axis=1) == 2, 1 + short, 0)
        chances = np.zeros(masks.shape, np.float32)
        for place in np.unique(places):
            rows = places == place
            chances[rows] = self._policies[place].action_probabilities(observations[rows], masks[rows])
        return chances
