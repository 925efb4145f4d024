"""A grade equals a whole solve's action values, and reads no hidden card."""

import functools

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import TrainedAgent
from poker_env import NotGraded, grade
from support import CALL, CHECK, FOLD, action, hand, raise_to

BOARD = "Ks9d5c2h7s"
TO_THE_FLOP = ("raise 25", "call")
TO_THE_RIVER = (*TO_THE_FLOP, "check", "raise 37", "call", "check", "check")
RIVER = pe.Spot(BOARD, ("TT+, AK, 86s, QJs", "99+, KQ, KJ, JTs"), pot=200, stack=400)
TREE = pe.BetTree(bets=[0.5, 1], raises=["all-in"])


def place(cards):
    return pe.range_weights(cards).argmax()


def heads_up(*actions, holes=(None, None), board=BOARD, seed=1):
    return hand([1000] * 2, *actions, deck=pe.make_deck(holes, board, 0, seed))


@pytest.mark.parametrize("cards", ["AsAh", "QhJh", "8h6h", "AdKd"])
def test_on_a_river_a_grade_is_a_whole_solves_action_values(cards):
    node = poker_env.solve(spot=RIVER, tree=TREE, target=1e-3).at()
    state = pe.TableOptions(spot=RIVER).new_hand(0, pe.make_deck([None, cards], BOARD, 0, 1))
    graded = grade(state, ranges=RIVER.weights[::-1], tree=TREE)
    assert graded.actions == list(node.actions)
    assert graded.values == pytest.approx(node.action_values[place(cards)], abs=0.2)  # the pot is 20
    assert graded.chances @ [graded.cost(each) for each in graded.actions] < 0.1


def every_decision(variant):
    table, deck = pe.TableOptions(variant=variant), pe.TableOptions(variant=variant).config.rules.deck
    rng, waiting = np.random.default_rng(1), []
    for _ in range(6):
        waiting.append(table.new_hand(0, rng.permutation(deck)))
    while waiting:
        if (state := waiting.pop()).to_act >= 0:
            yield state
            waiting += map(state.child, pe.menu(state).values())


@pytest.mark.parametrize("variant", ["kuhn", "leduc"])
def test_in_the_small_games_a_grade_is_a_whole_solves(variant):
    solution = poker_env.solve(variant=variant, target=1e-4, threads=1)
    for state in every_decision(variant):
        node = solution.at([each.action for each in state.history], state.board)
        row = state.config.rules.deck.index(state.hole(state.to_act)[0])
        assert grade(state).values == pytest.approx(node.action_values[row])


@pytest.mark.parametrize(
    "line", [(), ("raise 31",), TO_THE_FLOP, (*TO_THE_RIVER[:5], "raise 77"), TO_THE_RIVER]
)
def test_no_grade_depends_on_a_hidden_card(line):
    state = heads_up(*line)
    grades = []
    for seed in (1, 2):
        other = pe.resample(state, state.to_act, seed)
        graded = grade(other, policy=TrainedAgent())  # an object, which shares no earlier solve
        grades.append((other.hole(1 - state.to_act), graded.values.tolist(), graded.cost(raise_to(433))))
    assert grades[0][0] != grades[1][0] and grades[0][1:] == grades[1][1:]


def test_any_amount_and_any_cards_have_a_price():
    facing = heads_up(*TO_THE_RIVER, "raise 124", holes=("8h6h", None))
    nuts = grade(facing)
    assert nuts.value(FOLD) == pytest.approx(-6.2) and nuts.best.kind is pe.Kind.RAISE
    assert 10 < nuts.value(CALL) <= 18.6  # it may split the pot
    assert nuts.value(CALL) - 0.5 < nuts.value(raise_to(333)) < nuts.values.max() + 1
    never_here = grade(heads_up(*TO_THE_RIVER, "raise 124", holes=("4h3d", None)))
    assert never_here.cost(FOLD) < 1 < 10 < never_here.cost(CALL)
    needless = grade(heads_up(*TO_THE_RIVER, holes=(None, "KhKd")))
    assert needless.value(FOLD) == -6.2
    assert needless.cost(FOLD) == pytest.approx(11.4, abs=0.3)  # a converged solve's; straights beat the set


def test_two_players_left_at_a_full_table_are_graded_and_three_are_not():
    deck = pe.make_deck([None, None, "AsAh", None, None, None], seed=1)
    state = hand([1000] * 6, "fold", "fold", "fold", "raise 25", deck=deck)
    with pytest.raises(NotGraded, match="three or more players"):
        grade(state)
    assert grade(state.child(FOLD)).cost(FOLD) > 5


@pytest.mark.slow
def test_push_fold_is_solved_to_the_end():
    short = hand([100] * 2, deck=pe.make_deck(["7c2d", None], seed=1))
    graded = grade(short, push_fold=True)
    assert (
        graded.actions == [FOLD, raise_to(100)]
        and graded.best == FOLD
        and 0.3 < graded.cost(raise_to(100)) < 1
    )
    (row,) = poker_env.decisions(1, seed=1, push_fold=True, stack=100)
    assert poker_env.reply_cost(row, "Action: raise to 30") is None


def test_with_rake_only_the_river_is_graded():
    def nuts(rake, *line):
        state = pe.TableOptions(rake=rake).new_hand(0, pe.make_deck(["8h6h", None], BOARD, 0, 1))
        return grade(functools.reduce(pe.State.child, map(action, line), state))

    plain, raked = (nuts(rake, *TO_THE_RIVER, "check").value(CHECK) for rake in (0, 0.1))
    assert plain - raked == pytest.approx(1.2, abs=0.2)
    with pytest.raises(NotGraded, match="preflop round of a raked table"):
        nuts(0.1)


def test_limit_is_graded_from_the_turn_with_a_policy_that_plays_it():
    limit = pe.TableOptions(variant="limit").new_hand(
        0, pe.make_deck([None, "8h6h"], BOARD, 0, 1, variant="limit")
    )
    with pytest.raises(NotGraded, match="preflop round of limit"):
        grade(limit)
    while limit.street < pe.Street.RIVER:
        limit = limit.child(pe.menu(limit)[1])
    with pytest.raises(NotGraded, match="takes its ranges from a policy"):
        grade(limit)
    assert grade(limit, policy="random").values.min() >= 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: grade(heads_up("fold")), "the hand is over"),
        (lambda: grade("a hand"), "state must be of type State"),
        (lambda: grade(heads_up(*TO_THE_RIVER)).cost(raise_to(5)), "cannot raise to 5"),
        (lambda: grade(heads_up(*TO_THE_RIVER)).cost("call"), "action must be of type Action"),
        (lambda: grade(heads_up(*TO_THE_RIVER), ranges=np.ones((2, 5))), r"shape \(1326,\)"),
        (lambda: grade(heads_up(*TO_THE_RIVER), ranges=["KsKh", "AA"]), "a hand that the board leaves"),
        (lambda: grade(heads_up(*TO_THE_RIVER), tree=[0.5]), "tree must be of type BetTree"),
        (lambda: grade(heads_up(*TO_THE_RIVER), policy="equity"), "needs action_probabilities"),
        (lambda: grade(heads_up(), stack=5), "stack does not apply"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()
