"""What a trained network sees: features of what the seat to act can see.

They are the same for any number of seats and any kind of episode, which lets one network play at any table
of its variant. Checkpoints depend on their meaning and order, so a change needs a new version beside these.
"""

from typing import Any

import numpy as np

from poker_agents.neural.betting_features import NUM_FEATURES, write_betting_features
from poker_agents.neural.card_features import room_for_rivals, write_card_features
from poker_agents.neural.detail_features import NUM_DETAILED, write_detail_features
from poker_agents.neural.network import checked_observations
from poker_engine.observations.layout import ObservationLayout
from poker_engine.rules.records import Array
from poker_engine.rules.variants import VARIANTS
from poker_engine.tables.from_flat import tables_from_flat
from poker_engine.tables.tables import Tables
from poker_engine.validation import whole

PLAIN_FEATURES, LATEST_FEATURES = 2, 3
_ONE_CARD_SCALE = np.float32(4)  # so few values are set that, as ones, they would train a network slowly


def _one_card_features(observations: Array, layout: ObservationLayout) -> Array:
    """Kuhn and Leduc: all that the observation holds but the suits, which never matter."""
    suits = VARIANTS[layout.variant].suits
    hole, board = (
        sum(observations[:, layout[name]][:, suit::suits] for suit in range(suits))
        for name in ("hole_cards", "community_cards")
    )
    paired = np.einsum("ij,ij->i", hole, board)[:, None]
    amounts = observations[:, layout["pot"].start : layout["call_cost"].stop] * np.float32(layout.unit / 8)
    flags = (observations[:, layout[name]] for name in ("bet_round", "dealer", "turns"))
    scaled: Array = np.hstack([hole, board, paired, amounts, *flags]) * _ONE_CARD_SCALE
    return scaled


def num_features(layout: ObservationLayout, version: int) -> int:
    if VARIANTS[layout.variant].hole_cards == 2:
        return NUM_FEATURES if version <= PLAIN_FEATURES else NUM_DETAILED
    return int(_one_card_features(np.zeros((0, layout.size), np.float32), layout).shape[1])


def table_features(tables: Tables, rows: Array, version: int) -> Array:
    """float32 `[rows, f]`: the features of the seats to act."""
    if tables.options.config.rules.hole_cards == 1:
        return _one_card_features(tables.observations(rows), tables.options.layout)
    out = np.zeros((len(rows), num_features(tables.options.layout, version)), np.float32)
    tables.call(write_card_features, rows, room_for_rivals(), out)
    tables.call(write_betting_features, rows, version, out)
    if version > PLAIN_FEATURES:
        tables.call(write_detail_features, rows, out)
    return out


def features_of_checked(observations: Array, layout: ObservationLayout, version: int) -> Array:
    """`features`, for what `checked_observations` returned."""
    if VARIANTS[layout.variant].hole_cards == 1:
        return _one_card_features(observations, layout)
    tables = tables_from_flat(observations, layout)
    return table_features(tables, tables.all_rows(), version)


def features(observations: Any, version: int) -> Array:
    """The inputs of a trained network, as float32 `[n, f]`, for flat observations `[n, d]` of seats to act.

    A network must always be given the `version` that it was trained on. For a new one use 2, which has 128
    values in hold'em, or 3, which adds 60 finer ones. Version 1 takes every hold'em seat for the button.
    """
    flat, layout = checked_observations(observations)
    return features_of_checked(flat, layout, whole("version", version, 1, LATEST_FEATURES))
