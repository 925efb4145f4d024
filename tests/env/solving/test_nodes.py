"""The twin here plays real hands with real cards, one pair of holdings at a time."""

import functools
import itertools

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_env import solve

HANDS = [tuple(cards) for cards in pe.HOLE_PAIRS.tolist()]
TREE = pe.BetTree([0.5], ["all-in"])
RIVER = pe.Spot("Ks9d5c2h7s", ("AsAh, 8h6h:0.5, 4h3h, KdQd", "AsKd, KcQc, 9s9h:0.25"), 100, 200)
# Diamonds and spades are alike here, so the river 2s is not solved but mirrored.
TURN = pe.Spot("Kh8h3h5c", ("AsAh, AdAh, 7s6s, 7d6d", "QhJs, QhJd, 8s8d:0.5"), 100, 200)


def place(text):
    return int(pe.range_weights(text).argmax())


class Twin:
    def __init__(self, solution):
        self.solution, self.spot = solution, solution.options.spot
        self.node = functools.cache(lambda line, cards: solution.at(line, cards))

    def deal(self, hands, line, cards):
        deck = pe.make_deck([HANDS[hands[1]], HANDS[hands[0]]], [*self.spot.board, *cards], seed=0)
        return functools.reduce(pe.State.child, line, self.solution.options.new_hand(0, deck))

    def wins(self, hands, line, cards):
        """What player 0 wins from here on, in big blinds."""
        state, used = (
            self.deal(hands, line, cards),
            {*self.spot.board, *cards, *HANDS[hands[0]], *HANDS[hands[1]]},
        )
        if len(state.board) > len(self.spot.board) + len(cards):
            return np.mean([self.wins(hands, line, (*cards, card)) for card in range(52) if card not in used])
        if pe.is_terminal(state):
            return (pe.payouts(state)[1] - state.committed[1]) / 10
        node = self.node(line, cards)
        chances = zip(node.actions, node.strategy[hands[node.player]], strict=True)
        return sum(chance * self.wins(hands, (*line, action), cards) for action, chance in chances)

    def reach(self, player, hand, line, cards):
        weight = self.spot.weights[player, hand] * (not set(HANDS[hand]) & set(cards))
        for count, action in enumerate(line):
            shown = len(self.deal_any(line[:count]).board) - len(self.spot.board)
            if (node := self.node(line[:count], cards[:shown])).player == player:
                weight *= node.strategy[hand, node.actions.index(action)]
        return weight

    def deal_any(self, line):
        return functools.reduce(pe.State.child, line, self.solution.options.new_hand())

    def value(self, player, hand, line, cards, after=()):
        others = [
            each
            for each in np.flatnonzero(self.spot.weights[1 - player])
            if not {*HANDS[each]} & {*HANDS[hand]}
        ]
        weights = {other: self.reach(1 - player, other, line, cards) for other in others}
        pairs = {other: (other, hand) if player else (hand, other) for other in others if weights[other]}
        won = [self.wins(pair, (*line, *after), cards) for pair in pairs.values()]
        return (1 - 2 * player) * np.average(won, weights=[weights[other] for other in pairs])


@functools.cache
def solved(spot):
    return solve(spot=spot, tree=TREE, iterations=12)


@pytest.mark.parametrize(
    ("spot", "line", "cards"),
    [
        (RIVER, "", ""),
        (RIVER, "check, bet 50%", ""),
        (RIVER, "bet 50, all-in, fold", ""),
        pytest.param(TURN, "check", "", marks=pytest.mark.slow),
        (TURN, "bet 50%, call", "2s"),
        (TURN, "check, check, check, bet 50%", "6s"),
        (TURN, "bet 50%, all-in, call", ""),
        (TURN, "bet 50%, all-in, call", "4s"),
    ],
)
def test_values_for_each_hand_agree_with_a_plain_twin(spot, line, cards):
    node, twin = solved(spot).at(line, cards), Twin(solved(spot))
    where = tuple(node.line), tuple(pe.parse_cards(cards))
    for player in (0, 1):
        reach = {hand: twin.reach(player, hand, *where) for hand in np.flatnonzero(spot.weights[player])}
        for hand in filter(reach.get, reach):
            assert node.ranges[player, hand] == pytest.approx(reach[hand] / sum(reach.values()))
            assert node.values[player, hand] == pytest.approx(twin.value(player, hand, *where))
            if player == node.player:
                wanted = [twin.value(player, hand, *where, (action,)) for action in node.actions]
                assert node.action_values[hand] == pytest.approx(wanted)


@pytest.mark.parametrize(
    "table",
    [
        {"spot": RIVER},
        {"spot": pe.Spot("Kh8h3h5c", ("AA, KQ, 76s", "QQ-99, AJs:0.5"), 75, 100), "tree": TREE},
        {"variant": "leduc"},
        {"variant": "kuhn"},
    ],
)
def test_the_means_of_the_roots_values_are_the_solutions(table):
    solution = solve(**table, iterations=20)
    root = solution.at()
    assert (root.weights * root.values).sum(axis=1) == pytest.approx(solution.values)
    assert (root.weights * root.equities).sum() == pytest.approx(1)
    held = root.ranges[0] > 0
    assert (root.strategy * root.action_values).sum(axis=1)[held] == pytest.approx(root.values[0, held])


@pytest.mark.slow
def test_every_mirror_image_of_a_flops_turn_and_river_has_the_mirrored_node():
    spot = pe.Spot("Td9d6d", ("AA, 87s, KQo", "KQs, 66, JJ"), 100, 100)
    solution, line = solve(spot=spot, tree=pe.BetTree(["all-in"]), iterations=8), "x, x, x, x, x"
    first = solution.at(line, "KcQh")
    for suits in itertools.permutations("chs"):
        swap = str.maketrans("chs", "".join(suits))
        node = solution.at(line, "KcQh".translate(swap))
        moved = [place(pe.cards_str(hand).translate(swap)) for hand in HANDS]
        assert node.values[:, moved] == pytest.approx(first.values)
        state = solution.options.new_hand(0, pe.make_deck([None] * 2, node.board, seed=0))
        state = functools.reduce(pe.State.child, node.line, state)
        assert poker_env.strategy(solution, state)[:, 1:] == pytest.approx(node.strategy)
    assert solution.at(line, "QhKc").values != pytest.approx(first.values)


def test_a_sure_winner_has_half_the_pot_and_blocked_hands_have_zeros():
    root = solve(spot=pe.Spot("Ks9d5c2h7s", ("8h6h", "4h3h, 4d3d"), 100, 200), tree=TREE, target=1e-4).at()
    assert root.values[0, place("8h6h")] == pytest.approx(5, abs=1e-3)
    blocked = np.isin(pe.HOLE_PAIRS, root.board).any(axis=1)
    for array in (root.values.T, root.equities.T, root.ranges.T, root.strategy, root.action_values):
        assert array.shape[0] == 1326 and not array[blocked].any()


def test_a_hand_outside_the_range_is_worth_its_best_play():
    node, hand = solved(RIVER).at("bet 50%"), place("8d6d")
    assert node.strategy[hand].tolist() == [0, 1, 0]
    fold, call, _ = node.action_values[hand]
    assert fold == pytest.approx(-5) and call == pytest.approx(20 * node.equities[1, hand] - 10)
    assert node.values[1, hand] == node.action_values[hand].max() > call


def test_equities_are_those_of_the_equity_calculator():
    node = solved(TURN).at("bet 50%")
    for hand in ("AsAh", "2d2c"):
        wanted = pe.equity([hand, node.ranges[1]], board="Kh8h3h5c", exact=True).equity[0]
        assert node.equities[0, place(hand)] == pytest.approx(wanted)


def test_the_start_of_a_street_is_a_spot():
    node = solved(TURN).at("check").at("bet 50%, call", "7s")
    spot = node.spot()
    assert (pe.cards_str(spot.board), spot.pot, spot.stack) == ("Kh 8h 3h 5c 7s", 200, 150)
    assert spot.weights / spot.weights.sum(axis=1, keepdims=True) == pytest.approx(node.ranges)
    assert solved(TURN).at().spot() == TURN
    with pytest.raises(ValueError, match="first decision of a street"):
        node.at("check").spot()
    with pytest.raises(ValueError, match="does not have"):
        solve(variant="leduc", iterations=1).at("check, check", "Ks").spot()


@pytest.mark.parametrize(
    ("line", "cards", "message"),
    [
        ("bet 77", "", "bet 77 is not in the tree: there it has check, bet 50"),
        ("check, dance", "", "'dance' as action 2"),
        ("fold", "", "fold is not in the tree"),
        ("bet 50, fold, check", "", "after the betting is over"),
        ("check, check", "", "it needs 1 in cards=, got 0"),
        ("check", "7s", "it needs 0 in cards=, got 1"),
        ("check, check", "Kh", "on the board already"),
        ([0, 1], "", "a line is text"),
    ],
)
def test_a_line_outside_the_tree_raises(line, cards, message):
    with pytest.raises((TypeError, ValueError), match=message):
        solved(TURN).at(line, cards)
