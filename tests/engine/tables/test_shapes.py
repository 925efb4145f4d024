"""A kernel that is compiled for one shape of table plays exactly as the general one."""

import numpy as np
import pytest

import poker_env
from support import TABLES, slow_action

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "observation"), [("heads-up", "tokens"), ("six with antes", "flat"), ("leduc", "flat")]
)
def test_a_batch_steps_alike_with_and_without_its_shape(monkeypatch, name, observation):
    def steps(least):
        monkeypatch.setattr("poker_engine.tables.stepping._WORTH_FIXING", least)
        batch = poker_env.BatchEnv(64, seed=1, observation=observation, **TABLES[name])
        step, rng, seen = batch.reset(), np.random.default_rng(0), []
        for _ in range(200):
            step = batch.step(slow_action(step.action_mask, rng))
            parts = step.observation.values() if observation == "tokens" else [step.observation]
            seen.append(np.column_stack([*parts, step.action_mask, step.seat, step.rewards, step.done]))
        return np.array(seen)

    shaped = steps(1)
    assert np.array_equal(shaped, steps(10**6)) and shaped[..., -1].sum() > 500
