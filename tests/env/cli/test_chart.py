import json

import numpy as np
import pytest

import poker_agents
import poker_engine as pe
from poker_env.evaluation.strategy import strategy
from poker_env.solving.solve import solve
from support import CALL, Caller, raise_to


def flop(hole):
    state = pe.TableOptions().new_hand(0, pe.make_deck(hole, "Ks9d5c", seed=1))
    return state.child(raise_to(25)).child(CALL)


def test_a_row_is_what_the_agent_does_with_that_hand():
    agent, chances = poker_agents.make_agent("trained"), strategy("trained", flop([None, None]))
    for row in (0, 700, 1325):
        hands = pe.Hands.of([flop([None, pe.HOLE_PAIRS[row].tolist()])])
        wanted = agent.action_probabilities(hands.observation(), hands.action_mask())[0]
        assert chances[row] == pytest.approx(wanted, abs=1e-5)
    blocked = np.isin(pe.HOLE_PAIRS, pe.parse_cards("Ks9d5c")).any(axis=1)
    assert chances.shape == (1326, 9) and chances.sum(axis=1) == pytest.approx(1.0 * ~blocked, abs=1e-5)


@pytest.mark.parametrize("agent", ["trained", "tight"])
def test_no_hidden_card_is_read_and_the_state_is_unchanged(agent):
    state = flop(["AsAh", "2c2d"])
    assert np.array_equal(strategy(agent, state), strategy(agent, flop(["7h6h", "KhKd"])))
    assert state == flop(["AsAh", "2c2d"])


def test_any_agent_at_any_table():
    assert (strategy(Caller(), pe.TableOptions(6).new_hand(), bet_sizes=[1]) == [0, 1, 0, 0]).all()
    assert (strategy("random", pe.TableOptions().new_hand(), push_fold=True)[:, [0, -1]] == 0.5).all()
    assert strategy("maniac", pe.TableOptions(variant="leduc").new_hand()).tolist() == [[0, 0, 1]] * 6


def test_a_solution_brings_its_own_table(poker, tmp_path):
    spot = pe.Spot("Ks9d5c2h7s", ("AA, QJs", "KQ"), pot=200, stack=200)
    solution = solve(spot=spot, bet_sizes=(), iterations=200)
    assert strategy(solution, solution.options.new_hand())[-1] == pytest.approx([0, 0, 1], abs=0.01)
    solution.save(path := tmp_path / "river.safetensors")
    assert "AA:2" in poker("chart", path) and "KK:" not in poker("chart", path)
    assert (
        json.loads(poker("match", path, "--exploitability", "--json"))["results"][0]["exploitability"] < 0.05
    )


@pytest.fixture
def river(tmp_path):
    spot = pe.Spot("Ks9d5c2h7s", ("AA, 43s", "AsKd, AhKd"), pot=200, stack=200)
    solution = solve(spot=spot, bet_sizes=(1,))
    solution.save(path := tmp_path / "river.safetensors")
    return solution, path


def test_shares_count_what_the_other_range_blocks(poker, river):
    assert json.loads(poker("chart", river[1], "--json"))["shares"][0] == pytest.approx(0.359, abs=5e-4)


def test_a_bet_outside_a_solutions_tree_names_the_node_shown(poker, river):
    text = " ".join(poker("chart", river[1], "--line", "bet 77").split())
    assert "The line bet 77 is not in its tree. Shown is the nearest that is: After bet 200" in text
    assert "with a pot of 400" in text and "not in its tree" not in poker("chart", river[1], "--line", "pot")
    assert json.loads(poker("chart", river[1], "--line", "bet 77", "--json"))["line"] == ["raise to 200"]


def test_values_equities_and_ranges_are_those_of_the_node(poker, river):
    node, line = river[0].at("check, pot"), ("--line", "check, pot")
    for show, wanted in (("ev", node.values[0]), ("equity", node.equities[0])):
        chart = json.loads(poker("chart", river[1], *line, "--show", show, "--json"))
        assert chart[show] == pytest.approx(wanted, abs=1e-2)
    assert "\nA 100.0     ." in poker("chart", river[1], "--show", "equity")
    assert poker("chart", river[1], "--show", "range").count("100.0") == 2
    weights = pe.range_weights(poker("chart", river[1], *line, "--range"))
    assert weights == pytest.approx(node.ranges[0] / node.ranges[0].max(), abs=1e-3)


@pytest.mark.parametrize("show", ["strategy", "range"])
def test_a_chart_fits_80_by_24_and_calls_a_first_bet_a_bet(poker, show):
    line = "--line", "fold, fold, raise 2.5bb, fold, fold, call", "--board", "Ks9d5c"
    text = poker("chart", "random", "--players", 6, *line, "--show", show)
    assert len(text.splitlines()) < 24 and max(map(len, text.splitlines())) <= 80
    assert ("bet 55" in text and "two numbers mixes" in text) == (show == "strategy")


def test_strategy_refuses_what_has_no_decision():
    with pytest.raises(ValueError, match="no seat is to act"):
        strategy("call", pe.TableOptions().new_hand().child(pe.Action(pe.Kind.FOLD)))
    with pytest.raises(TypeError, match="state"):
        strategy("call", "AsAh")


def test_a_chart_is_the_strategy_over_the_range_that_plays_the_line(poker):
    line = "--line", "raise 2.5bb, call", "--board", "Ks9d5c"
    chart, chances = json.loads(poker("chart", "tight", *line, "--json")), strategy("tight", flop([None] * 2))
    assert chart["strategy"] == chances[:, 1:].tolist() and chart["actions"][:2] == ["check", "raise to 16"]
    reach = dict(zip(chart["hands"], chart["reach"], strict=True))
    assert (reach["As Ah"], reach["7c 2d"], reach["Kh Jh"], reach["Ks Js"]) == (0, 0, 0, 0) and reach["Ah 9h"]
    text = poker("chart", "tight", *line)
    assert "as big blind, on Ks 9d 5c" in text and "A9s:" in text and "72o" not in text


def test_the_others_fold_to_a_seat(poker):
    def opens(seat):
        return 1 - json.loads(poker("chart", "tight", "--players", 9, "--seat", seat, "--json"))["shares"][0]

    assert opens("utg") <= opens("utg+1") < opens("CO") < opens("button")
    assert "as big blind" in poker("chart", "tight", "--players", 6, "--line", "r 1,000", "--seat", "bb")


def test_spots_small_games_and_pictures(poker, tmp_path):
    spot = "--board", "Ks9d5c2h", "--pot", 200, "--ranges", "AA", "KK"
    text = poker("chart", "call", *spot, "--line", "x,x", "--runout", "7s", "--plot", tmp_path / "chart.png")
    assert "on Ks 9d 5c 2h 7s" in text and text.count(":1") == 1
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    assert poker("chart", "random", "--variant", "kuhn", "--line", "bet").count("50.0%") == 6
    assert "never plays this line" in poker("chart", "fold", "--line", "call; raise pot")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--line", "call, dance"], "'dance' as action 2"),
        (["--line", "quit"], "no action"),
        (["--line", "r 11"], "too small"),
        (["--line", "fold"], "ends the hand"),
        (["--line", "call, check"], "a board of 3 cards, and 0 were given"),
        (["--board", "Ks9d5c"], "a board of 0 cards, and 3 were given"),
        (["--board", "KsKs5c"], "duplicate"),
        (["--seat", "co"], "it has btn, sb, bb"),
        (["--seat", "bb"], "folding to 'bb' ends the hand"),
        (["--players", 3, "--line", "f", "--seat", "btn"], "no more decisions"),
        (["--push-fold", "--line", "call"], "fold or go all-in"),
        (["--runout", "2c"], "for a spot"),
        (["--stack-range", 100, 200], "one stack"),
        (["--variant", "kuhn", "--plot", "x.png"], "kuhn does not have"),
        (["--show", "ev"], "needs a solution"),
        (["--show", "equity", "--players", 3], "two players left"),
        (["--range", "--variant", "kuhn"], "kuhn does not have"),
        (["--range", "--line", "raise 30, raise 90"], "its range is empty"),
        (["--plot", "chart.txt"], ".png"),
    ],
)
def test_bad_input_gets_one_line(poker, flags, cause):
    (message,) = poker("chart", "call", *flags, status=2).splitlines()
    assert cause in message


def test_an_agent_that_mixes_without_stating_how_is_said_to_be_sampled(poker, tmp_path, monkeypatch):
    (tmp_path / "alternating.py").write_text(
        "from poker_engine import Action, Kind\n"
        "class Alternating:\n"
        "    asked = 0\n"
        "    def act(self, own, public, legal):\n"
        "        self.asked += 1\n"
        "        return Action(Kind.CHECK) if self.asked % 2 else Action(Kind.RAISE, legal.min_raise_to)\n"
    )
    monkeypatch.chdir(tmp_path)
    assert "each hand was sampled 16 times" in poker("chart", "alternating:Alternating", "--variant", "kuhn")
