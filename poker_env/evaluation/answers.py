"""An agent's strategy in the form that a walk over a game reads, asked for a board at a time."""

from collections.abc import Callable

import numpy as np

from poker_agents.abilities import agent_name
from poker_agents.search.asking import Asker
from poker_engine.hand.events import Acted
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board
from poker_engine.solver.game import Game
from poker_engine.solver.tree import Decision
from poker_engine.tables.hands import Hands
from poker_engine.terms import KINDS, Action

_ROWS = 2560  # in one batch: more would leave the cache
_MOST_OFF_MENU = 32  # at one decision


class OffMenu:
    """What an agent's `act` has been seen to play beside its menu: other amounts, or a needless fold."""

    def __init__(self, asker: Asker) -> None:
        self._asker, self._grew = asker, False
        self._actions: dict[tuple[Acted, ...], dict[Action, None]] = {}

    def menu(self, state: State) -> dict[int, Action]:
        """The agent's menu, and after it what else it plays here."""
        more = self._actions.get(state.history, ()) if self._actions else ()
        return self._asker.menu(state) | dict(enumerate(more, self._asker.options.num_actions))

    def add(self, state: State, action: Action) -> None:
        actions = self._actions.setdefault(state.history, {})
        actions[action], self._grew = None, True
        if len(actions) > _MOST_OFF_MENU:
            raise ValueError(
                f"{agent_name(self._asker.agent)} raises to over {_MOST_OFF_MENU} different amounts at one "
                "decision, which is too many for an exact best response"
            )

    def grew(self) -> bool:
        """Whether anything was added since this was last asked."""
        grew, self._grew = self._grew, False
        return grew


def _spread(
    probabilities: Array, decisions: list[Decision], numbers: Array, columns: Array, weights: Array
) -> None:
    """Row i of `probabilities` is the decision `numbers[i]` with the holding `columns[i]`. Numbers ascend."""
    asked, starts = np.unique(numbers, return_index=True)
    for number, start, stop in zip(asked, starts, [*starts[1:], len(numbers)], strict=True):
        decision = decisions[number]
        weights[decision.edges, columns[start:stop]] = probabilities[start:stop, list(decision.menu)].T


class Answers:
    """A `Strategy` that asks an agent, about just the holdings that can get to each round."""

    def __init__(
        self, asker: Asker, game: Game, off_menu: OffMenu, progress: Callable[[float], object] | None = None
    ) -> None:
        self._asker, self._game, self._off_menu, self._progress = asker, game, off_menu, progress
        # One line after another, as an agent that searches keeps only its latest plans.
        by_entry = [sorted(betting.decisions, key=lambda decision: decision.entry) for betting in game.rounds]
        self._decisions = [
            [[each for each in ordered if each.player == player] for player in (0, 1)] for ordered in by_entry
        ]
        self._work = sum(
            len(betting.decisions) * len(boards)
            for betting, boards in zip(game.rounds, game.boards, strict=False)
        )
        self._hands: dict[tuple[int, int], Hands] = {}

    def __call__(self, player: int, board: Board, reach: Array) -> Array:
        betting, held = self._game.rounds[board.depth], self._game.ranges[player]
        decisions = self._decisions[board.depth][player]
        weights = np.zeros((betting.num_edges[player], held.width))
        if not decisions:
            return weights
        if (board.depth, player) not in self._hands:
            self._hands[board.depth, player] = self._asker.hands([decision.state for decision in decisions])
        hands = self._hands[board.depth, player]
        live = np.broadcast_to(reach * board.possible[player] > 0, (betting.num_entries, held.width))
        numbers, columns = np.nonzero(live[[decision.entry for decision in decisions]])

        share = len(betting.decisions) / self._work
        for start in range(0, len(numbers), _ROWS):
            rows, part = numbers[start : start + _ROWS], columns[start : start + _ROWS]
            question = hands, rows, held.places[part], board.cards
            if self._asker.one_by_one:
                for sample in self._asker.actions(self._asker.dealt(*question)):
                    for row, column, (kind, amount) in zip(rows, part, sample.tolist(), strict=True):
                        self._count(weights[:, column], decisions[row], Action(KINDS[kind], amount))
            else:
                _spread(self._asker.rows_with(*question), decisions, rows, part, weights)
            if self._progress:
                self._progress(share * len(rows) / len(numbers))
        if self._progress and not len(numbers):
            self._progress(share)
        return weights

    def _count(self, weights: Array, decision: Decision, action: Action) -> None:
        actions = list(decision.menu.values())
        if action in actions:
            weights[decision.first_edge + actions.index(action)] += 1
        else:
            self._off_menu.add(decision.state, action)
