"""A table's row is small, grows with a long hand, and is safe from threads."""

import threading

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_engine.tables import kernels
from poker_engine.tables.hands import tables_of
from support import TABLES, raise_to


@pytest.mark.parametrize(("seats", "size"), [(2, 512), (6, 768), (10, 1088)])
def test_a_row_fills_a_few_whole_cache_lines(seats, size):
    data = tables_of(pe.Hands.deal(1000, num_players=seats)).data
    assert data.shape == (1000, size) and data.ctypes.data % 64 == 0


@pytest.mark.parametrize("more", [{}, {"episode": "session"}, {"episode": "game", "check_invariants": True}])
def test_a_long_hand_at_one_table_changes_nothing_at_the_others(more):
    options = TABLES["long hands"] | more
    grown, plain = (poker_env.BatchEnv(2, seed=1, **options) for _ in range(2))
    grown.reset(), plain.reset()
    state = grown.hand(0)
    for _ in range(150):
        one, other = grown.step([2, 1]), plain.step([1, 1])
        state = state.child(pe.menu(state, options["bet_sizes"])[2])
        assert np.array_equal(one.observation[1], other.observation[1])
    assert grown.hand(0) == state and len(state.history) == 150
    assert grown.simulation_data(1) == plain.simulation_data(1) and any(
        grown.simulation_data(1).game_data.chip_wins
    )


def test_the_largest_stacks_are_exact():
    hands = pe.Hands.deal(1, seed=1, num_players=10, stack=10**12)
    state = hands.state(0).child(raise_to(10**12 - 1))
    assert pe.Hands.of([state]).state(0).history[0].amount == 10**12 - 1


def test_expand_fills_no_more_than_it_was_given():
    tables = tables_of(pe.Hands.deal(10, seed=1))
    children, parents = tables.format.zeros(8), np.full(8, -1)
    tables.call(kernels.expand, children[:5], parents[:5], parents[:5].copy())
    assert not children[5:].any() and parents.tolist() == [0] * 5 + [-1] * 3


@pytest.mark.slow
def test_one_thread_may_expand_hands_while_another_plays_them():
    for seed in range(6):
        hands = pe.Hands.deal(20_000, seed=seed, variant="leduc")
        player = threading.Thread(
            target=lambda hands=hands: [hands.apply([n] * 20_000) for n in (2, 2, 1, 2)]
        )
        player.start()
        while player.is_alive():
            children, parents, _ = hands.expand()
            assert len(set(np.bincount(parents))) == 1 and len(children) == len(parents)
