"""`poker review`."""

import json
from functools import partial

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import TrainedAgent
from site_hands import CASH, RUN_TWICE, tournament_text
from support import Caller, hand

review = partial(poker_env.review, grades=False)


@pytest.fixture
def folder(tmp_path):
    for name, content in {"a.txt": CASH, "b.txt": RUN_TWICE, "copy.txt": CASH, "cut.txt": CASH[:300]}.items():
        (tmp_path / name).write_text(content)
    return tmp_path


def test_results_and_style_are_those_of_the_player_that_the_site_wrote_for(folder):
    result = review(folder, agent="call")
    assert (result.player, result.hands, result.skipped, result.repeated) == ("player_a, Hero", 2, 1, 1)
    assert result.results == pytest.approx([18.5, 5.26]) and result.bb_per_100 == pytest.approx(1188)
    assert result.paid_bb_per_100 == pytest.approx(100 * (17 + 3.26) / 2) and result.money == {"$": 4.96}
    assert result.ci95 == pytest.approx(12.706 * 100 * (18.5 - 5.26) / 2)
    assert (result.vpip, result.pfr, result.aggression, result.showdowns, result.showdowns_won) == (
        1,
        1,
        0.5,
        2,
        2,
    )


@pytest.mark.parametrize("agent", ["call", Caller()], ids=["a bot", "an agent with only act"])
def test_the_differences_are_the_choices_that_the_agent_would_not_make_largest_pot_first(folder, agent):
    result = review(folder, agent=agent)
    assert [(spot.hand, spot.pot, spot.played) for spot in result.differences] == [
        ("RC2002", 11.51, "Hero raises to 50 bb (all-in)"),
        ("1001", 6.5, "player_a bets 5 bb"),
        ("1001", 1.5, "player_a raises to 3 bb"),
    ]
    flop = result.differences[1]
    assert (flop.cards, flop.board, flop.position, flop.agent) == ("Ah Ad", "2c 7d 9h", "button", [0, 1, 0])
    assert flop.action_so_far == [
        "Preflop: player_a raises to 3 bb, player_c calls 2 bb",
        "Flop: player_c checks",
    ]
    assert [(row.decisions, row.player) for row in result.streets[:2]] == [(2, [0, 0, 1]), (1, [0, 0, 1])]
    assert review(folder, agent=agent, decisions=1).differences == result.differences[:1]


def test_a_bot_does_not_differ_from_itself_and_its_style_is_that_of_a_match(tmp_path):
    path = tmp_path / "h.phhs"
    played = poker_env.match(
        ["tight", "random", "call"], 300, seed=1, all_in_ev=False, duplicate=False, history=path
    )
    result = review(path, "tight", "tight")
    assert result.differences == [] and all(row.player == pytest.approx(row.agent) for row in result.streets)
    for name in ("bb_per_100", "ci95", "vpip", "pfr", "aggression"):
        assert getattr(result, name) == pytest.approx(getattr(played, name)[0])


def test_the_trained_agent_is_asked_about_the_players_own_view(tmp_path):
    state, agent = hand([1000, 1000], "raise 1000"), TrainedAgent()
    hands = pe.Hands.of([state], bet_sizes=agent.bet_sizes)
    expected = agent.action_probabilities(hands.observation(), hands.action_mask())[0, :2]
    pe.apply(state, pe.Action(pe.Kind.FOLD))
    poker_env.HistoryWriter(tmp_path / "h.phhs").write(state, ["other", "You"])
    assert review(tmp_path / "h.phhs").streets[0].agent == pytest.approx(np.append(expected, 0), abs=1e-6)


class NoLimitOnly(Caller):
    def check_table(self, options):
        if options.variant != "no-limit":
            raise ValueError(f"it cannot play {options.variant}")


def test_hands_that_the_agent_cannot_play_count_for_results_only(tmp_path):
    state = hand([100, 100], "fold", config=pe.TableConfig(variant="limit"))
    poker_env.HistoryWriter(tmp_path / "h.phhs").write(state, ["You", "other"])
    result = review(tmp_path / "h.phhs", agent=NoLimitOnly())
    ((reason, count),) = result.refusals.items()
    assert (result.results, result.ci95, result.streets, count) == ([-0.5], None, [], 1) and "limit" in reason


def test_the_command_says_that_the_agent_is_no_oracle_and_keeps_names_as_text(folder, poker):
    (folder / "a.txt").write_text(CASH.replace("player_a", "[red]\x1b[2J"))
    told = poker("review", folder, "--agent", "call")
    assert "The agent is no oracle." in told and "The agent checks 100%" in told and "+$6.66" in told
    assert "[red]\\x1b[2J bets 5 bb" in told and told.replace("\n", "").isprintable()
    result = json.loads(poker("review", folder, "--player", "player_c", "--decisions", 1, "--json"))
    assert result["hands"] == 2 and len(result["differences"]) <= 1 and "no oracle" in result["caution"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.txt", "--player", "nobody"], "no hand of 'nobody': choose a player from 'player_b', 'player_c'"),
        (["h.phhs"], "does not say whose hands these are: choose a player from 'p1', 'p2'"),
        (["cut.txt"], "hand 1001: the hand is cut off"),
        (["a.txt", "--agent", "nobody"], "unknown agent"),
        (["a.txt", "--decisions", "-1"], "--decisions"),
    ],
)
def test_bad_input_names_its_cause(folder, poker, arguments, cause):
    poker_env.HistoryWriter(folder / "h.phhs").write(hand([100, 100], "fold"))
    assert cause in poker("review", folder / arguments[0], *arguments[1:], status=2)


def test_the_pot_is_what_the_player_can_win(tmp_path):
    poker_env.HistoryWriter(tmp_path / "h.phhs").write(hand([1000, 60], "raise 1000", "fold"), ["big", "You"])
    (spot,) = review(tmp_path / "h.phhs", agent="call").differences
    assert (spot.pot, spot.to_call) == (7, 5)


def test_cash_games_and_tournaments_are_not_pooled(folder, poker):
    text = tournament_text(hand([100, 100], "fold")).replace(
        "player_0: folds", "Dealt to player_0 [2c 7d]\nplayer_0: folds"
    )
    (folder / "t.txt").write_text(text)
    result = review(folder, agent="call")
    assert (result.kind, result.hands, result.other.kind, result.other.results) == (
        "cash",
        2,
        "tournament",
        [-0.5],
    )
    told = poker("review", folder, "--agent", "call")
    assert "2 cash hands" in told and "1 tournament hand\n" in told


def test_it_says_what_the_agent_was_not_trained_for(tmp_path, poker):
    path, names = tmp_path / "h.phhs", ["You", *"abcdefgh"]
    poker_env.HistoryWriter(path).write(hand([1000] * 2, "fold"), names[:2])
    assert review(path).untrained == {}
    poker_env.HistoryWriter(path).write(hand([9000] * 9, *["fold"] * 8, config=pe.TableConfig(ante=9)), names)
    assert review(path).untrained == {"antes outside 0 to 0.5 bb": 1, "stacks outside 2 to 500 bb": 1}
    assert "It was not trained for" in poker("review", path)
