"""A deal: a table, a board, and a sample of the holdings, which stands for every seat's range."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from poker_agents.neural.card_features import holding_features
from poker_engine import HOLE_PAIRS, State, TableOptions, new_hand, range_weights
from poker_engine.compiled.bits import f32
from poker_engine.compiled.jit import kernel
from poker_engine.rules.records import Array
from poker_engine.rules.strength import strengths
from poker_engine.solver.boards import card_sets
from poker_engine.tables.tables import Tables

DrawTable = Callable[[np.random.Generator], TableOptions]
HOLDINGS = 96  #: in a deal
_STRIDES = np.array([0, 1, 3, 7, 12])  # no two differences are equal, so two runouts share one card at most
_PAIRS = card_sets(HOLE_PAIRS)
_PREFLOP_PLACES = np.mean([range_weights(f"{share}%") == 0 for share in range(1, 100)], axis=0)


class Deals(NamedTuple):
    tables: Tables  #: a hand about to be played for each deal, of which only the board and the chips count
    holdings: Array  #: card sets `[deals, HOLDINGS]`
    weights: Array  #: the share of all holdings that each of these stands for
    boards: Array  #: card sets `[deals, streets]`

    def card_features(self) -> Array:
        """`[deals, streets, HOLDINGS, features]`"""
        return holding_features(self.holdings.repeat(self.boards.shape[1], axis=0), self.boards.ravel())

    def matchups(self, deal: int, rng: np.random.Generator) -> Array:
        """`[theirs, 1 + streets, mine]`: 1 if two holdings share no card, and that times my equity by street.

        An equity is estimated from some fifty runouts that have nothing to do with the deal's own.
        """
        holdings, boards = self.holdings[deal], self.boards[deal]
        matchups = np.empty((HOLDINGS, 1 + len(boards), HOLDINGS), np.float32)
        matchups[:, 0] = holdings[:, None] & holdings == 0
        deck = card_sets(rng.permutation(52)[:, None])
        for street, board in enumerate(boards):
            cards, missing = deck[deck & board == 0], np.bitwise_count(boards[-1] ^ board)
            places = np.arange(len(cards) if missing else 1)[:, None] + _STRIDES[:missing]
            ranked = _ranked(holdings, cards.take(places, mode="wrap").sum(axis=1) | board)
            dealt, leads = f32(ranked > 0), np.zeros((HOLDINGS, HOLDINGS), np.int32)
            _count_leads(ranked.view(np.int32), leads)
            _write_equities(leads, dealt.T @ dealt, matchups, 1 + street)
        return matchups


@kernel
def _count_leads(ranked: Array, leads: Array) -> None:
    for other in range(HOLDINGS):
        counts = leads[other]
        for runout in range(len(ranked)):
            row = ranked[runout]
            theirs = row[other]
            for i in range(HOLDINGS):
                counts[i] += np.int32(row[i] > theirs)


@kernel
def _write_equities(leads: Array, met: Array, matchups: Array, column: int) -> None:
    """`met` counts the runouts that two holdings both fit. A lead over one that does not fit is no win."""
    for other in range(HOLDINGS):
        for i in range(HOLDINGS):
            ahead = f32(leads[other, i] - leads[i, other]) - met[i, i] + met[other, other]
            equity = f32(0.5) + ahead / max(f32(2) * met[other, i], f32(1))
            matchups[other, column, i] = matchups[other, 0, i] * equity


@kernel
def _rank(pairs: Array, boards: Array, out: Array) -> None:
    for i in range(len(boards)):
        strengths(pairs, boards[i], out[i])


def _ranked(pairs: Array, boards: Array) -> Array:
    """`[boards, pairs]`: the strengths, and 0 where a pair has a card of the board."""
    ranked = np.empty((len(boards), len(pairs)), np.uint32)
    _rank(pairs, np.ascontiguousarray(boards), ranked)
    return ranked


def _places(boards: Array) -> Array:
    """For each board and pair of cards, the share of the pairs that are weaker."""
    places = np.empty((len(boards), len(_PAIRS)), np.float32)
    np.put_along_axis(places, _ranked(_PAIRS, boards).argsort(), np.linspace(0, 1, len(_PAIRS)), axis=1)
    return places


def _sampled_holdings(boards: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Holdings and their weights. Strong ones are drawn more often, so that a narrow range has some."""
    places = _PREFLOP_PLACES, _places(boards[:, 1]), _places(boards[:, -1])
    priorities = sum((1.02 - each) ** -0.75 for each in places) * (_PAIRS & boards[:, -1:] == 0)
    chosen = np.empty((len(boards), HOLDINGS), np.int64)
    for deal, order in enumerate(rng.permutation(len(_PAIRS)) for _ in boards):
        ends = priorities[deal, order].cumsum()
        chosen[deal] = order[ends.searchsorted((np.arange(HOLDINGS) + rng.random()) * ends[-1] / HOLDINGS)]
    weights = 1 / np.take_along_axis(priorities, chosen, axis=1)
    return _PAIRS[chosen], f32(weights / weights.sum(axis=1, keepdims=True))


def _opened(options: TableOptions, count: int, draw_table: DrawTable, rng: np.random.Generator) -> Tables:
    states: list[State] = []
    while len(states) < count:
        table = draw_table(rng)
        seats, stacks = table.num_players, table.smallest_stacks
        if table.stack_range:
            stacks = rng.integers(*table.stack_range, seats, endpoint=True).tolist()
        state = new_hand(table.config, stacks, int(rng.integers(seats)), rng.permutation(52))
        states += [state] * (state.to_act >= 0)
    return Tables.holding(states, options)


def deal(options: TableOptions, count: int, draw_table: DrawTable, rng: np.random.Generator) -> Deals:
    """Deals, each at a table of its own that has no more seats than `options`."""
    tables, sizes = _opened(options, count, draw_table, rng), options.config.rules.board_sizes
    boards = np.column_stack([card_sets(tables.hands["board"][:, :size]) for size in sizes])
    return Deals(tables, *_sampled_holdings(boards, rng), boards)
