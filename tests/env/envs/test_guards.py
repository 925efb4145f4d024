"""Nothing that a user holds or writes can crash, hang or mislead a run."""

import dataclasses
import signal
import subprocess
import sys

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_engine.hand import events
from support import Python, raise_to, stay


def test_reshaping_a_batchs_outputs_cannot_reach_its_kernels():
    batch, twin = (poker_env.BatchEnv(5000, seed=1) for _ in range(2))
    step, wanted = batch.reset(), twin.reset()
    for field in dataclasses.fields(step):
        array = getattr(step, field.name)
        array.shape = (1, -1)
        if array.base.base is None:
            array.base.shape = (-1,)
    for each in (batch, twin):
        each.step(np.zeros(5000, int))
    assert np.array_equal(step.rewards.ravel(), wanted.rewards.ravel())


@pytest.mark.parametrize("name", ["num_tables", "options", "device"])
def test_a_batchs_shape_cannot_be_set(name):
    with pytest.raises(AttributeError):
        setattr(poker_env.BatchEnv(2), name, 400_000)


def test_other_sizes_that_kernels_trust_are_out_of_reach():
    envs = poker_env.HoldemVectorEnv(2)
    envs.reset(seed=1)
    envs.num_envs, envs.options = 400_000, pe.TableOptions(10, bet_sizes=range(1, 29))
    with pytest.raises(ValueError, match=r"shape \(2,\)"):
        envs.step(np.ones(400_000, int))
    with pytest.raises(TypeError):
        poker_env.env().layout.fields["pot"] = slice(0, 10**6)
    with pytest.raises(ValueError, match="read-only"):
        pe.HOLE_PAIRS[0] = 200
    with pytest.raises(MemoryError, match="2,000,000,000 tables"):
        poker_env.BatchEnv(2 * 10**9)


def test_agents_that_hold_arrays_can_take_turns_at_a_batch():
    @dataclasses.dataclass
    class Fixed:
        choices: np.ndarray

        def act_batch(self, observations, masks):
            return self.choices.astype(int)

    batch = poker_env.BatchEnv(3, seed=1)
    batch.reset()
    assert [batch.actions(Fixed(choices)).tolist() for choices in (np.zeros(3), np.ones(3))] == [
        [0] * 3,
        [1] * 3,
    ]


def test_a_long_hand_is_not_read_again_at_each_turn():
    def min_raise(player_data, simulation_data, legal_actions):
        count = len(simulation_data.round_data.history)
        return raise_to(legal_actions.min_raise_to) if count < 2000 else stay(None, None, legal_actions)

    before = sum(events._acted.cache_info()[:2])
    assert poker_env.simulate([Python(min_raise)] * 2, 1, seed=1, stack=10**6).decisions == 2007
    assert sum(events._acted.cache_info()[:2]) - before < 2007 * 30


@pytest.mark.parametrize("where", ["act(self, *seen)", "__init__(self)"])
def test_an_agents_error_comes_with_its_name_and_traceback(where, tmp_path, monkeypatch, capsys):
    module = f"buggy_{where[:3].strip('_')}"
    (tmp_path / f"{module}.py").write_text(
        f"class Buggy:\n    act = print\n    def {where}:\n        int('my bug')\n"
    )
    monkeypatch.chdir(tmp_path)
    assert poker_env.cli.main(["sim", f"{module}:Buggy", "call", "--hands", "5"]) == 1
    told = capsys.readouterr().err
    assert (
        f'{module}.py", line 4' in told and "int('my bug')" in told and ("Buggy" in told or "init" in where)
    )


ENDLESS = """
import sys, poker_env
options = dict(small_blind=1, big_blind=1, stack=10**12, bet_sizes=[1e-9], threads=2)
poker_env.{run}(["call", "call"], 1, **options)
print("playing", flush=True)
poker_env.{run}(["maniac", "maniac"], {hands}, **options)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("run", "hands"), [("simulate", 1), ("match", 10**5)])
def test_a_hand_without_end_stops_on_ctrl_c(run, hands):
    code = ENDLESS.format(run=run, hands=hands)
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            assert child.stdout.readline() == "playing\n"
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.5)
            child.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()
