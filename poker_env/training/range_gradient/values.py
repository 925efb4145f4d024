"""What each action is worth to each holding, worked out from the ends of a tree back to its root.

A value is the seat's result for the whole hand, in big blinds, given its holding and the others' ranges.
Every sampled quantity is a guess plus a correction for what was followed, so a poor guess costs only noise:

- For the seat to act, the guess is the network's own estimate of the action.
- For the others, it is the *showdown value*: what they would get if everybody called and then checked.
- A new street's luck, which is the change in the equities, is taken out again.

With three players or more, a holding's chance to win a pot is the product of its chances against each range.
That leaves out the cards that the opponents take from each other.
"""

from typing import NamedTuple

import numpy as np

from poker_engine.compiled.bits import f32, has
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import kernel, rule
from poker_engine.rules.menu import MENU_CALL, MENU_FOLD
from poker_engine.rules.records import Array
from poker_env.training.range_gradient.deals import HOLDINGS
from poker_env.training.range_gradient.trees import Decisions, Nodes

_LARGEST_CORRECTION = f32(4)  # times the action's chance, as in Retrace: less noise, for a little bias
_OUT_OF_RANGE = f32(0.15)  # the weight of the holdings as dealt: a deviation must be played well too
_RARE = f32(0.02)  # an action that the range takes less often gets no further boost
_SHAPING = f32(0.1)  # the weight of `_shape`
_LIMP_PENALTY, _OVERBET_PENALTY, _RAISE_PENALTY = 5.0, 1.5, 1.2  # in logits
#: Multiplies the entropy bonus, by street: with no bet to face, and facing one. An exploiter feeds on the
#: network's errors late in a hand, and a softer choice moves less with them.
_ENTROPY_FACTORS = np.array([[1, 1, 1.7, 3], [1, 1.5, 3.5, 6]], np.float32)


class Weights(NamedTuple):
    """Of the terms beside the policy's own gain."""

    entropy: float
    barrier: float
    estimates: float


class _Work(NamedTuple):
    possible: Array  # `[nodes, holdings]`: how much of the node's range shares no card with a holding
    equity: Array  # `[nodes, streets, holdings]`: of a holding against that range
    values: Array  # `[nodes, seats, holdings]`
    showdown: Array  # `[decisions, seats, holdings]`
    scale: Array  # `[decisions, actions]`: the unit of an action's estimate, and 0 if it is masked
    entropy_factors: Array  # `[decisions]`: multiplies the entropy bonus
    found: Array  # `[decisions, actions, holdings]`: the value of an action that was followed
    followed: Array  # `[decisions, actions]`: which those are
    rows: Array  # room for three rows of holdings


@rule
def _fill(row: Array, value: float) -> None:
    for i in range(HOLDINGS):
        row[i] = value


@rule
def _beats(nodes: Nodes, work: _Work, node: int, street: int, rivals: int, chips: float, out: Array) -> None:
    """`chips` times each holding's chance to beat all of these seats."""
    _fill(out, chips)
    for rival in each(rivals):
        equity = work.equity[nodes.latest[node, rival], street]
        for i in range(HOLDINGS):
            out[i] *= equity[i]


@rule
def _guess(nodes: Nodes, work: _Work, node: int, estimates: Array) -> None:
    """Turn the network's outputs into values, and start every seat at its showdown value."""
    live, seat, pot = nodes.live[node], nodes.seat[node], f32(0)
    for matched in nodes.matched[node]:
        pot += matched
    for player in each(live):
        showdown, values = work.showdown[node, player], work.values[node, player]
        _beats(nodes, work, node, nodes.street[node], live & ~(1 << player), pot, showdown)
        matched = nodes.matched[node, player]
        for i in range(HOLDINGS):
            values[i] = showdown[i] = showdown[i] - matched
    showdown = work.showdown[node, seat]
    for action in range(len(estimates)):
        row, scale = estimates[action], work.scale[node, action]
        for i in range(HOLDINGS):
            row[i] = showdown[i] + scale * row[i]
    _fill(estimates[MENU_FOLD], -nodes.committed[node, seat])


@rule
def _value_before(nodes: Nodes, work: _Work, node: int, player: int, out: Array) -> None:
    """A seat's value at a node, as it was before any new cards."""
    share, street, before = work.rows[1], nodes.street[node], nodes.street[nodes.parent[node]]
    _fill(out, -nodes.committed[node, player])
    if nodes.seat[node] >= 0 and has(nodes.live[node], player):
        values = work.values[node, player]
        for i in range(HOLDINGS):
            out[i] = values[i]
    for pot in range(nodes.pots.shape[1]):
        if not has(nodes.contenders[node, pot], player):
            continue
        chips, rivals = nodes.pots[node, pot], nodes.contenders[node, pot] & ~(1 << player)
        if nodes.seat[node] < 0:
            _beats(nodes, work, node, street, rivals, chips, share)
            for i in range(HOLDINGS):
                out[i] += share[i]
        for rival in each(rivals if street > before else 0):
            _beats(nodes, work, node, before, rivals & ~(1 << rival), chips, share)
            equity = work.equity[nodes.latest[node, rival]]
            now, then = equity[street], equity[before]
            for i in range(HOLDINGS):
                out[i] -= share[i] * (now[i] - then[i])


@rule
def _correct_parent(
    nodes: Nodes, work: _Work, node: int, policy: Array, estimates: Array, errors: Array
) -> None:
    parent, action, found = nodes.parent[node], nodes.action[node], work.rows[0]
    seat, weight = nodes.seat[parent], f32(1) / nodes.followed[node]
    after, before = work.possible[node], work.possible[nodes.latest[parent, seat]]
    for player in each(nodes.live[parent] & ~(1 << seat)):
        _value_before(nodes, work, node, player, found)
        values, guess = work.values[parent, player], work.showdown[parent, player]
        chance = weight * nodes.frequency[node]
        for i in range(HOLDINGS):
            values[i] += chance * after[i] / before[i] * (found[i] - guess[i])
    if action != MENU_FOLD:
        found, work.followed[parent, action] = work.found[parent, action], True
        _value_before(nodes, work, node, seat, found)
        chances, estimate, error = policy[parent, action], estimates[parent, action], errors[parent, action]
        for i in range(HOLDINGS):
            error[i] = found[i] - estimate[i]
            estimate[i] += error[i] * weight / max(chances[i] * weight / _LARGEST_CORRECTION, f32(1))


@rule
def _mean(policy: Array, amounts: Array, out: Array) -> None:
    """For each holding, the mean over the actions."""
    _fill(out, 0)
    for action in range(len(policy)):
        chances, row = policy[action], amounts[action]
        for i in range(HOLDINGS):
            out[i] += chances[i] * row[i]


@kernel
def _back_up(nodes: Nodes, work: _Work, policy: Array, estimates: Array, errors: Array) -> None:
    for node in range(len(policy)):
        _guess(nodes, work, node, estimates[node])
    for node in range(len(nodes.seat) - 1, -1, -1):
        if nodes.seat[node] >= 0:
            _mean(policy[node], estimates[node], work.values[node, nodes.seat[node]])
        if nodes.parent[node] >= 0:
            _correct_parent(nodes, work, node, policy, estimates, errors)


@kernel
def _write_gradients(
    nodes: Nodes, work: _Work, policy: Array, outputs: Array, frequencies: Array, terms: Weights, out: Array
) -> None:
    logits, estimates, gradients, errors = outputs[0], outputs[1], out[0], out[1]
    mean_logit, total, weights = work.rows[0], work.rows[1], work.rows[2]
    for node in range(len(policy)):
        value, unit, legal = work.values[node, nodes.seat[node]], f32(1), f32(0)
        bonus = terms.entropy * work.entropy_factors[node]
        _weigh(nodes, work, node, weights)
        for chips in nodes.pots[node]:
            unit += chips
        for scale in work.scale[node]:
            legal += f32(scale > 0)
        _mean(policy[node], logits[node], mean_logit)
        _fill(total, 0)
        for action in range(policy.shape[1]):
            scale = work.scale[node, action]
            if not scale:
                continue
            chances, worth, logit = policy[node, action], estimates[node, action], logits[node, action]
            row, error = gradients[node, action], errors[node, action]
            boost = f32(1) / (scale * np.sqrt(frequencies[node, action] + _RARE))
            entropy, barrier, fit = bonus * unit, terms.barrier * unit, terms.estimates / scale
            for i in range(HOLDINGS):
                gain = worth[i] - value[i] - entropy * (logit[i] - mean_logit[i]) - barrier * legal
                row[i] = weights[i] * boost * (chances[i] * gain + barrier)
            if work.followed[node, action]:
                leads = work.found[node, action]
                for i in range(HOLDINGS):
                    leads[i] = (leads[i] - value[i]) / scale - bonus * (logit[i] - mean_logit[i])
                _shape(leads, weights, chances, frequencies[node, action], row)
            for i in range(HOLDINGS):
                total[i] += row[i]
                error[i] *= weights[i] * fit
        # Adding one number to all of a holding's logits changes nothing.
        for action in range(policy.shape[1]):
            chances, row = policy[node, action], gradients[node, action]
            for i in range(HOLDINGS):
                row[i] -= chances[i] * total[i]


@rule
def _shape(leads: Array, weights: Array, chances: Array, frequency: float, row: Array) -> None:
    """Move a rare action to the holdings that lose least by it, and leave it as rare as it is.

    The gradient alone is too faint to do that. The answer to a huge bet would then be learned against any two
    cards, and would call far too often.
    """
    everyone, takers, lead = f32(0), f32(1e-12), f32(0)
    for i in range(HOLDINGS):
        everyone += weights[i]
        takers += weights[i] * chances[i]
        lead += weights[i] * chances[i] * leads[i]
    factor, mean = _SHAPING * _RARE / (frequency + _RARE) * everyone / takers, lead / takers
    for i in range(HOLDINGS):
        row[i] += factor * weights[i] * chances[i] * (leads[i] - mean)


def _logit_penalties(decisions: Decisions, unit: Array, raising_late: Array) -> Array:
    """What to add to the logits where the entropy is counted, so that it does not pay for poor habits.

    Those are limps, bets that make the pot over four times as large, and raises from the flop on.
    """
    penalties: Array = _OVERBET_PENALTY * np.log(np.maximum(decisions.pots_after / (4 * unit), 1))
    penalties[:, MENU_CALL] += _LIMP_PENALTY * decisions.limps
    penalties[raising_late, MENU_CALL + 1 :] += _RAISE_PENALTY
    return penalties[:, :, None]


@rule
def _weigh(nodes: Nodes, work: _Work, node: int, out: Array) -> None:
    """Each holding's weight in the loss."""
    own, dealt, total = nodes.range[nodes.latest[node, nodes.seat[node]]], nodes.range[0], f32(0)
    for i in range(HOLDINGS):
        out[i] = own[i] + _OUT_OF_RANGE * dealt[i]
    for rival in each(nodes.live[node] & ~(1 << nodes.seat[node])):
        possible = work.possible[nodes.latest[node, rival]]
        for i in range(HOLDINGS):
            out[i] *= possible[i]
    for i in range(HOLDINGS):
        total += out[i]
    factor = np.sqrt(nodes.budget[node]) / total
    for i in range(HOLDINGS):
        out[i] *= factor


def output_gradients(
    nodes: Nodes, matchups: Array, decisions: Decisions, outputs: Array, terms: Weights
) -> tuple[Array, Array]:
    """The gradients to ascend for a tree's `outputs`, and the values `[seats, holdings]` at its root.

    `outputs` is `[2, decisions, actions, holdings]`: the logits and the estimates. Both are overwritten.
    The policy gradient of an action is divided by the root of how often the range takes it. That leaves the
    equilibrium where it is, and lets an action that has died out come back.
    """
    policy, pots_after = decisions.policy, decisions.pots_after
    count, (size, seats) = len(policy), nodes.latest.shape
    against = (nodes.range @ matchups.reshape(HOLDINGS, -1)).reshape(size, -1, HOLDINGS)
    possible = against[:, 0] + f32(1e-20)
    unit = nodes.pots[:count].sum(axis=1, keepdims=True) + 1
    facing, streets = pots_after[:, MENU_FOLD] > 0, nodes.street[:count]
    work = _Work(
        possible,
        equity=against[:, 1:] * (1 / possible[:, None]),
        values=np.empty((count, seats, HOLDINGS), np.float32),
        showdown=np.empty((count, seats, HOLDINGS), np.float32),
        scale=np.sqrt(unit * (pots_after + 1)) * (pots_after > 0),
        entropy_factors=_ENTROPY_FACTORS[facing.astype(int), streets],
        found=np.empty_like(policy),
        followed=np.zeros(pots_after.shape, np.bool_),
        rows=np.empty((3, HOLDINGS), np.float32),
    )
    out = np.zeros_like(outputs)
    outputs[0] += _logit_penalties(decisions, unit, facing & (streets > 0))
    _back_up(nodes, work, policy, outputs[1], out[1])
    _write_gradients(nodes, work, policy, outputs, decisions.frequencies, Weights(*f32(terms)), out)
    return out, work.values[0]
