"""What an agent wins by taking over on the turn or the river, measured with both ranges."""

import json

import numpy as np
import pytest

import poker_engine as pe
from poker_agents import Search, make_agent
from poker_agents.loading import seat
from poker_agents.ranges import AgentWeights, table_menu
from poker_agents.solving.games import table_game
from poker_engine.solver.passes import FOLLOW
from poker_engine.solver.walk import Walker
from poker_env import match
from poker_env.cli import main
from poker_env.evaluation import gain
from poker_env.evaluation.gain import search_gain
from support import Caller

RANGES = "TT+, AK, QJs", "99+, KQ, 86s"
RIVER = {"spot": pe.Spot("Ks9d5c2h7s", RANGES, pot=201, stack=400), "bet_sizes": (0.5,)}
TURN = {"spot": pe.Spot("Ks9d5c2h", RANGES, pot=200, stack=300), "bet_sizes": (0.5,)}


class Honest:
    """The better its hand, the more it bets and the less it folds."""

    stateless = True

    def action_probabilities(self, observations, masks):
        category = observations[:, pe.ObservationLayout()["category"]].argmax(axis=1)
        return np.exp(np.outer(category - 1.2, np.arange(masks.shape[1])))


def walked(agent, other, table):
    """What `agent` wins in bb/100, by the solver's walk over every line and card."""
    options = pe.TableOptions(**table)
    game = table_game(options, table_menu(options), symmetric=False, solving=False)
    ours, theirs = (AgentWeights(seat(each, options), game) for each in (agent, other))

    def wins(player):
        def strategy(actor, board, reach):
            return (ours if actor == player else theirs)(actor, board, reach)

        return Walker(game, np.float64).value(player, FOLLOW, strategy)

    return 100 * (wins(0) + wins(1)) / 2 / options.big_blind


def test_on_a_river_with_every_line_followed_it_is_the_exact_value(monkeypatch):
    monkeypatch.setitem(gain._ALWAYS_FOLLOWED, pe.Street.RIVER, 1e-30)
    result = search_gain(Honest(), 2, against="random", seed=1, **RIVER)
    assert (result.bb_per_100, result.ci95) == pytest.approx((walked(Honest(), "random", RIVER), 0), rel=1e-5)


@pytest.mark.slow
def test_sampling_lines_and_river_cards_adds_no_bias():
    result = search_gain(Honest(), 60, against="random", street="turn", seed=1, threads=1, **TURN)
    exact = walked(Honest(), "random", TURN)
    assert abs(result.bb_per_100 - exact) < result.ci95 < abs(exact) / 4


@pytest.mark.slow
def test_at_a_fuller_table_it_agrees_with_a_match():
    class GivesUpLate:
        """`trained`, but it checks and folds from the turn on, once two players are left."""

        stateless = True

        def action_probabilities(self, observations, masks):
            chances = policy.action_probabilities(observations, masks)
            late = observations[:, layout["bet_round"]].argmax(axis=1) >= pe.Street.TURN
            rows = np.flatnonzero(late & (observations[:, layout["in_hand"]].sum(axis=1) == 2))
            chances[rows] = np.eye(masks.shape[1])[masks[rows].argmax(axis=1)]
            return chances

    table, policy = {"num_players": 3, "stack": 300, "ante": 2}, make_agent("trained")
    layout = pe.TableOptions(**table).layout
    found = search_gain(GivesUpLate(), 150, against=policy, street="turn", seed=1, threads=1, **table)
    played = match([GivesUpLate(), policy, policy], 30_000, seed=1, **table)
    error = np.hypot(found.ci95, played.ci95[0])
    assert abs(found.bb_per_100 - played.bb_per_100[0]) < error < abs(found.bb_per_100) / 3


def test_a_policy_gains_nothing_over_itself():
    result = search_gain("trained", 3, against="trained", seed=1, stack=200)
    assert (result.bb_per_100, result.ci95) == (0, 0) and result.hands > result.spots == 3


def test_a_search_is_measured_against_its_own_policy_at_any_number_of_threads():
    agent = Search("random", ["river"], river_iterations=20)
    one, two = (search_gain(agent, 2, seed=1, threads=count, **RIVER) for count in (1, 2))
    assert one == two and (one.against, one.street) == ("random", "river")
    assert one.bb_per_100 == pytest.approx(walked(agent, "random", RIVER), rel=0.1)


@pytest.mark.parametrize(
    ("agent", "settings", "cause"),
    [
        ("trained", {}, "is no search"),
        ("trained+search", {"street": "river"}, "also searches the"),
        ("trained+search", {"street": "fifth"}, "street"),
        ("trained+search", {"episode": "game"}, 'episode="hand"'),
        ("trained", {"against": Caller()}, "Caller has none"),
    ],
)
def test_what_it_cannot_measure_is_refused(agent, settings, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        search_gain(agent, 2, **settings)


def test_the_command_gives_every_search_the_same_spots(capsys):
    names = [f"trained+search(['river'], river_iterations={count})" for count in (2, 4)]
    table = "--stack", "60", "--players", "3"
    assert main(["match", *names, "--search-gain", "--spots", "2", *table, "--json"]) == 0
    one, other = json.loads(capsys.readouterr().out)["results"]
    assert (one["seed"], one["hands"]) == (other["seed"], other["hands"])
    assert one["bb_per_100"] == search_gain(names[0], 2, seed=one["seed"], stack=60, num_players=3).bb_per_100
    assert main(["match", "trained", "--search-gain"]) == 2 and "+search" in capsys.readouterr().err
