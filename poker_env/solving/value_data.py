"""Training data for value networks: leaves that come up in play, and what the next street adds to each hand.

Networks that learn from random ranges learn little. So `trained` plays a line at a random table, with whole
ranges in place of cards. The leaves are where it ends the street, the same with the ranges bent, and some of
those that a solve of that street asks about, whose ranges are far more extreme.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from poker_agents.neural.trained import TrainedAgent
from poker_agents.solving.value_networks import ValueNetworks, shipped_networks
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
from poker_env.solving.spots import Situation, SpotSolver

#: The game whose values the networks learn.
TREE = BetTree(
    bets={"flop": [0.33, 0.8], "turn": [0.5, 1.1], "river": [0.5, 1.3]},
    raises={"preflop": [[0.75], [1.25], [0.7], [ALL_IN]], "flop": [0.8], "turn": [0.8], "river": [0.8]},
    cap={"flop": 3, "turn": 3, "river": 3},
)
#: By the street that ends: the leaves of one board, the next cards of each, and the iterations for each card.
_EFFORT = {Street.TURN: (10, 2, 40), Street.FLOP: (10, 1, 32), Street.PREFLOP: (6, 1, 32)}
_ITERATIONS_TO_ASK = 16
_MOST_LEAVES = 100_000  # two gigabytes
_FLOOR = 1e-6  # of the likeliest hand, so that every hand has a strategy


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
    (end, ranges), count = points[-1], _EFFORT[street][0]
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


def make_examples(
    street: Street,
    count: int,
    networks: ValueNetworks,
    generator: np.random.Generator,
    cards: int | None = None,
) -> Examples:
    """The leaves of `count` boards, with the next street solved on some `cards`, up to its own leaves."""
    size, usual_cards, iterations = _EFFORT[street]
    solver = SpotSolver(Goal(None, iterations), TREE, networks, {}, rough=True)
    boards, depths, cards = [], np.zeros((count, size), np.float32), cards or usual_cards
    roots, gains, coverage = np.zeros((3, count, size, 2, MOST_BUCKETS), np.float16)
    for row in range(count):
        leaves = _leaves_of_a_line(street, generator)
        boards.append(leaves[0].board)
        buckets = shipped_networks().buckets(boards[-1])
        for column, leaf in enumerate(leaves):
            gained, met = map(buckets.sums, solver.betting_gains(leaf, cards, generator))
            place = row, column, slice(None), slice(len(buckets))
            depths[row, column], roots[place] = leaf.stack / leaf.pot, np.sqrt(buckets.sums(leaf.ranges))
            gains[place], coverage[place] = gained / np.maximum(met, 1e-20), met / buckets.sizes / cards
    return Examples(np.array(boards, np.uint8), depths, roots, gains, coverage)
