import itertools

import numpy as np
import pytest

import poker_engine as pe
from poker_engine.cards.ranges import range_weights
from poker_engine.solver.cfr import Solver
from poker_engine.solver.game import Game, estimate_tree
from poker_engine.solver.passes import FOLLOW, RESPOND
from poker_engine.solver.tree import build_tree
from poker_engine.solver.walk import Task, Walker
from support import hand


def only(*indices):
    """A menu of check or call, and of these if they are on offer."""
    return lambda state: {i: action for i, action in pe.menu(state).items() if i in (1, *indices)}


def evenly(game):
    return lambda player, board, _: np.ones(
        (game.rounds[board.depth].num_edges[player], game.ranges[player].width)
    )


@pytest.mark.parametrize("board", ["Ks9d5c2h7s", "AhKhQhJhTh", "8h8d8s3h2h", "5h6h7h8h2c"])
def test_a_sweep_agrees_with_comparing_every_pair(board):
    spot, generator = pe.Spot(board, ("random", "random"), 20, 50), np.random.default_rng(1)
    weights = spot.weights * generator.random((2, 1326)) * (generator.random((2, 1326)) < 0.4)
    game = Game(pe.TableOptions(spot=spot).new_hand(), weights, only())
    mine, theirs = game.ranges
    strengths = [
        pe.evaluate_batch(
            np.hstack([pe.HOLE_PAIRS[held.places], np.tile(np.uint8(spot.board), (held.size, 1))])
        )
        for held in game.ranges
    ]
    results = 10 * np.sign(np.subtract.outer(*strengths, dtype=float))
    results *= mine.sets[:, None] & theirs.sets == 0
    walker = Walker(game, np.float64)
    first, second = (walker.values(Task(player, FOLLOW, evenly(game))) for player in (0, 1))
    assert first[: mine.size] == pytest.approx(results @ theirs.weights[: theirs.size])
    assert second[: theirs.size] == pytest.approx(-mine.weights[: mine.size] @ results)


def test_a_tree_starts_anywhere_with_uneven_stacks_and_dead_money():
    deck = pe.make_deck([None] * 3, "Ks9d5c2h7s", 0, 1)
    root = hand(
        [500, 75, 300],
        "raise 25",
        "call",
        "call",
        "raise 10",
        "fold",
        "call",
        *["check"] * 2,
        "raise 15",
        deck=deck,
    )
    assert (root.street, root.to_act, root.pot) == (pe.Street.RIVER, 0, 110)
    game = Game(root, np.array([range_weights("AsAh"), range_weights("4d3d")]), only(0, 8))
    # The button calls 15, shoves 465 of which 40 can be called, or folds. The winner also takes the dead 25.
    call, fold, shove = 50 + 25, -35, (50 + 25 + 75 + 25) / 2
    walker = Walker(game, np.float64)
    assert walker.value(0, FOLLOW, evenly(game)) == pytest.approx((call + fold + shove) / 3)
    assert walker.value(0, RESPOND, evenly(game)) == pytest.approx(shove)


def test_an_all_in_on_the_turn_is_worth_its_equity():
    ranges = "AhQd, 77:0.5", "K8s, JhTh"
    spot = pe.Spot("Kh8h3h5c", ranges, 100, 200)
    game = Game(
        pe.TableOptions(spot=spot).new_hand(), spot.weights, lambda state: dict([max(pe.menu(state).items())])
    )
    equity = pe.equity(ranges, board="Kh8h3h5c", exact=True).equity[0]
    assert Walker(game, np.float64).value(0, FOLLOW, evenly(game)) == pytest.approx(500 * equity - 250)


@pytest.mark.parametrize(
    ("board", "distinct"), [("Kh8h3h5c", 35), ("Kh8h3h5h", 22), ("KhKd3h3d", 24), ("Kh8d3c5s", 48)]
)
def test_mirrored_boards_are_solved_once_with_the_same_result(board, distinct):
    spot = pe.Spot(board, ("AA, 76s, KQo", "QQ, AJs:0.5"), 100, 100)
    solvers = [
        Solver(Game(pe.TableOptions(spot=spot).new_hand(), spot.weights, only(0, 8), symmetric=each))
        for each in (True, False)
    ]
    for solver, _ in itertools.product(solvers, range(3)):
        solver.iterate()
    assert [len(solver.game.boards[1]) for solver in solvers] == [distinct, 48]
    assert solvers[0].exploitability() == pytest.approx(solvers[1].exploitability(), rel=1e-3)


def test_a_range_that_tells_the_suits_apart_has_no_mirrors():
    spot = pe.Spot("Kh8h3h5c", ("AA, 7d6d:0.5, 7s6s", "QQ"), 100, 100)
    assert len(Game(pe.TableOptions(spot=spot).new_hand(), spot.weights, only()).boards[1]) == 48


@pytest.mark.slow
def test_in_flop_a_best_response_to_a_caller_bets_just_the_flops_where_it_is_ahead():
    root, weights = (
        pe.TableOptions(variant="flop").new_hand(),
        np.array([range_weights("AKs"), range_weights("QQ")]),
    )
    game = Game(root, weights, lambda state: pe.menu(state) if state.to_act == root.to_act else only()(state))
    assert len(game.boards[1]) == 1755

    mine, rest = pe.parse_cards("AsKs"), [card for card in range(52) if card not in pe.parse_cards("AsKs")]
    flops, edges, counts = np.array(list(itertools.combinations(rest, 3)), np.uint8), 0, 0
    for theirs in pe.parse_range("QQ"):
        free = ~np.isin(flops, theirs).any(axis=1)
        ours, others = (
            pe.evaluate_batch(np.hstack([flops[free], np.tile(np.uint8(cards), (free.sum(), 1))])).astype(int)
            for cards in (mine, theirs)
        )
        edges, counts = (
            edges + np.bincount(np.flatnonzero(free), np.sign(ours - others), len(flops)),
            counts + free.sum(),
        )
    expected = max(
        -50, *((stake * edges + 100 * np.maximum(edges, 0)).sum() / counts for stake in (100, 200))
    )
    assert expected > -50 and Walker(game, np.float64).value(0, RESPOND, evenly(game)) == pytest.approx(
        expected
    )


def test_the_estimate_of_a_trees_size_is_close():
    root = pe.TableOptions(spot=pe.Spot("Kh8h3h5c", ("AA", "QQ"), 200, 900)).new_hand()
    counts = [len(betting.decisions) for betting in build_tree(root, pe.menu)]
    assert estimate_tree(root, pe.menu, 2)[0] == pytest.approx(counts, rel=0.25)


def test_a_tree_needs_two_players_and_a_decision():
    for state in (hand([100] * 3), hand([100] * 2, "fold")):
        with pytest.raises(ValueError, match=r"two players left|the hand is over"):
            build_tree(state, pe.menu)
