"""A match never tells more than its hands show."""

import dataclasses
import itertools
import threading
import warnings

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from support import Caller, Python, check_or_fold, jam, stay

BOTS = ["random", "call", "fold", "maniac", "tight", "equity"]
GLOBAL_MEMORY = {}


class Cheat:
    """It checks its hands down and notes who won. Given the winner's cards later, it jams."""

    def __init__(self):
        self.memory = {}

    def recall(self):
        return self.memory

    def act(self, player_data, simulation_data, legal_actions):
        mine = frozenset(player_data.hole_cards)
        if simulation_data.round_data.bet_round == 0 and self.recall().get("winner") == mine:
            return jam(legal_actions)
        return stay(player_data, simulation_data, legal_actions)

    def end_hand(self, player_data, simulation_data, reward):
        theirs = simulation_data.round_data.shown_cards[1 - player_data.seat]
        self.recall()["winner"] = frozenset(theirs if reward < 0 else ())


class Uncopyable(Cheat):
    def __init__(self):
        self.memory, self.lock = {}, threading.Lock()


class InItsClass(Cheat):
    shared = {}  # noqa: RUF012

    def recall(self):
        return self.shared


class InAGlobal(Cheat):
    def recall(self):
        return GLOBAL_MEMORY


class InAClosure(Cheat):
    def __init__(self):
        memory = {}
        self.recall = lambda: memory


class InAnArray(Cheat):
    cells = np.zeros(10_000)

    def recall(self):
        return {"winner": frozenset(self.cells[5000:5002].astype(int).tolist())}

    def end_hand(self, player_data, simulation_data, reward):
        theirs = simulation_data.round_data.shown_cards[1 - player_data.seat]
        self.cells[5000:5002] = theirs if reward < 0 and theirs else -1


@pytest.mark.parametrize("cheat", [Cheat, Uncopyable, InItsClass, InAGlobal, InAClosure, InAnArray])
def test_no_agent_can_recall_another_rotation_of_a_deal(cheat):
    result = poker_env.match([cheat(), "call"], 200, seed=1, all_in_ev=False)
    assert result.pfr[0] < 0.02 and abs(result.bb_per_100[0]) < 150
    assert not result.duplicate and result.deals == 100


def test_duplicates_that_are_asked_for_hide_only_a_memory_in_the_agents_attributes():
    own, shared = (
        poker_env.match([cheat(), "call"], 200, seed=1, all_in_ev=False, duplicate=True)
        for cheat in (Cheat, InAnArray)
    )
    assert own.duplicate and own.pfr[0] < 0.02 and shared.bb_per_100[0] > 500


@pytest.mark.parametrize("table", [{}, {"episode": "session", "max_hands": 2}])
def test_rotations_with_new_cards_still_give_each_agent_each_position(table):
    folder = Python(lambda *seen: check_or_fold(seen[2]))
    result = poker_env.match([folder, "maniac", "fold"], 60, seed=1, **table)
    assert not result.duplicate and result.ci95 == pytest.approx([0, 0, 0], abs=1e-4)


def test_stateless_agents_get_duplicates_unasked():
    result = poker_env.match(["call", "call"], 100, seed=1)
    assert result.duplicate and result.ci95 == [0, 0]
    assert not poker_env.match(["call", "call"], 100, seed=1, duplicate=False).duplicate


@pytest.mark.parametrize(("asked", "hands"), [({}, 100), ({"duplicate": True}, 50)])
def test_the_object_given_plays_from_one_thread(asked, hands):
    class Noting(Caller):
        def act(self, *seen):
            self.thread = threading.current_thread().name
            return super().act(*seen)

    agent = Noting()
    result = poker_env.match([agent, "call"], 100, seed=1, threads=2, **asked)
    assert (result.ci95 == [0, 0]) == bool(asked)
    assert len(agent.seen) == hands * 4 and agent.thread == threading.current_thread().name


@pytest.mark.parametrize(
    ("agents", "options"),
    [
        (["tight", "random", "equity"], {}),
        (["trained", "tight"], {}),
        (["tight", "random"], {"episode": "session", "max_hands": 9}),
    ],
)
def test_the_result_is_the_same_at_any_number_of_threads(agents, options):
    one, *others = (
        poker_env.match(agents, 13_000, seed=1, threads=n, keep_deals=True, **options) for n in (1, 2, 5)
    )
    assert all(other == one and np.array_equal(other.deal_results, one.deal_results) for other in others)
    assert 100 * one.deal_results.mean(axis=0) == pytest.approx(one.bb_per_100)


def test_a_match_writes_the_hands_that_it_scored(tmp_path):
    result = poker_env.match(["tight", "random"], 40, seed=1, all_in_ev=False, history=tmp_path / "h.phhs")
    won = [hand.net[hand.players.index("tight")] for hand in poker_env.read_hands(tmp_path / "h.phhs")]
    assert len(won) == 40 and float(sum(won)) / 10 / 40 * 100 == pytest.approx(result.bb_per_100[0])


@pytest.mark.parametrize("run", [poker_env.match, poker_env.simulate, poker_env.round_robin])
def test_an_exhausted_iterator_in_an_agent_is_the_agents_error(run):
    actions = iter([])
    with pytest.raises(RuntimeError, match=r"Python\.act raised StopIteration"):
        run([Python(lambda *seen: next(actions)), "call"], 100)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
def test_an_interrupted_match_keeps_the_results_so_far(error):
    class Tiring(Caller):
        def act(self, *seen):
            if len(self.seen) == 42:
                raise error
            return super().act(*seen)

    with pytest.raises(error) as raised:
        poker_env.match([Tiring(), "call"], 1000, seed=1, duplicate=True)
    whole = poker_env.match(["call", "call"], 20, seed=1)
    assert raised.value.partial_result == dataclasses.replace(whole, agents=["Tiring", "call"])


def test_an_agent_with_concurrency_has_several_calls_under_way():
    meeting = threading.Barrier(3, timeout=20)

    class Slow:
        concurrency, met = 3, False

        def act(self, *seen):
            if not Slow.met:
                meeting.wait()
                Slow.met = True
            return stay(*seen)

    assert poker_env.match([Slow(), "call"], 20, seed=1).hands == 20 and Slow.met


class RareJammer:
    """It checks or folds, but jams at one turn in 500."""

    stateless = True

    def action_probabilities(self, observations, masks):
        chances = np.zeros(masks.shape)
        chances[np.arange(len(masks)), 1 - masks[:, 0]], chances[:, -1] = 0.998, 0.002
        return chances


@pytest.mark.slow
@pytest.mark.parametrize("stack", [1000, 10_000])
def test_an_interval_seldom_misses_without_a_warning(stack):
    truth = poker_env.match([RareJammer(), "tight"], 1_000_000, seed=10**6, stack=stack).bb_per_100[0]
    for hands in (1000, 10_000):
        results = [
            poker_env.match([RareJammer(), "tight"], hands, seed=seed, stack=stack) for seed in range(50)
        ]
        assert sum(abs(r.bb_per_100[0] - truth) > r.ci95[0] and not r.warning for r in results) <= 6


@pytest.mark.slow
def test_ordinary_matches_get_no_warning_and_short_ones_do():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for pair in itertools.combinations_with_replacement(BOTS, 2):
            assert poker_env.match(pair, 10_000, seed=1).warning is None
    with pytest.warns(poker_env.FewLargePotsWarning, match="too few large pots"):
        short = poker_env.match([Python(lambda *seen: check_or_fold(seen[2])), "maniac"], 20, seed=1)
    assert short.ci95 == [0, 0] and "500.0 bb/100" in short.warning


def test_the_interval_of_simulate_is_that_of_a_plain_match():
    assert "too few large pots" in poker_env.simulate(["fold", "tight"], 1000, seed=1, stack=10_000).warning
    plain = poker_env.match(["tight", "random"], 50_000, seed=1, duplicate=False, all_in_ev=False)
    assert poker_env.simulate(["tight", "random"], 50_000, seed=1).ci95 == pytest.approx(plain.ci95, rel=0.15)


@pytest.mark.parametrize(
    ("board", "stacks"), [("", [100, 100]), ("Kc7d2h", [40, 100, 70]), ("Kc7d2h3h", [40, 100, 70])]
)
def test_an_all_in_is_paid_its_expected_value(board, stacks):
    holes = ["AhKh", "7s7c", "AdKd"][: len(stacks)]
    env, rewards = poker_env.env(num_players=len(stacks), all_in_ev=True), []
    for seed in range(1 if len(board) == 8 else 200):
        env.reset(seed=seed, options={"hole": holes, "board": board, "stacks": stacks, "button": 0})
        while len(env.hand.board) < len(board) // 2:
            env.step(1)
        while not pe.is_terminal(env.hand):
            env.step(jam(env.legal_actions()))
        rewards.append(10 * env.rewards["player_0"])
    share = pe.equity(holes, board).equity[0]
    assert np.mean(rewards) == pytest.approx(
        stacks[0] * (len(stacks) * share - 1), abs=4 * np.std(rewards) / 14 + 1e-9
    )
    # No less precise than 128 separate runouts would be.
    assert np.std(rewards) < 1.1 * stacks[0] * len(stacks) * (share * (1 - share) / 128) ** 0.5


def test_bots_that_play_deals_in_a_row_get_the_results_of_single_tables():
    quick, checked = (
        poker_env.match(["tight", "random", "maniac"], 330, seed=1, keep_deals=True, check_invariants=check)
        for check in (False, True)
    )
    assert quick == checked and np.array_equal(quick.deal_results, checked.deal_results)
