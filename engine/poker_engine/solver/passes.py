"""The two passes over one betting round on one board: reach goes down, and values come up.

Every matrix has a column for each holding of one player. A holding's *reach* is its weight in the range
times the chance that it plays to a node. Its *value* is what it wins there, summed over the opponent's reach.
A strategy is given as *weights*, a row for each action: they are played in proportion to their positive
parts, which suits regrets, sums of strategies and plain probabilities alike. Learning has
three *rates*: the `share` of this strategy in the sums, how much of a regret to `keep`, and the `dither` of
`store_rounded`.
"""

from typing import Any

import numpy as np

from poker_engine.compiled.bits import i64, u64
from poker_engine.compiled.jit import kernel, routine, rule
from poker_engine.rules.records import Array
from poker_engine.solver.lanes import LANES, if_above, load, splat, store, store_rounded
from poker_engine.solver.showdowns import value_endings

#: What the walking player does at its own nodes: the best action, its strategy, or that and a regret update.
RESPOND, FOLLOW, LEARN = range(3)
#: The steps of a visit to a board, as bits.
DOWN, ENDINGS, UP = 1, 2, 4
_TINY = 1e-18  # anything less counts as zero, as denormal floats are slow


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
def _split(node: Any, actions: int, matrices: Any, rates: Any, start: int, stop: int) -> None:
    (weights, reach, sums), (share, _, dither) = matrices, rates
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
            if share:
                summed = load(sums, edge + action, at) + part * splat(sums, share)
                store_rounded(sums, edge + action, at, summed, dither)


@routine
def _descend(nodes: Array, player: int, matrices: Any, rates: Any, start: int, stop: int) -> None:
    """Fill in `player`'s reach below its entry rows, in the columns from `start` to `stop`.

    `matrices` are its weights, its reach, and sums that gain a share of each action's reach.
    """
    for node in nodes:
        if node.player == player:
            # Most nodes have two or three actions, and with a constant there the loops over them unroll.
            if node.num_actions == 2:
                _split(node, 2, matrices, rates, start, stop)
            elif node.num_actions == 3:
                _split(node, 3, matrices, rates, start, stop)
            else:
                _split(node, node.num_actions, matrices, rates, start, stop)


@rule
def _follow(node: Any, actions: int, matrices: Any, learn: bool, rates: Any, start: int, stop: int) -> None:
    (weights, values), (_, keep, dither) = matrices, rates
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
            regret = load(weights, edge + action, at)
            halved = if_above(splat(values, -_TINY), regret, splat(values, 0.5), zero)
            regret = regret * if_above(regret, zero, splat(values, keep), halved)
            regret += load(values, child + action, at) - mean
            store_rounded(weights, edge + action, at, regret, dither)


@routine
def _ascend(nodes: Array, player: int, matrices: Any, mode: int, rates: Any, start: int, stop: int) -> None:
    """Fill in `player`'s values above the leaves. `matrices` are its weights and its values.

    In LEARN mode the weights are regrets: `keep` of a positive one is kept, and half of a negative one.
    """
    values = matrices[1]
    for number in range(len(nodes) - 1, -1, -1):
        node = nodes[number]
        actions, child, row, mine = node.num_actions, node.first_child, node.value_row, node.player == player
        own_mode = FOLLOW if node.locked else mode
        if not mine or own_mode == RESPOND:
            for action in range(actions):
                for at in range(start, stop, LANES):
                    value = load(values, child + action, at)
                    if action:
                        so_far = load(values, row, at)
                        value = if_above(value, so_far, value, so_far) if mine else so_far + value
                    store(values, row, at, value)
        elif actions == 2:
            _follow(node, 2, matrices, own_mode == LEARN, rates, start, stop)
        elif actions == 3:
            _follow(node, 3, matrices, own_mode == LEARN, rates, start, stop)
        else:
            _follow(node, actions, matrices, own_mode == LEARN, rates, start, stop)


@rule
def _part_of(count: int, part: int, parts: int) -> tuple[int, int]:
    return count * part // parts, count * (part + 1) // parts


@kernel
def visit(
    task: Any, betting: Any, cards: Any, weights: Any, rows: Any, steps: int, part: int, parts: int
) -> None:
    """Take some of the steps over one round on one board. The parts of a step may run at the same time.

    One call does all three in a last round, as in a small game the calls would take longer than the work.
    """
    player, mode, rates = task
    nodes, endings = betting
    ranked, possible = cards
    entering, theirs, their_sums, mine = weights
    reach, values, scratch = rows
    if steps & DOWN:
        start, stop = _part_of(reach.shape[1] // LANES, part, parts)
        for entry in range(len(entering)):
            for column in range(u64(start * LANES), u64(stop * LANES)):
                reach[entry, column] = entering[entry, column] * possible[column]
        _descend(nodes, 1 - player, (theirs, reach, their_sums), rates, start * LANES, stop * LANES)
    if steps & ENDINGS:
        start, stop = _part_of(len(endings[0]), part, parts)
        value_endings(endings, ranked, reach, values, scratch[part], start, stop)
    if steps & UP:
        start, stop = _part_of(values.shape[1] // LANES, part, parts)
        _ascend(nodes, player, (mine, values), mode, rates, start * LANES, stop * LANES)


@kernel
def learn(sides: Any, rates: Array) -> None:
    """An iteration of a one-round game for each row of `rates`. `sides` has each player's arguments."""
    for iteration in range(len(rates)):
        for player in range(2):
            betting, cards, weights, rows = sides[player]
            task = player, i64(LEARN), (rates[iteration, 0], rates[iteration, 1], i64(0))
            visit(task, betting, cards, weights, rows, i64(DOWN | ENDINGS | UP), i64(0), i64(1))


@kernel
def collect(values: Array, possible: Array, images: Array, total: Array) -> None:
    """Add one board's values to `total`, and again for each row of `images`, which moves the columns."""
    for row in range(len(total)):
        for column in range(len(possible)):
            total[row, column] += values[row, column] * possible[column]
        for image in images:
            for column in range(len(possible)):
                total[row, image[column]] += values[row, column] * possible[column]
