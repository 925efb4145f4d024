import pickle

import numpy as np
import pytest

import poker_agents
import poker_engine as pe
import poker_env
from poker_agents.loading import seat
from poker_agents.search.agent import Search
from poker_env.evaluation.exploitability import exploitability
from poker_env.evaluation.responder import Responder
from support import CALL, FOLD, Caller, raise_to

RIVER = pe.Spot("Ks9d5c2h7s", ("TT+, AK, QJs", "99+, KQ, 86s"), pot=200, stack=400)


@pytest.mark.parametrize("street", ["preflop", "turn"])
def test_lbr_finds_75_against_fold(street):
    result = poker_env.local_best_response("fold", 20, seed=1, first_street=street)
    assert (result.bb_per_100, result.ci95) == (75, 0)


@pytest.mark.slow
def test_lbr_beats_a_caller_heavily_and_aivat_only_narrows_that():
    plain, sharp = (poker_env.local_best_response("call", 30, seed=1, aivat=aivat) for aivat in (False, True))
    assert sharp.bb_per_100 - sharp.ci95 > 2000 and sharp.ci95 < plain.ci95 / 4
    assert abs(sharp.bb_per_100 - plain.bb_per_100) < plain.ci95


def test_lbr_reads_a_range_from_action_probabilities():
    class JamsPairs(Caller):
        """All-in with a pocket pair; otherwise it checks or folds."""

        def action_probabilities(self, observations, masks):
            pair = observations[:, pe.ObservationLayout()["pocket_pair"].start] > 0
            top = masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)
            return np.eye(masks.shape[1])[np.where(pair, top, masks.argmax(axis=1))]

    def reply(hole):
        options = pe.TableOptions()
        state = options.new_hand(0, pe.make_deck(["2c2d", hole], seed=1)).child(raise_to(1000))
        lbr = Responder(seat(JamsPairs(), options), 0, options.bet_sizes)
        return pe.Action(*lbr.choose(lbr.tables([state]), np.array([0]))[0].tolist())

    assert (reply("Ah9d"), reply("JhJd")) == (FOLD, CALL)  # against a random hand, both would call


@pytest.mark.parametrize("agent", ["call", "fold"])
def test_on_a_river_against_an_agent_that_never_bets_lbr_is_the_best_response(agent):
    result = poker_env.local_best_response(agent, 4, seed=1, spot=RIVER)
    exact = exploitability(agent, spot=RIVER).exploitability
    assert (result.bb_per_100, result.ci95) == pytest.approx((100 * exact, 0), abs=1e-4)


def test_lbr_bets_its_own_sizes_and_the_agent_keeps_its_menu():
    class Watcher:
        widths, faced = set(), set()

        def action_probabilities(self, observations, masks):
            self.widths.add(masks.shape[1])
            self.faced.add(round(float(observations[0, pe.ObservationLayout()["call_cost"].start]) * 1000))
            return np.eye(masks.shape[1])[np.ones(len(masks), int)]

    poker_env.local_best_response(Watcher(), 4, seed=1, spot=RIVER, lbr_sizes=(0.15, 0.6), duplicate=False)
    assert (Watcher.widths, Watcher.faced) == ({pe.TableOptions().num_actions}, {0, 30, 120, 400})


@pytest.mark.slow
def test_threads_change_nothing():
    one, three = (poker_env.local_best_response("trained", 6, seed=1, threads=count) for count in (1, 3))
    assert one == three and one.ci95 > 0


@pytest.mark.slow
def test_lbr_plays_a_search_with_sizes_off_its_menu():
    table = {"spot": RIVER, "bet_sizes": (1.0,), "lbr_sizes": (0.6,), "seed": 1}
    policy, search = (
        poker_env.local_best_response(agent, 24, **table)
        for agent in ("random", Search("random", river_iterations=40))
    )
    assert search.bb_per_100 + search.ci95 < policy.bb_per_100 - policy.ci95


@pytest.mark.slow
def test_a_python_agent_is_read_as_its_compiled_twin_is():
    twins = [
        poker_env.local_best_response(a, 4, seed=1, spot=RIVER, lbr_sizes=(), aivat=False, duplicate=True)
        for a in ("call", Caller())
    ]
    assert twins[0].bb_per_100 == twins[1].bb_per_100


@pytest.mark.parametrize(
    "table",
    [{"variant": "limit"}, {"variant": "flop", "first_street": "flop"}, {"push_fold": True, "stack": 100}],
)
def test_lbr_plays_the_other_games_of_holdem(table):
    assert poker_env.local_best_response("fold", 4, seed=1, **table).bb_per_100 == 75


def test_lbr_can_be_sent_to_a_cluster_in_the_middle_of_its_work():
    options = pe.TableOptions(spot=RIVER)
    lbr, state = Responder(seat("call", options), 2, options.bet_sizes), options.new_hand()
    chances = lbr.strategy(state)
    assert np.array_equal(pickle.loads(pickle.dumps(lbr)).strategy(state), chances)


def test_a_short_run_warns_once():
    with pytest.warns(poker_env.FewLargePotsWarning) as caught:
        result = poker_env.local_best_response("fold", 4, seed=1)
    assert [str(each.message) for each in caught] == [result.warning] and caught[0].filename == __file__


def test_an_interrupted_run_keeps_its_result():
    done = []

    def interrupt(hands):
        done.append(hands)
        if len(done) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        poker_env.local_best_response(poker_agents.make_agent("fold"), 100, seed=1, progress=interrupt)
    partial = caught.value.partial_result
    assert (partial.agent, partial.bb_per_100, partial.hands) == ("fold", 75, 6)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"variant": "kuhn"}, "in kuhn"),
        ({"variant": "leduc"}, "in leduc"),
        ({"variant": "flop"}, "'flop' has no turn"),
        ({"variant": "limit", "lbr_sizes": (1,)}, "lbr_sizes does not apply to the variant 'limit'"),
        ({"push_fold": True, "lbr_sizes": (1,)}, "lbr_sizes does not apply to push/fold"),
        ({"lbr_sizes": (0,)}, "lbr_sizes are shares of the pot"),
        ({"lbr_sizes": 0.5}, "lbr_sizes"),
        ({"num_players": 3}, "two players"),
        ({"episode": "game"}, "two players"),
    ],
)
def test_what_makes_no_sense_is_refused_by_name(settings, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        poker_env.local_best_response("call", 2, **settings)
