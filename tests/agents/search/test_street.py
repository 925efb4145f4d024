import pytest

import poker_engine as pe
import poker_env
from poker_agents.search.street import Method, SolvedStreet
from support import raise_to

SPOT = pe.Spot("Ks9d5c2h7s", ("22+, A2s+, 86s, 43s", "55+, AT+, K9s+"), 100, 300)
TREE, ROOT = pe.BetTree([0.5]), pe.TableOptions(spot=SPOT).new_hand()
RANGES, HELD = SPOT.weights[::-1], SPOT.weights[0] > 0  # the button has seat 0


@pytest.fixture(scope="module")
def solved():
    return SolvedStreet(ROOT, RANGES, Method(TREE.menu, 2000, 1e-4, None))


def test_its_action_values_are_those_of_a_whole_solve(solved):
    node = poker_env.solve(spot=SPOT, tree=TREE, target=1e-3).at()
    assert list(solved.menu(ROOT).values()) == node.actions
    best = solved.action_values(ROOT).max(axis=1) / 10
    assert node.weights[0] @ best == pytest.approx(node.weights[0] @ node.values[0], abs=0.02)
    assert solved.action_values(ROOT)[HELD] / 10 == pytest.approx(node.action_values[HELD], abs=0.5)


def test_a_hand_outside_the_range_has_a_strategy_and_values(solved):
    nuts, bet = pe.range_weights("8d6c").argmax(), ROOT.child(raise_to(50))
    assert solved.strategy(bet)[nuts] == pytest.approx([0, 0, 1], abs=0.01)
    assert solved.action_values(bet)[nuts, 0] == pytest.approx(-50, abs=0.01)


def test_a_safe_answer_gives_a_bet_of_one_chip_more_about_what_the_trees_own_bet_gets(solved):
    odd = solved.after(ROOT, raise_to(51), RANGES)[0]
    gains = (odd.bet_values() - solved.action_values(ROOT).max(axis=1))[HELD]
    assert -10 < gains.mean() < 0.5 and gains.max() < 2


def test_a_hand_gains_nothing_by_a_check_that_it_seldom_makes_and_then_a_surprising_raise():
    quick = SolvedStreet(ROOT, RANGES, Method(TREE.menu, 200, 3e-3, None))
    facing = ROOT.child(pe.Action(pe.Kind.CHECK)).child(raise_to(50))
    odd = quick.after(facing, raise_to(120), quick.ranges(facing))[0]
    assert odd is not quick
    assert (odd.bet_values() - quick.action_values(facing).max(axis=1))[HELD].max() < 2
