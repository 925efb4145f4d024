"""What an agent's decisions cost by street, and what a best response wins there."""

import json

import pytest

import poker_engine as pe
import poker_env
from poker_env import leaks
from support import Caller

RIVER = pe.Spot("Ks9d5c2h7s", ("TT+, AK, 86s, QJs", "99+, KQ, KJ, JTs"), pot=200, stack=400)


def test_an_equilibrium_costs_no_more_than_it_is_exploitable():
    solution = poker_env.solve(variant="leduc", target=1e-3)
    report = leaks(solution, 12, seed=1, variant="leduc")
    assert list(report) == ["preflop", "flop"]
    assert report.cost.bb_per_100 < 0.5 and abs(report["flop"].exploitability.bb_per_100) < 3


def test_the_cost_is_what_an_agent_loses_to_the_equilibrium():
    report = leaks("call", 60, seed=1, variant="kuhn")
    played = poker_env.match(
        ["call", poker_env.solve(variant="kuhn", target=1e-4)], 200_000, seed=1, variant="kuhn"
    )
    assert report.cost.bb_per_100 == pytest.approx(
        -played.bb_per_100[0], abs=report.cost.ci95 + played.ci95[0]
    )
    assert report["preflop"].exploitability.bb_per_100 == pytest.approx(100 / 3)


def test_the_rivers_row_is_river_exploitability():
    table = {"spot": RIVER, "bet_sizes": (1.0,), "seed": 1}
    row = leaks("random", 2, deals=1, **table)["river"].exploitability
    river = poker_env.river_exploitability("random", 2, **table)
    assert (row.bb_per_100, row.ci95) == (river.bb_per_100, river.ci95) and row.bb_per_100 > 100


@pytest.mark.slow
def test_a_turn_is_locked_and_solved_with_the_value_network():
    loose, trained = (
        leaks(agent, 3, seed=1, streets=["turn"], deals=2)["turn"] for agent in ("call", "trained")
    )
    assert loose.exploitability.bb_per_100 > trained.exploitability.bb_per_100 > 0


def test_an_agent_with_only_act_is_asked_once_for_each_decision():
    agent = Caller()
    agent.stateless = True  # so that it is asked itself
    done = []
    report = leaks(agent, 4, seed=1, spot=RIVER, progress=done.append)
    assert report["river"].exploitability is None and sum(done) == pytest.approx(1)
    assert 8 <= report["river"].decisions == len(agent.seen) <= 12 and report.cost.bb_per_100 > 0


def test_threads_change_nothing_and_a_street_that_it_never_reaches_has_no_best_response():
    one, two = (leaks("fold", 4, seed=1, streets=["river"], deals=1, threads=n) for n in (1, 2))
    assert dict(one) == dict(two) and one["river"].exploitability is None


def test_the_command_prints_and_plots(poker, tmp_path):
    flags = "leaks", "random", "--variant", "kuhn", "--spots", 4, "--seed", 1
    assert "a best response wins" in poker(*flags, "--plot", tmp_path / "leaks.png")
    assert (tmp_path / "leaks.png").stat().st_size > 5000
    printed = json.loads(poker(*flags, "--json"))
    assert printed["cost"] == printed["streets"]["preflop"]["cost"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"streets": ["fifth"]}, "can be graded"),
        ({"streets": "river"}, "must be a sequence"),
        ({"streets": []}, "at least one"),
        ({"episode": "game"}, "single hands"),
        ({"variant": "limit"}, "takes its ranges from a policy"),
        ({"deals": 0}, "deals"),
    ],
)
def test_bad_input_is_refused(settings, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        leaks("call", 2, **settings)
