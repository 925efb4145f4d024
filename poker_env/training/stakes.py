"""The unit in which our learners measure a decision's values."""

import numpy as np

from poker_engine import Hands, Tokens
from poker_engine.rules.records import Array

_FEWEST_TOKENS = Tokens(1)  # the cheapest observation that has the pot and the stacks
_POT, _STACK = map(Tokens.figures.index, ("pot", "stack"))


def stakes(hands: Hands) -> Array:
    """`[n, 2]`, in big blinds: the pot plus one, and what the seat to act has already put in.

    Values are learned in the first, so that small pots get as much care as large ones. Scaling all the
    actions of one decision alike does not move the equilibrium.
    """
    tokens = hands.observation(_FEWEST_TOKENS)
    figures, stacks = tokens["figures"], tokens["stacks"][np.arange(len(hands)), tokens["position"][:, 0]]
    return np.column_stack([figures[:, _POT] + 1, stacks - figures[:, _STACK]])
