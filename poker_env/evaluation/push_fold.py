"""The exact exploitability of a policy in heads-up push/fold, with how often it jams and calls."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, agent_name
from poker_agents.loading import AgentSpec, seat
from poker_agents.ranges import decision_weights
from poker_agents.solving.games import small_table, table_game
from poker_engine.rules.menu import MENU_FOLD
from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board
from poker_engine.solver.passes import FOLLOW, RESPOND
from poker_engine.solver.preflop import win_chances as win_chances
from poker_engine.solver.walk import Walker
from poker_engine.tables.options import TableOptions
from poker_env.evaluation.exploitability import buttons


@dataclass(frozen=True, slots=True)
class PushFoldResult:
    """Values are in big blinds a hand; `jam` and `call` are shares of the 1,326 starting hands."""

    agent: str
    exploitability: float  #: what a best response wins, averaged over the two seats
    jam: float
    call: float
    small_blind_value: float  #: when the agent plays itself
    exact: bool = True  #: false if the agent mixes its actions without stating how, so that it was sampled


def _analyse(agent: Adapter, table: TableOptions, button: int) -> list[float]:
    """Exploitability, jam, call and the small blind's value, with the values in chips."""
    game = table_game(table, agent.menu, button, solving=False)
    decisions = game.rounds[0].decisions  # one for each player
    strategies = [agent.strategy(decision.state) for decision in decisions]
    folds = [each[:, MENU_FOLD] for each in strategies]

    def strategy(player: int, board: Board, reach: Array) -> Array:
        return decision_weights(strategies[player], decisions[player], game.ranges[player])

    walker = Walker(game, np.float64)
    gap = sum(walker.value(player, RESPOND, strategy) for player in (0, 1)) / 2
    return [gap, 1 - folds[0].mean(), 1 - folds[1].mean(), walker.value(0, FOLLOW, strategy)]


def push_fold_exploitability(agent: AgentSpec, **options: Any) -> PushFoldResult:
    """How far an agent is from equilibrium when the small blind must jam or fold, over every deal and board.

    Keywords are those of `TableOptions`; the default `stack` here is 10 big blinds. An agent without
    `action_probabilities` is asked 16 times a holding, which is exact only if it is deterministic.
    """
    if not options.setdefault("push_fold", True):
        raise ValueError('exact exploitability needs push_fold, fixed stacks and episode="hand"')
    table = small_table(options, "exact exploitability", ())
    seated = seat(agent, table)
    gap, jam, call, value = np.mean(
        [_analyse(seated, table, button) for button in buttons(table)], axis=0
    ).tolist()
    return PushFoldResult(
        agent_name(agent), gap / table.big_blind, jam, call, value / table.big_blind, seated.exact
    )
