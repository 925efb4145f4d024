"""`river_exploitability`: what an exact best response wins on the rivers that an agent's own play reaches."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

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
from poker_env.running.intervals import ratio_half_width
from poker_env.running.jobs import one_blas_thread, run_jobs, stop_if_abandoned

#: The responder does not raise again where the agent arrives less often than this. A river in a small pot
#: has tens of thousands of decisions, and nearly all of them are of that kind.
_RARE = 1e-4
_HANDS_WITHOUT_A_RIVER = 2000  # or a turn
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
    exact: bool  #: false if the agent had to be sampled, and left its menu or was asked only once


def _deals(table: TableOptions, generator: np.random.Generator) -> Iterator[State]:
    while True:
        hands = Hands.deal(
            _DEALS_AT_ONCE, int(generator.integers(2**63)), **{**table.as_dict(), "spot": table.spot}
        )
        yield from map(hands.state, range(len(hands)))


def _play_to(
    street: Street, agent: Adapter, state: State, generator: np.random.Generator
) -> tuple[State, Array] | None:
    """One hand of self-play. If it leaves a decision on that street: that, and each seat's range."""
    line = Line([state], [])
    while state.to_act >= 0 and state.street < street:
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


class OverSpots(NamedTuple):
    """A measure of some spots, as a rate over all the hands that were dealt to reach them."""

    bb_per_100: float
    ci95: float
    share_of_pot: float
    spots: int
    hands: int


def table_with_a_river(measure: str, options: dict[str, Any]) -> TableOptions:
    table = TableOptions.from_keywords(options)
    table.require_zero_sum(measure)
    if table.num_players != 2 or table.episode != "hand" or table.rebuy:
        raise ValueError(f'{measure} needs two players and episode="hand"')
    if table.push_fold or len(table.config.rules.board_sizes) <= Street.RIVER:
        raise ValueError(f"{'push/fold' if table.push_fold else table.variant} has no betting on a river")
    return table


def measure_spots(
    agent: Adapter,
    street: Street,
    chips_at: Callable[[State, Array, np.random.Generator], float],
    spots: int,
    seed: int,
    threads: int | None,
    progress: Callable[[int], object] | None,
) -> OverSpots:
    """Let an agent play itself to the start of a street, and give `chips_at` each spot and its ranges."""

    def measure(number: int) -> tuple[int, float, int]:
        generator = np.random.default_rng([seed, number])
        for hands, state in enumerate(islice(_deals(agent.table, generator), _HANDS_WITHOUT_A_RIVER), 1):
            stop_if_abandoned()
            if spot := _play_to(street, agent, state, generator):
                return hands, chips_at(*spot, generator), spot[0].pot
        raise ValueError(
            f"{agent.name} played itself for {_HANDS_WITHOUT_A_RIVER:,} hands "
            f"without reaching a {street.name.lower()} with chips behind"
        )

    spots, threads, rows = whole("spots", spots, 2), thread_count(threads), []
    threads = threads if agent.stateless else 1
    with one_blas_thread(threads > 1), closing(run_jobs(measure, range(spots), threads=threads)) as jobs:
        for row in jobs:
            rows.append(row)
            if progress:
                progress(1)
    hands, chips, pots = np.transpose(rows)
    rate, unit = chips.sum() / hands.sum(), agent.table.big_blind / 100
    width, share = ratio_half_width(chips, hands) / unit, np.mean(chips / pots)
    return OverSpots(float(rate / unit), float(width), float(share), spots, int(hands.sum()))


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
    decision and must not mix, and a bet of its own counts as the nearest on the menu. Other keywords are
    table options.
    """
    table, seed = table_with_a_river("river_exploitability", options), seed_or_entropy(seed)
    seated = seat(agent, table, samples)

    def best_response(root: State, ranges: Array, _: object) -> float:
        chips = sum(_best_response(seated, table, root, ranges, place) for place in (0, 1)) / 2
        if seated.mixed:  # a response to its samples would win from their luck too
            raise ValueError(
                f"{seated.name} mixes its actions, so this measure needs its action_probabilities"
            )
        return chips

    found = measure_spots(seated, Street.RIVER, best_response, spots, seed, threads, progress)
    return RiverResult(agent_name(agent), *found, seed, seated.exact)
