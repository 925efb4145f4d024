"""The player in local best response (Lisy and Bowling, 2017)."""

import functools
from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from poker_agents.adapter import Adapter, Memory
from poker_agents.menu_agent import rows_of_strategy
from poker_agents.ranges import Line, StateCache, action_chances, reach
from poker_engine.hand.state import State
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.menu import FIRST_RAISE, MENU_CALL, MENU_FOLD
from poker_engine.rules.records import Array
from poker_engine.solver.showdowns import Runouts
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action
from poker_env.evaluation.check_down import actor_values
from poker_env.running.jobs import stop_if_abandoned

_RUNOUTS = {0: 1000, 3: 240}  # sampled, by the cards on the board; the turn and the river are exact
_SAMPLING_DOUBT = 0.002  # a holding that one sampled choice rules out may still be the real one
_TIE = 1e-9  # of the pot: actions that are this close are worth the same


@functools.lru_cache(maxsize=16)
def _runouts(variant: str, board: tuple[int, ...]) -> Runouts:
    return Runouts(variant, board, _RUNOUTS.get(len(board), 52), np.random.default_rng([len(board), *board]))


def _ask(agent: Adapter, state: State) -> Array:
    stop_if_abandoned()
    return agent.strategy(state)


def cached_strategy(agent: Adapter) -> StateCache:
    """`agent.strategy`, asked once for each decision of a hand."""
    return StateCache(functools.partial(_ask, agent))


class Responder(Adapter):
    """It works on a `Line`, which holds no hidden card, and looks at its own cards only to pick their action.

    It chooses for all of its holdings at once, which takes the same questions to the opponent as choosing for
    one, and gives AIVAT its strategy.
    """

    batched, by_range = False, True

    def __init__(self, opponent: Adapter, first_street: int, bet_sizes: Sequence[float]) -> None:
        declared = SimpleNamespace(name="lbr", stateless=opponent.stateless)
        super().__init__(declared, opponent.table, tuple(bet_sizes))
        self._first_street = first_street
        self.opponent, self.opponent_strategy = opponent, cached_strategy(opponent)
        self._best_actions = StateCache(self._best)

    def only_calls(self, state: State) -> bool:
        return state.street < self._first_street and not self.table.push_fold

    def _range(self, line: Line) -> Array:
        """Each holding's chance of having played as the opponent has."""
        doubt = 0 if self.opponent.states_strategy else _SAMPLING_DOUBT

        def chances(state: State, action: Action) -> Array:
            return action_chances(self.opponent, state, action, self.opponent_strategy) + doubt

        weights = reach(self.opponent, line, 1 - line.now.to_act, chances)
        scaled: Array = weights / (weights.max() or 1)
        return scaled

    def _best(self, state: State) -> Array:
        """Each holding's best menu action, if the opponent folds or calls and both then check it down."""
        line, offered = Line.of(state), self.menu(state)
        # Where actions tie, the earlier in this order is played: a fold only if it is really the best.
        raises = [index for index in offered if index >= FIRST_RAISE]
        order = raises + [index for index in (MENU_CALL, MENU_FOLD) if index in offered]
        weights, folds = self._range(line), np.zeros((len(order), len(HOLE_PAIRS)))
        for row, index in enumerate(raises):
            folds[row] = self.opponent_strategy(line.now.child(offered[index]))[:, MENU_FOLD]
        runouts = _runouts(state.config.variant, tuple(state.board))
        values = actor_values(state, [offered[index] for index in order], weights, folds, runouts)
        tie = _TIE * state.pot * runouts.unblocked(weights[None])
        choices: Array = np.array(order, np.uint8)[(values >= values.max(axis=0) - tie).argmax(axis=0)]
        return choices

    def _choices(self, state: State) -> Array:
        """The menu action of each holding."""
        if self.only_calls(state):
            return np.full(len(HOLE_PAIRS), MENU_CALL)
        return self._best_actions(state)

    def strategy(self, state: State) -> Array:
        chances: Array = np.eye(self.options.num_actions)[self._choices(state)]
        return chances

    def _probabilities(self, tables: Tables, rows: Array) -> Array:
        return rows_of_strategy(self.strategy, tables, rows)

    def choose(self, tables: Tables, rows: Array, memory: Memory | None = None) -> Array:
        actions = np.empty((len(rows), 2), np.int64)
        for chosen, state in zip(actions, map(tables.state, rows.tolist()), strict=True):
            if not self.stateless and all(acted.seat != state.to_act for acted in state.history):
                self.opponent_strategy.clear()  # it may have learned from the last hand
                self._best_actions.clear()
            action = self.menu(state)[int(self._choices(state)[self.place_of(state.hole(state.to_act))])]
            chosen[:] = action.kind, action.amount
        return actions
