"""The two passes over one betting round on one board: reach goes down, and values come up.

Every matrix has a column for each holding of one player. A holding's *reach* is its weight in the range
times the chance that it plays to a node. Its *value* is what it wins there, summed over the opponent's reach.
A strategy is given as *weights*, a row for each action: they are played in proportion to their positive
parts, which suits regrets, sums of strategies and plain probabilities alike.
"""

from typing import Any, NamedTuple

import numpy as np

from poker_engine.compiled.bits import i64, u64
from poker_engine.compiled.jit import kernel, routine, rule
from poker_engine.rules.records import Array
from poker_engine.solver.lanes import LANES, if_above, load, splat, store, store_rounded
from poker_engine.solver.showdowns import Cards, value_endings
from poker_engine.solver.tree import ALL_LOCKED, Endings

#: What the walking player does at its own nodes: the best action, its strategy, or that and a regret update.
RESPOND, FOLLOW, LEARN = range(3)
#: The steps of a visit to a board, as bits.
DOWN, ENDINGS, UP = 1, 2, 4
_TINY = 1e-18  # anything less counts as zero, as denormal floats are slow


class Rates(NamedTuple):
    """How one iteration learns."""

    share: float = 0.0  #: of the opponent's present strategy, to add to its sums
    keep: float = 0.0  #: of the player's positive regrets
    dither: int = 0  #: for `store_rounded`


class Betting(NamedTuple):
    """One round, as one player walks it on one board."""

    nodes: Array  #: `NODE`s, parents first
    free: Array  #: `[row, column]`: at the decisions that lock only some holdings, 1 for each of the others
    endings: Endings


class Weights(NamedTuple):
    """All are `[edge, column]`, but for the opponent's reach at each entry."""

    entering: Array
    theirs: Array
    their_sums: Array
    mine: Array


class Rows(NamedTuple):
    """Scratch space. Each thread borrows its own."""

    reach: Array  #: the opponent's, `[reach row, column]`
    values: Array  #: the player's, `[value row, column]`
    sweeps: Array  #: `[part, row, lane]`


class Visit(NamedTuple):
    """All that the passes need for one player, in one round on one board."""

    player: int
    mode: int
    rates: Rates
    betting: Betting
    cards: Cards
    weights: Weights
    rows: Rows


def shares(weights: Array) -> Array:
    """The chances that the weights of one decision, `[actions, holdings]`, stand for in the passes."""
    positive = np.where(weights > _TINY, weights, 0)
    positive += ~positive.any(axis=0)
    chances: Array = positive / positive.sum(axis=0)
    return chances


@rule
def _positive(weights: Array, row: int, column: int) -> Any:
    weight = load(weights, row, column)
    return if_above(weight, splat(weights, _TINY), weight, splat(weights, 0))


@rule
def _split(
    node: Any, actions: int, given: Weights, reach: Array, rates: Rates, start: int, stop: int
) -> None:
    weights, sums = given.theirs, given.their_sums
    zero, one, tiny = splat(reach, 0), splat(reach, 1), splat(reach, _TINY)
    edge, source, target = node.first_edge, node.reach_row, len(reach) - len(weights) + node.first_edge
    for at in range(start, stop, LANES):
        total = zero
        for action in range(actions):
            total += _positive(weights, edge + action, at)
        even = if_above(total, zero, zero, one)  # with no weight at all, every action gets the same
        scale = load(reach, source, at) / (total + even * splat(reach, actions))
        for action in range(actions):
            part = (_positive(weights, edge + action, at) + even) * scale
            part = if_above(part, tiny, part, zero)
            store(reach, target + action, at, part)
            if rates.share:
                summed = load(sums, edge + action, at) + part * splat(sums, rates.share)
                store_rounded(sums, edge + action, at, summed, rates.dither)


@routine
def _descend(
    nodes: Array, player: int, given: Weights, reach: Array, rates: Rates, start: int, stop: int
) -> None:
    """Fill in `player`'s reach below its entry rows, and add a share of it to the sums, in some columns."""
    for node in nodes:
        if node.player == player:
            # Most nodes have two or three actions, and with a constant there the loops over them unroll.
            if node.num_actions == 2:
                _split(node, 2, given, reach, rates, start, stop)
            elif node.num_actions == 3:
                _split(node, 3, given, reach, rates, start, stop)
            else:
                _split(node, node.num_actions, given, reach, rates, start, stop)


@rule
def _discounted(regret: Any, like: Array, rates: Rates) -> Any:
    """`rates.keep` of a positive regret, and half of a negative one."""
    zero = splat(like, 0)
    halved = if_above(splat(like, -_TINY), regret, splat(like, 0.5), zero)
    return regret * if_above(regret, zero, splat(like, rates.keep), halved)


@rule
def _follow(
    node: Any, actions: int, weights: Array, values: Array, learn: bool, rates: Rates, start: int, stop: int
) -> None:
    zero, edge, child, row = splat(values, 0), node.first_edge, node.first_child, node.value_row
    for at in range(start, stop, LANES):
        total = weighted = plain = zero
        for action in range(actions):
            weight, value = _positive(weights, edge + action, at), load(values, child + action, at)
            total += weight
            weighted += weight * value
            plain += value
        mean = if_above(total, zero, weighted, plain) / if_above(total, zero, total, splat(values, actions))
        store(values, row, at, mean)
        for action in range(actions if learn else 0):
            regret = _discounted(load(weights, edge + action, at), values, rates)
            regret += load(values, child + action, at) - mean
            store_rounded(weights, edge + action, at, regret, rates.dither)


@rule
def _adapt_free_holdings(node: Any, on: Visit, start: int, stop: int) -> None:
    """At a decision that was followed as if all were locked, let the other holdings learn or respond."""
    weights, values, zero = on.weights.mine, on.rows.values, splat(on.rows.values, 0)
    for at in range(start, stop, LANES):
        free, mean = load(on.betting.free, node.locked, at), load(values, node.value_row, at)
        for action in range(node.num_actions):
            value = load(values, node.first_child + action, at)
            if on.mode == LEARN:
                weight = load(weights, node.first_edge + action, at)
                regret = if_above(free, zero, _discounted(weight, values, on.rates) + value - mean, weight)
                store_rounded(weights, node.first_edge + action, at, regret, on.rates.dither)
            elif on.mode == RESPOND:
                mean = if_above(free, zero, if_above(value, mean, value, mean), mean)
        store(values, node.value_row, at, mean)


@routine
def _ascend(on: Visit, start: int, stop: int) -> None:
    """Fill in the player's values above the endings. In LEARN mode its weights are regrets."""
    nodes, weights, values, rates = on.betting.nodes, on.weights.mine, on.rows.values, on.rates
    for number in range(len(nodes) - 1, -1, -1):
        node = nodes[number]
        actions, child, row = node.num_actions, node.first_child, node.value_row
        mine, mode = node.player == on.player, FOLLOW if node.locked else on.mode
        if not mine or mode == RESPOND:
            for action in range(actions):
                for at in range(start, stop, LANES):
                    value = load(values, child + action, at)
                    if action:
                        so_far = load(values, row, at)
                        value = if_above(value, so_far, value, so_far) if mine else so_far + value
                    store(values, row, at, value)
        elif actions == 2:
            _follow(node, 2, weights, values, mode == LEARN, rates, start, stop)
        elif actions == 3:
            _follow(node, 3, weights, values, mode == LEARN, rates, start, stop)
        else:
            _follow(node, actions, weights, values, mode == LEARN, rates, start, stop)
        if mine and node.locked and node.locked != ALL_LOCKED:
            _adapt_free_holdings(node, on, start, stop)


@rule
def _part_of(count: int, part: int, parts: int) -> tuple[int, int]:
    return count * part // parts, count * (part + 1) // parts


@kernel
def visit(on: Visit, steps: int, part: int, parts: int) -> None:
    """Take some of the steps over one round on one board. The parts of a step may run at the same time.

    One call does all three in a last round, as in a small game the calls would take longer than the work.
    """
    reach, values, sweeps = on.rows
    if steps & DOWN:
        entering, possible = on.weights.entering, on.cards.possible
        start, stop = _part_of(reach.shape[1] // LANES, part, parts)
        for entry in range(len(entering)):
            for column in range(u64(start * LANES), u64(stop * LANES)):
                reach[entry, column] = entering[entry, column] * possible[column]
        _descend(on.betting.nodes, 1 - on.player, on.weights, reach, on.rates, start * LANES, stop * LANES)
    if steps & ENDINGS:
        start, stop = _part_of(len(on.betting.endings.value_rows), part, parts)
        value_endings(on.betting.endings, on.cards, reach, values, sweeps[part], start, stop)
    if steps & UP:
        start, stop = _part_of(values.shape[1] // LANES, part, parts)
        _ascend(on, start * LANES, stop * LANES)


@kernel
def learn(visits: tuple[Visit, Visit], rates: Array) -> None:
    """An iteration of a one-round game for each row of `rates`, which is a share and a keep."""
    for iteration in range(len(rates)):
        now = Rates(rates[iteration, 0], rates[iteration, 1], i64(0))
        for on in visits:
            step = Visit(on.player, on.mode, now, on.betting, on.cards, on.weights, on.rows)
            visit(step, i64(DOWN | ENDINGS | UP), i64(0), i64(1))


@kernel
def collect(values: Array, possible: Array, images: Array, total: Array) -> None:
    """Add one board's values to `total`, and again for each row of `images`, which moves the columns."""
    for row in range(len(total)):
        for column in range(len(possible)):
            total[row, column] += values[row, column] * possible[column]
        for image in images:
            for column in range(len(possible)):
                total[row, image[column]] += values[row, column] * possible[column]


@kernel
def weigh_leaves(rows: Array, leaves: Array, player: int, places: Array, values: Array) -> None:
    """At a leaf, `values` has the weight that each holding can meet. Multiply it by what the holding wins."""
    for leaf in range(len(rows)):
        weights, chips = values[rows[leaf]], leaves[leaf, player]
        for column in range(len(places)):
            weights[column] *= chips[u64(places[column])]
