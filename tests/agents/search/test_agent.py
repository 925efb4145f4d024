import copy
import pickle
import warnings

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import Search, make_agent
from poker_agents.loading import seat
from poker_agents.search import street
from poker_engine.cards.ranges import range_weights
from poker_env import exploitability
from support import action, hand

BOARD = "Ks9d5c2h7s"
TO_THE_TURN = ("raise 30", "call", "raise 60", "call")
TO_THE_RIVER = (*TO_THE_TURN, "raise 135", "call")
TABLE = pe.TableOptions()


def quick(policy="trained", streets=("turn", "river"), **settings):
    return Search(policy, streets, **{"river_iterations": 30, "turn_iterations": 2} | settings)


def state_after(*actions, holes=("AsAh", None), board=BOARD, stacks=(1000, 1000), seed=0):
    return hand(stacks, *actions, deck=pe.make_deck(holes, board, 0, seed))


def views(state):
    return pe.player_data(state, state.to_act), pe.simulation_data(state), pe.legal_actions(state)


def strategy(agent, state, table=TABLE):
    return seat(agent, table).strategy(state)


class Passive:
    """States that it always checks or calls."""

    def action_probabilities(self, observations, action_masks):
        return np.tile(np.eye(action_masks.shape[1])[1], (len(observations), 1))


def test_a_name_with_search_after_it_is_an_agent(tmp_path):
    agent = make_agent("trained+search")
    assert (type(agent), agent.name, agent.streets) == (Search, "trained+search", ("flop", "turn", "river"))
    assert Search(values=None).streets == ("turn", "river")
    with pytest.raises(TypeError, match="action_probabilities, and equity has none"):
        make_agent("equity+search")
    with pytest.raises(ValueError, match="cannot be a search itself"):
        make_agent("trained+search+search")
    for name in ("nobody+search", "+search"):
        with pytest.raises(ValueError, match="unknown agent"):
            make_agent(name)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"streets": ("fifth",)}, "'turn', 'river'"),
        ({"streets": "river"}, "must be a sequence"),
        ({"river_iterations": 0}, "river_iterations"),
        ({"river_iterations": 10**15}, "river_iterations must be from 1 to 100,000"),
        ({"flop_iterations": 10**15}, "flop_iterations must be from 1 to 100,000"),
        ({"target": 5}, "target must be from 0 to 1"),
        ({"values": 3}, "values must be a function"),
        ({"values": None, "streets": ["preflop"]}, "searching preflop needs values"),
        ({"turn_iterations": 1.5}, "turn_iterations"),
        ({"turn_tree": [0.5]}, "turn_tree must be of type BetTree"),
        ({"river_tree": pe.BetTree({"turn": [1]})}, "the tree is empty"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Search("trained", **settings)


def test_a_game_without_a_river_is_refused():
    with pytest.raises(ValueError, match="leduc does not have"):
        poker_env.match(["random+search", "call"], 2, variant="leduc")


def test_it_plays_the_policy_on_other_streets_and_with_three_players():
    policy, three = make_agent("trained"), pe.TableOptions(3)
    limped = state_after("call", "call", *["check"] * 7, holes=[None] * 3, stacks=[300] * 3)
    assert limped.street is pe.Street.RIVER
    for state, table in ((state_after(), TABLE), (state_after(*TO_THE_TURN), TABLE), (limped, three)):
        assert np.array_equal(
            strategy(quick(streets=["river"]), state, table), strategy(policy, state, table)
        )
    heads_up = limped.child(action("raise 30")).child(action("fold"))
    assert (
        np.abs(strategy(quick(streets=["river"]), heads_up, three) - strategy(policy, heads_up, three)).max()
        > 0.3
    )


@pytest.mark.parametrize("line", [(*TO_THE_TURN, "check"), (*TO_THE_RIVER, "raise 77")])
def test_no_hidden_card_changes_what_it_does(line):
    shown = BOARD[: 2 * len(state_after(*line).board)]
    one, other = (state_after(*line, board=shown, seed=seed) for seed in (1, 2))
    assert one.hole(1) != other.hole(1)
    assert np.array_equal(strategy(quick(), one), strategy(quick(), other))


def test_act_draws_from_the_strategy_that_it_states():
    agent, state = quick(streets=["river"], seed=1), state_after(*TO_THE_RIVER, "check", holes=("KdTd", None))
    chances, menu = strategy(agent, state)[range_weights("KdTd").argmax()], pe.menu(state)
    played = [agent.act(*views(state)) for _ in range(400)]
    assert [played.count(menu.get(index)) / 400 for index in range(9)] == pytest.approx(chances, abs=0.07)


def test_a_bet_outside_the_tree_is_answered_at_its_own_price():
    agent, calls = quick(Passive(), ["river"], river_iterations=100), []
    for amount in (10, 47, 130, 555):
        state = state_after("raise 50", "call", *["check"] * 4, f"raise {amount}")
        chances = strategy(agent, state)
        assert chances[range_weights("8h6h").argmax(), 0] < 0.01  # the nuts never fold
        calls.append(1 - chances[:, 0].sum() / 1081)
    # It defends about as often as keeps a bluff from showing a profit.
    assert calls == pytest.approx([100 / (100 + amount) for amount in (10, 47, 130, 555)], abs=0.12)
    assert calls == sorted(calls, reverse=True)


def test_it_bets_the_sizes_of_its_menu_that_are_nearest_to_its_tree():
    tree = pe.BetTree({("river", 0): [0.7], ("river", 1): [0.3, "all-in"]})
    agent = quick(streets=["river"], river_tree=tree, river_iterations=2)
    for more, used in (((), [1, 4]), (("check",), [1, 2, 8])):
        assert np.flatnonzero(strategy(agent, state_after(*TO_THE_RIVER, *more)).any(axis=0)).tolist() == used


def test_on_the_turn_it_counts_the_rivers_to_come():
    state = state_after(
        "raise 200", "call", "check", "check", "raise 100", board="Kh9h5c2d", stacks=(300, 300)
    )
    folds = strategy(quick(Passive(), turn_iterations=20), state)[:, 0]
    draw, no_draw = (range_weights(hand).argmax() for hand in ("7h6h", "7s3s"))
    assert folds[draw] < 0.05 and folds[no_draw] > 0.95  # both are seven high


def test_it_takes_over_a_line_that_it_would_not_have_played():
    chances = strategy(quick(streets=["river"]), state_after(*TO_THE_RIVER, "check", "raise 11", "raise 99"))
    assert chances.sum() == pytest.approx(1081) and chances[range_weights("8h6h").argmax(), 2:].sum() > 0.9


def test_a_hand_with_forced_bets_of_its_own_is_searched_too():
    posts = [*pe.forced_bets(TABLE.config, [1000] * 2, 0), pe.Posted(0, pe.PostKind.DEAD_ANTE, 7)]
    state = hand([1000] * 2, *TO_THE_RIVER, posts=posts)
    assert np.abs(strategy(quick(), state) - strategy(make_agent("trained"), state)).max() > 0.3
    assert pe.legal_actions(state).allows(quick().act(*views(state)))


@pytest.mark.parametrize("line", [TO_THE_TURN[:2], TO_THE_TURN, (*TO_THE_RIVER, "raise 77")])
def test_a_tree_from_another_board_gives_the_same_play(line):
    used, new = (quick(streets=None, flop_iterations=2) for _ in range(2))
    strategy(used, state_after(*line, board="QhJh2h3c3d"))
    assert np.array_equal(strategy(used, state_after(*line)), strategy(new, state_after(*line)))


def test_what_it_was_asked_before_changes_nothing():
    first, second = (state_after(*TO_THE_RIVER, *more) for more in (["check"], ["raise 77"]))
    used = quick(streets=["river"])
    strategy(used, first)
    expected = strategy(quick(streets=["river"]), second)
    for agent in (used, copy.deepcopy(used), pickle.loads(pickle.dumps(used))):
        assert np.array_equal(strategy(agent, second), expected)


@pytest.mark.parametrize("policy", ["trained", "random"])
def test_in_a_river_spot_it_is_close_to_an_equilibrium(policy):
    table = {"spot": pe.Spot(BOARD, ("22+, A2s+, 86s, KT+", "55+, AT+, K9s+, 65s, T8s"), 200, 200)}
    before, after = (exploitability(agent, **table).exploitability for agent in (policy, Search(policy)))
    assert after < 0.03 * 20 and before > 3 * after  # the pot is 20 big blinds


def test_a_lower_target_brings_it_closer():
    table = {"spot": pe.Spot(BOARD, ("22+, 86s, KT+", "55+, AT+, 65s"), 200, 100), "bet_sizes": [0.5]}
    rough, fine = (exploitability(Search(target=each), **table).exploitability for each in (0.05, 0.0005))
    assert fine < 0.001 * 20 < rough


@pytest.mark.slow
@pytest.mark.parametrize(
    "table",
    [
        {"stack": 150},
        {"stack": (90, 400, 200), "ante": 1, "straddle": 20},
        {"variant": "limit"},
        {"push_fold": True},
        {"episode": "game", "stack": 100, "add_blind": 5, "max_hands": 8},
    ],
    ids=["heads-up", "three", "limit", "push/fold", "game"],
)
def test_a_seed_repeats_a_match_at_any_table(table):
    policy = Passive() if "variant" in table else "trained"
    opponents = ["call"] * (2 if "straddle" in table else 1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "too few large pots")
        one, other = (
            poker_env.match(
                [quick(policy, ["river"], river_iterations=5), *opponents],
                12,
                seed=1,
                threads=threads,
                **table,
            )
            for threads in (1, 2)
        )
    assert one.bb_per_100 == other.bb_per_100 and one.hands >= 12


def test_it_plays_a_hand_whose_board_rules_out_the_spots_ranges():
    env = poker_env.env(spot=pe.Spot("Ks9d5c", ("AsAh", "KdKh"), 100, 50))
    env.reset(seed=1, options={"hole": ["2c2d", "3c3d"], "board": "Ks9d5cAsKd"})
    agent = Search(streets=("river",), river_iterations=5)
    for _ in range(4):
        env.step(1)
    assert env.legal_actions().allows(
        agent.act(env.player_data(), env.simulation_data(), env.legal_actions())
    )


EVERY_STREET = "preflop", "flop", "turn", "river"
TURN_SPOT = {"spot": pe.Spot("Kh8h3h5c", ("AA, KQ, 76s", "QQ-99, AJs:0.5, 64s"), 200, 300)}


def test_it_does_not_spoil_a_solution():
    solution = poker_env.solve(**TURN_SPOT, bet_sizes=[0.5], target=0.002)
    assert exploitability(Search(solution), **TURN_SPOT, bet_sizes=[0.5]).exploitability < 0.003


def test_off_a_solutions_tree_it_answers_a_bet_better_than_the_solution_does():
    river = {"spot": pe.Spot(BOARD, ("22+, A2s+, 86s, 43s", "55+, AT+, K9s+"), 200, 900)}
    solution = poker_env.solve(**river, tree=pe.BetTree([0.5], []))
    alone, searched = (
        exploitability(agent, **river, tree=pe.BetTree([0.2, 0.5, 2], [])).exploitability
        for agent in (solution, Search(solution))
    )
    assert searched < alone / 2


def test_a_model_of_its_own_values_the_ends_of_streets_and_of_safe_solves():
    heard = []

    def model(leaves):
        heard.append((leaves.deal, leaves.boards.shape[1], leaves.lines[0], leaves.stacks.min() > 0))
        return np.zeros(leaves.ranges.shape)

    strategy(quick(streets=["turn"], values=model), state_after(*TO_THE_TURN, "raise 77"))
    assert set(heard) == {(False, 4, "check, check", True), (False, 4, "call", True)}
    with pytest.raises(ValueError, match=r"must return an array of shape \(\d+, 2, 1326\)"):
        strategy(quick(values=lambda leaves: np.zeros(3)), state_after(*TO_THE_TURN))


def test_without_values_a_turn_is_solved_with_its_rivers():
    table = pe.TableOptions(**TURN_SPOT)
    whole, limited = (strategy(quick(values=values), table.new_hand(), table) for values in (None, "trained"))
    assert whole.sum() == pytest.approx(1128) and not np.allclose(whole, limited)


def test_hands_share_their_solves_before_the_flop_and_a_street_is_solved_once(monkeypatch):
    solved, solver = [], street.Solver
    monkeypatch.setattr(
        street, "Solver", lambda game, *more: solved.append(game.state.street) or solver(game, *more)
    )
    agent = quick(streets=["preflop", "flop"], preflop_iterations=1, flop_iterations=1)
    for board in ("Ks9d5c", "AhQh2d"):
        for line in ((), ("call", "check", "check"), ("call", "raise 25")):
            strategy(agent, state_after(*line, board=board, holes=(None, None)))
    assert solved == [pe.Street.PREFLOP, pe.Street.FLOP, pe.Street.FLOP]


@pytest.mark.parametrize("streets", [["preflop"], None])
def test_it_calls_a_first_shove_of_500_big_blinds_only_with_the_best_hands(streets):
    table = pe.TableOptions(stack=5000)
    calls = strategy(quick(streets=streets), state_after("raise 5000", stacks=(5000, 5000)), table)[:, 1]
    aces, tens, junk = (calls[range_weights(cards) > 0].mean() for cards in ("AA", "TT", "KJo"))
    assert aces > 0.99 and tens < 0.2 and junk < 0.01


def test_by_default_it_solves_preflop_only_after_a_rare_raise_by_the_opponent():
    agent = quick(streets=None)
    for line in ((), ("raise 25",), ("raise 25", "raise 100")):
        assert np.array_equal(strategy(agent, state_after(*line)), strategy("trained", state_after(*line)))
    shoved = state_after("raise 25", "raise 1000")
    calls = strategy(agent, shoved)[:, 1]
    assert calls[range_weights("KK+") > 0].min() > 0.99 and calls[range_weights("KQs, 55") > 0].max() < 0.1
    assert np.array_equal(strategy(quick(streets=["river"]), shoved), strategy("trained", shoved))


@pytest.mark.slow
@pytest.mark.parametrize(
    "table", [{"stack": 20}, {"stack": (5000, 90, 700), "ante": 2}, {"variant": "limit"}]
)
def test_it_searches_every_street_at_any_table(table):
    budgets = {f"{name}_iterations": 2 for name in EVERY_STREET}
    agent = Search("random", EVERY_STREET, **budgets)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "too few large pots")
        assert (
            poker_env.match([agent, *["random"] * (1 + ("ante" in table))], 12, seed=1, **table).hands >= 12
        )
