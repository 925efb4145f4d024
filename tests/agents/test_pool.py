"""A pool plays as a member drawn for each episode, and is measured as their mixture."""

from dataclasses import replace

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import Checkpoint, TrainedAgent
from poker_env import Pool
from support import CHECK, ROOT, Caller, raise_to

RIVER = pe.Spot("Ks9d5c2h7s", ("TT+, AK, QJs", "99+, KQ, 86s"), pot=200, stack=400)


class Always:
    """It plays the first action of `order` that is unmasked."""

    stateless = True

    def __init__(self, *order, bet_sizes=None):
        self.order, self.bet_sizes = list(order), bet_sizes

    def action_probabilities(self, observations, masks):
        return np.eye(masks.shape[1])[np.take(self.order, masks[:, self.order].argmax(axis=1))]


class Noting(Caller):
    def __init__(self):
        super().__init__()
        self.sessions = []

    def start_session(self):
        self.sessions.append(0)

    def end_hand(self, *seen):
        self.sessions[-1] += 1


@pytest.mark.parametrize("run", [poker_env.match, poker_env.simulate])
def test_a_member_plays_a_whole_hand_as_often_as_its_weight_says(run):
    often, seldom = Caller(), Caller()
    run([Pool([often, Pool([seldom])], [3, 1]), "call"], 200, seed=1)
    for member in (often, seldom):
        assert [public.round_data.bet_round for _, public in member.seen] == [0, 1, 2, 3] * (
            len(member.seen) // 4
        )
    assert len(often.seen) + len(seldom.seen) == 800 and 120 < len(seldom.seen) < 280


@pytest.mark.parametrize("episode", ["session", "game"])
def test_a_member_plays_a_whole_session_or_game_and_only_it_hears_of_those_hands(episode):
    members = Noting(), Noting()
    poker_env.simulate([Pool(members), "call"], 60, seed=1, episode=episode, max_hands=5)
    assert members[0].sessions + members[1].sessions == [5] * 12 and all(each.sessions for each in members)


def test_a_pool_of_bots_wins_the_mean_of_what_they_win_at_any_number_of_threads():
    pool = Pool(["maniac", "fold"], [1, 3])
    one, three = (poker_env.match([pool, "fold"], 10_000, seed=1, threads=count) for count in (1, 3))
    assert one == three and one.duplicate and one.agents[0] == "pool(maniac, fold)"
    assert one.bb_per_100[0] == pytest.approx(75 / 4, abs=2 * one.ci95[0])


def test_a_batch_keeps_each_tables_member_until_the_hand_is_over():
    batch, pool = poker_env.BatchEnv(200, seed=1), Pool(["maniac", "call"])
    batch.reset()
    raised = batch.actions(pool) > 1
    assert 70 < raised.sum() < 130 and np.array_equal(batch.actions(pool) > 1, raised)
    batch.step(np.zeros(200, int))
    batch.step(np.zeros(200, int))
    assert not np.array_equal(batch.actions(pool) > 1, raised)


def test_a_member_counts_by_its_chance_of_having_played_the_line():
    table, pool = {"variant": "kuhn"}, Pool([Always(2, 1), Always(0, 1), Always(1)], [2, 1, 3])
    start = pe.TableOptions(**table).new_hand()
    assert poker_env.strategy(pool, start)[0] == pytest.approx([0, 2 / 3, 1 / 3])
    checked = start.child(CHECK)
    facing_a_bet = checked.child(pe.menu(checked)[2])
    assert poker_env.strategy(pool, facing_a_bet)[0] == pytest.approx([1 / 4, 3 / 4, 0])


def test_the_exploitability_of_a_pool_is_that_of_its_mixture():
    # Half of the time it bets and calls with anything, and otherwise it checks and folds. Second to act, a
    # response knows which it has met: it wins 1 from the folder, and 2, 0 or -1 by its card from the other.
    # First to act, it does best to check and find out, which wins the showdown's 1, 0 or -1 from the folder,
    # or to bet, which wins 1 from the folder and 2, 0 or -2 from the other.
    result = poker_env.exploitability(Pool([Always(2, 1), Always(0, 1)]), variant="kuhn")
    assert result.best_response == pytest.approx(((1.5 + 0.5 - 0.5) / 3, (1 + 1 / 3) / 2)) and result.exact


@pytest.mark.parametrize("table", [{"variant": "leduc"}, {"spot": RIVER, "bet_sizes": (1.0,)}])
def test_a_pool_of_one_agent_is_that_agent(table):
    alone, pooled = (
        poker_env.exploitability(a, **table) for a in ("random", Pool(["random", "call"], [1, 0]))
    )
    assert pooled.best_response == pytest.approx(alone.best_response)


def test_members_keep_their_own_bet_sizes():
    pool = Pool([Always(2, 1, bet_sizes=(0.5,)), Always(2, 0, 1, bet_sizes=(1.0,))])
    start = pe.TableOptions(spot=RIVER).new_hand()
    aces = pe.range_weights("AsAh").argmax()
    assert poker_env.strategy(pool, start, spot=RIVER)[aces] == pytest.approx([0, 0, 0.5, 0.5, 0])
    for bet, answer in ((100, [0, 1]), (200, [1, 0])):
        jammed = start.child(raise_to(bet)).child(raise_to(400))
        assert poker_env.strategy(pool, jammed, spot=RIVER)[aces, :2] == pytest.approx(answer)


def test_lbr_responds_to_the_mixture():
    pool = Pool(["call", "fold"], [1, 2])  # neither bets, so on a river LBR is the best response
    result = poker_env.local_best_response(pool, 200, seed=1, spot=RIVER, bet_sizes=(1.0,))
    exact = 100 * poker_env.exploitability(pool, spot=RIVER, bet_sizes=(1.0,)).exploitability
    assert result.bb_per_100 == pytest.approx(exact, abs=2 * result.ci95 + 1e-3) and result.ci95 < exact / 5


def test_a_pool_holds_self_until_it_is_seated_and_every_member_must_accept_the_table():
    pool = Pool(["call", "self"])
    with pytest.raises(ValueError, match=r"only in train\(against=\)"):
        poker_env.match([pool, "call"], 4)
    with pytest.raises(ValueError, match="cannot play leduc"):
        poker_env.match([Pool(["call", TrainedAgent()]), "call"], 4, variant="leduc")
    assert pool.agents == ["call", "self"]


class FollowsTheHand:
    """Fails if it is asked about another hand before its own is over."""

    def __init__(self):
        self.hands = []

    def act(self, me, public, legal):
        if any(acted.seat == me.seat for acted in public.round_data.history):
            assert self.hands[-1] == me.hole_cards
        else:
            self.hands.append(me.hole_cards)
        return pe.Action(pe.Kind.CALL if legal.can_call else pe.Kind.CHECK)


@pytest.mark.parametrize("table", [{}, {"episode": "session", "max_hands": 3}])
def test_a_member_with_only_act_gets_one_hand_at_a_time_among_many_tables(table):
    follower = FollowsTheHand()
    results = [
        poker_env.simulate([poker_env.Pool(["tight", member], [9, 1]), "random"], 900, seed=1, **table)
        for member in (follower, "call")
    ]
    assert results[0] == results[1] and 50 < len(follower.hands) < 130


def test_networks_that_are_asked_together_play_as_each_does_alone():
    first, rng = Checkpoint.load(ROOT / "tests/release/0.1/heads_up.safetensors"), np.random.default_rng(1)
    files = [
        replace(
            first, tensors={k: x + rng.normal(0, 0.1, x.shape).astype("f") for k, x in first.tensors.items()}
        )
        for _ in range(5)
    ]
    together, apart = (
        poker_env.simulate([poker_env.Pool([*map(make, files), "call"]), "tight"], 300, seed=1)
        for make in (TrainedAgent, lambda file: TrainedAgent(file, trim=1e-12 * rng.random()))
    )
    assert together == apart
