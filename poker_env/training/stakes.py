"""The unit in which our learners measure a decision's values."""

import numpy as np

from poker_engine import Hands, Tokens
from poker_engine.rules.records import Array
from poker_engine.tables.hands import tables_of

_FEWEST_TOKENS = Tokens(1)  # the cheapest observation that has the pot and the stacks
_POT, _STACK = map(Tokens.figures.index, ("pot", "stack"))


def stakes(hands: Hands) -> Array:
    """`[n, 2]`, in the unit of the rewards: the pot plus a big blind, and what the seat has put in.

    Values are learned in the first, so that small pots get as much care as large ones. Scaling all the
    actions of one decision alike does not move the equilibrium. With prizes, a chip counts as its share of
    them.
    """
    tokens = hands.observation(_FEWEST_TOKENS)
    figures, stacks = tokens["figures"], tokens["stacks"][np.arange(len(hands)), tokens["position"][:, 0]]
    amounts, options = np.column_stack([figures[:, _POT] + 1, stacks - figures[:, _STACK]]), hands.options
    if options.reward in ("icm", "prize"):
        amounts *= sum(options.prizes) / tokens["stacks"].sum(axis=1, keepdims=True)
    elif options.episode == "game":  # its blinds may have risen
        amounts *= tables_of(hands).hands["big_blind"][:, None] / options.big_blind
    return amounts


def hand_numbers(hands: Hands) -> Array:
    """`[n, 1]`: which hand of its episode each is."""
    numbers: Array = tables_of(hands).records["episode_hands"][:, None].astype(np.float32)
    return numbers
