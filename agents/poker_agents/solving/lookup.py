"""Finding a solved strategy from a flat observation."""

from collections.abc import Sequence

import numpy as np

from poker_engine.cards.text import cards_str
from poker_engine.rules.menu import FIRST_RAISE, MENU_CALL, MENU_FOLD
from poker_engine.rules.records import Array
from poker_engine.solver.game import Game
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables

_MUST_MATCH = ("bet_round", "dealer")
_FAR = 1e9


class Lookup:
    """Knows each decision of a game by the part of an observation that has no cards in it.

    After a bet that is not in the tree, it takes the decision that looks most like the real one.
    """

    def __init__(self, options: TableOptions, game: Game, weights: Sequence[Sequence[Array]]) -> None:
        self._game, self._weights, self._layout = game, weights, options.layout
        fields = self._layout.fields
        self._betting = slice(fields["bet_round"].start, self._layout.size)
        self._deck = np.array(game.deck.cards)

        decisions = [(depth, each) for depth in range(len(weights)) for each in game.rounds[depth].decisions]
        tables = Tables.holding([decision.state for _, decision in decisions], options)
        observations, self._masks = tables.observe(tables.all_rows())
        self._looks = observations[:, self._betting]
        self._kinds = self._kind(observations, self._masks)
        self._numbers = {look.tobytes(): number for number, look in reversed(list(enumerate(self._looks)))}
        self._mixer = np.random.default_rng(0).integers(0, 2**64, self._looks.shape[1], np.uint64)
        self._matrix = np.array([2 * depth + decision.player for depth, decision in decisions])
        first_edges = np.array([decision.first_edge for _, decision in decisions])
        self._edges = first_edges[:, None] + np.maximum(self._masks.cumsum(axis=1) - 1, 0)

        #: `[higher card, lower card]` is the holding's place in a range. One card is both.
        self._places = np.zeros((52, 52), np.int64)
        holdings = game.deck.holdings
        self._places[holdings[:, 0], holdings[:, -1]] = np.arange(len(holdings))

    def _kind(self, observations: Array, masks: Array) -> Array:
        """What a stand-in must share with a decision: the round, the seat, and having a bet to call."""
        parts = [observations[:, self._layout[name]] for name in _MUST_MATCH]
        return np.column_stack([*parts, masks[:, MENU_FOLD]])

    def _decisions(self, observations: Array, masks: Array) -> Array:
        looks = np.ascontiguousarray(observations[:, self._betting])
        hashes = np.einsum("ij,j->i", looks.view(np.uint32), self._mixer)
        _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
        numbers = []
        for row in firsts.tolist():
            number = self._numbers.get(looks[row].tobytes())
            if number is None:
                unlike = (self._kinds != self._kind(observations[[row]], masks[[row]])).any(axis=1)
                number = int(np.argmin(np.square(self._looks - looks[row]).sum(axis=1) + _FAR * unlike))
            numbers.append(number)
        by_row: Array = np.array(numbers, np.int64)[groups]
        return by_row

    def _boards(self, observations: Array) -> Array:
        """The place of the card that came after the root's board, among those that could; 0 if none has."""
        shown, first = observations[:, self._layout["community_cards"]] > 0, self._game.root.cards
        known = np.isin(self._deck, first)
        if not shown[:, known].all():
            raise ValueError(f"the solution is for the board {cards_str(first)}, and this hand has another")
        places: Array = np.column_stack([shown[:, ~known], np.ones(len(shown), bool)]).argmax(axis=1)
        places[places == (~known).sum()] = 0
        return places

    def probabilities(self, observations: Array, masks: Array) -> Array:
        """A holding that is outside the solved range checks or calls."""
        held = observations[:, self._layout["hole_cards"]] > 0
        places = self._places[self._deck[-1 - held[:, ::-1].argmax(axis=1)], self._deck[held.argmax(axis=1)]]
        numbers, boards = self._decisions(observations, masks), self._boards(observations)
        weights, matrices = np.zeros(masks.shape), self._matrix[numbers]
        for matrix in np.unique(matrices).tolist():
            depth, player = divmod(matrix, 2)
            columns = self._game.ranges[player].columns[places]
            rows = np.flatnonzero((matrices == matrix) & (columns < self._game.ranges[player].size))
            where = boards[rows, None] * depth, self._edges[numbers[rows]], columns[rows, None]
            weights[rows] = self._weights[depth][player][where] * self._masks[numbers[rows]]

        # What a stand-in offers and the real decision does not: a raise goes all-in, and the rest calls.
        lost, weights = weights * (masks == 0), weights * (masks != 0)
        raises = lost[:, FIRST_RAISE:].sum(axis=1) * (masks[:, -1] != 0)
        weights[:, -1] += raises
        rest = np.maximum(lost.sum(axis=1) - raises, 0)
        passive = np.where(masks[:, MENU_CALL], MENU_CALL, masks.argmax(axis=1))
        weights[np.arange(len(weights)), passive] += rest + (weights.sum(axis=1) + rest == 0)
        probabilities: Array = weights / weights.sum(axis=1, keepdims=True)
        return probabilities
