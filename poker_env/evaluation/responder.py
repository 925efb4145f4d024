"""The player in local best response (Lisy and Bowling, 2017)."""

import functools
from collections.abc import Sequence

import numpy as np

from poker_agents.abilities import is_stateless
from poker_agents.menu_agent import MenuAgent
from poker_agents.protocol import Agent
from poker_agents.search.line import Line
from poker_engine.branching import menu
from poker_engine.hand.state import State
from poker_engine.observations.views import PlayerData, SimulationData, simulation_data
from poker_engine.rules.holdings import HOLE_PAIRS
from poker_engine.rules.menu import FIRST_RAISE, MENU_CALL, MENU_FOLD
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Action, LegalActions
from poker_env.evaluation.reader import Reader, Recent
from poker_env.evaluation.runouts import Runouts, at_risk, place_of, stake_if_called

_RUNOUTS = {0: 1000, 3: 240}  # sampled, by the cards on the board; the turn and the river are exact
_SAMPLING_DOUBT = 0.002  # a holding that one sampled choice rules out may still be the real one
_TIE = 1e-9  # of the pot: actions that are this close are worth the same


@functools.lru_cache(maxsize=16)
def _runouts(variant: str, board: tuple[int, ...]) -> Runouts:
    return Runouts(variant, board, _RUNOUTS.get(len(board), 52), np.random.default_rng([len(board), *board]))


def _rebuilt(public: SimulationData) -> Line:
    line = Line.of_view(public)
    assert line is not None  # a table's own stakes explain its hands
    return line


class _OpponentReader(Reader):
    def comes_cheap(self, state: State) -> bool:
        return True  # LBR has already asked about each of its raises


class _OwnReader(Reader):
    def comes_cheap(self, state: State) -> bool:
        return bool(self.asker.agent.only_calls(state))


@MenuAgent.register  # it keeps to a menu of its own
class Responder:
    """An ordinary agent, so it is given its own cards and the public data, and never its opponent's cards.

    It chooses for all of its holdings at once, which takes the same questions to the opponent as choosing for
    one, and gives AIVAT its strategy.
    """

    name = "lbr"

    def __init__(
        self, opponent: Agent, options: TableOptions, first_street: int, bet_sizes: Sequence[float]
    ) -> None:
        self.bet_sizes, self.stateless = tuple(bet_sizes), is_stateless(opponent)
        self._options, self._first_street = options, first_street
        self._opponent, self._recent = _OpponentReader(opponent, options), Recent()

    def readers(self) -> list[Reader]:
        """For AIVAT: a reader of LBR, and the one of its opponent, which has the answers that LBR got."""
        return [_OwnReader(self, self._options), self._opponent]

    def only_calls(self, state: State) -> bool:
        return state.street < self._first_street and not self._options.push_fold

    def _menu(self, state: State) -> dict[int, Action]:
        return menu(state, self.bet_sizes, push_fold=self._options.push_fold)

    def _range(self, line: Line) -> Array:
        """Each holding's chance of having played as the opponent has."""
        reader, other = self._opponent, 1 - line.now.to_act
        weights, doubt = reader.asker.starting_range(line.now, other), 0 if reader.known else _SAMPLING_DOUBT
        for state, action in zip(line.states, line.actions, strict=False):
            if state.to_act == other:
                weights = weights * (reader.strategy(state)[:, reader.asker.nearest(state, action)] + doubt)
                weights /= weights.max() or 1
        return weights

    def _best(self, state: State) -> Array:
        """Each holding's best menu action, if the opponent folds or calls and both then check it down."""
        line, seat, offered = _rebuilt(simulation_data(state)), state.to_act, self._menu(state)
        # Where actions tie, the earlier in this order is played: a fold only if it is really the best.
        raises = [index for index in offered if index >= FIRST_RAISE]
        staying = raises + [MENU_CALL] * (MENU_CALL in offered)
        weights, folds = self._range(line), np.zeros((len(staying), len(HOLE_PAIRS)))
        for row, index in enumerate(raises):
            folds[row] = self._opponent.strategy(line.now.child(offered[index]))[:, MENU_FOLD]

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
        return self._recent.get(state, self._best)

    def range_probabilities(self, state: State, options: TableOptions) -> Array:
        chances: Array = np.eye(options.num_actions)[self._choices(state)]
        return chances

    def act(self, me: PlayerData, public: SimulationData, legal: LegalActions) -> Action:
        state = _rebuilt(public).now
        return self._menu(state)[int(self._choices(state)[place_of(HOLE_PAIRS, me.hole_cards)])]
