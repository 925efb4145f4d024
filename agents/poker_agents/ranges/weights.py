"""An agent's strategy as the solver walks it: a weight for each edge of a tree and each holding."""

from collections.abc import Callable, Mapping

import numpy as np

from poker_agents.adapter import Adapter
from poker_agents.adapter.styles import ActAdapter
from poker_agents.ranges.reach import nearest
from poker_engine.branching import menu
from poker_engine.hand.events import Acted
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board, Range
from poker_engine.solver.game import Game
from poker_engine.solver.tree import Decision
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import KINDS, Action

_ROWS = 2560  # in one batch: more would leave the cache
_MOST_OFF_MENU = 32  # at one decision


def table_menu(options: TableOptions) -> Callable[[State], Mapping[int, Action]]:
    """What a table with these options offers in any state."""
    sizes, push_fold = tuple(options.bet_sizes), options.push_fold
    return lambda state: menu(state, sizes, push_fold=push_fold)


def _edges_of(offered: Mapping[int, Action], size: int, decision: Decision) -> Array:
    """`[edges, menu]`: 1 where an edge is the action on a menu, or the nearest to it that the tree has."""
    places, edges = list(decision.menu), np.zeros((len(decision.menu), size))
    for index, action in offered.items():
        same = decision.menu.get(index) == action
        edges[places.index(index if same else nearest(action, decision.menu)), index] = 1
    return edges


def decision_weights(
    strategy: Array, decision: Decision, held: Range, offered: Mapping[int, Action] | None = None
) -> Array:
    """A strategy `[holdings, menu]` as the weights of one decision, `[edges, columns of the range]`.

    `offered` is the strategy's menu, if that is not the decision's own.
    """
    weights = np.zeros((len(decision.menu), held.width))
    edges = _edges_of(offered or decision.menu, strategy.shape[1], decision)
    weights[:, : held.size] = edges @ strategy[held.places].T
    return weights


class OffMenu:
    """What an agent's `act` has been seen to play beside its menu: other amounts, or a needless fold."""

    def __init__(self, agent: Adapter) -> None:
        self._agent, self._grew = agent, False
        self._actions: dict[tuple[Acted, ...], dict[Action, None]] = {}

    def menu(self, state: State) -> dict[int, Action]:
        """The agent's menu, and after it what else it plays here."""
        more = self._actions.get(state.history, ()) if self._actions else ()
        return self._agent.menu(state) | dict(enumerate(more, self._agent.options.num_actions))

    def add(self, state: State, action: Action) -> None:
        actions = self._actions.setdefault(state.history, {})
        actions[action], self._grew = None, True
        if len(actions) > _MOST_OFF_MENU:
            raise ValueError(
                f"{self._agent.name} raises to over {_MOST_OFF_MENU} different amounts at one decision, "
                "which is too many for an exact best response"
            )

    def grew(self) -> bool:
        """Whether anything was added since this was last asked."""
        grew, self._grew = self._grew, False
        return grew


class AgentWeights:
    """A solver's `Strategy` that asks an agent, a board at a time, about the holdings that can get there.

    An action that the tree lacks counts as the nearest that it has. With `off_menu`, one that comes from
    `act` is noted there instead, for a larger tree. `progress` is given each share of a walk that is done.
    """

    def __init__(
        self,
        agent: Adapter,
        game: Game,
        off_menu: OffMenu | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> None:
        self._agent, self._game, self._progress = agent, game, progress
        self._off_menu = off_menu if isinstance(agent, ActAdapter) else None
        self._work = sum(
            len(betting.decisions) * len(boards)
            for betting, boards in zip(game.rounds, game.boards, strict=False)
        )
        self._rounds: dict[tuple[int, int], tuple[list[Decision], Tables, list[Array]]] = {}

    def _round(self, depth: int, player: int) -> tuple[list[Decision], Tables, list[Array]]:
        """A player's decisions in a round, a table for each, and the edges that its menu leads to."""
        if (depth, player) not in self._rounds:
            agent = self._agent
            decisions = [each for each in self._game.rounds[depth].decisions if each.player == player]
            decisions.sort(key=lambda each: each.entry)  # a search keeps only the plans of its latest lines
            edges = [_edges_of(agent.menu(each.state), agent.options.num_actions, each) for each in decisions]
            self._rounds[depth, player] = decisions, agent.tables([each.state for each in decisions]), edges
        return self._rounds[depth, player]

    def __call__(self, player: int, board: Board, reach: Array) -> Array:
        betting, held = self._game.rounds[board.depth], self._game.ranges[player]
        weights = np.zeros((betting.num_edges[player], held.width))
        if not len(weights):
            return weights
        decisions = self._round(board.depth, player)[0]
        live = (reach[..., : held.size] > 0) & self._agent.possible(board.cards)[held.places]
        live = np.broadcast_to(live, (betting.num_entries, held.size))
        all_rows, all_columns = np.nonzero(live[[decision.entry for decision in decisions]])

        share = len(betting.decisions) / self._work
        fill = self._count_samples if self._off_menu else self._read_probabilities
        for start in range(0, len(all_rows), _ROWS):
            rows, columns = all_rows[start : start + _ROWS], all_columns[start : start + _ROWS]
            fill(player, board, rows, columns, weights)
            if self._progress:
                self._progress(share * len(rows) / len(all_rows))
        if self._progress and not len(all_rows):
            self._progress(share)
        return weights

    def _read_probabilities(self, player: int, board: Board, rows: Array, columns: Array, out: Array) -> None:
        """Question i is the decision `rows[i]` with the holding `columns[i]`. The rows ascend."""
        agent, (decisions, tables, edges) = self._agent, self._round(board.depth, player)
        places = self._game.ranges[player].places[columns]
        asked, firsts = np.unique(rows, return_index=True)
        parts = list(map(slice, firsts, [*firsts[1:], None]))
        if agent.by_range:  # one holding for each decision will do, to put this board there
            dealt = tables.with_cards(asked, agent.holdings[places[firsts]], board.cards)
            answers = [agent.strategy(dealt.state(i))[places[part]] for i, part in enumerate(parts)]
        else:
            dealt = tables.with_cards(rows, agent.holdings[places], board.cards)
            answers = np.split(agent.probabilities(dealt, dealt.all_rows()), firsts[1:])
        for row, part, answer in zip(asked.tolist(), parts, answers, strict=True):
            out[decisions[row].edges, columns[part]] = edges[row] @ answer.T

    def _count_samples(self, player: int, board: Board, rows: Array, columns: Array, out: Array) -> None:
        assert self._off_menu and isinstance(self._agent, ActAdapter)
        decisions, tables, _ = self._round(board.depth, player)
        places = self._game.ranges[player].places[columns]
        dealt = tables.with_cards(rows, self._agent.holdings[places], board.cards)
        for sample in self._agent.sample(dealt, dealt.all_rows()):
            for row, column, (kind, amount) in zip(rows, columns, sample.tolist(), strict=True):
                decision, action = decisions[row], Action(KINDS[kind], amount)
                actions = list(decision.menu.values())
                if action in actions:
                    out[decision.first_edge + actions.index(action), column] += 1
                else:
                    self._off_menu.add(decision.state, action)
