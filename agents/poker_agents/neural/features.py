"""What a trained network sees: features worked out from the flat observation, and from nothing else.

They are the same for any number of seats, which lets one network play at any table. Checkpoints
depend on their meaning and order, so a change needs a new FEATURES_VERSION beside this one.
"""

from typing import Any

import numpy as np

from poker_agents.neural.betting_features import NUM_FEATURES, write_betting_features
from poker_agents.neural.card_features import write_card_features
from poker_agents.neural.network import checked_observations
from poker_engine.observations.layout import ObservationLayout
from poker_engine.rules.records import Array

FEATURES_VERSION = 1


def features_of_checked(observations: Array, layout: ObservationLayout) -> Array:
    """`features`, for what `checked_observations` returned."""
    out = np.zeros((len(observations), NUM_FEATURES), np.float32)
    write_card_features(observations, layout, out)
    write_betting_features(observations, layout.num_players, out)
    return out


def features(observations: Any) -> Array:
    """The inputs of a trained network, as float32 `[n, f]`, for flat observations `[n, d]`."""
    return features_of_checked(*checked_observations(observations))
