"""`river_exploitability`: what an exact best response wins on the rivers that an agent's own play reaches."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, agent_name
from poker_agents.loading import AgentSpec, seat
from poker_agents.menu_agent import sample_rows
from poker_agents.ranges import Line, decision_weights, reach, table_menu
from poker_engine.hand.events import Acted
from poker_engine.hand.state import State
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board
from poker_engine.solver.game import Game
from poker_engine.solver.passes import RESPOND
from poker_engine.solver.walk import Walker
from poker_engine.tables.hands import Hands
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import FIRST_ROW
from poker_engine.terms import Action, Street
from poker_engine.threads import thread_count
from poker_engine.validation import seed_or_entropy, whole
from poker_env.running.jobs import one_blas_thread, run_jobs, stop_if_abandoned

#: The responder does not raise again where the agent arrives less often than this. A river in a small pot
#: has tens of thousands of decisions, and nearly all of them are of that kind.
_RARE = 1e-4
_HANDS_WITHOUT_A_RIVER = 2000
_DEALS_AT_ONCE = 16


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
    exact: bool  #: false if the agent had to be sampled, and mixed its actions or left its menu


def _deals(table: TableOptions, generator: np.random.Generator) -> Iterator[State]:
    while True:
        hands = Hands.deal(
            _DEALS_AT_ONCE, int(generator.integers(2**63)), **{**table.as_dict(), "spot": table.spot}
        )
        yield from map(hands.state, range(len(hands)))


def _play_to_the_river(
    agent: Adapter, state: State, generator: np.random.Generator
) -> tuple[State, Array] | None:
    """One hand of self-play. If it leaves a decision on the river: that, and each seat's range."""
    line = Line([state], [])
    while state.to_act >= 0 and state.street is not Street.RIVER:
        chances = agent.probabilities(agent.tables([state]), FIRST_ROW)
        line.actions.append(agent.menu(state)[int(sample_rows(chances, generator.random(1))[0])])
        line.states.append(state := state.child(line.actions[-1]))
    if state.to_act < 0:
        return None
    ranges = np.array([reach(agent, line, seat) for seat in (0, 1)])
    for place, weights in enumerate(ranges):  # sampling can miss the holding that really came this way
        held = agent.place_of(state.hole(place))
        weights[held] += weights[held] == 0
    return state, ranges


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


def _measure(agent: Adapter, table: TableOptions, seed: int, number: int) -> tuple[int, float, int]:
    """One spot: the hands that it took to reach it, the chips that a best response wins, and the pot."""
    generator = np.random.default_rng([seed, number])
    for hands, state in enumerate(islice(_deals(table, generator), _HANDS_WITHOUT_A_RIVER), 1):
        stop_if_abandoned()
        if river := _play_to_the_river(agent, state, generator):
            return hands, sum(_best_response(agent, table, *river, seat) for seat in (0, 1)) / 2, river[0].pot
    raise ValueError(
        f"{agent.name} played itself for {_HANDS_WITHOUT_A_RIVER:,} hands "
        "without reaching a river with chips behind"
    )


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
    """Play the agent against itself until `spots` hands have reached the river with chips behind, and on each
    of those find the best response to it, with the ranges that its own play gives.

    `progress` is given 1 after each spot. An agent without `action_probabilities` is asked `samples` times a
    decision, and a bet of its own counts as the nearest on the menu. Other keywords are table options.
    """
    spots, seed = whole("spots", spots, 2), seed_or_entropy(seed)
    table = TableOptions.from_keywords(options)
    if table.num_players != 2 or table.episode != "hand" or table.rebuy:
        raise ValueError('river_exploitability needs two players and episode="hand"')
    if table.push_fold or len(table.config.rules.board_sizes) <= Street.RIVER:
        raise ValueError(f"{'push/fold' if table.push_fold else table.variant} has no betting on a river")
    seated, count = seat(agent, table, samples), thread_count(threads)
    count, rows = count if seated.stateless else 1, []
    jobs = run_jobs(partial(_measure, seated, table, seed), range(spots), threads=count)
    with one_blas_thread(count > 1), closing(jobs):
        for row in jobs:
            rows.append(row)
            if progress:
                progress(1)
    hands, chips, pots = np.transpose(rows)
    rate = chips.sum() / hands.sum()
    error = np.std(chips - rate * hands, ddof=1) / (hands.mean() * spots**0.5)  # of a ratio of two means
    return RiverResult(
        agent=agent_name(agent),
        bb_per_100=float(100 * rate / table.big_blind),
        ci95=float(100 * 1.96 * error / table.big_blind),
        share_of_pot=float(np.mean(chips / pots)),
        spots=spots,
        hands=int(hands.sum()),
        seed=seed,
        exact=seated.exact,
    )
