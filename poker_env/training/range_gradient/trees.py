"""Growing a sample of each deal's betting tree, by the engine's rules, with a range for every seat.

A node has a *budget*: how many hands it stands for. The root's is shared out among the actions by how often
the range takes them. An action whose share is less than one hand is followed only by chance, unless it ends
the hand, which costs nothing to follow.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from poker_engine.compiled.bits import f32
from poker_engine.compiled.jit import kernel
from poker_engine.rules.pots import MAIN_POT, next_pot
from poker_engine.rules.records import SHOWDOWN, Array, table_at
from poker_engine.tables.tables import Tables
from poker_env.training.buffers import rows_of
from poker_env.training.range_gradient.deals import Deals

_ROOT_BUDGET = 20
_EXPLORING = 0.15  # the part of a budget that is shared out evenly, so that rare bets get an answer too
_GROWTH = 1.25  # how many actions a node follows at the least, on average
_LEAST_WEIGHT = f32(1e-12)  # of a holding in a range, which keeps the numbers out of the slow subnormals
ENDED = 4  #: in place of a street
#: From unfinished hands and their deals to the features `[n, f]` and the chances `[n, actions, holdings]`.
Policy = Callable[[Tables, Array], tuple[Array, Array]]


class Nodes(NamedTuple):
    """The states of the betting, one a row. Amounts are in big blinds."""

    deal: Array
    parent: Array  # -1 at a root
    action: Array  # which led here
    followed: Array  # the chance that the action was followed
    frequency: Array  # how often the parent's range takes the action
    budget: Array
    range: Array  # `[n, holdings]`, summing to 1: that of the seat which took the action
    latest: Array  # `[n, seats]`: the node that has each seat's range
    seat: Array  # to act, or -1
    street: Array  # at the end of a hand, that of the showdown, or else 0
    live: Array  # the seats that have not folded, one bit each
    committed: Array  # `[n, seats]`
    matched: Array  # `[n, seats]`: what each seat would have put in, if all that are live called
    pots: Array  # `[n, seats]`: the main pot, the side pots, and then zeros
    contenders: Array  # `[n, seats]`: who can win each of those, one bit each


class Decisions(NamedTuple):
    """More about the nodes at which a seat is to act."""

    features: Array
    policy: Array  # `[n, actions, holdings]`
    frequencies: Array  # `[n, actions]`: of the range as a whole
    pots_after: Array  # `[n, actions]`, and 0 where the action is masked
    limps: Array  # whether a call would be a limp from outside the blinds


class Tree(NamedTuple):
    """One deal's part of a `Forest`, in which `parent` and `latest` count from its first node."""

    nodes: Nodes
    rows: slice  #: of the forest's decisions, which are also the tree's first nodes
    streets: list[slice]  #: of those decisions


class Forest(NamedTuple):
    decisions: Decisions
    trees: list[Tree]


@kernel
def _write_pots(tables: Array, settings: Array, pots: Array, contenders: Array) -> None:
    for row in range(len(tables)):
        hand, floor = table_at(tables, row).hand, MAIN_POT
        left = hand.pot
        for number in range(pots.shape[1]):
            if left > 0:
                floor, chips, contenders[row, number] = next_pot(hand, floor)
                pots[row, number], left = chips / hand.big_blind, left - chips


def _state_of(tables: Tables) -> tuple[Array, ...]:
    """The fields of `Nodes` from `seat` on."""
    hands, seats = tables.hands, tables.hands["seats"]
    big_blind, live = hands["big_blind"][:, None], hands["live"].astype(np.int64)
    calls = np.minimum(hands["current_bet"][:, None] - seats["bet"], seats["stack"])
    calls = np.maximum(calls, 0) * (live[:, None] >> np.arange(calls.shape[1]) & 1)
    pots, contenders = np.zeros(calls.shape, np.float32), np.zeros(calls.shape, np.int64)
    tables.call(_write_pots, pots, contenders)
    street = hands["street"].astype(np.int64) * ((hands["to_act"] >= 0) | (hands["outcome"] == SHOWDOWN))
    committed, matched = f32(seats["committed"] / big_blind), f32((seats["committed"] + calls) / big_blind)
    return hands["to_act"].astype(np.int64), street, live, committed, matched, pots, contenders


def _limps(hands: Array) -> Array:
    unraised = (hands["street"] == 0) & (hands["current_bet"] <= hands["big_blind_bet"])
    limps: Array = unraised & (hands["seats"]["bet"][np.arange(len(hands)), hands["to_act"]] == 0)
    return limps


def _roots(deals: Deals) -> Nodes:
    numbers, ones = np.arange(len(deals.tables)), np.ones(len(deals.tables), np.float32)
    latest = numbers[:, None].repeat(deals.tables.options.num_players, axis=1)
    start = np.full(len(numbers), -1)
    state = _state_of(deals.tables)
    return Nodes(numbers, start, start, ones, ones, _ROOT_BUDGET * ones, deals.weights, latest, *state)


def _drawn(chances: Array, rng: np.random.Generator) -> Array:
    """Which to take, each with its chance. One draw serves all, so neighbours get close to their sum."""
    steps = np.diff(np.floor(chances.cumsum(dtype=np.float64) + rng.random()), prepend=0)
    taken: Array = (steps > 0) | (chances == 1)
    return taken


def grow(deals: Deals, policy: Policy, rng: np.random.Generator) -> Forest:
    """Play the deals level by level, until every line that is followed has ended."""
    tables, levels, decisions = deals.tables, [_roots(deals)], []
    numbers, count = np.arange(len(tables)), len(tables)  # of the latest level's nodes; and all nodes so far
    ranges = deals.weights[:, None].repeat(tables.options.num_players, axis=1)
    while len(rows := np.flatnonzero(levels[-1].seat >= 0)):
        level, tables = levels[-1], tables.take(rows)
        seats = level.seat[rows]
        features, chances = policy(tables, level.deal[rows])
        own = ranges[np.arange(len(rows)), seats]
        children, parents, actions = tables.expand()
        pots_after = np.zeros(chances.shape[:2], np.float32)
        pots_after[parents, actions] = children.hands["pot"] / children.hands["big_blind"]
        frequencies = (chances @ own[:, :, None])[:, :, 0]
        decisions.append(Decisions(features, chances, frequencies, pots_after, _limps(tables.hands)))

        frequency, evenly = frequencies[parents, actions], 1 / np.bincount(parents)[parents]
        budget = level.budget[rows][parents] * ((1 - _EXPLORING) * frequency + _EXPLORING * evenly)
        followed = np.where(children.to_act < 0, 1, np.minimum(_GROWTH * budget, 1))
        kept = np.flatnonzero(_drawn(followed, rng))
        tables, parents, actions = children.take(kept), parents[kept], actions[kept]

        new = np.maximum(own[parents] * chances[parents, actions], _LEAST_WEIGHT)
        new /= new.sum(axis=1, keepdims=True)
        above, latest, actors = numbers[rows][parents], level.latest[rows][parents], seats[parents]
        numbers, count = count + np.arange(len(kept)), count + len(kept)
        latest[np.arange(len(kept)), actors] = numbers
        playing = tables.to_act >= 0
        ranges = ranges[parents[playing]]
        ranges[np.arange(len(ranges)), actors[playing]] = new[playing]
        sampling = f32(followed[kept]), frequency[kept], f32(np.maximum(budget[kept], 1))
        deal = level.deal[rows][parents]
        levels.append(Nodes(deal, above, actions, *sampling, new, latest, *_state_of(tables)))
    nodes = Nodes(*map(np.concatenate, zip(*levels, strict=True)))
    return _by_deal(nodes, Decisions(*map(np.concatenate, zip(*decisions, strict=True))), len(deals.tables))


def _by_deal(nodes: Nodes, decisions: Decisions, deals: int) -> Forest:
    """Sort by deal and then by street, with the ends of hands last. A parent stays before its children."""
    playing = nodes.seat >= 0
    keys = nodes.deal * (ENDED + 1) + np.where(playing, nodes.street, ENDED)
    order, counts = keys.argsort(kind="stable"), np.bincount(keys, minlength=deals * (ENDED + 1))
    counts = counts.reshape(deals, -1)
    starts = np.r_[0, counts.sum(axis=1).cumsum()]
    places = order.argsort() - starts[nodes.deal]
    parents = np.where(nodes.parent < 0, -1, places[nodes.parent])
    nodes = rows_of(nodes._replace(parent=parents, latest=places[nodes.latest]), order)
    trees, first = [], 0
    for deal in range(deals):
        ends = counts[deal, :ENDED].cumsum().tolist()
        tree = Nodes(*(column[starts[deal] : starts[deal + 1]] for column in nodes))
        trees.append(Tree(tree, slice(first, first + ends[-1]), list(map(slice, [0, *ends], ends))))
        first += ends[-1]
    return Forest(rows_of(decisions, keys[playing].argsort(kind="stable")), trees)
