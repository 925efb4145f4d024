"""The player in local best response (Lisy and Bowling, 2017)."""

import functools
from collections.abc import Sequence

import numpy as np

from poker_agents.adapter import Adapter
from poker_agents.menu_agent import MenuAgent
from poker_agents.ranges import Line, StateCache, action_chances, reach
from poker_engine.branching import menu
from poker_engine.hand.state import State
from poker_engine.observations.views import PlayerData, SimulationData, simulation_data
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.menu import FIRST_RAISE, MENU_CALL, MENU_FOLD
from poker_engine.rules.records import Array
from poker_engine.solver.showdowns import Runouts
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Action, Kind, LegalActions
from poker_env.running.jobs import stop_if_abandoned

_RUNOUTS = {0: 1000, 3: 240}  # sampled, by the cards on the board; the turn and the river are exact
_SAMPLING_DOUBT = 0.002  # a holding that one sampled choice rules out may still be the real one
_TIE = 1e-9  # of the pot: actions that are this close are worth the same


def at_risk(state: State) -> list[float]:
    """The chips that each seat has put at stake. Dead money counts as paid half by each."""
    dead = state.dead_antes
    return [paid - own + sum(dead) / 2 for paid, own in zip(state.committed, dead, strict=True)]


def stake_if_called(state: State, action: Action) -> float:
    """What the better hand wins if this action is played, a raise is called, and there is no more betting."""
    after = state.child(action)
    return min(at_risk(after.child(Action(Kind.CALL)) if action.kind is Kind.RAISE else after))


@functools.lru_cache(maxsize=16)
def _runouts(variant: str, board: tuple[int, ...]) -> Runouts:
    return Runouts(variant, board, _RUNOUTS.get(len(board), 52), np.random.default_rng([len(board), *board]))


def _rebuilt(public: SimulationData) -> Line:
    line = Line.of_view(public)
    assert line is not None  # a table's own stakes explain its hands
    return line


def _ask(agent: Adapter, state: State) -> Array:
    stop_if_abandoned()
    return agent.strategy(state)


def cached_strategy(agent: Adapter) -> StateCache:
    """`agent.strategy`, asked once for each decision of a hand."""
    return StateCache(functools.partial(_ask, agent))


@MenuAgent.register  # it keeps to a menu of its own
class Responder:
    """An ordinary agent, so it is given its own cards and the public data, and never its opponent's cards.

    It chooses for all of its holdings at once, which takes the same questions to the opponent as choosing for
    one, and gives AIVAT its strategy.
    """

    name = "lbr"

    def __init__(self, opponent: Adapter, first_street: int, bet_sizes: Sequence[float]) -> None:
        self.bet_sizes, self.stateless = tuple(bet_sizes), opponent.stateless
        self.opponent, self.opponent_strategy = opponent, cached_strategy(opponent)
        self._options, self._first_street = opponent.table, first_street
        self._best_actions = StateCache(self._best)

    def forget(self) -> None:
        """Ask the opponent afresh, as it may have learned."""
        self.opponent_strategy.clear()
        self._best_actions.clear()

    def only_calls(self, state: State) -> bool:
        return state.street < self._first_street and not self._options.push_fold

    def _menu(self, state: State) -> dict[int, Action]:
        return menu(state, self.bet_sizes, push_fold=self._options.push_fold)

    def _range(self, line: Line) -> Array:
        """Each holding's chance of having played as the opponent has."""
        doubt = 0 if self.opponent.known else _SAMPLING_DOUBT

        def chances(state: State, action: Action) -> Array:
            return action_chances(self.opponent, state, action, self.opponent_strategy) + doubt

        weights = reach(self.opponent, line, 1 - line.now.to_act, chances)
        scaled: Array = weights / (weights.max() or 1)
        return scaled

    def _best(self, state: State) -> Array:
        """Each holding's best menu action, if the opponent folds or calls and both then check it down."""
        line, seat, offered = _rebuilt(simulation_data(state)), state.to_act, self._menu(state)
        # Where actions tie, the earlier in this order is played: a fold only if it is really the best.
        raises = [index for index in offered if index >= FIRST_RAISE]
        staying = raises + [MENU_CALL] * (MENU_CALL in offered)
        weights, folds = self._range(line), np.zeros((len(staying), len(HOLE_PAIRS)))
        for row, index in enumerate(raises):
            folds[row] = self.opponent_strategy(line.now.child(offered[index]))[:, MENU_FOLD]

        runouts, risked = _runouts(state.config.variant, tuple(state.board)), at_risk(state)
        whole, calling = runouts.unblocked(weights[None]), weights * (1 - folds)
        called = runouts.unblocked(calling)
        stakes = np.array([[stake_if_called(state, offered[index])] for index in staying])
        values = risked[1 - seat] * (whole - called) + stakes * runouts.margins(calling).clip(-called, called)
        if MENU_FOLD in offered:
            values = np.vstack([values, -risked[seat] * whole])
        best = (values >= values.max(axis=0) - _TIE * state.pot * whole).argmax(axis=0)
        choices: Array = np.array([*staying, MENU_FOLD], np.uint8)[best]
        return choices

    def _choices(self, state: State) -> Array:
        """The menu action of each holding."""
        if self.only_calls(state):
            return np.full(len(HOLE_PAIRS), MENU_CALL)
        return self._best_actions(state)

    def range_probabilities(self, state: State, options: TableOptions) -> Array:
        chances: Array = np.eye(options.num_actions)[self._choices(state)]
        return chances

    def act(self, me: PlayerData, public: SimulationData, legal: LegalActions) -> Action:
        state = _rebuilt(public).now
        if not self.stateless and all(acted.seat != me.seat for acted in state.history):
            self.forget()
        return self._menu(state)[int(self._choices(state)[self.opponent.place_of(me.hole_cards)])]
