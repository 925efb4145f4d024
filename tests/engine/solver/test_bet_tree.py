import json

import pytest

import poker_engine as pe
from support import action, hand


def offered(tree, *line, board="Kh8h3h", stack=900):
    state = pe.TableOptions(spot=pe.Spot(board, ("AA", "QQ"), 200, stack)).new_hand()
    for word in line:
        state = state.child(action(word))
    menu = tree.menu(state)
    assert menu.items() <= pe.menu(state, tree.bet_sizes).items()
    return [each.amount for each in menu.values() if each.amount]


def test_a_bet_is_a_share_of_the_pot_and_a_raise_of_the_pot_after_calling():
    tree = pe.BetTree(bets=[0.5, 0.25], raises=[1, "all-in"])
    assert offered(tree) == [50, 100] and offered(tree, "raise 100") == [500, 900]


def test_sizes_are_lifted_to_the_minimum_and_cut_to_the_stack():
    assert offered(pe.BetTree([0.01, 0.02, 1, 2], [0.03]), stack=150) == [10, 150]
    assert offered(pe.BetTree([0.02], [0.01])) == [10]  # the menu has it under the smaller size


def test_a_player_s_sizes_hold_over_a_street_s_and_a_silent_street_has_none():
    tree = pe.BetTree({"flop": [0.5], ("flop", 1): [1], (pe.Street.RIVER, 0): [2]})
    assert [offered(tree, *["check"] * count) for count in range(6)] == [[100], [200], [], [], [400], []]


def test_each_raise_may_have_its_own_sizes_and_a_cap_counts_the_bet():
    line = "raise 10", "raise 120", "raise 560"
    tree = pe.BetTree([0.05], [[0.5], [1]])
    assert [offered(tree, *line[:count], stack=9000) for count in (1, 2, 3)] == [[120], [560], [1880]]
    capped = pe.BetTree([0.05], [0.5], cap={"flop": 2})
    assert offered(capped, *line[:1]) == [120] and offered(capped, *line[:2]) == []
    assert offered(capped, *line[:2], board="Kh8h3h5c") == [340]


def test_a_tree_is_data():
    tree = pe.BetTree({"flop": [1, 0.5], ("turn", 1): ["all-in"]}, [[1], []], {("river", 0): 2})
    assert pe.BetTree.from_dict(json.loads(json.dumps(tree.as_dict()))) == tree != pe.BetTree()
    assert eval(repr(tree), vars(pe)) in {tree}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bets": []}, "the tree is empty"),
        ({"bets": {}}, "the tree is empty"),
        ({"cap": 0}, "the tree is empty"),
        ({"bets": 0.5}, "bets must be a sequence"),
        ({"raises": "all-in"}, "raises must be a sequence"),
        ({"bets": ["pot"]}, "'33%', '2.5x', 'e' and 'all-in', got 'pot'"),
        ({"bets": [33, 75]}, "33 in bets means 33 pots: for a percentage, write 33% or 0.33"),
        ({"raises": {"turn": [[1], [60]]}}, "write 60% or 0.6"),
        ({"donks": ["2x"]}, "a multiple of the last bet is for raises"),
        ({"raises": ["1x"]}, "above 1"),
        ({"bets": ["0%"]}, "above 0"),
        ({"raises": [-1]}, "raises are shares of the pot"),
        ({"bets": [float("nan")]}, "bets must be finite"),
        ({"bets": [[0.5]]}, "bets must be a number"),
        ({"bets": {"fifth": [1]}}, "a street in bets"),
        ({"bets": {("turn", 2): [1]}}, "a player in bets"),
        ({"cap": 1.5}, "cap must be a whole number"),
        ({"bets": [f"{size}%" for size in range(1, 31)]}, "from 0 to 29"),
    ],
)
def test_bad_trees_are_refused(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pe.BetTree(**settings)


def raises_to(tree, *actions, stacks=(1000, 1000)):
    return [action.amount for action in tree.menu(hand(stacks, *actions)).values() if action.amount]


def test_sizes_are_read_as_other_solvers_write_them():
    tree = pe.BetTree(["33%", 0.75, "1200%"], ["2.5x", "100%"])
    assert tree.bet_sizes == (0.33, 0.75, 1.0, 12.0)
    assert raises_to(tree) == [25, 30]  # the big blind is the last bet
    assert raises_to(tree, "raise 30", "call") == [19, 45, 720]
    assert raises_to(tree, "raise 30", "call", "raise 44") == [110, 192]
    assert pe.BetTree.from_dict(tree.as_dict()) == tree == eval(repr(tree), vars(pe))
    assert pe.BetTree.from_dict({"bets": [12.0]}) == pe.BetTree(["1200%"])  # as older files have it


def test_geometric_bets_are_one_share_of_the_pot_and_end_all_in():
    tree, line, stacks = pe.BetTree(["e"]), ["raise 50", "call"], (1350, 2000)
    for amount in (100, 300, 900):
        assert raises_to(tree, *line, stacks=stacks) == [amount]
        line += [f"raise {amount}", "call"]
    assert raises_to(pe.BetTree(["2e"]), "raise 50", "call", stacks=(450, 450)) == [100]


@pytest.mark.parametrize(("donks", "sizes"), [([], []), ([0.2], [12]), ({"turn": []}, [30]), (None, [30])])
def test_donks_are_the_leads_into_the_last_streets_bettor(donks, sizes):
    tree = pe.BetTree([0.5], donks=donks)
    assert raises_to(tree, "raise 30", "call") == sizes
    assert raises_to(tree, "raise 30", "call", "check") == [30]
    assert raises_to(tree, "call", "raise 30", "call") == [30]  # the raiser goes on betting
    assert raises_to(tree, "raise 30", "call", "check", "check") == [30]  # nobody bet the flop
