"""Two ways round the 22,100 flops of flop hold'em: an agent that treats the suits alike, and a sample."""

from itertools import combinations, permutations
from math import comb

import numpy as np

from poker_agents.adapter import Adapter
from poker_agents.ranges import table_menu
from poker_agents.solving.games import first_decision
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.boards import Board
from poker_engine.solver.game import Game
from poker_engine.solver.passes import RESPOND
from poker_engine.solver.tree import build_tree
from poker_engine.solver.walk import Strategy, Task
from poker_env.evaluation.bounds import ResponseWalker

ALL_FLOPS = comb(52, 3)
_FLOPS_A_SHUFFLE = 17
FEWEST_FLOPS = 20  # two shuffles, so that there is an interval
_MOST_GROUPS = 32
_SUIT_ORDERS = np.array(list(permutations(range(4)))[1:])  # all but the one that changes nothing
_QUESTIONS_A_FLOP, _ROWS = 32, 4096
_ROUNDING = 2e-5  # a float32 network may answer one question this differently in another batch
_NUDGE = 1e-6


def treats_suits_alike(agent: Adapter, flops: int = ALL_FLOPS) -> bool:
    """Whether the agent's answers stay the same when the suits are renamed.

    It is asked about every decision and holding before the flop, and about a few dozen on each of `flops`
    flops. A pool treats the suits alike if its members do.
    """
    if agent.members != [agent]:
        return all(treats_suits_alike(member, flops) for member in agent.members)
    generator = np.random.default_rng(0)
    before, after = build_tree(first_decision(agent.table), table_menu(agent.table))

    def alike(states: list[State], rows: Array, cards: Array) -> bool:
        """`cards[i]` is a holding and then a board, for the decision `states[rows[i]]`."""
        tables, suits = agent.tables(states), generator.choice(_SUIT_ORDERS, len(rows))
        renamed = cards // 4 * 4 + np.take_along_axis(suits, cards % 4, axis=1)
        for start in range(0, len(rows), _ROWS):
            part = slice(start, start + _ROWS)
            dealt = (
                tables.with_cards(rows[part], each[part, :2], each[part, 2:]) for each in (cards, renamed)
            )
            one, other = (agent.probabilities(each, each.all_rows()) for each in dealt)
            if np.abs(one - other).max() > _ROUNDING:
                return False
        return True

    states = [decision.state for decision in before.decisions]
    rows, places = np.indices((len(states), len(agent.holdings))).reshape(2, -1)
    if not alike(states, rows, agent.holdings[places].astype(np.int64)):
        return False
    boards = generator.permutation(list(combinations(range(52), 3)))[:flops]
    boards = np.repeat(boards, 1 if agent.by_range else _QUESTIONS_A_FLOP, axis=0)
    holes = generator.choice(agent.holdings, len(boards))
    cards = np.hstack([holes, boards])[(holes[:, :, None] != boards[:, None]).all(axis=(1, 2))]
    states = [decision.state for decision in after.decisions]
    return not states or alike(states, generator.integers(len(states), size=len(cards)), cards)


def sample_flops(count: int, seed: int) -> list[list[tuple[int, ...]]]:
    """At least `count` flops, in independent groups of one size.

    They are cut from whole shuffles, so that each card comes about equally often in each group.
    """
    shuffles = -(-count // _FLOPS_A_SHUFFLE)
    each = -(-shuffles // _MOST_GROUPS)
    decks = np.tile(np.arange(52), (-(-shuffles // each), each, 1))
    flops = np.random.default_rng(seed).permuted(decks, axis=2)[:, :, :-1].reshape(len(decks), -1, 3)
    return [list(map(tuple, group)) for group in np.sort(flops).tolist()]


class SampledWalker(ResponseWalker):
    """Finds a best response on a sample of flops. It takes over a game that has all of them.

    On each flop the response is exact. Before the flop it is fitted to the sample.
    """

    def __init__(
        self, game: Game, groups: list[list[tuple[int, ...]]], symmetric: bool, threads: int, keep: bool
    ) -> None:
        super().__init__(game, threads, keep)
        by_cards = {board.cards: board for board in game.boards[1]}
        self._groups = [[by_cards[flop] for flop in group] for group in groups]
        game.boards[1] = [board for group in self._groups for board in group]
        self._symmetric = symmetric
        self._by_group: list[Array] = []
        self._given: Array | None = None

    def deal(self, task: Task, board: Board, reach: Array, threads: int) -> Array:
        if self._given is not None:
            return self._given
        self._by_group = []
        for board.following in self._groups:
            values = super().deal(task, board, reach, threads) * ALL_FLOPS / len(board.following)
            if self._symmetric:  # each flop then stands for its mirror images too
                moves = self.game.deck.moved
                values[:, : moves.shape[1]] = values[:, moves].mean(axis=1)
            self._by_group.append(values)
        mean: Array = np.mean(self._by_group, axis=0)
        return mean

    def bounds(self, player: int, strategy: Strategy) -> Array:
        """The chips that a best response wins on the whole sample, and then on each group, when it is fitted
        to the other groups."""
        first_round: list[Array] = []

        def asked_once(other: int, board: Board, reach: Array) -> Array:
            if board.depth:
                return strategy(other, board, reach)
            if not first_round:
                first_round.append(strategy(other, board, reach))
            return first_round[0]

        def value(exits: Array | None) -> float:
            self._given = exits
            return self.value(player, RESPOND, asked_once)

        values, total = [value(None)], np.sum(self._by_group, axis=0)
        for own in self._by_group:
            # A small step towards the group's values changes no choice, so the slope prices the same choices.
            others = (total - own) / (len(self._by_group) - 1)
            fitted = value(others)
            values.append(fitted + (value(others + _NUDGE * (own - others)) - fitted) / _NUDGE)
        value(total / len(self._by_group))  # so that the choices kept are those of the whole sample
        self._given = None
        return np.array(values)
