import numpy as np
import pytest

import poker_env
from support import FOLD, Caller, raise_to

BOTS = ["random", "tight", "maniac", "equity", "call", "fold"]


@pytest.mark.parametrize(
    "options", [{}, {"episode": "game", "add_blind": 5, "shuffle_seats": True}], ids=["hand", "game"]
)
def test_the_result_depends_only_on_the_seed(options):
    results = [poker_env.simulate(BOTS, 9000, seed=3, threads=threads, **options) for threads in (1, 2, 5)]
    assert results[0] == results[1] == results[2] != poker_env.simulate(BOTS, 9000, seed=4, **options)
    assert results[0].hands == 9000 and sum(results[0].winnings) == 0
    assert (sum(results[0].wins) > 0) == bool(options)
    checked = poker_env.simulate(BOTS, 300, seed=3, check_invariants=True, **options)
    assert checked == poker_env.simulate(BOTS, 300, seed=3, **options)


def games_one_by_one(agents, hands):
    """Each game's length, its chips and whether it ended, from a history of the run."""
    games = []
    for hand in hands:
        if not games or games[-1][2]:
            games.append([0, np.zeros(len(agents)), False])
        games[-1][0] += 1
        games[-1][1][[agents.index(name) for name in hand.players]] += hand.net
        games[-1][2] = np.count_nonzero(np.add(hand.state.starting_stacks, hand.net)) == 1
    return games


@pytest.mark.slow
def test_every_game_but_the_last_is_played_out_and_the_interval_is_over_games(tmp_path):
    agents, settings = ["tight", "call"], {"seed": 1, "episode": "game"}
    result = poker_env.simulate(agents, 4500, history=tmp_path / "h.phhs", **settings)
    lengths, chips, ended = map(
        np.array, zip(*games_one_by_one(agents, poker_env.read_hands(tmp_path / "h.phhs")), strict=True)
    )
    assert result == poker_env.simulate(agents, 4500, **settings) and lengths.sum() == 4500
    assert result.wins == (chips[ended] > 0).sum(axis=0).tolist() and (abs(chips[:-1]) == 1000).all()
    errors = (chips[:, 0] - lengths * chips[:, 0].sum() / 4500) / 10
    assert result.ci95[0] == pytest.approx(100 * 2 * np.sqrt((errors**2).sum()) / 4500, rel=0.15)


def test_no_game_is_dropped_for_being_long():
    settings = {"seed": 1, "episode": "game", "stack": 50_000}  # it takes 6,667 hands to fold this away
    for threads in (1, 2):
        result = poker_env.simulate(["maniac", "fold"], 70_000, threads=threads, **settings)
        assert (result.hands, result.wins) == (70_000, [10, 0])
    endless = poker_env.simulate(["fold", "fold"], 70_000, **settings)
    assert (endless.decisions, endless.wins, endless.ci95) == (70_000, [0, 0], [])


def test_games_of_very_unequal_lengths_give_one_result_however_many_tables_play_ahead():
    settings = {"hands": 90_000, "seed": 2, "episode": "game"}  # these take 10,000 hands on average
    one, many = (poker_env.simulate(["call", "call"], threads=threads, **settings) for threads in (1, 3))
    assert one == many and one.decisions <= 8 * 90_000 and sum(one.wins) > 4
    assert abs(one.winnings[0] - 1000 * (one.wins[0] - one.wins[1])) < 1000  # only the last is unfinished


def test_it_reports_the_rake_and_the_prizes(poker):
    assert poker_env.simulate(["call", "call"], 50, seed=1, rake=0.1).rake == 50 * 2
    settings = {"seed": 1, "episode": "game", "stack": 100, "prizes": (0.7, 0.3)}
    result = poker_env.simulate(["maniac", "fold"], 9000, **settings)
    assert result.wins[0] > 500 and result.prizes == pytest.approx(np.multiply([0.7, 0.3], result.wins[0]))
    assert "the rake took 20.0 bb/100" in poker("sim", "call", "call", "--hands", 50, "--rake", "10%")
    assert "prizes" in poker("sim", "tight", "--tournament", "spin", "--hands", 50)


def test_it_plays_the_hands_that_the_aec_env_deals():
    env, totals = poker_env.env(num_players=3), np.zeros(3)
    for hand in range(40):
        env.reset(seed=None if hand else 9)
        for _ in range(12):
            env.step(1)
        totals += list(env.rewards.values())
    result = poker_env.simulate(["call"] * 3, 40, seed=9)
    assert result.decisions == 480 and result.winnings == pytest.approx(10 * totals)


def test_a_python_agent_plays_whole_hands_in_order():
    agent, seen = Caller(), []
    result = poker_env.simulate([agent, "call"], 300, seed=1, progress=seen.append)
    assert result == poker_env.simulate(["call", "call"], 300, seed=1) and sum(seen) == 300
    assert [public.round_data.bet_round for _, public in agent.seen] == [0, 1, 2, 3] * 300


def test_an_agent_with_act_batch_is_run_that_way():
    class Batched(Caller):
        def act_batch(self, observations, masks):
            self.seen.append(len(observations))
            return np.ones(len(masks), int)

    agent = Batched()
    assert poker_env.simulate([agent, "call"], 500, seed=1) == poker_env.simulate(["call"] * 2, 500, seed=1)
    assert max(agent.seen) >= 250


@pytest.mark.parametrize(
    ("action", "cause"), [(raise_to(11), "cannot raise to 11"), (1, "must return an Action")]
)
def test_an_agents_illegal_action_names_the_agent(action, cause):
    class Clumsy:
        def act(self, *seen):
            return action

    with pytest.raises((ValueError, TypeError), match=f"Clumsy.*{cause}"):
        poker_env.simulate([Clumsy(), "call"], 5)


def test_a_subclass_of_a_bot_is_asked_in_python():
    from poker_agents import CallBot

    class Quitter(CallBot):
        def act(self, *seen):
            return FOLD

    assert poker_env.simulate([Quitter(), "call"], 10, seed=1).winnings == [-75, 75]


@pytest.mark.parametrize(
    ("agents", "more", "cause"),
    [
        (["call"], {}, "number of agents"),
        ("call", {}, "sequence"),
        (["call", "cal"], {}, "unknown agent 'cal'"),
        (["call", 5], {}, "not an agent"),
        (["call"] * 2, {"num_players": 3}, "2 agents"),
        (["call"] * 2, {"hands": 0}, "hands"),
        (["call"] * 2, {"threads": 0}, "threads"),
        (["call"] * 2, {"seed": 1.5}, "seed"),
        (["call"] * 2, {"device": "tpu"}, "device"),
    ],
)
def test_bad_input_names_its_cause(agents, more, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        poker_env.simulate(agents, **more)
