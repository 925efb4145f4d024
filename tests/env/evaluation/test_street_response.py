import numpy as np
import pytest

import poker_engine as pe
from poker_agents import Search
from poker_env import exploitability, river_exploitability

SPOT = pe.Spot("Ks9d5c2h7s", ("22+, A2s+, 86s", "55+, AT+, K9s+, 65s:0.5"), 200, 300)


@pytest.mark.parametrize("agent", ["trained", "maniac", "random"])
def test_on_a_river_spot_it_is_the_exact_exploitability(agent, monkeypatch):
    monkeypatch.setattr("poker_engine.solver.game._SURE_TO_BE_QUICK", 10)  # as in a tree that needs sizing
    result, exact = river_exploitability(agent, 2, seed=1, spot=SPOT), exploitability(agent, spot=SPOT)
    assert result.bb_per_100 == pytest.approx(100 * exact.exploitability, rel=1e-3)
    assert (result.hands, result.ci95) == (2, pytest.approx(0, abs=1e-6))
    assert result.share_of_pot == pytest.approx(exact.exploitability / 20, rel=1e-3)


def test_the_ranges_are_those_that_the_agents_own_play_gives():
    class FoldsJunk:
        """Goes on before the flop only with a pair or an ace, and then checks and calls."""

        def action_probabilities(self, observations, action_masks):
            layout = pe.ObservationLayout()
            good = (
                observations[:, layout["pocket_pair"]] + observations[:, layout["hole_ranks"]][:, :1] >= 1
            )[:, 0]
            folds = ~good & (observations[:, layout["bet_round"].start] > 0) & (action_masks[:, 0] > 0)
            return np.eye(action_masks.shape[1])[np.where(folds, 0, 1)]

    agent, heard = FoldsJunk(), []
    result = river_exploitability(agent, 12, seed=3, stack=30, bet_sizes=(), progress=heard.append)
    assert result == river_exploitability(agent, 12, seed=3, stack=30, bet_sizes=())
    assert heard == [1] * 12 and 25 < result.hands < 130  # a fifth of the hands are played

    boards = [pe.shuffled_deck(seed)[:5] for seed in range(12)]
    spots = [pe.Spot(board, ("random", "22+, A2+"), 20, 20) for board in boards]
    each = [exploitability(agent, spot=spot, bet_sizes=()).exploitability for spot in spots]
    assert result.share_of_pot == pytest.approx(np.mean(each) / 2, rel=0.1)
    assert result.bb_per_100 == pytest.approx(200 * result.share_of_pot * 12 / result.hands)


def test_threads_change_nothing():
    one, two = (river_exploitability("trained", 4, seed=1, stack=60, threads=threads) for threads in (1, 2))
    assert one == two


@pytest.mark.slow
def test_search_takes_most_of_it_away():
    policy, search = (
        river_exploitability(agent, 2, seed=1, stack=300)
        for agent in ("trained", Search("trained", ["river"], river_iterations=60))
    )
    assert search.hands == policy.hands and 0 < search.bb_per_100 < policy.bb_per_100 / 5


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("fold", {}, "without reaching a river"),
        ("call", {"variant": "leduc"}, "leduc has no betting on a river"),
        ("call", {"push_fold": True}, "push/fold has no betting"),
        ("call", {"num_players": 3}, "two players"),
        ("call", {"spots": 1}, "spots"),
    ],
)
def test_what_has_no_river_to_measure_is_refused(agent, options, message, monkeypatch):
    monkeypatch.setattr("poker_env.evaluation.spots._MOST_HANDS_A_SPOT", 50)
    with pytest.raises(ValueError, match=message):
        river_exploitability(agent, **options)
