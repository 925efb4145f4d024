"""`Solution`: a solved game, to read and to play."""

import os
from functools import cached_property
from pathlib import Path

from poker_agents import notebook
from poker_agents.adapter import built_in
from poker_agents.menu_agent import MenuPolicy
from poker_agents.neural.network import checked_masks, checked_observations
from poker_agents.neural.tensor_files import metadata_of
from poker_agents.solving.files import Solved, read_solution, write_solution
from poker_agents.solving.games import GAME_OPTIONS
from poker_agents.solving.lookup import Lookup
from poker_agents.solving.nodes import Cards, Node, TypedLine
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables


class Solution(MenuPolicy):
    """What `solve` found. It plays both seats of the game that was solved, with its own bet sizes.

    Amounts are in big blinds a hand, or antes in Kuhn and Leduc.
    """

    stateless = True

    def __init__(self, solved: Solved, seed: int | None = None) -> None:
        super().__init__(seed)
        self._solved, self._profile, game = solved, solved.profile, solved.profile.game
        self.name, self.options, self.bet_sizes = "solution", solved.options, solved.options.bet_sizes
        #: What a best response gains on it, as the mean of the two seats. It keeps to any locks.
        self.exploitability = solved.exploitability
        #: What each player wins when both play it, with the seat to act first.
        self.values = solved.values
        self.iterations = solved.iterations
        #: Whether Ctrl-C stopped the solver short of its target.
        self.interrupted = solved.interrupted
        #: Whether some decisions were locked. If so it is no equilibrium, whatever its `exploitability`.
        self.locked = solved.locked
        self.decision_nodes = game.num_decisions
        #: The `BetTree` that was solved, or None if every decision had the table's whole menu.
        self.tree = solved.tree
        #: The street at which a depth limit stopped it, or None.
        self.until = game.limit.street if game.limit else None
        self._checksum: str | None = None  # of the file that it was loaded from

    def __fingerprint__(self) -> dict[str, object]:
        if self._checksum:
            return {"file": self._checksum}
        return {
            "table": self.options,
            "tree": self.tree and self.tree.as_dict(),
            "weights": self._profile.weights,
        }

    def __repr__(self) -> str:
        name = "locked, with the rest exploitable by" if self.locked else "exploitability"
        return (
            f"<Solution: {name} {self.exploitability:.4g}, values {self.values[0]:+.4f} and "
            f"{self.values[1]:+.4f}, after {self.iterations:,} iterations>"
        )

    def _repr_html_(self) -> str:
        return notebook.paragraph(repr(self).strip("<>")) + self.at()._repr_html_()

    def check_table(self, options: TableOptions) -> None:
        """Raise `ValueError` for a table that differs from the solved one in more than its bet sizes."""
        if self._solved.from_state:
            raise ValueError(f"{self.name} starts from one decision, so it plays no table: read it with at()")
        if options.episode == "game" or options.rebuy:
            raise ValueError(
                f"{self.name} was solved for fixed stacks, so it plays no game and no rebuy table"
            )
        same_stacks = self.options.smallest_stacks == options.smallest_stacks
        for name in GAME_OPTIONS:
            if name == "bet_sizes" or (name == "stack" and same_stacks):
                continue
            if (ours := getattr(self.options, name)) != (theirs := getattr(options, name)):
                raise ValueError(
                    f"{self.name} was solved for {name}={ours!r}, and this table has {name}={theirs!r}"
                )

    def at(self, line: TypedLine = "", cards: Cards = "") -> Node:
        """The `Node` after a line, such as `"check, bet 50%, call"`, and the `cards` that it deals.

        Without arguments it is the root. A line that is not in the tree raises `ValueError`.
        """
        return Node(self._profile, line, cards)

    def nearest(self, state: State) -> Node:
        """The `Node` whose strategy it plays in a hand: the hand's own, or off its tree the most similar."""
        line = [acted.action for acted in self._lookup.decision_for(state).state.history]
        game = self._profile.game
        return self.at(line[len(game.state.history) :], state.board[len(game.root.cards) :])

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.options, self._profile)

    def _require_game(self, variant: str, players: int) -> None:
        if (variant, players) != (self.options.variant, 2):
            raise ValueError(
                f"{self.name} was solved for heads-up {self.options.variant}, "
                f"and these are observations of {variant} with {players} seats"
            )

    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        self._require_game(tables.options.variant, tables.options.num_players)
        return self._lookup.at_tables(tables, rows)

    @built_in
    def action_probabilities(self, observations: Array, action_masks: Array) -> Array:
        """The chance of each menu action, as `[n, a]`, from flat observations.

        It raises where those have forgotten what it needs: the order of a turn and a river, or the start of a
        line of over 12 actions.
        """
        observations, layout = checked_observations(observations)
        self._require_game(layout.variant, layout.num_players)
        masks = checked_masks(action_masks, len(observations), self.options.num_actions)
        return self._lookup.from_observations(observations, masks)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors file, whole or not at all. `make_agent(path)` loads it.

        Each chance is rounded by less than 0.001, and more finely the closer it is to an equilibrium.
        """
        write_solution(Path(path), self._solved)

    @classmethod
    def load(cls, path: str | os.PathLike[str], seed: int | None = None) -> "Solution":
        """Read a file that `save` wrote, in this release or an earlier one."""
        solution = cls(read_solution(Path(path)), seed)
        solution.name, solution._checksum = os.fspath(path), metadata_of(Path(path)).get("sha256")
        return solution
