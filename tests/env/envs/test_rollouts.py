from dataclasses import asdict

import numpy as np
import pytest

import poker_agents
import poker_engine as pe
import poker_env
from poker_env import Pool, Rollouts

SPOT = pe.Spot("Ks9d5c2h", ("AA, 43s", "QQ, JJ"), pot=100, stack=100)


def uniform(observations, masks):
    return masks / masks.sum(axis=1, keepdims=True)


def naive_twin(batch, tables, table, observation):
    """Replays each table's actions in a `BatchEnv` of the same seed, and credits the rewards by hand."""
    expected = {}
    for number in range(tables):
        env = poker_env.BatchEnv(tables, seed=1, observation=observation, **table)
        step, latest = env.reset(), {}
        for row in np.flatnonzero(batch.episodes % tables == number):
            players = env.players[number]
            player, seen = players[step.seat[number]], step.observation
            seen = {k: x[number].copy() for k, x in seen.items()} if isinstance(seen, dict) else seen[number]
            expected[row] = {"player": player, "mask": step.action_mask[number].tolist(), "next": -1}
            expected[row] |= {"reward": 0.0, "seen": seen.copy() if isinstance(seen, np.ndarray) else seen}
            if player in latest:
                expected[latest[player]]["next"] = row
            latest[player] = row
            actions = step.action_mask.argmax(axis=1)
            actions[number] = batch.actions[row]
            step = env.step(actions)
            for seat, reward in enumerate(step.rewards[number]):
                if players[seat] in latest:
                    expected[latest[players[seat]]]["reward"] += reward
            if step.done[number]:
                latest = {}
        assert not latest, "an episode was cut short"
    return [expected[row] for row in range(len(batch))]


@pytest.mark.parametrize(
    ("table", "observation"),
    [
        ({}, "flat"),
        ({"num_players": 6, "stack_range": (20, 300), "ante": 1}, "tokens"),
        ({"variant": "kuhn"}, "flat"),
        ({"variant": "leduc", "episode": "session", "max_hands": 5}, "text"),
        ({"variant": "flop"}, "flat"),
        ({"variant": "limit", "num_players": 3, "rebuy": True}, "flat"),
        ({"spot": SPOT}, "tokens"),
        ({"num_players": 4, "episode": "session", "max_hands": 4, "shuffle_seats": True}, "flat"),
        ({"num_players": 3, "episode": "game", "stack": 60, "add_blind": 5, "shuffle_seats": True}, "tokens"),
        ({"num_players": 3, "episode": "game", "stack": 60, "prizes": (65, 35)}, "flat"),
        ({"episode": "game", "max_hands": 3, "check_invariants": True}, "flat"),
    ],
)
def test_a_batch_equals_a_plain_loop_that_credits_each_player(table, observation):
    batch = Rollouts(3, observation=observation, seed=1, **table).collect(uniform, steps=25)
    twin = naive_twin(batch, 3, table, observation)
    assert batch.next.tolist() == [row["next"] for row in twin]
    assert batch.players.tolist() == [row["player"] for row in twin]
    assert batch.action_masks.tolist() == [row["mask"] for row in twin]
    assert batch.rewards == pytest.approx([row["reward"] for row in twin], abs=1e-4) and batch.rewards.any()
    parts = batch.observations if observation == "tokens" else {None: batch.observations}
    for name, part in parts.items():
        assert np.array_equal(part, [row["seen"][name] if name else row["seen"] for row in twin])

    values = np.random.default_rng(0).normal(size=len(batch))
    returns, advantages = np.zeros((2, len(batch)))
    for first in range(len(batch)):
        row, weight = first, 1.0
        while row >= 0:
            reward, later = twin[row]["reward"], twin[row]["next"]
            returns[first] += reward
            advantages[first] += weight * (reward + 0.9 * (values[later] if later >= 0 else 0) - values[row])
            row, weight = later, weight * 0.9 * 0.7
    assert batch.returns == pytest.approx(returns, abs=1e-3)
    assert batch.advantages(values, lam=0.7, gamma=0.9) == pytest.approx(advantages, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "table", [{}, {"num_players": 3, "episode": "game", "stack": 40, "shuffle_seats": True}]
)
def test_the_one_kernel_of_many_tables_gives_the_same_batches_as_the_stages(table, monkeypatch):
    fused = Rollouts(520, observation="tokens", seed=1, **table)
    monkeypatch.setattr("poker_engine.tables.stepping._WORTH_FIXING", 10**6)
    staged = Rollouts(520, observation="tokens", seed=1, **table)
    for steps in (1, 12):
        np.testing.assert_equal(*(asdict(each.collect(uniform, steps)) for each in (fused, staged)))


@pytest.mark.parametrize("steps", [1, 3])
def test_long_hands_are_not_left_out(steps):
    """At random, a hand of Kuhn has three decisions a quarter of the time, and otherwise two."""
    batch = Rollouts(20_000, observation="features", variant="kuhn", seed=0).collect(uniform, steps)
    lengths = np.unique(batch.episodes, return_counts=True)[1]
    assert lengths.mean() == pytest.approx(2.25, abs=0.01) and batch.episodes.max() < steps * 20_000


def test_actions_are_drawn_with_the_masked_and_scaled_probabilities_that_are_recorded():
    batch = Rollouts(20_000, observation="features", variant="kuhn", seed=0).collect(
        lambda _, masks: np.ones_like(masks) * [4, 3, 1], 1
    )
    first = slice(20_000)
    assert (batch.probabilities[first] == [0, 0.75, 0.25]).all()
    assert np.bincount(batch.actions[first]) / 20_000 == pytest.approx([0, 0.75, 0.25], abs=0.01)
    assert batch.action_masks[np.arange(len(batch)), batch.actions].all()


def test_a_seed_repeats_the_batches_and_a_batch_never_changes():
    one, other = (Rollouts(500, seed=3) for _ in range(2))
    kept, copy = one.collect(uniform, 4), other.collect(uniform, 4).observations.copy()
    assert np.array_equal(one.collect(uniform, 4).returns, other.collect(uniform, 4).returns)
    assert np.array_equal(kept.observations, copy)
    assert not np.array_equal(one.collect(uniform, 4).observations[:500], copy[:500])


def test_features_extras_and_identities_belong_to_their_rows():
    asked = []

    def policy(observations, masks, episodes, players):
        asked.append(np.column_stack([episodes, players]))
        return masks

    rollouts = Rollouts(8, observation="features", seed=0, num_players=3)
    batch = rollouts.collect(policy, 9, extras=lambda hands: hands.observation(), identify=True)
    assert np.allclose(batch.observations, poker_agents.features(batch.extras, version=2), atol=1e-5)
    assert np.array_equal(np.concatenate(asked), np.column_stack([batch.episodes, batch.players]))


def test_against_opponents_the_rows_are_player_0s_and_the_returns_are_its_winnings():
    def bet(observations, masks):
        return masks * [0, 1e-9, 1]

    batch = Rollouts(4000, variant="kuhn", opponents=Pool(["fold", "call"], [3, 1]), seed=0).collect(bet, 2)
    assert not batch.players.any() and (batch.next == -1).all()
    shares = [np.mean(batch.returns == chips) for chips in (1, 2, -2)]
    assert shares == pytest.approx([0.75, 0.125, 0.125], abs=0.02)


def test_self_takes_its_share_of_a_pool_and_only_player_0_is_recorded():
    players = []

    def policy(observations, masks, episodes, who):
        players.append(np.column_stack([episodes, who]))
        return masks

    rollouts = Rollouts(4000, variant="kuhn", opponents=Pool(["call", "self"], [3, 1]), seed=0)
    batch = rollouts.collect(policy, 1, identify=True)
    assert np.unique(np.concatenate(players), axis=0)[:, 1].sum() / 4000 == pytest.approx(1 / 4, abs=0.02)
    linked = np.flatnonzero(batch.next >= 0)
    assert len(linked) and np.array_equal(batch.episodes[linked], batch.episodes[batch.next[linked]])
    assert not batch.players.any()


def test_a_game_against_opponents_returns_what_the_player_won_or_lost_in_all():
    rollouts = Rollouts(64, opponents=["maniac", "call"], seed=0, num_players=3, episode="game", stack=100)
    batch = rollouts.collect(uniform, 1)
    assert set(batch.returns[:64].round(3).tolist()) == {-10, 20}


def test_an_episode_that_the_opponents_end_alone_gives_no_rows_and_no_empty_batch():
    rollouts = Rollouts(1, opponents="fold", seed=0)
    assert all(len(rollouts.collect(uniform, 1)) for _ in range(4))


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (
            lambda _, masks: masks.argmax(axis=1),
            r"shape \[n, actions\], here \(4, 9\), got int64 of shape \(4,\)",
        ),
        (lambda _, masks: None, "got object"),
        (lambda _, masks: masks - 2.0, "not negative"),
        (lambda _, masks: masks * np.nan, "finite"),
        (lambda _, masks: masks * 0, "some unmasked"),
    ],
)
def test_a_bad_policy_is_named_and_the_next_batch_is_whole(policy, cause):
    rollouts = Rollouts(4, seed=0)
    with pytest.raises(ValueError, match=cause):
        rollouts.collect(policy)
    batch = rollouts.collect(uniform, 1)
    assert np.array_equal(batch.returns[batch.next < 0], batch.rewards[batch.next < 0])
    with pytest.raises(ValueError, match="one number a decision"):
        batch.advantages(np.zeros(1))


def test_what_cannot_be_collected_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="never ends"):
        Rollouts(1, episode="game", rebuy=True)
    with pytest.raises(ValueError, match="'features', 'text'"):
        Rollouts(1, observation="pixels")
    with pytest.raises(MemoryError, match="a batch of"):
        Rollouts(1024).collect(uniform, 2 * 10**9)
    monkeypatch.setattr("poker_env.envs.rollouts._LONGEST_EPISODE", 50)
    with pytest.raises(ValueError, match="give max_hands"):
        Rollouts(1, episode="game").collect(lambda _, masks: masks * np.logspace(0, -30, 9), 1)
