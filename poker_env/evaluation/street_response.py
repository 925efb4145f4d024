"""What a best response wins from an agent on one street, in the spots that its own play reaches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, agent_name
from poker_agents.loading import AgentSpec, seat
from poker_agents.ranges import AgentWeights, decision_weights, table_menu
from poker_agents.search.street import Method
from poker_agents.solving.games import game_from
from poker_engine.hand.events import Acted
from poker_engine.hand.state import State
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board
from poker_engine.solver.cfr import Solver
from poker_engine.solver.game import Game
from poker_engine.solver.passes import RESPOND, shares
from poker_engine.solver.walk import Walker
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Action, Street
from poker_engine.validation import seed_or_entropy
from poker_env.evaluation.spots import OverSpots, measure_spots
from poker_env.running.jobs import stop_if_abandoned

#: The responder does not raise again where the agent arrives less often than this. A river in a small pot
#: has tens of thousands of decisions, and nearly all of them are of that kind.
_RARE = 1e-4


@dataclass(frozen=True, slots=True)
class RiverResult:
    """What a best response wins on the river alone, as the mean of both seats, over all the hands dealt."""

    agent: str  #: its name
    bb_per_100: float  #: the big blinds that a best response wins in 100 hands
    ci95: float  #: the half-width of the 95% interval of that
    share_of_pot: float  #: on average, over the rivers
    spots: int  #: how many rivers were measured
    hands: int  #: how many were dealt to reach them
    seed: int  #: repeats the run
    exact: bool  #: false if the agent had to be sampled, and left its menu or was asked only once


def _best_response(agent: Adapter, table: TableOptions, root: State, ranges: Array, seat: int) -> float:
    """The chips that a best response wins from the agent in `seat`. The tree grows as the agent answers."""
    offered = table_menu(table)
    arriving = {root.history: ranges[seat] / ranges[seat].sum()}
    menus: dict[tuple[Acted, ...], dict[int, Action]] = {}
    strategies: dict[tuple[Acted, ...], Array] = {}

    def menu(state: State) -> Mapping[int, Action]:
        if (history := state.history) in menus:
            return menus[history]
        stop_if_abandoned()
        here = arriving.pop(history)
        if state.to_act == seat:
            strategy, actions = agent.strategy(state), agent.menu(state)
            actions = {i: action for i, action in actions.items() if here @ strategy[:, i]} or actions
            strategies[history] = strategy
        else:
            rare = here.sum() < _RARE
            actions = {i: action for i, action in offered(state).items() if i < FIRST_RAISE or not rare}
        for index, action in actions.items():
            if (child := state.child(action)).to_act >= 0:
                arriving[child.history] = here * strategy[:, index] if state.to_act == seat else here
        return menus.setdefault(history, actions)

    def weights(player: int, board: Board, _: Array) -> Array:
        theirs = [each for each in game.rounds[0].decisions if each.player == player]
        held = game.ranges[player]
        parts = [decision_weights(strategies[each.state.history], each, held) for each in theirs]
        return np.concatenate([np.zeros((0, held.width)), *parts])

    game = Game(root, ranges[[root.to_act, 1 - root.to_act]], menu, solving=False)
    return Walker(game, np.float64).value(int(seat == root.to_act), RESPOND, weights)


def table_with_a_river(measure: str, options: dict[str, Any]) -> TableOptions:
    table = TableOptions.from_keywords(options)
    table.require_zero_sum(measure)
    if table.episode != "hand" or table.rebuy:
        raise ValueError(f'{measure} needs episode="hand"')
    if table.push_fold or len(table.config.rules.board_sizes) <= Street.RIVER:
        raise ValueError(f"{'push/fold' if table.push_fold else table.variant} has no betting on a river")
    return table


def _response_to_a_lock(agent: Adapter, method: Method, root: State, ranges: Array, seat: int) -> float:
    """`_best_response` for an earlier street, whose later ones both players solve."""
    weights, locked = ranges[[root.to_act, 1 - root.to_act]], int(seat != root.to_act)
    game = game_from(root, weights, method.menu, method.limit(root), symmetric=False)
    solver = Solver(game, 1, method.values)
    strategy = AgentWeights(agent, game)(locked, game.root, game.ranges[locked].weights)
    for decision in game.rounds[0].decisions:
        if decision.player == locked:
            solver.lock(game.root, decision, shares(strategy[decision.edges]))
    for _ in solver.run(method.target * root.pot, method.iterations, measured=False):
        stop_if_abandoned()
    return solver.walker.value(1 - locked, RESPOND, solver.average, solver.leaves())


def street_exploitability(
    agent: Adapter, street: Street, method: Method | None, **settings: Any
) -> OverSpots:
    """On the last street the response has the table's whole menu, and is exact. Before that it needs a
    `method`, in whose tree the agent's bets count as the nearest. Settings go to `measure_spots`."""
    is_last = street + 1 == len(agent.table.config.rules.board_sizes)

    def chips_at(root: State, ranges: Array, _: object) -> float:
        if method and not is_last:
            return sum(_response_to_a_lock(agent, method, root, ranges, place) for place in (0, 1)) / 2
        chips = sum(_best_response(agent, agent.table, root, ranges, place) for place in (0, 1)) / 2
        if agent.mixed:  # a response to its samples would win from their luck too
            raise ValueError(
                f"{agent.name} mixes its actions, so this measure needs its action_probabilities"
            )
        return chips

    return measure_spots(agent, street, chips_at, **settings)


def river_exploitability(
    agent: AgentSpec,
    spots: int = 200,
    *,
    seed: int | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
    samples: int = 16,
    **options: Any,
) -> RiverResult:
    """The best response of `leaks` on the river, alone: exact on `spots` rivers of the agent's own play.

    `progress` is given 1 after each spot. An agent without `action_probabilities` is asked `samples` times a
    decision and must not mix, and a bet of its own counts as the nearest on the menu. Other keywords are
    table options.
    """
    table, seed = table_with_a_river("river_exploitability", options), seed_or_entropy(seed)
    if table.num_players != 2:
        raise ValueError(f"river_exploitability needs two players, got {table.num_players}")
    seated = seat(agent, table, samples)
    found = street_exploitability(
        seated, Street.RIVER, None, spots=spots, seed=seed, threads=threads, progress=progress
    )
    return RiverResult(agent_name(agent), *found, seed, seated.exact)
