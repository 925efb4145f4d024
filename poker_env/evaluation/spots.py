"""Spots from an agent's own play, and a measure of them as a rate over all the hands dealt."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from poker_agents.adapter import Adapter, sample_rows
from poker_agents.ranges import Line, reach
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.tree import live_seats
from poker_engine.tables.hands import Hands
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import FIRST_ROW
from poker_engine.terms import Street
from poker_engine.threads import thread_count
from poker_engine.validation import whole
from poker_env.running.intervals import ratio_half_width
from poker_env.running.jobs import solving_jobs, stop_if_abandoned

_MOST_HANDS_A_SPOT, _DEALS_AT_ONCE = 2000, 16


class NeverReached(ValueError):
    """An agent's own play does not lead to a street."""


def _deals(table: TableOptions, generator: np.random.Generator) -> Iterator[State]:
    options = table.as_dict() | {"spot": table.spot}
    while True:
        hands = Hands.deal(_DEALS_AT_ONCE, int(generator.integers(2**63)), **options)
        yield from map(hands.state, range(len(hands)))


def _play_to(
    first: Street, last: Street, agent: Adapter, state: State, generator: np.random.Generator
) -> Line | None:
    """One hand of self-play, if it gets to a decision with two players left on one of those streets."""
    line = Line([state], [])
    while state.to_act >= 0 and state.street <= last:
        if state.street >= first and len(live_seats(state)) == 2:
            return line
        chances = agent.probabilities(agent.tables([state]), FIRST_ROW)
        line.actions.append(agent.menu(state)[int(sample_rows(chances, generator.random(1))[0])])
        line.states.append(state := state.child(line.actions[-1]))
    return None


def reach_a_spot(
    agent: Adapter, street: Street, generator: np.random.Generator, or_later: bool = False
) -> tuple[int, Line]:
    """How many hands the agent played against itself until one got there, and that hand."""
    last = Street.RIVER if or_later else street
    for hands, state in enumerate(islice(_deals(agent.table, generator), _MOST_HANDS_A_SPOT), 1):
        stop_if_abandoned()
        if line := _play_to(street, last, agent, state, generator):
            return hands, line
    raise NeverReached(
        f"{agent.name} played itself for {_MOST_HANDS_A_SPOT:,} hands "
        f"without reaching a {street.name.lower()} with two players and chips behind"
    )


def ranges_after(agent: Adapter, line: Line) -> Array:
    """`[seats, holdings]`, for the seats that are still in the hand."""
    ranges = np.zeros((line.now.num_seats, len(agent.holdings)))
    for seat in live_seats(line.now):
        ranges[seat], held = reach(agent, line, seat), agent.place_of(line.now.hole(seat))
        if not ranges[seat, held]:  # sampling can miss the holding that really came this way
            ranges[seat, held] = 1
    return ranges


class OverSpots(NamedTuple):
    """A measure of some spots, as a rate over all the hands that were dealt to reach them."""

    bb_per_100: float
    ci95: float
    share_of_pot: float
    spots: int
    hands: int


def measure_spots(
    agent: Adapter,
    street: Street,
    chips_at: Callable[[State, Array, np.random.Generator], float],
    spots: int,
    seed: int,
    threads: int | None,
    progress: Callable[[int], object] | None,
    or_later: bool = False,
) -> OverSpots:
    """Let an agent play itself to the start of a street, and give `chips_at` each spot and its ranges.

    With `or_later`, a hand that is down to two players only after that street counts from there.
    """

    def measure(number: int) -> tuple[int, float, int]:
        generator = np.random.default_rng([seed, number])
        hands, line = reach_a_spot(agent, street, generator, or_later)
        return hands, chips_at(line.now, ranges_after(agent, line), generator), line.now.pot

    spots, threads, rows = whole("spots", spots, 2), thread_count(threads), []
    threads = threads if agent.stateless else 1
    with solving_jobs(measure, range(spots), threads) as jobs:
        for row in jobs:
            rows.append(row)
            if progress:
                progress(1)
    hands, chips, pots = np.transpose(rows)
    rate, unit = chips.sum() / hands.sum(), agent.table.big_blind / 100
    width, share = ratio_half_width(chips, hands) / unit, np.mean(chips / pots)
    return OverSpots(float(rate / unit), float(width), float(share), spots, int(hands.sum()))
