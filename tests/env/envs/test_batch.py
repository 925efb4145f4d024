import copy
import dataclasses

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from support import CORRUPTIONS, Caller, sample_masked

GAME = {"episode": "game", "add_blind": 20, "max_hands": 6, "shuffle_seats": True, "stack_range": (30, 300)}


def run(count, steps=30, agent="random", **options):
    batch = poker_env.BatchEnv(count, seed=7, **options)
    step, trace = batch.reset(), []
    for _ in range(steps):
        step = batch.step(batch.actions(agent))
        trace.append(np.column_stack(dataclasses.astuple(step)))
    return np.array(trace)


@pytest.mark.parametrize(
    "options", [{"num_players": 2}, {"num_players": 6, "ante": 1}, {"num_players": 4, **GAME}]
)
def test_table_0_plays_as_the_aec_env_does(options):
    batch, env = poker_env.BatchEnv(3, seed=4, **options), poker_env.env(**options)
    step, rng = batch.reset(), np.random.default_rng(0)
    env.reset(seed=4)
    for _ in range(500):
        observation, players = env.last()[0], batch.players[0]
        assert env.agent_selection == f"player_{players[step.seat[0]]}"
        assert np.array_equal(observation["observation"], step.observation[0])
        assert np.array_equal(observation["action_mask"], step.action_mask[0])
        assert batch.hand(0) == env.hand and batch.simulation_data(0) == env.simulation_data()
        actions = sample_masked(step.action_mask, rng)
        step = batch.step(actions)
        env.step(actions[0])
        assert step.rewards[0] == pytest.approx(
            [env.rewards.get(f"player_{p}", 0) for p in players], abs=1e-4
        )
        assert step.truncated[0] == any(env.truncations.values())
        while env.agents and any(env.last()[2:4]):
            env.step(None)
        assert step.done[0] == (not env.agents)
        if not env.agents:
            env.reset()


@pytest.mark.parametrize("options", [{}, GAME], ids=["hand", "game"])
def test_results_do_not_depend_on_threads_batch_size_or_checking(options):
    options = {"num_players": 3, **options}
    large = run(7000, 12, threads=3, **options)
    assert np.array_equal(large, run(7000, 12, threads=1, **options))
    assert np.array_equal(large[:, :50], run(50, 12, **options))
    assert np.allclose(large[:, :50], run(50, 12, check_invariants=True, **options), atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [{}, {"observation": "tokens"}, {"observation": "text"}, {"check_invariants": True}, {"num_tables": 400}],
    ids=str,
)
def test_what_a_batch_returned_never_changes(options):
    batch = poker_env.BatchEnv(**{"num_tables": 8, "seed": 1} | options)
    kept, copies, rows = [batch.reset()], [], []
    for _ in range(6):
        copies.append(copy.deepcopy(kept[-1]))
        kept.append(actions := batch.actions("random"))
        copies.append(actions.copy())
        kept.append(batch.step(actions))
    np.testing.assert_equal(*([vars_of(each) for each in both[: len(copies)]] for both in (kept, copies)))
    for _ in range(0 if "observation" in options else 6):  # a view alone keeps its memory from being recycled
        rows.append((row := batch.step(batch.actions("random")).observation[3], row.copy()))
    assert all(np.array_equal(*pair) for pair in rows)


def vars_of(value):
    return dataclasses.asdict(value) if dataclasses.is_dataclass(value) else value


def test_without_copies_outputs_are_reused_and_rewritten_whole():
    batch, twin = (poker_env.BatchEnv(8, seed=1, copy=each) for each in (False, True))
    first, _ = batch.reset(), twin.reset()
    for array in dataclasses.fields(first):
        getattr(first, array.name)[:] = 1
    second, clean = batch.step([1] * 8), twin.step([1] * 8)
    assert second.observation is first.observation
    assert all(map(np.array_equal, dataclasses.astuple(second), dataclasses.astuple(clean)))


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([1, 1, 1, 9], r"actions\[3\] is 9"),
        ([1, -1, 1, 1], r"actions\[1\] is -1"),
        (np.array([1, 1, 1, 2**64 - 1], np.uint64), "outside"),
        ([1, 1, 1], "shape"),
        ([[1]] * 4, "shape"),
        ([1, 1, 1, np.nan], "integers"),
        ([True] * 4, "integers"),
        (None, "integers"),
        ([1, 1, 3, 1], "masked at table 2"),
    ],
)
def test_a_bad_action_leaves_every_table_unchanged(actions, cause):
    batch = poker_env.BatchEnv(4, seed=1, strict=True)
    batch.reset()
    before = [batch.hand(table) for table in range(4)]
    with pytest.raises((ValueError, TypeError), match=cause):
        batch.step(actions)
    assert [batch.hand(table) for table in range(4)] == before


def test_a_masked_action_is_flagged_and_warned_of_once():
    batch = poker_env.BatchEnv(2, seed=1)
    batch.reset()
    with pytest.warns(poker_env.MaskedActionWarning) as warned:
        step = batch.step(np.array([3, 1], np.int32))
        assert (step.masked.tolist(), step.done.tolist()) == ([True, False], [True, False])
        assert batch.step([1, 0]).masked.tolist() == [False, True]
    assert len(warned) == 1


def test_a_seed_starts_over_and_a_copy_goes_its_own_way():
    batch = poker_env.BatchEnv(4, seed=1)
    with pytest.raises(ValueError, match="reset"):
        batch.step([1] * 4)
    first = batch.reset().observation.copy()
    assert not np.array_equal(batch.reset().observation, first)
    assert np.array_equal(batch.reset(seed=1).observation, first)
    other = copy.deepcopy(batch)
    moved = other.step([1] * 4)
    assert not batch.hand(0).history
    assert np.array_equal(batch.step([1] * 4).observation, moved.observation)


def test_a_python_agent_sits_at_a_batch_and_sees_long_hands_whole():
    agent = Caller()
    assert np.array_equal(run(2, 50, agent, num_players=10), run(2, 50, "call", num_players=10))
    assert max(len(public.round_data.history) for _, public in agent.seen) == 39


def test_all_in_values_are_equities():
    batch = poker_env.BatchEnv(300, seed=1, all_in_ev=True)
    batch.reset()
    for action in (1, 1, 1, 1, 8):
        batch.step([action] * 300)
    hands = [batch.hand(table) for table in range(300)]
    shares = [pe.equity([state.hole(0), state.hole(1)], state.board).equity for state in hands]
    assert batch.step([1] * 300).rewards == pytest.approx(200 * np.array(shares) - 100, abs=1e-3)


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_checked_mode_rejects_the_whole_step(name, caplog):
    batch = poker_env.BatchEnv(3, seed=1, check_invariants=True)
    batch.reset()
    batch.step([4] * 3)
    good = [batch.hand(table) for table in range(3)]
    CORRUPTIONS[name](batch._tables.hands[1])
    with pytest.raises(pe.InvariantError, match=f"table 1: .*{name}"):
        batch.step([1] * 3)
    assert name in caplog.text and [batch.hand(table) for table in range(3)] == good
    assert not batch.step([1] * 3).done.any()


def test_checked_mode_undoes_a_transition_that_breaks_an_invariant(monkeypatch):
    from poker_engine.tables import kernels

    batch, play = poker_env.BatchEnv(2, seed=1, check_invariants=True), kernels.play_indices
    batch.reset()
    good = [batch.hand(0), batch.hand(1)]

    def faulty(tables, *arguments):
        play(tables, *arguments)
        batch._tables.hands["seats"]["stack"][1, 0] += 1

    monkeypatch.setattr(kernels, "play_indices", faulty)
    with pytest.raises(pe.InvariantError, match="chip_conservation"):
        batch.step([1, 1])
    assert [batch.hand(0), batch.hand(1)] == good
