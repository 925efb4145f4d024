"""The gadget of safe re-solving (Burch, Johanson and Bowling, 2014; Brown and Sandholm, 2017).

Before the game starts, each of the opponent's holdings may decline it, and take the counterfactual value that
an earlier solve gave it. So the new strategy limits what any holding gains, whichever of them really enter.
"""

import numpy as np

from poker_engine.rules.records import Array
from poker_engine.solver.game import Game
from poker_engine.solver.passes import Rates
from poker_engine.solver.showdowns import unblocked


class Gadget:
    """The choice of each of a `player`'s holdings. Arrays by holding say, for each:

    - `declining`: the chips that it expects if it declines.
    - `forced`: the share of it that enters whatever that is worth. It must be above 0.
    """

    def __init__(self, game: Game, player: int, declining: Array, forced: Array) -> None:
        self.player, held = player, game.ranges[player]
        by_holding = np.array([declining * unblocked(game.deck, game.weights[1 - player]), forced])
        self._declining, forced = np.pad(by_holding[:, held.places], ((0, 0), (0, held.width - held.size)))
        self._forced, self._weights = forced, held.weights
        self._regrets, self._chance = np.zeros((2, held.width)), np.full(held.width, 0.5)
        self._sums, self._shares = np.zeros(held.width), 0.0

    @property
    def entering(self) -> Array:
        """The player's reach at the root in this iteration, as one row."""
        reach: Array = self._weights * (self._forced + (1 - self._forced) * self._chance)[None]
        return reach

    @property
    def chances(self) -> Array:
        """The share of each holding that enters, on average over the iterations, as one row."""
        chances: Array = (self._forced + (1 - self._forced) * self._sums / self._shares)[None]
        return chances

    def learn(self, values: Array, rates: Rates) -> None:
        """Update the regrets of entering and of declining, given the values of entering."""
        self._sums += rates.share * self._chance
        self._shares += rates.share
        gain, regrets = values - self._declining, self._regrets
        regrets *= rates.keep
        regrets[0] += gain * (1 - self._chance)
        regrets[1] -= gain * self._chance
        np.maximum(regrets, 1e-30, out=regrets)
        self._chance = regrets[0] / regrets.sum(axis=0)
