"""`Profile`: a strategy for both players of a game, and what each hand is worth under it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board
from poker_engine.solver.game import Game
from poker_engine.solver.lanes import unpacked
from poker_engine.solver.passes import FOLLOW, RESPOND, shares
from poker_engine.solver.tree import Decision
from poker_engine.solver.walk import Task, Walker


class Profile:
    """`weights[round][player]` is `[board, action, holding]`, over the game's distinct boards.

    Actions are played in proportion to their weights. With a depth limit, `leaves` is
    `[board, leaf, player, holding]`, in chips. A profile is also a `Strategy` in double precision.
    """

    def __init__(
        self, game: Game, weights: Sequence[Sequence[Array]], leaves: Array | None = None, threads: int = 1
    ) -> None:
        self.game, self.weights, self.leaves, self._threads = game, weights, leaves, threads
        self._outside: dict[int, Game | None] = {}
        #: By player: the board and the entry of its latest walks, and their places and values.
        self._walks: dict[int, tuple[Board, int, list[tuple[Array, Array]]]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_outside": {}, "_walks": {}}

    def __call__(self, player: int, board: Board, reach: Array | None = None) -> Array:
        stored = self.weights[board.depth][player][board.number]
        weights = np.zeros((len(stored), self.game.ranges[player].width))
        weights[:, : stored.shape[1]] = unpacked(stored)
        return weights

    def chances(self, board: Board, decision: Decision) -> Array:
        """`[action, holding]`, over every holding of the deck. Those outside the range have zeros."""
        stored = self.weights[board.depth][decision.player][board.number, decision.edges]
        chances = np.zeros((len(stored), len(self.game.deck.holdings)))
        chances[:, self.game.ranges[decision.player].places] = shares(unpacked(stored).astype(np.float64))
        return chances

    def payoffs(self) -> tuple[float, float]:
        """The chips that each player wins a hand."""
        walker, total = Walker(self.game, np.float64, self._threads), self.game.total
        first = walker.value(0, FOLLOW, self, self.leaves)
        return first, walker.value(1, FOLLOW, self, self.leaves) if total is None else total - first

    def _outside_game(self, player: int) -> Game | None:
        """The game in which `player` has just the holdings that its range lacks, if there are any."""
        if player not in self._outside:
            game = self.game
            others = (game.weights[player] == 0) & game.deck.possible(game.root.cards)
            self._outside[player] = game.with_range(player, others * 1.0) if others.any() else None
        return self._outside[player]

    def values(self, player: int, board: Board, entry: int, reach: Array, rows: slice) -> Array:
        """`[row, holding]`: the chips won at some nodes below one entry, summed over the opponent's reach.

        `reach` is the opponent's at that entry, by holding. A holding in the player's range follows the
        strategy, and any other plays as well as it can.
        """
        *latest, walks = self._walks.get(player, (None, None, []))
        if latest != [board, entry]:
            theirs, walks = self.game.ranges[1 - player], []
            entering = np.zeros((self.game.rounds[board.depth].num_entries, theirs.width))
            entering[entry, : theirs.size] = reach[theirs.places]
            for game, mode in ((self.game, FOLLOW), (self._outside_game(player), RESPOND)):
                if game:
                    task, walker = Task(player, mode, self, leaves=self.leaves), Walker(game, np.float64)
                    found = walker.entry_values(task, board, entering, self._threads, every_row=True)
                    walks.append((game.ranges[player].places, found))
            self._walks[player] = board, entry, walks
        values = np.zeros((rows.stop - rows.start, len(reach)))
        for places, found in walks:
            values[:, places] = found[rows, : len(places)]
        return values
