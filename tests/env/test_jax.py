"""`poker_env.jax` is a pure form of `BatchEnv`."""

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from support import sample_masked

jax = pytest.importorskip("jax")
jnp = jax.numpy
TOURNAMENT = {
    "num_players": 3,
    "episode": "game",
    "stack": 200,
    "prizes": (2, 1),
    "levels": [(5, 10), (20, 40, 5)],
}
LONG_HANDS = {"bet_sizes": (0.001,), "stack": 10**6}


def same(one, other):
    return jax.tree.all(jax.tree.map(np.array_equal, one, other))


def first_legal(step):
    return (step.action_mask * jnp.arange(step.action_mask.shape[-1], 0, -1)).at[..., 0].set(0).argmax(-1)


@pytest.mark.parametrize(
    "options",
    [
        {"observation": "tokens", "rake": 0.05},
        {"variant": "limit", "num_players": 6, "stack_range": (25, 300)},
        {"observation": pe.Tokens(last_hand=True), **TOURNAMENT},
    ],
    ids=["tokens", "limit", "tournament"],
)
@pytest.mark.filterwarnings("ignore::poker_env.MaskedActionWarning")
def test_it_equals_a_batch_step_for_step_and_an_old_state_steps_again(options):
    env, batch = poker_env.jax.make(8, **options), poker_env.BatchEnv(8, seed=2**40 + 1, **options)
    (state, step), wanted, rng, past = env.reset(2**40 + 1), batch.reset(), np.random.default_rng(0), []
    for turn in range(80):
        assert same(step, wanted)
        actions = sample_masked(wanted.action_mask | (turn % 9 == 0), rng)  # some are masked
        past.append((state, actions, after := env.step(state, actions)))
        (state, step), wanted = after, batch.step(actions)
    assert all(same(env.step(state, actions), after) for state, actions, after in past)
    assert any(after[1].masked.any() for *_, after in past)


@pytest.mark.parametrize("observation", ["flat", "tokens"])
def test_a_hand_may_be_longer_than_the_state_has_room_for(observation):
    env = poker_env.jax.make(1, observation=observation, **LONG_HANDS)
    batch = poker_env.BatchEnv(1, seed=1, observation=observation, **LONG_HANDS)
    (state, step), _ = env.reset(1), batch.reset()
    for action in [2] * 100 + [1] * 7:
        state, step = env.step(state, [action])
        assert same(step, batch.step([action]))
    assert step.done and abs(step.rewards[0, 0]) > 100


def test_scan_and_vmap_give_what_a_loop_gives():
    env = poker_env.jax.make(4, observation="tokens")

    def advance(carry, _):
        state, step = env.step(carry[0], first_legal(carry[1]))
        return (state, step), step

    def play(seed):
        return jax.lax.scan(advance, env.reset(seed), length=12)[1]

    by_number, by_key = jax.jit(jax.vmap(play))(jnp.arange(3)), jax.jit(play)(jax.random.key(2))
    carry = env.reset(2)
    for turn in range(12):
        carry, step = advance(carry, None)
        assert same(jax.tree.map(lambda array: array[2, turn], by_number), step)  # noqa: B023
    assert same(by_key, jax.tree.map(lambda array: array[2], by_number))
    assert not np.array_equal(by_number.observation["cards"][0], by_number.observation["cards"][1])


def test_one_state_branches_by_every_action_under_vmap():
    env = poker_env.jax.make(2, variant="kuhn")
    state, _ = env.reset(1)
    actions = jnp.array([[1, 1], [2, 2]])
    branches = jax.vmap(env.step, (None, 0))(state, actions)
    assert same(jax.tree.map(lambda array: array[1], branches), env.step(state, actions[1]))


def test_where_jax_runs_on_another_device_the_results_are_the_same(monkeypatch):
    def play():
        env = poker_env.jax.make(3, **TOURNAMENT)
        return jax.vmap(lambda seed: env.step(env.reset(seed)[0], jnp.array([0, 1, 8])))(jnp.arange(2))

    on_the_cpu = play()
    monkeypatch.setattr(jax.lax, "platform_dependent", lambda *given, cpu, default: default(*given))
    assert same(play(), on_the_cpu)


def test_bad_input_is_refused_by_name_and_leaves_the_state_whole():
    env = poker_env.jax.make(2, strict=True)
    state, _ = env.reset(1)
    before = env.step(state, [1, 1])
    for given, actions, cause in (
        (state, [1, 9], r"actions\[1\] is 9"),
        (state, [1, 3], "masked at table 1"),
        (state, [1.0, 1.0], "must be integers"),
        (state, [1], r"shape \(2,\)"),
        (poker_env.jax.make(2).reset(1)[0], [1, 1], "other tables, options or observations"),
        (jax.tree.map(jnp.zeros_like, state), [1, 1], "did not come from reset or step"),
    ):
        with pytest.raises(Exception, match=cause):
            jax.block_until_ready(env.step(given, actions))
    assert same(env.step(state, [1, 1]), before)
    with pytest.raises(ValueError, match="jax_enable_x64"):
        poker_env.jax.make(2, episode="game", stack=2**31)
    with pytest.raises(TypeError, match="a whole number or one key"):
        env.reset(jnp.ones(3))
