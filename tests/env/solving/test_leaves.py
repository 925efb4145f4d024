import functools

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import make_agent
from poker_agents.solving.nodes import equities
from poker_env import Leaves, solve, solve_spots, spot_values

SPOT = pe.Spot("Kh8h3h5c", ("AsAh, 7s6s, Qd2d", "QhJs, 8s8d:0.5, 4c4d"), 100, 100)
TREE = pe.BetTree({"turn": [0.5], "river": ["all-in"]})
RIVERS = [
    pe.Spot("Ks9d5c2h7s", ("AA, 43s", "KQ, 99"), 200, 300),
    pe.Spot("QdQh8c4s2d", ("88+, 65s", "TT-22"), 200, 300),
    pe.Spot("QdQh8c4s2d", ("88+, 65s", "TT-22"), 75, 40),
]


def nothing(leaves):
    return np.zeros(leaves.ranges.shape)


def checked_down(leaves):
    shares = [
        equities("no-limit", board.tolist(), pair)
        for board, pair in zip(leaves.boards, leaves.ranges, strict=True)
    ]
    return (np.array(shares) - 0.5) * leaves.pots[:, None, None] / 10


def test_the_model_is_asked_once_an_iteration_about_every_leaf():
    heard = []
    solve(
        spot=SPOT,
        tree=TREE,
        until="river",
        leaf_values=lambda at: heard.append(at) or nothing(at),
        iterations=20,
    )
    assert len(heard) == 20
    assert heard[0].lines[:3] == ("check, check", "raise to 50, call", "check, raise to 50, call")
    assert heard[0].reach[0] == pytest.approx([3 / 2, 2.5 / 2])  # at first, every action is as likely
    for leaves in heard:
        assert leaves.boards.shape == (48 * 3, 5) and len(np.unique(leaves.boards[:, 4])) == 48
        # An all-in is no leaf: the solver deals that out itself.
        assert set(zip(leaves.pots, leaves.stacks, strict=True)) == {(100, 100), (200, 50)}
        assert leaves.ranges.sum(axis=2) == pytest.approx(1)
        blocked = (pe.HOLE_PAIRS[None, :, :, None] == leaves.boards[:, None, None]).any(axis=(2, 3))
        assert not (leaves.ranges * blocked[:, None]).any()


def test_a_card_that_leaves_a_range_empty_is_no_leaf():
    heard, spot = [], pe.Spot("Kh8h3h5c", ("AsAh", "QQ"), 100, 100)
    solve(spot=spot, until="river", leaf_values=lambda at: heard.append(at) or nothing(at), iterations=1)
    assert len(np.unique(heard[0].boards[:, 4])) == 46


@pytest.mark.slow
def test_leaves_that_are_checked_down_give_the_game_without_river_bets(tmp_path):
    whole = solve(spot=SPOT, tree=pe.BetTree({"turn": [0.5]}), target=1e-3)
    solution = solve(spot=SPOT, tree=TREE, until="river", leaf_values=checked_down, iterations=100)
    assert solution.values[0] == pytest.approx(whole.values[0], abs=0.02)
    solution.save(tmp_path / "turn")
    for each in (solution, make_agent(tmp_path / "turn")):
        root, leaf = each.at(), each.at("check, check", "2c")
        assert (root.weights * root.values).sum(axis=1) == pytest.approx(each.values, abs=1e-3)
        assert leaf.player is None and leaf.spot().pot == 100
        assert leaf.values[1, pe.range_weights("AhQh").argmax()] == pytest.approx(5, abs=0.05)
        with pytest.raises(ValueError, match="after the depth limit"):
            leaf.at("check")
    with pytest.raises(ValueError, match="no strategy from the river on"):
        poker_env.match([solution, "call"], 50, spot=SPOT, seed=1)


@pytest.mark.slow
def test_leaves_that_solve_the_river_give_the_whole_turns_value():
    exact = functools.partial(spot_values, tree=TREE, threads=1, iterations=40)
    whole = solve(spot=SPOT, tree=TREE, target=1e-3).values[0]
    limited = solve(spot=SPOT, tree=TREE, until="river", leaf_values=exact, iterations=24)
    assert limited.values[0] == pytest.approx(whole, abs=0.03)
    assert abs(solve(spot=SPOT, tree=pe.BetTree({"turn": [0.5]})).values[0] - whole) > 0.1


@pytest.mark.slow
def test_in_leduc_exact_leaves_give_the_published_value():
    exact = functools.partial(spot_values, variant="leduc", threads=1, iterations=100)
    solution = solve(variant="leduc", until="flop", leaf_values=exact, iterations=100)
    assert solution.values[0] == pytest.approx(-0.085606, abs=0.005) and solution.exploitability < 0.07


@pytest.mark.slow
@pytest.mark.parametrize(("until", "cards", "boards"), [("turn", 4, 49), ("river", 5, 49 * 48)])
def test_a_flop_can_stop_at_either_street(until, cards, boards):
    heard, spot = [], pe.Spot("Td9d6h", ("AA, 87s", "KQs, 55"), 100, 100)
    table = {"spot": spot, "tree": pe.BetTree({"flop": ["all-in"]}), "iterations": 1}
    solve(**table, until=until, leaf_values=lambda at: heard.append(at.boards.shape) or nothing(at))
    assert heard == [(boards, cards)]


def test_an_all_in_on_a_flop_that_stops_at_the_turn_is_worth_its_equity():
    spot, tree = pe.Spot("Td9d6h", ("AA, 87s", "KQs, 55"), 100, 100), pe.BetTree({"flop": ["all-in"]})
    node = solve(spot=spot, tree=tree, until="turn", leaf_values=nothing, iterations=2).at("all-in, call")
    possible = ~np.isin(pe.HOLE_PAIRS, spot.board).any(axis=1)
    assert node.values[:, possible] == pytest.approx(30 * node.equities[:, possible] - 15)


def test_an_error_in_the_model_arrives_with_its_traceback():
    def broken(leaves):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine") as caught:
        solve(variant="leduc", until="flop", leaf_values=broken)
    assert caught.traceback[-1].name == "broken"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"leaf_values": lambda at: nothing(at) + np.nan}, "finite .*, got nan for leaf 0, player 0"),
        ({"leaf_values": lambda at: nothing(at) - 1e300}, r"got -1e\+300"),
        (
            {"leaf_values": lambda at: nothing(at) + np.c_[[9999, -9999]]},
            "got 9999.0 .* at most 100 can be won",
        ),
        ({"leaf_values": "trained"}, "know no-limit, and not leduc"),
        ({"deal": 0}, "deal must be True or False"),
        ({"leaf_values": lambda at: nothing(at)[:, 0]}, r"shape \(30, 2, 6\), got \(30, 6\)"),
        ({"leaf_values": lambda at: None}, r"shape \(30, 2, 6\)"),
        ({"leaf_values": 0}, "must be a function"),
        ({"leaf_values": None}, "needs both"),
        ({"until": None}, "needs both"),
        ({"until": "river"}, "until must be 'flop', got 'river'"),
        ({"variant": "kuhn"}, "no later street"),
    ],
)
def test_a_bad_depth_limit_is_refused(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        solve(**{"variant": "leduc", "until": "flop", "leaf_values": nothing} | settings)


@pytest.mark.parametrize("threads", [1, 3])
def test_many_spots_have_the_values_that_each_has_alone(threads):
    spots, done = [*RIVERS, SPOT], []
    values = spot_values(spots, tree=TREE, threads=threads, progress=done.append)
    assert done == [1] * 4
    for spot, row in zip(spots, values, strict=True):
        assert np.array_equal(row, solve(spot=spot, tree=TREE).at().values)
    node = solve_spots(RIVERS, bet_sizes=[1], threads=threads)[1].at("pot")
    assert np.array_equal(node.strategy, solve(spot=RIVERS[1], bet_sizes=[1]).at("pot").strategy)
    assert spot_values([]).shape == (0, 2, 1326)


def test_ctrl_c_stops_many_spots():
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        spot_values(RIVERS * 1000, threads=2, iterations=10_000, progress=interrupt)


@pytest.mark.parametrize(
    ("spots", "settings", "message"),
    [
        (RIVERS[0], {}, "spots must be a sequence"),
        (["Ks9d5c"], {}, "spot 0 must be of type Spot"),
        (RIVERS, {"variant": "kuhn"}, "no-limit or leduc"),
        (Leaves([[47]], [2], [9], np.ones((1, 2, 6))), {}, r"shape \(1, 2, 1326\)"),
        (Leaves([[47]], [3], [9], np.ones((1, 2, 6))), {"variant": "leduc"}, "a pot of 2, 6 or 10"),
        (Leaves([[47]], [], [9], np.ones((1, 2, 6))), {"variant": "leduc"}, "a value for each"),
        (
            Leaves([[0, 1, 2, 3, 4]], [20], [9], np.zeros((1, 2, 1326))),
            {},
            "in spot 0, a range has no holding",
        ),
        (Leaves([[0, 1, 2, 3, 3]], [20], [9], np.ones((1, 2, 1326))), {}, "duplicate"),
    ],
)
def test_bad_spots_are_refused(spots, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        spot_values(spots, **settings)


def test_before_the_deal_there_is_one_leaf_for_each_line(tmp_path):
    heard = []
    settings = {"spot": SPOT, "tree": TREE, "until": "river", "deal": False, "iterations": 100}
    solution = solve(**settings, leaf_values=lambda at: heard.append(at) or checked_down(at))
    assert heard[0].boards.tolist() == [list(SPOT.board)] * 3 and not heard[0].deal
    assert heard[0].lines == ("check, check", "raise to 50, call", "check, raise to 50, call")
    whole = solve(spot=SPOT, tree=pe.BetTree({"turn": [0.5]}), target=1e-3)
    solution.save(tmp_path / "turn")
    for each in (solution, make_agent(tmp_path / "turn")):
        assert each.values == pytest.approx(whole.values, abs=0.01)
        leaf = each.at("check, check")
        assert leaf.player is None and leaf.board == SPOT.board
        assert (each.at().weights * each.at().values).sum(axis=1) == pytest.approx(each.values, abs=1e-3)


def test_leaves_before_the_deal_have_the_mean_value_over_the_cards():
    leaves = Leaves([SPOT.board], [100], [100], SPOT.weights[None], deal=False)
    settings = {"tree": pe.BetTree({"river": ["all-in"]}), "target": 1e-3}
    whole, held = solve(spot=SPOT, **settings).at(), SPOT.weights > 0
    exact = spot_values(leaves, **settings)[0]
    assert (exact * whole.weights).sum(axis=1) == pytest.approx(
        (whole.values * whole.weights).sum(axis=1), abs=0.005
    )
    samples = [spot_values(leaves, cards=6, seed=seed, **settings)[0][held] for seed in (1, 1, *range(2, 14))]
    assert np.array_equal(samples[0], samples[1]) and not np.array_equal(samples[0], samples[2])
    assert np.mean(samples, axis=0) == pytest.approx(exact[held], abs=0.6)
    with pytest.raises(ValueError, match="needs Leaves with deal=False"):
        spot_values(RIVERS, cards=2)


def test_in_leduc_exact_leaves_before_the_deal_give_the_published_value():
    exact = functools.partial(spot_values, variant="leduc", threads=1, iterations=60)
    solution = solve(variant="leduc", until="flop", leaf_values=exact, deal=False, iterations=24)
    assert solution.values[0] == pytest.approx(-0.085606, abs=0.015)
