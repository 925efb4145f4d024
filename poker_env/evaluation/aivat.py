"""AIVAT (Burch and others, 2018): how much of a heads-up result was luck.

A hand is replayed with a range in place of the cards of each player whose strategy is known. Wherever chance
or a known strategy made a choice, the luck is what that choice was worth, less what was to be expected. Its
mean is zero however poorly worth is judged, so taking it off the result adds no bias.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from poker_agents.adapter import Adapter
from poker_agents.ranges import StateCache, starting_range
from poker_engine.hand.dealing import make_deck, new_hand
from poker_engine.hand.state import State
from poker_engine.rules.menu import MENU_FOLD
from poker_engine.rules.records import Array
from poker_engine.solver.boards import deck_of
from poker_engine.solver.showdowns import Runouts
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action, Outcome
from poker_env.evaluation.check_down import answerer_values, at_risk, stake_if_called
from poker_env.evaluation.responder import Responder, cached_strategy
from poker_env.running.jobs import stop_if_abandoned

_GROWTH_A_ROUND = 1 / 3  # of the stake: good cards also win some of the bets to come
_WORTH_ASKING = 0.5  # about the answer to a raise: its chance, times the square of its stake in big blinds
_FEWEST_RUNOUTS, _RUNOUTS_A_BIG_BLIND, _MOST_RUNOUTS = 64, 12, 400  # more where more is at stake
_DECIMALS = 9  # of a chip; what is left is rounding


def check_aivat(options: TableOptions) -> None:
    options.require_zero_sum("aivat")
    if options.num_players != 2:
        raise ValueError(f"aivat is for heads-up play, got {options.num_players} players")
    if options.episode != "hand":
        raise ValueError(
            f'aivat needs episode="hand": in a {options.episode}, a strategy may depend on earlier hands'
        )


class Player(NamedTuple):
    """What AIVAT may ask of one seat."""

    agent: Adapter
    strategy: StateCache
    #: Whether it is worth asking about a decision that never arose. A search would have to solve it.
    is_cheap: Callable[[State], bool]

    @classmethod
    def of(cls, agent: Adapter) -> "Player":
        return cls(agent, cached_strategy(agent), lambda _: agent.states_strategy and not agent.by_range)


def luck(
    finished: State, table: TableOptions, players: Sequence[Player | None], generator: np.random.Generator
) -> float:
    """The chips that seat 0 won by luck in a heads-up hand. Both seats' cards must be in `finished`.

    A seat's player is None if nothing is known of its strategy.
    """
    result = _Replay(finished, table, players, generator).luck()
    for player in players:
        if player and not player.agent.stateless:  # it may learn from this hand
            player.strategy.clear()
    return result


class _Replay:
    """One finished hand. Values are chips for seat 0."""

    def __init__(
        self,
        finished: State,
        table: TableOptions,
        players: Sequence[Player | None],
        generator: np.random.Generator,
    ) -> None:
        self.finished, self.players, self.generator = finished, players, generator
        config, button = finished.config, finished.button
        deck = make_deck([None, None], finished.board, button, 0, variant=config.variant)
        self.state = new_hand(config, finished.starting_stacks, button, deck)
        self.ranges = np.array([starting_range(table, self.state, seat) for seat in (0, 1)])
        self.held = [deck_of(config.variant).places[hole[0], hole[-1]] for hole in map(finished.hole, (0, 1))]
        self.runouts = self._runouts(finished.board[: config.rules.board_sizes[config.first_street]])

    def _runouts(self, board: Sequence[int]) -> Runouts:
        """The sample's size must not depend on how the hand goes on."""
        config = self.state.config
        wanted = int(_RUNOUTS_A_BIG_BLIND * min(at_risk(self.state)) / config.big_blind)
        size = min(max(wanted, _FEWEST_RUNOUTS), _MOST_RUNOUTS)
        return Runouts(config.variant, board, size, self.generator)

    def _edge(self) -> float:
        """Seat 0's chance to win a showdown, less its chance to lose."""
        mine, theirs = self.ranges[0], self.ranges[1:]
        return float(mine @ self.runouts.margins(theirs)[0] / (mine @ self.runouts.unblocked(theirs)[0]))

    def _cards_turned(self, seats: Sequence[int], board: Sequence[int] | None) -> float:
        """The luck of these seats' own cards, and of the board's growing to `board`."""
        before = self._edge()
        for seat in seats:
            self.ranges[seat] = np.arange(self.ranges.shape[1]) == self.held[seat]
        if board is not None:
            self.runouts = self._runouts(board)
        state = self.state
        stake, rounds = min(at_risk(state)), len(state.config.rules.board_sizes) - state.street
        implied = min(stake * _GROWTH_A_ROUND * rounds, *state.stacks) if state.to_act >= 0 else 0
        return (stake + implied) * (self._edge() - before)

    def _worths(self, actions: Sequence[Action], ranges: Array) -> tuple[Array, Array]:
        """Each action's chance, and that times its worth to the seat to act, given each one's range."""
        state = self.state
        other, theirs = self.players[1 - state.to_act], self.ranges[1 - state.to_act]
        weights = self.runouts.unblocked(ranges) @ theirs
        chances = weights / weights.sum()

        def folds(row: int) -> Array | None:
            stake, raised = stake_if_called(state, actions[row]), state.child(actions[row])
            matters = chances[row] * (stake / state.config.big_blind) ** 2 > _WORTH_ASKING
            if matters and other and other.is_cheap(raised):
                return other.strategy(raised)[:, MENU_FOLD]
            return None

        return chances, -answerer_values(state, actions, ranges, self.runouts, folds) @ theirs / weights.sum()

    def _choice_made(self, player: Player, action: Action) -> float:
        """The luck of a known strategy's having chosen this action."""
        seat, strategy = self.state.to_act, player.strategy(self.state)
        menu = {each: index for index, each in player.agent.menu(self.state).items()}
        if action not in menu or not strategy[self.held[seat], menu[action]]:
            raise ValueError(
                f"aivat cannot use the strategy of {player.agent.name}: it played '{action}', "
                "to which it gives no chance when it is asked again"
            )
        ranges = strategy.T * self.ranges[seat]
        actions = [each for each, index in menu.items() if ranges[index].any()]
        if len(actions) == 1:
            return 0.0
        ranges, taken = ranges[[menu[each] for each in actions]], actions.index(action)
        chances, worths = self._worths(actions, ranges)
        self.ranges[seat] = ranges[taken] / ranges[taken].max()
        return float(worths[taken] / chances[taken] - worths.sum()) * (1 - 2 * seat)

    def luck(self) -> float:
        known = {seat: each for seat, each in enumerate(self.players) if each and each.agent.states_strategy}
        unknown = [seat for seat in (0, 1) if seat not in known]
        luck = self._cards_turned(unknown, None) if unknown else 0.0
        for acted in self.finished.history:
            if acted.seat in known:
                luck += self._choice_made(known[acted.seat], acted.action)
            self.state = self.state.child(acted.action)
            if self.state.to_act >= 0 and self.state.street is not acted.street:
                luck += self._cards_turned([], self.state.board)
        if self.finished.outcome is Outcome.SHOWDOWN:
            luck += self._cards_turned([0, 1], self.finished.board)
        return round(luck, _DECIMALS)


def take_off_luck(tables: Tables, agents: Sequence[Adapter], seating: Array, chips: Array) -> None:
    """From now on, take each hand's luck off `chips[row]`. `seating[row, player]` is an index of `agents`."""
    known = [Player.of(agent) for agent in agents]
    if isinstance(lbr := agents[0], Responder):  # which has already asked about each of its raises
        known = [
            known[0]._replace(is_cheap=lbr.only_calls),
            Player(lbr.opponent, lbr.opponent_strategy, lambda _: True),
        ]

    def listen(rows: Array) -> None:
        for row in rows.tolist():
            stop_if_abandoned()
            table, players = tables.records[row], tables.players[row]
            # The same hand always gets the same sample of runouts, which has nothing to do with its play.
            numbers = [int(table[name]) for name in ("key", "hand_number", "generator_stream")]
            seated = [known[index] for index in seating[row, players]]
            lucky = luck(tables.state(row), tables.options, seated, np.random.default_rng(numbers))
            chips[row, players] -= lucky, -lucky

    tables.listeners.insert(0, listen)  # before `end_hand`, which may change a strategy
