"""Solves that start from a hand, and not from a spot."""

import numpy as np
import pytest

import poker_engine as pe
from poker_agents import make_agent
from poker_agents.neural.tensor_files import metadata_of
from poker_env import solve
from support import hand

TREE = pe.BetTree([0.5], ["all-in"])
NUTS, AIR, CATCHER = (pe.range_weights(cards).argmax() for cards in ("8h6h", "4h3h", "AcKd"))


def three_seats(*more, seed=1):
    """The small blind leaves 25 dead chips. The big blind has 65 behind on the river, and the button 465."""
    deck = pe.make_deck([None] * 3, "Ks9d5c2h7s", 0, seed)
    return hand(
        [500, 300, 100],
        "raise 25",
        "call",
        "call",
        "check",
        "check",
        "raise 10",
        "fold",
        "call",
        *more,
        deck=deck,
    )


RIVER = "check", "check", "check", "raise 40"
RANGES = ["8h6h, 4h3h", None, "AcKd"]


def test_in_mid_street_values_count_dead_money_and_all_that_was_paid(tmp_path):
    solution = solve(state=three_seats(*RIVER), ranges=RANGES, tree=TREE, target=1e-4)
    solution.save(tmp_path / "x")
    for each in (solution, make_agent(tmp_path / "x")):
        node = each.at()
        assert [str(action) for action in node.actions] == ["fold", "call", "raise to 65"]
        # A call wins 75 and the dead 25 from air, and loses 75 to the nuts.
        assert node.action_values[CATCHER, :2] == pytest.approx([-3.5, (10 - 7.5) / 2])
        assert each.values == pytest.approx((1.25, 1.25), abs=1e-3) and each.exploitability <= 1e-4
        assert node.at("call").values[1, [NUTS, AIR]] == pytest.approx([10, -7.5])
    with pytest.raises(ValueError, match="starts from one decision"):
        solution.check_table(pe.TableOptions(3))


def test_no_hidden_card_reaches_the_solution_or_its_file(tmp_path):
    for seed in (1, 2):
        solve(state=three_seats(*RIVER, seed=seed), ranges=RANGES, tree=TREE).save(tmp_path / str(seed))
    assert metadata_of(tmp_path / "1") == metadata_of(tmp_path / "2")


def test_a_spots_first_decision_is_solved_as_the_spot_is():
    spot = pe.Spot("Kh8h3h5c", ("AA, 76s", "QQ, 64s"), 101, 150)
    whole, given = solve(spot=spot, tree=TREE), solve(state=pe.TableOptions(spot=spot).new_hand(), tree=TREE)
    assert given.values == whole.values and np.array_equal(given.at().strategy, whole.at().strategy)


def test_a_model_hears_first_of_the_player_who_acts_first_on_the_next_street():
    heard = []

    def first_wins(leaves):
        heard.append(leaves)
        return np.ones(leaves.ranges.shape) * [[1], [-1]] * leaves.pots[:, None, None] / 20

    settings = {"ranges": RANGES, "tree": TREE, "until": "river", "deal": False, "iterations": 2}
    leaf = solve(state=three_seats("check"), leaf_values=first_wins, **settings).at("check")
    assert heard[0].lines[0] == "check" and (heard[0].pots[0], heard[0].stacks[0]) == (95, 65)
    assert heard[0].ranges[0, 0].argmax() == CATCHER
    assert (leaf.values[0, NUTS], leaf.values[1, CATCHER]) == pytest.approx((-3.5, 6))


def test_before_the_flop_it_stops_at_the_flop():
    tree = pe.BetTree(raises=[["2.5x"], ["3x"], ["all-in"]])
    root = solve(
        state=pe.TableOptions().new_hand(), tree=tree, until="flop", leaf_values="trained", iterations=40
    ).at()
    assert [str(action) for action in root.actions] == ["fold", "call", "raise to 25"]
    aces, trash = (pe.range_weights(cards).argmax() for cards in ("AsAh", "7s2h"))
    assert root.strategy[aces, 0] < 0.001 and root.values[0, aces] > 5 and root.values[0, trash] < 0
    folds = root.at("raise 25, raise 75, all-in").strategy[:, 0]
    assert folds[aces] < 0.001 and folds[trash] > 0.99


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"state": hand([100] * 3)}, "two players left, and this one has 3"),
        ({"state": hand([100] * 2, "fold"), "ranges": ["AA", "KK"]}, "the hand is over"),
        ({"state": hand([100] * 2), "ranges": None}, "too many flops"),
        ({"state": "Ks9d5c"}, "state must be of type State"),
        ({"ranges": None}, "needs ranges"),
        ({"ranges": ["AA", "KK"]}, "each of the 3 seats, got 2"),
        ({"ranges": ["AA", None, np.ones(169)]}, r"seat 2 must have shape \(1326,\)"),
        ({"ranges": ["AsAh", None, "AsAd"]}, "cannot be dealt together"),
        ({"ante": 1}, "a state brings its own table"),
        ({"deal": False}, "needs until and leaf_values"),
    ],
)
def test_what_cannot_be_solved_is_refused(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        solve(**{"state": three_seats(*RIVER), "ranges": RANGES, "tree": TREE} | settings)


def test_with_rake_each_player_has_its_own_payoff():
    table = {"spot": pe.Spot("Ks9d5c2h7s", ("8h6h, 4h3h", "AcKd"), 100, 100), "rake": 0.1, "rake_cap": 20}
    solution = solve(**table, tree=pe.BetTree(["all-in"]), target=1e-3)
    facing = solution.at("all-in")
    assert facing.at("fold").values[0, NUTS] == pytest.approx(4) and facing.at("call").values[
        0, NUTS
    ] == pytest.approx(13)
    # A call wins 18 more than a fold or loses 10, and a bluff wins 9 more than a check or loses 10.
    assert solution.at().strategy[AIR, 1] == pytest.approx(10 / 18, abs=0.01)
    assert facing.strategy[CATCHER, 1] == pytest.approx(9 / 19, abs=0.01)
    assert solution.exploitability <= 1e-3 and -2 < sum(solution.values) < -1
    with pytest.raises(ValueError, match="a depth limit needs a game that is zero-sum"):
        solve(
            **table | {"spot": pe.Spot("Ks9d5c", ("AA", "KK"), 100, 100)}, until="turn", leaf_values="trained"
        )
