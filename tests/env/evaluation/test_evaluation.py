import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_engine.cards.enumeration import HOLDING_CARDS
from poker_engine.solver.all_ins import win_chances
from support import Caller


def coverage(agents, truth, hands, **settings):
    results = [poker_env.match(agents, hands, seed=seed, **settings) for seed in range(400)]
    return np.mean([abs(result.bb_per_100[0] - truth) <= result.ci95[0] for result in results])


@pytest.mark.parametrize(
    ("agents", "settings"),
    [
        (["random"] * 2, {}),
        (["random"] * 2, {"duplicate": False, "all_in_ev": False}),
        (["random"] * 3, {"all_in_ev": False}),
        (["call", "maniac"], {"duplicate": False}),  # neither folds nor looks at its cards, so neither wins
    ],
)
def test_about_95_percent_of_intervals_cover_a_known_value(agents, settings):
    assert 0.92 <= coverage(agents, 0, 300, **settings) <= 0.98


def test_duplicate_deals_and_all_in_values_narrow_the_interval_around_the_same_mean():
    results = [
        poker_env.match(["tight", "maniac"], 60_000, seed=1, duplicate=duplicate, all_in_ev=all_in_ev)
        for duplicate, all_in_ev in ((False, False), (False, True), (True, True))
    ]
    assert results[0].ci95[0] > results[1].ci95[0] > results[2].ci95[0]
    assert all(
        abs(result.bb_per_100[0] - results[2].bb_per_100[0]) < 2 * result.ci95[0] for result in results
    )
    assert sum(results[2].bb_per_100) == pytest.approx(0, abs=1e-6)


def test_duplicate_deals_cancel_the_cards_at_any_table():
    result = poker_env.match(["call"] * 10, 95, seed=1, stack_range=(50, 500))
    assert (result.hands, result.deals) == (100, 10) and result.bb_per_100 == pytest.approx(
        [0] * 10, abs=1e-9
    )


def test_style():
    result = poker_env.match(["maniac", "call", "fold"], 600, seed=1)
    assert (result.vpip, result.pfr, result.aggression) == ([1, 1, 0], [1, 0, 0], [1, 0, 0])
    assert poker_env.match(["call"] * 10, 100, seed=1).vpip == [0.9] * 10


def test_a_python_agent_gets_the_same_result_as_its_compiled_twin():
    assert poker_env.match([Caller(), "tight"], 150, seed=2, duplicate=True).bb_per_100 == pytest.approx(
        poker_env.match(["call", "tight"], 150, seed=2).bb_per_100
    )


def test_games_are_measured_in_runs_of_hands():
    result = poker_env.match(["maniac", "fold"], 400, seed=1, episode="game", max_hands=10)
    assert (result.deals, result.bb_per_100) == (20, [75, -75])


def test_round_robin_and_its_plot(tmp_path):
    result = poker_env.round_robin(["maniac", "fold", "tight"], 1000, seed=1)
    assert np.allclose(result.bb_per_100, -np.transpose(result.bb_per_100)) and result.bb_per_100[0][1] == 75
    assert result.bb_per_100[0][2] == poker_env.match(["maniac", "tight"], 1000, seed=1).bb_per_100[0]
    result.plot(tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_no_agent_with_a_memory_meets_a_deal_of_an_earlier_match():
    seen = []

    class Diarist(Caller):
        def act(self, me, public, legal):
            if public.round_data.bet_round == pe.Street.RIVER:
                seen.append(public.round_data.community_cards)
            return super().act(me, public, legal)

    poker_env.round_robin([Diarist(), "call", "call", Diarist()], 10, seed=1, duplicate=False)
    assert len(set(seen)) == 5 * 10


def test_a_round_robin_warns_once_and_names_the_doubtful_pairs():
    with pytest.warns(poker_env.FewLargePotsWarning) as caught:
        result = poker_env.round_robin(["maniac", "fold", "fold"], 100, seed=1)
    assert [str(each.message) for each in caught] == [result.warning] and caught[0].filename == __file__
    assert "maniac against fold (2); maniac against fold (3)" in result.warning
    assert poker_env.round_robin(["maniac", "fold"], 20_000, seed=1).warning is None


def test_a_round_robin_that_fails_keeps_its_finished_matches():
    class Exhausted:
        def act(self, *seen):
            return next(iter(()))

    with pytest.raises(RuntimeError, match="StopIteration") as caught:
        poker_env.round_robin(["maniac", "fold", Exhausted()], 10, seed=1)
    rates = caught.value.partial_result.bb_per_100
    assert rates[0][:2] == [0, 75] and np.isnan(rates[0][2])


def test_a_round_robin_refuses_an_agent_before_any_match():
    played = []
    with pytest.raises(ValueError, match="cannot play leduc"):
        poker_env.round_robin(["call", "fold", "tight"], 10, variant="leduc", progress=played.append)
    assert not played


@pytest.mark.slow
def test_push_fold_exploitability_is_exact():
    wins, place = win_chances(), {tuple(cards): i for i, cards in enumerate(HOLDING_CARDS.tolist())}
    aces, kings = (place[pe.parse_range(text)[0]] for text in ("AdAc", "KhKs"))
    assert wins[[aces, kings], [kings, aces]] * 1_712_304 == pytest.approx([1_388_072, 317_694], abs=1e-6)

    folder = poker_env.push_fold_exploitability("fold")
    assert (folder.exploitability, folder.jam, folder.call, folder.small_blind_value) == pytest.approx(
        (0.75, 0, 0, -0.5)
    )

    # Against a player who always goes all-in, a best response does so only where that beats folding.
    result = 10 * (wins - wins.T).sum(axis=1) / 1225
    expected = (np.maximum(result, -0.5).mean() + np.maximum(result, -1).mean()) / 2
    assert poker_env.push_fold_exploitability("call").exploitability == pytest.approx(expected)
