"""Finding a solved strategy for hands that are being played."""

from collections.abc import Callable

import numpy as np

from poker_engine.branching import menu
from poker_engine.cards.text import cards_str
from poker_engine.hand.state import State
from poker_engine.rules.menu import FIRST_RAISE, MENU_CALL, MENU_FOLD
from poker_engine.rules.records import NO_CARD, Array
from poker_engine.solver.lanes import unpacked
from poker_engine.solver.profile import Profile
from poker_engine.solver.tree import Decision
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import FIRST_ROW, Tables

_MUST_MATCH = ("bet_round", "dealer")
_NONE = -1
_ASK_AT_A_TABLE = "seat the solution at the table, call its act, or read solution.nearest(state)"


def _once_each(keys: Array, find: Callable[[int], object]) -> Array:
    """`find(row)` for every row, asked only about the first row that has each key."""
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    found: Array = np.array([find(row) for row in firsts.tolist()], np.int64)[groups]
    return found


class Lookup:
    """Knows each decision of a game by its exact line of actions.

    After a bet that is not in the tree, the stand-in is the decision of the same round and seat whose flat
    observation is closest. Where there is none, or the hand is outside the solved range, it checks or calls.
    """

    def __init__(self, options: TableOptions, profile: Profile) -> None:
        self._options, self._layout = options, options.layout
        self._game = game = profile.game
        self._weights = profile.weights
        self._betting = slice(self._layout["bet_round"].start, self._layout.size)
        depths = [depth for depth, betting in enumerate(game.rounds) for _ in betting.decisions]
        self._decisions = [decision for betting in game.rounds for decision in betting.decisions]
        tables = Tables.holding([decision.state for decision in self._decisions], options)
        rows = tables.all_rows()
        self._by_line: dict[int, int] = {key: i for i, key in enumerate(tables.line_keys(rows).tolist())}
        observations, masks = tables.observe(rows)
        self._observed = observations[:, self._betting].copy()
        self._situations = self._situation(observations, masks)
        self._by_observation: dict[bytes, list[int]] = {}
        for number, betting in enumerate(self._observed):
            self._by_observation.setdefault(betting.tobytes(), []).append(number)

        self._masks = np.zeros_like(masks)
        for mask, decision in zip(self._masks, self._decisions, strict=True):
            offered = menu(decision.state, options.bet_sizes, push_fold=options.push_fold)
            mask[[index for index, action in offered.items() if action in decision.menu.values()]] = 1
        if self._masks.sum() < sum(len(decision.menu) for decision in self._decisions):
            raise ValueError("the solution's tree has more bet sizes than a menu holds, so it cannot play")
        self._matrix = 2 * np.array(depths) + [decision.player for decision in self._decisions]
        first_edges = np.array([decision.first_edge for decision in self._decisions])
        self._edges = first_edges[:, None] + np.maximum(self._masks.cumsum(axis=1) - 1, 0)
        #: `[order, place]` is the holding that moves to that place.
        self._unmoved = np.argsort(game.deck.moved, axis=1)
        self._found: dict[tuple[int, ...], tuple[int, int]] = {}

    def _situation(self, observations: Array, masks: Array) -> Array:
        """What a stand-in must share with a decision: the round, the seat, and having a bet to call."""
        parts = [observations[:, self._layout[name]] for name in _MUST_MATCH]
        return np.column_stack([*parts, masks[:, MENU_FOLD]])

    def _most_alike(self, observation: Array, mask: Array) -> int:
        if numbers := self._by_observation.get(observation[self._betting].tobytes()):
            return numbers[0]
        if (limit := self._game.limit) and observation[self._layout["bet_round"]].argmax() >= limit.street:
            raise ValueError(
                f"the solution has a depth limit, so no strategy from the {limit.street.name.lower()} on"
            )
        situation = self._situation(observation[None], mask[None])
        alike = np.flatnonzero((self._situations == situation).all(axis=1))
        distances = np.square(self._observed[alike] - observation[self._betting]).sum(axis=1)
        return int(alike[distances.argmin()]) if len(alike) else _NONE

    def _numbers(self, tables: Tables, rows: Array) -> Array:
        keys = tables.line_keys(rows)

        def find(row: int) -> int:
            if (number := self._by_line.get(int(keys[row]))) is not None:
                return number
            observations, masks = tables.observe(rows[[row]])
            return self._most_alike(observations[0], masks[0])

        return _once_each(keys, find)

    def decision_for(self, state: State) -> Decision:
        tables = Tables.holding([state], self._options)
        self._later(tables.boards(FIRST_ROW))  # refuses another board
        if (number := int(self._numbers(tables, FIRST_ROW)[0])) == _NONE:
            raise ValueError("the solution's tree has no decision like this one, so it just checks or calls")
        return self._decisions[number]

    def _other_board(self) -> ValueError:
        board = cards_str(self._game.root.cards)
        return ValueError(f"the solution is for the board {board}, and this hand has another")

    def _later(self, boards: Array) -> Array:
        """The cards that came after the root's board, in their order."""
        first = self._game.root.cards
        if not (np.sort(boards[:, : len(first)]) == sorted(first)).all():
            raise self._other_board()
        return boards[:, len(first) : len(first) + len(self._game.boards) - 1]

    def at_tables(self, tables: Tables, rows: Array) -> Array:
        holes, boards = tables.seen_cards(rows)
        numbers = self._numbers(tables, rows)
        return self._probabilities(numbers, holes, self._later(boards), tables.masks(rows))

    def from_observations(self, observations: Array, masks: Array) -> Array:
        deck, bets = np.array(self._game.deck.cards), np.ascontiguousarray(observations[:, self._betting])
        held, shown = (observations[:, self._layout[name]] > 0 for name in ("hole_cards", "community_cards"))
        holes = deck[np.column_stack([held.argmax(axis=1), -1 - held[:, ::-1].argmax(axis=1)])]
        known = np.isin(deck, self._game.root.cards)
        if not shown[:, known].all():
            raise self._other_board()
        later = np.sort(np.where(shown & ~known, deck, NO_CARD))[:, : len(self._game.boards) - 1]
        keys = bets.view((np.void, bets.shape[1] * bets.itemsize)).ravel()
        if later.shape[1] > 1 and (later[:, 1] != NO_CARD).any():
            raise ValueError(
                f"a flat observation does not say which card came on the turn: {_ASK_AT_A_TABLE}"
            )
        if any(len(self._by_observation.get(key.tobytes(), ())) > 1 for key in np.unique(keys)):
            raise ValueError(f"a flat observation forgets how so long a line began: {_ASK_AT_A_TABLE}")
        numbers = _once_each(keys, lambda row: self._most_alike(observations[row], masks[row]))
        return self._probabilities(numbers, holes, later, masks)

    def _board(self, later: Array) -> tuple[int, int]:
        """The number of the board that was solved for these cards, and the order that gives them."""
        if (cards := tuple(later[later != NO_CARD].tolist())) not in self._found:
            board, order = self._game.root.find(cards)
            self._found[cards] = board.number, order
        return self._found[cards]

    def _probabilities(self, numbers: Array, holes: Array, later: Array, masks: Array) -> Array:
        keys = later @ 256 ** np.arange(later.shape[1])
        boards, orders = _once_each(keys, lambda row: self._board(later[row])).reshape(-1, 2).T
        places = self._unmoved[orders, self._game.deck.places[holes[:, 0], holes[:, -1]]]
        weights, matrices = np.zeros(masks.shape), np.where(numbers == _NONE, _NONE, self._matrix[numbers])
        for matrix in set(np.unique(matrices).tolist()) - {_NONE}:
            depth, player = divmod(matrix, 2)
            columns = self._game.ranges[player].columns[places]
            rows = np.flatnonzero((matrices == matrix) & (columns < self._game.ranges[player].size))
            where = boards[rows, None], self._edges[numbers[rows]], columns[rows, None]
            weights[rows] = unpacked(self._weights[depth][player][where]) * self._masks[numbers[rows]]

        # What a stand-in offers and the real decision does not: a raise goes all-in, and the rest calls.
        lost, weights = weights * (masks == 0), weights * (masks != 0)
        raises = lost[:, FIRST_RAISE:].sum(axis=1) * (masks[:, -1] != 0)
        weights[:, -1] += raises
        rest = np.maximum(lost.sum(axis=1) - raises, 0)
        passive = np.where(masks[:, MENU_CALL], MENU_CALL, masks.argmax(axis=1))
        weights[np.arange(len(weights)), passive] += rest + (weights.sum(axis=1) + rest == 0)
        probabilities: Array = weights / weights.sum(axis=1, keepdims=True)
        return probabilities
