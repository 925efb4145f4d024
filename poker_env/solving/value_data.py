"""Training data for value networks: leaves that come up in play, and what the next street adds to each hand.

Networks that learn from random ranges learn little. So `trained` plays a line at a random table, with whole
ranges in place of cards. The leaves are where it ends the street, the same with the ranges bent, and some of
those that a solve of that street asks about, whose ranges are far more extreme.
"""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from poker_agents.neural.trained import TrainedAgent
from poker_agents.solving.value_networks import STREET_ENDS, ValueNetworks, shipped_networks
from poker_engine.branching import menu
from poker_engine.cards.text import shuffled_deck
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.bet_tree import ALL_IN, BetTree, street_named
from poker_engine.solver.boards import deck_of
from poker_engine.solver.buckets import BINS, MOST_BUCKETS, Buckets
from poker_engine.solver.cfr import Solver
from poker_engine.solver.game import Game
from poker_engine.solver.leaves import Leaves
from poker_engine.solver.tree import Limit, Players, live_seats
from poker_engine.tables.hands import Hands
from poker_engine.tables.options import TableOptions
from poker_engine.terms import STREETS, Kind, Street
from poker_engine.validation import flag, seed_or_entropy, whole
from poker_env.solving.solve import Goal
from poker_env.solving.spots import Situation, SpotSolver, dealt_with

#: The game whose values the networks learn.
TREE = BetTree(
    bets={"flop": [0.33, 0.8], "turn": [0.5, 1.1], "river": [0.5, 1.3]},
    raises={"preflop": [[0.75], [1.25], [0.7], [ALL_IN]], "flop": [0.8], "turn": [0.8], "river": [0.8]},
    cap={"flop": 3, "turn": 3, "river": 3},
)
_ITERATIONS_TO_ASK = 16
_MOST_LEAVES = 100_000  # two gigabytes
_FLOOR = 1e-6  # of the likeliest hand, so that every hand has a strategy


class _Effort(NamedTuple):
    leaves: int  #: of one line
    solves: int  #: of one leaf, each on another next board
    iterations: int  #: of one solve
    boards: int  #: how many next boards are drawn for the leaves of one board
    growth: (
        float  #: with deep stacks, the next street's betting adds this share to the luck of the later ones
    )


#: By the street that ends.
_EFFORT = {
    Street.TURN: _Effort(10, 2, 40, 20, 0),
    Street.FLOP: _Effort(14, 1, 32, 28, 1.45),
    Street.PREFLOP: _Effort(6, 1, 32, 150, 0.65),
}


class Examples(NamedTuple):
    """Leaves, a row of them for each board. The last three are `[board, leaf, 2, MOST_BUCKETS]`."""

    boards: Array
    depths: Array  #: `[board, leaf]`: the stack over the pot
    roots: Array  #: of each bucket's share of its range, as half precision would lose the small shares
    gains: Array  #: what a bucket wins beyond a check-down, in pots
    coverage: Array  #: from 0 to 1: how much of the bucket and of the other range the next cards left


class _Point(NamedTuple):
    state: State
    ranges: Array  #: by seat


def _random_hand(generator: np.random.Generator) -> State:
    """Half of them are heads-up. Stacks are 100 big blinds, or anything from 2 to 500."""
    seats = int(generator.choice([2, 2, 2, 3, 6, 9]))
    stack = 1000 if generator.random() < 0.4 else round(20 * 250 ** generator.random() ** 0.5)
    table = TableOptions(seats, stack, ante=int(generator.choice([0, 0, 0, 1, 2, 5])))
    return table.new_hand(0, shuffled_deck(int(generator.integers(2**63))))


def _play(street: Street, generator: np.random.Generator) -> list[_Point]:
    """The points of one street of a line that have two players, and its end. None if the line fails.

    Actions are drawn by how often the whole range takes them, with a lift for the rare ones.
    """
    state, policy, points = _random_hand(generator), TrainedAgent(trim=0), []
    ranges = np.ones((state.num_seats, 1326))
    while state.to_act >= 0:
        heads_up = len(live_seats(state)) == 2
        if state.street >= street and heads_up:
            points.append(_Point(state, ranges.copy()))
        if state.street > street:
            return points if heads_up else []
        buckets = shipped_networks().buckets(tuple(state.board))
        hands = Hands.of([state], bet_sizes=policy.bet_sizes)[np.zeros(len(buckets), int)]
        hands = hands.with_cards(buckets.examples)
        strategy = policy.action_probabilities(hands.observation(), hands.action_mask())
        ranges *= deck_of("no-limit").possible(state.board)
        shares, actions = buckets.sums(ranges[state.to_act]) @ strategy, menu(state, policy.bet_sizes)
        children = {index: state.child(action) for index, action in actions.items()}
        going_on = [index for index, child in children.items() if child.to_act >= 0 and not any(child.all_in)]
        odds = shares[going_on].astype(np.float64) ** (0.7 if heads_up else 1)
        if not odds.any():
            break
        index = generator.choice(going_on, p=odds / odds.sum())
        if actions[index].kind is not Kind.FOLD:
            ranges[state.to_act] *= strategy[buckets.of, index] + 1e-9
        state = children[index]
    return []


def _bent(ranges: Array, buckets: Buckets, spread: float, generator: np.random.Generator) -> Array:
    """Two ranges with more of some strengths and less of others, more or fewer draws, and any two cards."""
    strength, draws = buckets.features[:, BINS], buckets.features[:, BINS + 1]
    places, bent = 1 - np.sqrt(np.maximum(1 - strength, 0)), []
    for weights in ranges:
        logs = np.interp(places, np.linspace(0, 1, 8), generator.normal(size=8))
        logs += generator.normal() * draws + generator.normal(0, 0.2, len(buckets))
        weights = weights * np.exp(spread * logs)[buckets.of]
        bent.append(weights / weights.mean() + generator.choice([0, 0.01, 0.05]))
    return np.array(bent)


def _asked_about(start: _Point, generator: np.random.Generator) -> list[Situation]:
    """The leaves of the later iterations of a solve with the shipped networks."""
    asked, networks = list[Leaves](), shipped_networks()

    def model(leaves: Leaves) -> Array:
        asked.append(leaves)
        return networks(leaves)

    state, board = start.state, tuple(start.state.board)
    ranges = start.ranges[list(Players(state).seats)]
    ranges = _bent(ranges, networks.buckets(board), generator.choice([0, 0, 1]), generator)
    game = Game(
        state, ranges, TREE.menu, symmetric=False, limit=Limit(STREETS[state.street + 1], False, True)
    )
    solver = Solver(game, 1, model)
    for _ in range(_ITERATIONS_TO_ASK):
        solver.iterate()
    return [
        Situation(board, ranges, pot, stack)
        for leaves in asked[_ITERATIONS_TO_ASK // 3 :]
        for ranges, pot, stack in zip(
            leaves.ranges, leaves.pots.tolist(), leaves.stacks.tolist(), strict=True
        )
        if stack
    ]


def _leaves_of_a_line(street: Street, generator: np.random.Generator) -> list[Situation]:
    """Leaves at the end of a street, all on one board. The first is the policy's own."""
    while not (points := _play(street, generator)):
        pass
    (end, ranges), count = points[-1], _EFFORT[street].leaves
    board = tuple(end.board[: end.config.rules.board_sizes[street]])
    seats = list(Players(end).seats)
    own = Situation(board, ranges[seats], end.pot, min(end.stacks[seat] for seat in seats))
    asked = _asked_about(points[0], generator) if len(points) > 1 else []
    # Most leaves of a tree follow raises, but with few chips behind there is little to learn.
    turns = generator.exponential(size=len(asked)) / [min(leaf.stack / leaf.pot, 2) for leaf in asked]
    leaves = [asked[row] for row in turns.argsort()[: count * 2 // 3]]
    while len(leaves) < count - 1:
        bent = _bent(own.ranges, shipped_networks().buckets(board), generator.uniform(0.5, 2.5), generator)
        leaves.append(own._replace(ranges=bent, stack=round(own.stack * 2 ** generator.uniform(-1, 1.5)) + 1))
    return [leaf._replace(ranges=_floored(leaf.ranges, board)) for leaf in (own, *leaves)]


def _floored(ranges: Array, board: Sequence[int]) -> Array:
    ranges = ranges * (possible := deck_of("no-limit").possible(board))
    ranges = np.maximum(ranges, _FLOOR * ranges.max(axis=1, keepdims=True)) * possible
    scaled: Array = ranges / ranges.sum(axis=1, keepdims=True)
    return scaled


def sample_leaves(count: int, until: str = "river", *, deal: bool = False, seed: int | None = None) -> Leaves:
    """No-limit leaves where the street `until` begins, like those that taught the shipped networks.

    They come from tables of 2 to 9 seats, at 2 to 500 big blinds. `spot_values` gives their values.
    """
    street = STREETS[street_named("until", until, STREETS[1:]) - 1]
    generator, leaves = np.random.default_rng(seed_or_entropy(seed)), list[Situation]()
    flag("deal", deal)
    while len(leaves) < whole("count", count, 1, _MOST_LEAVES):
        leaves += _leaves_of_a_line(street, generator)
    for number, (board, ranges, pot, stack) in enumerate(leaves if deal else ()):
        unseen = generator.permutation(np.setdiff1d(np.arange(52), board)).tolist()
        board = (*board, *unseen[: 1 if board else 3])
        leaves[number] = Situation(board, _floored(ranges, board), pot, stack)
    boards, all_ranges, pots, stacks = map(np.array, zip(*leaves[:count], strict=True))
    return Leaves(
        boards.astype(np.uint8), pots, stacks, all_ranges, deal=deal, big_blind=TableOptions.big_blind
    )


def _forecast(networks: ValueNetworks, board: tuple[int, ...], ranges: Array, depths: Array) -> Array:
    """What the betting after the street of this board adds, in pots. The river has none after it."""
    if len(board) not in STREET_ENDS or not (model := networks.by_bucket(board, depths)):
        return np.zeros(ranges.shape)
    sums = model.buckets.sums(ranges)
    sums /= sums.sum(axis=2, keepdims=True)
    added: Array = model.answer(sums)[0] - model.buckets.equities(sums)
    return added.take(model.buckets.of, axis=2)


def _gains(
    leaves: Sequence[Situation], effort: _Effort, networks: ValueNetworks, generator: np.random.Generator
) -> tuple[Array, Array]:
    """`SpotSolver.betting_gains` for some leaves of one board, each summed over a few next boards.

    Most of the luck of those few also shows in the next network's answer, which is cheap to ask on many
    more boards. Taking it out is worth five times the solves on the flop, and over fifteen before it.
    """
    solver = SpotSolver(Goal(None, effort.iterations), TREE, networks, {}, rough=True)
    boards = list(solver.next_boards(leaves[0].board, effort.boards, generator))
    solved_on = np.arange(len(leaves) * effort.solves).reshape(len(leaves), -1) % len(boards)
    ranges = np.array([leaf.ranges for leaf in leaves])
    depths = np.array([leaf.stack / leaf.pot for leaf in leaves])
    growth = (1 + effort.growth * depths / (1 + depths))[:, None, None]
    gains, met, forecasts, facings = np.zeros((4, *ranges.shape))
    for number, board in enumerate(boards):
        left, facing = dealt_with(board, ranges)
        forecast = growth * facing * _forecast(networks, board, left, depths)
        forecasts, facings = forecasts + forecast, facings + facing
        for row in np.flatnonzero((solved_on == number).any(axis=1)).tolist():
            gains[row] += solver.betting_gains(leaves[row], board)[0] - forecast[row]
            met[row] += facing[row]
    return gains + met * forecasts / np.maximum(facings, 1e-20), met


def make_examples(
    street: Street, count: int, networks: ValueNetworks, generator: np.random.Generator
) -> Examples:
    """The leaves of `count` lines, with the next street solved up to leaves that `networks` value."""
    effort, rows = _EFFORT[street], []
    lines = (_leaves_of_a_line(street, generator) for _ in range(count))
    for board, alike in groupby(chain.from_iterable(lines), lambda leaf: leaf.board):
        leaves, buckets = list(alike), shipped_networks().buckets(board)
        gains, met = map(buckets.sums, _gains(leaves, effort, networks, generator))
        roots = np.sqrt(buckets.sums(np.array([leaf.ranges for leaf in leaves])))
        found = np.stack([roots, gains / np.maximum(met, 1e-20), met / buckets.sizes / effort.solves], 1)
        padded = np.pad(found.astype(np.float16), [(0, 0)] * 3 + [(0, MOST_BUCKETS - len(buckets))])
        rows += [(board, leaf.stack / leaf.pot, *each) for leaf, each in zip(leaves, padded, strict=True)]
    boards, depths, *by_bucket = (np.array(each) for each in zip(*rows, strict=True))
    by_bucket = [each.reshape(count, effort.leaves, 2, MOST_BUCKETS) for each in by_bucket]
    return Examples(
        boards[:: effort.leaves].astype(np.uint8), depths.reshape(count, -1).astype(np.float32), *by_bucket
    )
