"""`collect`: play as a data set."""

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import Pool, TrainedAgent
from support import Caller, every_table


def first_rewards(data, players):
    """Each player's big blinds, counting a hand once."""
    last = data.next_rows() == -1
    return np.bincount(data.players[last], data.rewards[last], players)


@every_table
def test_each_row_has_an_unmasked_action_and_the_probabilities_that_it_was_drawn_with(options):
    seats = options.get("num_players", 2)
    data = poker_env.collect(["random"] * seats, 300, seed=1, **options)
    assert data.observations.shape == (len(data), data.options.layout.size)
    assert data.action_masks[np.arange(len(data)), data.actions].all()
    assert np.allclose(data.probabilities, data.action_masks / data.action_masks.sum(axis=1, keepdims=True))
    assert (np.diff(data.hands) >= 0).all() and data.hands[-1] < 300


@pytest.mark.parametrize("observation", ["flat", "tokens"])
def test_the_rows_are_those_of_the_same_hands_in_a_history(tmp_path, observation):
    agents, table = ["tight", "maniac", "call"], {"small_blind": 50, "big_blind": 100, "stack": 20_000}
    data = poker_env.collect(agents, 60, seed=3, observation=observation, **table)
    poker_env.simulate(agents, 60, seed=3, history=tmp_path / "h.phhs", **table)
    read = poker_env.load_dataset(tmp_path / "h.phhs", observation=observation)
    assert (read.options, read.other_stakes, read.probabilities) == (data.options, 0, None)
    for name in ("actions", "action_masks", "hands", "rewards"):
        assert np.array_equal(getattr(data, name), getattr(read, name))
    np.testing.assert_equal(data.observations, read.observations)
    assert np.array_equal(data.probabilities, np.eye(data.options.num_actions)[data.actions])


@pytest.mark.parametrize(
    "options",
    [{}, {"episode": "session", "max_hands": 7, "shuffle_seats": True}, {"episode": "game", "stack": 200}],
    ids=["hands", "sessions", "games"],
)
def test_the_rewards_add_up_to_what_a_simulation_wins_over_several_batches(options, monkeypatch):
    monkeypatch.setattr("poker_env.running.collecting._TABLES", 64)
    done, agents = [], ["call", "maniac"]
    data = poker_env.collect(agents, 300, seed=2, progress=done.append, **options)
    played = poker_env.simulate(agents, 300, seed=2, **options)
    assert (len(data), sum(done)) == (played.decisions, 300)
    if "stack" not in options:  # in a game, a blind can put a player all-in with no decision
        assert first_rewards(data, 2) == pytest.approx(np.divide(played.winnings, 10))


def test_a_transition_leads_to_the_same_players_next_decision():
    data = poker_env.collect(["call", "call"], 2, seed=1, variant="leduc")
    assert data.next_rows().tolist() == [2, 3, -1, -1, 6, 7, -1, -1]


def test_a_networks_rows_have_its_own_probabilities_and_follow_them():
    agent = TrainedAgent()
    data = poker_env.collect([agent, agent], 3000, seed=1, bet_sizes=agent.bet_sizes)
    stated = agent.action_probabilities(data.observations, data.action_masks)
    assert data.probabilities == pytest.approx(stated, abs=1e-4)
    assert np.bincount(data.actions) / len(data) == pytest.approx(stated.mean(axis=0), abs=0.015)


def test_an_agents_own_sizes_count_as_the_nearest_on_the_tables_menu():
    data = poker_env.collect(["trained", "trained"], 300, seed=1, bet_sizes=[1.0])
    assert data.probabilities.shape[1] == 4 and data.probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert not data.probabilities[data.action_masks == 0].any() and data.probabilities[:, 2].max() > 0.5


def test_an_agent_that_may_remember_is_asked_once_a_decision_and_has_no_probabilities():
    agent = Caller()
    data = poker_env.collect([agent, "call"], 5, seed=1)
    assert len(agent.seen) == (data.players == 0).sum() == 20
    assert np.array_equal(np.isnan(data.probabilities).all(axis=1), data.players == 0)


def test_a_pools_rows_have_the_probabilities_of_the_member_that_played():
    data = poker_env.collect([Pool(["call", "maniac"]), "call"], 200, seed=1, variant="kuhn")
    assert (data.probabilities.max(axis=1) == 1).all() and set(data.actions[data.players == 0]) == {1, 2}


def test_tokens_take_a_length_and_bad_input_names_its_cause():
    data = poker_env.collect(["random"] * 2, 10, seed=1, observation=pe.Tokens(5))
    assert data.observations["actions"].shape == (len(data), 5)
    for arguments, cause in [({"observation": "words"}, "observation"), ({"hands": 0}, "hands")]:
        with pytest.raises(ValueError, match=cause):
            poker_env.collect(["call", "call"], **{"hands": 1} | arguments)
    with pytest.raises((ValueError, MemoryError), match="rows"):
        poker_env.collect(["call", "call"], 10**12)


@pytest.mark.parametrize("table", [{}, {"episode": "session", "max_hands": 3}])
def test_text_rows_are_what_the_text_env_shows_and_their_replies_play_the_hands(table):
    data = poker_env.collect(["random", "tight"], 3, seed=1, observation="text", **table)
    env = poker_env.BatchEnv(1, seed=1, observation="text", strict=True, **table)
    step = env.reset()
    for seen, reply in zip(data.observations, data.replies, strict=True):
        assert step.observation[0].split("Your cards")[1:] == seen.split("Your cards")[1:]
        step = env.step([reply])
    assert isinstance(data.observations, list) and step.done[0]


def test_a_history_gives_the_same_text_and_replies(tmp_path):
    poker_env.simulate(["maniac", "call"], 1, seed=1, history=tmp_path / "h.phhs")
    played = poker_env.collect(["maniac", "call"], 1, seed=1, observation="text")
    read = poker_env.load_dataset(tmp_path / "h.phhs", observation="text")
    assert read.replies == played.replies and "Action: bet 60" in read.replies
    assert [text.splitlines()[2:4] for text in read.observations] == [
        text.splitlines()[2:4] for text in played.observations
    ]
